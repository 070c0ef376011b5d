"""One observational product to one value a year."""

from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
from numpy.typing import NDArray

from climbrief.config.archive import Region
from climbrief.config.base import local
from climbrief.config.series import Observations
from climbrief.errors import InputError
from climbrief.facts.variables import variable
from climbrief.files import sha256
from climbrief.patterns import matches
from climbrief.sources.archive import ANNUAL_ONLY
from climbrief.sources.readings import InputFile, Segment
from climbrief.sources.seasons import seasonal_means
from climbrief.sources.tabular.holders import check_selection, open_holder
from climbrief.sources.tabular.quantities import Wanted, check_season, misfit, to_segment, unit_of
from climbrief.sources.tabular.steps import Steps, to_steps
from climbrief.sources.tabular.traces import Holder, Trace, choose, listed

# In robust standard deviations of the change from one step to the next. No weather comes near it.
_SPIKE = 15
# Anomalies are alike across a region, so some cells may stand for the rest. Absolute values are not.
_COVER_FOR_ANOMALIES, _COVER_FOR_ABSOLUTE_VALUES = 0.5, 0.999
_LARGEST_USUAL_ANOMALY = 2.0


@dataclass(frozen=True)
class Record:
    name: str
    years: NDArray[np.int64]
    values: NDArray[np.float64]
    unit: str
    instrument: str | None
    notes: list[str]
    """Whole sentences."""
    file: InputFile


def read_record(product: Observations, wanted: Wanted, region: Region | None = None) -> Record:
    path = local(product.path)
    holder = open_holder(path, product, numbered_months=True)
    provider = holder.provider
    if provider.variable not in (None, wanted.variable):
        raise InputError(
            f"'{path.name}' is {provider.name}'s record of {provider.variable}, and the study is of {wanted.variable}. "
            "Name another file under 'observations'."
        )
    maps = holder.gridded and not product.select
    segment = _from_maps(holder, product, wanted, region) if maps else _from_series(holder, product, wanted)
    if segment.excluded:
        raise InputError(f"'{path.name}': {segment.excluded}.")
    if problem := misfit([segment], wanted):
        raise InputError(f"'{path.name}': {problem}")
    _check_spikes(segment, path.name)
    if not segment.monthly:
        check_season(holder, product.season, wanted)
    years, values, remarks = _whole_years(segment, holder, product, wanted)
    if not (segment.monthly or product.season or holder.season) and len(wanted.season) < 12:
        remarks.append("has one value a year, which is taken to be for the study's season")
    if not years.size:
        raise InputError(f"'{path.name}' has no year with every month of the season. Check its dates, and 'season'.")
    selection = [label for labels in product.select.values() for label in labels]
    name = product.name or provider.name or (selection[-1] if selection else path.stem)
    file = InputFile(path.name, sha256=sha256(path), citation=product.citation or provider.citation)
    notes = [f"{name}: {note}." for note in (*segment.notes, *remarks)]
    return Record(name, years, values, segment.unit, product.instrument or provider.instrument, notes, file)


def _from_maps(holder: Holder, product: Observations, wanted: Wanted, region: Region | None) -> Segment:
    from climbrief.sources.archive.gridded import read_gridded  # Slow to import, and rarely needed.

    if region is None:
        raise InputError(f"'{holder.name}' holds maps. Give the study a 'region' to average them over.")
    name = choose(holder, product.chosen, wanted.variable)
    read = partial(read_gridded, local(product.path), variable_name=name, region=region)
    mean = read(least_cover=_COVER_FOR_ANOMALIES)
    absolute = variable(wanted.variable).in_percent or abs(np.median(mean.values)) > _LARGEST_USUAL_ANOMALY
    if absolute and set(mean.notes) - {ANNUAL_ONLY}:
        mean = read(least_cover=_COVER_FOR_ABSOLUTE_VALUES)
    unit = unit_of(holder.name, mean.unit, mean.values, product.units, wanted.variable)
    notes = [note for note in mean.notes if note != ANNUAL_ONLY]
    segment = to_segment(Steps(mean.monthly, mean.steps, mean.values, notes), unit, wanted, "standard")
    return replace(segment, days=mean.days)


