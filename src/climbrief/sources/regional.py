"""Regional series that the user already has, in tables or NetCDF."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from climbrief.common.patterns import label_key, labels_in, matches
from climbrief.config.base import local
from climbrief.config.series import ROLES, SeriesSource
from climbrief.errors import InputError, concerning, listed, suggest
from climbrief.facts.headings import BRACKETED, means, named
from climbrief.facts.scenarios import CONTROLS, HISTORIES, SCENARIOS, canonical
from climbrief.facts.units import known
from climbrief.facts.variables import SEA_LEVEL_TERMS
from climbrief.sources.rules.joining import join
from climbrief.sources.rules.values import Wanted
from climbrief.sources.series import InputFile, Series, inputs_of
from climbrief.sources.tabular.holders import Holder, check_selection, choose, open_holder
from climbrief.sources.tabular.summaries import without_summaries
from climbrief.storage.files import sha256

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


def read_series(source: SeriesSource, variable: str, *, changes: bool = False) -> list[Series]:
    """`changes` if the values are changes already."""
    paths, wanted = (
        list(dict.fromkeys(map(local, source.series))),
        Wanted(variable, source.units, source.missing, source.season, source.screen, changes, run=True),
    )
    label_columns = [name for role in ROLES if (name := getattr(source, role))]
    holders = [open_holder(path, source, labels=label_columns) for path in paths]
    check_selection(holders, source)
    pieces: dict[_Key, list[Series]] = defaultdict(list)
    spellings: dict[tuple[int, str], str] = {}
    for path, holder in zip(paths, holders, strict=True):
        version, tracking_id = holder.attributes.get("version"), holder.attributes.get("tracking_id")
        file = InputFile(path.name, version, tracking_id, sha256(path), source.citation or holder.provider.citation)
        for labels, piece in _labelled(path, holder, source, wanted):
            # A model typed in two ways must not get two votes, or lose its history.
            key = _Key(*(spellings.setdefault((at, label_key(label)), label) for at, label in enumerate(labels)))
            pieces[key].append(replace(piece, **key._asdict(), inputs=[file]))
    if not pieces:
        raise InputError(f"{listed(repr(path.name) for path in paths)} has no values. Check the file and 'select'.")
    joined = []
    for key in sorted(pieces):
        with concerning(f"{listed(repr(file.name) for file in inputs_of(pieces[key]))}, the run {' '.join(key[1:])}"):
            joined.append(join(pieces[key]))
    reading = without_summaries(joined)
    with concerning(listed((repr(path.name) for path in paths), 3)):
        _check_values([run for run, marked in zip(joined, reading, strict=True) if run.excluded == marked.excluded])
    return reading


def _check_values(runs: list[Series]) -> None:
    """One odd run is excluded, but where many are odd the fault is in the settings."""
    odd = [each for each in runs if each.excluded]
    if 4 * len(odd) > len(runs):
        raise InputError(f"in the run {odd[0].scenario} {odd[0].model} {odd[0].member}, {odd[0].excluded}.")
    kelvin = {np.median(each.values) > 100: each for each in runs if each.unit == "K" and each.usable}
    if len(kelvin) > 1:
        hot, cold = (f"{kelvin[side].scenario} {kelvin[side].model}" for side in (np.True_, np.False_))
        raise InputError(f"{hot} is in kelvin, and {cold} is in °C or a change. Give all runs in one unit.")


def _labelled(path: Path, holder: Holder, source: SeriesSource, wanted: Wanted) -> Iterator[tuple[_Key, Series]]:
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
    for candidate, name in _values(holder, source, wanted.variable, wide=bool(across)).items():
        for piece in holder.series(candidate, replace(wanted, variable=name), list(carriers.values())):
            labels = {"member": SOLE_MEMBER} | fixed | {role: piece.labels.get(at, "") for role, at in carriers.items()}
            if across:
                labels[across] = BRACKETED.sub(lambda remark: "" if known(remark[1]) else remark[0], candidate).strip()
            if blank := [role for role in ("scenario", "model") if not labels[role]]:
                raise InputError(f"'{holder.name}' has values with no {blank[0]}. Give every row or series its label.")
            scenario, model, member = (_renamed(labels[role], source.rename) for role in ROLES)
            yield _Key(name, canonical(scenario), model, member or SOLE_MEMBER), piece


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


def _role_of_columns(holder: Holder, labelled: set[str]) -> str | None:
    names = _series_columns(holder)
    if (
        holder.setting != "column"
        or not names
        or any(means(name, "value") and not means(name, "observed") for name in names)
    ):
        return None
    if "scenario" not in labelled and any(canonical(name) in (*SCENARIOS, *HISTORIES, *CONTROLS) for name in names):
        return "scenario"
    if (
        "member" not in labelled
        and "model" in labelled
        and sum(bool(re.match(r"r(un)?\W?\d", name, re.I)) for name in names) > 1
    ):
        return "member"
    return "model" if "model" not in labelled and len(names) > 1 else None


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
