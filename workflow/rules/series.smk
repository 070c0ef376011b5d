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
    group:
        "ensemble"
    params:
        source=lambda wildcards: part(series_source(wildcards), SeriesSource),
        variable=lambda wildcards: FEEDS[wildcards.study][wildcards.feed].variable,
        changes=lambda wildcards: wildcards.feed == "runs" and STUDIES[wildcards.study].baseline is None,
    script:
        "../../scripts/read_series.py"
