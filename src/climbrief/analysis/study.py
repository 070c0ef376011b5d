"""The steps of a study's analysis, and the one place where those of sea level join them."""

from dataclasses import replace

import pandas as pd
import xarray as xr

from climbrief.analysis import caveats, planning, projections, trust, uncertainty
from climbrief.analysis.evidence import Evidence
from climbrief.analysis.headline import headline
from climbrief.analysis.inputs import Inputs
from climbrief.analysis.outcomes import at_periods, by_year
from climbrief.analysis.timing import timing
from climbrief.config.planning import Planning
from climbrief.config.study import Statistics
from climbrief.ensemble.dataset import Ensemble
from climbrief.results.schema import TABLES
from climbrief.results.study import Results, listed
from climbrief.sea_level.components import Components
from climbrief.sea_level.planning import never_falling
from climbrief.sea_level.scope import scope


def study_tables(evidence: Ensemble, settings: Statistics) -> dict[str, pd.DataFrame]:
    """`study_results` as tables, by name."""
    results = study_results(evidence, settings)
    return {name: results.table(name) for name in TABLES}


def study_results(evidence: Ensemble, settings: Statistics) -> Results:
    """All the statistics of a study. Raises `InputError` if the evidence cannot give them."""
    # Where these happen to be installed, they compile for longer than all the sums take, and change the last digits.
    with xr.set_options(use_numbagg=False, use_bottleneck=False):  # type: ignore[no-untyped-call]
        return _analyse(Evidence(**vars(evidence)), settings)


def _analyse(evidence: Evidence, settings: Statistics) -> Results:
    inputs, components = Inputs.of(evidence, settings), None
    if inputs.quantity.kind == "sea_level":
        sea = scope(inputs.ensemble, settings, evidence.components, evidence.instruments, is_global=evidence.is_global)
        inputs = replace(inputs, ensemble=sea.ensemble, quantity=sea.quantity, compared=sea.compared, added=sea.terms)
        components = sea.terms

    outcomes, yearly = at_periods(inputs, settings.horizons), by_year(inputs)
    found = headline(inputs, settings.horizons, outcomes, inputs.record(), quantiles=True)
    arrays = {
        **projections.at_horizons(inputs, outcomes, found),
        "pathways": projections.pathways(inputs, yearly),
        **timing(inputs, yearly),
        **uncertainty.variance(inputs, outcomes, yearly),
        **uncertainty.entropies(inputs, outcomes),
        **trust.observations(inputs),
    }
    arrays |= trust.sensitivity(inputs, outcomes, found, arrays["divergence"]["outlier"])
    arrays |= _decisions(inputs, found, arrays["pathways"], components)
    arrays = {name: caveats.marking_emulated(table, outcomes, yearly) for name, table in arrays.items()}
    arrays["validation"] = trust.validation(inputs).assign(emulated=False)
    if evidence.skill is not None:
        arrays["emulator_skill"] = listed(evidence.skill)
    runs, notes = caveats.runs(inputs, yearly), caveats.notes(inputs, outcomes)
    return Results(inputs.quantity, tuple(settings.horizons), arrays, runs, notes, evidence.instruments)


def _decisions(
    inputs: Inputs, found: xr.Dataset, pathways: xr.Dataset, components: Components | None
) -> dict[str, xr.Dataset]:
    settings, rule, arrays = inputs.settings, inputs.settings.planning, {}
    if components:
        rule, terms = rule or Planning(), components.over(settings.horizons)
        arrays["contributions"] = terms.contributions(found["simulated"], coverage=settings.coverage)
        levels = planning.levels(rule, settings, found["quantiles"], terms.stress(found["simulated"]), rising=True)
        levels = never_falling(levels, settings.horizons)
    elif rule and not inputs.quantity.partial:
        levels = planning.levels(rule, settings, found["quantiles"])
    else:
        return {}
    signposts = planning.signposts_for(rule, levels, pathways["median"], after=inputs.present)
    return arrays | {"planning": levels, "signposts": signposts}
