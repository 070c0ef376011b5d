"""A variable's grid, found through its CF attributes."""

import hashlib
import re
from math import prod

import numpy as np

from climbrief.common.arrays import Floats
from climbrief.errors import InputError
from climbrief.sources.grids.bounds import edges, with_corners
from climbrief.sources.grids.cells import SAME_PLACE, Grid, Rectilinear, degrees_of, unit_vectors, wrapped
from climbrief.sources.netcdf.variables import Dataset, Variable

MOST_CELLS = 30_000_000
_UNITS = {"latitude": r"degrees?_?n(orth)?", "longitude": r"degrees?_?e(ast)?"}
_NAMES = {"latitude": ("lat", "latitude", "nav_lat"), "longitude": ("lon", "longitude", "nav_lon")}


def read_grid(dataset: Dataset, variable: Variable, time: str | None, known: dict[bytes, Grid]) -> Grid | None:
    """The grid of a variable, or None if it is one number a step. `known` keeps grids from file to file."""
    sizes = {name: size for name, size in zip(variable.dimensions, variable.shape, strict=True) if name != time}
    if (count := prod(sizes.values())) > MOST_CELLS:
        raise InputError(f"it has {count:,} cells, above the limit of {MOST_CELLS:,}. Coarsen it first.")
    if not count:
        raise InputError("its grid has no cells. Cut it out again, in the order and range of its coordinates.")
    lat, lon = _coordinates(dataset, variable, time)
    pole = [] if lat and lon else _rotated_pole(dataset, variable)
    if pole:
        axes = [each for name in sizes if (each := dataset.get(name))]
        lat, lon = (next((each for each in axes if _is_rotated(each, axis)), None) for axis in _NAMES)
    if not lat or not lon:
        if count == 1:
            return None
        raise InputError("it has no latitude and longitude. Name them in the variable's 'coordinates' attribute.")
    horizontal = {*lat.dimensions, *lon.dimensions}
    if levels := [name for name, size in sizes.items() if size > 1 and name not in horizontal]:
        raise InputError(f"it has {sizes[levels[0]]} levels of '{levels[0]}'. Keep one, as with 'cdo sellevel'.")
    sizes = {name: size for name, size in sizes.items() if name in horizontal}
    bounds = [axis.text("bounds") for axis in (lat, lon)]
    layout = f"{sizes} {lat.dimensions} {lon.dimensions} {bounds} {pole}"
    key = hashlib.sha256(layout.encode() + lat.raw().tobytes() + lon.raw().tobytes()).digest()
    if key not in known:
        grid = _build(_Axis(dataset, lat, time), _Axis(dataset, lon, time), sizes)
        known[key] = _unrotated(grid, *pole) if pole else grid
    return known[key]


def _rotated_pole(dataset: Dataset, variable: Variable) -> list[float]:
    """The true latitude and longitude of the grid's pole, and the grid's longitude of the true pole. Or nothing."""
    mapping = dataset.get(variable.text("grid_mapping"))
    pole = [x for axis in _NAMES for x in mapping.numbers(f"grid_north_pole_{axis}")] if mapping else []
    return [*pole, *(mapping.numbers("north_pole_grid_longitude") or [0])] if mapping and pole else []


def _is_rotated(coordinate: Variable, axis: str) -> bool:
    return coordinate.text("standard_name") == f"grid_{axis}" or coordinate.name == f"r{axis[:3]}"


def _unrotated(grid: Grid, pole_lat: float, pole_lon: float, turn: float) -> Grid:
    x, y, z = unit_vectors(grid.lat, grid.lon - turn)
    rise, run = np.sin(np.radians(pole_lat)), np.cos(np.radians(pole_lat))
    lat, lon = degrees_of(rise * x - run * z, y, run * x + rise * z)
    return with_corners(Grid(grid.shape, lat, wrapped(lon + pole_lon + 180)), None)


