"""Which of a model's files make up each run: one frequency, one grid and one version of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from climbrief.common.periods import spans
from climbrief.facts.scenarios import CONTROLS, HISTORIES, SCENARIOS
from climbrief.sources.archive.headers import Header, read_header
from climbrief.sources.archive.listing import Entry
from climbrief.sources.archive.names import experiment_of, version_order
from climbrief.sources.archive.pins import concerns, denies, is_shunned, version_of
from climbrief.sources.archive.request import Policy
from climbrief.sources.stores.addresses import is_url

RunKey = tuple[str, str, str]
"""Variable, experiment and member."""

_FREQUENCIES = ("month", "day", "year")
_LAST_YEAR_NEEDED = 2100
_YEARS_A_VERSION_MAY_TRIM = 2


@dataclass
class Copy:
    """One version of a run, on one grid and at one frequency."""

    label: str
    frequency: str
    files: list[Header]
    """Those that can be read."""
    notes: list[str] = field(default_factory=list)
    excluded: str | None = None


def headers_by_run(entries: list[Entry], policy: Policy, unasked: Iterable[Entry] = ()) -> dict[RunKey, list[Header]]:
    """Those that are `unasked` are not opened."""
    shut = dict.fromkeys(unasked, "it is not asked for.")
    shut |= {entry: "it is denied." for entry in entries if is_shunned(entry, policy)}
    if remote := [entry for entry in entries if is_url(entry.path)]:
        from climbrief.sources.stores.datasets import open_ahead

        open_ahead([entry.path for entry in remote if entry not in shut])
    runs: dict[RunKey, list[Header]] = defaultdict(list)
    for entry in entries:
        header = read_header(entry, shut.get(entry))
        runs[header.name.variable, header.name.experiment, header.name.member].append(header)
        if (named := experiment_of(entry.name.experiment)) != header.name.experiment:
            # The experiment that the name promised must not lose a run without a word.
            fault = f"its attributes say that it is of {header.name.experiment}. Rename it, or correct them."
            absent = Header(entry, header.name._replace(experiment=named), fault=fault, product=header.product)
            runs[header.name.variable, named, header.name.member].append(absent)
    return runs


def worth_opening(entries: list[Entry], *, days: bool = False) -> list[Entry]:
    """Leave out a run's daily files if it has monthly ones; or the other way about, if `days` are wanted."""
    better, other = ("day", "mon") if days else ("mon", "day")
    held = {(entry.name[:4], entry.name.product) for entry in entries if better in entry.name.table}
    return [each for each in entries if other not in each.name.table or (each.name[:4], each.name.product) not in held]


def experiments_for(scenarios: list[str] | None) -> set[str]:
    """The scenarios, all that they continue, and the matching controls."""
    wanted = set(scenarios or SCENARIOS)
    while parents := {SCENARIOS[name].parent for name in wanted if name in SCENARIOS} - wanted:
        wanted |= parents
    return wanted | {control for history, control in zip(HISTORIES, CONTROLS, strict=True) if history in wanted}


def grids_by_member(entries: Iterable[Entry]) -> dict[tuple[str, str], Counter[str]]:
    """For each variable and member, how many experiments are on each grid."""
    found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for name in {entry.name._replace(table="", dates="", layer=None) for entry in entries}:
        found[name.variable, name.member][name.grid] += name.experiment not in CONTROLS
    return found


def copies(headers: list[Header], policy: Policy, grids: Counter[str], *, annual_first: bool = False) -> list[Copy]:
    """The copies of one run, in order of preference.

    That is by frequency, the years held, the member's experiments that share the grid, then gn, gr, gr1 and so on.
    """
    groups: dict[tuple[str, str, str], list[Header]] = defaultdict(list)
    for header in sorted(headers, key=lambda header: header.dates is None):
        kind = (header.name.table, header.name.grid)
        # An unreadable file belongs with the others of its table and grid.
        frequency = header.dates.frequency if header.dates else next((key[2] for key in groups if key[:2] == kind), "")
        groups[*kind, frequency or ""].append(header)
    by_grid = sorted(groups.items(), key=lambda group: (-grids[group[0][1]], group[0][1], group[0]))
    found = [
        _one_version(files, " ".join(filter(None, (table, grid))) or frequency, frequency, policy)
        for (table, grid, frequency), files in by_grid
    ]
    order = [*(_FREQUENCIES[::-1] if annual_first else _FREQUENCIES), ""]
    found.sort(key=lambda copy: (bool(copy.excluded), order.index(copy.frequency), -len(_years(copy.files))))
    for copy in found:
        if others := [other.label for other in found if other is not copy]:
            copy.notes.append(f"read as {copy.label}, and not as {', '.join(others)}")
    return found


def _years(files: list[Header]) -> set[int]:
    held = [header.dates.year for header in files if header.dates and not header.fault]
    years = np.unique(np.concatenate(held)).tolist() if held else []
    return {year for year in years if year <= _LAST_YEAR_NEEDED or files[0].name.experiment in CONTROLS}


def _one_version(headers: list[Header], label: str, frequency: str, policy: Policy) -> Copy:
    copy = Copy(label, frequency, [])
    versions: dict[str, list[Header]] = defaultdict(list)
    denied: dict[str, list[str]] = defaultdict(list)
    for header in headers:
        if rule := next((rule for rule in policy.deny if denies(rule, header.entry, header.tracking_id)), None):
            denied[rule["reason"]].append(f"{header.file_name} {header.entry.version}".strip())
        else:
            versions[header.entry.version].append(header)
    for reason, names in denied.items():
        copy.notes.append(
            f"{names[0]}{f' and {len(names) - 1} more files are' if names[1:] else ' is'} denied: {reason}"
        )
    pin = next((version_of(pin) for pin in policy.versions if any(concerns(pin, each.entry) for each in headers)), None)
    if pin and pin not in versions:
        copy.excluded = f"is pinned to {pin}, but has only {', '.join(filter(None, versions)) or 'no version'}"
    elif versions:
        by_age = sorted(versions, key=version_order)
        chosen = pin or by_age[-1]
        copy.files = [header for header in versions[chosen] if not header.fault]
        copy.notes += [f"{header.file_name}: {header.fault}" for header in versions[chosen] if header.fault]
        if others := [version or "files without a version" for version in by_age if version != chosen]:
            copy.excluded = None if pin else _incomplete(chosen, versions)
            copy.notes.append(f"read {chosen}, and not {', '.join(others)}")
    if not copy.files and not copy.excluded:
        copy.excluded, copy.notes = "; ".join(copy.notes), []
    return copy


def _incomplete(newest: str, versions: dict[str, list[Header]]) -> str | None:
    held = _years(versions[newest])
    for version, files in sorted(versions.items(), reverse=True):
        lacking = sorted(_years(files) - held)
        trimmed = held and lacking and lacking[0] > max(held) and len(lacking) <= _YEARS_A_VERSION_MAY_TRIM
        if lacking and not trimmed:
            name = files[0].entry.name
            run = f"model: {name.model}, experiment: {experiment_of(name.experiment)}, member: {name.member}"
            pin = f"add {{{run}, version: {version}}} to the source's 'versions'"
            denial = f"add {{file: '*{name.model}*', version: {newest}, reason: incomplete}} to the source's 'deny'"
            remedy = f"Complete it, or {pin if version else denial}"
            return f"its newest version, {newest}, lacks {spans(lacking)}, which an older copy has. {remedy}"
    return None
