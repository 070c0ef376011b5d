from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import write_ensemble
from climbrief.sources.series import load
from climbrief.workflow.jobs import explained

with explained(snakemake):
    settings = Assembly.model_validate(snakemake.params.settings)
    write_ensemble(load(*snakemake.input), settings, **snakemake.params.source, **snakemake.output)
