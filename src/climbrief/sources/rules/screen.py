"""Means that are far from the rest of their own run or record: a slip, a code, or a file in another unit."""

import numpy as np

from climbrief.arrays import Floats, Mask
from climbrief.facts.units import PERCENT
from climbrief.facts.variables import variable
from climbrief.sources.series import Series, Steps

_FAR = 8
"""Standard deviations of a year. A short series, whose scatter is less sure, needs more."""
_FAR_FOR_THE_LAST_YEAR = 4
_FEWEST_YEARS = 6
_NEIGHBOURS = 5
_YEARS_TO_DOUBLE = 25
"""Across a gap of so many years, the climate's own change doubles the distance that counts as far."""
_IDEALISED = 2.5
"""A made-up run without weather may step once by design, by up to this many times the usual least distance."""
_WET = 1 / 86400
"""A millimetre a day. In a drier season, one storm may be many times the usual."""


def screened(series: Series) -> Series:
    """Each calendar month is compared with its like, so that a dry season or a cold winter is no outlier."""
    far = np.zeros(series.steps.size, bool)
    month = series.months % 12
    for own in (np.flatnonzero(month == each) for each in np.unique(month)):
        if own.size >= _FEWEST_YEARS and (measured := _measure(series, own)):
            far[own] = _far(series.years[own], *measured)
    return series.without(far, "the values there are far from the rest", "outlier")


def ends_in_a_part_year(series: Series) -> bool:
    """Whether the last of one value a year is further from the years before it than any other was, and by much."""
    if series.steps.size < 4 * _NEIGHBOURS or not (measured := _measure(series, np.arange(series.steps.size))):
        return False
    values, least = measured
    before = np.lib.stride_tricks.sliding_window_view(values[:-1], _NEIGHBOURS)
    *earlier, last = np.abs(values[_NEIGHBOURS:] - np.median(before, axis=1))
    unbroken = series.years[-1] - series.years[-2] == 1
    return bool(unbroken and last > max(_FAR_FOR_THE_LAST_YEAR * _scatter(values), 1.25 * max(earlier), least / 3))


def _measure(series: Series, steps: Steps) -> tuple[Floats, float] | None:
    """The values on a scale on which distance tells, and the least distance that is never weather."""
    facts = variable(series.variable)
    values, least = series.values[steps].reshape(steps.size, -1).mean(axis=1), facts.least_outlier
    if facts.in_percent:
        rain = values + 100 * (series.unit == PERCENT)
        if not (rain > 0).any():
            return None
        usual = np.median(rain[rain > 0])
        return np.log(rain / usual + 0.1), np.log(least * max(1, _WET / usual) ** 2)
    return (values, least) if np.isfinite(least) else None


def _scatter(values: Floats) -> float:
    """A year's standard deviation, from the changes between years, of which a few may be wild."""
    changes = np.diff(values)
    if (changes := changes[changes != 0]).size < _FEWEST_YEARS - 1:
        return 0
    return float(np.sort(np.abs(changes - np.median(changes)))[(3 * changes.size - 1) // 4]) / 1.63


def _far(years: Steps, values: Floats, least: float) -> Mask:
    """Cut the series where it jumps, trust the longest stretch, and keep those that go on from it."""
    far = np.zeros(years.size, bool)
    if np.ptp(values) <= least:
        return far
    scatter = _scatter(values)
    values = values - np.median(np.diff(values) / np.diff(years)) * (years - years[0])

    def limit(gap: Steps | int) -> Floats:
        return np.asarray(max(_FAR * (1 + 10 / years.size) * scatter, least) * (1 + (gap - 1) / _YEARS_TO_DOUBLE))

    jumps = np.abs(np.diff(values)) / limit(np.diff(years))
    cuts = 1 + np.flatnonzero(jumps > 1)
    if cuts.size == 1 and scatter < 1e-3 * least and jumps.max() < _IDEALISED:
        return far
    stretches = np.split(np.arange(years.size), cuts)
    longest = max(range(len(stretches)), key=lambda at: stretches[at].size)
    for outwards in stretches[longest:], [each[::-1] for each in stretches[longest::-1]]:
        sound = outwards[0]
        for stretch in outwards[1:]:
            distance = abs(np.median(values[stretch[:_NEIGHBOURS]]) - np.median(values[sound[-_NEIGHBOURS:]]))
            if distance > limit(abs(years[stretch[0]] - years[sound[-1]])):
                far[stretch] = True
            else:
                sound = np.concatenate([sound, stretch])
    return far
