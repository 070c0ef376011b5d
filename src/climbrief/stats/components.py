"""Total sea-level rise: the sterodynamic distribution plus terms known only by their quantiles.

`terms` is an array over `component` and `quantile`, with a boolean coordinate `follows_warming` on `component`. Its
quantiles are symmetric about the median. Between and beyond them a term is linear in the normal score, which is exact
for a normal distribution and keeps any skew.

Quantiles do not add, so the terms are sampled, joined by a Gaussian copula with one shared factor, the warming W:

    score = r W + sqrt(1 - r^2) e

r is `warming_correlation` for the sterodynamic term and those that follow warming, and 0 for the others. It takes the
sign of the term's median, since melting lowers the sea near the ice. The draws are a fixed low-discrepancy sequence, so
there is no seed and neighbouring years do not jitter.
"""

from functools import cache

import numpy as np
import xarray as xr
from scipy.special import ndtri

from climbrief.common.arrays import Floats
from climbrief.stats.quantiles import quantile_weights, read_off

WARMING_CORRELATION = 0.5
"""Halfway between the two things known to be false: that a term ignores warming, and that warming fixes it."""
_DRAWS = 20_000
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


@cache
def _probabilities(correlations: tuple[float, ...]) -> Floats:
    """By term and draw. Each row holds every one of `_DRAWS` equally spaced probabilities once."""
    steps = np.sqrt(_PRIMES[: len(correlations) + 1])
    warming, *own = ndtri((0.5 + np.outer(steps, np.arange(1, _DRAWS + 1))) % 1)
    scores = [r * warming + np.sqrt(1 - r**2) * noise for r, noise in zip(correlations, own, strict=True)]
    return (np.argsort(np.argsort(scores, axis=1), axis=1) + 0.5) / _DRAWS


def _design(terms: xr.DataArray, correlation: float) -> tuple[Floats, Floats]:
    """Each draw's sterodynamic probability, and the matrix from the flattened terms to each draw's sum of them."""
    correlations = (correlation, *(correlation * terms["follows_warming"].to_numpy()).tolist())
    sterodynamic, *others = _probabilities(correlations)
    return sterodynamic, np.hstack([quantile_weights(terms["quantile"], row) for row in others])


def _flattened(terms: Floats) -> Floats:
    """Mirroring a term's quantiles reverses the sign of its correlation."""
    ascending = np.sort(terms, axis=-1)
    falls = np.median(ascending, axis=-1, keepdims=True) < 0
    return np.where(falls, ascending[..., ::-1], ascending).reshape(*terms.shape[:-2], -1)


def total(
    sterodynamic: xr.DataArray, terms: xr.DataArray, *, warming_correlation: float = WARMING_CORRELATION
) -> xr.DataArray:
    """The quantiles of the sum, at the same `probability` as those of `sterodynamic`.

    Two normal terms of standard deviation 1 whose correlation is 0.5^2 have a sum with sqrt(2.5) = 1.58:

    >>> grid = (np.arange(1000) + 0.5) / 1000
    >>> ocean = xr.DataArray(ndtri(grid), coords={"probability": grid})
    >>> ice = xr.DataArray([[1 - 1.645, 1, 1 + 1.645]], coords={"component": ["ice"], "quantile": [0.05, 0.5, 0.95]})
    >>> both = total(ocean, ice.assign_coords(follows_warming=("component", [True])))
    >>> round(float(both.mean()), 2), round(float(both.std()), 2)
    (1.0, 1.58)
    """
    grid = sterodynamic["probability"].to_numpy()
    drawn, design = _design(terms, warming_correlation)
    draw_at, read_at = np.interp(drawn, grid, np.arange(grid.size)), grid * _DRAWS - 0.5

    def summed(ocean: Floats, added: Floats) -> Floats:
        draws = np.interp(draw_at, np.arange(grid.size), ocean) + design @ _flattened(added)
        if np.isnan(draws).any():
            return np.full(grid.size, np.nan)
        return np.asarray(np.interp(read_at, np.arange(_DRAWS), np.sort(draws)))

    result: xr.DataArray = xr.apply_ufunc(
        summed,
        sterodynamic,
        terms,
        input_core_dims=[["probability"], ["component", "quantile"]],
        output_core_dims=[["probability"]],
        vectorize=True,
    )
    return result


