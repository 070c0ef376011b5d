"""One file to its regional means, in the variable's own unit, with the steps that cannot be trusted marked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from climbrief.arrays import Floats, Mask
from climbrief.errors import InputError
from climbrief.facts.units import conversion
from climbrief.facts.variables import SEA_LEVEL_TERMS
from climbrief.facts.variables import Variable as Facts
from climbrief.sources.archive.coordinates import read_grid
from climbrief.sources.archive.fields import Field, field_of
from climbrief.sources.archive.grids import Grid
from climbrief.sources.archive.means import Limits, Means, weighted_means
from climbrief.sources.archive.netcdf import Dataset, Variable
from climbrief.sources.archive.request import Place, Request
from climbrief.sources.archive.time_axis import time_of
from climbrief.sources.archive.weights import Geography, Weights

_ROUND_OFF = 1e-5
"""Of a variable's plausible range: how negative a value may be that cannot be negative."""
_MOST_LAND = 0.6
"""Of the cells of a global grid. More zeros than that are values, as in an idealised field."""
_CUT_OUT = (
    "its zos is a regional cut-out, from which the ocean's mean cannot be removed. Give global fields, or set the "
    "source's 'corrected: true' if that and the drift are removed already."
)


@dataclass
class Reduced:
    """One file's series for one request, step by step as in the file."""

    unit: str
    grid: Grid | None
    values: Floats
    covered: Floats
    implausible: Mask
    notes: list[str] = field(default_factory=list)


def reduce_file(
    dataset: Dataset, variable: Variable, facts: Facts, requests: Sequence[Request], geography: Geography
) -> list[Reduced | InputError]:
    """For each request, the series or why there is none. A fault of the whole file is raised."""
    time = time_of(dataset, variable).name
    grid = None if facts.name == "zostoga" else read_grid(dataset, variable, time, geography.grids)
    with field_of(dataset, variable, variable.dimensions.index(time)) as values:
        reduction = _Reduction(variable, facts, grid, values, geography)
        plans: list[list[Weights] | InputError] = []
        for request in requests:
            try:
                plans.append(reduction.weights(request))
            except InputError as fault:
                plans.append(fault)
        needed = list(dict.fromkeys(weights for plan in plans if isinstance(plan, list) for weights in plan))
        if needed:
            reduction.check_magnitude()
        means = dict(zip(needed, weighted_means(values, needed, reduction.limits) if needed else [], strict=True))
        return [reduction.series(plan, means) if isinstance(plan, list) else plan for plan in plans]


def check_extent(name: str, grid: Grid | None, request: Request) -> None:
    if name == "zos" and not request.corrected and not (grid and grid.is_global):
        raise InputError(_CUT_OUT)
    if not grid and request.region and name not in SEA_LEVEL_TERMS:
        raise InputError("it is not a field on a grid of latitude and longitude. Give it as a 'series'.")


