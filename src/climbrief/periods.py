"""Baselines and horizons: a first and a last year, both included."""

from collections.abc import Iterable
from typing import NamedTuple

Span = tuple[int, int]

COMPLETE = 0.9
"""The share of a period's years that a series needs for its mean to count."""


class Period(NamedTuple):
    first: int
    last: int

    @property
    def label(self) -> str:
        return period_label(self)

    @property
    def middle(self) -> float:
        return (self.first + self.last) / 2


def period_label(period: Span) -> str:
    """How tables and messages write a period.

    >>> period_label((2050, 2050)), period_label((2081, 2100))
    ('2050', '2081-2100')
    """
    first, last = period
    return str(first) if first == last else f"{first}-{last}"


def chronological(periods: Iterable[Period]) -> list[Period]:
    """Each once, by its middle year, which is the time that its mean stands for. This decides the last horizon.

    >>> [each.label for each in chronological([Period(2090, 2090), Period(2071, 2100), Period(2030, 2030)])]
    ['2030', '2071-2100', '2090']
    """
    return sorted(set(periods), key=lambda period: (period.middle, period.last))
