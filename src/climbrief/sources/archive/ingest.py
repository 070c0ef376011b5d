"""One model's files to a reading for each request, in one pass over them."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from climbrief.errors import InputError, RegionError
from climbrief.sources.archive.choice import (
    Copy,
)
from climbrief.sources.archive.contents import main_variable
from climbrief.sources.archive.headers import Header
from climbrief.sources.archive.listing import NAMELESS, UNIDENTIFIED, Entry, list_archive, terms_of
from climbrief.sources.archive.names import FIXED_FIELDS, Name
from climbrief.sources.archive.reduction import reduce_file
from climbrief.sources.archive.request import PLAN, Policy, Request
from climbrief.sources.archive.runs import Run, find_runs, runs_for
from climbrief.sources.archive.weights import Geography
from climbrief.sources.grids.places import Place
from climbrief.sources.netcdf.files import opened
from climbrief.sources.netcdf.time_axis import read_dates, time_of
from climbrief.sources.rules.joining import join
from climbrief.sources.rules.values import Wanted
from climbrief.sources.series import InputFile, Series, save
from climbrief.storage.files import StrPath

_SECONDS_BETWEEN_REPORTS = 15
PASSED_OVER = "not among the study's models and members"


def series_for(run: Run, excluded: str | None = None) -> Series:
    """One that has the run's labels, and no values yet."""
    name, lineage = run.name, run.lineage
    series = Series(name.variable, name.experiment, name.model, name.member, excluded=excluded)
    return replace(series, parent_scenario=lineage.parent_experiment, parent_member=lineage.parent_member)


def wanted_by(request: Request, variable: str) -> Wanted:
    return Wanted(variable, request.units, tuple(request.missing), tuple(request.season or ()), absolute=True)


class Progress:
    """A line now and then, once the work has lasted long enough for anyone to wonder."""

    def __init__(self, subject: str, total: int) -> None:
        self.subject, self.total, self.done, self.reported = subject, total, 0, time.monotonic()

    def advance(self, amount: int = 1) -> None:
        self.done += amount
        if time.monotonic() - self.reported > _SECONDS_BETWEEN_REPORTS:
            print(f"{self.subject}: {min(self.done / max(self.total, 1), 1):.0%}", file=sys.stderr, flush=True)
            self.reported = time.monotonic()


def run_pass(name: str, model: str, targets: Sequence[str]) -> None:
    """The job of one model in a pass that the workflow has planned. There is a target for each request."""
    plan = json.loads(PLAN.read_bytes())
    work = plan["passes"][name]
    listed = plan["files"][work["files"]][model]["entries"]
    entries = [Entry(path, size, modified, version, Name(*fields)) for path, size, modified, version, fields in listed]
    requests = [Request(**request) for request in work["requests"].values()]
    for target, reading in zip(targets, read_model(entries, requests, Policy(**work["policy"])), strict=True):
        save(reading, target)


def read_archive(archive: StrPath, request: Request, policy: Policy | None = None) -> list[Series]:
    """Every model of an archive, for one request."""
    models = list_archive(Path(archive), [request.variable]).by_model(request.variable).values()
    return [series for entries in models for series in read_model(entries, [request], policy or Policy())[0]]


def read_maps(path: StrPath, name: str, wanted: Wanted, region: Place, time: str) -> Series:
    """One file of observations, as a model's would be read."""
    with opened(str(path)) as dataset:
        axis, request = dataset[time], Request(wanted.variable, region, corrected=True)
        dates = read_dates(dataset, axis)
        [found] = reduce_file(dataset, dataset[name], axis.dimensions[0], dates, wanted, [request], Geography())
    if isinstance(found, InputError):
        raise found
    return found


