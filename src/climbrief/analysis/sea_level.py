"""From sterodynamic change to total rise, and from an observed record to the part of it that the models simulate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.analysis.components import Components, window_means
from climbrief.facts.components import ADDED
from climbrief.periods import Span
from climbrief.stats.calibration import marks
from climbrief.stats.cases import ERROR_MEMORY
from climbrief.stats.components import WARMING_CORRELATION, as_noise, total, without_terms
from climbrief.stats.quantiles import read_off

CONTRIBUTIONS = ["horizon", "scenario", "component", "median", "lower", "upper"]
_UNSEEN_KINDS = {"tide_gauge": (), "altimetry": ("land",)}


@dataclass(frozen=True)
class Comparable:
    """The products that can be set beside the models, over `product, year`. There may be none."""

    sterodynamic: xr.DataArray
    error: xr.DataArray
    """The standard error that taking out the other terms adds, in the form that the calibration expects."""
    notes: list[str]


def comparable(
    products: xr.DataArray, instruments: Mapping[str, str | None], components: Components | None
) -> Comparable:
    """Each record, over `product, year`, less the added terms that its instrument sees."""
    values, errors = products.astype(float), xr.zeros_like(products, float)
    notes = []
    for name in map(str, products["product"].to_numpy()):
        instrument, at = instruments[name], {"product": name}
        if obstacle := _obstacle(instrument, components):
            values.loc[at] = np.nan
            notes.append(f"{name}: not used for calibration, because {obstacle}")
        elif components and instrument in _UNSEEN_KINDS:
            part = without_terms(products.sel(at, drop=True), seen_terms(components, instrument)).reindex_like(products)
            values.loc[at] = part["sterodynamic"]
            errors.loc[at] = as_noise(part["error"].where(part["sterodynamic"].notnull()), memory=ERROR_MEMORY)
            notes.append(_how_compared(name, instrument, components, products.sel(at).dropna("year")["year"]))
    kept = values.dropna("product", how="all").dropna("year", how="all")
    return Comparable(kept, errors.reindex_like(kept), notes)


def seen_terms(components: Components, instrument: str) -> xr.DataArray:
    """By year, from the first that is not extrapolated. The mean of the scenarios, which hardly differ so early."""
    seen = [name for name in components.names if ADDED[name].kind not in _UNSEEN_KINDS[instrument]]
    return components.yearly.sel(component=seen, year=slice(components.first_year, None)).mean("scenario")


def _obstacle(instrument: str | None, components: Components | None) -> str | None:
    if instrument is None:
        return "what it measures is not known. Set its 'instrument' to tide_gauge, altimetry or sterodynamic."
    if instrument not in _UNSEEN_KINDS:
        return None
    if components is None:
        also = "melting ice, land water and land motion" if instrument == "tide_gauge" else "melting ice and land water"
        return f"it also sees {also}, which the models leave out, so any agreement would be chance."
    if instrument == "tide_gauge" and not any(ADDED[name].kind == "land" for name in components.names):
        return "a tide gauge moves with the land, and the study's components have no land motion."
    return None


def _how_compared(name: str, instrument: str, components: Components, years: xr.DataArray) -> str:
    removed = "ice, land water and land motion" if instrument == "tide_gauge" else "ice and land water"
    sentence = f"{name}: compared with the models after taking out the central estimates of {removed}."
    if years.size and years.min() < components.first_year:
        sentence += (
            f" Its years before {components.first_year} are not compared, since those terms are not given there."
        )
    return sentence


def totals(sterodynamic: xr.DataArray, components: Components, horizons: Sequence[Span]) -> xr.DataArray:
    """Quantiles over `horizon, scenario, probability`, from those of the sterodynamic term at the same horizons."""
    return _sum(sterodynamic, components.yearly, horizons)


def stress_totals(sterodynamic: xr.DataArray, components: Components, horizons: Sequence[Span]) -> xr.DataArray | None:
    """The same with the low-confidence processes, for the scenarios that have them."""
    return None if components.low_confidence is None else _sum(sterodynamic, components.low_confidence, horizons)


def _sum(sterodynamic: xr.DataArray, yearly: xr.DataArray, horizons: Sequence[Span]) -> xr.DataArray:
    terms = window_means(yearly, horizons).assign_coords(horizon=sterodynamic["horizon"])
    return total(*xr.align(sterodynamic, terms)).transpose(*sterodynamic.dims)


def contributions(
    sterodynamic: xr.DataArray, components: Components, horizons: Sequence[Span], *, coverage: float
) -> pd.DataFrame:
    levels = marks(coverage)
    terms = read_off(window_means(components.yearly, horizons), levels, dim="quantile")
    stress = stress_totals(sterodynamic, components, horizons)
    parts = {
        "sterodynamic": read_off(sterodynamic, levels),
        **{name: terms.sel(component=name) for name in components.names},
        "total": read_off(totals(sterodynamic, components, horizons), levels),
        **({} if stress is None else {"total_low_confidence": read_off(stress, levels)}),
    }
    rows = [
        (horizon, scenario, name, *part.sel(horizon=horizon, scenario=scenario).to_numpy())
        for horizon in sterodynamic["horizon"].to_numpy()
        for scenario in sterodynamic["scenario"].to_numpy()
        for name, part in parts.items()
        if scenario in part["scenario"]
    ]
    return pd.DataFrame(rows, columns=CONTRIBUTIONS)


def method_notes(components: Components | None) -> list[str]:
    if components is None:
        return ["This is sterodynamic change, not total sea-level rise: ice, land water and land motion are left out."]
    notes = [
        f"The added terms are sampled from their quantiles. The sterodynamic term and each ice term have a correlation "
        f"of {WARMING_CORRELATION:g} with a shared warming; land water and land motion are independent. The coverage "
        "test applies to the sterodynamic term only.",
        *components.notes,
    ]
    if components.low_confidence is None:
        notes.append("There is no stress case: 'components' has no low-confidence values for these scenarios.")
    return notes
