from climbrief.sea_level.emulator.emulation import Emulation, write_emulated
from climbrief.sea_level.emulator.gathering import read_drivers
from climbrief.workflow.jobs import explained

with explained(snakemake):
    write_emulated(
        snakemake.input.ensemble,
        snakemake.input.weights,
        read_drivers(snakemake.params.drivers, snakemake.input),
        Emulation(**snakemake.params.request),
        **snakemake.output,
    )
