"""Uncertainty as entropy, in nats: what is chance, and what is disagreement between models."""

import numpy as np
import xarray as xr

from climbrief.stats._arrays import Array, Fields, Frame, normalised, ratio, zeroed
from climbrief.stats.bins import BINS_PER_SD, REACH, Binned, Edges, on_bins
from climbrief.stats.bootstrap import RESAMPLES, effective_number, interval, reflect, resample
from climbrief.stats.gaps import Responses, fill_gaps
from climbrief.stats.mixture import Mixture
from climbrief.stats.variance import SOURCES

NATS_PER_BIT = float(np.log(2))
# Resamples are only compared with the sample, which coarser bins do as well.
COARSENING = 8
FEW_BINS = 2 * REACH * BINS_PER_SD
PER_MODEL = ("entropy", "kl")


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
    return _labelled(frame, _split(frame.values / sums, np.zeros(1), normalised(votes)))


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

    def of_block(bins: Binned, votes: Array, noise: Array) -> Fields:
        fields = _split(*bins.sampled(), votes) | {"bin_width": bins.width[..., 0, 0] + 0 * votes[..., 0]}
        if coverage is not None:
            resampled = resample(votes, mixture.frame.by_name(), seed)
            ends = _interval(bins, votes, resampled, noise[..., 0], fields["epistemic"], coverage)
            fields["epistemic_lower"], fields["epistemic_upper"] = ends
        return fields

    rows = mean.shape[-1] if coverage is None else max(mean.shape[-1], RESAMPLES // 2)
    fields = on_bins(of_block, mean, sd, edges, votes, mixture.noise.reshape(*mean.shape[:-1], 1), rows=rows)
    return _labelled(
        mixture.frame, {name: field if core else field.squeeze(mean.ndim - 2) for name, field in fields.items()}, *core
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
    filled = fill_gaps(Responses(mixture.mean, mixture.sd**2))
    votes = normalised(mixture.frame.common_votes(weights) * ~np.isnan(filled.forced))
    mean = np.where(votes.any(-1, keepdims=True), filled.forced, np.nan)

    def of_block(bins: Binned, votes: Array) -> Fields:
        (table, finer), scenarios = bins.sampled(), normalised(votes.sum(-1), np.nan)
        within, across = _split(table, finer, votes), _split(_mixed(table, votes), finer[:, 0], scenarios)
        parts = [np.vecdot(zeroed(within[name]), scenarios) for name in ("epistemic", "aleatoric")]
        return {"nats": np.stack([across["epistemic"], *parts], axis=-1)}

    nats = on_bins(of_block, mean, filled.internal**0.5 + 0 * mean, edges, votes, rows=mean.shape[-1])["nats"]
    fields = {"nats": nats, "bits": nats / NATS_PER_BIT, "share": normalised(nats, np.nan)}
    return mixture.frame.label_alike(fields, "source", source=list(SOURCES))


def _labelled(frame: Frame, fields: Fields, *core: str) -> xr.Dataset:
    return frame.label(
        {name: ((*core, "model") if name in PER_MODEL else core, field) for name, field in fields.items()}
    )


def _log(probability: Array) -> Array:
    """Finite even at 0, to which a far tail can underflow."""
    shifted = probability + np.finfo(float).tiny
    return np.log(shifted, out=shifted)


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
    bins: Binned, votes: Array, resampled: Array, noise: Array, information: Array, coverage: float
) -> tuple[Array, Array]:
    """An interval for the mutual information of the population that the models are drawn from.

    That of n models cannot pass ln(n), though the population's can. The upper end therefore resamples the most that
    it can be given the variances, which a normal mixture attains.
    """
    resampled = normalised(np.concatenate([votes[None], resampled]), np.nan)
    # No model is narrower than a bin.
    variance = np.fmax(bins.sd[..., 0] ** 2, bins.width[..., 0] ** 2 / (2 * np.pi * np.exp(1)))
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
