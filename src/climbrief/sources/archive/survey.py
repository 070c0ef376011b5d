"""What an archive holds for a feed, and what is wrong with it, without reading a field."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from climbrief.common.periods import WHOLE_YEAR, month_label, spans
from climbrief.config.archive import ArchiveSource
from climbrief.config.feed import Feed
from climbrief.config.selection import Selection
from climbrief.errors import InputError, RegionError
from climbrief.facts.variables import variable
from climbrief.sources.archive.choice import Copy
from climbrief.sources.archive.contents import main_variable
from climbrief.sources.archive.headers import Header
from climbrief.sources.archive.ingest import PASSED_OVER, Progress, check_outlines, series_for, unidentified, wanted_by
from climbrief.sources.archive.names import FIXED_FIELDS, experiment_of
from climbrief.sources.archive.passes import is_chosen, policy_for, request_of, source_listing
from climbrief.sources.archive.reduction import check_extent, grid_of
from climbrief.sources.archive.request import Request
from climbrief.sources.archive.runs import Run, find_runs, runs_for
from climbrief.sources.archive.weights import Geography
from climbrief.sources.netcdf.files import opened
from climbrief.sources.netcdf.time_axis import over_a_step, time_of
from climbrief.sources.rules.values import scale_of
from climbrief.sources.series import Series


@dataclass
class Survey:
    runs: list[tuple[str, str, str]] = field(default_factory=list)
    """The model, experiment and member of each run that will be read."""
    problems: list[str] = field(default_factory=list)
    """Exclusions, repairs and gaps, a line each."""
    region_faults: list[RegionError] = field(default_factory=list)
    files: int = 0
    bytes: int = 0
    cells: dict[str, int] = field(default_factory=dict)
    """By model, how many cells the region overlaps."""
    series: list[Series] = field(default_factory=list)
    """Each run's steps, or why it is excluded. An archive's values are a stand-in: a smooth rise."""


def survey(feed: Feed, selection: Selection | None = None) -> Survey:
    """Raises `InputError` for a fault of the request itself. The feed's source must be an `ArchiveSource`."""
    assert isinstance(feed.source, ArchiveSource)
    request, found = request_of(feed, selection), Survey()
    check_outlines([request])
    listing = source_listing(feed.source, [feed.variable])
    models, policy = listing.by_model(feed.variable), policy_for(feed.source, listing, feed.variable)
    progress = Progress(f"Surveying {feed.source.archive}", sum(map(len, models.values())))
    for model, entries in models.items():
        if is_chosen(model, selection or Selection()):
            found.problems += [f"{stub.model}: {stub.excluded}" for stub in unidentified(entries, request)]
            geography = Geography([entry for entry in entries if entry.name.variable in FIXED_FIELDS])
            for run, wanted in runs_for(request, find_runs(entries, [request], policy)).items():
                found.series.append(_add(found, run, request, geography) if wanted else series_for(run, PASSED_OVER))
        else:
            found.series += {
                entry.name[:4]: series_for(
                    Run(entry.name._replace(experiment=experiment_of(entry.name.experiment))), PASSED_OVER
                )
                for entry in entries
                if entry.name.variable not in FIXED_FIELDS
            }.values()
        progress.advance(len(entries))
    found.runs, found.problems = sorted(set(found.runs)), list(dict.fromkeys(found.problems))
    return found


def _add(found: Survey, run: Run, request: Request, geography: Geography) -> Series:
    """Enter the first copy of a run that can serve the request."""
    name, model = run.name[:2]
    subject, faults = f"{' '.join(run.name[1:4])} {name}", []
    for copy in run.copies:
        if copy.excluded:
            faults.append((subject, copy.excluded))
            continue
        try:
            cells, remarks = _region_on_grid(copy.files[0], request, geography)
        except InputError as fault:
            faults.append((f"{model} {name}", str(fault)))
            found.region_faults += [fault] if isinstance(fault, RegionError) else []
            continue
        steps, gaps = _coverage(copy)
        notes = [*copy.notes, *(note for header in copy.files for note in header.notes), *gaps]
        found.problems += [f"{subject}: {note}" for note in notes] + [f"{model} {name}: {note}" for note in remarks]
        found.cells[model] = max(cells, found.cells.get(model, 0))
        found.runs.append(run.name[1:4])
        found.files += len(copy.files)
        found.bytes += sum(header.entry.size for header in copy.files)
        return _stand_in(run, steps, request, monthly=copy.frequency != "year")
    found.problems.append(": ".join(faults[0]))
    return series_for(run, faults[0][1])


def _stand_in(run: Run, steps: NDArray[np.int64], request: Request, *, monthly: bool) -> Series:
    series = replace(series_for(run), steps=steps, season=tuple(request.season or WHOLE_YEAR))
    if monthly:
        series.frequency, series.days = "month", np.ones(steps.size)
    return replace(series, values=0.003 * series.years.astype(np.float64))


def _coverage(copy: Copy) -> tuple[NDArray[np.int64], list[str]]:
    """The months or years that a copy holds, and notes on those that it lacks or repeats."""
    annual = copy.frequency == "year"
    label = str if annual else month_label
    held = [header.dates.year if annual else header.dates.months for header in copy.files if header.dates]
    steps, counts = np.unique(np.concatenate(held), return_counts=True)
    missing = np.setdiff1d(np.arange(steps[0], steps[-1]), steps)
    faults = {"lacks": missing, "repeats": steps[(counts > 1) & (copy.frequency != "day")]}
    return steps, [f"{what} {spans(each, label)}" for what, each in faults.items() if each.size]


def _region_on_grid(header: Header, request: Request, geography: Geography) -> tuple[int, list[str]]:
    facts, wanted = variable(header.name.variable), wanted_by(request, header.name.variable)
    with opened(header.entry.path) as dataset:
        stored = main_variable(dataset, header.name)
        assert header.dates
        scale_of(stored.text("units"), over_a_step(stored), header.dates, np.nan, wanted)
        grid = grid_of(dataset, stored, time_of(dataset, stored).name, wanted, geography)
    check_extent(facts.name, grid, request)
    if not grid:
        return 0, []
    weights = geography.weights(grid, request.region or {}, ocean=facts.realm == "ocean", present=None)
    return weights.cells.size, weights.notes
