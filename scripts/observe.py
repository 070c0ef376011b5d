from climbrief.ensemble.observations import Observing, write_observations
from climbrief.workflow.jobs import explained

with explained(snakemake):
    write_observations(Observing.model_validate(snakemake.params.settings), **snakemake.output)
