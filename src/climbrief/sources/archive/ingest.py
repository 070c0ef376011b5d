"""One model's files to a reading for each request, in one pass over them."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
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
from climbrief.sources.archive.reduction import reducing
from climbrief.sources.archive.request import PLAN, Policy, Request
from climbrief.sources.archive.runs import Run, find_runs, runs_for
from climbrief.sources.archive.weights import Geography
from climbrief.sources.grids.places import Place
from climbrief.sources.netcdf.files import opened
from climbrief.sources.netcdf.time_axis import read_dates
from climbrief.sources.rules.joining import join
from climbrief.sources.rules.values import Wanted
from climbrief.sources.series import InputFile, Series, save
from climbrief.storage.files import StrPath

_SECONDS_BETWEEN_REPORTS = 15
PASSED_OVER = "not among the study's models and members"


Reducer = Callable[[Header, Wanted, list[Request], Geography], list[Series | InputError]]
"""From one file to its series for each request."""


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
        dates, along = read_dates(dataset, dataset[time]), dataset[time].dimensions[0]
        with reducing(dataset, dataset[name], dates, wanted, Geography(), along) as reduction:
            [found] = reduction.series([Request(wanted.variable, region, corrected=True)])
    if isinstance(found, InputError):
        raise found
    return found


def _reduce(header: Header, wanted: Wanted, requests: list[Request], geography: Geography) -> list[Series | InputError]:
    assert header.dates, "a file without them has a fault, and is in no copy"
    with (
        opened(header.entry.path) as dataset,
        reducing(dataset, main_variable(dataset, header.name), header.dates, wanted, geography) as reduction,
    ):
        return reduction.series(requests)


def read_model(
    entries: list[Entry], requests: Sequence[Request], policy: Policy, reducer: Reducer = _reduce
) -> list[list[Series]]:
    for region in (request.region for request in requests if request.region and "file" in request.region):
        from climbrief.sources.grids.outlines import outline_of

        outline_of(region)  # A bad file is the request's fault, and must not be blamed on each run.
    readings = [_unidentified(entries, request) for request in requests]
    runs = find_runs(entries, requests, policy)
    wanted = [runs_for(request, runs) for request in requests]
    geography = Geography([entry for entry in entries if entry.name.variable in FIXED_FIELDS])
    chosen = [run for run in runs if any(each.get(run) for each in wanted)]
    size = sum(header.entry.size for run in chosen for header in run.copies[0].files)
    progress = Progress(f"Reading {runs[0].name.model if runs else ''}", size)

    def reduce(header: Header, alike: Wanted, asked: list[Request]) -> list[Series | InputError]:
        progress.advance(header.entry.size)
        try:
            return reducer(header, alike, asked, geography)
        except InputError as fault:
            return [fault] * len(asked)

    for run in runs:
        askers: dict[Wanted, list[int]] = defaultdict(list)
        for index, each in enumerate(requests):
            if wanted[index].get(run):
                told = Wanted(
                    run.name.variable,
                    each.units,
                    tuple(each.missing),
                    tuple(each.season or ()),
                    each.screen,
                    absolute=True,
                )
                askers[told].append(index)
            elif run in wanted[index]:
                readings[index].append(_labelled(Series(run.name.variable, excluded=PASSED_OVER), run))
        for alike, indexes in askers.items():
            for index, series in _read_run(run, {index: requests[index] for index in indexes}, alike, reduce).items():
                readings[index].append(_labelled(series, run))
    return readings


def _read_run(
    run: Run,
    requests: dict[int, Request],
    wanted: Wanted,
    reduce: Callable[[Header, Wanted, list[Request]], list[Series | InputError]],
) -> dict[int, Series]:
    """For each request, from the first copy that can serve it. If none can, the first says why."""
    results: dict[int, Series] = {}
    for copy in run.copies:
        waiting = {index: each for index, each in requests.items() if index not in results or results[index].excluded}
        files = copy.files if waiting and not copy.excluded else []
        reduced = [reduce(header, wanted, list(waiting.values())) for header in files]
        for position, index in enumerate(waiting):
            series = _joined(run, copy, [each[position] for each in reduced])
            results[index] = results.get(index, series) if series.excluded else series
    return results


def _unidentified(entries: list[Entry], request: Request) -> list[Series]:
    cause = f"this file or folder {NAMELESS}"
    return [
        Series(terms_of(request.variable)[0], entry.name.experiment, entry.name.model, "unknown", excluded=cause)
        for entry in entries
        if entry.name.variable == UNIDENTIFIED
    ]


def _labelled(series: Series, run: Run) -> Series:
    series = replace(series, scenario=run.name.experiment, model=run.name.model, member=run.name.member)
    return replace(series, parent_scenario=run.lineage.parent_experiment, parent_member=run.lineage.parent_member)


def _joined(run: Run, copy: Copy, reduced: list[Series | InputError]) -> Series:
    pieces, faults = [], defaultdict(list)
    for header, found in zip(copy.files, reduced, strict=False):
        if isinstance(found, InputError):
            faults[str(found)].append(header.file_name)
        else:
            version, tracking_id = header.entry.version or None, header.tracking_id or None
            found.inputs = [InputFile(header.file_name, version, tracking_id, None, run.lineage.citation)]
            found.labels["grid"] = header.name.grid
            pieces.append(found.noting(*header.notes))
    failures = [f"{names[0]}{' and others' * (len(names) > 1)}: {fault}" for fault, names in faults.items()]
    try:
        if pieces:
            return join(pieces).noting(*copy.notes, *failures)
        # A fault of the request is the same for every model, and no file is to blame.
        causes = dict.fromkeys(str(fault) for fault in reduced if isinstance(fault, RegionError))
        excluded = copy.excluded or "; ".join(causes or failures)
    except InputError as fault:
        excluded = str(fault)
    return Series(run.name.variable, excluded=excluded).noting(*copy.notes)
