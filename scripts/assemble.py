from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import write_ensemble
from climbrief.jobs import explained
from climbrief.sources.series import load

with explained(snakemake):
    settings = Assembly.model_validate(snakemake.params.settings)
    write_ensemble(load(*snakemake.input), settings, **snakemake.params.source, **snakemake.output)
