"""Each scenario joined to its own past, as one value a year."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from climbrief.common.periods import WHOLE_YEAR
from climbrief.errors import InputError
from climbrief.facts.scenarios import CONTROLS, HISTORIES, SCENARIOS, canonical, scenario
from climbrief.sources.rules.joining import unlike_cover
from climbrief.sources.rules.years import to_years
from climbrief.sources.series import Series, chained

_CENTURY_END = 2099
_MOST_FOLD = 15
"""No climate makes a region this many times wetter or drier. A wrong unit does."""
_Key = tuple[str, str, str, str]


def splice(reading: Iterable[Series], season: Sequence[int] = WHOLE_YEAR) -> list[Series]:
    """A run for each series that is not history. A control run stands alone."""
    index: dict[_Key, Series] = {}
    for series in reading:
        key = (series.variable, series.scenario, series.model, series.member)
        index[key] = _either(index[key], series) if key in index else series
    return [_run(index[key], index, season) for key in sorted(index) if key[1] not in HISTORIES]


def _either(one: Series, other: Series) -> Series:
    if one.excluded or other.excluded:
        return one if one.excluded else other
    if np.array_equal(one.steps, other.steps) and np.array_equal(one.values, other.values):
        return one
    return replace(one, excluded="two sets of files claim to be this run, and they differ")


def _run(series: Series, index: Mapping[_Key, Series], season: Sequence[int]) -> Series:
    try:
        if not series.usable:
            raise InputError(series.excluded or "holds no usable values")
        pieces = _lineage(series, index)
        if len(pieces) > 1 and series.years[0] > _CENTURY_END:
            raise InputError(f"starts in {series.years[0]}: this copy holds only the scenario's extension")
        joins = [int(piece.years[0]) for piece in pieces[1:]]
        # Months are joined before they are averaged, because a year or a winter can straddle the join.
        if len({(piece.frequency, piece.season) for piece in pieces}) > 1:
            pieces = [to_years(piece, season) for piece in pieces]
        cut = [early.at(early.steps < late.steps.min(initial=2**62)) for early, late in pairwise(pieces)]
        run = to_years(replace(chained([*cut, pieces[-1]]), joins=joins, parent_member=pieces[0].member), season)
        one_sided = joins and run.usable and not run.years[0] < joins[-1] <= run.years[-1]
        if one_sided and any(note.code == "outlier" for note in run.notes):
            return replace(run, excluded=f"jumps in {joins[-1]}, where it joins its history")
    except InputError as fault:
        return replace(series.at(np.empty(0, np.intp)), frequency="year", excluded=str(fault).removesuffix("."))
    return run


def _lineage(child: Series, index: Mapping[_Key, Series]) -> list[Series]:
    """The series, after those that come before it and have anything to add."""
    parent = _parent(child, index)
    if not parent:
        return [child]
    before = parent.scenario
    if not parent.usable:
        return [child.noting(f"its {before} run is unusable: {'; '.join(parent.remarks)}", code="lost_history")]
    if cause := unlike_cover(child, parent):
        raise InputError(f"{cause} its {before} run. Give both the same extent and mask")
    later, earlier = child.values.mean(), parent.values.mean()
    if child.unit == "kg m-2 s-1" and 0 < _MOST_FOLD * min(later, earlier) < max(later, earlier):
        raise InputError(f"its mean is {later / earlier:.2g} times its {before} run's. Check the units of both")
    grids = [each.labels.get("grid") for each in (child, parent)]
    if all(grids) and grids[0] != grids[1]:
        child = child.noting(f"is on the grid {grids[0]}, and its {before} run on {grids[1]}")
    if parent.member != child.member:
        child = child.noting(f"continues {before} {parent.member}, its recorded parent")
    elif child.parent_member not in (None, child.member):
        child = child.noting(f"joined to {before} {parent.member}: its recorded parent {child.parent_member} is absent")
    own = [note._replace(text=f"{before}: {note.text}") for note in parent.notes if note not in child.notes]
    return [*_lineage(replace(parent, notes=own), index), child]


def _parent(child: Series, index: Mapping[_Key, Series]) -> Series | None:
    """The recorded one, else that of the same label. Never another member's."""
    if child.scenario in (*HISTORIES, *CONTROLS):
        return None
    before = canonical(child.parent_scenario or "")
    if before not in (*HISTORIES, *SCENARIOS) or before == child.scenario:
        before = scenario(child.scenario).parent

    def named(name: str) -> Series | None:
        found = (
            index.get((child.variable, name, child.model, member or ""))
            for member in (child.parent_member, child.member)
        )
        return next((each for each in found if each and not (each.usable and each.months[0] >= child.months[0])), None)

    # A run that branches from another scenario needs none of it if it starts where the history ends.
    history = named(scenario(before).parent) if before in SCENARIOS else None
    if history and history.usable and child.years[0] <= history.years[-1] + 1:
        branch = named(before)
        return branch if branch and branch.usable else history
    return named(before)
