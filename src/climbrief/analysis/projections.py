"""What to expect: ranges and chances at the horizons, and the paths that lead there."""

import numpy as np
import xarray as xr

from climbrief.analysis.headline import chances, headline_at, raw_range
from climbrief.analysis.inputs import Inputs
from climbrief.analysis.levels import absolute_range
from climbrief.analysis.outcomes import Outcomes, by_year
from climbrief.common.periods import Period
from climbrief.stats.calibration import RANGE
from climbrief.stats.dissent import split_ensemble
from climbrief.stats.exceedance import exceedance
from climbrief.stats.mixture import model_normals
from climbrief.stats.variance import model_share

_PATHWAY_SPACING = 10


def at_horizons(inputs: Inputs, outcomes: Outcomes, found: xr.Dataset) -> dict[str, xr.Dataset]:
    """`found` is the headline."""
    whole, weights, thresholds = outcomes.whole, outcomes.weights, inputs.settings.thresholds
    models = model_normals(whole, weights=weights).assign(
        n_members=whole["n_members"],
        family=("model", list(inputs.families.values())),
        unit=inputs.anomaly.attrs.get("units", ""),
        least=inputs.limits["least"],
        most=inputs.limits["most"],
    )
    projections = found.drop_dims("probability").assign(
        model_share=model_share(outcomes.shifted, weights=weights, extra=outcomes.further),
        split=split_ensemble(whole, weights=weights)["split"],
    )
    projections.update(raw_range(inputs, whole, weights).rename({name: f"raw_{name}" for name in RANGE}))
    projections.update(absolute_range(inputs.ensemble, inputs.quantity, inputs.settings.season, found))
    raw = exceedance(whole, thresholds, weights=weights)
    is_mixture = (found["kind"] == "model_range") & (inputs.added is None)
    passing = raw.drop_dims("model").assign(
        probability=chances(found["quantiles"], thresholds).where(~is_mixture, raw["probability"]),
        raw_probability=raw["probability"],
    )
    by_model = raw["model_probability"].to_dataset(name="probability")
    return {"models": models, "projections": projections, "exceedance": passing, "model_exceedance": by_model}


def pathways(inputs: Inputs, yearly: Outcomes) -> xr.Dataset:
    """The range of the real runs through the past, and from there the headline of each scenario."""
    if inputs.ensemble.emulated is not None:
        yearly = by_year(inputs, real_only=True)
    years, present, weights = yearly.whole["year"].values, inputs.present, yearly.weights
    parts = []
    if (past := years[years <= present]).size:
        if weights is not None and "scenario" in weights.dims:
            weights = weights.sel(year=past).mean("scenario")
        history = raw_range(inputs, yearly.whole.sel(year=past).mean("scenario"), weights)
        parts.append(history.expand_dims(scenario=["historical"]))
    last = inputs.settings.horizons[-1]
    end = last.last if inputs.is_beyond_runs(last) else inputs.last_year
    years = np.r_[years, inputs.last_year + 1 : end + 1]
    single = [first for first, last in inputs.settings.horizons if first == last]
    spaced = (years % _PATHWAY_SPACING == 0) & (years > present + _PATHWAY_SPACING / 3)
    ahead = years[(spaced | np.isin(years, [present, *single, inputs.last_year, end])) & (years >= present)]
    if periods := [Period(year, year) for year in ahead.tolist()]:
        found = headline_at(inputs, periods)[list(RANGE)]
        parts.append(found.rename(horizon="year").assign_coords(year=ahead))
    return xr.concat(parts, "scenario", join="outer")
