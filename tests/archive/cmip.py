"""Small CMIP-like files whose every part can be made wrong."""

import cftime
import netCDF4
import numpy as np

from climbrief.config.archive import region_settings
from climbrief.config.series import Observations
from climbrief.sources.archive.ingest import read_archive, read_maps
from climbrief.sources.archive.request import Policy, Request
from climbrief.sources.rules.values import Wanted
from climbrief.sources.tabular.holders import choose, open_holder

LAT = np.arange(-82.5, 90, 15)
LON = np.arange(7.5, 360, 15)
UNITS = {"tas": "K", "pr": "kg m-2 s-1", "tos": "degC", "zos": "m", "zostoga": "m", "sftlf": "%"}
BOX = {"lat": [30, 60], "lon": [-135, -90]}


def warming(months, lat, lon):
    """Differs in every month and cell, so that any wrong step or weight shows."""
    return 280 + 0.01 * (months - 24000) + 10 * np.cos(np.radians(lat)) + np.sin(np.radians(lon))


def mean_of(field, months, south=-90, north=90, west=0, east=360):
    """The exact mean over whole cells of the standard grid."""
    lat, lon = np.meshgrid(LAT[(south < LAT) & (north > LAT)], LON[(LON - west) % 360 < east - west], indexing="ij")
    weights = np.cos(np.radians(lat))
    return np.array([np.average(field(month, lat, lon) + 0 * lat, weights=weights) for month in months])


def month_edges(months, units, calendar):
    dates = [cftime.datetime(m // 12, m % 12 + 1, 1, calendar=calendar) for m in (*months, months[-1] + 1)]
    return np.array(cftime.date2num(dates, units, calendar), float)


def regular(lat=LAT, lon=LON, *, bounds=True):
    def add(file):
        for name, centres, units in (("lat", lat, "degrees_north"), ("lon", lon, "degrees_east")):
            file.createDimension(name, len(centres))
            file.createVariable(name, "f8", (name,)).units = units
            file[name][:] = centres
            if bounds:
                half = np.median(np.abs(np.diff(centres))) / 2
                file[name].bounds = f"{name}_bnds"
                file.createVariable(f"{name}_bnds", "f8", (name, "bnds"))[:] = np.add.outer(centres, [-half, half])
        return ("lat", "lon"), *np.meshgrid(lat, lon, indexing="ij"), {}

    return add


def irregular(lon=LON, *, corners=True, mesh=False):
    """The standard grid, stored as a curvilinear one or as a mesh."""

    def add(file):
        centres = [each.ravel() if mesh else each for each in np.meshgrid(LAT, lon, indexing="ij")]
        dimensions = ("cell",) if mesh else ("j", "i")
        for name, size in zip((*dimensions, "vertices"), (*centres[0].shape, 4), strict=True):
            file.createDimension(name, size)
        offsets = ([-7.5, -7.5, 7.5, 7.5], [-7.5, 7.5, 7.5, -7.5])
        for name, values, offset in zip(("nav_lat", "nav_lon"), centres, offsets, strict=True):
            file.createVariable(name, "f8", dimensions)[:] = values
            if corners:
                file[name].bounds = f"{name}_corners"
                file.createVariable(f"{name}_corners", "f8", (*dimensions, "vertices"))[:] = np.add.outer(
                    values, offset
                )
        return dimensions, *centres, {"coordinates": "nav_lat nav_lon"}

    return add


def write(
    folder, field=warming, *, variable="tas", model="M", experiment="ssp245", member="r1i1p1f1", years=(2015, 2018),
    table="Amon", label="gn", grid=None, calendar="noleap", origin=1850, name=None, attributes=None, times=None,
    kind="NETCDF4_CLASSIC", dtype="f8", edit=None, **storage,
):  # fmt: skip
    """`times` replaces the monthly stamps. `edit` is given the open file last."""
    folder.mkdir(parents=True, exist_ok=True)
    dates = f"_{years[0]:04}01-{years[1]:04}12" if years else ""
    path = folder / (name or f"{variable}_{table}_{model}_{experiment}_{member}_{label}{dates}.nc")
    with netCDF4.Dataset(path, "w", format=kind) as file:
        identity = {"source_id": model, "experiment_id": experiment, "variant_label": member, "variable_id": variable}
        file.setncatts(identity | (attributes or {}))
        file.createDimension("bnds", 2)
        dimensions, lat, lon, linked = (grid or regular())(file)
        if years:
            months = np.arange(years[0] * 12, years[1] * 12 + 12)
            units = f"days since {origin}-01-01"
            edges = month_edges(months, units, calendar)
            file.createDimension("time", None)
            file.createVariable("time", "f8", ("time",)).setncatts({"units": units, "calendar": calendar})
            file["time"][:] = (edges[1:] + edges[:-1]) / 2 if times is None else times
            steps = months if times is None else months[0] + np.arange(len(times))
            dimensions, values = ("time", *dimensions), [field(step, lat, lon) + 0 * lat for step in steps]
        else:
            values = field(lat, lon) + 0 * lat
        storage = storage or ({"compression": "zlib"} if kind.startswith("NETCDF4") else {})
        stored = file.createVariable(variable, dtype, dimensions, **storage)
        stored.setncatts({"units": UNITS.get(variable, "m2")} | linked)
        stored[:] = values
        if edit:
            edit(file)
    return path


def fixed(folder, variable, field, **options):
    return write(folder, field, variable=variable, years=None, **({"table": "fx", "experiment": "piControl"} | options))


def read(folder, variable="tas", region=None, policy=None, **options):
    return read_archive(folder, Request(variable, region or {}, **options), Policy(**policy or {}))


def only(*arguments, **options):
    [segment] = read(*arguments, **options)
    return segment


def remarks(segment):
    return "; ".join(segment.remarks)


def read_gridded(path, variable="tas", region="global", **settings):
    """A file of maps as a record, step by step."""
    product = Observations(path=path, **settings)
    holder = open_holder(path, product)
    wanted = Wanted(variable, product.units, product.missing)
    return read_maps(path, choose(holder, product.chosen, variable), wanted, region_settings(region), holder.time)
