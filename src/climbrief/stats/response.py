"""Each model's forced response and internal variability: the pair that every other statistic takes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.common.baselines import enough
from climbrief.common.periods import Span, period_label
from climbrief.stats._arrays import TABLE, Array, Fields, mean_of_known, ratio, zeroed
from climbrief.stats.changes import Changes, Runs
from climbrief.stats.quartic import DEGREE, fit_quartic
from climbrief.stats.splines import fit_splines
from climbrief.stats.windows import as_spans, lengths, means_over, times, within

Method = Literal["auto", "members", "smooth"]
# Years that a run needs for `auto` to prefer smoothing to members alone, and for it to smooth at all.
LONG_RECORD = 30
SHORTEST_RECORD = 8
_REFUSALS = {
    "auto": "Natural variability cannot be told from the forced response with one member a model and fewer than "
    f"{SHORTEST_RECORD} years a run. Add members or years.",
    "members": "The partition 'members' takes natural variability from the spread of a model's members, and no model "
    "has more than one. Use the partition 'auto', or add members.",
    "smooth": f"The partition 'smooth' fits a quartic, which needs more than {DEGREE + 1} years a run. Add years, or "
    "use the partition 'auto'.",
}


def estimate_response(
    anomaly: xr.DataArray, horizons: Sequence[Span], *, method: Method = "auto", baseline: Span | None
) -> xr.Dataset:
    """Split `anomaly(scenario, model, member, year)` into a forced response and internal variability.

    `members` takes the members' mean and variance (ddof 0). `smooth` fits a quartic in time (Hawkins and Sutton 2009).
    `auto` uses members and splines together, and estimates its own error so that the partition can remove it.
    Each run loses its mean over `baseline` if it has 90% of those years; if not, it is taken to be a change already.
    The result is over (horizon, scenario, model), NaN where no run has 90% of the horizon's years:

    - `forced`: the forced change from the baseline;
    - `internal`: the variance of one realisation about it;
    - `n_members`: the runs that cover the horizon;
    - `forced_error` (`auto` only): the variance of the error in `forced`;
    - `shared_error` (`auto` only): the part of that which a model's scenarios share through their common history.

    >>> runs = xr.DataArray([[[[1.0], [3.0]]]], dims=("scenario", "model", "member", "year"), coords={"year": [2050]})
    >>> response = estimate_response(runs, [(2050, 2050)], baseline=None)
    >>> response.forced.item(), response.internal.item(), response.forced_error.item()
    (2.0, 2.0, 1.0)
    """
    spans, labels = as_spans(horizons), pd.Index([period_label(span) for span in horizons], dtype=object)
    return _labelled(Runs(anomaly, baseline), spans, method, "horizon", labels)


def yearly_response(anomaly: xr.DataArray, *, method: Method = "auto", baseline: Span | None) -> xr.Dataset:
    """`estimate_response` for every single year, over (year, scenario, model)."""
    runs = Runs(anomaly, baseline)
    years = np.sort(runs.years)
    return _labelled(runs, np.stack([years, years], axis=1), method, "year", pd.Index(years))


def from_normals(mean: xr.DataArray, sd: xr.DataArray | float) -> xr.Dataset:
    """A response made from normal distributions that are already known, one a model."""
    return xr.Dataset({"forced": mean, "internal": xr.zeros_like(mean, dtype=float) + sd**2})


def _labelled(runs: Runs, spans: Array, method: Method, dim: str, labels: pd.Index) -> xr.Dataset:
    fields = runs.map(lambda changes: estimate(changes, spans, method))
    refuse_unfit(fields, method)
    shape = fields["forced"].shape
    for name, field in fields.items():
        fields[name] = np.moveaxis(field if field.shape == shape else np.broadcast_to(field, shape), -1, -3)
    return runs.label_alike(fields, dim, *TABLE, **{dim: labels})


def estimate(changes: Changes, spans: Array, method: Method, *, for_range: bool = False) -> Fields:
    """The fields of a response over (l, s, m, span), and whether each location `ran` and is `unfit` for the method.

    A range alone needs no split of the spread, so `for_range` lets `members` take lone runs as they are.
    """
    present, n_locations = changes.present, len(changes.runs)
    n_members = enough(times(present, within(spans, changes.years).T), lengths(spans)).sum(-2)
    if method == "auto":
        fields, unfit = _auto(changes, spans)
    elif method == "members":
        fields, unfit = _members(changes, spans), (n_members.max((1, 2, 3)) == 1) & (not for_range)
    elif method == "smooth":
        n_years = present.any(-2).sum(-1)
        fields, unfit = fit_quartic(changes, spans), ((n_years > 0) & (n_years <= DEGREE + 1)).any((1, 2))
    else:
        raise ValueError(f"The method '{method}' is unknown. Use one of: {', '.join(_REFUSALS)}.")
    n_members = n_members * ~unfit[:, None, None, None]
    if not n_members.all():
        fields = {name: np.where(n_members > 0, field, np.nan) for name, field in fields.items()}
    ran, unfit = (np.broadcast_to(flag, n_locations) for flag in (present.any((1, 2, 3, 4)), unfit))
    return fields | {"n_members": n_members, "ran": ran, "unfit": unfit}


def refuse_unfit(fields: Fields, method: Method) -> None:
    """Take the flags of `estimate` out. A location that is unfit is a gap in a map, but a map of them is refused."""
    ran, unfit = fields.pop("ran"), fields.pop("unfit")
    if unfit.any() and not (ran & ~unfit).any():
        raise ValueError(_REFUSALS[method])


def _members(changes: Changes, spans: Array) -> Fields:
    means = means_over(changes.runs, changes.years, spans)
    forced = mean_of_known(means, -2)
    return {"forced": forced, "internal": mean_of_known((means - forced[..., None, :]) ** 2, -2)}


def _auto(changes: Changes, spans: Array) -> tuple[Fields, Array]:
    longest, replicated = changes.present.sum(-1).max((1, 2, 3)), changes.present.sum(-2).max((1, 2, 3)) > 1
    long = longest >= np.where(replicated, LONG_RECORD, SHORTEST_RECORD)
    unfit = (longest > 0) & ~long & ~replicated
    if long.all():
        return fit_splines(changes, spans), unfit
    fields = _unbiased_members(changes, spans)
    for name, field in (fit_splines(changes[long], spans) if long.any() else {}).items():
        fields[name][long] = field
    return fields, unfit


def _unbiased_members(changes: Changes, spans: Array) -> Fields:
    """Members alone, with ddof 1 and pooled over scenarios. A model with one member borrows from the others."""
    plain, n = _members(changes, spans), (~np.isnan(means_over(changes.runs, changes.years, spans))).sum(-2)
    squares, freedom = zeroed(plain["internal"]) * n, np.maximum(n - 1, 0)
    internal = np.full(n.shape, np.nan)
    for axes in [(1, 2, 3), (1, 2), (1,)]:
        internal = ratio(squares.sum(axes, keepdims=True), freedom.sum(axes, keepdims=True), internal)
    return plain | {"internal": internal, "forced_error": ratio(internal, n), "shared_error": 0 * internal}
