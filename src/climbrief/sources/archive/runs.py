"""The runs among a model's files, and which of them a request wants."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from climbrief.common.patterns import matches
from climbrief.facts.scenarios import CONTROLS, HISTORIES
from climbrief.sources.archive.choice import (
    Copy,
    RunKey,
    copies,
    experiments_for,
    grids_by_member,
    headers_by_run,
    worth_opening,
)
from climbrief.sources.archive.headers import Header, Lineage, read_lineage
from climbrief.sources.archive.listing import Entry, terms_of
from climbrief.sources.archive.names import Name, experiment_of
from climbrief.sources.archive.request import Policy, Request
from climbrief.sources.archive.yearly import Yearly
from climbrief.sources.rules.lineage import parent_of
from climbrief.sources.series import Series
from climbrief.sources.stores.addresses import is_url


@dataclass(eq=False)
class Run:
    """One variable of one member of one experiment, and its copies in order of preference."""

    name: Name
    copies: Sequence[Copy] = ()
    lineage: Lineage = field(default_factory=Lineage)

    def labelled(self, series: Series) -> Series:
        series = replace(series, scenario=self.name.experiment, model=self.name.model, member=self.name.member)
        series = replace(
            series, parent_scenario=self.lineage.parent_experiment, parent_member=self.lineage.parent_member
        )
        return series.of_product(self.name.product) if self.name.product else series


class Family:
    """Which of a model's runs go on from which, so that a season can straddle the join."""

    def __init__(self, runs: Sequence[Run]) -> None:
        spans = {run: run.labelled(_span(run)) for run in runs}
        index = {(each.variable, each.scenario, each.model, each.member): each for each in spans.values()}
        self._starts = {run: int(span.steps[0]) if span.usable else 0 for run, span in spans.items()}
        owners = {span: run for run, span in spans.items()}
        self.parents = {
            run: owners[found] for run in runs if spans[run].usable and (found := parent_of(spans[run], index))
        }
        lines: dict[Run, list[Run]] = defaultdict(list)
        for run in sorted(runs, key=self._starts.__getitem__):
            lines[self._first(run)].append(run)
        self.lines = list(lines.values())
        """Each run that continues no other, then all that descend from it, the oldest first."""
        self.yearly: dict[tuple[Run | None, int], Yearly] = {}
        """By run, and the number of the request."""

    def _first(self, run: Run) -> Run:
        return self._first(self.parents[run]) if run in self.parents else run

    def begin(self, run: Run, number: int, request: Request) -> Yearly:
        branches = {self._starts[child] for child, parent in self.parents.items() if parent is run}
        parent = self.yearly.get((self.parents.get(run), number))
        self.yearly[run, number] = Yearly(request, parent, start=self._starts[run], branches=branches)
        return self.yearly[run, number]


def _span(run: Run) -> Series:
    """With the first and the last month of each file."""
    files = next((copy.files for copy in run.copies if not copy.excluded), [])
    return Series(run.name.variable, steps=np.unique([header.months for header in files]), frequency="month")


def _concerns(request: Request, experiments: set[str], name: Name) -> bool:
    return name.variable in terms_of(request.variable) and experiment_of(name.experiment) in experiments


def find_runs(entries: list[Entry], requests: Sequence[Request], policy: Policy) -> list[Run]:
    """The runs that any request concerns, from the files' headers alone."""
    scopes = [(request, experiments_for(request.scenarios)) for request in requests]
    concerned = {
        name for name in {entry.name[:4] for entry in entries} if any(_concerns(*s, Name(*name)) for s in scopes)
    }
    days = any(request.index for request in requests)
    worthwhile = worth_opening([entry for entry in entries if entry.name[:4] in concerned], days=days)
    grids = grids_by_member(entries)
    # A store on a server is opened only once it is wanted, and may then name another member as its parent.
    unasked = [entry for entry in worthwhile if is_url(entry.path)]
    while True:
        runs = _runs_of(headers_by_run(worthwhile, policy, unasked), grids, policy)
        asking = requests if unasked else []
        wanted = {_key(run.name) for each in asking for run, is_read in runs_for(each, runs).items() if is_read}
        if unasked == (rest := [entry for entry in unasked if _key(entry.name) not in wanted]):
            return runs
        unasked = rest


def _key(name: Name) -> RunKey:
    return name.variable, experiment_of(name.experiment), name.member


def _runs_of(
    by_run: dict[RunKey, list[Header]], grids: dict[tuple[str, str], Counter[str]], policy: Policy
) -> list[Run]:
    # Files spell a model's name in several ways, and the attributes of a readable one are the authority.
    headers = [header for files in by_run.values() for header in files]
    model = min(((header.fault is not None, header.name.model) for header in headers), default=(0, ""))[1]
    return [
        replace(run, name=run.name._replace(product=product))
        for product, own in _by_product(by_run, policy).items()
        for run in _runs(model, own, grids, policy)
    ]


def _by_product(by_run: dict[RunKey, list[Header]], policy: Policy) -> dict[str, dict[RunKey, list[Header]]]:
    """Two products of one run are no copies of it. A file that cannot be read goes with the others of its run."""
    found: dict[str, dict[RunKey, list[Header]]] = defaultdict(lambda: defaultdict(list))
    for key, headers in by_run.items():
        names = [policy.product or header.entry.name.product or header.product for header in headers]
        for header, name in zip(headers, names, strict=True):
            found[name or (max(names) if header.fault else "")][key].append(header)
    return dict(sorted(found.items()))


def _runs(
    model: str, by_run: dict[RunKey, list[Header]], grids: dict[tuple[str, str], Counter[str]], policy: Policy
) -> list[Run]:
    found = {key: copies(files, policy, grids[key[::2]]) for key, files in by_run.items()}
    annual = {key[::2] for key, each in found.items() if key[1] in HISTORIES and each[0].frequency == "year"}
    runs = []
    for key in sorted(found):
        # A scenario is read like its history, lest the two kinds of mean differ at the join.
        options = copies(by_run[key], policy, grids[key[::2]], annual_first=True) if key[::2] in annual else found[key]
        lineage = read_lineage(options[0].files[0]) if options[0].files else Lineage()
        runs.append(Run(Name(key[0], model, key[1], key[2]), options, lineage))
    return runs


def runs_for(request: Request, runs: list[Run]) -> dict[Run, bool]:
    """The runs that a request concerns, and whether each is to be read or only named."""
    experiments = experiments_for(request.scenarios)
    own = [run for run in runs if _concerns(request, experiments, run.name)]
    members = {run.name.member for run in own if matches(run.name.member, *(request.members or "*"))}
    # An overshoot continues a scenario, which may continue yet another member's history.
    lines = [(run.name.member, run.lineage.parent_member) for run in own]
    while parents := {parent for member, parent in lines if parent and member in members} - members:
        members |= parents
    return {
        run: request.region is not None
        and (run.name.member in members or (run.name.experiment in CONTROLS and bool(members)))
        and not (request.index and run.name.experiment in CONTROLS)
        for run in own
    }
