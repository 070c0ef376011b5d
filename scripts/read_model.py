from climbrief.sources.archive.ingest import run_pass
from climbrief.workflow.jobs import explained

with explained(snakemake):
    run_pass(snakemake.resources.reading_pass, snakemake.wildcards.model, snakemake.output)
