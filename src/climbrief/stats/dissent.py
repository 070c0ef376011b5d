"""Models that stand apart: outliers, and ensembles that fall into two groups."""

from functools import cache

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from climbrief.stats._arrays import Array, Fields, average, mean_of_known, ratio, zeroed
from climbrief.stats.bins import Edges
from climbrief.stats.blocks import blockwise
from climbrief.stats.entropy import entropy
from climbrief.stats.mixture import Mixture

# The share of normally scattered models that is flagged. Skewed ensembles then stay under 5%.
FALSE_ALARMS = 0.02
FEWEST_TO_COMPARE = 4
# The least part of the models, and of the votes, that makes a group.
SMALLEST_GROUP = 0.2


def outliers(
    response: xr.Dataset, *, kl_limit: float | None = None, weights: xr.DataArray | None = None, edges: Edges = None
) -> xr.DataArray:
    """Whether each model's mean lies outside the 98% prediction interval (Student's t) of the other models' means.

    It must also be at least half its own standard deviation from them, and it takes four models. With `kl_limit`, a
    model is instead flagged when its KL divergence from the mixture passes that many nats; only that rule uses
    `weights` and `edges`.

    >>> outliers(xr.Dataset({"forced": ("model", [1.0, 1.2, 0.9, 1.1, 4.0]), "internal": 0.01})).values
    array([False, False, False, False,  True])
    """
    if kl_limit is not None:
        return (entropy(response, weights=weights, edges=edges)["kl"] > kl_limit).rename("outlier")
    mixture = Mixture.of(response, None)
    n = (mixture.votes > 0).sum(-1, keepdims=True)
    distance = abs(mixture.mean - mixture.expect(mixture.mean)) * ratio(n, n - 1)
    others = ratio(np.maximum(n * mixture.between - distance**2 * ratio(n - 1, n), 0), n - 2)
    limit = stdtrit(np.maximum(n - 2, 1), 1 - FALSE_ALARMS / 2) * np.sqrt(others * ratio(n, n - 1))
    rounding = 1e-9 * abs(mixture.mean)
    flagged = (distance > np.maximum(limit, mixture.sd / 2 + rounding)) & (n >= FEWEST_TO_COMPARE)
    return mixture.frame.label({"outlier": (("model",), flagged)})["outlier"]


def split_ensemble(response: xr.Dataset, *, weights: xr.DataArray | None = None) -> xr.Dataset:
    """Whether the models form two groups with little chance between them, so that their mean misleads.

    `split` is true when the best cut of the means leaves groups tighter than 95% of evenly scattered ensembles do, each
    with a fifth of the models and of the votes, and the mixture is under half as dense midway as at either group. It
    takes four models. `low_mean`, `high_mean` and `high_weight` describe the groups, and are NaN without a split.

    >>> means = [1.0, 1.1, 0.9, 1.0, 3.0, 3.1, 2.9, 3.0]
    >>> split_ensemble(xr.Dataset({"forced": ("model", means), "internal": 0.04})).split.item()
    True
    """
    mixture = Mixture.of(response, weights)
    frame, mean = mixture.frame, mixture.mean
    return frame.label_alike(
        blockwise(_groups, frame.outer_shape, mean, mixture.sd, mixture.votes, size=mean.shape[-1])
    )


def _groups(mean: Array, sd: Array, votes: Array) -> Fields:
    mean = np.where(votes > 0, mean, np.nan)
    mean, sd, votes = (np.take_along_axis(each, np.argsort(mean), -1) for each in (mean, sd, votes))
    shares = _explained(mean)
    explained, is_high = shares.max(-1), np.arange(mean.shape[-1]) > shares.argmax(-1)[:, None]
    low, high = (average(mean, votes * side)[:, 0] for side in (~is_high, is_high))
    high_weight = np.vecdot(votes, is_high)
    n_models, which = np.unique((votes > 0).sum(-1), return_inverse=True)
    tight = explained > np.array([_by_chance(n) if n >= FEWEST_TO_COMPARE else np.inf for n in n_models])[which]
    # Narrow models would make the density a comb, so each is spread by the scatter within the groups.
    sharpness = ratio(1, np.sqrt(sd**2 + _variance(mean) * np.maximum(1 - explained, 1e-6)[:, None]))
    places = np.stack([low, (low + high) / 2, high])[..., None]
    at_low, midway, at_high = np.nansum(np.exp(-0.5 * ((places - mean) * sharpness) ** 2) * votes * sharpness, -1)
    large = np.minimum(high_weight, 1 - high_weight) >= SMALLEST_GROUP - 1e-9
    split = tight & large & (midway < np.minimum(at_low, at_high) / 2)
    groups = {"low_mean": low, "high_mean": high, "high_weight": high_weight}
    return {"split": split} | {name: np.where(split, field, np.nan) for name, field in groups.items()}


def _variance(values: Array) -> Array:
    return mean_of_known((values - mean_of_known(values, -1)[:, None]) ** 2, -1)[:, None]


def _explained(ordered: Array) -> Array:
    """For the cut after each of the sorted values, the share of their variance that lies between the two groups."""
    n, below = (~np.isnan(ordered)).sum(-1, keepdims=True), np.arange(1, ordered.shape[-1] + 1)
    sums = np.cumsum(ordered - mean_of_known(ordered, -1)[:, None], axis=-1)
    share = ratio(sums**2, below * (n - below) * _variance(ordered))
    return np.asarray(zeroed(share) * (np.minimum(below, n - below) >= np.maximum(2, SMALLEST_GROUP * n)))


@cache
def _by_chance(n_models: int) -> float:
    """The 95th percentile of the best cut's share for a uniform scatter, the flattest that has one peak."""
    samples = np.sort(np.random.default_rng(0).random((2000, n_models)))
    return float(np.quantile(_explained(samples).max(-1), 0.95))
