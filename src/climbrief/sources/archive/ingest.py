"""One model's files to a reading for each request, in one pass over them."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from climbrief.errors import InputError, RegionError
from climbrief.facts.variables import variable
from climbrief.files import StrPath
from climbrief.sources.archive.choice import (
    Copy,
)
from climbrief.sources.archive.contents import main_variable
from climbrief.sources.archive.headers import Header, Lineage
from climbrief.sources.archive.joins import LEAST_COVER, Outcome, check_joins
from climbrief.sources.archive.listing import NAMELESS, UNIDENTIFIED, Entry, list_archive, terms_of
from climbrief.sources.archive.merging import Piece, merge
from climbrief.sources.archive.names import FIXED_FIELDS, Name
from climbrief.sources.archive.netcdf import opened
from climbrief.sources.archive.reduction import Reduced, reduce_file
from climbrief.sources.archive.request import PLAN, Policy, Request
from climbrief.sources.archive.runs import Run, find_runs, runs_for
from climbrief.sources.archive.weights import Geography
from climbrief.sources.readings import InputFile, Reading, Segment, save

_SECONDS_BETWEEN_REPORTS = 15


def segment_of(run: Run) -> Segment:
    name = run.name
    segment = Segment(name.variable, name.experiment, name.model, name.member)
    segment.parent_experiment, segment.parent_member = run.lineage.parent_experiment, run.lineage.parent_member
    return segment


def passed_over(run: Run) -> Segment:
    return replace(segment_of(run), excluded="not among the study's models and members")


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


def read_archive(archive: StrPath, request: Request, policy: Policy | None = None) -> Reading:
    """Every model of an archive, for one request."""
    whole = Reading()
    for entries in list_archive(Path(archive), [request.variable]).by_model(request.variable).values():
        [reading] = read_model(entries, [request], policy or Policy())
        whole.segments += reading.segments
        whole.inputs += reading.inputs
    return whole


def read_model(entries: list[Entry], requests: Sequence[Request], policy: Policy) -> list[Reading]:
    check_outlines(requests)
    outcomes = [[Outcome(stub) for stub in unidentified(entries, request)] for request in requests]
    runs = find_runs(entries, requests, policy)
    wanted = [runs_for(request, runs) for request in requests]
    geography = Geography([entry for entry in entries if entry.name.variable in FIXED_FIELDS])
    chosen = [run for run in runs if any(each.get(run) for each in wanted)]
    size = sum(header.entry.size for run in chosen for header in run.copies[0].files)
    progress = Progress(f"Reading {runs[0].name.model if runs else ''}", size)
    for run in runs:
        askers = [index for index, each in enumerate(wanted) if each.get(run)]
        results = _read_run(run, [requests[index] for index in askers], geography, progress)
        for index, outcome in zip(askers, results, strict=True):
            outcomes[index].append(outcome)
        for own, each in zip(outcomes, wanted, strict=True):
            if each.get(run) is False:
                own.append(Outcome(passed_over(run)))
    for own in outcomes:
        check_joins(own)
    return [Reading([each.segment for each in own], [file for each in own for file in each.inputs]) for own in outcomes]


def check_outlines(requests: Sequence[Request]) -> None:
    """A bad region file is the request's fault, and must not be blamed on each run."""
    for request in requests:
        if request.region and "file" in request.region:
            from climbrief.sources.archive.outlines import outline_of

            outline_of(request.region)


def unidentified(entries: list[Entry], request: Request) -> list[Segment]:
    cause = f"this file or folder {NAMELESS}"
    return [
        Segment(terms_of(request.variable)[0], entry.name.experiment, entry.name.model, "unknown", excluded=cause)
        for entry in entries
        if entry.name.variable == UNIDENTIFIED
    ]


def _read_run(run: Run, requests: list[Request], geography: Geography, progress: Progress) -> list[Outcome]:
    """For each request, from the first copy that can serve it."""
    results: dict[int, Outcome] = {}
    for copy in run.copies:
        waiting = [index for index in range(len(requests)) if index not in results or results[index].segment.excluded]
        outcomes = _read_copy(run, copy, [requests[index] for index in waiting], geography, progress) if waiting else []
        for index, outcome in zip(waiting, outcomes, strict=True):
            if index not in results or not outcome.segment.excluded:
                results[index] = outcome
    return [results[index] for index in range(len(requests))]


def _record(header: Header, lineage: Lineage) -> InputFile:
    return InputFile(header.file_name, header.entry.version or None, header.tracking_id or None, None, lineage.citation)


def _read_copy(
    run: Run, copy: Copy, requests: list[Request], geography: Geography, progress: Progress
) -> Iterator[Outcome]:
    files = [] if copy.excluded else copy.files
    reductions = [_reduce(header, requests, geography, progress) for header in files]
    for index in range(len(requests)):
        segment = replace(segment_of(run), notes=[*copy.notes, *(note for header in files for note in header.notes)])
        pieces: list[Piece] = []
        faults: dict[str, list[str]] = {}
        for header, reduction in zip(files, reductions, strict=True):
            if isinstance(reduced := reduction[index], InputError):
                faults.setdefault(str(reduced), []).append(header.file_name)
            elif header.dates:
                pieces.append(Piece(header.file_name, header.dates, reduced))
        failures = [f"{names[0]}{' and others' * (len(names) > 1)}: {fault}" for fault, names in faults.items()]
        if not pieces:
            # A fault of the request is the same for every model, and no file is to blame.
            causes = list({str(each[index]): 0 for each in reductions if isinstance(each[index], RegionError)})
            yield Outcome(replace(segment, excluded=copy.excluded or "; ".join(causes or failures)))
            continue
        segment.notes += failures
        steady = variable(run.name.variable).realm == "atmosphere"
        try:
            cover = merge(segment, pieces, least_cover=LEAST_COVER if steady else 0.5, steady=steady)
        except InputError as fault:
            yield Outcome(replace(segment, excluded=str(fault)))
        else:
            inputs = [_record(header, run.lineage) for header in files]
            yield Outcome(segment, inputs, files[0].name.grid, pieces[0].reduced.grid, cover)


def _reduce(
    header: Header, requests: list[Request], geography: Geography, progress: Progress
) -> list[Reduced | InputError]:
    name = header.name.variable
    try:
        with opened(header.entry.path) as dataset:
            return reduce_file(dataset, main_variable(dataset, header.name), variable(name), requests, geography)
    except InputError as fault:
        return [fault] * len(requests)
    finally:
        progress.advance(header.entry.size)
