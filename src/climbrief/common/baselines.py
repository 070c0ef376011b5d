"""Means over a period, and changes from a baseline. NaN marks a year without a value."""

import numpy as np
from numpy.typing import ArrayLike

from climbrief.common.arrays import Floats, Mask
from climbrief.common.periods import COMPLETE, Span


def inside(years: ArrayLike, period: Span) -> Mask:
    """Which of the years lie in the period."""
    return np.asarray(np.greater_equal(years, period[0]) & np.less_equal(years, period[1]))


def enough(n_years: ArrayLike, length: ArrayLike) -> Mask:
    """Whether so many years are 90% of a period of this length."""
    return np.asarray(np.divide(n_years, length) >= COMPLETE)


def covers(years: ArrayLike, period: Span) -> bool:
    """Whether the years hold 90% of the period."""
    return bool(enough(inside(years, period).sum(), period[1] - period[0] + 1))


def level(values: Floats, years: ArrayLike, period: Span, *, axis: int = -1) -> Floats:
    """The mean over a period, in place of the axis of the years. NaN without 90% of them.

    It is exact for a constant series, in which a rounding error would count as passing a threshold of 0.

    >>> level(np.array([[0.1, 0.1, 0.1, 9.0], [1.0, np.nan, 3.0, 9.0]]), range(2000, 2004), (2000, 2002)).tolist()
    [0.1, nan]
    """
    held = np.moveaxis(values, axis, -1)[..., inside(years, period)].astype(float, copy=False)
    n_years = (~np.isnan(held)).sum(-1)
    origin = np.fmax.reduce(held, axis=-1, initial=-np.inf)
    mean = origin + np.nansum(held - origin[..., None], axis=-1) / np.maximum(n_years, 1)
    return np.where(enough(n_years, period[1] - period[0] + 1), mean, np.nan)


def rebased(values: Floats, years: ArrayLike, baseline: Span, *, axis: int = -1, in_percent: bool = False) -> Floats:
    """Each series as changes from its `level` over the baseline.

    A series is NaN throughout if it has no such level or, in percent, if that is not above zero. What is a change
    already, in percent too, stays the same when it is rebased again as a difference.

    >>> rebased(np.array([1.0, 3.0, 5.0]), [2000, 2001, 2002], (2000, 2001), in_percent=True).tolist()
    [-50.0, 50.0, 150.0]
    """
    mean = np.expand_dims(level(values, years, baseline, axis=axis), axis)
    return 100 * (values / np.where(mean > 0, mean, np.nan) - 1) if in_percent else values - mean
