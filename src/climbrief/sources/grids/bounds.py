"""The outlines of cells: the file's own where they are sane, and otherwise rebuilt from the centres."""

import numpy as np
from numpy.typing import NDArray

from climbrief.common.arrays import Floats, Mask
from climbrief.sources.grids.cells import SAME_PLACE, Grid, Polygonal, degrees_of, unit_vectors, wrapped

_GAP = 2.5
"""No grid's spacing is this many times that on both sides of it."""
_SEAM = 0.3
"""Of the step between two centres: how much the next step may differ on a smooth grid."""
_LOPSIDED = 0.25
"""Of a cell's radius: how far the mean of its corners may lie from its centre."""


def edges(centres: Floats, bounds: Floats | None, axis: str, notes: list[str], *, across: Floats) -> Floats:
    """The lower and upper edge of each row or column of a rectilinear grid.

    A single one without bounds is as wide as the centres of the other axis, `across`, are apart.
    """
    known = np.flatnonzero(abs(centres) <= (90 + SAME_PLACE if axis == "latitude" else 720))
    found = np.zeros((centres.size, 2))
    given = bounds.reshape(-1, 2)[known] if bounds is not None and bounds.size == found.size else None
    if given is not None and axis == "longitude" and not (abs(np.diff(given)) == 360).all():
        given = centres[known, None] + wrapped(given - centres[known, None])
    if given is not None and _sane(centres[known], np.sort(given)):
        found[known] = np.sort(given)
        return found
    if bounds is not None:
        notes.append(f"its {axis} bounds are wrong, and were rebuilt")
    lone_width = abs(wrapped(np.diff(across))).min() if across.size > 1 else 1
    found[known] = _halfway(centres[known], lone_width, circular=axis == "longitude")
    return found


def _sane(centres: Floats, bounds: Floats) -> bool:
    """Each encloses its centre, and meets the next unless whole cells have been taken out between them."""
    lower, upper = bounds[np.argsort(centres)].T
    ordered, widths = np.sort(centres), upper - lower
    if not ((lower <= ordered + SAME_PLACE) & (ordered - SAME_PLACE <= upper) & (widths > 0)).all():
        return False
    gaps = (lower[1:] - upper[:-1]) / np.maximum(widths[1:], widths[:-1])
    return not ((gaps < -0.02) | ((gaps > 0.02) & (gaps < 0.9))).any()


def _halfway(points: Floats, lone_width: float, *, circular: bool) -> Floats:
    line = points
    if circular:
        # Start after the widest gap, so that a cut-out across Greenwich stays in one piece.
        ring = np.unique(points % 360)
        start = ring[(np.diff(ring, append=ring[0] + 360).argmax() + 1) % ring.size]
        line = start + np.round((points - start) % 360, 9) % 360
    ordered, rank = np.unique(line, return_inverse=True)
    steps = np.diff(ordered) if ordered.size > 1 else np.array([lone_width])
    cuts = np.concatenate([ordered[:1] - steps[0] / 2, (ordered[1:] + ordered[:-1]) / 2, ordered[-1:] + steps[-1] / 2])
    if not circular and ordered.size > 2:
        # The last row of a Gaussian grid reaches the pole.
        ends = cuts[[0, -1]]
        cuts[[0, -1]] = np.where(90 - abs(ends) < 0.45 * steps[[0, -1]], 90 * np.sign(ends), ends)
    lower, upper = cuts[:-1].copy(), cuts[1:].copy()
    # Where a band has been taken out, the cells beside it do not grow to fill it.
    gaps = 1 + np.flatnonzero(steps[1:-1] > _GAP * np.maximum(steps[:-2], steps[2:]))
    upper[gaps], lower[gaps + 1] = ordered[gaps] + steps[gaps - 1] / 2, ordered[gaps + 1] - steps[gaps + 1] / 2
    found: Floats = np.column_stack([lower[rank], upper[rank]]) + (points - line)[:, None]
    return found


