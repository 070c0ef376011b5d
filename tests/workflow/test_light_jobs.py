"""An archive is read by one process a model, so what that process imports is paid for many times."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from snakemake.cli import get_argument_parser

from climbrief.workflow.supervision import _lift_default_rate_limit

IMPORTS = "import sys, climbrief.sources.archive.ingest, climbrief.workflow.jobs; print(*sys.modules)"


def test_reading_a_model_imports_no_heavy_package():
    imported = set(subprocess.check_output([sys.executable, "-c", IMPORTS], text=True).split())
    assert "numpy" in imported
    assert not imported & {"pydantic", "pandas", "xarray", "scipy", "shapely", "matplotlib"}


def test_wording_a_brief_from_its_findings_imports_no_heavy_package():
    imports = "import sys, climbrief.report.publishing; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", imports], text=True).split())
    assert "typst" in imported
    assert not imported & {"pandas", "xarray", "scipy", "matplotlib"}


def test_a_job_without_dask_can_use_scipys_distributions():
    job = (
        "import sys, climbrief.workflow.lean, xarray, scipy.stats; xarray.DataArray([1.0]).mean();"
        "print(scipy.stats.genpareto.sf(1, -0.5), 'dask.array' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", job], text=True).split() == ["0.25", "False"]


def test_a_forked_job_finds_its_templates_compiled():
    job = """
import climbrief.report.figures.writing, climbrief.report.publishing, climbrief.workflow.typesetting, jinja2
from climbrief.report import templating, wording
from climbrief.report.figures.plotter import figure_template
from climbrief.report.formats.html import page_environment

del jinja2.Environment.compile
us = wording.Wording("temperature", "us")
pages = [templating.text_template("abridged", us), page_environment().get_template("nodes.html.j2")]
print(*(page.name for page in pages), figure_template(us).environment.filters["number"](1))
"""
    found = subprocess.check_output([sys.executable, "-c", job], text=True).split()
    assert found == ["abridged.md.j2", "nodes.html.j2", "1.8"]


@pytest.mark.parametrize(
    ("options", "is_local", "stays"),
    [([], True, False), ([], False, True), (["--max-jobs-per-timespan=2/1s"], True, True)],
)
def test_only_a_cluster_or_the_user_limits_the_rate_of_jobs(options, is_local, stays):
    settings = get_argument_parser().parse_args(options)
    _lift_default_rate_limit(SimpleNamespace(scheduling_settings=settings, local_exec=is_local))
    assert bool(settings.max_jobs_per_timespan) == stays
