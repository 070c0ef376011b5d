"""The header and the body of a table, among its titles, comments and footnotes."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from climbrief.errors import InputError
from climbrief.facts.headings import means
from climbrief.sources.tabular.alignment import Alignment
from climbrief.sources.tabular.cells import SAMPLE, SPACES, Cells
from climbrief.sources.tabular.dates import is_date
from climbrief.sources.tabular.numbers import is_number

_LEADING_CELLS = 40


@dataclass(frozen=True)
class Parts:
    header: list[str]
    """Empty if there is none."""
    body: dict[int, list[str]]
    preamble: list[str]
    """The titles and comments above the body."""
    header_line: int


def width_of(row: list[str]) -> int:
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width


def divide(origin: str, cells: Cells) -> Parts:
    rows = cells.rows
    data = {line: _data_in(row) for line, row in islice(rows.items(), SAMPLE) if len(row) > 1}
    tally = Counter(at for found in data.values() for at in found)
    if not tally:
        raise InputError(f"'{origin}' holds no table: no row has a number and a second column. Check the file.")
    # The leftmost column that is numbers all the way down, as a rule the years, tells the body from what is around it.
    anchor = min(at for at, count in tally.items() if 2 * count > max(tally.values()))
    lines = list(islice(rows, SAMPLE))
    anchored = [anchor in data.get(line, ()) for line in lines]
    start = lines[next((at for at in range(len(lines)) if all(anchored[at : at + 3])), anchored.index(True))]
    width = max(width_of(rows[line]) for line in data if start <= line < start + 20 and anchor in data[line])

    top, header = _header(cells, start, width)
    # Files that were pasted together repeat their header and titles.
    top = next((line for line in lines if rows[line] == rows.get(top)), top)
    # Without a header, a first row with a typing error must not pass for a title.
    doubtful = [line for line in data if line < start and len(rows[line]) == width and _mostly_data(rows[line])]
    first = top + 1 if top else min(doubtful, default=start)
    again = {tuple(rows[line]) for line in lines if line < first or (line < start and not _data_in(rows[line]))}
    again.add(tuple(header))
    body = {line: row for line, row in rows.items() if line >= first and tuple(row) not in again}
    for line in [line for line in lines if first <= line < start and not _data_in(rows[line])]:
        remarks = [] if rows[line] == rows.get(top) else rows[line]
        if cells.spaced and 0 < len(remarks) != len(header):
            remarks = Alignment([cells.spaced.get(top, "")]).cells(cells.spaced[line]) or []
        header = _with_remarks(header, remarks)
    while body and _is_footnote(body[next(reversed(body))], anchor):
        body.popitem()
    if not body:
        raise InputError(f"'{origin}' has a header and no rows. Check the file.")
    above = [*islice(rows.items(), SAMPLE), *islice(cells.comments.items(), SAMPLE)]
    return Parts(header, body, [" ".join(row).strip() for line, row in sorted(above) if line < first], top)


def _data_in(row: list[str]) -> list[int]:
    """The positions of the numbers and dates."""
    return [at for at, cell in enumerate(row[:_LEADING_CELLS]) if len(cell) < 40 and (is_number(cell) or is_date(cell))]


def _mostly_data(row: list[str]) -> bool:
    return all(re.match(r"\W?\d", cell) for cell in row[:2])


def _header(cells: Cells, start: int, width: int) -> tuple[int, list[str]]:
    """The last line to fit, by the surest sign that any line shows, and its cells. Line 0 if there is none."""
    above = {line: row for line, row in islice(cells.rows.items(), SAMPLE) if line < start}
    comments = {line: row for line, row in cells.comments.items() if line < start and width_of(row) == width}
    if cells.separator == SPACES:
        # A title's words count as cells here, and so do those of a heading that has several.
        apart = {line: re.split(r"\s{2,}", cells.spaced[line].strip()) for line in above}
        widths = {len(row) for line, row in cells.rows.items() if line >= start and any(map(is_number, row))}
        fitting = {line: row for line, row in above.items() if len(row) in widths and len(row) >= width}
        above = {line: row for line, row in apart.items() if len(row) >= width and _names_keys(row)} | fitting
    keyed = {line: row for line, row in (above | comments).items() if _names_keys(row)}
    signs = (
        {line: row for line, row in keyed.items() if width_of(row) >= width and not _data_in(row[:2])},
        {start: cells.rows[start]} if _heads_numbers(cells.rows[start], cells.rows.get(start + 1, [])) else {},
        {line: row for line, row in keyed.items() if not _data_in(row[:1])},
        {line: row for line, row in above.items() if width_of(row) >= width and not _data_in(row)},
    )
    return next((max(fits.items()) for fits in signs if fits), (0, []))


def _heads_numbers(row: list[str], below: list[str]) -> bool:
    """Whether a row with numbers is a header all the same: of years or months, or the count that pandas writes."""
    return (_names_keys(row) and not _names_keys(below)) or row == [str(at) for at in range(len(row))]


def _names_keys(row: list[str]) -> bool:
    keys = (means(cell[:100], "year", "time", "scenario", "model") for cell in row[:_LEADING_CELLS] + row[-3:])
    return sum(map(bool, row)) > 1 and any(keys)


def _with_remarks(header: list[str], below: list[str]) -> list[str]:
    """A second row of headings, as a rule the units."""
    remarks = [cell.strip("()[]-=_ ") for cell in below] + [""] * len(header)
    return [f"{name} ({remark})" if remark else name for name, remark in zip(header, remarks, strict=False)]


def _is_footnote(row: list[str], anchor: int) -> bool:
    data = _data_in(row)
    if not data:
        return not any(re.match(r"\W?\d", cell) for cell in row[anchor : anchor + 1])
    return anchor not in data and any(means(cell, "footer") for cell in row[:3])