def with_corners(grid: Grid, corners: tuple[Floats, Floats] | None) -> Grid:
    """An irregular grid with the best outlines to be had.

    `corners` are latitudes and longitudes by cell. They are mended in place, being the largest arrays of a job.
    """
    structured = len(grid.shape) == 2 and min(grid.shape) > 1
    radius, sound = _inspect(grid, *corners, structured) if corners else (np.empty(0), np.zeros(0, bool))
    measured = bool(np.count_nonzero(sound) > 0.5 * np.isfinite(grid.lat).sum())
    rebuilt = np.zeros(grid.lat.size, bool)
    is_sample = structured and measured and not _is_contiguous(grid, radius, sound)
    if corners and measured:
        lat, lon = corners
        if structured and lat.shape[1] == 4 and not sound.all() and not is_sample:
            cells = np.flatnonzero(~sound)
            new_lat, new_lon, new_radius = _from_centres(grid, cells)
            better = new_radius < 2 * radius[sound].max()
            lat[cells[better]], lon[cells[better]], rebuilt[cells[better]] = new_lat[better], new_lon[better], True
    elif structured:
        lat, lon = np.empty((2, grid.lat.size, 4))
        for part in grid.parts():
            lat[part], lon[part], _ = _from_centres(grid, np.arange(part.start, part.stop))
        measured = _is_smooth(grid)
    else:
        return grid
    for part in grid.parts():
        lon[part] = grid.lon[part, None] + wrapped(lon[part] - grid.lon[part, None])
    return Polygonal(
        grid.shape,
        grid.lat,
        grid.lon,
        corner_lat=lat,
        corner_lon=lon,
        rebuilt=rebuilt,
        is_sample=is_sample,
        measured=measured,
    )


def _inspect(grid: Grid, lat: Floats, lon: Floats, structured: bool) -> tuple[Floats, Mask]:
    """How far each cell's farthest corner is from its centre, and whether its corners surround that centre."""
    radius, offset = np.empty((2, grid.lat.size))
    for part in grid.parts():
        # Cells with fewer corners than the rest are padded with missing values.
        absent = ~(abs(lat[part]) <= 90 + SAME_PLACE) | np.isnan(lon[part])
        lat[part], lon[part] = (np.where(absent, each[part, :1], each[part]) for each in (lat, lon))
        spokes = unit_vectors(lat[part].T, lon[part].T) - unit_vectors(grid.lat[part], grid.lon[part])[:, None]
        radius[part] = np.linalg.norm(spokes, axis=0).max(axis=0)
        offset[part] = np.linalg.norm(spokes.mean(axis=1), axis=0)
    # The cells of a mesh are of any shape along a coast.
    return radius, offset < (_LOPSIDED if structured else 0.9) * radius


def _is_smooth(grid: Grid) -> bool:
    """Whether each step from cell to cell is much like the last, as on a rotated or a projected grid."""
    centres = unit_vectors(grid.lat, grid.lon).reshape(3, *grid.shape)
    for rows in centres, centres.swapaxes(1, 2):
        steps = np.diff(rows)
        if (np.linalg.norm(np.diff(steps), axis=0) > _SEAM * np.linalg.norm(steps[..., 1:], axis=0) + 1e-6).any():
            return False
    return bool(np.isfinite(grid.lat).all())


def _is_contiguous(grid: Grid, radius: Floats, sound: Mask) -> bool:
    """In a thinned grid, the centres say nothing of the cells' size."""
    sample = np.flatnonzero(sound)[:: 1 + sound.size // 1000]
    return bool(np.nanmedian(_from_centres(grid, sample)[2] / radius[sample]) < 1.5)


def _from_centres(grid: Grid, cells: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
    """Corners and radii of parallelograms that reach half way to each cell's neighbours."""

    def centre(of: NDArray[np.intp]) -> Floats:
        return unit_vectors(grid.lat[of], grid.lon[of])

    def half_step(position: NDArray[np.intp], size: int, stride: int) -> Floats:
        back, ahead = (position > 0).astype(np.intp), (position < size - 1).astype(np.intp)
        step: Floats = (centre(cells + stride * ahead) - centre(cells - stride * back)) / (back + ahead)
        return step / 2

    rows, columns = grid.shape
    down, across = half_step(cells // columns, rows, columns), half_step(cells % columns, columns, 1)
    offsets = np.stack([-down - across, across - down, down + across, down - across], axis=-1)
    lat, lon = degrees_of(*(centre(cells)[..., None] + offsets))
    return lat, lon, np.linalg.norm(down + across, axis=0)