def read_model(entries: list[Entry], requests: Sequence[Request], policy: Policy) -> list[list[Series]]:
    check_outlines(requests)
    readings = [unidentified(entries, request) for request in requests]
    runs = find_runs(entries, requests, policy)
    wanted = [runs_for(request, runs) for request in requests]
    geography = Geography([entry for entry in entries if entry.name.variable in FIXED_FIELDS])
    chosen = [run for run in runs if any(each.get(run) for each in wanted)]
    size = sum(header.entry.size for run in chosen for header in run.copies[0].files)
    progress = Progress(f"Reading {runs[0].name.model if runs else ''}", size)
    for run in runs:
        askers: dict[Wanted, dict[int, Request]] = defaultdict(dict)
        for index, request in enumerate(requests):
            if wanted[index].get(run):
                askers[wanted_by(request, run.name.variable)][index] = request
            elif run in wanted[index]:
                readings[index].append(series_for(run, PASSED_OVER))
        for alike, asked in askers.items():
            for index, series in _read_run(run, alike, asked, geography, progress).items():
                readings[index].append(series)
    return readings


def check_outlines(requests: Sequence[Request]) -> None:
    """A bad region file is the request's fault, and must not be blamed on each run."""
    for request in requests:
        if request.region and "file" in request.region:
            from climbrief.sources.grids.outlines import outline_of

            outline_of(request.region)


def unidentified(entries: list[Entry], request: Request) -> list[Series]:
    cause = f"this file or folder {NAMELESS}"
    return [
        Series(terms_of(request.variable)[0], entry.name.experiment, entry.name.model, "unknown", excluded=cause)
        for entry in entries
        if entry.name.variable == UNIDENTIFIED
    ]


def _read_run(
    run: Run, wanted: Wanted, requests: dict[int, Request], geography: Geography, progress: Progress
) -> dict[int, Series]:
    """For each request, from the first copy that can serve it."""
    results: dict[int, Series] = {}
    for copy in run.copies:
        waiting = {index: each for index, each in requests.items() if index not in results or results[index].excluded}
        files = copy.files if waiting and not copy.excluded else []
        reduced = [_reduce(header, wanted, list(waiting.values()), geography, progress) for header in files]
        for position, index in enumerate(waiting):
            series = _joined(run, copy, [each[position] for each in reduced])
            if index not in results or not series.excluded:
                results[index] = series
    return results


def _joined(run: Run, copy: Copy, reduced: list[Series | InputError]) -> Series:
    labelled, pieces, faults = series_for(run), [], defaultdict(list)
    for header, found in zip(copy.files, reduced, strict=False):
        if isinstance(found, InputError):
            faults[str(found)].append(header.file_name)
        else:
            version, tracking_id = header.entry.version or None, header.tracking_id or None
            found.inputs = [InputFile(header.file_name, version, tracking_id, None, run.lineage.citation)]
            pieces.append(found.noting(*header.notes))
    failures = [f"{names[0]}{' and others' * (len(names) > 1)}: {fault}" for fault, names in faults.items()]
    try:
        if not pieces:
            # A fault of the request is the same for every model, and no file is to blame.
            causes = dict.fromkeys(str(fault) for fault in reduced if isinstance(fault, RegionError))
            raise InputError(copy.excluded or "; ".join(causes or failures))
        series = join(pieces)
    except InputError as fault:
        return replace(labelled.noting(*copy.notes), excluded=str(fault))
    labels = {
        name: getattr(labelled, name) for name in ("scenario", "model", "member", "parent_scenario", "parent_member")
    }
    series = replace(series, **labels, labels=series.labels | {"grid": copy.files[0].name.grid})
    return series.noting(*copy.notes, *failures)


def _reduce(
    header: Header, wanted: Wanted, requests: list[Request], geography: Geography, progress: Progress
) -> list[Series | InputError]:
    assert header.dates, "a file without them has a fault, and is in no copy"
    try:
        with opened(header.entry.path) as dataset:
            stored = main_variable(dataset, header.name)
            return reduce_file(
                dataset, stored, time_of(dataset, stored).name, header.dates, wanted, requests, geography
            )
    except InputError as fault:
        return [fault] * len(requests)
    finally:
        progress.advance(header.entry.size)
