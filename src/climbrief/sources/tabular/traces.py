"""What tables and NetCDF files have in common: named values in time, told apart by labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from climbrief.errors import InputError, suggest
from climbrief.facts.headings import means, named
from climbrief.facts.magnitudes import variable_called
from climbrief.facts.providers import Provider
from climbrief.facts.scenarios import canonical
from climbrief.patterns import matches


@dataclass
class Trace:
    """One series as its file has it."""

    origin: str
    """The file's name."""
    labels: dict[str, str]
    moments: NDArray[np.float64]
    """Decimal years, in any order."""
    values: NDArray[np.float64]
    """NaN where missing."""
    unit: str | None = None
    by_month: bool = False
    """Whether the layout itself says that the values are monthly."""
    calendar: str = "standard"
    varying: dict[str, str] = field(default_factory=dict)
    """Other labels that change along it, with an example of each. They may explain a time that comes twice."""
    notes: list[str] = field(default_factory=list)


class Holder(Protocol):
    """A file of series, after `select`."""

    name: str
    provider: Provider
    setting: str
    """The one that chooses among `candidates`."""
    candidates: list[str]
    """The columns or variables that may hold the values."""
    label_names: list[str]
    held: dict[str, NDArray[np.object_]]
    """Every label before `select`, by its column or coordinate."""
    attributes: dict[str, str]
    gridded: bool
    season: tuple[int, ...] | None
    """What one value a year stands for. None if it may be any season."""

    def traces(self, candidate: str, by: Sequence[str] = ()) -> list[Trace]:
        """Those that have any value, parted at least by the labels `by`."""

    def part_years(self) -> dict[int, str]:
        """In a record of one value a year, the years that other columns mark as not whole, and how."""


def listed(names: Iterable[str], most: int = 30) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if len(distinct) > most else "")


def selected(
    origin: str, labels: Mapping[str, NDArray[np.object_]], select: Mapping[str, list[str]], size: int
) -> NDArray[np.bool_]:
    kept = np.ones(size, bool)
    for key, patterns in select.items():
        name = named(key, labels)
        if name is None:
            raise InputError(f"'select' names '{key}', which '{origin}' does not have. {suggest(key, labels)}")
        held = list(dict.fromkeys(labels[name]))
        wanted = {label for label in held if matches(label, *patterns, spelt=canonical)}
        kept &= np.fromiter((label in wanted for label in labels[name]), bool, size)
    return kept


def choose(holder: Holder, chosen: str | None, variable: str) -> str:
    """The column or NetCDF variable that holds the study's variable."""
    candidates = holder.candidates
    if chosen:
        if found := named(chosen, candidates):
            return found
        raise InputError(
            f"'{holder.setting}' is '{chosen}', but '{holder.name}' has no such values. It has {listed(candidates)}."
        )
    if not candidates:
        raise InputError(f"'{holder.name}' holds no values beside its times and labels. Check the file.")
    if len(candidates) == 1 and (other := variable_called(candidates[0])) not in (None, variable):
        raise InputError(
            f"'{holder.name}' holds '{candidates[0]}', which reads as {other}, and the study is of {variable}. "
            f"Check the file; if it is right, add '{holder.setting}: {candidates[0]}'."
        )
    plain = [name for name in candidates if not means(name, "spread", "lower", "upper", "count", "aside")] or candidates
    plain = [name for name in plain if variable_called(name) in (None, variable)] or plain
    exact = [name for name in plain if name.lower() in (variable.lower(), "value")]
    if len(found_all := exact or plain) == 1:
        return found_all[0]
    raise InputError(
        f"'{holder.name}' has several sets of values: {listed(plain)}. "
        f"Choose one, as in '{holder.setting}: {plain[0]}'."
    )
