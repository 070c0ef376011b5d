"""Which cells of an ocean model are joined to the world ocean."""

import numpy as np
from numpy.typing import NDArray

from climbrief.common.arrays import Floats
from climbrief.sources.grids.cells import Grid, Polygonal, position_keys

_SMALLEST_OCEAN = 0.05
"""Of all the water. The Mediterranean is 0.007; a very coarse grid may cut the Atlantic off."""


def open_ocean(grid: Grid, wet: NDArray[np.bool_], areas: Floats) -> NDArray[np.bool_]:
    """The wet cells, less the lakes and seas that the model's grid encloses, whose level is arbitrary."""
    one, other = _neighbours(grid, wet)
    if not one.size:
        return wet
    linked = wet[one] & wet[other]
    basin = _components(wet.size, one[linked], other[linked])
    sizes = np.bincount(basin, np.where(wet, areas, 0))
    large: NDArray[np.bool_] = sizes[basin] >= min(sizes.max(), _SMALLEST_OCEAN * sizes.sum())
    return wet & large


def _neighbours(grid: Grid, wet: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    cells = np.arange(wet.size).reshape(grid.shape)
    if cells.ndim == 2:
        # The grid closes on itself along the axis on which longitude goes round, and latitude changes less.
        lat = grid.lat.reshape(grid.shape)
        around = cells if np.nansum(abs(lat[0] - lat[-1])) / lat.shape[1] > 45 else cells.T
        pairs = [(around, np.roll(around, 1, axis=1)), (around[1:], around[:-1])]
        return np.concatenate([one.ravel() for one, _ in pairs]), np.concatenate([other.ravel() for _, other in pairs])
    if not isinstance(grid, Polygonal):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    # Cells of a mesh are neighbours if they share a corner.
    corners = position_keys(grid.corner_lat[wet], grid.corner_lon[wet]).ravel()
    order = np.argsort(corners)
    owners = np.flatnonzero(wet)[order // grid.corner_lat.shape[1]]
    shared = np.diff(corners[order]) == 0
    return owners[1:][shared], owners[:-1][shared]


def _components(count: int, one: NDArray[np.intp], other: NDArray[np.intp]) -> NDArray[np.intp]:
    """The lowest cell that each is connected to. Importing scipy's routine would take longer than this runs."""
    root = np.arange(count)
    while one.size:
        root[np.maximum(one, other)] = np.minimum(one, other)
        while ((higher := root[root]) != root).any():
            root = higher
        one, other = root[one], root[other]
        apart = one != other
        one, other = one[apart], other[apart]
    return root
