"""What people call the columns and coordinates of a table."""

import re
from calendar import month_name
from collections.abc import Iterable

from climbrief.facts._rows import rows

_PATTERNS = {row["role"]: re.compile(row["pattern"]) for row in rows(__file__)}
MONTHS = {name[:length].lower(): month for month, name in enumerate(month_name) if name for length in (3, 4, None)}
_SEASONS = ("djf", "mam", "jja", "son")
_SHORT = {"wt": "djf", "sp": "mam", "sm": "jja", "sum": "jja", "at": "son"}
BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


def words(name: str) -> str:
    """A name without its case and punctuation.

    >>> words("Source_ID")
    'source id'
    """
    return " ".join(re.findall(r"[^\W_]+|%", name.lower()))


def bare(name: str) -> str:
    """The same, less any remark in brackets."""
    return words(BRACKETED.sub("", name))


def means(name: str, *roles: str) -> bool:
    """Whether a name is a usual one for any of these roles.

    >>> means("Year (AD)", "year"), means("ensemble_mean", "summary"), means("CanESM5", "summary")
    (True, True, False)
    """
    plain = bare(name)
    return any(_PATTERNS[role].fullmatch(plain) for role in roles)


def season_called(name: str, among: Iterable[str] = ()) -> tuple[int, ...] | None:
    """The months that a heading or label is named for. `sum` is summer only `among` the other seasons.

    >>> season_called("tas_DJF"), season_called("sum"), season_called("sum", ["win", "sum"]), season_called("Jason-3")
    ((12, 1, 2), None, (6, 7, 8), None)
    """
    in_company = any({"win", "wt"} & set(words(other).split()) for other in among)
    if len(ends := bare(name).split()) in (1, 2) and set(ends) <= MONTHS.keys():
        return run_of_months(MONTHS[ends[0]], (MONTHS[ends[-1]] - MONTHS[ends[0]]) % 12 + 1)
    # Fall River and Spring Hill are places.
    if re.search(r"\b(river|hill|creek|lake|park|harbou?r|valley|beach|city)\b", words(name)):
        return None
    for word in words(name).split():
        initials = _SHORT.get(word, word) if in_company else word
        initials = next((season for season in _SEASONS if means(word, season)), initials)
        if 3 <= len(initials) < 12 and initials != "jason" and (season := season_of_initials(initials)):
            return season
    return None


def season_of_initials(initials: str) -> tuple[int, ...] | None:
    first = ("jfmamjjasond" * 2).find(initials) + 1
    return run_of_months(first, len(initials)) if first and len(initials) <= 12 else None


def run_of_months(first: int, count: int) -> tuple[int, ...]:
    return tuple((first - 1 + offset) % 12 + 1 for offset in range(count))


def named(wanted: str, names: Iterable[str]) -> str | None:
    """The name that a user means: as typed, or else the only one alike but for case, punctuation or brackets."""
    names = list(names)
    for form in (str, str.lower, words, bare):
        if len(found := [name for name in names if form(name) == form(wanted)]) == 1:
            return found[0]
    return None
