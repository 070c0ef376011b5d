"""Reasons to leave a run out. Each function returns the run, with `excluded` set where one applies."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from climbrief.common.patterns import matches
from climbrief.config.selection import Selection
from climbrief.errors import InputError, suggest
from climbrief.facts.scenarios import canonical
from climbrief.facts.variables import variable
from climbrief.sources.series import Series

# Weather never moves a mean by several times the largest other change from one year to the next.
_SEAM_LIMIT = 4
_YEARS_TO_JUDGE_A_SEAM = 20


def check_names(runs: list[Series], selection: Selection) -> None:
    """Refuse a name that matches nothing: a misspelt exclusion would otherwise keep the run in."""
    asked = [("models", "model", pattern) for pattern in selection.models or []]
    asked += [("members", "member", pattern) for pattern in selection.members or []]
    asked += [("exclude", label, getattr(rule, label)) for rule in selection.exclude for label in ("model", "member")]
    for setting, label, pattern in asked:
        names = sorted({getattr(run, label) for run in runs})
        if not any(matches(name, pattern) for name in names):
            raise InputError(f"'{setting}' names the {label} '{pattern}', which has no run. {suggest(pattern, names)}")


def by_choice(run: Series, selection: Selection) -> Series:
    for rule in selection.exclude:
        patterns = (rule.model, rule.member, canonical(rule.scenario) if "*" not in rule.scenario else rule.scenario)
        if all(map(matches, (run.model, run.member, run.scenario), patterns)):
            return replace(run, excluded=rule.reason, notes=[])
    for setting, name, wanted in (("models", run.model, selection.models), ("members", run.member, selection.members)):
        if wanted and not matches(name, *wanted):
            return replace(run, excluded=f"not among the study's {setting}", notes=[])
    return run


def by_seam(run: Series) -> Series:
    """A step where two experiments join, as when the grid or the unit changes between them."""
    if run.excluded or run.years.size < _YEARS_TO_JUDGE_A_SEAM:
        return run
    changes = np.diff(run.values) / np.diff(run.years)
    at_join = np.isin(np.arange(1, run.years.size), np.searchsorted(run.years, run.joins))
    usual = changes[~at_join]
    has_weather = np.median(np.abs(np.diff(usual))) > 1e-6 * np.abs(run.values).max()
    steps = at_join & (np.abs(changes) > _SEAM_LIMIT * np.abs(usual).max())
    if has_weather and steps.any():
        return replace(run, excluded=f"jumps in {run.years[1:][steps][0]}, where it joins its history")
    return run


def by_cover(runs: list[Series]) -> list[Series]:
    """A cut-out among whole grids is of another region."""
    widest = max((run.cover for run in runs if run.usable and variable(run.variable).realm == "atmosphere"), default=0)
    return [
        replace(run, excluded=f"has values over only {run.cover / widest:.0%} of the area that other runs have")
        if run.usable and run.cover < 0.75 * widest
        else run
        for run in runs
    ]


def _configuration(run: Series) -> tuple[int, ...]:
    label = re.search(r"r\d+i\w+?p(\d+)(?:f(\d+))?$", run.member)
    return tuple(int(index or 0) for index in label.groups()) if label else ()


def by_configuration(runs: list[Series]) -> list[Series]:
    """One physics and forcing variant for each model and scenario, since variants do not differ by chance.

    The variant with the most scenarios wins, then that with the most runs, then the lowest.
    """
    scenarios: dict[tuple[str, tuple[int, ...]], list[str]] = defaultdict(list)
    for run in runs:
        if not run.excluded:
            scenarios[run.model, _configuration(run)].append(run.scenario)
    chosen: dict[tuple[str, str], tuple[int, ...]] = {}
    for model, variant in sorted(scenarios, key=lambda key: (-len(set(scenarios[key])), -len(scenarios[key]), key)):
        for name in scenarios[model, variant]:
            chosen.setdefault((model, name), variant)
    return [
        run
        if run.excluded or chosen[run.model, run.scenario] == _configuration(run)
        else replace(run, excluded="another physics or forcing variant of this model is used")
        for run in runs
    ]
