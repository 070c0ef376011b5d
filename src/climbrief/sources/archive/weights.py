"""How much each cell of a grid counts towards a region's mean."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from climbrief.arrays import Floats, Mask
from climbrief.errors import InputError, RegionError
from climbrief.sources.archive.coordinates import read_grid
from climbrief.sources.archive.grids import SAME_PLACE, Grid, Polygonal, Rectilinear, sine, unit_vectors, wrapped
from climbrief.sources.archive.listing import Entry
from climbrief.sources.archive.names import version_order
from climbrief.sources.archive.netcdf import opened
from climbrief.sources.archive.oceans import open_ocean
from climbrief.sources.archive.request import Place

_EARTH_RADIUS_KM = 6371
_FARTHEST_CELL_KM = 500
_FEW_CELLS = 4
_LEAST_OVERLAP = 0.5
_SLIVER = 1e-5
"""The share of a cell that rounded coordinates can put on the wrong side of an edge."""


@dataclass(eq=False)
class Weights:
    """A sparse matrix from cells to one mean, or to each cell of a coarse grid."""

    cells: NDArray[np.intp]
    values: Floats
    notes: list[str] = field(default_factory=list)
    rows: NDArray[np.intp] | None = None
    """For a coarse grid, the increasing number of the coarse cell that each entry adds to."""
    row_count: int = 1
    extent: float = 1
    """The share of the region that these cells make up."""


def empty_region(what: str) -> RegionError:
    return RegionError(f"'region' overlaps {what}. Widen it, or take the nearest: {{point: {{lat: ..., lon: ...}}}}.")


class Geography:
    """One model's grids and fixed fields, and the weights worked out on them so far."""

    def __init__(self, fixed: Sequence[Entry] = ()) -> None:
        self.grids: dict[bytes, Grid] = {}
        self._fixed = sorted(sorted(fixed), key=lambda entry: version_order(entry.version), reverse=True)
        self._fields: dict[tuple[Grid, str], Floats | None] = {}
        self._weights: dict[tuple[Any, ...], Weights] = {}

    def weights(
        self, grid: Grid, region: Place, *, ocean: bool, present: Mask | None, connected: bool = False
    ) -> Weights:
        """`present` limits the mean to cells with values, and `connected` to the open ocean among them."""
        mask = None if present is None else np.packbits(present).tobytes()
        key = (grid, json.dumps(region, sort_keys=True), ocean, connected, mask)
        if key not in self._weights:
            self._weights[key] = self._work_out(grid, region, ocean, present, connected)
        return self._weights[key]

    def _work_out(self, grid: Grid, region: Place, ocean: bool, present: Mask | None, connected: bool) -> Weights:
        notes = list(grid.notes)
        areas = self._areas(grid, ocean, notes)
        usable = np.isfinite(grid.lat) if present is None else np.isfinite(grid.lat) & present
        if connected:
            usable = open_ocean(grid, usable, areas)
        whole, areas = areas, np.where(_once(grid, usable & (areas > 0)), areas, 0)
        if "grid" in region:
            return _coarse(grid, areas, region["grid"], notes)
        surface = self._surface(grid, region.get("surface", "all"), ocean)
        if "point" in region:
            return _nearest(grid, (areas > 0) & (surface >= 0.5), region["point"], notes)
        inside, extent = _shares(grid, region, notes, ocean=ocean)
        wanted = "open ocean" if connected else region.get("surface", "grid")
        weights = areas * surface * np.where(inside > _SLIVER * (inside.max() if grid.is_global else 1), inside, 0)
        cells = np.flatnonzero(weights > 0)
        if not cells.size:
            raise empty_region("no cell of its grid" if not inside.any() else f"no {wanted} cell with values")
        # Land counts against the cover alike whether it is masked here or found missing at each step.
        extent *= float((whole * usable) @ inside / (whole @ inside))
        if isinstance(grid, Polygonal) and grid.rebuilt[cells].any():
            notes.append("some cells' corners are wrong, and were rebuilt")
        if cells.size <= _FEW_CELLS:
            notes.append(f"the region overlaps only {cells.size} cell{'s' * (cells.size > 1)}")
        return Weights(cells, weights[cells] / weights[cells].sum(), notes, extent=extent)

    def _areas(self, grid: Grid, ocean: bool, notes: list[str]) -> Floats:
        names = ("areacello", "areacella") if ocean else ("areacella",)
        for name in names:
            if (areas := self._field(grid, name)) is not None:
                return areas
        if grid.areas is None:
            raise InputError(
                f"its grid is irregular, with neither usable cell corners nor a fitting {names[0]}. Add one."
            )
        if any(entry.name.variable == names[0] for entry in self._fixed):
            notes.append(f"its {names[0]} does not fit its grid, so areas come from the cells' bounds")
        return grid.areas

    def _surface(self, grid: Grid, surface: str, ocean: bool) -> Floats | float:
        if surface == "all" or (ocean and surface == "ocean"):
            return 1.0
        if ocean:
            raise RegionError("'region' asks for land, where an ocean variable has no values. Remove 'surface'.")
        if (land := self._field(grid, "sftlf")) is None:
            raise RegionError(f"'region' asks for {surface} only, and no sftlf fits its grid. Add one.")
        # Some are fractions, though labelled as percentages.
        share = (land / (100 if land.max() > 1.01 else 1)).clip(0, 1)
        return share if surface == "land" else 1 - share

    def _field(self, grid: Grid, name: str) -> Floats | None:
        """A fixed field on this grid, from any experiment or member of the model."""
        if (grid, name) not in self._fields:
            candidates = (self._fitting(entry, grid) for entry in self._fixed if entry.name.variable == name)
            self._fields[grid, name] = next((values for values in candidates if values is not None), None)
        return self._fields[grid, name]

    def _fitting(self, entry: Entry, grid: Grid) -> Floats | None:
        try:
            with opened(entry.path) as dataset:
                variable = dataset.get(entry.name.variable)
                own = variable and read_grid(dataset, variable, "time", self.grids)
                if not own or not grid.fits(own):
                    return None
                values = np.nan_to_num(np.asarray(variable)).reshape(-1, grid.lat.size)[0].clip(min=0)
        except InputError:
            return None
        # Cells without an area would drop out of the mean, which is right only for an ocean's land.
        has_holes = entry.name.variable == "areacella" and grid.areas is not None and grid.areas[values == 0].any()
        return values if values.any() and not has_holes else None


