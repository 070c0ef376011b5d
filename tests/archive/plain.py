"""Archives as analysts write them with plain xarray: few attributes, no bounds, and no noise."""

import numpy as np
import xarray as xr

from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import assemble
from climbrief.sea_level.sterodynamic import derivation
from climbrief.sources.archive.ingest import read_archive
from climbrief.sources.archive.request import Policy, Request

LAT, LON = np.arange(-75.0, 90, 30), np.arange(15.0, 360, 30)
YEARS = {"historical": (2011, 2014), "ssp245": (2015, 2018)}


def field(years, value=None, *, name="tas", units="K", lat=LAT, lon=LON, calendar="noleap", freq="MS", **attributes):
    """By default 280 K up to 2014, and 282 K from then on. `value` takes the time, latitude and longitude."""
    time = xr.date_range(
        f"{years[0]}", f"{years[1] + 1}", freq=freq, calendar=calendar, use_cftime=True, inclusive="left"
    )
    zeros = xr.DataArray(np.zeros((len(time), len(lat), len(lon))), {"time": time, "lat": lat, "lon": lon})
    value = value or (lambda time, lat, lon: 280 + 2 * (time.dt.year > 2014))
    values = (zeros + value(zeros.time, zeros.lat, zeros.lon)).assign_attrs(units=units)
    return values.to_dataset(name=name).assign_attrs(attributes)


def save(dataset, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.to_netcdf(path, **options)


def pair(folder, value=None, *, pattern="{name}_Amon_M_{experiment}_r1i1p1f1_gn.nc", edit=None, name="tas", **options):
    """A history and its scenario. `edit` takes each dataset and its experiment."""
    for experiment, years in YEARS.items():
        dataset = field(years, value, name=name, **options)
        path = folder / pattern.format(name=name, experiment=experiment, first=years[0], last=years[1])
        save(edit(dataset, experiment) if edit else dataset, path)


def runs(folder, region=None, variable="tas", policy=None, **settings):
    assembly = Assembly(variable=variable, **({"baseline": (2011, 2014)} | settings))
    request = Request(variable, region or {}, assembly.scenarios, assembly.members)
    return assemble(
        read_archive(folder, request, Policy(**policy or {})), assembly, derivation(variable, corrected=None)
    )


def change(*arguments, year=2017, **settings):
    """Of the only run that there is."""
    [run] = runs(*arguments, **settings)
    return run.values[run.years == year].item()
