"""Observational products to changes from the study's baseline, and their mean."""

from collections import Counter
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from climbrief.common.baselines import covers, inside, rebased
from climbrief.common.periods import Span, period_label
from climbrief.config.archive import Region
from climbrief.config.series import Observations
from climbrief.config.study import Measurement
from climbrief.errors import InputError
from climbrief.facts.units import PERCENT
from climbrief.facts.variables import variable
from climbrief.results.notes import StudyNote
from climbrief.sources.observations import read_record
from climbrief.sources.series import Series, inputs_of
from climbrief.stats.blending import OFFSET_YEARS, blend
from climbrief.storage.files import StrPath, write_json
from climbrief.tables import write_table


class Observing(Measurement):
    """What decides the observations' tables."""

    observations: list[Observations]
    region: Region | None = None


def observe(product: Observations, quantity: Measurement, region: Region | None = None) -> Series:
    """A product as changes from the baseline, in K, m or %."""
    changes = quantity.baseline is None or product.relative_to is not None
    record = read_record(product, quantity.variable, quantity.season, region, changes=changes)
    return as_changes(record, quantity, f"'{record.inputs[0].name}'", product.relative_to)


def as_changes(record: Series, quantity: Measurement, origin: str, relative_to: Span | None = None) -> Series:
    """`relative_to` are the years that the user says it is measured from."""
    baseline, in_percent = quantity.baseline, variable(quantity.variable).in_percent
    if (baseline is None or relative_to) and in_percent and record.unit != PERCENT:
        raise InputError(
            f"{origin} must be in % to be a change already. Give it so, or give a 'baseline' that it covers."
        )
    if baseline is None or (relative_to == baseline and not covers(record.years, baseline)):
        return record
    if not covers(record.years, baseline):
        lost = "".join(f"\n  - {note.text}." for note in record.notes if note.code in ("left_out", "outlier"))
        raise InputError(
            f"{origin} runs from {record.years[0]} to {record.years[-1]} and has "
            f"{inside(record.years, baseline).sum()} whole years of the baseline {period_label(baseline)}, which needs "
            "90% of them. Change 'baseline'; or, if its values are changes from those years already, add "
            f"'relative_to: {list(baseline)}' beside the file.{lost}"
        )
    values = rebased(record.values + 100 * (record.unit == PERCENT), record.years, baseline, in_percent=in_percent)
    if np.isnan(values).any():
        raise InputError(f"{origin} is zero throughout the baseline, so it has no percentage change. Check the file.")
    return replace(record, values=values, relative_to=baseline)


def write_observations(settings: Observing, *, mean: StrPath, each: StrPath, account: StrPath) -> None:
    products = settings.observations
    records = _named_apart([observe(product, settings, settings.region) for product in products])
    table = pd.DataFrame({record.model: pd.Series(record.values, record.years) for record in records}).sort_index()
    notes = [StudyNote.saying("observations", f"{each.model}: {text}.") for each in records for text in each.remarks]
    rows = [(record.model, *pair) for record in records for pair in zip(record.years, record.values, strict=True)]
    write_table(pd.DataFrame({"year": table.index, "anomaly": blend(table).to_numpy()}), mean)
    write_table(pd.DataFrame(rows, columns=["product", "year", "anomaly"]), each)
    described = [
        {
            "name": record.model,
            "error": product.error,
            "instrument": record.labels.get("instrument"),
            "relative_to": record.relative_to,
            "unit": record.unit,
            "values": dict(zip(record.years.tolist(), record.values.tolist(), strict=True)),
        }
        for product, record in zip(products, records, strict=True)
    ]
    inputs = [file._asdict() for file in inputs_of(records)]
    write_json(
        account, {"inputs": inputs, "notes": [*map(asdict, notes + _note_on_spans(table))], "products": described}
    )


def _named_apart(records: list[Series]) -> list[Series]:
    counts, seen = Counter(record.model for record in records), Counter[str]()
    apart = []
    for record in records:
        seen[record.model] += 1
        apart.append(
            replace(record, model=f"{record.model} ({seen[record.model]})") if counts[record.model] > 1 else record
        )
    return apart


def _note_on_spans(table: pd.DataFrame) -> list[StudyNote]:
    shared = table.dropna().index
    if len(shared) == len(table):
        return []
    if not len(shared):
        return [StudyNote("observations", "products_apart")]
    overlap = period_label((shared[0], shared[-1]))
    return [StudyNote("observations", "products_overlap", {"years": overlap, "nearest": OFFSET_YEARS})]
