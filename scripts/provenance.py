from climbrief.workflow.jobs import explained
from climbrief.workflow.provenance import write_provenance

with explained(snakemake):
    write_provenance(dict(snakemake.input.items()), snakemake.output[0], **snakemake.params.record)
