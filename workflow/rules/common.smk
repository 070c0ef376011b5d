# The validated config, and what all rules share.

import gc
import os
import sys
from functools import partial
from pathlib import Path

from climbrief.config.feed import role_of
from climbrief.config.loading import as_typed, read
from climbrief.config.series import SeriesSource
from climbrief.errors import FAULT_PREFIX, InputError, needs_extra
from climbrief.layout import CONFIG, PIPELINE
from climbrief.storage.folders import LOGS, WORK
from climbrief.workflow.outcome import OUTCOME
from climbrief.workflow.plan import files_of, make_plan, part
from climbrief.workflow.preparation import prepare
from climbrief.workflow.provenance import publication_date
from climbrief.workflow.triage import sound_part

# The modules stay to the end. Searching them for garbage, now and at the exit, took a fifth of a short run.
gc.freeze()

# Cluster file systems often refuse HDF5's locks. No job needs them, since each file is written under another name.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

# The Slurm profile's limit, which the executor does not hand on to the job that runs a group.
if not workflow.is_main_process:
    workflow.register_resource("turns", 1)

prepared = partial(prepare, in_a_job=not workflow.is_main_process)

try:
    # Loading the demo unconditionally would merge its studies into the user's.
    if "studies" not in config and not workflow.configfiles:
        DEFAULT = CONFIG if CONFIG.is_file() else PIPELINE / CONFIG
        read(DEFAULT)  # First, since Snakemake's own reading has no limits.
        workflow.configfile(DEFAULT)
    GIVEN = as_typed(config, map(Path, workflow.configfiles))
    if OUTCOME.is_awaited or not workflow.is_main_process:
        PLAN, ARCHIVES, OUTCOME.set_aside = sound_part(GIVEN, prepared)
    else:
        PLAN = make_plan(GIVEN)
        ARCHIVES = prepared(PLAN)
    DATE = publication_date(PLAN.config.date)
except InputError as fault:
    sys.exit(f"{FAULT_PREFIX}{fault}")

STUDIES = PLAN.config.studies
BRIEFS = {name: PLAN.config.brief(name) for name in PLAN.config.briefs}
FEEDS = {name: study.feeds() for name, study in STUDIES.items()}


wildcard_constraints:
    study="|".join(STUDIES),
    brief="|".join(BRIEFS) or "(?!)",
    feed=r"[\w-]+",


def settings(group):
    """A `params` entry with one group of the study's settings."""
    return lambda wildcards: part(STUDIES[wildcards.study], group)


def index_of(feed):
    """A `params` entry for a feed, which may be a wildcard."""
    return lambda wildcards: FEEDS[wildcards.study][feed.format(**wildcards)].model_dump(mode="json")["index"]


def reference_of(feed):
    return [feed.adjustment.file] if feed.adjustment else []


def readings(study, feed="runs"):
    """The files that hold a feed's regional series, for `climbrief.sources.series.load`."""
    return [file for name in FEEDS[study] if role_of(name) == feed for file in readings_of_one(study, name)]


def readings_of_one(study, feed):
    if isinstance(FEEDS[study][feed].source, SeriesSource):
        return [f"{WORK}/{study}/{'map/series' if feed == 'map' else feed}.reading"]
    return archive_readings(study, feed)
