"""`climbrief check`: what a config would read, and every problem that shows without reading a field."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from climbrief.common.baselines import covers
from climbrief.common.periods import period_label
from climbrief.config.archive import ArchiveSource
from climbrief.config.base import local
from climbrief.config.feed import Feed
from climbrief.config.loading import read
from climbrief.config.series import Observations, SeriesSource
from climbrief.config.study import Study
from climbrief.ensemble.assembly import assemble
from climbrief.ensemble.observations import observe
from climbrief.errors import InputError
from climbrief.facts.scenarios import CONTROLS, HISTORIES, in_order
from climbrief.sea_level.component_files import check_station, read_components
from climbrief.sea_level.sterodynamic import derivation
from climbrief.sources.archive.ingest import PASSED_OVER
from climbrief.sources.archive.survey import Survey, survey
from climbrief.sources.downloads import fetch
from climbrief.sources.regional import read_series
from climbrief.storage.folders import DOWNLOADS
from climbrief.workflow.plan import Plan, files_of, make_plan


def check(path: Path) -> None:
    """Print the account. Raises `InputError` at the end if anything would stop a run."""
    plan = make_plan(read(path))
    faults = []
    for name, study in plan.config.studies.items():
        print(f"\n== {name} ==")
        for setting, step in _steps(plan, study):
            try:
                for line in step():
                    print(line)
            except InputError as fault:
                faults.append(f"studies.{name}.{setting}: {fault}")
    if faults:
        raise InputError("\n  - ".join([f"{path} cannot run as it is:", *faults]))
    print(f"\n{path} is valid.")


def _steps(plan: Plan, study: Study) -> Iterator[tuple[str, Callable[[], Iterable[str]]]]:
    """Each gives the lines to print about one setting."""
    for name, feed in study.feeds().items():
        yield "source" if name == "runs" else "emulator.drivers", partial(_runs, plan, study, name, feed)
    for product in study.observations:
        yield "observations", partial(_observations, plan, study, product)
    if study.components:
        yield "components", partial(_components, plan, study, local(study.components))


def _components(plan: Plan, study: Study, path: Path) -> list[str]:
    _download(plan, path)
    table, _ = read_components(path)
    check_station(table, path.name, [local(each.path).name for each in study.observations], is_global=study.is_global)
    return [f"Components: {', '.join(table['component'].unique())}, to {table['year'].max()}"]


def _observations(plan: Plan, study: Study, product: Observations) -> list[str]:
    _download(plan, [product, study.region])
    record = observe(product, study, study.region)
    span = f"{record.years.size} years, {record.years[0]}-{record.years[-1]}"
    return [f"Observations: {record.model}, {span}", *(f"  - {note}" for note in record.remarks)]


def _download(plan: Plan, settings: object) -> None:
    for file in map(Path, files_of(settings)):
        if file.is_relative_to(DOWNLOADS) and not file.exists():
            fetch(plan.urls[file.parent.name], file.parent.name, file)


def _runs(plan: Plan, study: Study, name: str, feed: Feed) -> Iterator[str]:
    _download(plan, feed)
    match feed.source:
        case ArchiveSource():
            found = survey(feed, study)
        case SeriesSource():
            reading = read_series(feed.source, feed.variable, changes=name == "runs" and study.baseline is None)
            found = Survey(reading, {str(file): local(file).stat().st_size for file in feed.source.series})
        case _:
            yield f"{feed.variable}: a synthetic archive, written by the run."
            return
    megabytes = sum(found.sizes.values()) / 1e6
    yield f"{feed.variable}: {len(found.sizes):,} files, {megabytes:,.1f} MB to read. Members found:"
    yield _table(found)
    yield from (f"  - {problem}" for problem in found.problems)
    held = {experiment for _, experiment, _ in found.runs} - {*HISTORIES, *CONTROLS}
    emulated = study.emulated_scenarios
    if not held and (causes := [each.excluded for each in found.series if each.excluded not in (None, PASSED_OVER)]):
        raise InputError(f"it has no usable run: {causes[0]}")
    if (absent := in_order(set(feed.scenarios or []) - held - set(emulated))) or not held:
        raise InputError(f"it has no usable run of {', '.join(absent) or 'any scenario'}. Check 'scenarios'.")
    if name == "runs":
        yield from _assembled(study, found, emulated)


def _assembled(study: Study, found: Survey, emulated: list[str]) -> Iterator[str]:
    """What joining the runs to their histories will exclude or refuse."""
    runs = assemble(found.series, study, derivation(study.variable, corrected=True), emulated=emulated)
    for run in runs:
        if run.excluded and (run.model, run.scenario, run.member) in found.runs:
            yield f"  - {run.model} {run.scenario} {run.member}: excluded: {run.excluded}"
    years = [run.years for run in runs if not run.excluded]
    if beyond := [period_label(span) for span in study.horizons if not any(covers(each, span) for each in years)]:
        raise InputError(
            f"'horizons' has {', '.join(beyond)}, which no run covers: the data span {min(map(min, years))}-"
            f"{max(map(max, years))}. Choose years inside the data."
        )


def _table(found: Survey) -> str:
    if not found.runs:
        return "  none"
    members = pd.Series(Counter((model, experiment) for model, experiment, _ in found.runs)).unstack(fill_value=0)
    table = members[sorted(in_order(members.columns), key=lambda name: name not in HISTORIES)]
    if found.cells:
        table = table.assign(cells=pd.Series(found.cells))
    return table.astype(object).where(table > 0, "-").to_string()
