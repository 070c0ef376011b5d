"""On a real Slurm of one node."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from workflow.test_command import RUNS, STUDY

from climbrief.layout import PIPELINE

CLIMBRIEF = Path(sys.executable).with_name("climbrief")
TARGET = "results/mine/tables/products.csv"
RUN = f"timeout -k 5 200 {CLIMBRIEF} run {TARGET} --configfile my.yaml --slurm"
QUICK = "--slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2"


@pytest.fixture
def on_slurm(tmp_path, program, as_root, monkeypatch):
    """Runs a shell script, with stand-ins for some programs on the path."""
    program("slurmctld")
    (tmp_path / "runs.csv").write_text(RUNS)
    (tmp_path / "my.yaml").write_text(yaml.safe_dump({"studies": {"mine": STUDY}}))

    def run(script, **stand_ins):
        for name, body in stand_ins.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        command = [PIPELINE / ".ci/with-slurm", "sh", "-c", f'PATH="$PWD:$PATH"\n{script}']
        return subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    return run


def test_a_job_killed_for_memory_gets_more_in_the_partition_and_account_given(on_slurm, tmp_path):
    # The job holds 1,300 MB for long enough for Slurm to see it.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "if 'SLURM_JOB_ID' in os.environ and sys.orig_argv[-1].endswith('.observe.py'):\n"
        "    held = b'x' * 1_300_000_000\n"
        "    time.sleep(4)\n"
    )
    done = on_slurm(
        f"""PYTHONPATH="$PWD:$PYTHONPATH" {RUN} --partition other --account 0042 {QUICK}
        squeue --noheader --states=all --sort=i --format='job %P %a %m %T'
        cat .snakemake/slurm_logs/*/*/*.log""",
        sacctmgr="echo 0042",  # This cluster has no database of accounts.
    )
    killed, retried = re.findall(r"^job (.*) (\w+)$", done.stdout, re.MULTILINE)
    assert killed[0] == "other 0042 1000M" and killed[1] != "COMPLETED"
    assert "memory limit" in done.stdout.lower()
    assert retried == ("other 0042 2000M", "COMPLETED")
    assert (tmp_path / TARGET).exists()


def test_jobs_that_slurm_has_forgotten_are_judged_by_their_receipts(on_slurm, tmp_path, program, monkeypatch):
    """The first is cancelled, and the second succeeds. Slurm purges once a minute, so here squeue hides them."""
    monkeypatch.setenv("MIN_JOB_AGE", "2")
    done = on_slurm(
        f"""{RUN} {QUICK} &
        for _ in $(seq 600); do job=$(squeue -h -o %i); [ -n "$job" ] && break; sleep 0.1; done
        scancel $job
        wait $!""",
        squeue=f'{program("squeue")} "$@" | grep -E "^[0-9]+$|PENDING|RUNNING|COMPLETING"; true',
    )
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "results/.work/logs/run.txt").read_text().count("has been submitted") == 2
    assert (tmp_path / TARGET).exists()


def test_an_account_that_is_not_the_users_is_named_and_no_group_is_waited_for(on_slurm):
    done = on_slurm(f"{RUN.replace(TARGET, '')} --account wrong {QUICK}", sacctmgr="echo climate")
    assert done.returncode == 1
    assert "account wrong appears to be invalid. Available accounts: climate" in done.stdout


def test_a_job_that_cannot_start_is_told_of_and_sigterm_cancels_it(on_slurm, tmp_path):
    """It asks for no more cores than a node has, but for more time than the partition allows."""
    done = on_slurm(
        f"""scontrol update PartitionName=main MaxTime=1
        {RUN.replace("-k 5", "-k 60")} {QUICK} --set-threads observe=8 2> said &
        for _ in $(seq 900); do grep -qs "holds job" said && break; sleep 0.1; done
        kill $!
        wait $!
        echo status $?
        squeue --noheader --states=all --format='job %T %C'"""
    )
    assert done.stdout.splitlines()[-2:] == ["status 143", "job CANCELLED 2"]
    assert "Slurm holds job 1 back (PartitionTimeLimit)" in (tmp_path / "said").read_text()


def test_a_partition_that_is_not_there_is_named(on_slurm):
    done = on_slurm(f"{RUN} --partition absent {QUICK}")
    assert done.returncode == 1
    assert "invalid partition specified: absent" in done.stdout
