"""Runs as labelled arrays, and their CF-compliant file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import netCDF4
import numpy as np

from climbrief.common.arrays import DIMENSIONS, FORMAT_VERSION
from climbrief.facts.quantities import Quantity
from climbrief.facts.scenarios import in_order
from climbrief.sources.series import Series
from climbrief.storage.files import StrPath, atomic

_LONG_NAMES = {"scenario": "emissions scenario", "model": "climate model", "member": "ensemble member"}


class Labelled(NamedTuple):
    """A variable as `xarray.Dataset` takes it. Importing xarray would take longer than all the rest of the job."""

    dims: tuple[str, ...]
    data: np.ndarray
    attrs: Mapping[str, object]


def _naturally(labels: Iterable[str]) -> list[str]:
    """r2 before r10."""
    return sorted(set(labels), key=lambda label: (re.sub(r"\d+", lambda number: number[0].zfill(12), label), label))


def stack(runs: list[Series], measured: Quantity, locations: Sequence[str | int] = ()) -> dict[str, Labelled]:
    """The `anomaly` of the runs in use, NaN where absent, the `baseline` of any that have one, and their labels."""
    runs = [run for run in runs if not run.excluded]
    scenarios, models = in_order(run.scenario for run in runs), sorted({run.model for run in runs})
    members, years = _naturally(run.member for run in runs), np.unique(np.concatenate([run.years for run in runs]))
    labels = dict(zip(DIMENSIONS, map(np.array, (scenarios, models, members, years.astype(np.int32))), strict=True))
    labels |= {"location": np.array(locations)} if len(locations) else {}
    anomaly = np.full([len(along) for along in labels.values()], np.nan)
    baseline = anomaly[:, :, :, 0].copy()
    for run in runs:
        at = scenarios.index(run.scenario), models.index(run.model), members.index(run.member)
        anomaly[at][np.searchsorted(years, run.years)] = run.values
        baseline[at] = np.nan if run.baseline is None else run.baseline

    fields = {
        name: Labelled((name,), along, {"long_name": _LONG_NAMES.get(name, name)}) for name, along in labels.items()
    }
    difference = {"units_metadata": "temperature: difference"} if measured.unit == "K" else {}
    described = {"long_name": f"change in {measured.label}", "units": measured.unit or "1"} | difference
    fields["anomaly"] = Labelled(tuple(labels), anomaly, described)
    if np.isfinite(baseline).any():
        described = {"long_name": f"baseline mean of {measured.label}", "units": runs[0].unit or "1"}
        fields["baseline"] = Labelled(tuple(name for name in labels if name != "year"), baseline, described)
    return fields


def write_cube(fields: Mapping[str, Labelled], attributes: Mapping[str, str], target: StrPath) -> None:
    with atomic(target) as partial, netCDF4.Dataset(partial, "w") as file:
        file.setncatts({"Conventions": "CF-1.11", "history": "Made by climbrief", **attributes})
        file.setncattr("climbrief_format", np.int32(FORMAT_VERSION))
        for name, (dims, data, attrs) in fields.items():
            if dims == (name,):
                file.createDimension(name, len(data))
            if data.dtype.kind == "f":
                stored = file.createVariable(name, "f8", dims, fill_value=np.nan, compression="zlib", complevel=1)
            else:
                stored = file.createVariable(name, str if data.dtype.kind == "U" else data.dtype, dims)
            stored.setncatts(attrs)
            stored[:] = data
