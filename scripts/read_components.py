from climbrief.sea_level.component_files import write_components
from climbrief.workflow.jobs import explained

with explained(snakemake):
    write_components(snakemake.input[0], snakemake.output[0], **snakemake.params.study)
