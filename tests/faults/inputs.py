"""Builders for small inputs, and what a study makes of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climbrief.config.loading import validate
from climbrief.config.series import SeriesSource
from climbrief.ensemble.assembly import assemble
from climbrief.ensemble.observations import observe
from climbrief.sources.archive.ingest import read_model
from climbrief.sources.archive.passes import policy_for, request_of, source_listing
from climbrief.sources.regional import read_series

BOX = {"lat": [40, 50], "lon": [0, 10]}
LAT, LON = np.arange(41.0, 50, 2), np.arange(1.0, 10, 2)
HALVES = (("historical", 1995, 2014), ("ssp245", 2015, 2034))
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def warming(year, month, lat, lon):
    """From 1995-2014, this gives 1.00 K in 2025-2034 and 0.78 K in 2024."""
    return 283 + 0.04 * (year - 2000)


def steps(first, last, freq="MS", days=0):
    return pd.date_range(f"{first}-01-01", f"{last}-12-31", freq=freq) + pd.Timedelta(days=days)


def maps(name, units, time, field=warming, lat=LAT, lon=LON, **attrs):
    year, month = (np.asarray(part)[:, None, None] for part in (time.year, time.month))
    values = np.broadcast_to(field(year, month, lat[:, None], lon), (len(time), len(lat), len(lon))).astype("f4")
    coords = {
        "time": time,
        "lat": ("lat", lat, {"units": "degrees_north"}),
        "lon": ("lon", lon, {"units": "degrees_east"}),
    }
    return xr.Dataset({name: (("time", "lat", "lon"), values, {"units": units})}, coords, attrs)


def save(data, name, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    data.to_netcdf(name, **options)
    return name


def text(name, lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def cmip_name(model, experiment, first, last, variable="tas"):
    return f"a/{variable}_Amon_{model}_{experiment}_r1i1p1f1_gn_{first}01-{last}12.nc"


def ensemble(level=283.0, trend=0.04, noise=0.02, models=12):
    """A plain series as a table. With the defaults each model warms by 1.00 K."""
    years, random = np.arange(1950, 2035), np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame(
            {
                "scenario": "ssp245",
                "model": f"M{m}x",
                "year": years,
                "value": (level + trend * (years - 2000) + random.normal(0, noise, years.size)).round(4),
            }
        )
        for m in range(models)
    ).reset_index(drop=True)


def series(units="K", table=None):
    (ensemble() if table is None else table).to_csv("runs.csv", index=False)
    return {"series": "runs.csv", "units": units}


def rain_series():
    return series("mm/day", ensemble(2.0, 0.0))


def _study(settings):
    return validate({"studies": {"s": {"variable": "tas", "horizons": [[2025, 2034]]} | settings}}).studies["s"]


def runs(**settings):
    study = _study(settings)
    if isinstance(study.source, SeriesSource):
        return assemble(read_series(study.source, study.variable), study)
    listing, request = source_listing(study.source, [study.variable]), request_of(study.feeds()["runs"], study)
    policy, models = policy_for(study.source, listing, study.variable), listing.by_model(study.variable)
    return assemble([each for files in models.values() for each in read_model(files, [request], policy)[0]], study)


def record(**settings):
    study = _study(settings)
    found = observe(study.observations[0], study, study.region)
    return pd.Series(found.values, found.years)


def runs_give(right, *, within=0.02, **settings):
    """The mean change in 2025-2034 of each run that has nine of those years, in any order."""
    late = [run.values[(run.years >= 2025) & (run.years <= 2034)] for run in runs(**settings) if run.usable]
    assert sorted(each.mean() for each in late if each.size >= 9) == pytest.approx(sorted(right), abs=within)


def record_gives(right, *, within=0.02, **settings):
    """The observed change by year. None is a year left out."""
    found = record(**settings)
    assert {year: found.get(year) for year in right} == pytest.approx(right, abs=within)
