import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml
from workflow.test_nothing_lost import PAUSE

from climbrief.cli.check import check
from climbrief.errors import InputError
from climbrief.layout import CONFIG, PIPELINE

CLIMBRIEF = Path(sys.executable).with_name("climbrief")
RUNS = "scenario,model,member,year,value\n" + "".join(
    f"ssp245,{model},r1,{year},{14 + (year - 1990) * pace + 0.1 * (-1) ** year}\n"
    for model, pace in (("a", 0.02), ("b", 0.03))
    for year in range(1990, 2101)
)
STUDY = {"variable": "tas", "source": {"series": "runs.csv", "units": "degC"}, "horizons": [2050]}
SYNTHETIC = {"source": {"synthetic": {"models": 2}}}


def climbrief(folder, *arguments, **changes):
    (folder / "runs.csv").write_text(RUNS)
    (folder / "my.yaml").write_text(yaml.safe_dump({"studies": {"mine": STUDY | changes}}))
    return subprocess.run(
        [CLIMBRIEF, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def test_init_writes_the_demo_and_never_overwrites(tmp_path):
    assert climbrief(tmp_path, "init").returncode == 0
    assert (tmp_path / CONFIG).read_text().endswith((PIPELINE / CONFIG).read_text())
    (tmp_path / CONFIG).write_text("mine")
    assert "exists already" in climbrief(tmp_path, "init").stdout
    assert (tmp_path / CONFIG).read_text() == "mine"


@pytest.mark.parametrize(("name", "command"), [("config", ["init"]), ("results", ["run", "--configfile", "my.yaml"])])
def test_a_file_where_a_folder_must_be_is_named(tmp_path, name, command):
    (tmp_path / name).write_text("mine")
    assert f"'{name}' is a file" in climbrief(tmp_path, *command).stdout.splitlines()[-1]


@pytest.mark.parametrize("command", [["check"], ["run"], ["run", "--configfile", str(CONFIG)]])
def test_a_config_past_the_limits_never_reaches_snakemake(tmp_path, command):
    (tmp_path / CONFIG).parent.mkdir()
    (tmp_path / CONFIG).write_text("[" * 5000 + "]" * 5000)
    assert "32 levels" in climbrief(tmp_path, *command).stdout.splitlines()[-1]


def test_a_config_of_ones_own_takes_the_place_of_the_demo(tmp_path):
    output = climbrief(tmp_path, "run", "--dry-run", "--configfile", "my.yaml").stdout
    assert "results/mine/brief.html" in output
    assert "northwest" not in output


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"treshold": 2}, "studies.mine: 'treshold' is not a setting here. Did you mean 'thresholds'?"),
        ({"source": {"series": "gone.csv"}}, "studies.mine.source.series: 'gone.csv' does not exist"),
        ({"source": {"series": "runs.csv", "units": "furlongs"}}, "'source.units', the unit 'furlongs'"),
        ({"scenarios": ["ssp999"]}, "unknown scenario 'ssp999'"),
        (SYNTHETIC | {"region": {"lat": [40, 40], "lon": [0, 10]}}, "studies.mine.region"),
    ],
)
def test_a_fault_in_the_config_is_all_that_is_said(tmp_path, changes, message):
    done = climbrief(tmp_path, "run", "--configfile", "my.yaml", **changes)
    assert done.returncode == 1
    (line,) = [line for line in done.stdout.splitlines() if not line.startswith("Using workflow specific profile")]
    assert message in line
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"baseline": [1850, 1900]}, "'baseline' is 1850-1900"),
        ({"horizons": [2200]}, "'horizons' has 2200"),
        ({"scenarios": ["ssp585"]}, "'scenarios' lists ssp585"),
    ],
)
def test_a_fault_that_the_data_show_is_the_last_word(tmp_path, changes, message):
    done = climbrief(tmp_path, "run", "--configfile", "my.yaml", **changes)
    assert done.returncode == 1
    assert "Traceback" not in done.stdout
    assert done.stdout.count("climbrief: studies.mine") == 1
    assert message in done.stdout.splitlines()[-1]
    assert not (tmp_path / "results/mine/brief.md").exists()