def added_moments(
    terms: xr.DataArray,
    *,
    sterodynamic_sd: xr.DataArray | float = 0.0,
    warming_correlation: float = WARMING_CORRELATION,
) -> xr.Dataset:
    """The `mean` of the terms' sum A, and the `variance` that adding it to a normal sterodynamic term S brings.

    That is Var(A) + 2 Cov(S, A), or Var(A) alone without `sterodynamic_sd`. Where falling terms offset the rest it
    could be negative, and is then 0.

    >>> ice = xr.DataArray([[1 - 1.645, 1, 1 + 1.645]], coords={"component": ["ice"], "quantile": [0.05, 0.5, 0.95]})
    >>> moments = added_moments(ice.assign_coords(follows_warming=("component", [True])), sterodynamic_sd=1.0)
    >>> round(float(moments["mean"]), 2), round(float(moments["variance"]), 2)
    (1.0, 1.5)
    """
    drawn, design = _design(terms, warming_correlation)
    covariance = np.cov(np.column_stack([ndtri(drawn), design]), rowvar=False, ddof=0)

    def moments(added: Floats) -> tuple[Floats, Floats, Floats]:
        flat = _flattened(added)
        return flat @ design.mean(axis=0), (flat @ covariance[1:, 1:] * flat).sum(axis=-1), flat @ covariance[0, 1:]

    mean, variance, shared = xr.apply_ufunc(
        moments, terms, input_core_dims=[["component", "quantile"]], output_core_dims=[[], [], []]
    )
    return xr.Dataset({"mean": mean, "variance": (variance + 2 * sterodynamic_sd * shared).clip(min=0)})


def without_terms(record: xr.DataArray, terms: xr.DataArray) -> xr.Dataset:
    """A record less the terms that its instrument sees: the `sterodynamic` part, and the standard `error` this adds.

    Only years that both have remain. The error is not noise: it keeps its sign from the baseline on, like a trend.

    >>> gauge = xr.DataArray([0.10], coords={"year": [2020]})
    >>> labels = {"year": [2020], "component": ["land"], "quantile": [0.05, 0.5, 0.95]}
    >>> land = xr.DataArray([[[0.02355, 0.04, 0.05645]]], coords=labels)
    >>> part = without_terms(gauge, land.assign_coords(follows_warming=("component", [False])))
    >>> round(part["sterodynamic"].item(), 3), round(part["error"].item(), 3)
    (0.06, 0.01)
    """
    record, terms = xr.align(record, terms)
    central = read_off(terms, [0.5], dim="quantile").squeeze("probability", drop=True).sum("component", skipna=False)
    return xr.Dataset({"sterodynamic": record - central, "error": added_moments(terms)["variance"] ** 0.5})


def as_noise(error: xr.DataArray, *, memory: float) -> xr.DataArray:
    """The yearly error which, read as AR(1) noise, leaves a record's trend as uncertain as a systematic `error` does.

    An error in a rate never averages out, so a method that expects noise would trust the record too much. With w the
    least-squares weights of the trend and e the error, negative before its smallest value, the scale is

        |w . e| / sqrt(sum_ij w_i w_j |e_i e_j| memory^|i - j|)

    >>> error = xr.DataArray([2.0, 0.0, 2.0], coords={"year": [2000, 2001, 2002]})
    >>> as_noise(error, memory=0).values.round(2).tolist()
    [2.83, 0.0, 2.83]
    """
    known = error.dropna("year")
    years, size = known["year"].to_numpy(), known.to_numpy()
    if years.size < 2 or not size.any():
        return error
    weighted = (years - years.mean()) * size
    systematic = weighted @ np.sign(years - years[size.argmin()])
    return error * float(abs(systematic) / np.sqrt(weighted @ memory ** np.abs(years[:, None] - years) @ weighted))
