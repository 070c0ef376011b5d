"""A region as plain values, so that a job needs no pydantic."""

from collections.abc import Sequence
from typing import TypedDict


class Place(TypedDict, total=False):
    """The keys of a `region` setting. The globe has none."""

    lat: Sequence[float]
    lon: Sequence[float]
    ar6: str
    file: str
    point: dict[str, float]
    grid: Sequence[int]
    surface: str
