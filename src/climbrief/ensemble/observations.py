"""Observational products to changes from the study's baseline, and their mean."""

from collections import Counter
from dataclasses import asdict, replace

import pandas as pd

from climbrief.config.archive import Region
from climbrief.config.series import Observations
from climbrief.config.study import Measurement
from climbrief.ensemble.baselines import covers, level
from climbrief.errors import InputError
from climbrief.facts.units import PERCENT
from climbrief.facts.variables import variable
from climbrief.files import StrPath, write_json
from climbrief.periods import period_label
from climbrief.sources.observations import Record, read_record
from climbrief.sources.tabular.quantities import Wanted
from climbrief.stats.blending import OFFSET_YEARS, blend
from climbrief.tables import write_table


class Observing(Measurement):
    """What decides the observations' tables."""

    observations: list[Observations]
    region: Region | None = None


def observe(product: Observations, quantity: Measurement, region: Region | None = None) -> Record:
    """A product as changes from the baseline, in K, m or %."""
    baseline, in_percent = quantity.baseline, variable(quantity.variable).in_percent
    changes = baseline is None or product.relative_to is not None
    record = read_record(product, Wanted(quantity.variable, quantity.season, changes), region)
    origin = f"'{record.file.name}'"
    if changes and in_percent and record.unit != PERCENT:
        raise InputError(
            f"{origin} must be in % to be a change already. Give it so, or give a 'baseline' that it covers."
        )
    if baseline is None or (product.relative_to == baseline and not covers(record.years, baseline)):
        return record
    inside = (record.years >= baseline[0]) & (record.years <= baseline[1])
    if not covers(record.years, baseline):
        raise InputError(
            f"{origin} runs from {record.years[0]} to {record.years[-1]} and has {inside.sum()} whole years of the "
            f"baseline {period_label(baseline)}, which needs 90% of them. Change 'baseline'; or, if its values are "
            f"changes from those years already, add 'relative_to: {list(baseline)}' beside the file."
        )
    values = record.values + 100 * (record.unit == PERCENT)
    mean = level(values[inside])
    if in_percent and mean <= 0:
        raise InputError(f"{origin} is zero throughout the baseline, so it has no percentage change. Check the file.")
    return replace(record, values=100 * (values / mean - 1) if in_percent else values - mean)


def write_observations(settings: Observing, *, mean: StrPath, each: StrPath, account: StrPath) -> None:
    products = settings.observations
    records = _named_apart([observe(product, settings, settings.region) for product in products])
    table = pd.DataFrame({record.name: pd.Series(record.values, record.years) for record in records}).sort_index()
    notes = [note for record in records for note in record.notes] + _note_on_spans(table)
    rows = [(record.name, *pair) for record in records for pair in zip(record.years, record.values, strict=True)]
    write_table(pd.DataFrame({"year": table.index, "anomaly": blend(table).to_numpy()}), mean)
    write_table(pd.DataFrame(rows, columns=["product", "year", "anomaly"]), each)
    described = [
        {"name": record.name, "error": product.error, "instrument": record.instrument, "unit": record.unit}
        for product, record in zip(products, records, strict=True)
    ]
    inputs = [asdict(file) for file in dict.fromkeys(record.file for record in records)]
    write_json(account, {"inputs": inputs, "notes": notes, "products": described})


def _named_apart(records: list[Record]) -> list[Record]:
    counts, seen = Counter(record.name for record in records), Counter[str]()
    apart = []
    for record in records:
        seen[record.name] += 1
        apart.append(
            replace(record, name=f"{record.name} ({seen[record.name]})") if counts[record.name] > 1 else record
        )
    return apart


def _note_on_spans(table: pd.DataFrame) -> list[str]:
    shared = table.dropna().index
    if len(shared) == len(table):
        return []
    if not len(shared):
        return ["The observational products have no year in common, so their mean may step where one begins or ends."]
    return [
        f"The observational products overlap in {period_label((shared[0], shared[-1]))}. In years that some lack, the "
        f"others are shifted by their usual distance from the mean in the {OFFSET_YEARS} nearest years that all have."
    ]