def _from_series(holder: Holder, product: Observations, wanted: Wanted) -> Segment:
    check_selection([holder], product)
    defaults = [] if product.chosen else [name for name in holder.candidates if matches(name, *holder.provider.values)]
    names = defaults or [choose(holder, product.chosen, wanted.variable)]
    traces = [trace for name in names for trace in _at_most_one(holder.traces(name), holder.name)]
    if not traces:
        raise InputError(f"'{holder.name}' has no values under {listed(names)}. Check the file and 'select'.")
    trace = traces[0] if len(traces) == 1 else _overlaid(traces)
    steps = to_steps(trace, f"'{holder.name}'")
    return to_segment(
        steps, unit_of(trace.origin, trace.unit, trace.values, product.units, wanted.variable), wanted, trace.calendar
    )


def _at_most_one(traces: list[Trace], origin: str) -> list[Trace]:
    if len(traces) < 2:
        return traces
    labels = {name: dict.fromkeys(trace.labels[name] for trace in traces) for name in traces[0].labels}
    if not labels:
        raise InputError(f"'{origin}' is in several units: {listed(str(trace.unit) for trace in traces)}. Use one.")
    name = max(labels, key=lambda name: len(labels[name]))
    raise InputError(
        f"'{origin}' holds {len(traces)} series, with the {name} {listed(labels[name])}. "
        f"Choose one, as in 'select: {{{name}: {next(iter(labels[name]))}}}'."
    )


def _overlaid(traces: list[Trace]) -> Trace:
    """Columns that take turns, as satellite missions do."""
    values = np.ma.masked_invalid([trace.values for trace in traces]).mean(axis=0)
    return replace(traces[0], values=values.filled(np.nan))


def _check_spikes(segment: Segment, origin: str) -> None:
    """A lone value far from both of its neighbours is an unlisted code for no value, or a slip of the hand."""
    changes = np.diff(segment.values)
    if changes.size < 20 or segment.unit not in ("K", "m"):
        return
    limit = _SPIKE * np.quantile(np.abs(changes), 0.75)
    if limit > 0 and np.abs(changes).max() > max(limit, {"K": 5.0, "m": 0.5}[segment.unit]):
        at = int(np.argmax(np.abs(segment.values - np.median(segment.values))))
        raise InputError(
            f"'{origin}': the value for {segment.steps[at] // (12 if segment.monthly else 1)} is far from all the "
            "others. Correct it; if it is a code for no value, list it under 'missing'."
        )


def _whole_years(
    segment: Segment, holder: Holder, product: Observations, wanted: Wanted
) -> tuple[NDArray[np.int64], NDArray[np.float64], list[str]]:
    if segment.monthly:
        years, values = seasonal_means(segment.steps, segment.values, segment.days, wanted.season)
        months = segment.steps % 12 + 1
        begun = (segment.steps // 12 + (months > wanted.season[-1]))[np.isin(months, wanted.season)]
        lacking = dict.fromkeys(np.setdiff1d(begun, years).tolist(), "some months are missing")
    else:
        years, values, lacking = segment.steps, segment.values, holder.part_years()
        if years.size and years[-1] == date.today().year:
            lacking[int(years[-1])] = "it has not ended"
        if known := holder.provider.last_year:
            lacking |= dict.fromkeys(years[years > known].tolist(), "the file was made before it ended")
        lacking = {year: cause for year, cause in lacking.items() if year in years and year != product.last_year}
    kept = ~np.isin(years, list(lacking)) & (years <= (product.last_year or np.inf))
    causes = {cause: [str(year) for year in sorted(lacking) if lacking[year] == cause] for cause in lacking.values()}
    remarks = [f"left out {listed(some, 8)}, because {cause}" for cause, some in causes.items()]
    return years[kept], values[kept], remarks
