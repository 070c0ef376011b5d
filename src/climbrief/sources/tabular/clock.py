"""Which columns of a table give the time of its rows."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from climbrief.errors import InputError, listed
from climbrief.facts.headings import MONTHS, bare, means, words
from climbrief.sources.tabular.dates import is_date, moment, to_moment
from climbrief.sources.tabular.table import Table


def find_clock(table: Table, time: str | None, value: str | None, labels: Collection[str]) -> dict[str, str]:
    """By `time`, `year`, `month` and `day`; empty where years head the columns. `time` and `value` are the user's."""
    columns = [column for column in table.columns if column != value]
    clock = {
        role: found[0]
        for role in ("time", "year", "month", "day")
        if (found := [column for column in columns if means(column, role)])
    }
    if time:
        chosen = table.require(time)
        clock = {role: column for role, column in clock.items() if column != chosen} | {"year": chosen}
    if not clock.keys() & {"year", "time"}:
        dated = [column for column in columns if all(map(is_year, table.cells[column][:3]))]
        if "month" in clock and (clock["month"] in dated or not dated):
            return {"time": clock["month"]}
        if sum(map(is_year, table.columns)) > 1:
            return {}
        if not dated:
            raise InputError(
                f"'{table.name}' has no column of years or dates among {listed(table.columns)}. "
                "Give it one; if one of these holds years, name it with 'time'."
            )
        clock["year"] = dated[0]
    for role in ("day", "month"):
        if role in clock and _is_a_quantity(table, clock, role, labels):
            del clock[role]
    return clock


def _is_a_quantity(table: Table, clock: dict[str, str], role: str, labels: Collection[str]) -> bool:
    """Whether the column called so holds values, such as a count of days or millimetres, and not part of the date."""
    column, taken = clock[role], {*clock.values(), *labels}
    others = [name for name in table.columns if name not in taken and not means(name, "aside")]
    if not others and not any(means(name, "value") for name in labels):
        return table.holds_numbers(column)
    if bare(column) not in ("days", "months", "mm") or set(table.text(column)) <= {"28", "29", "30", "31"}:
        return False
    if role == "day" and any(means(name, "value") for name in others):
        return False
    coarser = taken - {column, clock.get("day")}
    return (role == "day" and "month" not in clock) or not table.cells.duplicated(list(coarser)).any()


def is_year(cell: str) -> bool:
    cell = cell.lstrip("XY")
    return is_date(cell) and 1600 <= to_moment(cell, day_first=None) <= 2500


def row_moments(table: Table, clock: dict[str, str]) -> NDArray[np.float64]:
    if not clock:
        return np.zeros(len(table.cells))
    moments = table.moments(clock.get("year") or clock["time"])
    if np.any(moments % 1):
        return moments
    if "month" in clock:
        problem = "is not a month. Write it as 7 or Jul."
        months = table.parsed(clock["month"], lambda cell: moment(0, MONTHS.get(words(cell)) or _whole(cell)), problem)
        if "day" not in clock:
            return moments + months
        days = table.parsed(clock["day"], lambda cell: moment(0, 1, _whole(cell)), "is not a day. Write it as 1 to 31.")
        return moments + np.floor(12 * months) / 12 + days
    if clock.keys() >= {"time", "year"} and all(map(is_year, table.text(clock["time"])[:3])):
        return table.moments(clock["time"])
    return moments


def _whole(cell: str) -> int:
    if (number := float(cell.replace(",", "."))) % 1:
        raise ValueError(cell)
    return int(number)
