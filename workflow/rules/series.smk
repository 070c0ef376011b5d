# Regional series in tables or NetCDF to a reading.

from climbrief.config.series import SeriesSource


def series_source(wildcards):
    return FEEDS[wildcards.study][wildcards.feed].source


rule read_series:
    input:
        lambda wildcards: files_of(series_source(wildcards)),
    output:
        f"{WORK}/{{study}}/{{feed}}.reading",
    log:
        f"{LOGS}/{{study}}/read_series_{{feed}}.log",
    params:
        source=lambda wildcards: part(series_source(wildcards), SeriesSource),
        wanted=lambda wildcards: STUDIES[wildcards.study].wanted_from(wildcards.feed),
    script:
        "../../scripts/read_series.py"
