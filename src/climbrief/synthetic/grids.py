"""Tiny global grids, and where on them the study's region lies."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from climbrief.config.archive import Box, Outline, Point, Reference, Region, region_settings
from climbrief.sources.grids.outlines import outline_of

Field = NDArray[np.float64]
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


@dataclass(frozen=True)
class Grid:
    rows: int
    columns: int
    west: float

    @property
    def lat_edges(self) -> Field:
        return np.linspace(-90, 90, self.rows + 1)

    @property
    def lon_edges(self) -> Field:
        return np.linspace(self.west, self.west + 360, self.columns + 1)

    @property
    def centres(self) -> tuple[Field, Field]:
        """Latitude and longitude of every cell."""
        lat, lon = ((edges[1:] + edges[:-1]) / 2 for edges in (self.lat_edges, self.lon_edges))
        by_row, by_column = np.meshgrid(lat, lon, indexing="ij")
        return by_row, by_column

    @property
    def areas(self) -> Field:
        """As shares of the globe."""
        return np.outer(np.diff(np.sin(np.radians(self.lat_edges))) / 2, np.full(self.columns, 1 / self.columns))

    def touching(self, box: Bounds) -> NDArray[np.bool_]:
        south, north, west, east = box
        rows = (self.lat_edges[1:] > south) & (self.lat_edges[:-1] < north)
        past_west = (self.lon_edges[:-1] - west) % 360
        columns = (past_west < east - west) | (past_west + 360 / self.columns > 360)
        return np.outer(rows, columns)

    def balancing(self, box: Bounds) -> NDArray[np.bool_]:
        return ~self.touching(box) & (self.centres[0] < OPEN_OCEAN_LATITUDE)

    def seesaw(self, box: Bounds) -> Field:
        """1 in the region and 0 on average, because other water sinks as the region's rises."""
        inside, outside = self.touching(box), self.balancing(box)
        return np.asarray(inside - outside * self.areas[inside].sum() / self.areas[outside].sum())

    def land(self, box: Bounds) -> NDArray[np.bool_]:
        every_third_column = np.arange(self.columns) % 3 == 0
        return np.asarray(~self.touching(box) & ~self.balancing(box) & every_third_column)

    def land_percentage(self) -> Field:
        """Cells this large all hold both land and sea."""
        return np.asarray(30 + 20 * np.sin(np.radians(self.centres[0])))

    def temperature_pattern(self) -> Field:
        """North against south and east against west, with a global mean of 0."""
        lat, lon = np.radians(self.centres)
        shape: Field = 1.2 * np.sin(lat) + np.cos(lat) * np.cos(lon)
        return shape - np.average(shape, weights=self.areas)


GRIDS = (Grid(4, 6, 0), Grid(4, 8, -180), Grid(5, 6, -180), Grid(6, 6, 0))


def leaves_room(box: Bounds) -> bool:
    """Whether the rest of the ocean can balance a rise in the region. If not, it has only the global mean rise."""
    return all(grid.areas[grid.balancing(box)].sum() >= 0.2 for grid in GRIDS)
