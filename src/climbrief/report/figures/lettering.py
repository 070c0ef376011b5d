"""The type of the figures, and how much room a text takes. Lengths are millimetres."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Self

from matplotlib import get_data_path
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.textpath import text_to_path

from climbrief.report.figures.palette import INK, MUTED

POINT = 25.4 / 72
# From one line of labels to the next.
LINE = 3.3
_BOLD, _REGULAR = 600, 400

# Fonts come from packages under names of our own, so that what a machine has installed never changes a figure.
# The second supplies letters that the first lacks.
_FAMILIES = ["climbrief text", "climbrief fallback"]
_SANS, _DEJAVU = f"{files('font_source_sans_pro')}/files/SourceSansPro", f"{get_data_path()}/fonts/ttf/DejaVuSans"
_FILES = {_REGULAR: (f"{_SANS}-Regular", _DEJAVU), _BOLD: (f"{_SANS}-Semibold", f"{_DEJAVU}-Bold")}
fontManager.ttflist += [
    FontEntry(fname=f"{file}.ttf", name=family, weight=weight, size="scalable")
    for weight, paths in _FILES.items()
    for family, file in zip(_FAMILIES, paths, strict=True)
]


@dataclass(frozen=True)
class Style:
    points: float = 8
    bold: bool = False
    colour: str = INK

    def coloured(self, colour: str) -> Self:
        return replace(self, colour=colour)

    @property
    def font(self) -> FontProperties:
        return FontProperties(family=_FAMILIES, weight=_BOLD if self.bold else _REGULAR, size=self.points)


Words = tuple[str, Style]
TITLE = Style(10, bold=True)
PLAIN = Style()
STRONG = Style(bold=True)
QUIET = Style(colour=MUTED)


@cache
def width_of(text: str, style: Style = PLAIN) -> float:
    return POINT * float(text_to_path.get_text_width_height_descent(text, style.font, ismath=False)[0])


def one_line(text: str) -> str:
    """A user's text without line breaks, or the control characters that XML forbids."""
    printable = "".join(letter if letter.isprintable() or letter == "\N{NO-BREAK SPACE}" else " " for letter in text)
    return " ".join(filter(None, printable.split(" ")))


def shortened(text: str, width: float, style: Style = PLAIN) -> str:
    """The text, with its middle cut out if it is too wide: related names tend to differ at their ends."""
    shown = text = one_line(text)
    keep = len(text)
    while keep > 0 and (needed := width_of(shown, style)) > width:
        keep = max(0, min(keep - 1, int(keep * width / needed)))
        shown = f"{text[: (keep + 1) // 2]}…{text[len(text) - keep // 2 :]}"
    return shown


def wrapped(text: str, width: float, style: Style = PLAIN) -> list[str]:
    text = one_line(text)
    if width_of(text, style) <= width:
        return [text]
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        if width_of(f"{lines[-1]} {word}", style) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [shortened(line, width, style) for line in lines]
