from climbrief.ensemble.emulator.emulation import Request, write_emulated
from climbrief.ensemble.emulator.gathering import read_drivers
from climbrief.workflow.jobs import explained

with explained(snakemake):
    write_emulated(
        snakemake.input.ensemble,
        snakemake.input.weights,
        read_drivers(snakemake.params.drivers, snakemake.input),
        Request(**snakemake.params.request),
        **snakemake.output,
    )
