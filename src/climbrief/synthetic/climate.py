"""The made-up climate: annual series whose forced part and natural variability are both known.

Every array runs over `YEARS`. Each random draw has a stream of its own, named after what it is for, so that adding a
model, member or scenario changes no other.
"""

import csv
import zlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from climbrief.common.arrays import Floats
from climbrief.facts.scenarios import scenario as scenario_facts
from climbrief.synthetic.recipe import BRANCH_YEAR, EARLIEST_YEAR, LAST_YEAR

# One year more than the files hold: December 2100 belongs to the winter of 2101.
YEARS = np.arange(EARLIEST_YEAR, LAST_YEAR + 2)
PAST_WARMING = {1850: 0.0, 1900: 0.0, 1950: 0.22, 1975: 0.3, 1995: 0.68, BRANCH_YEAR: 1.1}
HISTORY = "history"
"""Stands for any historical experiment. Its series go on after the branch year, but those years are never used."""


def stream(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(repr(purpose).encode())])


def _remembered(series: Floats, persistence: float) -> Floats:
    return np.convolve(series, persistence ** np.arange(len(series)))[: len(series)]


def lagged(series: Floats, years: float) -> Floats:
    """What a system with this response time makes of a forcing. It reaches the forcing if that stays."""
    persistence = np.exp(-1 / years)
    return _remembered((1 - persistence) * series, persistence)


@cache
def global_warming(scenario: str) -> Floats:
    """Of a middling model since 1850-1900, in K: a smooth curve near round figures for the scenario's emissions."""
    with files(__package__).joinpath("climate.csv").open() as table:
        futures = {row.pop("emissions"): row for row in csv.DictReader(table)}

    def curve(emissions: str) -> Floats:
        knots = PAST_WARMING | {int(year): float(value) for year, value in futures[emissions].items()}
        knots[2125] = 2 * knots[2100] - knots[2075]
        window = np.hanning(31)
        padded = np.arange(YEARS[0] - 15, YEARS[-1] + 16)
        return np.convolve(np.interp(padded, list(knots), list(knots.values())), window / window.sum(), "valid")

    middle = curve("intermediate")
    if scenario == HISTORY:
        return middle
    return middle + _parting(20) * (curve(scenario_facts(scenario).emissions) - middle)


def _parting(years: int) -> Floats:
    """Rises from 0 at the branch year to 1, so that scenarios share their history."""
    return np.clip((YEARS - BRANCH_YEAR) / years, 0, 1)


@dataclass(frozen=True)
class Term:
    """One quantity in one run."""

    forced: Floats
    internal: Floats

    @property
    def total(self) -> Floats:
        return self.forced + self.internal

    def __add__(self, other: "Term") -> "Term":
        return Term(self.forced + other.forced, self.internal + other.internal)


@dataclass(frozen=True)
class Climate:
    """One model, or the world that is observed: they are draws of the same process."""

    seed: int
    name: str
    pattern: bool

    def trait(self, name: str, mean: float, sd: float) -> float:
        return float(stream(self.seed, self.name, name).normal(mean, sd))

    def _factor(self, name: str, spread: float) -> float:
        return float(np.exp(self.trait(name, 0, spread)))

    def variability(self, quantity: str, scenario: str, member: int, *, sd: float, persistence: float) -> Floats:
        """A stationary AR(1) series, which a member's scenarios share up to the branch year."""
        past, future = (
            stream(self.seed, self.name, quantity, experiment, member).standard_normal(len(YEARS))
            for experiment in (HISTORY, scenario)
        )
        shocks = np.where(YEARS <= BRANCH_YEAR, past, future)
        shocks[1:] *= np.sqrt(1 - persistence**2)
        return sd * self._factor(f"{quantity} variability", 0.15) * _remembered(shocks, persistence)

    def warming(self, scenario: str) -> Floats:
        """Part of a model's sensitivity shows only late, so the past tells much about the future but not all."""
        middling = global_warming(scenario)
        return self._factor("sensitivity", 0.18) * middling * (1 + self.trait("feedback", 0, 0.025) * middling)

    def global_temperature(self, scenario: str, member: int) -> Term:
        return Term(self.warming(scenario), self.variability("gsat", scenario, member, sd=0.11, persistence=0.5))

    def regional_temperature(self, scenario: str, member: int) -> Term:
        forced = 1.3 * self._factor("amplification", 0.08) * self.warming(scenario)
        return Term(forced, self.variability("tas", scenario, member, sd=0.4, persistence=0.25))

    def precipitation(self, scenario: str, member: int, *, whole_globe: bool) -> Term:
        """As a multiple of the pre-industrial mean."""
        per_kelvin, spread, sd = (0.018, 0.004, 0.005) if whole_globe else (0.025, 0.018, 0.07)
        forced = np.exp(self.trait("wetting", per_kelvin, spread) * self.warming(scenario))
        return Term(forced, self.variability("pr", scenario, member, sd=sd, persistence=0.1))

    def thermosteric(self, scenario: str, member: int) -> Term:
        forced = 0.36 * self._factor("expansion", 0.1) * lagged(self.warming(scenario), 200)
        return Term(forced, self.variability("zostoga", scenario, member, sd=0.001, persistence=0.8))

    def dynamic(self, scenario: str, member: int) -> Term:
        forced = self.trait("circulation", 0.055, 0.022) * lagged(self.warming(scenario), 15)
        term = Term(forced, self.variability("zos", scenario, member, sd=0.02, persistence=0.4))
        if not self.pattern:
            return term
        amplitude = self.pattern_amplitude(scenario, member)
        gain, delay = 0.15 * self._factor("pattern gain", 0.25), 8 * self._factor("pattern memory", 0.3)
        return term + Term(gain * lagged(amplitude.forced, delay), gain * lagged(amplitude.internal, delay))

    def pattern_amplitude(self, scenario: str, member: int) -> Term:
        """In K. It follows a slow swing of each scenario's own, and wanders in each run, whatever the global mean."""
        period, phase = stream(self.seed, "swing", scenario).uniform((90, 0), (180, 2 * np.pi))
        forced = _parting(30) * np.sin(2 * np.pi * (YEARS - BRANCH_YEAR) / period + phase)
        return Term(forced, self.variability("pattern", scenario, member, sd=0.5, persistence=0.95))
