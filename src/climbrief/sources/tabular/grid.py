"""The rows of a table's body to a full grid, with a name for each column."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from climbrief.errors import InputError
from climbrief.facts.providers import Provider
from climbrief.sources.tabular.alignment import Alignment
from climbrief.sources.tabular.cells import SAMPLE, Cells, check_cells
from climbrief.sources.tabular.header import Parts, width_of
from climbrief.sources.tabular.numbers import is_number

_ENOUGH_TO_COMPARE = 5


def to_grid(file: Path, cells: Cells, parts: Parts) -> pd.DataFrame:
    """Text by line number and heading. A heading may be empty, or come twice."""
    body, widths = dict(parts.body), Counter(map(len, parts.body.values()))
    width = len(parts.header) or (max(widths) if cells.spaced else widths.most_common(1)[0][0])
    check_cells(file, width * len(body))
    ragged = {line: row for line, row in body.items() if len(row) != width}
    if cells.spaced and ragged:
        full = [line for line in body if line not in ragged]
        alignment = Alignment(
            cells.spaced.get(line, "") for line in full[:: 1 + len(full) // 5000] or [parts.header_line]
        )
    elif cells.spaced and not parts.header and width == 2 and Alignment(map(cells.spaced.__getitem__, body)).staggered:
        raise InputError(f"'{file.name}' has values in several columns, and blanks. Write NA in each blank cell.")
    for line, row in ragged.items():
        found = f"'{file.name}', line {line}: found {width_of(row)} cells, and the table has {width} columns."
        if width_of(row) > width:
            raise InputError(f"{found} Give each column a heading; put text with spaces or commas in quotes.")
        body[line] = (alignment.cells(cells.spaced[line]) or []) if cells.spaced else (row + [""] * width)[:width]
        if len(body[line]) != width:
            raise InputError(f"{found} Their places do not show which are blank. Write NA in each blank cell.")
    if cells.open_line in cells.rows and _is_cut(cells, body):
        raise InputError(
            f"'{file.name}' seems to be cut off in line {cells.open_line}, which is short and has no end. "
            "Copy or download the file again; if it is whole, end that line with a line break."
        )
    grid = pd.DataFrame(np.array(list(body.values()), dtype=object), index=list(body), dtype=object)
    grid.columns = pd.Index(parts.header or [""] * width)
    return grid.loc[:, [bool(name) or any(column) for name, column in grid.items()]]


def _is_cut(cells: Cells, body: dict[int, list[str]]) -> bool:
    """Whether the file's last row lacks cells, or stops short of every cell above it. Many whole files lack an end."""
    line, written = next(reversed(cells.rows.items()))
    last, *earlier = islice(reversed(body.values()), SAMPLE)
    if line not in body:
        return bool(written[0]) and len(written) < len(last) and last[0].startswith(written[0])
    if len(earlier) < _ENOUGH_TO_COMPARE:
        return False
    if len(written) < len(last) and not cells.spaced:
        return True
    at = width_of(last) - 1 if cells.spaced else -1
    cell, above = last[at], [row[at] for row in earlier]
    if is_number(cell) and (numbers := list(filter(is_number, above))):
        return _digits(cell) < min(map(_digits, numbers))
    return cell not in above and above[0].startswith(cell) and any(last[at - 1 :])


def _digits(number: str) -> tuple[bool, int]:
    """Whether a number has decimals, and how many; or else how many digits."""
    *whole, last = re.split("[.,]", number.lstrip("+-"))
    return bool(whole), len(last)


def with_headings(origin: str, grid: pd.DataFrame, headings: Sequence[str]) -> pd.DataFrame:
    if len(headings) != grid.shape[1]:
        raise InputError(
            f"'headings' has {len(headings)} names, and '{origin}' has {grid.shape[1]} columns, which begin "
            f"{', '.join(grid.iloc[0, :20])}. Give one name for each, in order."
        )
    return grid.set_axis(list(headings), axis=1)


def unpacked(origin: str, grid: pd.DataFrame, provider: Provider) -> pd.DataFrame:
    """A column for each of the fields that run together in the first."""
    # A spreadsheet drops the leading zeros.
    codes = grid.iloc[:, 0].str.zfill(max(provider.packed_width, grid.iloc[:, 0].str.len().max()))
    named = [pattern for mark, pattern in provider.packed.items() if re.search(rf"{mark}\b", origin, re.IGNORECASE)]
    fitting = [pattern for pattern in named or provider.packed.values() if codes.str.fullmatch(pattern).all()]
    if len(fitting) != 1:
        raise InputError(
            f"'{origin}': codes such as {codes.iloc[0]} do not show which of {provider.name}'s files this is. "
            "Use the file as it was published, under its own name."
        )
    fields = codes.str.extract(fitting[0]).astype(int).astype(str).astype(object)
    return pd.concat([grid.iloc[:, 1:], fields], axis=1)


def with_repeats_apart(grid: pd.DataFrame, provider: Provider) -> pd.DataFrame:
    """A column of its own for the section that gives each month a second time."""
    again = grid.groupby(["year", "month"]).cumcount() == 1
    for first, second in provider.sections.items():
        grid = grid.assign(**{first: grid[first].mask(again, ""), second: grid[first].where(again, "")})
    return grid
