from climbrief.jobs import explained
from climbrief.sources.archive.ingest import run_pass

with explained(snakemake):
    run_pass(snakemake.resources.reading_pass, snakemake.wildcards.model, snakemake.output)
