"""One observational product to one value a year."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from climbrief.common.patterns import matches
from climbrief.config.archive import Region, region_settings
from climbrief.config.base import local
from climbrief.config.series import Observations
from climbrief.errors import InputError, concerning, listed
from climbrief.sources.rules.joining import choose_one, join
from climbrief.sources.rules.values import Wanted
from climbrief.sources.rules.years import check_sizes, to_years
from climbrief.sources.series import InputFile, Series, chained
from climbrief.sources.tabular.holders import Holder, check_selection, choose, open_holder
from climbrief.storage.files import sha256

_PART_YEAR = 4
"""Standard deviations. A record often runs into the year in which it was published, and a run does not."""


def read_record(
    product: Observations,
    variable: str,
    season: tuple[int, ...],
    region: Region | None = None,
    *,
    changes: bool = False,
) -> Series:
    """Its `labels` give the `instrument`, where that is known."""
    path, wanted = (
        local(product.path),
        Wanted(variable, product.units, product.missing, product.season, product.screen, changes),
    )
    holder = open_holder(path, product, numbered_months=True)
    provider = holder.provider
    if provider.variable not in (None, variable):
        raise InputError(
            f"'{path.name}' is {provider.name}'s record of {provider.variable}, and the study is of {variable}. "
            "Name another file under 'observations'."
        )
    file = InputFile(path.name, sha256=sha256(path), citation=product.citation or provider.citation)
    maps = holder.gridded and not product.select
    pieces = [_from_maps(path, holder, product, wanted, region)] if maps else _from_series(holder, product, wanted)
    with concerning(f"'{path.name}'"):
        record = join([replace(_overlaid(pieces), inputs=[file])])
        if record.excluded:
            raise InputError(f"{record.excluded}.")
        record = to_years(
            _ended(record, product.last_year, provider.last_year),
            season,
            last_year_doubt=np.inf if product.last_year else _PART_YEAR,
        )
        record = record.at(record.years <= (product.last_year or np.inf))
        if not record.usable:
            causes = "; ".join(record.remarks) or "Check its dates, 'last_year' and 'season'"
            raise InputError(f"it has no year with every month of the season. {causes}.")
        check_sizes([record], changes=changes)
    selection = [label for labels in product.select.values() for label in labels]
    name = product.name or provider.name or (selection[-1] if selection else path.stem)
    labels = {"instrument": instrument} if (instrument := product.instrument or provider.instrument) else {}
    return replace(record, model=name, labels=labels, relative_to=product.relative_to or provider.relative_to)


def _ended(record: Series, last_year: int | None, made_after: int | None) -> Series:
    """Without the annual values of years that were not over when they were published."""
    record, present = record.at(record.years <= (last_year or np.inf)), date.today().year
    if record.frequency != "year" or not record.usable:
        return record
    if record.years[-1] == present != last_year:
        record = record.without(record.years == present, "it has not ended")
    return record.without(
        (record.years > (made_after or np.inf)) & (record.years != last_year), "the file was made before it ended"
    )


def _from_maps(path: Path, holder: Holder, product: Observations, wanted: Wanted, region: Region | None) -> Series:
    from climbrief.sources.archive.ingest import read_maps  # Slow to import, and rarely needed.

    if region is None:
        raise InputError(f"'{holder.name}' holds maps. Give the study a 'region' to average them over.")
    name = choose(holder, product.chosen, wanted.variable)
    with concerning(f"'{holder.name}'"):
        return read_maps(path, name, wanted, region_settings(region), holder.time)


def _from_series(holder: Holder, product: Observations, wanted: Wanted) -> list[Series]:
    check_selection([holder], product)
    defaults = [] if product.chosen else [name for name in holder.candidates if matches(name, *holder.provider.values)]
    names = defaults or [choose(holder, product.chosen, wanted.variable)]
    found = [holder.series(name, wanted) for name in names]
    if several := next((each for each in found if len(each) > 1), None):
        labels = {name: dict.fromkeys(series.labels[name] for series in several) for name in several[0].labels}
        if labels:
            name = max(labels, key=lambda name: len(labels[name]))
            raise InputError(
                f"'{holder.name}' holds {len(several)} series, with the {name} {listed(labels[name])}: "
                f"{choose_one({name: several[0].labels[name]})}"
            )
    if not any(found):
        raise InputError(f"'{holder.name}' has no values under {listed(names)}. Check the file and 'select'.")
    return [chained(each) for each in found if each]


def _overlaid(pieces: list[Series]) -> Series:
    """Columns that take turns, as satellite missions do, averaged where they overlap."""
    if len(pieces) == 1:
        return pieces[0]
    whole = chained(pieces)
    _, first, step = np.unique(whole.steps, return_index=True, return_inverse=True)
    return replace(whole.at(first), values=np.bincount(step, whole.values) / np.bincount(step))
