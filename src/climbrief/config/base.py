"""The kinds of value that settings share, in the spellings that people type."""

import calendar
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from climbrief.common.periods import WHOLE_YEAR, Period
from climbrief.errors import suggest
from climbrief.facts.scenarios import canonical
from climbrief.facts.variables import VARIABLES

T = TypeVar("T")


class Settings(BaseModel):
    """A group of settings. The docstring under each field is its entry in docs/settings.md."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = [str(key).strip().lower().replace("-", "_") for key in given]
        for key in keys:
            if key not in cls.model_fields:
                raise ValueError(f"'{key}' is not a setting here. {suggest(key, cls.model_fields)}")
            if keys.count(key) > 1:
                raise ValueError(f"'{key}' is given twice. Keep one.")
        return dict(zip(keys, given.values(), strict=True))


def by_key(*keys: str, otherwise: str) -> Discriminator:
    """Tell the members of a union apart by which key a value has. Tag each as `<key>`; messages omit tags."""

    def tag(value: Any) -> str | None:
        given = dict(value) if isinstance(value, dict | BaseModel) else {}
        found = [key for key in keys if key in {str(name).lower() for name in given}]
        return f"<{found[0]}>" if len(found) == 1 else None

    return Discriminator(tag, custom_error_type="no_such_form", custom_error_message=otherwise)


def _text(change: Callable[[str], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: change(value) if isinstance(value, str) else value)


Lowercase = _text(lambda text: text.strip().lower())
Fraction = Annotated[float, _text(lambda text: float(text[:-1]) / 100 if text.endswith("%") else text)]
OneOrMore = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])]


class Remote(Settings):
    """A file to download, wherever a path may stand."""

    url: str = Field(pattern=r"^https?://")
    """Where it is published."""
    sha256: Annotated[str, Lowercase] = Field(pattern=r"^[0-9a-f]{64}$")
    """Its checksum."""


# The workflow checks that every `Path` in a study exists and tracks it. Jobs get paths only: see `workflow.plan`.
File = Annotated[
    Annotated[Path, AfterValidator(Path.expanduser), Tag("<path>")] | Annotated[Remote, Tag("<url>")],
    Discriminator(lambda value: "<url>" if isinstance(value, dict | Remote) else "<path>"),
]


def local(file: Path | Remote) -> Path:
    """The path of a file in a job, by which time any download has been made."""
    assert isinstance(file, Path), "the workflow replaces each URL with its download"
    return file


def _years(value: Any) -> Period:
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    years = re.split(r"\s*(?:-|–|to|,)\s*", text.strip())
    if len(years) not in (1, 2) or not all(re.fullmatch(r"\d{4}", year) for year in years):
        raise ValueError(f"{value} is not a year or a period. Write it as 2050 or [2081, 2100].")
    first, last = int(years[0]), int(years[-1])
    if first > last:
        raise ValueError(f"the period runs backwards. Write it as [{last}, {first}].")
    return Period(first, last)


Years = Annotated[Period, BeforeValidator(_years)]


_MONTH_NUMBERS = {
    name.lower(): month
    for month in WHOLE_YEAR
    for name in (str(month), f"{month:02}", calendar.month_abbr[month], calendar.month_name[month])
}


def _months(value: Any) -> tuple[int, ...]:
    text = str(value).strip().lower()
    if text in ("annual", "ann", "year"):
        return WHOLE_YEAR
    start = ("jfmamjjasond" * 2).find(text)
    if start >= 0 and 2 <= len(text) <= 12 and text not in _MONTH_NUMBERS:
        return tuple((start + offset) % 12 + 1 for offset in range(len(text)))
    names = [str(name).strip().lower() for name in (value if isinstance(value, list | tuple) else [value])]
    if not names or not set(names) <= set(_MONTH_NUMBERS):
        raise ValueError(f"'{value}' is not a season. Use annual, initials such as DJF, or months such as [6, 7, 8].")
    months = tuple(_MONTH_NUMBERS[name] for name in names)
    # [1, 2, 12] is winter, not two ends of one year.
    starts = [month for month in months if (month - 2) % 12 + 1 not in months]
    if len(starts) == 1 and len(set(months)) == len(months):
        return tuple((starts[0] - 1 + offset) % 12 + 1 for offset in range(len(months)))
    if sum((later - earlier) % 12 or 12 for earlier, later in pairwise(months)) > 11:
        raise ValueError(f"{value} spans more than a year. List each month once, in the order that they come.")
    return months


Season = Annotated[tuple[int, ...], BeforeValidator(_months)]
ScenarioName = Annotated[str, _text(canonical)]


def _variable_name(text: str) -> str:
    known = re.sub(r"[\s-]", "_", text.strip().lower())
    return known if known in VARIABLES else text.strip()


VariableName = Annotated[str, _text(_variable_name), Field(pattern=r"^[A-Za-z]\w*$")]
