"""Spellings of units, and how each converts to the unit that climbrief works in."""

import re
from dataclasses import dataclass

from climbrief.errors import InputError
from climbrief.facts._rows import rows
from climbrief.facts.variables import Variable

PERCENT = "%"
DEPTH = {"m": 1000.0, "kg m-2": 1.0}
"""The kinds of unit that leave open what period the rain fell in, and each in kg m-2."""
TOTALS = DEPTH | {"kg m-2 a step": 1.0}


@dataclass(frozen=True)
class Conversion:
    """value in `unit` = `scale` * given value + `offset`. A change takes the scale alone."""

    name: str
    unit: str
    scale: float
    offset: float


def _key(spelling: str) -> str:
    # A degree sign that was not saved as Unicode reaches here as U+FFFD.
    plain = spelling.lower().replace(" per ", "/").translate(str.maketrans("\ufffdº˚⁻−¹²", "°°°--12"))
    return re.sub(r"[\s_.*^]", "", plain)


_CONVERSIONS = {
    _key(spelling): Conversion(row["spellings"].split("|")[0], row["unit"], float(row["scale"]), float(row["offset"]))
    for row in rows(__file__)
    for spelling in row["spellings"].split("|")
}


def known(spelling: str) -> Conversion | None:
    return _CONVERSIONS.get(_key(spelling))


def conversion(spelling: str, *, to: str) -> Conversion:
    return _among(spelling, [to])


def series_conversion(spelling: str, variable: Variable) -> Conversion:
    """A series of a variable whose change is a percentage may also hold percentages, or totals."""
    assert variable.unit, "other variables keep their own unit"
    return _among(spelling, [variable.unit, *([*TOTALS, PERCENT] if variable.in_percent else [])])


def _among(spelling: str, kinds: list[str]) -> Conversion:
    found = known(spelling)
    if found is None or found.unit not in kinds:
        usable = dict.fromkeys(each.name for kind in kinds for each in _CONVERSIONS.values() if each.unit == kind)
        raise InputError(f"the unit '{spelling}' cannot be converted to {kinds[0]}. Use one of: {', '.join(usable)}.")
    return found
