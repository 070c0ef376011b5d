"""The variables that climbrief knows. Any other CF variable is read in its own unit, unchecked."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from climbrief.facts._rows import rows
from climbrief.facts.headings import bare

SEA_LEVEL_TERMS = ("zos", "zostoga")
"""The variables whose sum is `sea_level`."""


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    unit: str | None = None
    """What sources convert to. None leaves values in the unit that they came in."""
    in_percent: bool = False
    """Whether a change is given as a percentage of the baseline."""
    lowest: float = -math.inf
    highest: float = math.inf
    """With `lowest`, what is plausible for one cell at one time."""
    realm: str | None = None
    """`atmosphere` has a value in every cell, and `ocean` none on land."""
    least_global_mean: float = -math.inf
    greatest_global_mean: float = math.inf
    warmest: float = math.inf
    """The highest mean over a record anywhere, in °C."""
    fastest: float = math.inf
    """The fastest change that lasts for decades, in metres a year."""
    least_range: float = 0.0
    """The least that a record of decades varies by, in metres."""
    least_outlier: float = math.inf
    """A mean that is no further than this from its neighbours is never an outlier. A ratio, if `in_percent`."""
    headings: str = ""
    """What tables call it, parted by `|`."""


# Not pydantic, whose import each job that reads a model would pay for.
_READ: dict[Any, Callable[[str], Any]] = {float: float, bool: {"yes": True, "no": False}.__getitem__}
_KNOWN = [
    Variable(**{name: _READ.get(Variable.__annotations__[name], str)(cell) for name, cell in row.items() if cell})
    for row in rows(__file__)
]
VARIABLES = {each.name: each for each in _KNOWN}
_HEADINGS = {bare(name): each.name for each in _KNOWN for name in (each.name, *each.headings.split("|")) if name}


def variable(name: str) -> Variable:
    return VARIABLES.get(name) or Variable(name, name)


def variable_called(heading: str) -> str | None:
    """
    >>> variable_called("Tave (°C)"), variable_called("value")
    ('tas', None)
    """
    return _HEADINGS.get(bare(heading))
