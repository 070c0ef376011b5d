from climbrief.sources.archive.ingest import read_archive
from climbrief.sources.archive.request import Request
from climbrief.sources.series import save
from climbrief.workflow.jobs import explained

with explained(snakemake):
    save(read_archive(snakemake.input.archive, Request(**snakemake.params.request)), snakemake.output[0])
