"""Whether a mask tells land from sea, by places that are one or the other on any grid."""

import numpy as np

from climbrief.common.arrays import Floats, Mask
from climbrief.sources.grids.cells import Grid, unit_vectors

# Latitude and longitude, each some 500 km or more from any coast.
LAND = np.array([
    (42, -105), (38, -90), (57, -112), (-8, -62), (-18, -55), (22, 10), (12, 25), (-2, 22), (-21, 24), (54, 38),
    (55, 70), (62, 110), (38, 95), (30, 108), (-24, 134), (-80, 60), (-76, 120),
])  # fmt: skip
SEA = np.array([
    (45, -35), (28, -50), (10, -38), (-22, -16), (-45, -30), (-45, 20), (10, 62), (-22, 80), (-48, 105), (35, 165),
    (42, -145), (12, -128), (-15, -98), (-48, -130), (-56, -95), (87, 180),
])  # fmt: skip
_NEARLY_ALL = 0.8


def _at(grid: Grid, values: Floats | Mask, places: Floats) -> Floats:
    """The value in the nearest cell, at each place that the grid reaches."""
    reach = 0.03 if grid.areas is None else np.sqrt(grid.areas.max())
    found = []
    for lat, lon in places:
        band = np.flatnonzero(abs(grid.lat - lat) <= np.degrees(reach))
        chords = np.linalg.norm(unit_vectors(grid.lat[band], grid.lon[band]).T - unit_vectors(lat, lon), axis=1)
        if band.size and chords.min() <= reach:
            found.append(values[band[chords.argmin()]])
    return np.array(found, float)


def is_mask_of(surface: str, grid: Grid, present: Mask) -> bool:
    """Whether a field may have been masked to `land` or to `ocean`. Gaps in a record of both are no such mask."""
    elsewhere = _at(grid, present, SEA if surface == "land" else LAND)
    return not (present[np.isfinite(grid.lat)].all() or (elsewhere.size and elsewhere.mean() > _NEARLY_ALL))


def is_misplaced(grid: Grid, land: Floats) -> bool:
    """Whether a land fraction shows the continents only once it is inverted, flipped, turned or transposed."""

    def shows_continents(share: Floats) -> bool:
        right = np.concatenate([_at(grid, share.ravel(), LAND) > 0.5, _at(grid, share.ravel(), SEA) < 0.5])
        return bool(right.mean() > 0.9)

    if not grid.is_global or len(grid.shape) != 2 or shows_continents(land):
        return False
    rows = land.reshape(grid.shape)
    turned = [np.roll(rows, size // 2, axis) for axis, size in enumerate(grid.shape)]
    others = [1 - rows, rows[::-1], rows[:, ::-1], land.reshape(grid.shape[::-1]).T, rows.T, *turned]
    return not np.ptp(land) or any(map(shows_continents, others))
