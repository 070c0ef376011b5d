"""`climbrief check`: what a config would read, and every problem that shows without reading a field."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from io import StringIO
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from climbrief.cli.fetching import print_fetching
from climbrief.cli.grouping import grouped
from climbrief.cli.progress import progress
from climbrief.common.baselines import covers
from climbrief.common.downscaling import plain_member, products_in
from climbrief.common.periods import PREINDUSTRIAL, RECENT, period_label
from climbrief.config.adjustment import Adjustment
from climbrief.config.archive import ArchiveSource, CoarseGrid, region_settings
from climbrief.config.base import local
from climbrief.config.feed import Feed, role_of, setting_of
from climbrief.config.loading import read
from climbrief.config.map import map_settings
from climbrief.config.series import Observations, SeriesSource
from climbrief.config.study import Measurement, Study
from climbrief.config.variable import OwnVariable
from climbrief.config.warming import GLOBAL, reading_feed, without_preindustrial
from climbrief.ensemble.assembly import assemble, entry
from climbrief.ensemble.map import outside_the_data
from climbrief.ensemble.map_observations import observe_map
from climbrief.ensemble.observations import Observing, observe
from climbrief.ensemble.warming import global_runs, matched, remarks
from climbrief.errors import InputError, Reported, listed
from climbrief.facts.components import OCEAN
from climbrief.facts.scenarios import CONTROLS, HISTORIES, in_order
from climbrief.results.notes import RunEntry, worded
from climbrief.sea_level.component_files import check_station, read_components
from climbrief.sea_level.reach import LONGEST_CARRY
from climbrief.sea_level.sterodynamic import derivation
from climbrief.sources.archive.ingest import PASSED_OVER
from climbrief.sources.archive.survey import Survey, survey
from climbrief.sources.daily.fitting import write_reference
from climbrief.sources.daily.reference import load_reference
from climbrief.sources.downloads import fetch
from climbrief.sources.grids.locations import locations_of
from climbrief.sources.located import AbsentLocation
from climbrief.sources.regional import read_map_series, read_series
from climbrief.storage.folders import DOWNLOADS
from climbrief.workflow.plan import files_of, part
from climbrief.workflow.triage import all_of, sound_part

_OWN = "There are no daily observations, so the index will be the models' own."
_ITEM = "\n  - "


def check(path: Path, *, verbose: bool = False) -> None:
    """Print the verdict, then the account. Raises `Reported` if anything would stop a run."""
    plan, _, aside = sound_part(read(path), lambda plan: None)
    faults, studies = all_of(aside), plan.config.studies
    with redirect_stdout(StringIO()) as account, progress(sys.stderr) as advance:
        for done, (name, study) in enumerate(studies.items()):
            advance(done, len(studies))
            print(f"\n== {name} ==")
            faults += _faults_of(name, study, plan.urls)
    verdict = _ITEM.join([f"{path} cannot run as it is:", *faults]) if faults else f"{path} is valid."
    details = account.getvalue() if verbose else grouped(account.getvalue())
    print(verdict, details + "\nTo list each problem: --verbose\n" * (details != account.getvalue()), sep="\n", end="")
    if faults:
        raise Reported(verdict)


def _faults_of(name: str, study: Study, urls: Mapping[str, str]) -> Iterator[str]:
    """Prints its account on the way."""
    surveys: list[Survey] = []
    with TemporaryDirectory() as scratch:
        for setting, needed, show in _steps(study, Path(scratch), surveys):
            try:
                if _is_at_hand(needed, urls):
                    show()
            except InputError as fault:
                yield f"studies.{name}.{setting}: {fault}"
    print_fetching(name, study, surveys)


def _steps(study: Study, scratch: Path, surveys: list[Survey]) -> Iterator[tuple[str, object, Callable[[], None]]]:
    """A setting's name, the settings whose files it needs, and what prints its account and adds to `surveys`."""
    used: list[RunEntry] = []
    for name, feed in study.feeds().items():
        if name != role_of(name):  # Checked with the first source.
            continue
        if feed.index and feed.adjustment:
            file = scratch / Path(feed.adjustment.file).name
            yield "observations", feed.adjustment, partial(_reference, feed.adjustment, file)
            feed = feed.model_copy(
                update={"index": replace(feed.index, reference=str(file) if file.exists() else None)}
            )
        elif feed.index and name == "runs":
            print(_OWN)
        show = partial(_global_temperature, study) if name == GLOBAL else partial(_runs, study, name)
        yield (
            setting_of(name),
            [feed, study.other_sources, study.observations if feed.map else []],
            partial(_map, study, feed, surveys) if feed.map else partial(show, feed, used, surveys),
        )
    for product in study.observations:
        yield "observations", [product, study.region], partial(_observations, study, product)
    for product in study.global_observations:
        yield "global_temperature.observations", product, partial(_global_observations, study, product)
    if study.components:
        yield "components", study.components, partial(_components, study, local(study.components))
    if study.floods:
        yield "floods", study.floods, partial(_floods, study)


