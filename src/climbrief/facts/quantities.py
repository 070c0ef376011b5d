"""What a study measures. Later stages ask this, and never branch on a variable's name."""

import math
from dataclasses import dataclass
from typing import Literal

from climbrief.facts.variables import variable

Kind = Literal["temperature", "precipitation", "sea_level", "other"]
_KINDS: dict[str | None, Kind] = {"K": "temperature", "kg m-2 s-1": "precipitation", "m": "sea_level"}


@dataclass(frozen=True)
class Quantity:
    name: str
    label: str
    unit: str
    """Of a change."""
    kind: Kind = "other"
    in_percent: bool = False
    """Whether a change is a percentage of the baseline, and not a difference from it."""
    partial: bool = False
    """Whether this is only a part of the change that people will meet, and so gives no level to plan for."""
    is_global: bool = False
    """Whether it is a global mean, whichever place the settings name."""

    @property
    def least_change(self) -> float:
        """An amount cannot fall by more than all of itself."""
        return -100 if self.in_percent else -math.inf


def quantity(name: str, own_unit: str = "") -> Quantity:
    """The change in a variable. One that is not built in keeps `own_unit`, that of its files.

    >>> quantity("pr").unit, quantity("tos").kind, quantity("sfcWind", "m s-1").unit
    ('%', 'temperature', 'm s-1')
    """
    known = variable(name)
    unit = "%" if known.in_percent else known.unit or own_unit
    return Quantity(name, known.label, unit, _KINDS.get(known.unit, "other"), known.in_percent)
