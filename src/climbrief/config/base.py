"""The kinds of value that settings share, in the spellings that people type."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainSerializer,
    PlainValidator,
    Tag,
    ValidationError,
    model_validator,
)

from climbrief.common.periods import WHOLE_YEAR, Period
from climbrief.errors import InputError, suggest
from climbrief.facts.headings import MONTHS, run_of_months, season_of_initials
from climbrief.facts.scenarios import canonical
from climbrief.facts.units import Amount
from climbrief.facts.variables import VARIABLES

T = TypeVar("T")


class UnknownKeys(ValueError):
    def __init__(self, keys: Iterable[str], known: Iterable[str], where: str = "here") -> None:
        super().__init__(" ".join(f"{key!r} is not a setting {where}. {suggest(key, known)}" for key in keys))


class Settings(BaseModel):
    """A group of settings. The docstring under each field is its entry in docs/settings.md."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
    lone_file: ClassVar[str | None] = None
    """The setting that is meant where a path or a URL stands in place of the group."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if cls.lone_file and isinstance(given, str):
            return {cls.lone_file: given}
        if not isinstance(given, dict):
            return {} if given is None else given
        settings = by_usual_key(given)
        if cls.lone_file and "url" in settings and cls.lone_file not in settings:
            settings[cls.lone_file] = {key: settings.pop(key) for key in Remote.model_fields if key in settings}
        if not settings.keys() <= cls.model_fields.keys():
            raise cls._unknown_keys(settings)
        check_given_once(given)
        return settings

    @classmethod
    def _unknown_keys(cls, settings: dict[str, Any]) -> ValidationError:
        """At this level and below. Other faults wait, since they may only follow from these."""
        faults: list[Any] = [
            {"type": "value_error", "input": key, "ctx": {"error": UnknownKeys([key], cls.model_fields)}}
            for key in settings
            if key not in cls.model_fields
        ]
        try:
            cls.model_validate({key: value for key, value in settings.items() if key in cls.model_fields})
        except ValidationError as below:
            faults += unknown_keys_in(below)
        return ValidationError.from_exception_data(cls.__name__, faults)


def unknown_keys_in(invalid: ValidationError) -> list[Any]:
    return [each for each in invalid.errors() if isinstance(each.get("ctx", {}).get("error"), UnknownKeys)]


def keys_of(given: object) -> list[str]:
    """In their usual spelling."""
    keys = dict(given) if isinstance(given, dict | BaseModel) else {}
    return [str(key).strip().lower().replace("-", "_") for key in keys]


def by_usual_key(given: object) -> dict[str, Any]:
    return dict(zip(keys_of(given), given.values(), strict=True)) if isinstance(given, dict) else {}


def check_given_once(given: object) -> None:
    for key in (keys := keys_of(given)):
        if keys.count(key) > 1:
            raise ValueError(f"'{key}' is given twice. Keep one.")


def by_key(*keys: str, otherwise: str) -> Discriminator:
    """Tell the members of a union apart by which key a value has. Tag each as `<key>`; messages omit tags."""

    def tag(value: object) -> str | None:
        found = set(keys) & set(keys_of(value))
        return f"<{found.pop()}>" if len(found) == 1 else None

    return Discriminator(tag, custom_error_type="no_such_form", custom_error_message=otherwise)


def _listed(given: object) -> Sequence[object]:
    return given if isinstance(given, list | tuple) else [] if given is None else [given]


def _text(change: Callable[[str], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: change(value) if isinstance(value, str) else value)


Lowercase = _text(lambda text: text.strip().lower())
Fraction = Annotated[float, _text(lambda text: float(text[:-1]) / 100 if text.endswith("%") else text)]
OneOrMore = Annotated[list[T], BeforeValidator(_listed)]
LocalPath = Annotated[Path, AfterValidator(Path.expanduser)]


def _amount(given: object) -> Amount:
    text = str(given).strip().replace("\N{MINUS SIGN}", "-")
    found = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*((?:[^\W\d]|[%°˚℃℉]).*)?", text)
    if not found or not math.isfinite(value := float(found[1])):
        raise ValueError(f"'{given}' is not a number, or a number and its unit. Write it like 1.5 or 1.5 ft.")
    return Amount(value, found[2] or "")


WithUnit = Annotated[Amount, PlainValidator(_amount), PlainSerializer(str)]
"""A number that may carry its unit: `32 degC`."""


def as_change(given: object, unit: str) -> float:
    """What `WithUnit` takes, as a difference in `unit`."""
    try:
        return _amount(given).change(unit)
    except InputError as fault:
        raise ValueError(str(fault)) from None


def change_in(unit: str) -> BeforeValidator:
    """For a setting whose unit is fixed: `Annotated[float, change_in("m")]` takes `0.3` or `1 ft`."""
    return BeforeValidator(lambda given: as_change(given, unit))


def changes_in(unit: str, given: Any, *keys: str) -> Any:
    """A group of settings, or a list of groups, with these keys as differences in a unit that only its owner knows."""
    if isinstance(given, list):
        return [changes_in(unit, each, *keys) for each in given]
    if not isinstance(given, dict):
        return given
    pairs = zip(given.items(), keys_of(given), strict=True)
    return {typed: as_change(value, unit) if key in keys else value for (typed, value), key in pairs}


def counted_in(*spellings: str) -> BeforeValidator:
    """For a number that can have only one unit, which may be written out: `20 years`."""

    def bare(text: str) -> float:
        if (amount := _amount(text)).unit.lower() not in ("", *spellings):
            raise ValueError(f"'{text}' is not in {spellings[0]}. Write it like '{amount.value:g} {spellings[0]}'.")
        return amount.value

    return _text(bare)


InYears = counted_in("years", "year", "yrs", "yr", "y", "a")
InDegrees = counted_in("degrees", "degree", "deg", "°")


class Remote(Settings):
    """A file to download, wherever a path may stand."""

    url: str = Field(pattern=r"^https?://")
    """Where it is published."""
    sha256: Annotated[str, Lowercase] = Field(pattern=r"^[0-9a-f]{64}$")
    """Its checksum."""


# The workflow checks that every `Path` in a study exists and tracks it. Jobs get paths only: see `workflow.plan`.
File = Annotated[
    Annotated[LocalPath, Tag("<path>")] | Annotated[Remote, Tag("<url>")],
    Discriminator(lambda value: "<url>" if isinstance(value, dict | Remote) else "<path>"),
]


def local(file: Path | Remote) -> Path:
    """The path of a file in a job, by which time any download has been made."""
    assert isinstance(file, Path), "the workflow replaces each URL with its download"
    return file


def _years(value: Any) -> Period:
    years = re.split(r"\s*(?:-|–|to|,)\s*", ",".join(map(str, _listed(value))).strip())
    if len(years) not in (1, 2) or not all(re.fullmatch(r"\d{4}", year) for year in years):
        raise ValueError(f"{value} is not a year or a period. Write it as 2050 or [2081, 2100].")
    first, last = int(years[0]), int(years[-1])
    if first > last:
        raise ValueError(f"the period runs backwards. Write it as [{last}, {first}].")
    return Period(first, last)


Years = Annotated[Period, BeforeValidator(_years)]


_MONTH_NUMBERS = MONTHS | {f"{month:0{width}}": month for month in WHOLE_YEAR for width in (1, 2)}


def _months(value: Any) -> tuple[int, ...]:
    text = str(value).strip().lower()
    if text in ("annual", "ann", "year"):
        return WHOLE_YEAR
    if len(text) > 1 and (season := season_of_initials(text)):
        return season
    names = [str(name).strip().lower() for name in _listed(value)]
    if not names or not set(names) <= set(_MONTH_NUMBERS):
        raise ValueError(f"'{value}' is not a season. Use annual, initials such as DJF, or months such as [6, 7, 8].")
    months = tuple(_MONTH_NUMBERS[name] for name in names)
    # [1, 2, 12] is winter, not two ends of one year.
    starts = [month for month in months if (month - 2) % 12 + 1 not in months]
    if len(starts) == 1 and len(set(months)) == len(months):
        return run_of_months(starts[0], len(months))
    if sum((later - earlier) % 12 or 12 for earlier, later in pairwise(months)) > 11:
        raise ValueError(f"{value} spans more than a year. List each month once, in the order that they come.")
    return months


Season = Annotated[tuple[int, ...], BeforeValidator(_months)]
ScenarioName = Annotated[str, _text(canonical)]


def _variable_name(text: str) -> str:
    known = re.sub(r"[\s-]", "_", text.strip().lower())
    return known if known in VARIABLES else text.strip()


VariableName = Annotated[str, _text(_variable_name), Field(pattern=r"^[A-Za-z]\w*$")]
