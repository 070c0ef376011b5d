"""Whatever happens to a run, results/ stays consistent and the user's files stay."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import xarray as xr
import yaml
from archive.cmip import write

from climbrief.cli.check import check
from climbrief.errors import InputError
from climbrief.layout import PIPELINE, SNAKEFILE
from climbrief.storage.receipts import publish, withdraw
from climbrief.workflow.plan import files_of, make_plan

STUDY = {"variable": "tas", "source": {"series": "runs.csv", "units": "K"}, "horizons": [2050], "thresholds": [1]}
ENSEMBLE = "results/a/ensemble.nc"
# Holds a job at the moment that it opens its series.
PAUSE = """
import os, sys, time

def pause(event, arguments):
    if event == "open" and str(arguments[0]).endswith("runs.csv") and sys.argv[0].endswith("read_series.py"):
        os.makedirs("paused", exist_ok=True)
        while not os.path.exists("resume"):
            time.sleep(0.02)

sys.addaudithook(pause)
"""


def config(**changes):
    return {"studies": {"a": STUDY | changes}}


def write_runs(path, pace):
    rows = [
        f"ssp245,{model},r1,{year},{287 + (year - 1990) * pace * factor + 0.1 * (-1) ** year}"
        for model, factor in (("a", 1), ("b", 1.5))
        for year in range(1990, 2061)
    ]
    path.write_text("\n".join(["scenario,model,member,year,value", *rows]))


@pytest.fixture(scope="module")
def built(tmp_path_factory, snakemake):
    folder = tmp_path_factory.mktemp("built")
    write_runs(folder / "runs.csv", 0.02)
    snakemake(folder, {"studies": {"a": STUDY, "other": STUDY}})
    return folder


@pytest.fixture
def copy(built, tmp_path):
    """As `cp -a *` makes it."""
    return shutil.copytree(built, tmp_path / "copy", ignore=shutil.ignore_patterns(".snakemake"))


def test_a_rebuild_removes_only_what_climbrief_wrote(copy, snakemake):
    study = copy / "results/a"
    assert (study / "figures/thresholds.png").exists()
    own = ["figures/map.png", "figures/fan.pdf", "figures/hindcast.svg", "figures/old/fan.png", "emulated.nc"]
    edited = {"brief.md": "brief.kept-1.md", "figures/fan.png": "figures/fan.kept-1.png"}
    for name in [*own, *edited]:
        (study / name).parent.mkdir(exist_ok=True)
        (study / name).write_text(name)
    output = snakemake(copy, config(thresholds=[])).stdout
    assert not list(study.glob("figures/thresholds.*"))
    assert "is kept as brief.kept-1.md" in output
    assert all((study / name).read_bytes() != name.encode() for name in edited)
    snakemake(copy, config(thresholds=[]), "--delete-all-output")
    left = {str(file.relative_to(study)): file.read_text() for file in study.rglob("*") if file.is_file()}
    assert left == {name: name for name in own} | {kept: name for name, kept in edited.items()}


def test_a_file_in_the_way_of_a_first_run_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("results", "stage/results"):
        Path(folder).mkdir(parents=True)
        Path(folder, "index.html").write_text(folder)
    Path("results/index.kept-1.html").write_text("older")
    withdraw("results/index.html")
    publish(Path("stage"), ["results/index.html"], "recipe", [])
    pages = {page.name: page.read_text() for page in Path("results").glob("*.html")}
    assert pages == {"index.html": "stage/results", "index.kept-1.html": "older", "index.kept-2.html": "results"}


@pytest.mark.parametrize(
    ("changes", "targets", "status"), [({"horizons": [2200]}, [], 1), ({"baseline": [1991, 2000]}, [ENSEMBLE], 0)]
)
def test_a_failed_or_partial_run_leaves_no_old_brief(copy, snakemake, published, changes, targets, status):
    before = published(copy)
    done = snakemake(copy, {"studies": {"a": STUDY | changes, "other": STUDY}}, *targets, check=False)
    assert done.returncode == status
    after = published(copy)
    assert {name for name in after if name.startswith("a/")} <= {
        "a/ensemble.nc",
        "a/tables/observations.csv",
        "a/tables/products.csv",
    }
    assert all(after[name] == before[name] for name in before if name.startswith("other/"))
    assert set(re.findall(r'href="(\w+)/brief', after["index.html"].decode())) == {"other"}


def test_a_faulty_record_takes_the_brief_with_its_table(copy, snakemake):
    (copy / "observed.csv").write_text("no table")
    assert snakemake(copy, config(observations="observed.csv"), check=False).returncode == 1
    assert not (copy / "results/a/tables/observations.csv").exists()
    assert not list(copy.glob("results/a/brief.*"))
    assert not (copy / "results/index.html").exists()


def test_a_report_refuses_stale_results(copy, snakemake):
    done = snakemake(copy, config(baseline=[1991, 2000]), "--report", "report.html", check=False)
    assert "the results are out of date" in done.stdout
    assert not (copy / "report.html").exists()


def test_an_ensemble_swapped_for_another_is_seen_by_its_maker_and_its_reader(copy, snakemake, jobs_in):
    reader = {"studies": {"b": STUDY | {"source": {"series": ENSEMBLE}}}}
    snakemake(copy, reader, "results/.work/b/runs.reading")
    state = (copy / ENSEMBLE).stat()
    xr.load_dataset(copy / ENSEMBLE).isel(model=[0]).to_netcdf(copy / ENSEMBLE)
    os.utime(copy / ENSEMBLE, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert jobs_in(snakemake(copy, reader, "results/.work/b/runs.reading", "-n").stdout) == ["read_series"]
    assert jobs_in(snakemake(copy, config(), ENSEMBLE, "-n").stdout) == ["assemble"]


def test_a_study_waits_for_the_synthetic_ensemble_that_it_reads_and_credits_no_cmip(tmp_path, snakemake, built):
    made_up = STUDY | {"source": {"synthetic": {"models": 2}}, "region": "global", "scenarios": "ssp245"}
    reader = STUDY | {"source": {"series": str(tmp_path / ENSEMBLE)}}
    snakemake(tmp_path, {"studies": {"a": made_up, "b": reader}}, "results/b/provenance.json")
    assert json.loads((tmp_path / "results/b/provenance.json").read_bytes())["acknowledgement"] is None
    assert "CMIP" in json.loads((built / "results/a/provenance.json").read_bytes())["acknowledgement"]


@pytest.mark.parametrize("spelling", [ENSEMBLE, "results/b/../a/ensemble.nc", "link.nc"])
def test_a_result_is_known_however_it_is_spelt(tmp_path, monkeypatch, capsys, spelling):
    monkeypatch.chdir(tmp_path)
    write_runs(Path("runs.csv"), 0.02)
    Path("link.nc").symlink_to(ENSEMBLE)
    reader = STUDY | {"source": {"series": spelling}}
    assert files_of(make_plan({"studies": {"a": STUDY, "b": reader}}).config) == ["runs.csv", ENSEMBLE]
    Path("chain.yaml").write_text(yaml.safe_dump({"studies": {"a": STUDY, "b": reader}}))
    check(Path("chain.yaml"))
    assert f"{ENSEMBLE} is not checked" in capsys.readouterr().out
    back = STUDY | {"observations": "results/b/tables/observations.csv"}
    for studies in ({"a": reader}, {"a": back, "b": reader}):
        with pytest.raises(InputError, match=r"own results\. Copy that file"):
            make_plan({"studies": studies})


def test_results_with_no_receipts_are_put_away_and_made_again(copy, snakemake):
    shutil.rmtree(copy / "results/.work")
    (copy / "results/a/figures/map.png").write_text("mine")
    (copy / "results/a/brief.md").write_text("edited")
    snakemake(copy, config(baseline=[1991, 2000]), ENSEMBLE)
    assert abs(xr.load_dataset(copy / ENSEMBLE).anomaly.sel(year=slice(1991, 2000)).mean()) < 1e-5
    left = {file.name for file in (copy / "results/a").rglob("*.*")}
    assert left - {".snakemake_timestamp"} == {"ensemble.nc", "map.png"}
    assert [file.read_text() for file in copy.glob("results/.work/.earlier/*/results/a/brief.md")] == ["edited"]


def test_a_job_that_outlives_its_run_publishes_nothing(tmp_path, snakemake):
    write_runs(tmp_path / "runs.csv", 0.02)
    write_runs(tmp_path / "faster.csv", 0.04)
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(PAUSE)
    (tmp_path / "first.yaml").write_text(yaml.safe_dump(config()))
    later = config(source={"series": "faster.csv", "units": "K"})
    # With a folder of its own, the job is no fork, which would end with its run.
    options = ["--configfile", "first.yaml", "--default-resources", f"tmpdir='{tmp_path}'"]
    with subprocess.Popen(
        [sys.executable, "-m", "snakemake", ENSEMBLE, "-s", SNAKEFILE, "-c1", *options],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *sys.path[1:]])},
        stderr=subprocess.PIPE,
        text=True,
    ) as first:
        try:
            while not (tmp_path / "paused").exists():
                assert first.poll() is None
                time.sleep(0.02)
            assert "another run is writing" in snakemake(tmp_path, later, ENSEMBLE, check=False).stdout
            first.kill()
            snakemake(tmp_path, later, ENSEMBLE)
            reading = (tmp_path / "results/.work/a/runs.reading").read_bytes()
        finally:
            (tmp_path / "resume").touch()
        last_words = first.stderr.read()  # It ends with the orphan.
    assert (tmp_path / "results/.work/a/runs.reading").read_bytes() == reading
    assert "a later run has begun" in last_words
    assert "Nothing to be done" in snakemake(tmp_path, later, ENSEMBLE).stdout


def test_a_queued_job_of_an_earlier_run_touches_nothing(copy, snakemake, published):
    """A cluster's job is a Snakemake of its own, which deletes outputs before it starts and after it fails."""
    (token,) = yaml.safe_load((copy / "results/.work/run.json").read_text())
    assert "Nothing to be done" in snakemake(copy, config(), ENSEMBLE).stdout
    before = published(copy)
    as_a_job = ["--mode", "remote", "--target-jobs", "assemble:study=a", "--allowed-rules", "assemble", "--force"]
    done = snakemake(copy, config(baseline=[1991, 2000]), *as_a_job, check=False, env={"CLIMBRIEF_RUN": token})
    assert "a later run has begun" in done.stdout
    assert published(copy) == before


