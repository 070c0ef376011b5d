"""Why the range is wide: variance and entropy."""

import numpy as np
import xarray as xr

from climbrief.analysis.inputs import Inputs
from climbrief.analysis.outcomes import Outcomes
from climbrief.config.changes import Bins
from climbrief.errors import InputError
from climbrief.stats.dissent import outliers
from climbrief.stats.entropy import NATS_PER_BIT, entropy, entropy_split
from climbrief.stats.variance import partition_variance


def variance(inputs: Inputs, outcomes: Outcomes, yearly: Outcomes) -> dict[str, xr.Dataset]:
    settings = inputs.settings
    at_horizons = partition_variance(
        outcomes.shifted,
        weights=outcomes.common_weights,
        extra=outcomes.further,
        coverage=settings.coverage,
        seed=settings.seed,
    )
    by_year = partition_variance(yearly.shifted, weights=yearly.common_weights, extra=yearly.further)
    known = yearly.shifted["forced"].notnull().any(["scenario", "model"])
    ahead = by_year["year"] > (settings.baseline.last if settings.baseline else 0)
    return {"variance": at_horizons, "variance_by_year": by_year.where(known).sel(year=ahead)}


def check_bins(bins: Bins | None, forced: xr.DataArray) -> None:
    if bins and not ((forced >= bins.lower) & (forced <= bins.upper)).any():
        raise InputError(
            f"'bins' run from {bins.lower:g} to {bins.upper:g}, and the models' changes from "
            f"{forced.min():.3g} to {forced.max():.3g}. Move 'bins' there, or remove it."
        )


def entropies(inputs: Inputs, outcomes: Outcomes) -> dict[str, xr.Dataset]:
    settings, response, weights = inputs.settings, outcomes.whole, outcomes.weights
    edges = np.linspace(bins.lower, bins.upper, bins.count + 1) if (bins := settings.bins) else None
    found = entropy(response, weights=weights, edges=edges, coverage=settings.coverage, seed=settings.seed)
    in_bits = {f"{part}_bits": found[part] / NATS_PER_BIT for part in ("total", "aleatoric", "epistemic")}
    flagged = outliers(response, kl_limit=settings.outlier_kl, weights=weights, edges=edges)
    return {
        "entropy": found.drop_dims("model").assign(in_bits),
        "entropy_split": entropy_split(response, weights=outcomes.common_weights, edges=edges),
        "divergence": found[["entropy", "kl"]].assign(outlier=flagged),
    }
