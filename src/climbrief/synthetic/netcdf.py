"""NetCDF files. Those of the models are named, filed and described as CMIP6 requires."""

import uuid
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import cftime
import netCDF4
import numpy as np
from numpy.typing import NDArray

from climbrief.common.arrays import Floats
from climbrief.facts.scenarios import CONTROLS, HISTORIES
from climbrief.storage.files import StrPath
from climbrief.synthetic.models import member_label
from climbrief.synthetic.simulation import Simulation

NOTICE = "Synthetic data made by climbrief. No real climate model or observation is behind it."
FILL = np.float32(1e20)
VERSION = "v20200101"
_TABLES_AND_ATTRIBUTES = {
    "tas": ("Amon", {"standard_name": "air_temperature", "units": "K"}),
    "pr": ("Amon", {"standard_name": "precipitation_flux", "units": "kg m-2 s-1"}),
    "sftlf": ("fx", {"standard_name": "land_area_fraction", "units": "%"}),
    "zos": ("Omon", {"standard_name": "sea_surface_height_above_geoid", "units": "m"}),
    "zostoga": ("Omon", {"standard_name": "global_average_thermosteric_sea_level_change", "units": "m"}),
}
Stored = tuple[tuple[str, ...], NDArray[Any], dict[str, str]]
"""A variable's dimensions, values and attributes."""


def write_netcdf(target: Path, attributes: Mapping[str, str], contents: dict[str, Stored]) -> None:
    """xarray would take longer over so many small files than it takes to make their values."""
    sizes = dict(pair for names, values, _ in contents.values() for pair in zip(names, values.shape, strict=True))
    with netCDF4.Dataset(target, "w") as file:
        file.setncatts({**attributes, "comment": NOTICE})
        for name, size in sizes.items():
            file.createDimension(name, size)
        # Everything is defined before anything is written, since each change of mode flushes the file.
        for name, (names, values, described) in contents.items():
            fill = FILL if values.dtype == FILL.dtype else None
            file.createVariable(name, values.dtype, names, fill_value=fill).setncatts(described)
        file.set_auto_maskandscale(False)
        for name, (_, values, _) in contents.items():
            file[name][:] = values


@cache
def _month_edges(calendar: str, years: range) -> Floats:
    starts = [(year, month) for year in years for month in range(1, 13)] + [(years.stop, 1)]
    days = np.array([cftime.datetime(*start, 1, calendar=calendar).toordinal() for start in starts], dtype=float)
    return np.asarray(days - days[0])


def _axis(name: str, edges: Floats, **attributes: str) -> dict[str, Stored]:
    cells, bounds = np.column_stack([edges[:-1], edges[1:]]), f"{name}_bnds"
    return {name: ((name,), cells.mean(axis=1), attributes | {"bounds": bounds}), bounds: ((name, "bnds"), cells, {})}


def write_field(root: StrPath, run: Simulation, variable: str, values: Floats) -> None:
    """`values` are by month unless fixed, and by row and column if gridded. NaN is land."""
    model, member, (table, described) = run.model, member_label(run.member), _TABLES_AND_ATTRIBUTES[variable]
    # A control counts its years from its own start, not from the calendar of history.
    years = range(401, 401 + len(run.years)) if run.experiment in CONTROLS else run.years
    dates, label = "" if table == "fx" else f"_{years[0]:04}01-{years[-1]:04}12", "gn" if values.ndim > 1 else "gm"
    contents: dict[str, Stored] = {}
    if dates:
        edges, units = _month_edges(model.calendar, years), f"days since {years[0]:04}-01-01"
        contents |= _axis("time", edges, standard_name="time", units=units, calendar=model.calendar, axis="T")
    if values.ndim > 1:
        contents |= _axis("lat", model.grid.lat_edges, standard_name="latitude", units="degrees_north", axis="Y")
        contents |= _axis("lon", model.grid.lon_edges, standard_name="longitude", units="degrees_east", axis="X")
    axes, methods = tuple(contents)[::2], {"cell_methods": "area: time: mean" if dates else "area: mean"}
    contents[variable] = axes, np.where(np.isnan(values), FILL, values).astype(FILL.dtype), described | methods
    activity = "CMIP" if run.experiment in HISTORIES + CONTROLS else "ScenarioMIP"
    folder = Path(root, "CMIP6", activity, "SYNTHETIC", model.name, run.experiment, member, table, variable, label)
    name = f"{variable}_{table}_{model.name}_{run.experiment}_{member}_{label}{dates}.nc"
    attributes = {
        "Conventions": "CF-1.7 CMIP-6.2",
        "mip_era": "CMIP6",
        "activity_id": activity,
        "institution_id": "SYNTHETIC",
        "source_id": model.name,
        "experiment_id": run.experiment,
        "variant_label": member,
        "table_id": table,
        "variable_id": variable,
        "grid_label": label,
        "frequency": "mon" if dates else "fx",
        "parent_experiment_id": run.parent,
        "parent_variant_label": member if run.parent in HISTORIES else "r1i1p1f1",
        "tracking_id": f"synthetic/{uuid.uuid5(uuid.NAMESPACE_OID, f'{model.seed}/{name}')}",
    }
    (folder / VERSION).mkdir(parents=True, exist_ok=True)
    write_netcdf(folder / VERSION / name, attributes, contents)
