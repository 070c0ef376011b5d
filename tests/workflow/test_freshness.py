"""After a change only what depends on it runs again, and the results equal a clean run's."""

import copy
import os
import shutil
import subprocess
import sys
from pathlib import Path

import netCDF4
import pytest
import yaml

from climbrief.layout import PIPELINE

STUDY = {
    "variable": "tas",
    "source": {"archive": "archive"},
    "region": {"lat": [30, 60], "lon": [0, 60]},
    "scenarios": ["ssp245"],
    "horizons": [2050],
    "observations": {"path": "observed.csv", "units": "K"},
}
BRIEF = {"provenance", "brief", "index"}
TABLES = {"analyse", "findings"} | BRIEF


class Project:
    """A working directory with its own copy of the code, which a test may edit."""

    def __init__(self, folder, jobs_in):
        self.folder, self.jobs_in = folder, jobs_in
        self.config = {"studies": {"a": copy.deepcopy(STUDY)}}

    def run(self, *arguments):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        command = [sys.executable, "-m", "snakemake", *arguments, "-s", "../code/Snakefile", "--cores", "2"]
        environment = os.environ | {"PYTHONPATH": str(self.folder.parent / "code/src")}
        done = subprocess.run(
            [*command, "--configfile", "config.yaml"], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return self.jobs_in(done.stdout + done.stderr)

    def edit(self, name, old, new):
        path = self.folder.parent / "code" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def last_file(self):
        return max((self.folder / "archive").rglob("tas_*ssp245*.nc"))


@pytest.fixture(scope="module")
def built(tmp_path_factory, snakemake, jobs_in):
    root = tmp_path_factory.mktemp("freshness")
    made_up = STUDY | {"source": {"synthetic": {"models": 3, "members": 2}}, "observations": []}
    snakemake(root, {"studies": {"a": made_up}}, "results/.work/a/synthetic/truth.nc")
    shutil.copytree(root / "results/.work/a/synthetic/archive", root / "live/work/archive")
    shutil.copy(root / "results/.work/a/synthetic/observations.csv", root / "live/work/observed.csv")
    for name in ("src", "scripts", "templates", "workflow", "profiles"):
        shutil.copytree(PIPELINE / name, root / "live/code" / name)
    shutil.copy(PIPELINE / "Snakefile", root / "live/code")
    Project(root / "live/work", jobs_in).run()
    (root / "live").rename(root / "kept")
    return root


@pytest.fixture
def project(built, jobs_in):
    shutil.rmtree(built / "live", ignore_errors=True)
    shutil.copytree(built / "kept", built / "live")
    return Project(built / "live/work", jobs_in)


def remove_a_file(project):
    project.last_file().unlink()


def replace_a_file_with_an_older_one(project):
    with netCDF4.Dataset(project.last_file(), "a") as file:
        file["tas"][-600:] += 0.2
    os.utime(project.last_file(), (1e9, 1e9))


def add_a_file(project):
    for old in list(project.last_file().parents[5].glob("r2*/**/*.nc")):
        new = Path(str(old).replace("r2i1", "r3i1"))
        new.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(old, new)
        with netCDF4.Dataset(new, "a") as file:
            file.variant_label = file.variant_label.replace("r2", "r3")


def add_a_year_of_observations(project):
    path = project.folder / "observed.csv"
    year, value = path.read_text().splitlines()[-1].split(",")
    path.write_text(f"{path.read_text()}{int(year) + 1},{value}\n")
    os.utime(path, (1e9, 1e9))


def setting(**changes):
    return lambda project: project.config["studies"]["a"].update(changes)


def edit_a_template(project):
    template = min((project.folder.parent / "code/templates/brief").iterdir())
    template.write_text(template.read_text() + "{# a remark #}")


def edit_the_statistics(project):
    project.edit("src/climbrief/stats/mixture.py", "\nimport numpy", "\nEDITED = True\nimport numpy")


def edit_a_comment(project):
    project.edit("src/climbrief/stats/mixture.py", "\nimport numpy", "\n# A remark.\nimport numpy")


def edit_docstrings(project):
    project.edit("src/climbrief/sources/archive/ingest.py", '."""', ', edited."""')
    project.edit("scripts/read_model.py", "from climbrief.workflow.jobs", '"""Edited."""\nfrom climbrief.workflow.jobs')


def edit_observations_keeping_size_and_time(project):
    path = project.folder / "observed.csv"
    text, state = path.read_text(), path.stat()
    path.write_text(f"{text[:-2]}{(int(text[-2]) + 1) % 10}\n")
    os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))


def upgrade(package):
    def install(project):
        found_first = project.folder.parent / f"code/src/{package}-99.dist-info"
        found_first.mkdir()
        (found_first / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 99\n")

    return install


def edit_a_table_of_facts(project):
    project.edit("src/climbrief/facts/families.csv", "\nHadAM,", "\nHadley,")


CHANGES = {
    "file removed": (remove_a_file, {"read_archive", "assemble"} | TABLES),
    "file replaced": (replace_a_file_with_an_older_one, {"read_archive", "assemble"} | TABLES),
    "file added": (add_a_file, {"read_archive", "assemble"} | TABLES),
    "observations": (add_a_year_of_observations, {"observe"} | TABLES),
    "threshold": (setting(thresholds=[1]), TABLES),
    "horizon": (setting(horizons=[2050, 2090]), TABLES),
    "baseline": (setting(baseline=[1981, 2010]), {"assemble", "observe"} | TABLES),
    "title": (setting(title="Another"), BRIEF),
    "template": (edit_a_template, {"brief", "index"}),
    "library": (edit_the_statistics, TABLES),
    "facts": (edit_a_table_of_facts, TABLES),
    "comment": (edit_a_comment, set()),
    "docstrings": (edit_docstrings, set()),
    "same size and time": (edit_observations_keeping_size_and_time, {"observe"} | TABLES),
    "package that reads": (upgrade("h5py"), [*["read_archive"] * 3, "assemble", "observe", *TABLES]),
    "package that typesets": (upgrade("typst"), {"assemble", "observe"} | TABLES),
}


@pytest.mark.parametrize("name", CHANGES)
def test_only_what_depends_on_a_change_runs_again(project, name):
    change, rules = CHANGES[name]
    change(project)
    shutil.rmtree(project.folder / ".snakemake")  # As in a copy of the project.
    assert project.run("--dry-run") == sorted(rules)


def test_after_every_change_the_results_equal_a_clean_runs(project, jobs_in, differing, published):
    def inputs():
        return {path: path.stat().st_mtime_ns for path in (project.folder / "archive").rglob("*")}

    for change, _ in reversed(CHANGES.values()):
        change(project)
    before = inputs()
    project.run("--dry-run")
    project.run()
    first = published(project.folder)
    project.config["studies"]["b"] = STUDY | {"region": "global"}
    assert project.run().count("analyse") == 1, "a new study leaves the first alone"
    assert project.run("--dry-run") == []
    assert first["a/brief.pdf"] == published(project.folder)["a/brief.pdf"]
    assert inputs() == before

    clean = Project(project.folder.with_name("clean"), jobs_in)
    shutil.copytree(project.folder, clean.folder, ignore=shutil.ignore_patterns("results", ".snakemake"))
    clean.config = project.config
    assert clean.run().count("read_archive") == 3, "both studies share one pass over each model"
    assert differing(project.folder, clean.folder) == []
