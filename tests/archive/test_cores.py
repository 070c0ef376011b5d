"""One model with many members, on several cores."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
from archive.cmip import write

from climbrief.config.archive import region_settings
from climbrief.sources.archive import ingest
from climbrief.sources.archive.cores import on_cores
from climbrief.sources.archive.listing import Entry
from climbrief.sources.archive.names import Name
from climbrief.sources.archive.request import Request
from climbrief.sources.series import save
from climbrief.workflow.sizing import ReadingSize


def test_members_read_in_other_processes_give_the_same_bytes(tmp_path, monkeypatch):
    for number in range(1, 5):
        member = {
            "member": f"r{number}i1p1f1",
            "field": lambda month, lat, lon, n=number: 280 + n + month % 7 + lat / 9,
        }
        write(tmp_path / "cmip", experiment="historical", years=(2011, 2014), **member)
        write(tmp_path / "cmip", **member)
    globe = Request("tas", region_settings("global"))
    requests = [globe, replace(globe, map={"grid": 30}, months=(12, 1, 2))]
    read_run = ingest._read_run
    monkeypatch.setattr(
        ingest, "_read_run", lambda *given: (tmp_path / f"{os.getpid()}.pid").touch() or read_run(*given)
    )

    def readings(cores):
        with on_cores(cores):
            found = ingest.read_together(tmp_path / "cmip", requests)
        assert [sum(run.usable for run in each) for each in found] == [8, 8]
        return [save(each, tmp_path / "reading") or (tmp_path / "reading").read_bytes() for each in found]

    shared = readings(2)
    assert {int(file.stem) for file in tmp_path.glob("*.pid")} - {os.getpid()}
    assert shared == readings(1)


def size_of(cores=None, mapped=None, **models):
    """Each model is its members, and the gigabytes of each."""
    batches = {
        model: {
            "entries": [Entry(__file__, 0, 0, "", Name("tas", model, "ssp245", f"r{n}")) for n in range(members)],
            "bytes": int(members * gigabytes * 1e9),
        }
        for model, (members, gigabytes) in models.items()
    }
    return ReadingSize({"requests": {"a": {"map": mapped, "index": None}}}, batches, cores)


@pytest.mark.parametrize(
    ("cores", "models", "threads"),
    [
        (4, {"a": (50, 1), "b": (1, 1)}, [4, 1]),
        (None, {"a": (50, 1), "b": (3, 1)}, [8, 1]),
        (4, {"a": (2, 50)}, [2]),
        (2, {"a": (50, 1), "b": (50, 1)}, [1, 1]),
        (4, {"a": (50, 0.001)}, [1]),
    ],
)
def test_a_model_gets_its_share_of_the_cores(cores, models, threads):
    assert list(map(size_of(cores, **models).threads, models)) == threads


def test_memory_follows_the_files_only_where_they_are_held():
    region, mapped = (size_of(mapped=each, a=(1, 0.1), b=(10, 1), c=(50, 100)) for each in (None, {"grid": 1}))
    assert [region.mem_mb(model, 1, 1) for model in "abc"] == [1000] * 3
    assert [mapped.mem_mb(model, 1, 1) for model in "abc"] == [1025, 3500, 8000]


def test_the_processes_end_with_a_job_that_is_killed():
    """As for memory. They would wait for more work for ever, with the pipe open."""
    job = (
        "import os\n"
        "from climbrief.sources.archive.cores import on_cores, shared_out\n"
        "job = os.getpid()\n"
        "with on_cores(3):\n"
        "    shared_out(lambda number: number or os.kill(job, 9), 3)\n"
    )
    assert subprocess.run([sys.executable, "-c", job], stdout=subprocess.PIPE, timeout=120).returncode == -9
