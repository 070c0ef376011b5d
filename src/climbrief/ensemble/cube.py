"""The labelled cube, and its CF-compliant file."""

import re
from collections.abc import Iterable, Mapping

import netCDF4
import numpy as np
from numpy.typing import NDArray

from climbrief.arrays import DIMENSIONS, FORMAT_VERSION
from climbrief.facts.scenarios import in_order
from climbrief.sources.series import Series
from climbrief.storage.files import StrPath, atomic

_LONG_NAMES = {"scenario": "emissions scenario", "model": "climate model", "member": "ensemble member", "year": "year"}


def _naturally(labels: Iterable[str]) -> list[str]:
    """r2 before r10."""
    return sorted(set(labels), key=lambda label: (re.sub(r"\d+", lambda number: number[0].zfill(12), label), label))


def stack(runs: list[Series]) -> tuple[NDArray[np.float64], dict[str, list[str] | list[int]]]:
    """The runs as one array over `DIMENSIONS`, NaN where absent, and the labels along each."""
    scenarios = in_order(run.scenario for run in runs)
    models = sorted({run.model for run in runs})
    members = _naturally(run.member for run in runs)
    years = np.unique(np.concatenate([run.years for run in runs]))
    values = np.full((len(scenarios), len(models), len(members), len(years)), np.nan)
    for run in runs:
        row = values[scenarios.index(run.scenario), models.index(run.model), members.index(run.member)]
        row[np.searchsorted(years, run.years)] = run.values
    return values, dict(zip(DIMENSIONS, (scenarios, models, members, years.tolist()), strict=True))


def write_cube(
    runs: list[Series], target: StrPath, *, unit: str, long_name: str, attributes: Mapping[str, str]
) -> None:
    """Written through netCDF4, because importing xarray would take longer than all the rest of the job."""
    values, labels = stack(runs)
    with atomic(target) as partial, netCDF4.Dataset(partial, "w") as file:
        file.setncatts({"Conventions": "CF-1.11", "history": "Made by climbrief", **attributes})
        file.setncattr("climbrief_format", np.int32(FORMAT_VERSION))
        for name, along in labels.items():
            file.createDimension(name, len(along))
            coordinate = file.createVariable(name, np.int32 if name == "year" else str, (name,))
            coordinate.long_name = _LONG_NAMES[name]
            coordinate[:] = np.array(along)
        anomaly = file.createVariable("anomaly", "f8", DIMENSIONS, fill_value=np.nan, compression="zlib", complevel=1)
        anomaly.setncatts({"long_name": long_name, "units": unit})
        if unit == "K":
            anomaly.units_metadata = "temperature: difference"
        anomaly[:] = values
