"""Intervals from resampling models."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr, stdtrit

from climbrief.stats._arrays import Array, quantiles_of_known, ratio

FEWEST_MODELS = 5
RESAMPLES = 1000


def resample(votes: Array, by_name: Array, seed: int) -> Array:
    """(resample, ..., model): the votes, each times how often its model is drawn from those that have one."""
    voting = votes[..., by_name] > 0
    n_models, counts = voting.sum(-1, keepdims=True), np.zeros((RESAMPLES, *votes.shape))
    for n in np.unique(n_models[n_models > 0]):
        counts[:, voting & (n_models == n)] = np.tile(_counts(int(n), seed), (n_models == n).sum())
    return np.asarray(votes * counts[..., np.argsort(by_name)])


@lru_cache(maxsize=64)
def _counts(n_models: int, seed: int) -> Array:
    return np.random.default_rng(seed).multinomial(n_models, np.full(n_models, 1 / n_models), RESAMPLES)


def reflect(estimate: Array, replicates: Array) -> Array:
    """Plausible true values of a positive quantity: the basic bootstrap on a log scale.

    A resample understates a spread by the factor by which the sample understates the population's. Percentiles of the
    resamples themselves would double that bias instead of undoing it.
    """
    return ratio(estimate**2, np.maximum(replicates, 1e-6 * estimate), 0)


def interval(draws: Array, estimate: Array, n_models: Array, coverage: float) -> tuple[Array, Array]:
    """The ends of the draws along their first axis, widened for few models (Hesterberg 2015); NaN for too few.

    It holds the estimate.
    """
    if not 0 < coverage < 1:
        raise ValueError(f"The coverage is {coverage}. Give a number between 0 and 1, such as 0.9.")
    n = np.maximum(n_models, FEWEST_MODELS)
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - coverage) / 2))
    ends = quantiles_of_known(np.moveaxis(draws, 0, -1), np.stack([tail, 1 - tail], axis=-1))
    lower, upper = np.where(n_models >= FEWEST_MODELS, np.moveaxis(ends, -1, 0), np.nan)
    return np.minimum(lower, estimate), np.maximum(upper, estimate)


def effective_number(votes: Array) -> Array:
    """The number of equal votes that would be as precise as those on the last axis (Kish 1965)."""
    return ratio(votes.sum(-1) ** 2, (votes**2).sum(-1), 0) + 1e-9
