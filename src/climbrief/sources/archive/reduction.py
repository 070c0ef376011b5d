"""One file of maps, from a model or observed, to its regional means."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from climbrief.common.arrays import Floats, Mask
from climbrief.common.periods import WHOLE_YEAR
from climbrief.errors import InputError, RegionError
from climbrief.facts.quantities import Quantity
from climbrief.facts.variables import SEA_LEVEL_TERMS, variable
from climbrief.sources.archive.means import Means, Tap, despite_gaps, least_cover, weighted_means
from climbrief.sources.archive.request import Request
from climbrief.sources.archive.weights import Geography, Weights, empty_region
from climbrief.sources.archive.yearly import Yearly
from climbrief.sources.grids.cells import Grid
from climbrief.sources.grids.coordinates import read_grid
from climbrief.sources.grids.overlaps import LARGEST_CUT_OUT, LEAST_REACH, LEAST_RECORD
from climbrief.sources.grids.places import Place
from climbrief.sources.netcdf.chunks import Field, field_of
from climbrief.sources.netcdf.time_axis import over_a_step, time_of
from climbrief.sources.netcdf.variables import Dataset, Variable, final_values
from climbrief.sources.rules.calendars import month_lengths
from climbrief.sources.rules.joining import SAME_COVER
from climbrief.sources.rules.measures import measured
from climbrief.sources.rules.missing import USUAL_CODES, Limits
from climbrief.sources.rules.stamps import Dates
from climbrief.sources.rules.values import Wanted, converted, factors, scale_of, steps_of
from climbrief.sources.series import Series

_MOST_LAND = 0.6
"""Of the cells of a global grid. More zeros than that are values, as in an idealised field."""
_CUT_OUT = (
    "its zos is a regional cut-out, from which the ocean's mean cannot be removed. Give global fields, or set the "
    "source's 'corrected: true' if that and the drift are removed already."
)


@contextmanager
def reducing(
    dataset: Dataset, stored: Variable, dates: Dates, wanted: Wanted, geography: Geography, time: str | None = None
) -> Iterator["Reduction"]:
    """`time` is the dimension, if its name is unusual."""
    stored, time = final_values(dataset, stored), time or time_of(dataset, stored).name
    is_global_mean = wanted.variable == "zostoga" and wanted.absolute
    grid = None if is_global_mean else read_grid(dataset, stored, time, geography.grids)
    with field_of(dataset, stored, stored.dimensions.index(time)) as values:
        yield Reduction(stored, values, grid, dates, wanted, geography)


@lru_cache(maxsize=1)
def _signature(grid: Grid | None) -> str:
    """Alike for grids that differ only in their coordinates' last digits."""
    return f"{grid.shape} {np.nanstd(grid.lat):.2f} {np.nanstd(grid.lon % 360):.2f}" if grid else ""


