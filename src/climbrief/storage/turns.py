"""Which run may change results/: one at a time, and never a job that has outlived its run."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from climbrief.errors import InputError
from climbrief.storage.files import write_json
from climbrief.storage.folders import WORK

TOKEN = "CLIMBRIEF_RUN"
"""The environment variable in which a job has its run's token."""
_LATEST = WORK / "run.json"


def take_turn(software: Mapping[str, str]) -> None:
    """Keep other runs out while this process lives, and disown the jobs of earlier ones. `software` is by rule."""
    try:
        _lock(".lock", fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError("another run is writing results/ in this folder. Wait for it, or stop it.") from None
    os.environ[TOKEN] = os.urandom(8).hex()
    with turn():
        write_json(_LATEST, {os.environ[TOKEN]: software})


@contextmanager
def turn() -> Iterator[dict[str, str]]:
    """The `software` of this process's run, or nothing if a later run has begun. None can begin during the block."""
    descriptor = _lock(".turn")
    try:
        latest = json.loads(_LATEST.read_bytes()) if _LATEST.exists() else {}
        yield latest.get(os.environ.get(TOKEN), {})
    finally:
        os.close(descriptor)


def _lock(name: str, flags: int = 0) -> int:
    """The system releases it, even after a kill."""
    WORK.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(WORK / name, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
    except BlockingIOError:
        raise
    except OSError:
        pass  # Some cluster file systems have no locks. The token holds there too.
    return descriptor
