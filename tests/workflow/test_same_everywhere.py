"""The demo gives the same bytes however it is run."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from climbrief.layout import PIPELINE

CLIMBRIEF = Path(sys.executable).with_name("climbrief")
WARMING = "results/northwest-warming/brief.pdf"


def agrees_with(demo, folder, published):
    """Whether each file that a part of the demo made equals that of the whole demo."""
    whole, part = published(demo), published(folder)
    assert "northwest-warming/brief.pdf" in part
    return [name for name in part if part[name] != whole.get(name)] == []


def test_the_demo_leads_with_a_real_study_that_has_a_map_and_its_credits(demo):
    brief = (demo / "results/western-north-america/brief.md").read_text(encoding="utf-8")
    assert [
        each for each in ("Iturbide", "HadCRUT5", "Natural Earth", "million km²", "map.png") if each not in brief
    ] == []
    assert "ynthetic" not in brief
    index = (demo / "results/index.html").read_text(encoding="utf-8")
    assert index.index("western-north-america") < index.index("northwest-warming")


def test_a_second_run_has_nothing_to_do(demo, snakemake):
    assert "Nothing to be done" in snakemake(demo, None).stdout


def test_no_result_holds_a_path_of_this_machine(demo, published):
    for name, content in published(demo).items():
        assert str(demo).encode() not in content and str(PIPELINE).encode() not in content, name


def test_a_killed_run_resumes_on_one_core_in_another_folder(demo, tmp_path, differing):
    folder = tmp_path / "a folder with spaces é"
    folder.mkdir()
    command = [CLIMBRIEF, "run", "--cores", "1"]
    for sign in ("synthetic", "tables", "figures"):
        run = subprocess.Popen(command, cwd=folder, start_new_session=True, stderr=subprocess.DEVNULL)
        while not any(path.endswith(sign) for path, _, _ in os.walk(folder / "results")):
            assert run.poll() is None
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    subprocess.run(command, cwd=folder, check=True)
    assert differing(demo, folder) == []


def test_a_full_disk_stops_the_run_and_it_resumes(demo, tmp_path, published, program, as_root):
    script = f"""
        mkdir results && mount -t tmpfs -o size=100k tmpfs results
        for size in 100k 2500k; do
            mount -o remount,size=$size results
            {CLIMBRIEF} run {WARMING} && exit 1
        done
        mount -o remount,size=500m results
        {CLIMBRIEF} run {WARMING} && mkdir kept && cp -r results kept
    """
    done = subprocess.run(
        [program("unshare"), "--mount", "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert agrees_with(demo, tmp_path / "kept", published)


def test_slurm_gives_the_same_though_a_job_is_cancelled(demo, tmp_path, published, program, as_root):
    program("slurmctld")
    quick = "--slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2"
    script = f"""
        timeout -k 5 400 {CLIMBRIEF} run --verbose --slurm {quick} > log 2>&1 &
        for _ in $(seq 600); do job=$(squeue -h -t R -o %i | head -1); [ -n "$job" ] && break; sleep 0.1; done
        scancel $job
        wait $!
    """
    done = subprocess.run([PIPELINE / ".ci/with-slurm", "sh", "-c", script], cwd=tmp_path)
    log = (tmp_path / "log").read_text()
    assert done.returncode == 0, log
    assert "Trying to restart job" in log
    assert agrees_with(demo, tmp_path, published)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_builds_the_same_with_no_network(demo, tmp_path, published, program, origin):
    git, source, site, work = program("git"), tmp_path / "source", tmp_path / "site", tmp_path / "work"
    tracked = subprocess.check_output([git, "ls-files", "-co", "--exclude-standard"], cwd=PIPELINE, text=True)
    for name in filter(lambda name: (PIPELINE / name).is_file(), tracked.splitlines()):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_bytes((PIPELINE / name).read_bytes())
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-build-isolation"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, source], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        for step in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
            subprocess.run([git, *shlex.split(step)], cwd=source, check=True, capture_output=True)
        requirement = f"git+file://{source}"
    subprocess.run([*pip, "install", *offline, "--target", site, requirement], check=True)
    work.mkdir()
    isolated = [program("unshare"), "--net"] if os.geteuid() == 0 else []
    for arguments in (["init"], ["run", "--verbose", *[WARMING] * (origin == "git"), "--cores", "2"]):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            [*isolated, site / "bin/climbrief", *arguments],
            cwd=work,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
    assert str(site / "climbrief/pipeline") in done.stderr
    said, release = (
        subprocess.check_output([site / "bin/climbrief", flag], env=environment, text=True)
        for flag in ("--help", "--version")
    )
    assert f"## {release.removeprefix('climbrief ').strip()}" in (PIPELINE / "CHANGELOG.md").read_text(encoding="utf-8")
    manual, examples = (Path(line.partition(":")[2].strip()) for line in said.splitlines()[-2:])
    assert manual.is_relative_to(site) and (manual / "settings.md").is_file()
    assert (examples / "new-york-sea-level.yaml").is_file()
    assert agrees_with(demo, work, published)


def test_the_recipe_for_a_snakemake_module(demo, tmp_path, published):
    page = (PIPELINE / "docs/clusters.md").read_text(encoding="utf-8")
    (tmp_path / "Snakefile").write_text(page.split("```python\n")[1].split("```")[0])
    subprocess.run([CLIMBRIEF, "init"], cwd=tmp_path, check=True)
    subprocess.run([sys.executable, "-m", "snakemake", WARMING, "--cores", "2"], cwd=tmp_path, check=True)
    assert agrees_with(demo, tmp_path, published)