class _Reduction:
    def __init__(
        self, variable: Variable, facts: Facts, grid: Grid | None, values: Field, geography: Geography
    ) -> None:
        self.facts, self.grid, self.field, self.geography = facts, grid, values, geography
        self.unit, self.notes = variable.text("units"), list[str]()
        self.scale, self.offset = variable.packing
        if variable.text("_Unsigned") == "true" or self.scale <= 0:
            raise InputError("it is packed in an unusual way. Unpack it, as with 'cdo -b F32 copy'.")
        if facts.unit:
            if not self.unit:
                self.notes.append(f"has no units, and was read as {facts.unit}")
            change = conversion(self.unit or facts.unit, to=facts.unit)
            self.unit, self.scale, self.offset = facts.unit, self.scale * change.scale, self.offset * change.scale
            self.offset += change.offset
        lowest, highest = ((limit - self.offset) / self.scale for limit in (facts.lowest, facts.highest))
        packed = values.dtype.kind != "f"
        round_off = max(_ROUND_OFF * (highest - lowest), packed) if facts.lowest == 0 else 0
        self.limits = Limits(variable.fills, lowest, highest, round_off)
        self.ocean = facts.realm == "ocean" or "areacello" in variable.text("cell_measures")

    def _samples(self) -> list[NDArray[Any]]:
        return [self.field.step(step) for step in sorted({self.field.steps // 2, self.field.steps - 1})]

    @cached_property
    def first_step(self) -> NDArray[Any]:
        return self.field.step(0)

    @cached_property
    def zero_land(self) -> Mask:
        """Cells of an ocean field that hold zero in place of a missing value."""
        zero: Mask = (self.first_step == 0) & (self.facts.realm == "ocean")
        wet = self.limits.present(self.first_step) & ~zero
        if zero.any() or not wet.any():
            zero |= ~wet
            for sample in self._samples():
                wet |= self.limits.present(sample) & (sample != 0)
            zero &= ~wet & (sample == 0) & wet.any() & (self.facts.realm == "ocean")
        if self.grid and self.grid.is_global and zero.mean() > _MOST_LAND:
            zero[:] = False
        if zero.any():
            self.notes.append("cells that are always zero were taken for land")
        return zero

    @cached_property
    def present(self) -> Mask:
        """The cells that have values in the first step or the last, so that one bad step does not decide."""
        last = self.field.step(self.field.steps - 1)
        return (self.limits.present(self.first_step) | self.limits.present(last)) & ~self.zero_land

    def weights(self, request: Request) -> list[Weights]:
        """Those of the region, then those of any mean to subtract from it."""
        region, grid = request.region or {}, self.grid
        demeaned = self.facts.name == "zos" and not request.corrected
        check_extent(self.facts.name, grid, request)
        if not grid:
            if self.field.size > 1:
                raise InputError("it has several values at each step, where one is expected.")
            return [Weights(np.zeros(1, np.intp), np.ones(1))]
        present = None
        if demeaned or region.keys() & {"point", "surface"}:
            present = self.present
        elif grid.places is not None:
            # Of two copies of a cell, one may be masked.
            present = self.present | ~(grid.repeated | self.zero_land)
        elif self.facts.realm == "ocean":
            present = ~self.zero_land
        return [
            self.geography.weights(grid, each, ocean=self.ocean, present=present, connected=demeaned)
            for each in ([region, Place()] if demeaned else [region])
        ]

    def check_magnitude(self) -> None:
        """Catch numbers in another unit than their label, where each one alone is plausible."""
        facts = self.facts
        if not (np.isfinite(facts.least_global_mean) and self.grid and self.grid.is_global):
            return

        def typical(step: NDArray[Any]) -> float:
            values = step[self.limits.present(step)]
            return float(values.mean(dtype=np.float64)) * self.scale + self.offset if values.size else np.nan

        means = [typical(self.first_step)]
        if not facts.least_global_mean <= means[0] <= facts.greatest_global_mean:
            means += map(typical, self._samples())
            if not any(facts.least_global_mean <= mean <= facts.greatest_global_mean for mean in means):
                raise InputError(
                    f"its global mean is about {means[-1]:.1g} {self.unit}, which is implausible. "
                    "Its values may be in another unit: look for a corrected version."
                )

    def series(self, plan: list[Weights], means: dict[Weights, Means]) -> Reduced:
        own = means[plan[0]]
        values, covered, implausible = own.values * self.scale + self.offset, own.covered, own.implausible
        for weights in plan[1:]:
            whole = means[weights]
            values = self.scale * (own.values.T - whole.values).T
            if plan[0].rows is not None:
                values[:, np.bincount(plan[0].rows, minlength=plan[0].row_count) == 0] = 0
            covered, implausible = np.minimum(covered, whole.covered), implausible | whole.implausible
        extent = prod(weights.extent for weights in plan)
        notes = [*self.notes, *plan[0].notes, *["negative round-off was set to zero"] * own.clipped]
        if self.facts.realm == "atmosphere" and 0 < (most := own.covered.max()) < 0.99:
            notes.append(f"only {most:.0%} of the region has values")
        return Reduced(self.unit, self.grid, values, covered * extent, implausible | self._blank(own), notes)

    def _blank(self, means: Means) -> Mask:
        """Steps that are zero over the whole globe. A region alone may well be dry."""
        blank = np.zeros(self.field.steps, bool)
        if self.facts.least_global_mean > 0 and self.grid and self.grid.is_global:
            for step in np.flatnonzero(~means.values.reshape(self.field.steps, -1).any(axis=1)):
                blank[step] = not self.field.step(int(step)).any()
        return blank