class Reduction:
    def __init__(
        self, stored: Variable, values: Field, grid: Grid | None, dates: Dates, wanted: Wanted, geography: Geography
    ) -> None:
        self.field, self.grid, self.dates, self.wanted, self.geography = values, grid, dates, wanted, geography
        self.facts = variable(wanted.variable)
        self.packing, self.limits, self.notes = stored.packing, stored.limits(wanted.missing), list[str]()
        if self.limits.valid != Limits().valid:
            self.limits = self.limits.unless_stale(np.concatenate([self.first_step, *self.later_steps]))
        self.ocean = self.facts.realm == "ocean" or "areacello" in stored.text("cell_measures")
        typical = np.nan if wanted.absolute else self._typical()
        self.scale = scale_of(stored.text("units"), over_a_step(stored), dates, typical, wanted)
        possible = self.scale.limits
        lowest, highest = sorted(stored.packed([possible.lowest, possible.highest]).tolist())
        # Packed integers may all be in use. Elsewhere, masking a true value that equals a code costs little.
        shown, is_free = stored.packed(USUAL_CODES), values.dtype.kind == "f" or self.packing == (1, 0)
        usual = [
            USUAL_CODES[is_free | (lowest > USUAL_CODES) | (highest < USUAL_CODES)],
            shown.round()[abs(shown - shown.round()) < 1e-3],
        ]
        # Packing rounds a zero to as much as one step below it.
        round_off = max(possible.round_off / self.packing[0], self.packing[1] != 0) if possible.round_off else 0
        codes = np.concatenate([self.limits.codes, *usual])
        self.limits = replace(self.limits, codes=codes, lowest=lowest, highest=highest, round_off=round_off)

    def series(self, requests: Sequence[Request], yearly: Sequence[Yearly] = ()) -> list[Series | InputError]:
        """For each request, its region's series or why there is none. A fault of the whole file is raised.

        Each of the `yearly` is fed in the same pass.
        """
        plans: list[list[Weights] | InputError] = []
        for request in requests:
            try:
                plans.append(self.weights(request))
            except InputError as fault:
                plans.append(fault)
        means = {}
        if needed := list(dict.fromkeys(weights for plan in plans if isinstance(plan, list) for weights in plan)):
            self._check_magnitude()
            served = [request for request, plan in zip(requests, plans, strict=True) if isinstance(plan, list)]
            taps = [tap for each in yearly if self.grid and each.request in served for tap in self._taps(each)]
            # An index needs the means only to be screened by.
            rough = all(request.index for request in requests)
            means = dict(zip(needed, weighted_means(self.field, needed, self.limits, taps, rough=rough), strict=True))
        return [
            self._series(plan, means, request) if isinstance(plan, list) else plan
            for plan, request in zip(plans, requests, strict=True)
        ]

    def _taps(self, yearly: Yearly) -> list[Tap]:
        """One; or none if it needs no cell, or has been fed already because the file's steps are out of order."""
        weights = self.weights(yearly.request, mapped=True)
        assert self.grid
        steps = steps_of(self.dates, self.wanted.season or WHOLE_YEAR)
        days = month_lengths(self.dates.months, self.dates.calendar)
        yearly.grid = self.grid
        yearly.total, to_total = self._as_total(yearly.request.summed, days)
        cells = yearly.open(weights, self.dates.frequency or "month", _signature(self.grid))
        factor = factors(self.dates, self.scale, self.wanted) * to_total
        gain, offset = (
            np.broadcast_to(each, steps.shape)[:, None]
            for each in (factor * self.packing[0], factor * self.packing[1] + self.scale.offset)
        )
        is_as_stored = (gain == 1).all() and not offset.any()

        def add(stored: NDArray[Any], start: int, sound: bool) -> None:
            values, at = (
                stored.astype(np.result_type(stored, np.float32), copy=False),
                slice(start, start + len(stored)),
            )
            if not (sound or self.limits.sound(stored.min(), stored.max())):
                valid = self.limits.present(stored) & ~self.limits.impossible(stored)
                values = np.where(valid, values.clip(min=float(self.limits.lowest)), np.nan)
            if not is_as_stored:
                values = values * gain[at].astype(values.dtype)
                values += offset[at].astype(values.dtype)
            yearly.add(steps[at], days[at], values)

        if (np.diff(steps) > 0).all() or not cells.size:
            return [Tap(cells, add)] * bool(cells.size)
        for step in np.argsort(steps, kind="stable").tolist():
            if (stored := self.field.step(step)[None, cells]).size and not self.field.damaged[step]:
                add(stored, step, False)
        return []

    def _as_total(self, quantity: Quantity | None, days: Floats) -> tuple[str | None, Floats | float]:
        """If a year is the sum of its months: its unit, and what makes a month's total of each step's value."""
        if quantity and (frequency := self.dates.frequency or "month") != "year":
            ones = Series("", steps=self.dates.months, values=np.ones(days.size), unit=self.scale.unit, days=days)
            with suppress(InputError):  # It is raised for the region, in its turn.
                if (
                    month := measured(replace(ones, frequency="month", labels={"frequency": frequency}), quantity)
                ).total:
                    return month.unit, month.values
        return None, 1

    def _unpacked(self, values: Any) -> Floats:
        return np.asarray(values, np.float64) * self.packing[0] + self.packing[1]

    def _typical(self) -> float:
        limits = replace(self.limits, codes=np.concatenate([self.limits.codes, USUAL_CODES]))
        values = np.concatenate([step[limits.present(step)] for step in (self.first_step, *self.later_steps)])
        return float(self._unpacked(np.median(values))) if values.size else np.nan

    @cached_property
    def first_step(self) -> NDArray[Any]:
        return self.field.step(0)

    @cached_property
    def later_steps(self) -> list[NDArray[Any]]:
        """So that one bad step does not decide. A record's cells come and go, so it gives more."""
        steps = np.linspace(0, self.field.steps - 1, 3 if self.wanted.absolute else 14)[1:]
        return [self.field.step(step) for step in sorted(set(np.ceil(steps).astype(int).tolist()))]

    @cached_property
    def zero_land(self) -> Mask:
        """Cells of an ocean field that hold zero in place of a missing value."""
        zero: Mask = (self.first_step == 0) & (self.facts.realm == "ocean")
        wet = self.limits.present(self.first_step) & ~zero
        if zero.any() or not wet.any():
            zero |= ~wet
            for sample in self.later_steps:
                wet |= self.limits.present(sample) & (sample != 0)
            zero &= ~wet & (sample == 0) & wet.any() & (self.facts.realm == "ocean")
        if self.grid and self.grid.is_global and zero.mean() > _MOST_LAND:
            zero[:] = False
        if zero.any():
            self.notes.append("cells that are always zero were taken for land")
        return zero

    @cached_property
    def present(self) -> Mask:
        if not (found := self.limits.present(self.first_step)).all():
            found = np.any([found, *map(self.limits.present, self.later_steps)], axis=0)
        return found & ~self.zero_land

    def weights(self, request: Request, *, mapped: bool = False) -> list[Weights]:
        """Those of the region or, if `mapped`, of any map. Then those of any mean to subtract."""
        places = request.map if mapped else None
        region, grid = request.region or Place(), self.grid
        demeaned = self.facts.name == "zos" and not request.corrected
        if demeaned and not (grid and grid.is_global):
            raise InputError(_CUT_OUT)
        if not grid:
            if region and self.facts.name not in SEA_LEVEL_TERMS:
                raise InputError("it is not a field on a grid of latitude and longitude. Give it as a 'series'.")
            if self.field.size > 1:
                raise InputError("it has several values at each step, where one is expected.")
            return [Weights(np.zeros(1, np.intp), np.ones(1))]
        present = None
        if places or demeaned or "point" in region or "surface" in region:
            present = self.present
        elif grid.places is not None:
            # Of two copies of a cell, one may be masked.
            present = self.present | ~(grid.repeated | self.zero_land)
        elif self.facts.realm == "ocean":
            present = ~self.zero_land
        wet = (lambda: self.present) if self.ocean else None
        return [
            self.geography.weights(
                grid, each, ocean=self.ocean, present=present, connected=demeaned, wet=wet, places=onto
            )
            for each, onto in [(region, places), (Place(), None)][: 1 + demeaned]
        ]

    @property
    def has_global_mean(self) -> bool:
        return bool(
            np.isfinite(self.facts.least_global_mean) and self.wanted.absolute and self.grid and self.grid.is_global
        )

    def _check_magnitude(self) -> None:
        """Catch numbers in another unit than their label, where each one alone is possible."""
        facts = self.facts

        def plausible(step: NDArray[Any]) -> bool:
            values = step[self.limits.present(step)]
            mean = self._unpacked(values.mean(dtype=np.float64)) * self.scale.factor if values.size else np.nan
            return bool(facts.least_global_mean <= mean <= facts.greatest_global_mean)

        if self.has_global_mean and not (
            self.scale.total or plausible(self.first_step) or any(map(plausible, self.later_steps))
        ):
            raise InputError("its global mean is implausible. It may be in another unit: look for a corrected version.")

    def _series(self, plan: list[Weights], means: dict[Weights, Means], request: Request) -> Series | InputError:
        facts, own, damaged = self.facts, means[plan[0]], self.field.damaged
        if not own.ever.any():
            return (
                InputError("it is damaged. Download it again.")
                if damaged.all()
                else empty_region("no cell with values")
            )
        held, extent = np.average(own.ever, weights=plan[0].values), prod(weights.extent for weights in plan)
        # For runs, `global` is every cell of a cut-out.
        reach = 1 if self.wanted.absolute and not request.region else extent
        valued = held if facts.realm == "atmosphere" else 1
        if not self.ocean and (
            reach < LEAST_REACH or reach * valued < (LEAST_REACH if self.wanted.absolute else LEAST_RECORD)
        ):
            return RegionError(
                f"it has values over only {reach * valued:.0%} of the region. If it is for land alone, add "
                "'surface: land' to 'region', and give any archive its sftlf; else give a 'region' that it covers."
            )
        impossible = np.any([means[weights].impossible for weights in plan], axis=0) | self._blank(own)
        thin = np.any([self._too_thin(means[weights].covered, held) for weights in plan], axis=0)
        usable = ~(impossible | thin | damaged)
        levels = [self._level(weights, means[weights], usable) for weights in plan]
        values = self._unpacked(levels[0])
        if len(plan) > 1:
            values = self.packing[0] * (levels[0].T - levels[1]).T
            if plan[0].rows is not None:
                values[:, np.bincount(plan[0].rows, minlength=plan[0].row_count) == 0] = 0
        values[damaged] = np.nan
        lost = {
            "the file is damaged there. Download it again": damaged,
            "too many of the region's cells have no valid value": thin,
        }
        series = converted(self.dates, values, impossible, self.scale, self.wanted, lost)
        notes = [*self.notes, *plan[0].notes, *["negative round-off was set to zero"] * own.clipped]
        if facts.realm == "atmosphere" and held < 0.99:
            notes.append(f"only {held:.0%} of the region has values")
        if not request.region and plan[0].extent < LARGEST_CUT_OUT:
            series = series.noting("is the mean of a cut-out, and not of the globe", code="cut_out")
        series.labels["cells"] = _signature(self.grid)
        return replace(series.noting(*notes), cover=float(held * extent))

    @cached_property
    def month(self) -> NDArray[np.int64]:
        """Which steps share a climatology."""
        return self.dates.months % (1 if self.dates.frequency == "year" else 12)

    def _too_thin(self, covered: Floats, held: float) -> Mask:
        """A model's atmosphere has no gaps. Elsewhere, half of the cells can speak for the anomaly of the rest."""
        if self.wanted.absolute and self.facts.realm == "atmosphere":
            return np.asarray((covered == 0) | (covered < SAME_COVER * covered.max()))
        # Only the sea, snow and the like have seasonal masks.
        fullest = np.full(12, held * (self.facts.realm == "atmosphere"))
        np.maximum.at(fullest, self.month, covered)
        return np.asarray(covered <= least_cover(self.facts, fullest[self.month]))

    def _level(self, weights: Weights, means: Means, usable: Mask) -> Floats:
        if weights.rows is not None or (means.covered[usable] == 1).all() or (means.ever == means.always).all():
            return means.values
        self.notes.append("some cells are missing at some steps, and their climatology stands in")
        return despite_gaps(self.field, weights, self.limits, means, self.month, usable)

    def _blank(self, means: Means) -> Mask:
        """Steps that are zero over the whole globe. A region alone may well be dry."""
        blank = np.zeros(self.field.steps, bool)
        if self.has_global_mean:
            for step in np.flatnonzero(~means.values.reshape(self.field.steps, -1).any(axis=1)):
                blank[step] = self.field.is_blank(int(step))
        return blank
