"""From an observed record of sea level to the part of it that the models simulate."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import xarray as xr

from climbrief.common.periods import Span
from climbrief.facts.components import ADDED
from climbrief.results.notes import StudyNote
from climbrief.sea_level.components import Components
from climbrief.stats.cases import ERROR_MEMORY
from climbrief.stats.changes import as_changes
from climbrief.stats.components import as_noise, without_terms

_UNSEEN_KINDS = {"tide_gauge": (), "altimetry": ("land",)}


def comparable(
    observed: xr.Dataset | None,
    instruments: Mapping[str, str | None],
    components: Components | None,
    baseline: Span | None = None,
) -> tuple[xr.Dataset | None, list[StudyNote]]:
    """Each product's `value` less the added terms that its instrument sees, and its `error` with theirs."""
    if observed is None:
        return None, []
    kept, notes = [], []
    for name in map(str, observed["product"].values):
        record, instrument = observed.sel(product=name), instruments.get(name)
        note = partial(StudyNote.on, "observations", product=name)
        if obstacle := _obstacle(instrument, components):
            notes.append(note(obstacle))
            continue
        if components and instrument in _UNSEEN_KINDS:
            # The mean of the scenarios, which hardly differ so early.
            seen = [term for term in components.names if ADDED[term].kind not in _UNSEEN_KINDS[instrument]]
            terms = components.terms.sel(component=seen, year=slice(components.first_year, None)).mean("scenario")
            notes.append(note(f"{instrument}_compared"))
            if record["value"].dropna("year")["year"].min() < components.first_year:
                notes.append(note("early_years", first=components.first_year))
            part = without_terms(record["value"], terms).reindex_like(record)
            noise = as_noise(part["error"].where(part["sterodynamic"].notnull()), memory=ERROR_MEMORY)
            record = record.assign(
                value=as_changes(part["sterodynamic"], baseline), error=np.hypot(record["error"], noise)
            )
        if record["value"].count():
            kept.append(xr.broadcast(record)[0])
    return xr.concat(kept, "product").dropna("year", how="all", subset=["value"]) if kept else None, notes


def _obstacle(instrument: str | None, components: Components | None) -> str | None:
    if instrument is None:
        return "instrument_unknown"
    if instrument in _UNSEEN_KINDS and components is None:
        return f"{instrument}_sees_more"
    if instrument == "tide_gauge" and components and "land_motion" not in components.names:
        return "tide_gauge_moves"
    return None
