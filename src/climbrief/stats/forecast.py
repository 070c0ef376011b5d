"""From the errors made on models held out to the range for a new record."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from climbrief.stats._arrays import Array, distinct, mean_of_known, ratio, zeroed
from climbrief.stats.cases import DRAWS, Cases
from climbrief.stats.conformal import jackknife_plus, points_needed
from climbrief.stats.constraint import TINY, Fits, Learner, quadratic

FEWEST_FAMILIES = 3
# The record is ignored if it cuts the square error on families held out by less than the first share, and is used in
# full from the second.
WORTHWHILE = (0.05, 0.1)


@dataclass(frozen=True)
class Forecast:
    """A Student t distribution, each half stretched to its end of the range. Arrays are (h, s, record, l)."""

    median: Array
    lower: Array
    upper: Array
    freedom: Array
    slope: Array
    """(k, h, s, 1, l). How the median follows the record."""


def kinship(anomaly: xr.DataArray, families: Mapping[str, str] | None) -> Array:
    """(family, model): which models each family has."""
    names = np.array([(families or {}).get(model, model) for model in map(str, anomaly["model"].values)])
    return np.asarray(names == np.unique(names)[:, None])


class Forecaster:
    """The whole method, ready to run on any subset of the models. Axes are named as in `Cases`."""

    def __init__(self, cases: Cases, members_of: Array, *, coverage: float, family_votes: bool = False) -> None:
        self.cases, self.coverage = cases, coverage
        self._related = members_of.T @ members_of
        present = ~np.isnan(cases.outcome).all(-2) * 1.0
        self.votes = ratio(present, self._related @ present if family_votes else 1, 0)
        """(h, s, m, l)"""
        self._drawn = np.take_along_axis(np.arange(cases.outcome.size).reshape(cases.outcome.shape), cases.drawn, -2)
        self._learner = Learner(cases, self.votes)
        self.n_models, self.n_families = (np.count_nonzero(each, axis=2) for each in (present, members_of @ present))
        self.enough = (self.n_models >= points_needed(coverage)) & (self.n_families >= FEWEST_FAMILIES)

    def forecast(self, known: Array, records: Array) -> Forecast:
        """The distribution for each of `records` (k, s, record, l), from the `known` models alone."""
        n, records = known.size, records[:, None, :, None]
        # Where no model has a relative, leaving out a family and leaving out a model are the same fit.
        subsets, which = distinct(np.vstack([known, known & ~np.eye(n, dtype=bool), known & ~self._related]))
        fits = self._learner.fit(subsets)
        fit, without_model, without_family = fits[which[:1]], fits[which[1 : n + 1]], fits[which[n + 1 :]]

        votes, own = self.votes * known[:, None], self.cases.record[:, None]
        prediction, stretch = without_family.predict(own)
        centre = without_family.centre[..., None, :]
        trust = self._trust(votes, fit, centre, prediction)
        fit, share = fit.trusted(trust), trust[..., None, :]
        errors = (self.cases.outcome - centre - share * (prediction - centre)) / np.sqrt(1 + share * (stretch**2 - 1))
        variance, freedom = self._error_variance(votes, errors, self._learner.least_error(known[None] * 1.0, fit.slope))
        median, stretch = (part[:, :, 0] for part in fit.predict(records))
        scale = np.sqrt(variance * stretch**2 + self._from_observing(fit))
        half_width = scale * stdtrit(freedom, (1 + self.coverage) / 2)
        # The proof needs each fit to know nothing of its model, so these cannot be given the trust.
        lower, upper = self._provable(known, without_model, records)
        lower, upper = np.fmin(median - half_width, lower), np.fmax(median + half_width, upper)
        return Forecast(median, lower, upper, freedom, fit.slope)

    def _from_observing(self, fit: Fits) -> Array:
        """The variance that observational error gives the prediction."""
        return quadratic(self.cases.error[:, :, None, None, None], fit.slope)

    def _overall(self, votes: Array, part: Array, whole: Array) -> Array:
        """The mean of part / whole over the scenarios that can be calibrated, for each horizon."""
        weight = _total(votes) * self.enough[:, :, None] * (whole > 0)
        return ratio((weight * part / (whole + TINY)).sum(1, keepdims=True), weight.sum(1, keepdims=True), 0)

    def _trust(self, votes: Array, fit: Fits, centre: Array, prediction: Array) -> Array:
        """From 0 to 1 for each horizon, by how much better than the models' mean the record foretells a new family."""
        outcome, weather = self.cases.outcome, self.cases.weather
        blind, seeing = (_mean(votes, (outcome - each) ** 2 + weather) for each in (centre, prediction))
        rounding = 1e-12 * fit.centre**2
        gain = self._overall(votes, blind - seeing - self._from_observing(fit), blind + rounding)
        return np.asarray(np.interp(gain, WORTHWHILE, (0, 1)))

    def _error_variance(self, votes: Array, errors: Array, least: Array) -> tuple[Array, Array]:
        """The mean square error on families held out, if not below the `least` possible, and its degrees of freedom."""
        outcome, n = self.cases.outcome, len(self._related)
        variance = _mean(votes, errors**2)
        spread = _mean(votes, (outcome - _mean(votes, outcome)[..., None, :]) ** 2)
        # Half of the estimate comes from the part of the spread that is left as error in all scenarios together.
        variance = np.maximum((variance + self._overall(votes, variance, spread) * spread) / 2, least)

        # Relatives whose errors have correlation c say less about a variance: each pair repeats c^2 of itself.
        pairs, share = self._related - np.eye(n), ratio(votes, _total(votes), 0)
        weighted = share * zeroed(mean_of_known(errors, -2))
        paired = _total(pairs @ share * share)
        correlation = np.clip(_total(pairs @ weighted * weighted) / (paired * variance + TINY), 0, 1)
        effective = 1 / (_total(share**2) + correlation**2 * paired + TINY)
        # A single year's weather is estimated from many years of each run, and so is well known (Satterthwaite 1946).
        weather = _mean(votes, self.cases.weather)
        doubt = (variance**2 + weather**2 / DRAWS) / np.clip(effective - 1, 1, n)
        return variance + weather, np.maximum(ratio((variance + weather) ** 2, doubt, 1), 1)

    def _provable(self, known: Array, without_model: Fits, records: Array) -> tuple[Array, Array]:
        """The jackknife+ interval over the models' draws, which the range must hold for its guarantee."""
        cases = self.cases
        fitted, own = (part.take(self._drawn) for part in without_model.predict(cases.record[:, None]))
        scores = np.moveaxis((abs(cases.draws - fitted) / own)[:, :, known], -1, 2)
        prediction, stretch = (np.moveaxis(part[:, :, known], 2, -1) for part in without_model.predict(records))
        margins = (stretch[..., None] * scores[:, :, None]).reshape(*stretch.shape[:-1], -1)
        prediction = prediction.repeat(DRAWS, -1)
        # Conformal rank is coverage (n + 1), not the coverage n that the proof needs. It matters with few models, where
        # rounding it up would take the worst of them; the mean over the draws in between interpolates instead.
        return jackknife_plus(prediction, margins, level=self.coverage, further=int(self.coverage * DRAWS))


def _total(values: Array) -> Array:
    """The sum over models, keeping the axis."""
    return np.asarray(values.sum(2, keepdims=True))


def _mean(votes: Array, runs: Array) -> Array:
    """(h, s, m, r, l) to (h, s, 1, l): over each model's runs, and then over the models by their votes."""
    return ratio(_total(votes * zeroed(mean_of_known(runs, -2))), _total(votes), 0)