def _is_at_hand(settings: object, urls: Mapping[str, str]) -> bool:
    """Downloads are fetched. Another study's result may be yet to make."""
    for file in filterfalse(Path.exists, map(Path, files_of(settings))):
        if not file.is_relative_to(DOWNLOADS):
            print(f"{file} is not checked: the run makes it.")
            return False
        fetch(urls[file.parent.name], file.parent.name, file)
    return True


def _reference(adjustment: Adjustment, file: Path) -> None:
    write_reference(adjustment, file)
    if found := load_reference(file):
        print(f"The models' bias will be removed against {found.name}, {period_label(found.fitted)}.")
    else:
        print(_OWN)


def _components(study: Study, path: Path) -> None:
    table, _ = read_components(path)
    check_station(table, path.name, [local(each.path).name for each in study.observations], is_global=study.is_global)
    print(f"Components: {', '.join(table['component'].unique())}, to {table['year'].max()}")
    for setting, period in study.periods:
        if period.last > table["year"].max():
            raise InputError(f"it ends before {period.label}, which '{setting}' has. Choose earlier years.")


def _floods(study: Study) -> None:
    from climbrief.sea_level.floods.tables import Coast  # scipy's distributions are slow to import.

    coast = Coast(study)
    levels = coast.today()["return_levels"]["level_on_datum"].to_series()
    found = ", ".join(f"{period:g}-year {level:.2f} m" for period, level in levels.items())
    print(f"Floods: {found}", *(note.text for note in coast.notes), sep=_ITEM)


def _goes_beyond_runs(study: Study) -> bool:
    """Whether its components can take over where the runs end. A file that is yet to be fetched is trusted to."""
    path = study.components and local(study.components)
    return bool(path and (not path.exists() or OCEAN in set(read_components(path)[0]["component"])))


def _observations(study: Study, product: Observations) -> None:
    try:
        record = observe(product, study, study.region, mapped=bool(study.map))
    except AbsentLocation as absent:
        if not study.map:
            raise
        print(f"Observations, for the map alone: {absent}")
        return
    span = f"{record.years.size} years, {record.years[0]}-{record.years[-1]}"
    print(f"Observations: {record.model}, {span}", *record.remarks, sep=_ITEM)


def _map(study: Study, feed: Feed, surveys: list[Survey]) -> None:
    assert feed.map
    places = map_settings(feed.map)
    if isinstance(feed.source, SeriesSource):
        locations, _ = read_map_series(
            feed.source, feed.variable, places, changes=study.baseline is None, index=feed.index
        )
    else:
        locations = locations_of(places, region_settings(study.region or "global"))
    print(f"Map: {len(locations):,} locations: {listed(locations.labels, 5)}")
    if isinstance(feed.source, ArchiveSource) and (found := survey(feed, study)).runs:
        surveys.append(found)
        if not found.reached:
            raise outside_the_data(locations.labels)
        if outside := [label for at, label in enumerate(locations.labels) if at not in found.reached]:
            print(f"  - {len(outside):,} outside the data: {listed(outside, 8)}")
    observing = Observing.model_validate(part(study, Observing))
    for product in study.observations:
        if record := observe_map(product, observing, locations):
            print(f"  - {record.model} has values at {np.isfinite(record.values).any(axis=0).sum():,} of them")


def _global_observations(study: Study, product: Observations) -> None:
    record = observe(product, Measurement(variable="tas", baseline=study.baseline or RECENT), "global")
    print(f"Global record: {record.model}, {record.years[0]}-{record.years[-1]}", *record.remarks, sep=_ITEM)


def _surveyed(study: Study, name: str, feed: Feed) -> Survey | None:
    match feed.source:
        case ArchiveSource():
            return survey(feed, study)
        case SeriesSource():
            region = None if isinstance(feed.region, CoarseGrid) else feed.region
            reading = read_series(
                feed.source,
                feed.variable,
                changes=name == "runs" and study.baseline is None,
                region=region,
                index=feed.index,
            )
            return Survey(reading, {str(file): local(file).stat().st_size for file in feed.source.series})
    print(f"{feed.variable}: a synthetic archive, written by the run.")
    return None


