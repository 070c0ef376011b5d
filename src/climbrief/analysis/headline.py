"""The one predictive distribution that gives the headline median, range and chances."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from climbrief.analysis.inputs import Inputs, Record
from climbrief.analysis.outcomes import Outcomes, at_periods, family_votes
from climbrief.common.periods import Period, ending_by
from climbrief.stats.calibration import (
    PROBABILITIES,
    RANGE,
    USED,
    as_range,
    calibrate,
    marks,
    model_range,
    unless_calibrated,
)
from climbrief.stats.mixture import mixture_quantiles
from climbrief.stats.sharing import shared_gains


def raw_range(inputs: Inputs, response: xr.Dataset, weights: xr.DataArray | None) -> xr.Dataset:
    levels = mixture_quantiles(response, marks(inputs.settings.coverage), weights=weights)
    return as_range(levels, "quantile")


def gains_of_map(inputs: Inputs, *, held_out: bool = False) -> xr.DataArray:
    """What every part of a map takes as `Inputs.shared`, from the whole map or the `sample_of` its locations."""
    settings, runs_end = inputs.settings, inputs.added.runs_end if inputs.added else None
    runs, record = inputs.cases(inputs.record())
    return shared_gains(
        runs,
        list(dict.fromkeys(ending_by(horizon, runs_end) for horizon in settings.horizons)),
        **record,
        families=inputs.families,
        coverage=settings.coverage,
        baseline=settings.baseline,
        held_out=held_out,
    )


def headline_at(inputs: Inputs, periods: Sequence[Period]) -> xr.Dataset:
    return headline(inputs, periods, at_periods(inputs, periods), inputs.record())


def headline(
    inputs: Inputs,
    periods: Sequence[Period],
    outcomes: Outcomes,
    record: Record,
    *,
    without: xr.DataArray | None = None,
    by_family: bool = False,
    quantiles: bool = False,
) -> xr.Dataset:
    """`calibrate`'s result for the study's quantity, with `kind`.

    Only real runs are calibrated. Where they are too few, the distribution is that of `outcomes`. `without` marks
    models to leave out. `quantiles` are large, so kept only on request; those before added terms are `simulated`.
    """
    settings, response, emulated = inputs.settings, outcomes.simulated, outcomes.emulated
    runs, record = inputs.cases(record)
    if without is not None:
        runs, response, emulated = runs.where(~without), response.where(~without), emulated & ~without

    def calibrating(simulated: list[Period]) -> xr.Dataset:
        return calibrate(
            runs,
            simulated,
            **record,
            families=inputs.families,
            coverage=settings.coverage,
            baseline=settings.baseline,
            family_votes=by_family,
            partition=settings.partition,
            shared=inputs.shared,
            bounds=inputs.bounds,
        )

    found = inputs.from_runs(periods, calibrating)
    if not (quantiles or inputs.added):
        found = found.drop_dims("probability")
    levels = [name for name in (*RANGE, "quantiles") if name in found]
    absent = dict.fromkeys(["calibrated", "outside_models", *USED], False)
    found = found.reindex(scenario=inputs.ensemble.scenarios, fill_value=absent)
    calibrated = found["calibrated"]
    emulated = emulated.any("model") & ~calibrated
    if (~calibrated & response["forced"].notnull().any("model")).any():
        weights = family_votes(inputs, response["forced"]) if by_family else outcomes.weights
        raw = model_range(response, weights=weights, coverage=settings.coverage)[levels]
        if emulated.any():
            raw = raw.where(~(emulated & calibrated.any("scenario")), _borrowing_calibration(raw, found))
        found = unless_calibrated(found, raw)
        found["n_models"] = found["n_models"].where(calibrated, response["forced"].count("model"))
    found["guarantee"] = found["guarantee"].where(not inputs.ensemble.is_adjusted)
    found["kind"] = xr.DataArray("model_range").where(~emulated, "emulated").where(~calibrated, "calibrated")
    if inputs.added:
        beyond = found["horizon"].copy(data=[*map(inputs.is_beyond_runs, periods)])
        found["kind"] = found["kind"].where(~(beyond & calibrated), "extended")
        found["guarantee"] = found["guarantee"].where(~beyond)
        found["simulated"] = found["quantiles"]
        found["quantiles"] = inputs.added.over(periods).total(found["simulated"])
        found.update(as_range(found["quantiles"].interp(probability=marks(settings.coverage)), "probability"))
    return found


def chances(quantiles: xr.DataArray, thresholds: Sequence[float]) -> xr.DataArray:
    """Of passing each threshold: upwards, or downwards for a negative one."""
    levels = np.array(thresholds)

    def passing(values: np.ndarray) -> np.ndarray:
        # Outcomes that lie at a bound do not pass it.
        below = np.interp(
            np.nextafter(levels, np.where(levels < 0, -np.inf, np.inf)), values, PROBABILITIES, left=0, right=1
        )
        return np.asarray(np.where(levels < 0, below, 1 - below))

    found: xr.DataArray = xr.apply_ufunc(
        passing, quantiles, input_core_dims=[["probability"]], output_core_dims=[["threshold"]], vectorize=True
    )
    return found.assign_coords(threshold=levels)


def _borrowing_calibration(raw: xr.Dataset, found: xr.Dataset) -> xr.Dataset:
    """Each raw range, moved and stretched as calibration moves and stretches those of the real scenarios."""
    width = raw["upper"] - raw["lower"]
    standardised = (found[list(raw)] - raw["median"]) / width
    return raw["median"] + standardised.where(found["calibrated"]).mean("scenario") * width
