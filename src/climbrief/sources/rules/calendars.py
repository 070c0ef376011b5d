"""CF time values to numbered days, and those to months. cftime knows the calendars, and is asked once a month."""

import re
import warnings
from datetime import timedelta
from functools import cache

import cftime
import numpy as np
from numpy.typing import ArrayLike

from climbrief.common.arrays import Floats
from climbrief.errors import InputError, suggest
from climbrief.sources.series import Steps

_CALENDARS = ("standard", "gregorian", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day")
_SPELLINGS = {"no_leap": "noleap", "365_day": "noleap", "365": "noleap", "366_day": "all_leap", "360": "360_day"}
_SECONDS = {
    "week": 604800, "day|d": 86400, "hour|hr|h": 3600, "minute|min": 60, "second|sec|s": 1,
    "millisec(ond)?|ms(ec)?": 1e-3, "microsec(ond)?|us": 1e-6, "nanosecond|ns": 1e-9,
}  # fmt: skip
_SINCE = re.compile(r"(?P<unit>\w+)\s+since\s+(?P<year>-?\d{1,4})(?P<month>-\d\d?)?(?P<day>-\d\d?)?(?P<clock>\D.*)?")
_ZONE = re.compile(r"(?<=\d) ?[+-]\d\d?(:?\d\d)?$")
_LARGEST_TIME = 9e18
"""Just short of the 64-bit integers that stand for a missing time."""
_FURTHEST_YEAR = 20_000


def calendar_named(name: str | None) -> str:
    key = (name or "standard").strip().lower().replace("-", "_").replace("days", "day")
    if _SPELLINGS.get(key, key) not in _CALENDARS:
        raise InputError(f"the calendar '{name}' is unknown. {suggest(key, _CALENDARS)}")
    return _SPELLINGS.get(key, key)


@cache
def _month_starts(first_year: int, last_year: int, calendar: str) -> Steps:
    months = (divmod(month, 12) for month in range(12 * first_year, 12 * last_year + 13))
    with warnings.catch_warnings(action="ignore"):  # Control runs start in the year 0, which CF frowns on.
        dates = (cftime.datetime(year, month + 1, 1, calendar=calendar, has_year_zero=True) for year, month in months)
        return np.array([date.toordinal() for date in dates])


def month_starts(months: Steps, calendar: str) -> Steps:
    """The number of the first day of each month, given as 12 * year + month - 1."""
    first, last = int(months.min()) // 12, int(months.max()) // 12
    if max(-first, last) > _FURTHEST_YEAR:
        raise InputError(f"its times fall beyond the year {_FURTHEST_YEAR}. Correct the time units.")
    return _month_starts(first, last, calendar)[months - 12 * first]


def month_lengths(months: ArrayLike, calendar: str = "standard") -> Floats:
    """
    >>> month_lengths([2000 * 12 + 1, 2100 * 12 + 1]).tolist()
    [29.0, 28.0]
    """
    starts = month_starts(np.add.outer([0, 1], np.asarray(months, np.int64)), calendar)
    return np.asarray(starts[1] - starts[0], np.float64)


def locate(days: Floats, calendar: str) -> tuple[Steps, Floats]:
    """The month of each numbered day, and the days into it."""
    # Midnight, stored in floating point, can come out a moment early.
    days = np.round(days, 4)
    origin, later = _month_starts(2000, 2004, calendar)[[0, 48]]
    ends = (2000 + (np.array([days.min(), days.max()]) - origin) * 4 / (later - origin)).clip(-1e5, 1e5)
    months = np.arange(12 * (int(ends[0]) - 2), 12 * (int(ends[1]) + 2))
    starts = month_starts(months, calendar)
    found = np.searchsorted(starts, days, side="right") - 1
    return months[found], days - starts[found]


def is_complete(values: Floats) -> bool:
    return values.size > 0 and bool((np.abs(values) < _LARGEST_TIME).all())


def day_numbers(values: Floats, units: str, calendar: str) -> Floats:
    text, whole = units.strip().lower(), np.floor(values).astype(np.int64)
    if text == "day as %y%m%d.%f":
        return np.maximum(values % 100 - 1, 0) + month_starts(whole // 10_000 * 12 + whole // 100 % 100 - 1, calendar)
    if text == "month as %y%m.%f":
        return _from_months(whole // 100 * 12 + whole % 100 - 1 + values % 1, calendar)
    if re.fullmatch(r"(decimal[ _])?years?( a\.?d\.?| as %y\.%f)?", text):
        return _from_months(12 * values, calendar)
    unreadable = InputError(f"its time units, '{units}', cannot be read. Write them as 'days since 1850-01-01'.")
    if not (since := _SINCE.fullmatch(text)):
        raise unreadable
    date, clock = f"{since['year']}{since['month'] or '-1'}{since['day'] or '-1'}", (since["clock"] or "").upper()
    try:
        local, universal = _origin(date + _ZONE.sub("", "0" + clock)[1:], calendar), _origin(date + clock, calendar)
    except ValueError:
        raise unreadable from None
    for spellings, seconds in _SECONDS.items():
        if re.fullmatch(f"({spellings})s?", since["unit"]):
            # A month that begins at local midnight must not fall into the month before by a change of zone.
            elapsed = values * (seconds / 86400)
            return elapsed + (universal if (np.round(elapsed + local, 4) % 1).any() else local)
    if unit := re.fullmatch(r"(month|(?:common_)?year)s?", since["unit"]):
        [month], [day] = locate(np.array([local]), calendar)
        elapsed = values * (1 if unit[1] == "month" else 12)
        # Counted from mid-month, half a month could fall on either side of a month's end.
        if day < 1 or np.allclose(elapsed, np.round(elapsed), rtol=0, atol=0.01):
            return _from_months(month + elapsed + day / 31, calendar)
    raise unreadable


@cache
def _origin(date: str, calendar: str) -> float:
    with warnings.catch_warnings(action="ignore"):
        origin = cftime.num2date(0, f"days since {date}", calendar, has_year_zero=True)
        return float(origin.toordinal() + (origin - origin.replace(hour=0, minute=0, second=0)) / timedelta(1))


def _from_months(months: Floats, calendar: str) -> Floats:
    # Twelfths of a year are often printed to two or three places, and so fall just short of their month.
    nearest = np.round(months)
    months = np.where(np.abs(months - nearest) < 0.05, nearest, months)
    whole = np.floor(months).astype(np.int64)
    return month_starts(whole, calendar) + (months - whole) * month_lengths(whole, calendar)
