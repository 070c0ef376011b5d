"""The steps of a study's analysis, and the one place where those of sea level join them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd
import xarray as xr

from climbrief.analysis import caveats, planning, projections, trust, uncertainty, warming, world
from climbrief.analysis.evidence import Evidence
from climbrief.analysis.headline import headline, headline_at
from climbrief.analysis.inputs import Inputs
from climbrief.analysis.locations import Arrays, in_blocks
from climbrief.analysis.observed import observed_change
from climbrief.analysis.outcomes import at_periods, by_year
from climbrief.analysis.timing import passing, timing
from climbrief.common.periods import Period
from climbrief.config.study import Statistics
from climbrief.ensemble.dataset import Ensemble
from climbrief.results.notes import StudyNote, with_remarks
from climbrief.results.schema import TABLES
from climbrief.results.study import Results, listed
from climbrief.sea_level.reach import carried, reaching
from climbrief.sea_level.scope import scope
from climbrief.sea_level.trend import observed_trends
from climbrief.stats.windows import window_means


def study_tables(evidence: Ensemble, settings: Statistics) -> dict[str, pd.DataFrame]:
    """`study_results` as tables, by name."""
    results = study_results(evidence, settings)
    return {name: results.table(name) for name in TABLES}


@contextmanager
def plain_arithmetic() -> Iterator[None]:
    """Where these are installed, they compile for longer than all the sums take, and change the last digits."""
    with xr.set_options(use_numbagg=False, use_bottleneck=False):  # type: ignore[no-untyped-call]
        yield


def horizons_held(evidence: Ensemble, settings: Statistics) -> xr.DataArray:
    """Whether any run has each horizon, wherever the ensemble has places."""
    means = window_means(carried(evidence, settings).anomaly, settings.horizons)
    return means.notnull().any(["scenario", "model", "member"])


def study_inputs(evidence: Ensemble, settings: Statistics) -> Inputs:
    evidence = Evidence(**vars(evidence))
    ensemble, runs_end = reaching(evidence, settings, evidence.components)
    inputs, terms, instruments = Inputs.of(ensemble, settings, runs_end), evidence.components, evidence.instruments
    sea = scope(inputs.ensemble, settings, terms, instruments, is_global=evidence.is_global, runs_end=runs_end)
    return replace(inputs, **sea._asdict()) if sea else inputs


@plain_arithmetic()
def study_results(evidence: Ensemble, settings: Statistics) -> Results:
    """All the statistics of a study. Raises `InputError` if the evidence cannot give them."""
    evidence, inputs = Evidence(**vars(evidence)), study_inputs(evidence, settings)
    inputs.check_weights()
    arrays = in_blocks(_statistics, inputs)
    extent = arrays.pop("extent")
    uncertainty.check_bins(inputs.settings.bins, extent["forced"])
    runs, notes = caveats.runs(inputs, extent["emulated"]), caveats.notes(inputs, extent)
    if inputs.quantity.kind == "sea_level":
        arrays |= observed_trends(inputs.ensemble.products, evidence.instruments, settings.coverage)
    if settings.floods:
        tables, on_floods = _floods(inputs, evidence, arrays.pop("rise"))
        arrays, notes = arrays | tables, (*notes, *on_floods)
    if settings.warming_levels:
        tables, remarks = warming.everywhere(inputs)
        arrays, runs = arrays | tables, with_remarks(runs, remarks)
    elif inputs.ensemble.global_observed is not None:
        arrays["global_warming"] = world.warmth_table(inputs, {"today": world.today(inputs)})
    if evidence.skill is not None:
        arrays["emulator_skill"] = listed(evidence.skill)
    return Results(
        inputs.quantity,
        tuple(inputs.settings.horizons),
        arrays,
        runs,
        notes + warming.notes(runs, arrays),
        evidence.instruments,
        horizons_asked=bool(settings.horizons),
    )


def _statistics(inputs: Inputs) -> Arrays:
    """The tables, and the `extent` of the ensemble, which is judged over all locations together."""
    outcomes, yearly = at_periods(inputs, inputs.settings.horizons), by_year(inputs)
    found = headline(inputs, inputs.settings.horizons, outcomes, inputs.record(), quantiles=True)
    arrays = {
        **projections.at_horizons(inputs, outcomes, found),
        "pathways": projections.pathways(inputs, yearly),
        **timing(inputs, yearly),
        **uncertainty.variance(inputs, outcomes, yearly),
        **uncertainty.entropies(inputs, outcomes),
        **observed_change(inputs),
        **trust.observations(inputs),
    }
    arrays |= passing(inputs, arrays["pathways"]) if "timing" in arrays else {}
    arrays |= trust.sensitivity(inputs, outcomes, found, arrays["divergence"]["outlier"])
    arrays |= planning.decisions(inputs, found, arrays["pathways"]["median"])
    arrays |= {"rise": found[["quantiles"]]} if inputs.settings.floods else {}
    return {name: caveats.marking_emulated(table, outcomes, yearly) for name, table in arrays.items()} | {
        **trust.validation(inputs),
        "extent": outcomes.whole[["forced", "n_members"]].assign(emulated=yearly.emulated.any("year")),
        **(warming.at_locations(inputs) if inputs.settings.warming_levels else {}),
    }


def _floods(inputs: Inputs, evidence: Evidence, rise: xr.Dataset) -> tuple[Arrays, list[StudyNote]]:
    """`rise` has the headline's quantiles. Only total rise at the coast itself says how its floods will change."""
    from climbrief.sea_level.floods.tables import Coast  # scipy's distributions are slow to import.

    def rises(periods: Sequence[Period]) -> xr.DataArray:
        return headline_at(inputs, periods)["quantiles"]

    coast = Coast(inputs.settings, inputs.ensemble.products, evidence.instruments)
    is_local = inputs.added and inputs.added.holds_here and not (evidence.is_global or inputs.quantity.is_global)
    ahead = coast.ahead(rise, rises) if is_local else {}
    return coast.today() | ahead, coast.notes
