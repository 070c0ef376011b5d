"""Uncertainty as entropy, in nats: what is chance, and what is disagreement between models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from climbrief.stats._arrays import Array, Fields, Frame, ratio, zeroed
from climbrief.stats.blocks import blockwise
from climbrief.stats.bootstrap import RESAMPLES, effective_number, interval, reflect, resample
from climbrief.stats.gaps import Table, fill_gaps
from climbrief.stats.mixture import Mixture, chance_above
from climbrief.stats.variance import SOURCES

NATS_PER_BIT = float(np.log(2))
# Derived bins: so many to the narrowest model's standard deviation, out to REACH of each model's own.
BINS_PER_SD = 16
REACH = 6
MOST_BINS = 8192
# Over bins so fine, a sum is an integral, which points so many bins apart give to about 1e-8.
SAMPLING = 4
# Resamples are only compared with the sample, which coarser bins do as well.
COARSENING = 8
FEW_BINS = 2 * REACH * BINS_PER_SD
PER_MODEL = ("entropy", "kl")

Edges = Sequence[float] | Array | None


def entropy_from_bins(probability: xr.DataArray, *, weights: xr.DataArray | None = None) -> xr.Dataset:
    """Split the entropy of `probability(model, bin)`. With p_m each model's distribution and q their weighted mean:

        total = H(q)    aleatoric = E_m H(p_m)    epistemic = total - aleatoric = E_m KL(p_m || q)

    Also gives `epistemic_fraction` of the total, which depends on the bins; `model_share` = 1 - exp(-2 epistemic),
    which does not; and each model's `entropy` and `kl`. A model that is all NaN is absent.

    >>> split = entropy_from_bins(xr.DataArray([[1.0, 0.0], [0.0, 1.0]], dims=("model", "bin")))
    >>> split.epistemic.item() / NATS_PER_BIT, split.aleatoric.item()
    (1.0, 0.0)
    """
    frame = Frame(probability, "model", "bin")
    sums = frame.values.sum(-1, keepdims=True)
    absent = np.isnan(frame.values).all(-1, keepdims=True)
    if (frame.values < 0).any() or not (absent | (abs(sums - 1) < 0.01)).all():
        raise ValueError("Each model's probabilities must be 0 or more and sum to 1 over 'bin'.")
    votes = (frame.votes(weights) * ~absent)[..., 0]
    fields = _split(frame.values / sums, np.zeros(1), ratio(votes, votes.sum(-1, keepdims=True), 0))
    return frame.label({name: (("model",) if name in PER_MODEL else (), field) for name, field in fields.items()})


def entropy(
    response: xr.Dataset,
    *,
    weights: xr.DataArray | None = None,
    edges: Edges = None,
    coverage: float | None = None,
    seed: int = 0,
) -> xr.Dataset:
    """`entropy_from_bins` for the models' normal distributions, with the `bin_width`.

    By default the bins are fine enough for `epistemic` to have converged, and common to a horizon's scenarios. With
    fixed `edges`, the outer bins take in the tails. With `coverage`, the result also has `epistemic_lower` and
    `epistemic_upper` from resampling models: NaN with fewer than five.

    >>> entropy(xr.Dataset({"forced": ("model", [0.0, 20.0]), "internal": 1.0})).epistemic.round(4).item()
    0.6931
    """
    core = ("scenario",) if "scenario" in response["forced"].dims else ()
    mixture = Mixture.of(response, weights, *core)
    mean, sd, votes = (each if core else each[..., None, :] for each in (mixture.mean, mixture.sd, mixture.votes))

    def of_block(bins: _Bins, votes: Array, noise: Array) -> Fields:
        fields = _split(*bins.sampled(), votes) | {"bin_width": bins.width[..., 0] + 0 * votes[..., 0]}
        if coverage is not None:
            resampled = resample(votes, mixture.frame.by_name(), seed)
            ends = _interval(bins, votes, resampled, noise[..., 0], fields["epistemic"], coverage)
            fields["epistemic_lower"], fields["epistemic_upper"] = ends
        return fields

    rows = mean.shape[-1] if coverage is None else max(mean.shape[-1], RESAMPLES // 2)
    fields = _on_bins(of_block, mean, sd, edges, rows, votes, mixture.noise.reshape(*mean.shape[:-1], 1))
    shapes = {False: mixture.mean.shape[:-1], True: mixture.mean.shape}
    return mixture.frame.label(
        {
            name: ((*core, "model") if name in PER_MODEL else core, field.reshape(shapes[name in PER_MODEL]))
            for name, field in fields.items()
        }
    )


def entropy_split(response: xr.Dataset, *, weights: xr.DataArray | None = None, edges: Edges = None) -> xr.Dataset:
    """The entropy over all scenarios, each counted equally, as `nats`, `bits` and `share` over `source`.

        H(outcome) = I(scenario; outcome) + I(model; outcome | scenario) + H(outcome | model, scenario)

    Gaps in the scenario-by-model table are filled first.

    >>> response = xr.Dataset({"forced": (("scenario", "model"), [[0.0, 0.0], [20.0, 20.0]]), "internal": 1.0})
    >>> entropy_split(response).bits.sel(source="scenario").round(4).item()
    1.0
    """
    mixture = Mixture.of(response, weights, "scenario")

    def filled(mean: Array, sd: Array, votes: Array) -> Fields:
        table = fill_gaps(Table(mean, sd**2))
        votes = votes * ~np.isnan(table.forced)
        votes = ratio(votes, votes.sum(-1, keepdims=True), 0)
        return {
            "mean": np.where(votes.any(-1, keepdims=True), table.forced, np.nan),
            "sd": table.internal**0.5,
            "votes": votes,
        }

    def of_block(bins: _Bins, votes: Array) -> Fields:
        (table, finer), ran = bins.sampled(), votes.sum(-1)
        scenarios = ratio(ran, ran.sum(-1, keepdims=True), 0)
        within, across = _split(table, finer, votes), _split(_mixed(table, votes), finer[:, 0], scenarios)
        parts = [
            np.vecdot(zeroed(within[name]), scenarios) + 0 * across["total"] for name in ("epistemic", "aleatoric")
        ]
        return {"nats": np.stack([across["epistemic"], *parts], axis=-1)}

    frame, (n_scenarios, n_models) = mixture.frame, mixture.mean.shape[-2:]
    votes = frame.common_votes(weights)
    mean, sd, votes = blockwise(
        filled, frame.outer_shape, mixture.mean, mixture.sd, votes, size=16 * n_scenarios * n_models
    ).values()
    nats = _on_bins(of_block, mean, sd + 0 * mean, edges, n_models, votes)["nats"]
    fields = {"nats": nats, "bits": nats / NATS_PER_BIT, "share": ratio(nats, nats.sum(-1, keepdims=True))}
    return frame.label_alike(fields, "source", source=list(SOURCES))


@dataclass(frozen=True)
class _Bins:
    """Normal distributions (cell, scenario, model, 1), and the bins that each cell's have in common."""

    mean: Array
    sd: Array
    low: Array
    """(cell, 1, 1), as are `width` and `count`."""
    width: Array
    count: Array
    edges: Array | None
    n_points: int
    """How many points sample the bins; 0 where they are too coarse for that."""

    def table(self, step: int = 1) -> Array:
        """The probability of each `step` bins, along the last axis."""
        edge = np.arange(step, self.count.max(), step)
        inner = self.low + edge * self.width if self.edges is None else self.edges[edge]
        above = chance_above(np.where(edge < self.count, inner, np.inf)[..., None, :], self.mean, self.sd)
        return np.maximum(-np.diff(above, prepend=1, append=0), 0)

    def sampled(self) -> tuple[Array, Array]:
        """A table with the same divergences, and by how much the bins' own entropy is greater than the table's."""
        if not self.n_points:
            return self.table(), 0 * self.width
        margin, width = np.fmax.reduce(self.sd, (1, 2))[..., None], self.width[..., None]
        step = (self.count * self.width + 2 * margin)[..., None] / self.n_points
        # A bin's probability is the density of the distribution widened by the bin (Sheppard 1897).
        scale = 1 / np.sqrt(2 * self.sd**2 + width**2 / 6)
        score = np.arange(self.n_points) * step + (self.low - margin)[..., None] - self.mean
        score *= scale
        np.subtract(np.log(step * scale / np.sqrt(np.pi)), np.square(score, out=score), out=score)
        return np.exp(np.maximum(score, -600, out=score), out=score), np.log(step / width)[..., 0]