def test_check_lists_what_it_found_and_every_fault(tmp_path):
    (tmp_path / "observed.csv").write_text("year,value\n2020,14\n2021,14.2\n")
    observations = {"path": "observed.csv", "units": "degC"}
    done = climbrief(tmp_path, "check", "my.yaml", scenarios=["ssp245", "ssp585"], observations=observations)
    assert done.returncode == 1
    assert [line.split() for line in done.stdout.splitlines() if line[:2] in ("a ", "b ")] == [["a", "1"], ["b", "1"]]
    assert "studies.mine.source: it has no usable run of ssp585" in done.stdout
    assert "studies.mine.observations: 'observed.csv' runs from 2020" in done.stdout


def test_check_surveys_a_real_archive(tmp_path, data):
    done = climbrief(tmp_path, "check", "my.yaml", source={"archive": str(data / "grids/hadgem2")}, region="global")
    assert done.returncode == 0, done.stdout
    assert "19 files" in done.stdout
    assert "2099 are given twice" in done.stdout


def test_bad_studies_do_not_stop_a_good_one_and_each_gets_a_line(tmp_path):
    (tmp_path / "runs.csv").write_text(RUNS)
    (tmp_path / "empty").mkdir()
    studies = {
        "late": STUDY | {"horizons": [2200]},
        "good": STUDY,
        "mistyped": STUDY | {"treshold": 2},
        "lost": STUDY | {"source": {"series": "gone.csv"}},
        "bare": STUDY | {"source": {"archive": "empty"}, "region": "global"},
        "heir": STUDY | {"source": {"series": "results/mistyped/old.csv", "units": "degC"}},
    }
    (tmp_path / "results/mistyped").mkdir(parents=True)
    (tmp_path / "results/mistyped/old.csv").write_text(RUNS)
    (tmp_path / "all.yaml").write_text(yaml.safe_dump({"studies": studies}))
    done = subprocess.run([CLIMBRIEF, "run", "--configfile", "all.yaml"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    lines = dict(line.split(": ", 1) for line in done.stdout.splitlines())
    headline = next(line for line in (tmp_path / "results/good/brief.md").read_text().splitlines() if line[:2] == "# ")
    assert lines.pop("good") == f"{headline[2:].removeprefix('good: ')}. results/good/brief.pdf"
    assert lines == dict.fromkeys(studies.keys() - {"good"}, "FAILED")
    assert all(done.stderr.count(f"climbrief: studies.{name}") == 1 for name in lines)
    assert "rule " not in done.stderr
    assert "rule assemble" in (tmp_path / "results/.work/logs/run.txt").read_text()
    assert "good/brief.pdf" in (tmp_path / "results/index.html").read_text()


def test_an_old_headline_is_never_shown_as_fresh(tmp_path):
    """From another folder, which Snakemake has left by the time that the index is written."""
    project = tmp_path / "project"
    project.mkdir()
    (project / "runs.csv").write_text(RUNS)
    (project / "own.csv").write_text(RUNS)
    studies = {"good": STUDY, "spoilt": STUDY | {"source": {"series": "own.csv", "units": "degC"}}}
    (tmp_path / "all.yaml").write_text(yaml.safe_dump({"studies": studies}))

    def run():
        command = [CLIMBRIEF, "run", "--configfile", "all.yaml", "--directory", "project"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        listed = set(re.findall(r'href="(\w+)/brief', (project / "results/index.html").read_text()))
        return done.returncode, done.stdout.splitlines(), listed

    status, (good, spoilt), listed = first = run()
    assert (status, listed) == (0, {"good", "spoilt"})
    assert spoilt.endswith("emissions. project/results/spoilt/brief.pdf")
    assert run() == first
    (project / "own.csv").write_text("no table")
    assert run() == (1, [good, "spoilt: FAILED. project/results/spoilt/brief.pdf is from an earlier run."], {"good"})


@pytest.mark.parametrize(
    ("victim", "number", "status", "words"),
    [
        ("run", signal.SIGINT, 130, "mine: not finished\nStopped. To resume"),
        ("run", signal.SIGTERM, 143, "mine: not finished\nStopped. To resume"),
        ("run", signal.SIGKILL, -9, ""),
        ("job", signal.SIGKILL, 1, "mine: FAILED\nA job was killed"),
    ],
)
def test_a_signal_leaves_no_process_and_the_next_run_resumes(tmp_path, victim, number, status, words):
    target = ["run", "results/mine/ensemble.nc", "--configfile", "my.yaml"]
    climbrief(tmp_path, "schema")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(PAUSE)
    with subprocess.Popen(
        [CLIMBRIEF, *target],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *sys.path[1:]])},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A shell's background ignores it.
    ) as run:
        try:
            while not (tmp_path / "paused").exists():
                assert run.poll() is None
                time.sleep(0.02)
            started = psutil.Process(run.pid).children(recursive=True)
            (run if victim == "run" else max(started, key=lambda each: len(each.parents()))).send_signal(number)
            # Every process has the pipe, so it closes with the last of them.
            said, _ = run.communicate(timeout=120)
        finally:
            (tmp_path / "resume").touch()
    assert run.returncode == status
    assert said.startswith(words)
    assert not (tmp_path / "results/mine/ensemble.nc").exists()
    assert climbrief(tmp_path, *target).returncode == 0


