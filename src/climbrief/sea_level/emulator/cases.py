"""What the emulator learns from, and answers for: one model under one scenario."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from climbrief.common.arrays import Floats, Mask
from climbrief.common.baselines import covers, inside, rebased
from climbrief.common.periods import Span

Years = NDArray[np.int64]

# Years: the mixed layer, the upper ocean and its circulation, and the deep ocean.
MEMORIES = (3, 30, 300)
# Scenarios share their years up to this one.
END_OF_HISTORY = 2014


@dataclass(frozen=True)
class DrivenRun:
    """All cases of a study share their years, which are consecutive."""

    scenario: str
    model: str
    years: Years
    means: Floats
    """By year and driver: the change in each series, or in each field's global mean."""
    cells: Floats
    """By year and cell, field after field: the change in each cell, less that in the global mean."""
    driven: Mask
    """The years that the drivers reach. Later years repeat their last values."""
    levels: Floats
    """Sea level by member and year, NaN where absent. There are no members in a case to emulate."""

    @property
    def members(self) -> Floats:
        """How many have a value in each year."""
        counts: Floats = np.isfinite(self.levels).sum(axis=0, dtype=float)
        return counts

    @property
    def level(self) -> Floats:
        """The mean of the members, NaN where there is none."""
        mean: Floats = np.nansum(self.levels, axis=0) / np.where(self.members > 0, self.members, np.nan)
        return mean

    @property
    def future(self) -> Mask:
        """The years with sea level that belong to the scenario, not to history."""
        return (self.members > 0) & (self.years > END_OF_HISTORY)

    def changes(self, values: Floats, baseline: Span | None) -> Floats:
        """From the baseline, along the last axis. Without its years, the values themselves."""
        return rebased(values, self.years, baseline) if baseline and covers(self.years, baseline) else values

    def state(self, memory: float) -> Floats:
        """By year and channel, the means and the cells as they are `remembered`."""
        return remembered(np.column_stack([self.means, self.cells]), memory)


def remembered(series: Floats, memory: float) -> Floats:
    """What a reservoir with this e-folding time holds, along the first axis. It looks only backwards.

    >>> remembered(np.ones(3), 1 / np.log(2)).tolist()
    [0.5, 0.75, 0.875]
    """
    age = np.subtract.outer(np.arange(len(series)), np.arange(len(series)))
    kernel = np.tril(np.exp(-np.abs(age) / memory)) * -np.expm1(-1 / memory)
    held: Floats = kernel @ series
    return held


def unshared_years(cases: list[DrivenRun]) -> list[Mask]:
    """For each case, the years with sea level that do not repeat an earlier case, so that a history counts once."""
    masks = []
    for position, case in enumerate(cases):
        fresh = np.isfinite(case.levels)
        for earlier in cases[:position]:
            if earlier.model == case.model:
                fresh &= ~_common_past(case.levels[:, None] - earlier.levels).any(axis=1)
        # The members of a case are used as their mean, which is old news when most of them are.
        masks.append(fresh.sum(axis=0) > case.members / 2)
    return masks


def _common_past(difference: Floats) -> Mask:
    """The years before two runs part. They may differ by a constant, as when the baseline passes their branch."""
    known = np.isfinite(difference)
    offset = np.take_along_axis(difference, known.argmax(axis=-1, keepdims=True), axis=-1)
    common: Mask = known & np.logical_and.accumulate(~(np.abs(difference - offset) > 1e-9), axis=-1)
    # The first year matches by construction, and rounded values can match for a few more by chance.
    common &= common.sum(axis=-1, keepdims=True) > 5
    return common


def span(cases: list[DrivenRun]) -> Mask:
    """From the first year in which any of the cases has sea level to the last."""
    known = cases[0].years[np.any([case.members > 0 for case in cases], axis=0)]
    return inside(cases[0].years, (known[0], known[-1]))