def _on_bins(kernel: Callable[..., Fields], mean: Array, sd: Array, edges: Edges, rows: int, *more: Array) -> Fields:
    """A kernel of `_Bins` and `more`, for tables (..., scenario, model). Those with like bins go together."""
    low, high = np.fmin.reduce(mean - REACH * sd, (-2, -1)), np.fmax.reduce(mean + REACH * sd, (-2, -1))
    if edges is None:
        margin = np.where(high - low <= 1e-9 * abs(high), 0.5, 0)
        low, span = low - margin, high - low + 2 * margin
        wanted = ratio(span * BINS_PER_SD, np.fmin.reduce(sd, (-2, -1)), np.inf)
        count = np.where(np.isnan(span), 2, np.ceil(np.minimum(wanted, MOST_BINS) - 1e-6)).astype(int)
        reach = count * (1 + 2 * np.fmax.reduce(sd, (-2, -1)) / span) / SAMPLING
        points = np.where(wanted <= MOST_BINS, np.ceil(2 ** (np.ceil(4 * np.log2(reach)) / 4)), -count)
    else:
        edges = np.asarray(edges, dtype=float)
        if len(edges) < 3 or not (np.diff(edges) > 0).all():
            raise ValueError("Give three or more bin edges, in rising order.")
        span, count = np.ptp(edges) + 0 * low, np.full(low.shape, len(edges) - 1)
        points = -count
    cells = [mean[..., None], sd[..., None], *(each[..., None, None] for each in (low, span / count, count)), *more]
    found: Fields = {}
    for n in np.unique(points).astype(int):
        alike = points == n

        def of_block(
            mean: Array, sd: Array, low: Array, width: Array, count: Array, *more: Array, n: int = n
        ) -> Fields:
            return kernel(_Bins(mean, sd, low, width, count, edges, max(n, 0)), *more)

        size = 4 * abs(n) * rows * mean.shape[-2]
        for name, part in blockwise(of_block, (alike.sum(),), *(each[alike] for each in cells), size=size).items():
            found.setdefault(name, np.empty(alike.shape + part.shape[1:]))[alike] = part
    return found