def test_a_module_reads_an_archive_sees_changes_and_reports_faults(tmp_path):
    write(tmp_path / "cmip", experiment="historical", years=(2011, 2014))
    write(tmp_path / "cmip")
    recipe = (PIPELINE / "docs/clusters.md").read_text(encoding="utf-8").split("```python\n")[1].split("```")[0]
    own = """
rule mine:
    input: "results/a/ensemble.nc"
    output: "mine.txt"
    shell: "touch {output}"

onstart:
    print("local:", sorted(workflow._localrules))
"""
    (tmp_path / "Snakefile").write_text(recipe + own)
    (tmp_path / "config").mkdir()

    def run(baseline):
        study = {"source": {"archive": "cmip"}, "region": "global", "baseline": baseline, "horizons": 2018}
        (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(config(**study)))
        shutil.rmtree(tmp_path / ".snakemake", ignore_errors=True)
        command = [sys.executable, "-m", "snakemake", "mine", "-c1"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    done = run([2011, 2014])
    assert done.returncode == 0, done.stderr
    assert "'climbrief_download'" in done.stdout
    assert run([1850, 1900]).stderr.splitlines()[-1].startswith("climbrief: studies.a: 'baseline' is 1850-1900")
    assert not (tmp_path / ENSEMBLE).exists()


def test_braces_in_the_names_of_files_and_folders(tmp_path, snakemake, jobs_in):
    runs = tmp_path / "{old} <data>/{study}.csv"
    runs.parent.mkdir()
    braced = config(source={"series": str(runs.relative_to(tmp_path)), "units": "K"})
    write_runs(runs, 0.02)
    snakemake(tmp_path, braced, ENSEMBLE)
    assert jobs_in(snakemake(tmp_path, braced, ENSEMBLE, "--dry-run").stdout) == []
    write_runs(runs, 0.04)
    assert jobs_in(snakemake(tmp_path, braced, ENSEMBLE, "--dry-run").stdout) == ["assemble", "read_series"]


@pytest.mark.parametrize("script", sorted((PIPELINE / "scripts").glob("*.py")), ids=lambda path: path.stem)
def test_every_script_publishes_in_turn(script):
    outside = [line for line in script.read_text().splitlines() if "snakemake" in line and not line.startswith(" ")]
    assert [line.split(")")[0] for line in outside] == ["with explained(snakemake"]
