"""What went in, and what was left out."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Self

from climbrief.report.findings.base import Finding, Results

_NUMBERS = re.compile(r"[-+]?\d[-\d., ]*")
_FILES_NAMED = 3


class Reason(Finding):
    reason: str
    varies: bool
    """Whether `reason` is only an example, whose numbers differ from run to run."""
    n_runs: int
    models: list[str]

    @classmethod
    def tally(cls, said: Iterable[tuple[str, str]], alike: Callable[[str], str] = str) -> list[Self]:
        """From pairs of reason and model, the commonest first. Reasons that `alike` makes equal count as one."""
        groups = defaultdict(list)
        for reason, model in said:
            groups[alike(reason)].append((reason, model))
        found = [
            cls(
                reason=group[0][0],
                varies=len({reason for reason, _ in group}) > 1,
                n_runs=len(group),
                models=sorted({model for _, model in group}),
            )
            for group in groups.values()
        ]
        return sorted(found, key=lambda each: (-each.n_runs, each.reason))


class Assumption(Finding):
    topic: str
    detail: str


class RunsUsed(Finding):
    n_used: int
    n_emulated: int
    """Among those used."""
    n_excluded: int
    exclusions: list[Reason]
    remarks: list[Reason]
    """Repairs, gaps and horizons missed, among the runs that were used."""
    models: list[str]
    notes: list[Assumption]

    @classmethod
    def of(cls, results: Results) -> Self:
        used, excluded = ([run for run in results.runs if run.used == status] for status in (True, False))
        remarks = [(note.text, run.model) for run in used for note in run.notes]
        return cls(
            n_used=len(used),
            n_emulated=sum(run.emulated for run in used),
            n_excluded=len(excluded),
            exclusions=Reason.tally((run.reason, run.model) for run in excluded),
            # Otherwise each model's own drift would crowd out a rare repair.
            remarks=Reason.tally(remarks, alike=lambda remark: _NUMBERS.sub("", remark)),
            models=sorted({run.model for run in used}),
            notes=Assumption.each(results, "notes"),
        )


class CitedFile(Finding):
    role: str
    name: str
    version: str | None = None
    tracking_id: str | None = None
    sha256: str | None = None
    citation: str | None = None


class Credits(Finding):
    """As in `provenance.json`."""

    date: str | None
    inputs: list[CitedFile]
    packages: dict[str, str]
    seeds: dict[str, int]
    citations: list[str]
    acknowledgement: str | None


class Audit(Credits, RunsUsed):
    n_inputs: dict[str, int]
    """By role. `inputs` has the first few of each."""

    @classmethod
    def joining(cls, runs: RunsUsed, credits: Credits) -> Self:
        counts = Counter(file.role for file in credits.inputs)
        by_role = {role: [file for file in credits.inputs if file.role == role] for role in counts}
        of_runs = {file.citation for file in by_role.get("runs", [])}
        shortened = {
            "inputs": [file for files in by_role.values() for file in files[:_FILES_NAMED]],
            # Those of the runs come last, since an archive has dozens.
            "citations": sorted(credits.citations, key=lambda citation: citation in of_runs),
        }
        return cls(**dict(runs), **dict(credits) | shortened, n_inputs=counts)