def _once(grid: Grid, usable: Mask) -> Mask:
    """Without the second copies of cells in halo columns and on the northern fold."""
    if grid.places is None:
        return usable
    cells = np.flatnonzero(usable)
    first = np.zeros(usable.size, bool)
    first[cells[np.unique(grid.places[cells], return_index=True)[1]]] = True
    return first


def _overlaps(edges: Floats, lower: float, upper: float) -> Floats:
    inside = np.minimum(edges[:, 1], upper) - np.maximum(edges[:, 0], lower)
    shares: Floats = inside.clip(min=0) / np.maximum(edges[:, 1] - edges[:, 0], 1e-300)
    return shares


def _box_shares(grid: Rectilinear, lat: Sequence[float], lon: Sequence[float]) -> tuple[Floats, Floats]:
    """By row and by column."""
    west, width = lon[0], (lon[1] - lon[0]) % 360 or 360
    edges = grid.lon_edges - 360 * ((grid.lon_edges[:, :1] - west) // 360)
    by_column = _overlaps(edges, west, west + width) + _overlaps(edges - 360, west, west + width)
    return _overlaps(sine(grid.lat_edges), *sine(np.array(lat))), by_column


def _inside(grid: Grid, region: Place) -> tuple[Floats, float]:
    """The share of each cell that is in the region, and the region's area."""
    if not region.keys() - {"surface"}:
        return np.ones(grid.lat.size), 4 * np.pi
    if "lat" in region and isinstance(grid, Rectilinear):
        size = np.ptp(sine(np.array(region["lat"]))) * np.radians((region["lon"][1] - region["lon"][0]) % 360 or 360)
        return grid.outer(*_box_shares(grid, region["lat"], region["lon"])), size
    from climbrief.sources.archive import outlines

    shape = outlines.outline_of(region)
    return outlines.shares(grid, shape), np.radians(shape.area)


def _shares(grid: Grid, region: Place, notes: list[str], *, ocean: bool) -> tuple[Floats, float]:
    """The share of each cell that is in the region, and that of the region which the grid reaches."""
    shares, size = _inside(grid, region)
    if grid.is_global or grid.areas is None or (covered := shares @ grid.areas / size) >= 0.95:
        return shares, 1
    notes.append(f"its grid covers only {100 * covered:.2g}% of the region")
    # A thinned grid samples the region, and an ocean grid may have no cells on land.
    must_cover = region.keys() - {"surface"} and not (ocean or grid.thinned)
    if must_cover and 0 < covered < _LEAST_OVERLAP and not _holds_every_centre(grid, region):
        raise InputError(f"{notes[-1]}. Give fields that cover it, or change 'region': 'global' takes every cell.")
    return shares, float(covered)


def _holds_every_centre(grid: Grid, region: Place) -> bool:
    """Whether a cut-out was made for this region, by keeping the cells whose centres are inside it."""
    if not isinstance(grid, Rectilinear):
        return False

    def to_next_centres(edges: Floats) -> Floats:
        order = np.argsort(edges[:, 0] % 360)
        apart = abs(wrapped(np.roll(edges[order, 0], -1) - edges[order, 1])) > SAME_PLACE
        is_outer = np.column_stack([np.roll(apart, 1), apart])[np.argsort(order)]
        widened: Floats = edges + is_outer * np.diff(edges) * [-0.5, 0.5]
        return widened

    wider = replace(grid, lat_edges=to_next_centres(grid.lat_edges), lon_edges=to_next_centres(grid.lon_edges))
    shares, size = _inside(wider, region)
    return bool(shares @ wider.areas > 0.95 * size)


def _nearest(grid: Grid, usable: Mask, point: dict[str, float], notes: list[str]) -> Weights:
    target = unit_vectors(np.array(point["lat"]), np.array(point["lon"]))
    chords = np.linalg.norm(unit_vectors(grid.lat, grid.lon) - target[:, None], axis=0)
    if not usable.any():
        raise RegionError("'region' asks for the nearest cell, and none has values.")
    cell = int(np.where(usable, chords.round(12), np.inf).argmin())
    distance = 2 * _EARTH_RADIUS_KM * np.arcsin(min(chords[cell] / 2, 1))
    cell_size = 0 if grid.areas is None else _EARTH_RADIUS_KM * np.sqrt(grid.areas.max())
    if distance > max(_FARTHEST_CELL_KM, 1.5 * cell_size):
        raise RegionError(f"'region' is {distance:.0f} km from the nearest cell with values. Check the point's signs.")
    return Weights(np.array([cell]), np.ones(1), [*notes, f"the nearest cell is {distance:.0f} km from the point"])


def _coarse(grid: Grid, areas: Floats, shape: Sequence[int], notes: list[str]) -> Weights:
    """Exact overlaps on a rectilinear grid. On others each cell goes to the coarse cell that holds its centre."""
    if not grid.is_global:
        raise InputError("its grid is not global, as the emulator's drivers must be.")
    rows, columns = shape
    height, width = 180 / rows, 360 / columns
    if not isinstance(grid, Rectilinear):
        cells = np.flatnonzero(areas)
        row = np.minimum((grid.lat[cells] + 90) // height, rows - 1).clip(min=0)
        target = (row * columns + grid.lon[cells] % 360 // width % columns).astype(np.intp)
        shares = np.ones(cells.size)
    else:
        bands = [_box_shares(grid, [k * height - 90, (k + 1) * height - 90], [0, 360])[0] for k in range(rows)]
        sectors = [_box_shares(grid, [-90, 90], [k * width, (k + 1) * width])[1] for k in range(columns)]
        (band, row), (sector, column) = np.nonzero(np.array(bands) > _SLIVER), np.nonzero(np.array(sectors) > _SLIVER)
        strides = (len(grid.lon_edges), 1) if grid.lat_first else (1, len(grid.lat_edges))
        cells = np.add.outer(row * strides[0], column * strides[1]).ravel()
        target = np.add.outer(band * columns, sector).ravel()
        shares = np.outer(np.array(bands)[band, row], np.array(sectors)[sector, column]).ravel()
    order = np.flatnonzero(areas[cells])
    order = order[np.argsort(target[order], kind="stable")]
    weights = (shares * areas[cells])[order]
    weights /= np.bincount(target[order], weights)[target[order]]
    return Weights(cells[order], weights, notes, target[order], rows * columns)
