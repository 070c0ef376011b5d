"""Predicting a run's outcome from its record, by Gaussian conditioning, for many subsets of the models at once.

Axes are named as in `Cases`, and f is the subset.
"""

from dataclasses import dataclass, replace

import numpy as np

from climbrief.stats._arrays import Array, mean_of_known, zeroed
from climbrief.stats.cases import Cases

# The prior counts as PRIOR_MODELS models. In it, a model that will change more than the others has changed more in
# proportion, with correlation PRIOR_CORRELATION. It also drifts, by as much as the models' records differ in ways
# that their outcomes do not share.
PRIOR_MODELS = 20
PRIOR_CORRELATION = 0.85
# The prediction is the mean of those from the newest so many years of the record, over all lengths between these.
RECORD_LENGTHS = (25, 125)
TINY = 1e-100


@dataclass(frozen=True)
class Fits:
    """One linear predictor for each horizon, scenario, subset of the models and location."""

    centre: Array
    """(h, s, f, l). The mean outcome."""
    typical: Array
    """(k, h, s, f, l). The mean record."""
    slope: Array
    """(k, h, s, f, l)"""
    leverage: Array
    """(k, k, h, 1, f, l). How fast the error grows as a record departs from the typical."""

    def __getitem__(self, subsets: Array) -> "Fits":
        return Fits(*(field.take(subsets, axis=-2) for field in vars(self).values()))

    def trusted(self, trust: Array) -> "Fits":
        """With the record counting for only a share `trust` (h, 1, 1, l) of its worth."""
        return replace(self, slope=trust * self.slope, leverage=trust * self.leverage)

    def predict(self, records: Array) -> tuple[Array, Array]:
        """For records (k, h, s, f, r, l): each prediction, and the size of its error relative to a typical record's."""
        departure = records - self.typical[..., None, :]
        prediction = self.centre[..., None, :] + _dot(departure, self.slope[..., None, :])
        return prediction, np.sqrt(1 + quadratic(self.leverage[..., None, :], departure))


@dataclass(frozen=True)
class _Moments:
    """Of the record's k features followed by the outcome, over (..., h, s, f, l)."""

    count: Array
    mean: Array
    forced: Array
    noise: Array


class Learner:
    """Holds what each model adds to the moments, so that a fit to any subset of them is one matrix product."""

    def __init__(self, cases: Cases, votes: Array) -> None:
        """`votes` is (h, s, m, l), zero for a model that lacks the outcome."""
        self._cases, self._votes = cases, votes
        records = np.broadcast_to(cases.record[:, None], (len(cases.record), *cases.outcome.shape))
        whole = ~np.isnan(cases.outcome)
        means = mean_of_known(np.where(whole, np.concatenate([records, cases.outcome[None]]), np.nan), -2)
        # Any origin gives the same fits; one among the models keeps rounding out of their variance.
        self._origin = zeroed(mean_of_known(means, -2))[..., None, :]
        means = zeroed(means - self._origin)
        self._means, self._products = votes * means, votes * _outer(means)
        self._noise = votes * cases.noise[:, :, :, None]
        self._noise_in_means = self._noise / np.maximum(whole.sum(-2), 1)

    def fit(self, subsets: Array) -> Fits:
        """The predictor from each row of `subsets` (f, m), which sees nothing of the models outside it."""
        subsets = subsets.astype(float)
        total = subsets @ self._votes
        count, share = total**2 / (subsets @ self._votes**2 + TINY), 1 / (total + TINY)
        mean = subsets @ self._means * share
        forced = subsets @ self._products * share - _outer(mean)
        forced *= count / np.maximum(count - 1, 1)
        forced -= subsets @ self._noise_in_means * share
        moments = _Moments(count, mean + self._origin, forced, subsets @ self._noise * share)
        slope, leverage = _shrunk(moments, self._cases)
        return Fits(moments.mean[-1], moments.mean[:-1], slope, leverage)

    def least_error(self, subset: Array, slope: Array) -> Array:
        """The mean square error that internal variability alone would cause in a fit to one `subset` (1, m)."""
        noise = subset @ self._noise / (subset @ self._votes + TINY)
        return quadratic(noise, np.concatenate([-slope, np.ones((1, *slope.shape[1:]))]))


