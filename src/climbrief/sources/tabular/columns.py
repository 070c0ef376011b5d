"""A table as series: down its columns, across columns of months, or across columns of years."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from climbrief.config.series import Layout
from climbrief.errors import InputError, concerning, listed
from climbrief.facts import units
from climbrief.facts.headings import BRACKETED, bare, means, words
from climbrief.facts.variables import variable_called
from climbrief.periods import WHOLE_YEAR
from climbrief.sources.rules.stamps import from_moments
from climbrief.sources.rules.values import Wanted, series_of
from climbrief.sources.series import Series
from climbrief.sources.tabular.dates import MONTHS, is_date, moment, to_moment
from climbrief.sources.tabular.holders import selected
from climbrief.sources.tabular.table import Table, read

VALUE = "value"
_MONTH_COLUMN = re.compile(rf"(?P<stem>.*?) ?(?:(?<![a-z])(?P<name>{'|'.join(MONTHS)})|(?<!\d)(?P<number>\d\d?))")
# A part year is published with a wider uncertainty than the whole years before it.
_WIDENING = 1.25


class TableHolder:
    """`labels` are columns of labels though they may hold numbers. With `numbered_months`, 1 to 12 head months."""

    setting = "column"
    gridded, time = False, ""

    def __init__(self, path: Path, layout: Layout, *, labels: Collection[str] = (), numbered_months: bool) -> None:
        table = read(path, sheet=layout.sheet, decimal=layout.decimal, missing=layout.missing)
        self.held = {column: table.text(column) for column in table.columns}
        self.name, self.provider = table.name, table.provider
        self.attributes: dict[str, str] = {}
        self._last_year = getattr(layout, "last_year", None)
        self._clock = _clock(table, layout.time)
        wanted = {table.find(name) for name in (*labels, *layout.select)}
        rest = [column for column in table.columns if column not in self._clock.values()]
        self.label_names = [
            column
            for column in rest
            if column in wanted
            or column in table.provider.packed
            or means(column, "scenario", "model", "member", "unit")
            or not table.holds_numbers(column)
        ]
        numeric = [column for column in rest if column not in self.label_names]
        self._across = _months(numeric, numbered=numbered_months) if self._clock else {VALUE: _years(numeric)}
        spread = {column for columns in self._across.values() for column in columns}
        single = [column for column in numeric if column not in spread and not _numbers_the_rows(table, column)]
        self.candidates = [*self._across, *single]
        self._table = table.where(selected(self.name, self.held, layout.select, len(table.cells)))
        self._moments = _moments(self._table, self._clock)

    def series(self, candidate: str, wanted: Wanted, by: Sequence[str] = ()) -> list[Series]:
        table = self._table
        across = self._across.get(candidate, {candidate: 0.0})
        values = table.numbers_across(list(across))
        by_month = "month" in self._clock and "day" not in self._clock
        moments = self._moments[:, None]
        if candidate in self._across:
            moments, by_month = np.floor(moments) + list(across.values()), bool(self._clock)
        unit_columns = [column for column in self.label_names if means(column, "unit")][:1]
        keys = [*by, *unit_columns]
        groups = table.cells.groupby(keys, sort=False).indices if keys else {(): np.arange(len(values))}
        loose = [column for column in self.label_names if column not in keys]
        found = []
        for rows in groups.values():
            labels = {key: table.text(key)[rows[0]] for key in keys if len(rows)}
            stated = labels.pop(unit_columns[0], None) if unit_columns else None
            stated = stated or _unit_in(next(iter(across))) or self.provider.units or _unit_above(table)
            if np.isfinite(values[rows]).any():
                with concerning(f"'{self.name}'"):
                    dates = from_moments(moments[rows].ravel(), by_month=by_month)
                    series = series_of(dates, values[rows].ravel(), stated, "sum", wanted)
                varying = {name: cells[0] for name in loose if len(set(cells := table.text(name)[rows])) > 1}
                series = replace(series, labels=labels, varying=varying)
                for year, cause in self._part_years().items():
                    series = series.without((series.years == year) & (year != self._last_year), cause)
                found.append(series)
        return found

    def _part_years(self) -> dict[int, str]:
        table, years = self._table, self._moments.astype(int)
        if len(set(years)) < len(years):
            return {}
        marked: dict[int, str] = {}
        for column, flag in self.provider.incomplete.items():
            flagged = [cell.lower() == flag for cell in table.text(column)]
            marked |= dict.fromkeys(years[flagged].tolist(), "the provider flags it as incomplete")
        for column in self._meaning("count"):
            counts = table.numbers(column)
            marked |= dict.fromkeys(
                years[counts < np.nanmax(counts)].tolist(), f"'{column}' shows that it lacks months"
            )
        lower, upper, spread = self._meaning("lower"), self._meaning("upper"), self._meaning("spread")
        if len(years) > 5 and ((lower and upper) or spread):
            widths = table.numbers(upper[0]) - table.numbers(lower[0]) if lower and upper else table.numbers(spread[0])
            *before, last = widths[np.argsort(years)][-6:]
            if last > _WIDENING * max(before):
                marked[int(years.max())] = "its uncertainty is much wider than in the years before, as for a part year"
        return marked

    def _meaning(self, role: str) -> list[str]:
        return [column for column in self.candidates if means(column, role) and column not in self._across]


def _clock(table: Table, chosen: str | None) -> dict[str, str]:
    """The columns that give each row's time. Empty where the years head the columns."""
    found = {
        role: columns[0]
        for role in ("time", "year", "month", "day")
        if (columns := [column for column in table.columns if means(column, role)])
    }
    if "month" in found and _is_no_month(table, found):
        del found["month"]
    if chosen:
        column = table.require(chosen)
        found = {role: name for role, name in found.items() if name != column} | {"year": column}
    if "month" in found and not found.keys() & {"year", "time"}:
        return {"time": found["month"]}
    if found.keys() & {"year", "time"}:
        return found
    if sum(map(_is_year, table.columns)) > 1:
        return {}
    for column in table.columns:
        if all(map(_is_year, table.text(column)[:3])):
            return found | {"year": column}
    raise InputError(
        f"'{table.name}' has no column of years or dates among {listed(table.columns)}. Name it, as in 'time: year'."
    )


