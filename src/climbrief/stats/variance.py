"""The variance of the outcome, split by source."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.stats._arrays import TABLE, Array, Fields, Frame, has_nan, normalised, ratio, zeroed
from climbrief.stats.blocks import blockwise
from climbrief.stats.bootstrap import RESAMPLES, effective_number, interval, reflect, resample
from climbrief.stats.gaps import Responses, fill_gaps
from climbrief.stats.mixture import Mixture

SOURCES = ("scenario", "model", "internal")
# A variance this small beside the mean square is rounding error.
ROUNDING = 1e-14
Terms = Mapping[str, xr.DataArray]


def partition_variance(
    response: xr.Dataset,
    *,
    weights: xr.DataArray | None = None,
    extra: Terms | None = None,
    coverage: float | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """`variance` and `share` over `source`, in place of scenario and model (Hawkins and Sutton 2009).

        Var = Var_s[E_m forced] + E_s Var_m[forced] + E_s E_m internal

    Variances have ddof 0, less what the error of `forced` adds to them. Gaps in the table are filled first. `extra`
    names further independent variances, which are averaged over `scenario` if they have it. With `coverage`, the result
    also has `share_lower` and `share_upper` from resampling models: NaN with fewer than five.

    >>> from climbrief.stats.response import from_normals
    >>> response = from_normals(xr.DataArray([[0.0, 2.0], [4.0, 6.0]], dims=("scenario", "model")), 1.0)
    >>> partition_variance(response).variance.to_series().to_dict()
    {'scenario': 4.0, 'model': 1.0, 'internal': 1.0}
    """
    frame = Frame(response["forced"], *TABLE)
    exact = response.assign({name: 0.0 for name in Responses._field_defaults if name not in response})
    table = Responses(*(frame.plain(exact.variables[name]) for name in Responses._fields))
    arrays = [frame.common_votes(weights), *table, *(frame.matched(term) for term in (extra or {}).values())]

    def of_block(votes: Array, *fields: Array) -> Fields:
        return _partition(
            Responses(*fields[: len(table)]), votes, fields[len(table) :], frame.by_name(), coverage, seed
        )

    # Only filling gaps and resampling make copies of the table.
    if coverage is None and not has_nan(table.forced):
        results = of_block(*arrays)
    else:
        size = table.forced.shape[-1] * (RESAMPLES if coverage else table.forced.shape[-2])
        results = blockwise(of_block, frame.outer_shape, *arrays, size=size)
    return frame.label_alike(results, "source", source=pd.Index([*SOURCES, *(extra or {})], dtype=object))


def model_share(
    response: xr.Dataset, *, weights: xr.DataArray | None = None, extra: Terms | None = None
) -> xr.DataArray:
    """Within each scenario, model / (model + internal + extra): the part of the variance that science could reduce.

    >>> from climbrief.stats.response import from_normals
    >>> model_share(from_normals(xr.DataArray([0.0, 6.0], dims="model"), 1.0)).item()
    0.9
    """
    mixture = Mixture.of(response, weights)
    further = sum(mixture.frame.matched(term) for term in (extra or {}).values())
    share = ratio(mixture.between, mixture.between + mixture.expect(mixture.sd**2) + further)
    return mixture.frame.label({"model_share": ((), share[..., 0])})["model_share"]


def _partition(
    table: Responses, votes: Array, further: Sequence[Array], by_name: Array, coverage: float | None, seed: int
) -> Fields:
    """`votes` is (..., 1, model), and the results are (..., source)."""
    known = ran = np.ones(table.forced.shape[-2:], bool)
    if has_nan(table.forced):
        known, table = ~np.isnan(table.forced), fill_gaps(table)
        table = table._replace(shared_error=np.minimum(table.shared_error, table.forced_error))
        ran = (votes > 0) & ~np.isnan(table.forced)
        table, votes = Responses(*(np.where(ran, field, 0) for field in table)), votes * ran.any(-2, keepdims=True)
    votes, scenarios = normalised(votes), normalised(ran.max(-1), np.nan)
    others = [np.vecdot(np.where(scenarios > 0, term[..., 0], 0), scenarios) for term in further]

    observed, noise = _spreads(table, votes, scenarios), _noise(table, votes, scenarios)
    variance = _sources(observed, noise, others)
    results = {"variance": variance, "share": normalised(variance, np.nan)}
    if coverage is None:
        return results
    # A filled gap is no further evidence, so it does not count towards the number of models.
    n_models = effective_number(votes) * np.vecdot(np.vecdot(known, votes), zeroed(scenarios))[..., None]
    replicates = _spreads(table, normalised(resample(votes, by_name, seed)), scenarios)
    draws = _sources(list(map(reflect, observed, replicates)), noise, others)
    lower, upper = interval(normalised(draws, np.nan), results["share"], n_models, coverage)
    return results | {"share_lower": lower, "share_upper": upper}


def _expected(values: Array, votes: Array) -> Array:
    return np.asarray(np.einsum("...m,...m->...", values, votes))


def _spreads(table: Responses, votes: Array, scenarios: Array) -> list[Array]:
    """The three plain variances, given the shares of the models and of the scenarios."""
    centre = _expected(table.forced, votes)
    mean_square = _expected(np.einsum("...m,...m,...m->...", table.forced, table.forced, votes), scenarios)
    centre_square = _expected(centre**2, scenarios)
    between = centre_square - _expected(centre, scenarios) ** 2, mean_square - centre_square
    internal = _expected(_expected(table.internal, votes), scenarios)
    return [*(spread * (spread > ROUNDING * mean_square) for spread in between), internal]


def _noise(table: Responses, votes: Array, scenarios: Array) -> list[Array]:
    """What errors of estimation add to each of those on average."""
    own = _expected(table.forced_error, votes**2) - _expected(table.shared_error, votes**2)
    scenario = _expected(own, scenarios * (1 - scenarios))
    model = _expected(_expected(table.forced_error, votes * (1 - votes)), scenarios)
    return [scenario, model, np.zeros(())]


def _sources(observed: list[Array], noise: list[Array], others: list[Array]) -> Array:
    corrected = [np.maximum(spread - error, 0) for spread, error in zip(observed, noise, strict=True)]
    return np.moveaxis(np.stack(np.broadcast_arrays(*corrected, *others)), 0, -1)
