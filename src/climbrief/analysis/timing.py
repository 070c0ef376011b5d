"""When a threshold is passed, the change emerges, and two scenarios part."""

from itertools import combinations, product

import numpy as np
import xarray as xr
from scipy.special import ndtri

from climbrief.analysis.headline import headline_at
from climbrief.analysis.inputs import Inputs
from climbrief.analysis.outcomes import Outcomes, by_year
from climbrief.common.periods import Period
from climbrief.stats.calibration import RANGE
from climbrief.stats.mixture import model_normals
from climbrief.stats.response import SHORTEST_RECORD
from climbrief.stats.timing import emergence_timing, parting_timing, threshold_timing
from climbrief.stats.warming import year_reached

# Equally likely standard normal values. The middle one is 0.
_OFFSETS = ndtri((np.arange(25) + 0.5) / 25)
_STEP = 10


def passing(inputs: Inputs, pathways: xr.Dataset) -> dict[str, xr.Dataset]:
    """When the headline's median and the ends of its range pass each threshold.

    The periods are as long as the last horizon, so that the years agree with the chances there.
    """
    horizons, levels = inputs.settings.horizons, np.array(inputs.settings.thresholds, float)
    paths = pathways.drop_sel(scenario="historical", errors="ignore").sel(year=slice(inputs.present, None))
    if not (levels.size and paths.sizes["year"] and paths.sizes["scenario"]):
        return {}
    reach = horizons[-1].last - horizons[-1].first
    if reach:
        earliest = max(inputs.present + reach // 2 - _STEP + 1, int(inputs.anomaly["year"].min()) + reach)
        lasts = {*range(int(paths["year"].max()), earliest - 1, -_STEP)}
        lasts |= {last for first, last in horizons if last - first == reach}
        periods = [Period(last - reach, last) for last in sorted(lasts)]
        paths = headline_at(inputs, periods)[list(RANGE)]
    else:
        periods, paths = [Period(year, year) for year in paths["year"].values], paths.rename(year="horizon")

    def reached(rising: str, falling: str) -> xr.DataArray:
        up, down = (year_reached(way * paths[end], periods, way * levels) for way, end in ((1, rising), (-1, falling)))
        return up.where(up["level"] >= 0, down.variable).rename(level="threshold")

    centres = xr.DataArray([first + (reach + 1) // 2 for first, _ in periods], dims="horizon")
    centres = centres.where(paths["median"].notnull())
    years = {
        "median": reached("median", "median"),
        "lower": reached("upper", "lower"),
        "upper": reached("lower", "upper"),
    }
    known = {"window": reach + 1, "first_year": centres.min("horizon"), "last_year": centres.max("horizon")}
    return {"passing": xr.Dataset(years).assign(known)}


def timing(inputs: Inputs, yearly: Outcomes) -> dict[str, xr.Dataset]:
    """The models' own answers, before calibration."""
    settings, years, scenarios = inputs.settings, inputs.anomaly["year"].values, inputs.ensemble.scenarios
    # Between years that lie far apart, nothing says when an event came.
    if years.size < SHORTEST_RECORD or np.median(np.diff(years)) > 1:
        return {}
    if settings.partition == "members":
        # The members' mean wiggles, and would pass levels early.
        yearly = by_year(inputs, "auto")
    response, weights = yearly.shifted, yearly.weights
    if weights is not None and "year" in weights.dims:
        weights = weights.mean("year")
    courses, votes = model_normals(response, weights=weights)["mean"], weights
    if (added := yearly.further.get("components")) is not None:
        # Each model's course, once for each size that the added terms may have.
        copies = {"model": np.arange(courses.sizes["model"]).repeat(_OFFSETS.size)}
        offsets = xr.DataArray(np.tile(_OFFSETS, courses.sizes["model"]), dims="model")
        votes = None if weights is None else weights.reindex(model=courses["model"]).isel(copies).drop_vars("model")
        courses = courses.isel(copies).drop_vars("model") + offsets * added**0.5
    after, coverage = settings.baseline.last if settings.baseline else None, settings.coverage
    passed = threshold_timing(courses, settings.thresholds, after=after, weights=votes, coverage=coverage)
    emerged = emergence_timing(response, after=after, weights=weights, coverage=coverage)
    parted = parting_timing(response, after=after, weights=weights, coverage=coverage)
    rows = [
        *(_row("threshold", passed, scenario=a, threshold=b) for a, b in product(scenarios, settings.thresholds)),
        *(_row("emergence", emerged, scenario=name) for name in scenarios),
        *(_row("parting", parted, scenario=a, other_scenario=b) for a, b in combinations(scenarios, 2)),
    ]
    found = xr.concat(rows, "row")
    return {"timing": found.assign(last_year=found["last_year"].where(found["n_models"] > 0))}


def _row(event: str, found: xr.Dataset, **labels: str | float) -> xr.Dataset:
    return found.sel(labels, drop=True).assign({"event": event, "other_scenario": "", "threshold": np.nan} | labels)