@pytest.mark.parametrize(
    ("last", "words"), [("--nonsense", "unrecognized arguments: --nonsense"), ("results/mine/brief.pdf", "before it")]
)
def test_a_wrong_argument_is_all_that_is_said(tmp_path, last, words):
    done = climbrief(tmp_path, "run", "--configfile", "my.yaml", last)
    (line,) = done.stdout.splitlines()
    assert done.returncode == 1 and words in line


def test_a_placeholder_for_a_checksum_is_left_for_the_download_to_refuse(tmp_path):
    source = {"series": {"url": "http://127.0.0.1/runs.csv", "sha256": "0" * 64}, "units": "degC"}
    done = climbrief(tmp_path, "run", "--dry-run", "--configfile", "my.yaml", source=source)
    assert done.returncode == 0 and "rule download" in done.stdout


def test_a_terminal_gets_a_bar_and_verbose_gets_the_log(tmp_path):
    target = ["run", "results/mine/ensemble.nc", "--configfile", "my.yaml"]
    assert "rule assemble" in climbrief(tmp_path, *target, "--verbose").stdout
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [CLIMBRIEF, *target, "-F"], cwd=tmp_path, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    assert b"2 of 2 steps" in shown
    assert b"rule" not in shown


def test_check_leads_with_its_verdict_and_says_like_problems_once(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"ssp245,m{model},r1,{year},{14 + year / 100 + 0.1 * (-1) ** year}\n"
        for model in range(51)
        for year in range(1990, 2101)
        if year != 2049 - model % 30
    ]
    Path("runs.csv").write_text("scenario,model,member,year,value\n" + "".join(rows))
    Path("my.yaml").write_text(yaml.safe_dump({"studies": {"mine": STUDY, "other": STUDY | {"treshold": 2}}}))
    for verbose, lacks in ((True, 51), (False, 1)):
        with pytest.raises(InputError):
            check(Path("my.yaml"), verbose=verbose)
        said = capsys.readouterr().out
        assert said.startswith("my.yaml cannot run as it is:\n  - studies.other: 'treshold'")
        assert said.count(": lacks") == lacks
    assert "51 like this: m0 ssp245 r1 tas: lacks 2049" in said


def test_a_closed_pipe_gets_no_traceback(tmp_path):
    (tmp_path / "my.yaml").write_text(yaml.safe_dump({"studies": {"mine": STUDY | SYNTHETIC | {"region": "global"}}}))
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([CLIMBRIEF, "check", "my.yaml"], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")
