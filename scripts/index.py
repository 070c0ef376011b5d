from climbrief.report.index import write_index
from climbrief.workflow.jobs import explained

with explained(snakemake):
    write_index(snakemake.input.linked, snakemake.output[0])