def _log(probability: Array) -> Array:
    """Finite even at 0, to which a far tail can underflow."""
    return np.asarray(np.log(probability + np.finfo(float).tiny))


def _entropy(table: Array) -> Array:
    return np.asarray(0 - np.vecdot(table, _log(table)))


def _mixed(table: Array, votes: Array) -> Array:
    return np.asarray((votes[..., None, :] @ zeroed(table))[..., 0, :])


def _split(table: Array, finer: Array, votes: Array) -> Fields:
    """From probabilities (..., model, bin), and what `finer` bins (..., 1) would add to each entropy."""
    mixed, each = _mixed(table, votes), _entropy(table)
    kl = np.maximum(-np.vecdot(table, _log(mixed)[..., None, :]) - each, 0)
    total = np.where(votes.any(-1), _entropy(mixed) + finer[..., 0], np.nan)
    aleatoric = np.minimum(np.vecdot(votes, zeroed(each + finer)), total)
    epistemic = total - aleatoric
    return {
        "total": total,
        "aleatoric": aleatoric,
        "epistemic": epistemic,
        "epistemic_fraction": ratio(epistemic, total),
        "model_share": -np.expm1(-2 * epistemic),
        "entropy": each + finer,
        "kl": kl,
    }


def _interval(
    bins: _Bins, votes: Array, resampled: Array, noise: Array, information: Array, coverage: float
) -> tuple[Array, Array]:
    """An interval for the mutual information of the population that the models are drawn from.

    That of n models cannot pass ln(n), though the population's can. The upper end therefore resamples the most that
    it can be given the variances, which a normal mixture attains.
    """
    resampled = np.concatenate([votes[None], resampled])
    resampled *= ratio(1, resampled.sum(-1, keepdims=True))
    # No model is narrower than a bin.
    variance = np.fmax(bins.sd[..., 0] ** 2, bins.width**2 / (2 * np.pi * np.exp(1)))
    departure = zeroed(bins.mean[..., 0] - np.vecdot(votes, zeroed(bins.mean[..., 0]))[..., None])
    spread = np.vecdot(resampled, departure**2 + variance) - np.vecdot(resampled, departure) ** 2
    most = (np.log(spread) - np.vecdot(resampled, np.log(variance))) / 2
    table = zeroed(bins.table(COARSENING if bins.edges is None or len(bins.edges) > FEW_BINS + 1 else 1))
    found = np.moveaxis(_entropy(np.moveaxis(resampled, 0, -2) @ table), -1, 0) - np.vecdot(resampled, _entropy(table))

    def ends(estimate: Array, replicates: Array) -> tuple[Array, Array]:
        # For normal distributions, exp(2 I) - 1 is the ratio of model to internal variance.
        odds, errors = np.expm1(2 * np.maximum(replicates, 0)), ratio(noise, np.vecdot(votes, variance))
        observed = np.expm1(2 * estimate) + errors
        draws = np.maximum(reflect(observed, observed * ratio(odds[1:], odds[0], 1)) - errors, 0)
        return interval(np.log1p(draws) / 2, information, effective_number(votes), coverage)

    return ends(information, found)[0], ends(most[0], most)[1]
