"""When the steps of a NetCDF variable fall."""

import re
from dataclasses import replace
from pathlib import PurePath

from climbrief.errors import InputError
from climbrief.sources.archive.netcdf import Dataset, Variable
from climbrief.sources.archive.spans import month_label
from climbrief.sources.calendars import Dates, decode, month_lengths


def timed_fields(dataset: Dataset) -> list[str]:
    """The variables that vary in time and are neither coordinates nor bounds."""
    variables = [variable for name in dataset.names() if (variable := dataset.get(name))]
    support = {word for each in variables for word in f"{each.text('bounds')} {each.text('coordinates')}".split()}
    return [
        variable.name
        for variable in variables
        if variable.name not in (*support, *variable.dimensions)
        and not variable.name.endswith(("_bnds", "_bounds"))
        and _time_of(dataset, variable)
    ]


def _time_of(dataset: Dataset, variable: Variable) -> Variable | None:
    for dimension in variable.dimensions:
        axis = dataset.get(dimension)
        if axis and (
            dimension.lower() in ("time", "year") or axis.text("axis") == "T" or " since " in axis.text("units")
        ):
            return axis
    return None


def time_of(dataset: Dataset, variable: Variable) -> Variable:
    if not (time := _time_of(dataset, variable)):
        raise InputError(f"its {variable.name} has no time axis.")
    return time


def read_dates(dataset: Dataset, variable: Variable, table: str = "") -> Dates:
    time = time_of(dataset, variable)
    if variable.shape[variable.dimensions.index(time.name)] != time.shape[0]:
        raise InputError(f"its {variable.name} and its time axis differ in length. Download it again.")
    bounds = dataset.get(time.text("bounds") or f"{time.name}_bnds")
    units = time.text("units") or ("year" if time.name.lower() == "year" else "")
    dates = decode(time, units, time.text("calendar"), bounds)
    found = re.search("mon|day|yr|ann|year", f"{table} {dataset.text('frequency')}")
    if dates.frequency == "year" and not bounds and found and found[0] == "mon" and (abs(dates.day - 15) < 2).all():
        raise InputError(
            "it is labelled monthly but has one mid-month step a year, which may be that month or the year's mean. "
            "Give every month, or name annual means as tas_yr_..."
        )
    if dates.frequency:
        return dates
    if found:
        return replace(dates, frequency="month" if found[0] == "mon" else "day" if found[0] == "day" else "year")
    raise InputError("it has one step, and neither bounds nor a 'frequency' to say how long that is.")


def _shifts(dates: Dates, span: list[str]) -> tuple[int, int]:
    """By how many months the first and the last step are later than the file's name says."""
    annual = dates.frequency == "year" or len(span[0]) < 6
    said = [int(text[:4]) * 12 + (0 if annual else int(text[4:6] or 12) - 1) for text in (span[0], span[-1])]
    steps = dates.year * 12 if annual else dates.steps
    return steps.min() - said[0], steps.max() - said[1]


def _stamped_at_end(dates: Dates, span: list[str]) -> bool:
    if dates.frequency != "month" or not (dates.day < 1).all():
        return False
    if len(span[0]) >= 6:
        return _shifts(dates, span) == (1, 1)
    # Whole years that run from 1 February to 1 January.
    return bool(dates.steps.min() % 12 == 1 and dates.steps.max() % 12 == 0)


def checked(dates: Dates, file_name: str, named: str, calendar: str, notes: list[str]) -> Dates:
    """Compare the time axis with the dates in the file's name."""
    span = named.split("-")
    if _stamped_at_end(dates, span):
        notes.append("months are stamped at their end")
        earlier = dates.steps - 1
        dates = replace(
            dates, year=earlier // 12, month=earlier % 12 + 1, month_length=month_lengths(earlier, calendar)
        )
    if len(span[0]) < 4:
        return dates
    early, late = _shifts(dates, span)
    held = f"{month_label(dates.steps.min())} to {month_label(dates.steps.max())}"
    if min(abs(early), abs(late)) > 1 and early * late > 0:
        raise InputError(f"its time axis runs from {held}, unlike its name. Correct the time units, or rename it.")
    if max(abs(early), abs(late)) > 1:
        notes.append(f"{file_name} holds {held}, unlike its name")
    return dates


def dates_as_named(dataset: Dataset, variable: Variable, table: str, named: str, notes: list[str]) -> Dates:
    calendar = time_of(dataset, variable).text("calendar")
    return checked(read_dates(dataset, variable, table), PurePath(dataset.path).name, named, calendar, notes)
