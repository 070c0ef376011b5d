"""The cube and the observations to the tables."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
import xarray as xr

from climbrief.analysis import account, expectations, planning, sea_level, spread, trust
from climbrief.analysis.basis import Basis
from climbrief.analysis.evidence import Evidence
from climbrief.analysis.frames import no_rows
from climbrief.analysis.headline import headline
from climbrief.config.study import Statistics
from climbrief.facts.quantities import quantity
from climbrief.facts.variables import GLOBAL_ONLY
from climbrief.files import StrPath
from climbrief.notes import Note
from climbrief.results.notes import RunEntry, StudyNote
from climbrief.results.schema import EXPORTED, TABLES
from climbrief.results.study import Results
from climbrief.stats.blending import blend
from climbrief.tables import write_table

__all__ = ["Evidence", "study_results", "study_tables", "write_tables"]


def study_tables(evidence: Evidence, settings: Statistics) -> dict[str, pd.DataFrame]:
    """The statistics of a study, by the name of their table. Raises `InputError` if the evidence cannot give them."""
    results = study_results(evidence, settings)
    return {name: results.table(name) for name in TABLES}


def study_results(evidence: Evidence, settings: Statistics) -> Results:
    # Where these happen to be installed, they compile for longer than all the sums take, and change the last digits.
    with xr.set_options(use_numbagg=False, use_bottleneck=False):  # type: ignore[no-untyped-call]
        basis = Basis(evidence, settings)
        tables = _tables(basis)
    measured = quantity(settings.variable, basis.anomaly.attrs.get("units", ""))
    if measured.kind == "sea_level":
        is_global = settings.variable == "zostoga" or bool(basis.runs_remarking(GLOBAL_ONLY))
        measured = quantity("zostoga") if is_global and not basis.components else measured
        measured = replace(measured, partial=not basis.components, is_global=is_global)
    if evidence.products is not None:
        tables["products"] = evidence.products.to_dataframe("anomaly").reset_index()
        tables["observations"] = blend(pd.DataFrame(evidence.products.T.to_pandas())).rename("anomaly").reset_index()
    if evidence.skill is not None:
        tables["emulator_skill"] = evidence.skill
    notes = tuple(StudyNote(topic, "remark", {"text": text}) for topic, text in tables.pop("notes").to_numpy())
    runs = tuple(
        RunEntry(
            scenario,
            model,
            member,
            status == "used",
            tuple(Note(text) for text in reason.split("; ") if text),
            emulated,
        )
        for scenario, model, member, status, reason, emulated in tables.pop("runs").to_numpy()
    )
    return Results.of_tables(
        tables,
        quantity=measured,
        horizons=tuple(settings.horizons),
        runs=runs,
        notes=notes,
        instruments=evidence.instruments,
    )


def write_tables(evidence: Evidence, settings: Statistics, targets: Mapping[str, StrPath]) -> None:
    results = study_results(evidence, settings)
    results.save(targets["results"])
    for name in EXPORTED:
        write_table(results.table(name), targets[name])


def _tables(basis: Basis) -> dict[str, pd.DataFrame]:
    found = headline(basis, basis.settings.horizons, basis.at_horizons, basis.record)
    tables = {
        "models": expectations.models(basis),
        "projections": expectations.projections(basis, found),
        "pathways": expectations.pathways(basis),
        "timing": expectations.timing(basis),
        **spread.variance_tables(basis),
        **spread.entropy_tables(basis),
        **trust.hindcast_tables(basis),
        "notes": account.notes(basis),
    }
    tables["exceedance"], tables["model_exceedance"] = expectations.exceedances(basis, found)
    tables["sensitivity"] = trust.sensitivity(basis, found, tables["divergence"])
    tables |= _decision_tables(basis, found, tables["pathways"])
    return {
        **{name: account.labelled(table, basis) if "scenario" in table else table for name, table in tables.items()},
        "runs": account.runs(basis),
        "validation": trust.validation(basis).assign(emulated=False),
    }


def _decision_tables(basis: Basis, found: xr.Dataset, pathways: pd.DataFrame) -> dict[str, pd.DataFrame]:
    settings, components = basis.settings, basis.components
    contributions, stress = no_rows(*sea_level.CONTRIBUTIONS), None
    if components:
        simulated = found["simulated"]
        contributions = sea_level.contributions(simulated, components, settings.horizons, coverage=settings.coverage)
        stress = sea_level.stress_totals(simulated, components, settings.horizons)
    rule = planning.planning_rule(settings, has_components=components is not None)
    levels = planning.planning_table(rule, settings, found["quantiles"], stress)
    signposts = planning.signposts_table(rule, levels, _central_course(pathways), after=basis.present)
    return {"contributions": contributions.dropna(subset="median"), "planning": levels, "signposts": signposts}


def _central_course(pathways: pd.DataFrame) -> xr.DataArray:
    """Each scenario's median in every year, history included."""
    medians = pathways.pivot(index="year", columns="scenario", values="median")
    yearly = medians.reindex(pd.RangeIndex(medians.index.min(), medians.index.max() + 1, name="year"))
    if "historical" in yearly:
        yearly = yearly.apply(lambda course: course.fillna(yearly["historical"]))
    return xr.DataArray(yearly.interpolate(limit_area="inside"))
