"""Many locations, a block at a time, so that memory does not grow with their number."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.analysis.inputs import Inputs

BLOCK = 64
"""Locations. Each takes about 6 MB, and in smaller blocks xarray's bookkeeping would take a large share of the time."""
_ALL = "all_places"
_BLANKS = {"b": False, "U": "", "O": ""}

Arrays = dict[str, xr.Dataset]
Labelled = TypeVar("Labelled", xr.DataArray, xr.Dataset)


def in_blocks(analyse: Callable[[Inputs], Arrays], inputs: Inputs) -> Arrays:
    """What `analyse` gives at every location that has runs."""
    if not (places := inputs.ensemble.places):
        return analyse(inputs)
    held = inputs.anomaly.reduce(np.fmax.reduce, set(inputs.anomaly.dims) - set(places)).notnull()
    positions = pd.MultiIndex.from_arrays(held.values.nonzero(), names=places)
    blocks = [positions[start : start + BLOCK] for start in range(0, len(positions), BLOCK)]
    found = [analyse(_at(inputs, block)) for block in blocks]
    return {
        name: _joined([(block, each[name]) for block, each in zip(blocks, found, strict=True) if name in each], held)
        for name in dict.fromkeys(name for each in found for name in each)
    }


def _at(inputs: Inputs, block: pd.MultiIndex) -> Inputs:
    """With one dimension for all those that say where."""
    where = {name: xr.Variable(_ALL, block.get_level_values(name)) for name in inputs.ensemble.places}

    def part(whole: Labelled) -> Labelled:
        return whole.drop_vars(where, errors="ignore").isel(where, missing_dims="ignore")

    arrays = {name: part(each) for name, each in vars(inputs.ensemble).items() if isinstance(each, xr.DataArray)}
    ensemble = replace(inputs.ensemble, **arrays)  # type: ignore[arg-type]
    return replace(inputs, ensemble=ensemble, compared=inputs.compared and part(inputs.compared))


def _joined(parts: list[tuple[pd.MultiIndex, xr.Dataset]], places: xr.DataArray) -> xr.Dataset:
    first = parts[0][1]
    if _ALL not in first.dims:
        return first
    blanks = {name: _BLANKS[values.dtype.kind] for name, values in first.items() if values.dtype.kind in _BLANKS}
    # One block may have more rows than another, such as one for each outlier.
    numbered = [
        part.assign_coords(xr.Coordinates.from_pandas_multiindex(block, _ALL)).assign_coords(
            {"row": part["row"].values} if "row" in part.dims else {}
        )
        for block, part in parts
    ]
    whole = xr.concat(numbered, _ALL, data_vars="different", compat="equals", join="outer", fill_value=blanks)
    everywhere = {name: range(size) for name, size in places.sizes.items()}
    whole = whole.unstack(_ALL, fill_value=blanks).reindex(everywhere, fill_value=blanks)
    return whole.drop_vars([*places.dims, "row"], errors="ignore").assign_coords(places.coords)