def _global_temperature(study: Study, feed: Feed, used: list[RunEntry], surveys: list[Survey]) -> None:
    """`used` are the study's runs, if they are known."""
    with reading_feed(GLOBAL):
        found = _surveyed(study, GLOBAL, feed)
    if not found:
        return
    surveys.append(found)
    if not (used and study.uses_global_temperature):
        print(f"Global temperature: {sum(run.usable for run in global_runs(found.series))} runs")
        return
    runs = matched(found.series, used, study.baseline)
    lines = [f"{run.model} {run.scenario} {run.member}: {run.reason}" for run in remarks(runs)]
    usable = [run for run in runs if run.usable]
    late = [run for run in usable if study.warming_levels and not covers(run.years, PREINDUSTRIAL)]
    lines += [f"{run.model} {run.scenario} {run.member}: {worded('no_preindustrial').text}" for run in late]
    print(f"Global temperature: for {len(usable)} of {len(runs)} runs", *lines, sep=_ITEM)
    if len(late) == len(usable):
        raise InputError(without_preindustrial(min(run.years[0] for run in late)))


def _runs(study: Study, name: str, feed: Feed, used: list[RunEntry], surveys: list[Survey]) -> None:
    """The study's own runs are added to `used`."""
    if not (found := _surveyed(study, name, feed)):
        return
    for source in study.other_sources if name == "runs" else []:
        if more := _surveyed(study, name, feed.model_copy(update={"source": source})):
            found = Survey(found.series + more.series, found.sizes | more.sizes, more.cells | found.cells)
    surveys.append(found)
    files = f"{len(found.sizes):,} file{'s' * (len(found.sizes) != 1)}"
    megabytes = sum(found.sizes.values()) / 1e6
    print(f"{feed.variable}: {files}, {megabytes:,.1f} MB to read. Members found:")
    print(_table(found), *found.problems, sep=_ITEM)
    if products := products_in(member for *_, member in found.runs):
        print(f"Downscaled products: {listed(products)}")
    held = {experiment for _, experiment, _ in found.runs} - {*HISTORIES, *CONTROLS}
    if not held and (causes := [each.excluded for each in found.series if each.excluded not in (None, PASSED_OVER)]):
        raise InputError(f"it has no usable run: {causes[0]}")
    if (absent := in_order(set(feed.scenarios or []) - held - set(study.emulated_scenarios))) or not held:
        raise InputError(f"it has no usable run of {', '.join(absent) or 'any scenario'}. Check 'scenarios'.")
    if name == "runs":
        used += _assembled(study, found)


def _assembled(study: Study, found: Survey) -> list[RunEntry]:
    """What joining the runs to their histories will exclude or refuse."""
    if isinstance(study.variable, OwnVariable) and found.cells:  # An archive's values are stand-ins here.
        study = study.model_copy(
            update={"variable": study.variable.model_copy(update={"minimum": None, "maximum": None})}
        )
    runs = assemble(
        found.series, study, derivation(study.quantity.name, corrected=True), emulated=study.emulated_scenarios
    )
    for run in runs:
        if run.excluded and (run.model, run.scenario, run.member) in found.runs:
            print(f"  - {run.model} {run.scenario} {run.member}: excluded: {run.excluded}")
    years = [run.years for run in runs if not run.excluded]
    carry = LONGEST_CARRY * (study.quantity.kind == "sea_level")
    reached = [[*each, *range(max(each) + 1, max(each) + 1 + carry)] for each in years]
    beyond = [period_label(span) for span in study.horizons if not any(covers(each, span) for each in reached)]
    if beyond and not _goes_beyond_runs(study):
        raise InputError(
            f"'horizons' has {', '.join(beyond)}, which no run covers: the data span {min(map(min, years))}-"
            f"{max(map(max, years))}. Choose years inside the data."
        )
    return list(map(entry, runs))


def _table(found: Survey) -> str:
    if not found.runs:
        return "  none"
    members = pd.Series(
        Counter(
            (model, experiment) for model, experiment, _ in {(*run[:2], plain_member(run[2])) for run in found.runs}
        )
    ).unstack(fill_value=0)
    table = members[sorted(in_order(members.columns), key=lambda name: name not in HISTORIES)]
    if found.cells:
        table = table.assign(cells=pd.Series(found.cells))
    return table.astype(object).where(table > 0, "-").to_string()
