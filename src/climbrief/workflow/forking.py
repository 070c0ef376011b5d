"""Starts jobs on this machine as forks of one process that has done their imports, which are half of a small study.

A job is still a process of its own, and runs the file that Snakemake has written for it.
"""

import atexit
import multiprocessing
import os
import re
import runpy
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from multiprocessing import connection, forkserver
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import gettempdir
from threading import Lock
from types import ModuleType

_LONGEST_FOLDER_OF_A_SOCKET = 64
# macOS's libraries do not survive a fork.
CAN_FORK = sys.platform == "linux" and len(os.fsencode(gettempdir())) <= _LONGEST_FOLDER_OF_A_SOCKET
_CONTEXT = multiprocessing.get_context("forkserver")
# Starting a process collects the status of those that have ended, which another thread may be doing.
_COLLECTING = Lock()
# What a job imports before its script: runpy's needs, and those of Snakemake's preamble.
_ALWAYS = ["climbrief.workflow.lean", "pkgutil", "snakemake.io", "snakemake.iocontainers", "snakemake.logging"]


def preload(scripts: Iterable[Path], late: Mapping[str, Iterable[str]]) -> None:
    """Name the scripts that are due, and by script what it will import `late`. It takes effect at the first job."""
    due = sorted(set(scripts))
    texts = (script.read_text(encoding="utf-8") for script in due)
    modules = [name for text in texts for name in re.findall(r"^from (\S+) import", text, re.MULTILINE)]
    modules += [name for script in due for name in late.get(script.name, ())]
    _CONTEXT.set_forkserver_preload([*_ALWAYS, *modules, "climbrief.workflow.typesetting"])


def run_forked(file: str) -> None:
    job = _CONTEXT.Process(target=runpy.run_path, args=(file, None, "__main__"))
    with _COLLECTING:
        _start_server()
        # The job would run the program that started Snakemake again, for what it defines.
        program, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            job.start()
        finally:
            sys.modules["__main__"] = program
    connection.wait([job.sentinel])
    with _COLLECTING:
        job.join()
    if job.exitcode:
        raise CalledProcessError(job.exitcode, file)


@cache
def _start_server() -> None:
    # As Snakemake does for a job of one thread.
    libraries = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in libraries})
    # A file in the working directory must not stand in for a library.
    before = os.environ.get("PYTHONSAFEPATH", "")
    os.environ["PYTHONSAFEPATH"] = "1"
    forkserver.ensure_running()
    os.environ["PYTHONSAFEPATH"] = before
    # Unless it is waited for, `time` and batch systems miss the jobs' CPU.
    atexit.register(forkserver._forkserver._stop)  # type: ignore[attr-defined]
