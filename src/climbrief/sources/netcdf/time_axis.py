"""The time axis of a NetCDF file, of maps or of series."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from climbrief.common.periods import month_label
from climbrief.errors import InputError
from climbrief.facts.headings import means
from climbrief.sources.netcdf.variables import Dataset, Variable
from climbrief.sources.rules.calendars import calendar_named
from climbrief.sources.rules.stamps import Dates, decode, from_moments


def time_among(dataset: Dataset, names: Iterable[str]) -> Variable | None:
    for name in names:
        axis = dataset.get(name)
        is_time = axis and (means(name, "time", "year") or axis.text("axis") == "T" or " since " in axis.text("units"))
        if axis and is_time and len(axis.shape) == 1:
            return axis
    return None


def time_of(dataset: Dataset, variable: Variable) -> Variable:
    if not (time := time_among(dataset, variable.dimensions)):
        raise InputError(f"its {variable.name} has no time axis.")
    return time


def timed_fields(dataset: Dataset, time: Variable | None = None) -> list[str]:
    """The numbers that vary in time, or along the given axis, and are neither coordinates nor bounds."""
    variables = [variable for name in dataset.names() if (variable := dataset.get(name))]
    support = {word for each in variables for word in f"{each.text('bounds')} {each.text('coordinates')}".split()}
    return [
        variable.name
        for variable in variables
        if variable.dtype.kind in "fiu"
        and variable.name not in (*support, *variable.dimensions, time and time.name)
        and not means(variable.name, "aside", "year", "time", "month")
        and (time.dimensions[0] in variable.dimensions if time else time_among(dataset, variable.dimensions))
    ]


def read_dates(dataset: Dataset, time: Variable) -> Dates:
    units, calendar = time.text("units"), time.text("calendar")
    if time.dtype.kind in "fiu" and re.search(r"since|%", units):
        bounds = dataset.get(time.text("bounds") or f"{time.name}_bnds")
        # xarray may give the bounds units of their own.
        own = bounds.text("units") if bounds else ""
        return decode(time, units, calendar, bounds, own if " since " in own else "")
    from climbrief.sources.tabular.dates import to_moments

    try:
        dates = from_moments(to_moments(list(time.texts())))
    except ValueError as odd:
        raise InputError(
            f"it has the time '{odd.args[0]}', which is not a year or a date. Give '{time.name}' units such as "
            "'days since 1850-01-01'."
        ) from None
    if (dates.year < 1000).any():
        raise InputError(f"its '{time.name}' only counts the steps. Give it units such as 'days since 1850-01-01'.")
    return replace(dates, calendar=calendar_named(calendar or dates.calendar))


def over_a_step(variable: Variable) -> str | None:
    """Whether each value is the `sum` or the `mean` over its step, by the last of its `cell_methods` for time."""
    methods = re.findall(r"(?:time\w*|year|month): +(?:\w+: +)*(\w+)", variable.text("cell_methods").lower())
    return methods[-1] if methods and methods[-1] in ("sum", "mean") else None


def dates_as_named(dataset: Dataset, variable: Variable, table: str, named: str, notes: list[str]) -> Dates:
    """Those of a file in an archive, where the table and the dates in its name are a cross-check."""
    time = time_of(dataset, variable)
    if variable.shape[variable.dimensions.index(time.name)] != time.shape[0]:
        raise InputError(f"its {variable.name} and its time axis differ in length. Download it again.")
    dates = read_dates(dataset, time)
    found = re.search("mon|day|yr|ann|year", f"{table} {dataset.text('frequency')}")
    labelled = found and ("month" if found[0] == "mon" else "day" if found[0] == "day" else "year")
    if (dates.frequency, labelled) == ("year", "month") and not time.text("bounds") and (abs(dates.day - 15) < 2).all():
        raise InputError(
            "it is labelled monthly but has one mid-month step a year, which may be that month or the year's mean. "
            "Give every month, or name annual means as tas_yr_..."
        )
    if not (frequency := dates.frequency or labelled):
        raise InputError("it has one step, and neither bounds nor a 'frequency' to say how long that is.")
    dates, span = replace(dates, frequency=frequency), named.split("-")  # type: ignore[arg-type]
    dates = replace(dates, vouched=dates.vouched or labelled == frequency)
    dates = dates.of_a_run() if len(span[0]) < 6 else dates
    if len(span[0]) < 4:
        return dates
    annual = frequency == "year" or len(span[0]) < 6
    said = [int(text[:4]) * 12 + (0 if annual else int(text[4:6] or 12) - 1) for text in (span[0], span[-1])]
    steps = dates.year * 12 if annual else dates.months
    early, late = steps.min() - said[0], steps.max() - said[1]
    if (early, late) == (1, 1) and frequency == "month" and (dates.day < 1).all():
        return dates.a_month_earlier()
    held = f"{month_label(dates.months.min())} to {month_label(dates.months.max())}"
    if min(abs(early), abs(late)) > 1 and early * late > 0:
        raise InputError(f"its time axis runs from {held}, unlike its name. Correct the time units, or rename it.")
    if max(abs(early), abs(late)) > 1:
        notes.append(f"{PurePath(dataset.path).name} holds {held}, unlike its name")
    return dates
