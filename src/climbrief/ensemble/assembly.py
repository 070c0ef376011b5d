"""Regional series to `ensemble.nc`, with an account of every run."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from climbrief.baselines import covers, inside, rebased
from climbrief.config.study import Assembly
from climbrief.ensemble import screening
from climbrief.ensemble.cube import write_cube
from climbrief.ensemble.sea_level import sterodynamic
from climbrief.ensemble.splicing import splice
from climbrief.errors import InputError
from climbrief.facts.scenarios import CONTROLS, HISTORIES, in_order
from climbrief.facts.variables import variable
from climbrief.periods import Span, period_label, spans
from climbrief.sources.rules.years import check_sizes
from climbrief.sources.series import Series, inputs_of
from climbrief.storage.files import StrPath, write_json


def assemble(
    reading: list[Series], settings: Assembly, *, corrected: bool | None = None, emulated: Collection[str] = ()
) -> list[Series]:
    """Every run of the study's scenarios, as a change from its baseline or with the reason why it is excluded.

    `corrected` says whether sea level is free of drift already. The `emulated` scenarios need no real run.
    """
    spliced = splice(_in_one_unit(reading), settings.season)
    controls = [run for run in spliced if run.scenario in CONTROLS]
    runs = [run for run in spliced if run.scenario not in CONTROLS]
    screening.check_names(runs, settings)
    _check_scenarios_exist(runs, set(settings.scenarios or []) - set(emulated), reading)
    runs = [run for run in runs if run.scenario in (settings.scenarios or [run.scenario])]
    check_sizes(runs, changes=settings.baseline is None)
    runs = screening.by_cover(runs)

    if settings.variable == "sea_level":
        plain = all(run.variable == "sea_level" for run in runs)
        runs = [screening.by_choice(run, settings) for run in runs]
        runs = sterodynamic(runs, controls, corrected=plain if corrected is None else corrected)
    else:
        runs = [screening.by_seam(run) for run in runs]
    runs = [screening.by_choice(run, settings) for run in runs]
    runs = screening.by_configuration(_as_changes(runs, settings, _unit(reading)))
    _check_enough_remain(runs, set(settings.scenarios or []) - set(emulated))
    return runs + _without_scenarios(reading, runs)


def write_ensemble(
    reading: list[Series],
    settings: Assembly,
    *,
    corrected: bool | None,
    emulated: Collection[str],
    synthetic: bool,
    ensemble: StrPath,
    ledger: StrPath,
) -> None:
    runs = assemble(reading, settings, corrected=corrected, emulated=emulated)
    facts = variable(settings.variable)
    label = "sterodynamic sea level" if facts.name == "sea_level" else facts.label
    write_cube(
        [run for run in runs if not run.excluded],
        ensemble,
        unit="%" if facts.in_percent else facts.unit or _unit(reading) or "1",
        long_name=f"change in {label}",
        attributes={
            "title": f"{'Synthetic ensemble' if synthetic else 'Ensemble'} of changes in {label}",
            "source": "synthetic data from fictional models" if synthetic else "climate model output",
            "variable": facts.name,
            "baseline": period_label(settings.baseline) if settings.baseline else "as given",
            "months": " ".join(map(str, settings.season)),
        },
    )
    notes = [] if synthetic else ["The model output was not checked against the modelling centres' errata."]
    inputs = [file._asdict() for file in inputs_of(reading)]
    write_json(ledger, {"runs": [_entry(run) for run in runs], "inputs": inputs, "notes": notes})


def _entry(run: Series) -> dict[str, str]:
    if run.usable and (missing := sorted(set(range(run.years[0], run.years[-1])) - set(run.years))):
        run = run.noting(f"lacks {spans(missing)}")
    return {
        "scenario": run.scenario,
        "model": run.model,
        "member": run.member,
        "status": "excluded" if run.excluded else "used",
        "reason": "; ".join(run.remarks),
        "codes": " ".join(sorted({note.code for note in run.notes})),
    }


def _unit(reading: list[Series]) -> str:
    units = Counter(series.unit for series in reading if series.usable)
    return min(units, key=lambda unit: (-units[unit], unit), default="")


def _in_one_unit(reading: list[Series]) -> list[Series]:
    unit = _unit(reading)
    return [
        series
        if not series.usable or series.unit == unit
        else replace(series, excluded=f"is in '{series.unit}', and the other runs in '{unit}'")
        for series in reading
    ]


def _as_changes(runs: list[Series], settings: Assembly, unit: str) -> list[Series]:
    in_percent = variable(settings.variable).in_percent
    runs = [run if run.excluded or run.years.size else replace(run, excluded="has no whole year") for run in runs]
    usable = [run for run in runs if not run.excluded]
    if settings.baseline is None:
        absolute_temperature = unit == "K" and any(np.median(run.values) > 100 for run in usable)
        if absolute_temperature or (in_percent and unit != "%"):
            raise InputError("'baseline' is null, but the values are not changes. Give its years, as [1995, 2014].")
        return runs
    if in_percent and unit == "%":
        runs = [replace(run, values=100 + run.values) for run in runs]
    # Where histories were lost to a fault, that fault is the one to report.
    lost_history = any(note.code == "lost_history" for run in usable for note in run.notes)
    if usable and not lost_history and not any(covers(run.years, settings.baseline) for run in usable):
        first, last = min(run.years[0] for run in usable), max(run.years[-1] for run in usable)
        raise InputError(
            f"'baseline' is {period_label(settings.baseline)}, but no run has 90% of those years: the data span "
            f"{first}-{last}. Choose years inside the data, or add the historical runs; or, if the values are changes "
            "already, set 'baseline: null'."
        )
    return [_rebased(run, settings.baseline, in_percent=in_percent) for run in runs]


def _rebased(run: Series, baseline: Span, *, in_percent: bool) -> Series:
    if run.excluded:
        return run
    if not covers(run.years, baseline):
        cause = ": no historical run of this member joins it" if run.years[0] > baseline[1] and not run.joins else ""
        held, length = inside(run.years, baseline).sum(), baseline[1] - baseline[0] + 1
        return replace(
            run, excluded=f"has {held} of the {length} years of the baseline {period_label(baseline)}{cause}"
        )
    values = rebased(run.values, run.years, baseline, axis=0, in_percent=in_percent)
    if np.isnan(values).any():
        return replace(run, excluded="its baseline mean is not above zero, so it has no percentage change")
    return replace(run, values=values, relative_to=baseline)


def _check_scenarios_exist(runs: list[Series], wanted: set[str], reading: list[Series]) -> None:
    found = in_order(run.scenario for run in runs)
    if not found:
        held = ", ".join(in_order(series.scenario for series in reading)) or "no run"
        raise InputError(f"the source has none of the study's scenarios, only {held}. Check 'source' and 'scenarios'.")
    if absent := in_order(wanted - set(found)):
        raise InputError(
            f"'scenarios' lists {', '.join(absent)}, of which the source has no run. It has {', '.join(found)}. "
            "Change 'scenarios', or add those runs."
        )


def _check_enough_remain(runs: list[Series], wanted: set[str]) -> None:
    left = {run.scenario for run in runs if not run.excluded}
    if lost := in_order(wanted - left if left else (run.scenario for run in runs)):
        examples = {run.excluded: run for run in reversed(runs) if run.scenario in lost}
        causes = [f"\n  - {run.model} {run.member}: {_entry(run)['reason']}" for run in list(examples.values())[:8]]
        otherwise = ", or leave that out of 'scenarios'" if left else ""
        raise InputError(f"every run of {', '.join(lost)} is excluded. Mend the causes{otherwise}:{''.join(causes)}")


def _without_scenarios(reading: list[Series], runs: list[Series]) -> list[Series]:
    """Histories that would otherwise vanish from the account, since no scenario continues them."""
    continued = {(run.model, run.member) for run in runs}
    continued |= {
        (each.model, each.parent_member)
        for each in reading
        if each.scenario not in HISTORIES and each.parent_member and (each.model, each.member) in continued
    }
    left_over = {
        (series.model, series.member, series.scenario): series
        for series in reading
        if series.scenario in HISTORIES and (series.model, series.member) not in continued
    }
    return [
        Series(
            series.variable,
            experiment,
            model,
            member,
            excluded=series.excluded or "a history that no run of the study's scenarios continues",
        )
        for (model, member, experiment), series in sorted(left_over.items())
    ]