def _is_no_month(table: Table, clock: dict[str, str]) -> bool:
    """Whether the column called so holds a count of months, or millimetres, and not the month."""
    return bare(clock["month"]) in ("months", "mm") and "year" in clock and table.cells[clock["year"]].is_unique


def _is_year(cell: str) -> bool:
    cell = cell.lstrip("XY")
    return is_date(cell) and 1600 <= to_moment(cell, day_first=None) <= 2500


def _moments(table: Table, clock: dict[str, str]) -> NDArray[np.float64]:
    if not clock:
        return np.zeros(len(table.cells))
    moments = table.moments(clock.get("year") or clock["time"])
    if "month" in clock and not np.any(moments % 1):
        problem = "is not a month. Write it as 7 or Jul."
        months = table.parsed(clock["month"], lambda cell: moment(0, MONTHS.get(words(cell)) or _whole(cell)), problem)
        if "day" not in clock:
            return moments + months
        days = table.parsed(clock["day"], lambda cell: moment(0, 1, _whole(cell)), "is not a day. Write it as 1 to 31.")
        return moments + np.floor(12 * months) / 12 + days
    if (
        clock.keys() >= {"time", "year"}
        and not np.any(moments % 1)
        and all(map(_is_year, table.text(clock["time"])[:3]))
    ):
        return table.moments(clock["time"])
    return moments


def _whole(cell: str) -> int:
    return int(re.sub(r"[.,]0*$", "", cell))


def _months(columns: list[str], *, numbered: bool) -> dict[str, dict[str, float]]:
    """Columns that are the months of one quantity, by the rest of their name, with each month's place in the year."""
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for column in columns:
        found = _MONTH_COLUMN.fullmatch(bare(column))
        if found and (found["name"] or numbered):
            stem = column[: len(found["stem"])] or VALUE
            families[stem][column] = MONTHS[found["name"]] if found["name"] else int(found["number"])
    return {
        stem: {column: moment(0, month) for column, month in months.items()}
        for stem, months in families.items()
        if sorted(months.values()) == list(WHOLE_YEAR)
        or (len(months) > 1 and all(bare(name) in MONTHS for name in months))
    }


def _years(columns: list[str]) -> dict[str, float]:
    return {column: to_moment(column.lstrip("XY"), day_first=None) for column in columns if _is_year(column)}


def _numbers_the_rows(table: Table, column: str) -> bool:
    """The index that pandas and R write without a heading."""
    unnamed = column == table.columns[0] and (column in ("column 1", "X") or means(column, "aside"))
    return unnamed and all(cell.isdigit() for cell in table.text(column))


def _unit_in(heading: str) -> str | None:
    """The unit in `Anomaly (deg C)`, `level_mm` or `temp_F`, but not in a name such as `model_F` or `GCM3_MM`."""
    remarks = [part for remark in BRACKETED.findall(heading) for part in (remark, *re.split(r"[,;]", remark))]
    for cut in re.finditer(r"^|[ _,]+", heading):
        stem, ending = heading[: cut.start()], heading[cut.end() :]
        ends_a_model_name = len(ending) == 1 or (ending.isupper() and re.search(r"\d", stem))
        if not ends_a_model_name or variable_called(stem) or means(stem, "value"):
            remarks.append(ending)
    return next((text for text in remarks if units.known(text)), None)


def _unit_above(table: Table) -> str | None:
    stated = (found[1] for line in table.preamble if (found := re.match(r"units?\b[\s:=]*(.+)", line, re.IGNORECASE)))
    return next((text for text in stated if units.known(text)), None)
