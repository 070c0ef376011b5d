"""Does the ensemble match what has been observed? The band here says nothing about a far horizon."""

import numpy as np
import xarray as xr

from climbrief.common.baselines import inside
from climbrief.common.periods import Span
from climbrief.stats._arrays import Array, Fields, mean_of_known, ratio
from climbrief.stats.blocks import blockwise
from climbrief.stats.changes import Changes, Runs
from climbrief.stats.conformal import conformal_quantiles, points_needed

# A miss widens the adaptive band by about this share of the plain one.
_STEP = 0.25


def hindcast(
    anomaly: xr.DataArray,
    *,
    observed: xr.DataArray,
    baseline: Span | None = None,
    coverage: float = 0.9,
) -> xr.Dataset:
    """The mean of the models against the observations, with a split conformal band tested forward in time.

    Baseline years agree with the models by construction, so they neither set the band nor test it. Every other year
    is tested against the band from the years before it. `adaptive` adds an offset that grows with each miss and
    shrinks with each hit (quantile tracking; Angelopoulos, Candès and Tibshirani 2023). It is chosen when `plain`
    under-covers by more than a standard error, and it covers more.

    By `year`: `observed`, `predicted`, `lower`, `upper` (the chosen method's latest width), `in_baseline`.
    By `approach`: `chosen`, `half_width`, `n_years`, `years_needed`, `n_tested`, `coverage`. Too few years give NaN.

    >>> years = {"year": range(2000, 2012)}
    >>> runs = xr.DataArray(np.zeros((1, 1, 1, 12)), years, ("scenario", "model", "member", "year"))
    >>> found = hindcast(runs, observed=xr.DataArray([0.2, -0.1] * 6, years)).sel(approach="plain")
    >>> float(found.half_width), int(found.n_tested), float(found["coverage"])
    (0.2, 3, 1.0)
    """
    runs = Runs(anomaly, baseline, observed)
    levels, years = runs.map(_side_by_side), np.sort(runs.years)
    compared = ~np.isnan(levels["observed"]).reshape(-1, len(years)).all(0)
    levels, years = {name: level[..., compared] for name, level in levels.items()}, years[compared]
    in_baseline = inside(years, baseline) if baseline else np.zeros(years.size, bool)
    errors = abs(levels["observed"] - levels["predicted"])[..., ~in_baseline]
    tests = blockwise(lambda each: _backtest(each, coverage), runs.outer_shape, errors, size=years.size**2)
    half_width = tests["half_width"][tests["chosen"]].reshape(*runs.outer_shape, 1)
    levels |= {"lower": levels["predicted"] - half_width, "upper": levels["predicted"] + half_width}
    by_year = xr.Dataset({name: ((*runs.outer, "year"), level) for name, level in levels.items()}, {"year": years})
    by_approach = runs.label_alike(tests, "approach", approach=["plain", "adaptive"])
    return by_year.assign(in_baseline=("year", in_baseline)).merge(by_approach)


def _side_by_side(changes: Changes) -> Fields:
    predicted, observed = mean_of_known(mean_of_known(changes.runs, (1, 3)), 1), changes.observed
    both = np.where(np.isnan(observed + predicted), np.nan, [observed, predicted])
    return dict(zip(("observed", "predicted"), both[..., changes.given], strict=True))


def _backtest(errors: Array, coverage: float) -> Fields:
    """(location, approach), from errors over (location, year)."""
    before = np.tri(errors.shape[-1] + 1, errors.shape[-1], -1, dtype=bool)
    plain = conformal_quantiles(np.where(before, errors[:, None], np.nan), coverage=coverage)
    tested = ~np.isnan(plain[:, :-1] + errors)
    offset = np.zeros(plain.shape)
    for year in range(errors.shape[-1]):
        missed = errors[:, year] > plain[:, year] + offset[:, year]
        step = np.where(tested[:, year], _STEP * plain[:, year] * (missed - (1 - coverage)), 0)
        # The adaptive band is a remedy for too many misses, so it never narrows the plain one.
        offset[:, year + 1] = np.maximum(offset[:, year] + step, 0)
    widths, n_tested = np.stack([plain, plain + offset], axis=1), tested.sum(-1)
    held = ratio((errors[:, None] <= widths[..., :-1]).sum(-1), n_tested[:, None])
    adapt = held[:, 0] < np.minimum(held[:, 1], coverage - np.sqrt(ratio(coverage * (1 - coverage), n_tested)))
    return {
        "chosen": np.stack([~adapt, adapt], axis=1),
        "half_width": widths[..., -1],
        "n_years": np.stack([(~np.isnan(errors)).sum(-1)] * 2, axis=1),
        "years_needed": np.full(held.shape, points_needed(coverage)),
        "n_tested": np.stack([n_tested] * 2, axis=1),
        "coverage": held,
    }
