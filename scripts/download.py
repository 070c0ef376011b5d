from climbrief.sources.downloads import fetch
from climbrief.workflow.jobs import explained

with explained(snakemake):
    fetch(snakemake.params.url, snakemake.wildcards.file.partition("/")[0], snakemake.output[0])