def _coordinates(dataset: Dataset, variable: Variable, time: str | None) -> tuple[Variable | None, Variable | None]:
    linked = [*variable.text("coordinates").split(), *variable.dimensions]

    def among(names: list[str]) -> tuple[Variable | None, Variable | None]:
        found = [each for name in dict.fromkeys(names) if name != time and (each := dataset.get(name))]
        usable = [each for each in found if set(each.dimensions) <= set(variable.dimensions)]
        return _pick(usable, "latitude", linked), _pick(usable, "longitude", linked)

    # A curvilinear grid's own axes can pass for latitude and longitude, beside true ones that nothing points to.
    lat, lon = among([*linked, *_NAMES["latitude"], *_NAMES["longitude"]])
    return (lat, lon) if lat and lon else among(dataset.names())


def _pick(candidates: list[Variable], axis: str, linked: list[str]) -> Variable | None:
    """The coordinate with the most dimensions, known by its attributes or else by its name."""
    ranks = {}
    for each in candidates:
        standard_name = each.text("standard_name")
        has_units = not standard_name.startswith("grid_") and re.fullmatch(_UNITS[axis], each.text("units").lower())
        declared = standard_name == axis or bool(has_units)
        if declared or (not standard_name and each.name.lower() in _NAMES[axis]):
            ranks[each] = (len(each.shape), declared, each.name in linked)
    best = sorted((each for each, rank in ranks.items() if rank == max(ranks.values())), key=lambda each: each.name)
    if len(best) > 1:
        raise InputError(f"both '{best[0].name}' and '{best[1].name}' could be its {axis}. Remove one.")
    return best[0] if best else None


class _Axis:
    """A coordinate and its bounds, in degrees and without any time dimension."""

    def __init__(self, dataset: Dataset, coordinate: Variable, time: str | None) -> None:
        def degrees(source: Variable) -> Floats:
            values = np.asarray(source)
            if time in source.dimensions:
                values = np.moveaxis(values, source.dimensions.index(time), 0)[0]
            return np.degrees(values) if coordinate.text("units").lower().startswith("rad") else values

        self.dimensions = [name for name in coordinate.dimensions if name != time]
        self.centres = degrees(coordinate)
        bounds = dataset.get(coordinate.text("bounds"))
        self.bounds = degrees(bounds) if bounds else None

    def by_cell(self, values: Floats, sizes: dict[str, int]) -> Floats:
        """In the order of the variable's cells, and by corner if `values` has that last dimension."""
        own, corners = self.dimensions, values.shape[len(self.dimensions) :]
        order = [own.index(name) for name in sizes if name in own] + list(range(len(own), values.ndim))
        shape = [size if name in own else 1 for name, size in sizes.items()]
        aligned = values.transpose(order).reshape((*shape, *corners))
        whole = (*sizes.values(), *corners)
        return (aligned if aligned.shape == whole else np.broadcast_to(aligned, whole).copy()).reshape(-1, *corners)


def _build(north: _Axis, east: _Axis, sizes: dict[str, int]) -> Grid:
    lat, lon = north.by_cell(north.centres, sizes), east.by_cell(east.centres, sizes)
    possible = (abs(lat) <= 90 + SAME_PLACE) & (abs(lon) <= 720)
    if not possible.any():
        raise InputError("its latitudes and longitudes are all missing or impossible.")
    grid = Grid(tuple(sizes.values()), np.where(possible, lat, np.nan), np.where(possible, lon, np.nan))
    if lat.size == 1 or (north.centres.ndim <= 1 >= east.centres.ndim and north.dimensions != east.dimensions):
        rows, columns = north.centres.ravel(), east.centres.ravel()
        return Rectilinear(
            grid.shape,
            grid.lat,
            grid.lon,
            grid.notes,
            lat_edges=edges(rows, north.bounds, "latitude", grid.notes, across=columns).clip(-90, 90),
            lon_edges=edges(columns, east.bounds, "longitude", grid.notes, across=rows),
            lat_first=not sizes or next(iter(sizes)) in north.dimensions,
        )
    if north.bounds is None or east.bounds is None or north.bounds.shape != east.bounds.shape:
        return with_corners(grid, None)
    usable = north.bounds.shape[:-1] == north.centres.shape and north.bounds.shape[-1] >= 3
    return with_corners(
        grid, (north.by_cell(north.bounds, sizes), east.by_cell(east.bounds, sizes)) if usable else None
    )
