"""Votes other than one a model. Pass them as `weights` to any raw statistic."""

import numpy as np
import xarray as xr

from climbrief.common.periods import Span
from climbrief.stats._arrays import Frame, average, require
from climbrief.stats.changes import as_changes, refuse_apart

FEWEST_YEARS = 10
# The most nats by which a model can trail the best, so that a scenario run only by poor models still has votes.
FARTHEST = 30


def family_weights(family: xr.DataArray, *, present: xr.DataArray | None = None) -> xr.DataArray:
    """One vote a family, shared by its models. They sum to 1.

    With `present`, such as `response.n_members > 0`, a family's vote is shared by those of its models that are present
    at each scenario and horizon.

    >>> family_weights(xr.DataArray(["a", "a", "b"], dims="model")).values
    array([0.25, 0.25, 0.5 ])
    """
    require(family, "model")
    if present is None:
        present = xr.ones_like(family, dtype=bool)
    present, family = xr.align(present.transpose(..., "model"), family, join="left")
    related = family.values[:, None] == family.values
    votes = present.values / np.maximum(present.values.astype(float) @ related, 1)
    return present.copy(data=votes / np.maximum(votes.sum(-1, keepdims=True), 1)).rename("weight")


def performance_weights(yearly: xr.Dataset, observed: xr.DataArray, *, baseline: Span | None = None) -> xr.DataArray:
    """Weights in proportion to exp(-KL(observations || model)), from `yearly_response` and `observed(year)`.

    The divergence is that of one year's value, averaged over the observed years: the mean of -log p_m(observed), less
    the observations' own entropy, which is the same for all models and cancels. Each year's score is taken relative to
    the median model's, so records of different lengths compare fairly. A model with fewer than ten of the years counts
    as a median one. The weights sum to 1. The record loses its mean over `baseline` if it has 90% of those years.

    >>> years = {"year": range(2000, 2020)}
    >>> yearly = xr.Dataset({"forced": (("model", "year"), [[0.0] * 20, [1.0] * 20]), "internal": 1.0}, years)
    >>> performance_weights(yearly, xr.DataArray([0.0] * 20, years)).values.round(3)
    array([0.622, 0.378])
    """
    observed = as_changes(observed, baseline)
    usual = yearly["forced"] + xr.DataArray([-2, 2], dims="member") * yearly["internal"] ** 0.5
    refuse_apart(usual if "scenario" in usual.dims else usual.expand_dims("scenario"), observed)
    core = ("scenario",) if "scenario" in yearly["forced"].dims else ()
    frame = Frame(observed - yearly["forced"], *core, "model", "year")
    variance = frame.matched(yearly["internal"] + yearly.get("forced_error", 0))
    variance = np.where(variance > 0, variance, np.nan)
    surprise = (frame.values**2 / variance + np.log(variance)) / 2
    if core:
        surprise = average(surprise, np.ones(1), axis=-3)[..., 0, :, :]
    enough = (~np.isnan(surprise)).sum(-1) >= FEWEST_YEARS
    if not enough.any():
        raise ValueError(
            f"Performance weights need {FEWEST_YEARS} years in which there are observations and models with natural "
            "variability. Give a longer record, or use other weights."
        )
    unscored = np.isnan(surprise).all(-2, keepdims=True)
    typical = np.nanmedian(np.where(unscored, 0, surprise), axis=-2, keepdims=True)
    divergence = np.where(enough, average(surprise - typical, np.ones(1))[..., 0], 0)
    weights = np.exp(-np.minimum(divergence - divergence.min(-1, keepdims=True), FARTHEST))
    return frame.label({"weight": (("model",), weights / weights.sum(-1, keepdims=True))})["weight"]
