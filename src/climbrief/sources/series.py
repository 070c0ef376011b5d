"""Regional series that the user already has, to segments."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from climbrief.config.base import local
from climbrief.config.series import ROLES, SeriesSource
from climbrief.errors import InputError, suggest
from climbrief.facts.headings import BRACKETED, means, named
from climbrief.facts.scenarios import CONTROLS, HISTORIES, SCENARIOS, canonical
from climbrief.facts.variables import SEA_LEVEL_TERMS
from climbrief.files import sha256
from climbrief.patterns import label_key, labels_in, matches
from climbrief.sources.readings import InputFile, Reading, Segment
from climbrief.sources.tabular.holders import check_selection, open_holder
from climbrief.sources.tabular.quantities import Wanted, check_season, misfit, to_segment, unit_of
from climbrief.sources.tabular.steps import Steps, joined, to_steps
from climbrief.sources.tabular.summaries import without_summaries
from climbrief.sources.tabular.traces import Holder, Trace, choose, listed

SOLE_MEMBER = "r1"
_ATTRIBUTES = {
    "scenario": ("experiment_id", "scenario"),
    "model": ("source_id", "model_id", "model"),
    "member": ("variant_label", "member"),
}


class _Key(NamedTuple):
    variable: str
    scenario: str
    model: str
    member: str


class _Piece(NamedTuple):
    trace: Trace
    unit: str
    steps: Steps


def read_series(source: SeriesSource, wanted: Wanted) -> Reading:
    paths = list(dict.fromkeys(map(local, source.series)))
    label_columns = [name for role in ROLES if (name := getattr(source, role))]
    holders = [open_holder(path, source, labels=label_columns) for path in paths]
    check_selection(holders, source)
    pieces: dict[_Key, list[_Piece]] = defaultdict(list)
    spellings: dict[tuple[int, str], str] = {}
    for path, holder in zip(paths, holders, strict=True):
        for labels, trace in _labelled(path, holder, source, wanted.variable):
            # A model typed in two ways must not get two votes, or lose its history.
            key = _Key(*(spellings.setdefault((at, label_key(label)), label) for at, label in enumerate(labels)))
            steps = to_steps(trace, f"'{holder.name}': {_describe(key)}")
            if not steps.monthly:
                check_season(holder, source.season, wanted)
            pieces[key].append(
                _Piece(trace, unit_of(trace.origin, trace.unit, trace.values, source.units, key.variable), steps)
            )
    if not pieces:
        raise InputError(f"{listed(repr(path.name) for path in paths)} has no values. Check the file and 'select'.")
    converted = [_segment(key, pieces[key], wanted) for key in sorted(pieces)]
    segments = without_summaries(converted)
    runs = [run for run, marked in zip(converted, segments, strict=True) if run.excluded == marked.excluded]
    _check_values(runs, wanted, listed((repr(path.name) for path in paths), 3))
    inputs = [
        InputFile(
            path.name,
            holder.attributes.get("version"),
            holder.attributes.get("tracking_id"),
            sha256(path),
            source.citation or holder.provider.citation,
        )
        for path, holder in zip(paths, holders, strict=True)
    ]
    return Reading(segments, inputs)


def _describe(key: _Key) -> str:
    return f"the run {key.scenario} {key.model} {key.member}"


def _segment(key: _Key, pieces: list[_Piece], wanted: Wanted) -> Segment:
    what = f"{_describe(key)}, in {listed(repr(piece.trace.origin) for piece in pieces)},"
    if len(units := {piece.unit for piece in pieces}) > 1:
        raise InputError(f"{what} is in several units: {listed(sorted(units))}. Give it in one.")
    labels = [piece.trace.labels for piece in pieces]
    varying = {name: label for name, label in labels[0].items() if len({each.get(name) for each in labels}) > 1}
    steps = joined([piece.steps for piece in pieces], varying, what)
    segment = to_segment(steps, pieces[0].unit, replace(wanted, variable=key.variable), pieces[0].trace.calendar)
    return replace(segment, experiment=key.scenario, model=key.model, member=key.member)


def _check_values(segments: list[Segment], wanted: Wanted, files: str) -> None:
    """One odd run is excluded, but where many are odd the fault is in the settings."""
    if problem := misfit([each for each in segments if not each.excluded], wanted):
        raise InputError(f"{files}: {problem}")
    odd = [each for each in segments if each.excluded]
    if 4 * len(odd) > len(segments):
        raise InputError(f"{files}: in the run {odd[0].experiment} {odd[0].model} {odd[0].member}, {odd[0].excluded}.")
    kelvin = {
        each.values[0] > 100: each for each in segments if each.unit == "K" and each.values.size and not each.excluded
    }
    if len(kelvin) > 1:
        hot, cold = (f"{kelvin[side].experiment} {kelvin[side].model}" for side in (True, False))
        raise InputError(f"{files}: {hot} is in kelvin, and {cold} is in °C or a change. Give all runs in one unit.")


def _labelled(path: Path, holder: Holder, source: SeriesSource, variable: str) -> Iterator[tuple[_Key, Trace]]:
    if holder.gridded:
        raise InputError(
            f"'{holder.name}' holds maps, not regional series. Give its folder as 'archive', with a 'region'."
        )
    fixed = _from_name(path, source.file_name) | {str(role): label for role, label in source.labels.items()}
    carriers = {role: name for role in ROLES if role not in fixed and (name := _carrier(holder, role, source))}
    fixed |= {
        role: label for role in ROLES if role not in fixed | carriers and (label := _attribute(holder, role, source))
    }
    holder.candidates = [name for name in holder.candidates if not matches(name, *source.ignore, spelt=canonical)]
    across = None if source.chosen else source.columns or _role_of_columns(holder, {*fixed, *carriers})
    for role in ("scenario", "model"):
        if role not in {*fixed, *carriers, across}:
            raise _unlabelled(holder, role)
    for candidate, name in _values(holder, source, variable, wide=bool(across)).items():
        for trace in holder.traces(candidate, list(carriers.values())):
            labels = {"member": SOLE_MEMBER} | fixed | {role: trace.labels.get(at, "") for role, at in carriers.items()}
            if across:
                labels[across] = BRACKETED.sub("", candidate).strip() if trace.unit else candidate
            if blank := [role for role in ("scenario", "model") if not labels[role]]:
                raise InputError(f"'{holder.name}' has values with no {blank[0]}. Give every row or series its label.")
            scenario, model, member = (_renamed(labels[role], source.rename) for role in ROLES)
            yield _Key(name, canonical(scenario), model, member or SOLE_MEMBER), trace


def _renamed(label: str, names: dict[str, str]) -> str:
    return next((new for old, new in names.items() if matches(label, old, spelt=canonical)), label)


def _from_name(path: Path, pattern: str | None) -> dict[str, str]:
    if pattern is None:
        return {}
    if found := labels_in(path.as_posix(), pattern):
        return {role: label for role, label in found.items() if role in ROLES}
    raise InputError(f"'file_name' is '{pattern}', which does not fit '{path.name}'. Change it, or narrow 'series'.")


def _carrier(holder: Holder, role: str, source: SeriesSource) -> str | None:
    """The column or coordinate that holds a label."""
    if not (chosen := getattr(source, role)):
        taken = {named(name, holder.label_names) for other in ROLES if (name := getattr(source, other))}
        return next((name for name in holder.label_names if means(name, role) and name not in taken), None)
    if (found := named(chosen, holder.label_names)) or chosen in holder.attributes:
        return found
    raise InputError(
        f"'{role}' is '{chosen}', which '{holder.name}' does not have. {suggest(chosen, holder.label_names)}"
    )


def _attribute(holder: Holder, role: str, source: SeriesSource) -> str | None:
    return next(
        (holder.attributes[name] for name in (getattr(source, role), *_ATTRIBUTES[role]) if name in holder.attributes),
        None,
    )


def _role_of_columns(holder: Holder, known: set[str]) -> str | None:
    names = _series_columns(holder)
    if (
        holder.setting != "column"
        or not names
        or any(means(name, "value") and not means(name, "observed") for name in names)
    ):
        return None
    if "scenario" not in known and any(canonical(name) in (*SCENARIOS, *HISTORIES, *CONTROLS) for name in names):
        return "scenario"
    if (
        "member" not in known
        and "model" in known
        and sum(bool(re.match(r"r(un)?\W?\d", name, re.I)) for name in names) > 1
    ):
        return "member"
    return "model" if "model" not in known and len(names) > 1 else None


def _series_columns(holder: Holder) -> list[str]:
    return [name for name in holder.candidates if not means(name, "aside")]


def _values(holder: Holder, source: SeriesSource, variable: str, *, wide: bool) -> dict[str, str]:
    """The columns or NetCDF variables to read, and the variable that each is."""
    if wide:
        return dict.fromkeys(_series_columns(holder), variable)
    if variable == "sea_level" and (source.chosen or not named(variable, holder.candidates)):
        names = [choose(holder, source.chosen, variable)] if source.chosen else holder.candidates
        if terms := {name: term for term in SEA_LEVEL_TERMS if (name := named(term, names))}:
            return terms
    return {choose(holder, source.chosen, variable): variable}


def _unlabelled(holder: Holder, role: str) -> InputError:
    held = f"set '{role}' to one of {listed(holder.label_names)}, or " if holder.label_names else ""
    return InputError(
        f"'{holder.name}' does not say which {role} each series is of. "
        f"Beside 'series', {held}give 'file_name' or 'labels'."
    )
