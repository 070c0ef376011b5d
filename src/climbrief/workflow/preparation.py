"""What is done with a valid config before any job, so that a fault stops its study now and not hours later."""

from importlib.util import find_spec
from pathlib import Path

from climbrief.config.feed import setting_of
from climbrief.errors import InputError, concerning, needs_extra
from climbrief.sources.archive.passes import Feeds, Passes, plan_passes, request_of, save_plan, saved_plan
from climbrief.storage.folders import DOWNLOADS
from climbrief.workflow.plan import Plan, files_of


def prepare(plan: Plan, *, in_a_job: bool) -> Passes:
    """Gives the jobs that read archives. A job on a cluster reads the Snakefile again, and must not list them again."""
    studies = plan.config.studies
    missing = not all(map(find_spec, ("jax", "equinox", "optax")))
    for name in (name for name, study in studies.items() if study.emulator and missing):
        raise InputError(f"studies.{name}.emulator: this {needs_extra('emulator')}")
    if in_a_job:
        return saved_plan()
    feeds = {(name, role): (feed, study) for name, study in studies.items() for role, feed in study.feeds().items()}
    passes = plan_passes(feeds, DOWNLOADS)
    if len(passes["readings"]) > 1:
        _check_new_polygons(feeds, passes)
    save_plan(passes)
    return passes


def _check_new_polygons(feeds: Feeds, passes: Passes) -> None:
    """Studies share the jobs that read an archive, so a bad file of one would fail them all."""
    for study, readings in passes["readings"].items():
        for role, files in readings.items():
            feed, selection = feeds[study, role]
            outlines = files_of([feed.region, feed.map])
            if outlines and _exist(outlines) and not _exist(files):
                from climbrief.sources.archive.ingest import check_files

                with concerning(f"studies.{study}.{setting_of(role) if feed.map else 'region'}"):
                    check_files(request_of(feed, selection))


def _exist(files: list[str]) -> bool:
    return all(Path(file).exists() for file in files)
