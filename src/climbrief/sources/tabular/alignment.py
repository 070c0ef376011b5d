"""Which cells of a row are blank, where only spaces part the columns."""

from collections.abc import Iterable

from climbrief.sources.tabular.cells import WORD
from climbrief.sources.tabular.numbers import is_number


class Alignment:
    """Where the columns stand, as rows that lack no cell show it.

    >>> Alignment(["2000   1.5  12.5", "2001  10.0   3.0"]).cells("2002         4.5")
    ['2002', '', '4.5']
    """

    def __init__(self, full_rows: Iterable[str]) -> None:
        lines = [line.expandtabs() for line in full_rows]
        columns = list(zip(*([word.span() for word in WORD.finditer(line)] for line in lines), strict=False))
        self._starts = [{start for start, _ in column} for column in columns]
        self._ends = [{end for _, end in column} for column in columns]
        self._extents = [(min(starts), max(ends)) for starts, ends in zip(self._starts, self._ends, strict=True)]
        self._padded = any("  " in line.strip() for line in lines)

    @property
    def staggered(self) -> bool:
        """Whether, beside a straight first column, the second cells of some rows stand clear of those of others."""
        return len(self._ends[0]) == 1 and max(self._starts[1]) > min(self._ends[1])

    def cells(self, line: str) -> list[str] | None:
        """A cell for each column. None if there is no telling."""
        placed = self._by_position(line.expandtabs())
        if self._padded:
            return placed
        # Single spaces may line up by chance, and programs write an empty cell between two of them as nothing.
        if len(parted := line.split(" ")) == len(self._extents):
            return parted if placed in (None, parted) else None
        return placed if "  " in line.strip() else None

    def _by_position(self, line: str) -> list[str] | None:
        cells = [""] * len(self._extents)
        for word in WORD.finditer(line):
            (start, end), cell = word.span(), word[1] or word[2] or ""
            under = [at for at, (left, right) in enumerate(self._extents) if start < right and end > left]
            if len(under) != 1 or cells[at := under[0]]:
                return None
            if is_number(cell) and start not in self._starts[at] and end not in self._ends[at]:
                return None
            cells[at] = cell
        return cells
