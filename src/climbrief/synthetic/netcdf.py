"""One file, named, filed and described as CMIP6 requires."""

import uuid
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cftime
import netCDF4
import numpy as np
from numpy.typing import NDArray

from climbrief.facts.scenarios import CONTROLS, HISTORIES
from climbrief.synthetic.models import Model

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
_Axis = tuple[NDArray[np.float64], dict[str, str]]
"""The edges of its cells, and its attributes."""


@dataclass(frozen=True)
class Simulation:
    model: Model
    experiment: str
    member: str
    parent: str


@cache
def _month_edges(calendar: str, first: int, last: int) -> NDArray[np.float64]:
    starts = [(year, month) for year in range(first, last + 1) for month in range(1, 13)] + [(last + 1, 1)]
    days = np.array([cftime.datetime(*start, 1, calendar=calendar).toordinal() for start in starts], dtype=float)
    return np.asarray(days - days[0])


def _axes(model: Model, first: int | None, values: NDArray[np.float64]) -> dict[str, _Axis]:
    axes = {}
    if first is not None:
        edges = _month_edges(model.calendar, first, first + len(values) // 12 - 1)
        described = {"standard_name": "time", "units": f"days since {first:04}-01-01", "calendar": model.calendar}
        axes["time"] = (edges, described | {"axis": "T"})
    if values.ndim > 1:
        axes["lat"] = (model.grid.lat_edges, {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"})
        axes["lon"] = (model.grid.lon_edges, {"standard_name": "longitude", "units": "degrees_east", "axis": "X"})
    return axes


def write_file(
    root: Path, run: Simulation, variable: str, first: int | None, values: NDArray[np.float64], seed: int
) -> None:
    """`values` are by month from January of `first` unless fixed, and by row and column if gridded. NaN is land."""
    model, axes = run.model, _axes(run.model, first, values)
    dates = "" if first is None else f"_{first:04}01-{first + len(values) // 12 - 1:04}12"
    table, attributes = _TABLES_AND_ATTRIBUTES[variable]
    activity = "CMIP" if run.experiment in HISTORIES + CONTROLS else "ScenarioMIP"
    label = "gn" if values.ndim > 1 else "gm"
    folder = root.joinpath("CMIP6", activity, "SYNTHETIC", model.name, run.experiment, run.member, table, variable)
    name = f"{variable}_{table}_{model.name}_{run.experiment}_{run.member}_{label}{dates}.nc"
    (folder / label / VERSION).mkdir(parents=True, exist_ok=True)

    with netCDF4.Dataset(folder / label / VERSION / name, "w") as file:
        file.setncatts(
            {
                "Conventions": "CF-1.7 CMIP-6.2",
                "comment": NOTICE,
                "mip_era": "CMIP6",
                "activity_id": activity,
                "institution_id": "SYNTHETIC",
                "source_id": model.name,
                "experiment_id": run.experiment,
                "variant_label": run.member,
                "table_id": table,
                "variable_id": variable,
                "grid_label": label,
                "frequency": "mon" if dates else "fx",
                "parent_experiment_id": run.parent,
                "parent_variant_label": run.member if run.parent in HISTORIES else "r1i1p1f1",
                "tracking_id": f"synthetic/{uuid.uuid5(uuid.NAMESPACE_OID, f'{seed}/{name}')}",
            }
        )
        # Everything is defined before anything is written, since each change of mode flushes the file.
        contents = []
        file.createDimension("bnds", 2)
        for axis, (edges, described) in axes.items():
            file.createDimension(axis, len(edges) - 1)
            centres = file.createVariable(axis, "f8", (axis,))
            centres.setncatts(described | {"bounds": f"{axis}_bnds"})
            cells = np.column_stack([edges[:-1], edges[1:]])
            contents += [
                (centres, cells.mean(axis=1)),
                (file.createVariable(f"{axis}_bnds", "f8", (axis, "bnds")), cells),
            ]
        data = file.createVariable(variable, "f4", tuple(axes), fill_value=FILL)
        data.setncatts(attributes | {"cell_methods": "area: time: mean" if dates else "area: mean"})
        file.set_auto_maskandscale(False)
        for target, content in [*contents, (data, np.where(np.isnan(values), FILL, values))]:
            target[:] = content
