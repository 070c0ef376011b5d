"""What range holds at a far horizon? One predictive distribution, learnt from the models and the observed record."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr
from scipy.special import ndtr, ndtri, stdtrit

from climbrief.periods import Span, period_label
from climbrief.stats._arrays import Array
from climbrief.stats.cases import prepare
from climbrief.stats.forecast import Forecast, Forecaster
from climbrief.stats.mixture import mixture_quantiles
from climbrief.stats.observed import trend_is_outside
from climbrief.stats.quantiles import quantile_weights
from climbrief.stats.response import Method, estimate_response
from climbrief.stats.slices import over_extra_dimensions
from climbrief.stats.weights import family_weights

PROBABILITIES = (np.arange(2000) + 0.5) / 2000
# Inverting a mixture is slow, so it is done at these probabilities and interpolated between them.
_KNOTS = ndtr(np.linspace(ndtri(PROBABILITIES[0]), ndtri(PROBABILITIES[-1]), 100))
RANGE = ("median", "lower", "upper")
CELL = ("horizon", "scenario")


@over_extra_dimensions
def calibrate(
    anomaly: xr.DataArray,
    horizons: Sequence[Span],
    *,
    observed: xr.DataArray | None = None,
    observed_error: float | xr.DataArray = 0.0,
    families: Mapping[str, str] | None = None,
    coverage: float = 0.9,
    baseline: Span | None = None,
    family_votes: bool = False,
    partition: Method = "auto",
) -> xr.Dataset:
    """The distribution of the change in one realisation, for each horizon and scenario.

    A run's outcome is predicted from its record over the observed years. The errors made on each family when it is
    held out set the scale of a Student t distribution about the prediction for `observed(year)`. Each half is then
    stretched, if need be, to hold the jackknife+ interval (Barber et al. 2021). If the real climate is exchangeable
    with the n models, the range holds it with a chance of at least (2 coverage - 1) n / (n + 1).

    `observed_error` is the standard error of a year's value. `families` maps models to families; others stand alone.
    `baseline` is the span whose mean has been removed. `partition` matters only to the model range.

    - `quantiles`: 2,000 equally likely values, along `probability`; NaN only where there is no model;
    - `median`, `lower`, `upper`, `n_models`, `n_families`, `guarantee`;
    - `calibrated`: false with too few models or families, when the distribution is the raw mixture's;
    - `used_observations`: true only where the record cut the error on families held out; else the median is the mean;
    - `outside_models`: the observed trend, or the prediction from the observed record, is beyond that of every run.

    >>> runs = xr.DataArray(np.arange(12.0).reshape(1, 12, 1, 1), dims=("scenario", "model", "member", "year"))
    >>> found = calibrate(runs.assign_coords(year=[2100]), [(2100, 2100)]).squeeze()
    >>> [round(found[name].item(), 2) for name in ("lower", "median", "upper", "guarantee")]
    [-1.26, 5.5, 12.26, 0.74]
    """
    cases = prepare(anomaly, horizons, observed=observed, observed_error=observed_error, baseline=baseline)
    method = Forecaster(cases, families, coverage=coverage, family_votes=family_votes)
    forecast = method.forecast(np.ones(len(cases.models), bool), cases.observed[None])
    levels = _quantiles(forecast, np.append(marks(coverage), PROBABILITIES), coverage)
    used = forecast.fit.slope.any(axis=-1) & method.enough
    of_runs = forecast.fit.predict(cases.record[np.isfinite(cases.actual).any(axis=0)])[0]
    outside = used & ((forecast.median > of_runs).all(axis=-1) | (forecast.median < of_runs).all(axis=-1))
    if observed is not None:
        outside |= trend_is_outside(anomaly, observed)
    n = method.n_models
    fields = {
        **{name: levels[..., at] for at, name in enumerate(RANGE)},
        "n_models": n,
        "n_families": method.n_families,
        "calibrated": method.enough,
        "guarantee": np.where(method.enough, max(0, 2 * coverage - 1) * n / (n + 1), np.nan),
        "used_observations": used,
        "outside_models": outside,
    }
    found = xr.Dataset(
        {name: (CELL, values) for name, values in fields.items()}
        | {"quantiles": ((*CELL, "probability"), levels[..., len(RANGE) :])},
        {
            "horizon": [period_label(span) for span in horizons],
            "scenario": anomaly["scenario"],
            "probability": PROBABILITIES,
        },
    )
    if method.enough.all():
        return found
    response = estimate_response(anomaly, horizons, method=partition, baseline=baseline)
    family = anomaly["model"].copy(data=method.family)
    weights = family_weights(family, present=response["n_members"] > 0) if family_votes else None
    return unless_calibrated(found, model_range(response, weights=weights, coverage=coverage))


def marks(coverage: float) -> list[float]:
    """The probabilities of `RANGE`."""
    return [0.5, (1 - coverage) / 2, (1 + coverage) / 2]


def as_range(levels: xr.DataArray, dim: str) -> xr.Dataset:
    """The levels at `marks`, along `dim`, by their names."""
    return xr.Dataset({name: levels.isel({dim: at}, drop=True) for at, name in enumerate(RANGE)})


def model_range(response: xr.Dataset, *, weights: xr.DataArray | None = None, coverage: float = 0.9) -> xr.Dataset:
    """The raw mixture of the models, as the `median`, `lower`, `upper` and `quantiles` of `calibrate`.

    >>> round(model_range(xr.Dataset({"forced": ("model", [2.0, 2.0]), "internal": 1.0}))["upper"].item(), 3)
    3.645
    """
    knots = np.union1d(_KNOTS, marks(coverage))
    levels = mixture_quantiles(response, knots.tolist(), weights=weights)
    between = xr.DataArray(quantile_weights(knots, PROBABILITIES), dims=("probability", "quantile"))
    quantiles = xr.dot(levels, between, dim="quantile").assign_coords(probability=PROBABILITIES)
    return as_range(levels.sel(quantile=marks(coverage)), "quantile").assign(quantiles=quantiles)


def unless_calibrated(found: xr.Dataset, other: xr.Dataset) -> xr.Dataset:
    """`calibrate`'s result, with the `other` distribution wherever it is not calibrated."""
    return found.assign({name: found[name].where(found["calibrated"], other[name]) for name in map(str, other)})


def _quantiles(forecast: Forecast, probabilities: Array, coverage: float) -> Array:
    freedom, which = np.unique(forecast.freedom, return_inverse=True)
    freedom = freedom[:, None]
    shape = (stdtrit(freedom, probabilities) / stdtrit(freedom, (1 + coverage) / 2))[which]
    side = np.where(shape < 0, forecast.median - forecast.lower, forecast.upper - forecast.median)
    return np.asarray(forecast.median + shape * side)