def _shrunk(moments: _Moments, cases: Cases) -> tuple[Array, Array]:
    """The slope and leverage, from the covariance of one observed record and the outcome, drawn towards the prior."""
    freedom = np.maximum(moments.count - 1, 0)
    share = freedom / (freedom.sum(1, keepdims=True) + TINY)

    def pooled(values: Array) -> Array:
        """The mean over scenarios: they share their history, and a model runs high or low in all of them."""
        return np.asarray(np.einsum("hsfl,...hsfl->...hfl", share, values)[..., None, :, :])

    change, typical, count = moments.mean[-1], pooled(moments.mean[:-1]), pooled(moments.count)
    # The floors keep a variance that was estimated as a difference from being zero or less.
    sd = np.sqrt(np.maximum(moments.forced[-1, -1], 0.1 * abs(moments.noise[-1, -1]) + TINY))
    forced, noise = pooled(moments.forced[:-1, :-1]), pooled(moments.noise[:-1, :-1])
    link = pooled(moments.forced[:-1, -1]) / (pooled(sd) + TINY)
    unrelated, shape = np.trace(forced) - _dot(link, link), cases.drift[:, :, :, None, None]
    drift = np.maximum(unrelated, 0.2 * np.trace(noise)) / (np.trace(shape[:-1, :-1]) + TINY)
    scaling = typical * np.sqrt(pooled(sd**2) / (pooled(sd**2 + change**2) + TINY)) * np.sign(pooled(change))

    prior = PRIOR_MODELS / (PRIOR_MODELS + count)
    expected = _outer(scaling) + drift * shape[:-1, :-1]
    covariance = forced + prior * (expected - forced) + noise + cases.error[:, :, None, None, None]
    # Where rounding is all that tells the records apart, nothing is learnt from them.
    covariance[*np.diag_indices(len(typical))] += 1e-4 * np.trace(covariance) + 1e-12 * _dot(typical, typical) + TINY
    precision = _over_lengths(covariance, cases.age)

    # A drift goes on into the future, but cannot part the outcomes by more than they are parted.
    lasting = np.minimum(drift, sd**2 / (shape[-1, -1] + TINY)) * shape[:-1, -1]
    cross = (link + prior * (PRIOR_CORRELATION * scaling - link)) * sd + prior * lasting
    # Noise links the two as well: a baseline that was cool by chance makes every later change look larger.
    return _dot(precision, cross + moments.noise[:-1, -1]), precision / (count + 1)


def _over_lengths(covariance: Array, age: Array) -> Array:
    """The mean, over the lengths of record, of the inverse covariance of the features that each length holds.

    Elimination gives what each feature adds to the newer ones. That counts for the share of the lengths that reach
    it, so a link with the distant past, the likeliest to be chance, counts least.
    """
    precision, news = np.zeros((2, *covariance.shape))
    for at, reach in enumerate(np.interp(age, RECORD_LENGTHS, (1, 0))):
        news[at, at], seen, older = 1, slice(at + 1), slice(at + 1, None)
        precision[seen, seen] += _outer(news[at, seen]) * (reach / covariance[at, at])
        foretold = covariance[older, at, None] / covariance[at, at]
        news[older, seen] -= foretold * news[at, seen]
        covariance[older, older] -= foretold * covariance[at, older]
    return np.asarray(precision)


def quadratic(matrix: Array, vector: Array) -> Array:
    """v' M v, over the first axes."""
    return _dot(_dot(matrix, vector), vector)


def _dot(left: Array, right: Array) -> Array:
    return np.asarray(np.einsum("k...,k...->...", left, right))


def _outer(vectors: Array) -> Array:
    return vectors[:, None] * vectors
