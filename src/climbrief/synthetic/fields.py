"""Annual series to the monthly fields that a model would publish, faults included.

A change is the same in every cell that touches the region and in every month of the season, so the truth does not
depend on how a reader weights them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from climbrief.synthetic.climate import HISTORY, YEARS, Climate, Series, Term
from climbrief.synthetic.grids import GLOBE, Bounds, Field, bounds, leaves_room
from climbrief.synthetic.models import Model
from climbrief.synthetic.recipe import Recipe

CONTROL_YEARS = 100
SECONDS_A_DAY = 86_400


def climatology(variable: str, latitude: Field, month: NDArray[np.int64]) -> Field:
    """The pre-industrial mean of `tas` or `pr`."""
    sine = np.sin(np.radians(latitude))
    summer = -np.cos(2 * np.pi * (month - 1) / 12) * sine
    if variable == "pr":
        return np.asarray((3.6 - 2.2 * sine**2) * (1 - 0.4 * summer) / SECONDS_A_DAY)
    return np.asarray(299.5 - 38 * sine**2 + 13 * summer)


def regional(recipe: Recipe, climate: Climate, scenario: str, member: int) -> Term:
    """The study's variable, as a flawless model and reader would give it."""
    box = bounds(recipe.region)
    if recipe.variable == "pr":
        return climate.precipitation(scenario, member, whole_globe=box == GLOBE)
    if recipe.variable == "tas":
        return (climate.global_temperature if box == GLOBE else climate.regional_temperature)(scenario, member)
    thermosteric = climate.thermosteric(scenario, member)
    return thermosteric + climate.dynamic(scenario, member) if leaves_room(box) else thermosteric


@dataclass(frozen=True)
class Output:
    """What one model writes for a span of years."""

    recipe: Recipe
    model: Model
    first: int
    last: int

    @property
    def _box(self) -> Bounds:
        return bounds(self.recipe.region)

    @property
    def _months(self) -> NDArray[np.int64]:
        return np.tile(np.arange(1, 13), self.last - self.first + 1)[:, None, None]

    def _monthly(self, series: Series) -> Field:
        """Each month takes the value of the year in which its season ends."""
        years = np.repeat(np.arange(self.first, self.last + 1), 12)[:, None, None]
        return np.asarray(series[years + (self._months > self.recipe.season[-1]) - YEARS[0]])

    def atmosphere(self, scenario: str, member: int) -> Field:
        variable, climate = self.recipe.variable, self.model.climate
        normal = climatology(variable, self.model.grid.centres[0], self._months)
        change = self._monthly(regional(self.recipe, climate, scenario, member).total)
        if variable == "pr":
            return normal * change * climate.trait("wet bias", 1, 0.08)
        return normal + change + climate.trait("warm bias", 0, 0.8)

    def drivers(self, scenario: str, member: int) -> Field:
        """`tas` to go with sea level."""
        climate, grid = self.model.climate, self.model.grid
        field = climatology("tas", grid.centres[0], self._months)
        field += self._monthly(climate.global_temperature(scenario, member).total)
        if climate.pattern:
            field += self._monthly(climate.pattern_amplitude(scenario, member).total) * grid.temperature_pattern()
        return field

    def ocean(self, scenario: str, member: int) -> dict[str, Field]:
        climate = self.model.climate
        step = np.where(self.recipe.options.step_year <= YEARS, self.model.step, 0.0)
        return self._ocean(climate.dynamic(scenario, member).total, climate.thermosteric(scenario, member).total, step)

    def control(self) -> dict[str, Field]:
        """Variability without its chance trend, so that the drift is known exactly."""
        years = YEARS[: self.last - self.first + 2]

        def level(term: Term) -> Series:
            line = np.polynomial.Polynomial.fit(years[:-1], term.internal[: len(years) - 1], 1)
            return np.asarray(term.internal - line(YEARS))

        unforced = -1
        climate = self.model.climate
        return self._ocean(level(climate.dynamic(HISTORY, unforced)), level(climate.thermosteric(HISTORY, unforced)), 0)

    def _ocean(self, dynamic: Series, thermosteric: Series, step: Series | float) -> dict[str, Field]:
        climate, grid = self.model.climate, self.model.grid
        age = YEARS - YEARS[0]
        thermosteric = thermosteric + climate.trait("zostoga drift", 0, 3e-4) * age
        offset = climate.trait("zos offset", 0, 0.3) + thermosteric * self.model.zos_holds_global_rise
        zos = self._monthly(offset) + 0.5 * np.cos(np.radians(2 * grid.centres[0]))
        if leaves_room(self._box):
            zos += self._monthly(dynamic + climate.trait("zos drift", 0, 2e-4) * age) * grid.seesaw(self._box)
        return {
            "zos": np.where(grid.land(self._box), np.nan, zos),
            "zostoga": self._monthly(thermosteric + step).ravel(),
        }
