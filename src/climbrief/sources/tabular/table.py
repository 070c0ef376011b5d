"""Rows of cells to a table: its header and body found among titles, comments and footnotes."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from climbrief.errors import InputError, suggest
from climbrief.facts.headings import named
from climbrief.facts.providers import UNKNOWN, Provider, recognise
from climbrief.files import StrPath
from climbrief.sources.rules.missing import without_codes
from climbrief.sources.tabular.cells import SAMPLE, SPACES, Cells, check_cells, read_cells
from climbrief.sources.tabular.dates import day_comes_first, to_moment, unrounded
from climbrief.sources.tabular.header import divide, width_of
from climbrief.sources.tabular.numbers import decimal_mark, is_missing, to_number

_NUMERIC = re.compile(r"\W{0,2}\d")


@dataclass(frozen=True)
class Table:
    name: str
    """The file's."""
    cells: pd.DataFrame
    """Text, by line number. Columns without a name are called `column 1` and so on."""
    preamble: list[str]
    """The titles and comments above it."""
    provider: Provider
    separator: str | None
    decimal: str | None
    missing: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, name: str) -> str | None:
        return named(name, self.columns)

    def require(self, name: str) -> str:
        """The column that `name` means, whatever its case."""
        if found := self.find(name):
            return found
        raise InputError(f"'{self.name}' has no column '{name}'. {suggest(name, self.columns)}")

    def where(self, kept: NDArray[np.bool_]) -> Self:
        return replace(self, cells=self.cells[kept])

    def text(self, column: str) -> NDArray[np.object_]:
        return self.cells[column].to_numpy()

    def holds_numbers(self, column: str) -> bool:
        """Whether a column is meant to, typing errors aside."""
        filled = list(islice((cell for cell in self.text(column) if not self._absent(cell)), SAMPLE))
        return bool(filled) and 2 * sum(bool(_NUMERIC.match(cell)) for cell in filled) >= len(filled)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where a value is missing."""
        return self.numbers_across([column])[:, 0]

    def numbers_across(self, columns: list[str]) -> NDArray[np.float64]:
        """By row and column, for columns that hold one quantity."""
        mark = self._decimal_mark(columns)
        problem = f"is not a number with '{mark}' for decimals. Correct it, or list it under 'missing'."

        def parse(cell: str) -> float:
            return np.nan if cell in self.missing else to_number(cell, mark)

        return without_codes(np.column_stack([self.parsed(column, parse, problem) for column in columns]), self.missing)

    def moments(self, column: str) -> NDArray[np.float64]:
        """Years or dates, as decimal years."""
        distinct = list(pd.unique(self.text(column)))
        day_first = day_comes_first(distinct)
        if day_first is None:
            raise self.fault(column, distinct[0], "may have the day or the month first. Write dates as 2000-12-31.")
        problem = "is not a year or a date. Write it as 2000, 2000-12 or 2000-12-31."
        return unrounded(self.parsed(column, lambda cell: to_moment(cell, day_first=day_first), problem), distinct)

    def parsed(self, column: str, parse: Callable[[str], float], problem: str) -> NDArray[np.float64]:
        """Each cell through `parse`, whose ValueError becomes a message with the line."""
        codes, distinct = pd.factorize(self.text(column))
        values = np.empty(len(distinct))
        for index, cell in enumerate(distinct):
            try:
                values[index] = parse(cell)
            except ValueError:
                raise self.fault(column, cell, problem) from None
        return values[codes]

    def fault(self, column: str, cell: str, problem: str) -> InputError:
        line = self.cells.index[self.text(column) == cell][0]
        shown = f"'{cell[:60]}'" if cell else "the empty cell"
        return InputError(f"'{self.name}', line {line}: {shown} under '{column}' {problem}")

    def _absent(self, cell: str) -> bool:
        return is_missing(cell) or cell in self.missing

    def _decimal_mark(self, columns: list[str]) -> str:
        for cells in (self.cells[columns], self.cells.head(SAMPLE)):
            if mark := self.decimal or decimal_mark(pd.unique(cells.to_numpy().ravel()), self.separator):
                return mark
        column, cell = next((column, cell) for column in columns for cell in self.text(column) if "," in cell)
        raise self.fault(column, cell, "has a comma for decimals or for thousands. Set 'decimal' to ',' or '.'.")


def read(
    path: StrPath, *, sheet: str | None = None, decimal: str | None = None, missing: Collection[str] = ()
) -> Table:
    """The table in a text file or an xlsx workbook."""
    file = Path(path)
    cells = read_cells(file, sheet)
    parts = divide(file.name, cells)
    provider = recognise(_opening(cells), file.name)
    if provider.header and len(provider.header) != max(map(width_of, parts.body.values())):
        provider = UNKNOWN
    frame = _frame(file, provider.header or parts.header, parts.body, aligned=cells.separator == SPACES)
    if provider.packed:
        code = frame.pop(frame.columns[0]).str.zfill(sum(provider.packed.values()))
        for (name, width), end in zip(provider.packed.items(), accumulate(provider.packed.values()), strict=True):
            frame[name] = code.str[end - width : end].astype(object)
    return Table(file.name, frame, parts.preamble, provider, cells.separator, decimal, (*missing, *provider.missing))


def _opening(cells: Cells) -> str:
    lines = sorted([*islice(cells.rows.items(), 100), *islice(cells.comments.items(), 100)])
    texts = (re.sub(r"(?<=\d),(?=\d)", ".", " ".join(row)[:1000]) for _, row in lines)
    return "\n".join(" ".join(text.replace(",", " ").split()) for text in texts)


def _frame(file: Path, header: list[str], body: dict[int, list[str]], *, aligned: bool) -> pd.DataFrame:
    widths = Counter(map(len, body.values()))
    width = len(header) or widths.most_common(1)[0][0]
    check_cells(file, width * len(body))
    last = next(reversed(body))
    if set(widths) != {width}:
        for line, row in body.items():
            # Where only spaces part the cells, there is no telling which one is absent.
            if width_of(row) > width or (aligned and len(row) < width and line != last):
                raise InputError(
                    f"'{file.name}', line {line}: found {width_of(row)} cells, and the table has {width} columns. "
                    "Give each column a heading and each row a cell for it; put numbers with commas in quotes."
                )
            body[line] = row[:width] + [""] * (width - len(row))
    names = [name or f"column {number}" for number, name in enumerate(header or [""] * width, start=1)]
    frame = pd.DataFrame(np.array(list(body.values()), dtype=object), index=list(body), columns=names, dtype=object)
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"'{file.name}' has two columns called '{twice[0]}'. Rename or remove one.")
    unused = [name for at, name in enumerate(names) if not (header and header[at]) and not any(frame[name])]
    return frame.drop(columns=unused)
