"""Distributions known by their quantiles, between and beyond which they are linear in the normal score."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import ndtri

from climbrief.common.arrays import Floats


def quantile_weights(given: ArrayLike, wanted: ArrayLike) -> Floats:
    """The matrix that takes values at the `given` quantiles to those at the `wanted` ones.

    >>> (quantile_weights([0.05, 0.5, 0.95], [0.5, 0.99]) @ [-1.645, 0, 1.645]).round(2)
    array([0.  , 2.33])
    """
    knots, scores = ndtri(np.asarray(given, float)), ndtri(np.asarray(wanted, float))
    if knots.size == 1:
        return np.ones((scores.size, 1))
    right = np.clip(np.searchsorted(knots, scores), 1, knots.size - 1)
    share = (scores - knots[right - 1]) / (knots[right] - knots[right - 1])
    weights = np.zeros((scores.size, knots.size))
    weights[np.arange(scores.size), right - 1] = 1 - share
    weights[np.arange(scores.size), right] = share
    return weights


def read_off(quantiles: xr.DataArray, probabilities: list[float], *, dim: str = "probability") -> xr.DataArray:
    """Distributions given by their quantiles along `dim`, at other probabilities, along `probability`.

    >>> read_off(xr.DataArray([1.0, 3.0], coords={"probability": [0.25, 0.75]}), [0.5]).item()
    2.0
    """
    weights = quantile_weights(quantiles[dim], probabilities)
    found: xr.DataArray = xr.apply_ufunc(
        lambda values: values @ weights.T,
        quantiles,
        input_core_dims=[[dim]],
        output_core_dims=[["probability"]],
        exclude_dims={dim},
    )
    return found.assign_coords(probability=probabilities)
