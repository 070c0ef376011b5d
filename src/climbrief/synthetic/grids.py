"""Tiny global grids, and where on them the study's region lies."""

from functools import cache

import numpy as np

from climbrief.common.arrays import Floats, Mask
from climbrief.config.archive import Box, Outline, Point, Reference, Region, region_settings
from climbrief.sources.grids.outlines import outline_of

Bounds = tuple[float, float, float, float]
"""South, north, west and east, with east above west."""

GLOBE: Bounds = (-90, 90, 0, 360)
# No enclosed sea lies south of this, so a reader's mask of them cannot upset the balance struck there.
OPEN_OCEAN_LATITUDE = 5


@cache
def bounds(region: Region) -> Bounds:
    match region:
        case Point(point=place):
            # Wide enough to touch the cell whose centre is nearest, which need not be the one that holds the point.
            return place.lat - 15, place.lat + 15, place.lon - 1, place.lon + 1
        case Box() | Reference() | Outline():
            west, low, east, high = outline_of(region_settings(region)).bounds
            south, north = np.degrees(np.arcsin([low, high])).round(6)
            return GLOBE if (north - south, east - west) == (180, 360) else (south, north, west, east)
    return GLOBE


class ModelGrid:
    def __init__(self, rows: int, columns: int, west: float) -> None:
        self.lat_edges, self.lon_edges = np.linspace(-90, 90, rows + 1), np.linspace(west, west + 360, columns + 1)
        centres = ((edges[1:] + edges[:-1]) / 2 for edges in (self.lat_edges, self.lon_edges))
        self.lat, self.lon = np.meshgrid(*centres, indexing="ij")
        self.areas = np.outer(np.diff(np.sin(np.radians(self.lat_edges))) / 2, np.full(columns, 1 / columns))
        """As shares of the globe."""

    def touching(self, box: Bounds) -> Mask:
        south, north, west, east = box
        rows = (self.lat_edges[1:] > south) & (self.lat_edges[:-1] < north)
        past_west = (self.lon_edges[:-1] - west) % 360
        columns = (past_west < east - west) | (past_west + np.diff(self.lon_edges) > 360)
        return np.outer(rows, columns)

    def balancing(self, box: Bounds) -> Mask:
        return ~self.touching(box) & (self.lat < OPEN_OCEAN_LATITUDE)

    def seesaw(self, box: Bounds) -> Floats:
        """1 in the region and 0 on average, because other water sinks as the region's rises."""
        inside, outside = self.touching(box), self.balancing(box)
        return np.asarray(inside - outside * self.areas[inside].sum() / self.areas[outside].sum())

    def land(self, box: Bounds) -> Mask:
        every_third_column = np.arange(self.lon.shape[1]) % 3 == 0
        return np.asarray(~self.touching(box) & ~self.balancing(box) & every_third_column)

    def land_percentage(self) -> Floats:
        """Cells this large all hold both land and sea."""
        return np.asarray(30 + 20 * np.sin(np.radians(self.lat)))

    def temperature_pattern(self) -> Floats:
        """North against south and east against west, with a global mean of 0."""
        lat, lon = np.radians([self.lat, self.lon])
        shape: Floats = 1.2 * np.sin(lat) + np.cos(lat) * np.cos(lon)
        return shape - np.average(shape, weights=self.areas)


GRIDS = (ModelGrid(4, 6, 0), ModelGrid(4, 8, -180), ModelGrid(5, 6, -180), ModelGrid(6, 6, 0))


def leaves_room(box: Bounds) -> bool:
    """Whether the rest of the ocean can balance a rise in the region. If not, it has only the global mean rise."""
    return all(grid.areas[grid.balancing(box)].sum() >= 0.2 for grid in GRIDS)
