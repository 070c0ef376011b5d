from climbrief.jobs import explained
from climbrief.sea_level.component_files import write_components

with explained(snakemake):
    write_components(snakemake.input[0], snakemake.output[0], **snakemake.params.study)
