from climbrief.config.series import SeriesSource
from climbrief.sources.regional import read_series
from climbrief.sources.series import save
from climbrief.workflow.jobs import explained

with explained(snakemake):
    source = SeriesSource.model_validate(snakemake.params.source)
    save(read_series(source, snakemake.params.variable, changes=snakemake.params.changes), snakemake.output[0])
