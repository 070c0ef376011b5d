"""Made-up ice, land water and land motion, of about the size found on a sinking coast."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from climbrief.common.arrays import Floats
from climbrief.synthetic.climate import HISTORY, YEARS, global_warming, stream
from climbrief.synthetic.recipe import LAST_YEAR, Recipe

PERCENTILES = (5, 17, 50, 83, 95)
REFERENCE = (YEARS >= 1995) & (YEARS <= 2014)


@dataclass(frozen=True)
class AddedTerm:
    steady_rate: float
    """In m a year."""
    rate_per_kelvin: float
    spread: float
    """Of the logarithm."""
    low_confidence_spread: float

    def rise(self, scenario: str, score: float, *, spread: float) -> Floats:
        """From 1995-2014, for the outcome that lies `score` standard deviations from the median."""
        level = np.cumsum(self.steady_rate + self.rate_per_kelvin * global_warming(scenario))
        return np.asarray(np.exp(spread * score) * (level - level[REFERENCE].mean()))


TERMS = {
    "glaciers": AddedTerm(0.0002, 0.00045, 0.17, 0.17),
    "greenland": AddedTerm(0.0, 0.0003, 0.35, 0.8),
    "antarctica": AddedTerm(0.0002, 0.0004, 0.75, 1.3),
    "land_water": AddedTerm(0.0003, 0.0, 0.35, 0.35),
    "land_motion": AddedTerm(0.0012, 0.0, 0.08, 0.08),
}


def quantile_rows(recipe: Recipe) -> Iterator[tuple[str, str, str, int, int, str]]:
    """Component, confidence, scenario, year, percentile and metres, by decade."""
    decades = range(recipe.first_year // 10 * 10, LAST_YEAR + 1, 10)
    scores = [NormalDist().inv_cdf(percentile / 100) for percentile in PERCENTILES]
    for name, term in TERMS.items():
        for confidence, spread in (("medium", term.spread), ("low", term.low_confidence_spread)):
            for scenario in recipe.all_scenarios:
                levels = np.sort([term.rise(scenario, score, spread=spread) for score in scores], axis=0)
                for year in decades:
                    for percentile, level in zip(PERCENTILES, levels[:, year - YEARS[0]], strict=True):
                        yield name, confidence, scenario, year, percentile, f"{level:.5f}"


def observed_sum(seed: int) -> Floats:
    """One draw of all the terms, for the tide gauge."""
    rises = [term.rise(HISTORY, stream(seed, name).normal(), spread=term.spread) for name, term in TERMS.items()]
    return np.asarray(np.sum(rises, axis=0))
