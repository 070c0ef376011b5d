from climbrief.config.emulator import Training
from climbrief.sea_level.emulator.gathering import read_drivers
from climbrief.sea_level.emulator.training import write_weights
from climbrief.workflow.jobs import explained

with explained(snakemake):
    write_weights(
        snakemake.input.ensemble,
        read_drivers(snakemake.params.drivers, snakemake.input),
        Training.model_validate(snakemake.params.training),
        baseline=snakemake.params.baseline,
        study=snakemake.wildcards.study,
        target=snakemake.output.weights,
    )
