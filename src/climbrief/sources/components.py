"""Quantiles of ice, land water and land motion, from NASA's AR6 workbook or a plain table, to one tidy table."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from climbrief.config.base import Years
from climbrief.errors import InputError, suggest
from climbrief.facts.components import ADDED, REFERENCE, component
from climbrief.facts.headings import BRACKETED, bare, means
from climbrief.facts.scenarios import canonical
from climbrief.facts.units import conversion, known
from climbrief.files import StrPath, sha256, write_json
from climbrief.periods import period_label
from climbrief.sources.component_checks import EVERY_SCENARIO, KEYS, checked
from climbrief.sources.readings import InputFile
from climbrief.sources.tabular.cells import is_workbook
from climbrief.sources.tabular.table import Table, read
from climbrief.tables import write_table

T = TypeVar("T")

AR6_CITATION = (
    "IPCC AR6 sea level projections: Fox-Kemper et al. (2021), Kopp et al. (2023) and Garner et al. (2021), from the "
    "NASA Sea Level Projection Tool. CC BY 4.0."
)
_LAYOUT = "The columns are component,scenario,year,quantile,value."
_QUANTILE = re.compile(r"[pq]? ?(\d*[.,]?\d+) ?(?:%|th)?|(median)", re.IGNORECASE)


def write_components(source: StrPath, *, synthetic: bool, table: StrPath, ledger: StrPath) -> None:
    path = Path(source)
    tidy, notes = read_components(path)
    citation = AR6_CITATION if _sheets(path) else None
    inputs = [] if synthetic else [asdict(InputFile(path.name, sha256=sha256(path), citation=citation))]
    write_table(tidy, table)
    write_json(ledger, {"inputs": inputs, "notes": notes})


def read_components(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The table `component, confidence, scenario, year, quantile, value, baseline` in metres, and notes on it."""
    sheets: Sequence[str | None] = _sheets(path)
    tables = [(read(path, sheet=sheet), sheet) for sheet in sheets or [None]]
    tidy = pd.concat([part for table, sheet in tables for part in _parts(table, sheet)]).dropna(subset="value")
    notes = []
    if not tidy["component"].isin(ADDED).all():
        notes.append(f"The totals and sterodynamic rows of '{path.name}' are not used: the models give that term.")
    tidy = checked(tidy[tidy["component"].isin(ADDED)], path.name)
    if not any(ADDED[name].kind == "land" for name in tidy["component"].unique()):
        notes.append(f"'{path.name}' has no land motion, so the totals leave out any sinking or rising of the coast.")
    return tidy[[*KEYS, "value", "baseline"]], notes


def _sheets(path: Path) -> list[str]:
    """Those that hold an added term. A workbook's totals and sterodynamic change never reach the result."""
    if not (path.is_file() and is_workbook(path)):
        return []
    try:
        with zipfile.ZipFile(path) as package, package.open("xl/workbook.xml") as index:
            titles = [sheet.get("name", "") for sheet in ElementTree.parse(index).iterfind(".//{*}sheet")]
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        return []  # The table reader explains the damage.
    return [title for title in titles if (term := component(title)) and term.name in ADDED]


def _column(table: Table, *names: str) -> str | None:
    return next((column for column in table.columns if bare(column) in names or means(column, *_roles(names))), None)


def _roles(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name in ("year", "scenario", "unit", "value")]


def _each(table: Table, column: str, parse: Callable[[str], T], problem: str) -> list[T]:
    meanings = {}
    for cell in pd.unique(table.text(column)):
        try:
            meanings[cell] = parse(cell)
        except ValueError:
            raise table.fault(column, cell, problem) from None
    return [meanings[cell] for cell in table.text(column)]


def _component_name(cell: str) -> str:
    if term := component(cell):
        return term.name
    raise ValueError(cell)


def _confidence(cell: str) -> str:
    level = bare(cell).removesuffix("confidence").strip() or "medium"
    if level not in ("medium", "low"):
        raise ValueError(cell)
    return level


def _scenario(cell: str) -> str:
    return EVERY_SCENARIO if bare(cell) in ("", "all", "any") else canonical(cell)


def _quantile(cell: str) -> float:
    """As typed: whether these are fractions or percentiles shows only in the whole table."""
    found = _QUANTILE.fullmatch(BRACKETED.sub("", cell).strip())
    if not found:
        raise ValueError(cell)
    return np.inf if found[2] else float(found[1].replace(",", "."))


def _metres(cell: str) -> float:
    return conversion(cell or "m", to="m").scale


def _baseline(cell: str) -> str:
    return period_label(TypeAdapter(Years).validate_python(cell) if cell else REFERENCE)


def _parts(table: Table, sheet: str | None) -> Iterator[pd.DataFrame]:
    """A frame for each column of values: the one called `value`, or one for each year, or one for each quantile."""

    def labels(names: tuple[str, ...], parse: Callable[[str], T], problem: str) -> list[T] | T:
        column = _column(table, *names)
        return _each(table, column, parse, problem) if column else parse("")

    if not (names := sheet or _column(table, "component", "process", "term", "contribution")):
        raise InputError(f"'{table.name}' has no column 'component'. {_LAYOUT}")
    unknown = f"is not a known component. {suggest('', ADDED)}"
    frame = pd.DataFrame(
        {
            "component": _component_name(sheet) if sheet else _each(table, names, _component_name, unknown),
            "confidence": labels(("confidence",), _confidence, "is not a confidence. Use medium or low."),
            "scenario": labels(("scenario",), _scenario, ""),
            "baseline": labels(("baseline",), _baseline, "is not a period. Write it as 1995-2014."),
            "scale": labels(("unit",), _metres, ""),
        },
        index=table.cells.index,
    )
    if year := _column(table, "year"):
        frame["year"] = np.floor(table.moments(year)).astype(int)
    if quantile := _column(table, "quantile", "quantiles", "percentile", "probability"):
        frame["quantile"] = _each(table, quantile, _quantile, "is not a quantile. Write it as 0.95 or 95.")
    for column, heading in _value_columns(table, has_year=bool(year), has_quantile=bool(quantile)).items():
        in_heading = [remark for remark in BRACKETED.findall(column) if known(remark)]
        scale = _metres(in_heading[0]) if in_heading and not _column(table, "unit") else frame["scale"]
        yield frame.assign(**heading, value=table.numbers(column) * scale)


def _value_columns(table: Table, *, has_year: bool, has_quantile: bool) -> dict[str, dict[str, float]]:
    """Each with the year or quantile that its heading gives."""
    headings = {column: BRACKETED.sub("", column).strip() for column in table.columns}
    found: dict[str, dict[str, float]] = {}
    if has_year and has_quantile:
        lacking, found = "value", {column: {} for column in table.columns if means(column, "value")}
    elif has_year:
        lacking = "quantile"
        found = {
            column: {"quantile": _quantile(text)} for column, text in headings.items() if _QUANTILE.fullmatch(text)
        }
    elif has_quantile:
        lacking = "year"
        found = {column: {"year": int(text)} for column, text in headings.items() if re.fullmatch(r"\d{4}", text)}
    else:
        lacking = "year"
    if not found:
        raise InputError(f"'{table.name}' has no column '{lacking}'. {_LAYOUT}")
    return found
