import json
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import xarray as xr
import yaml
from archive.cmip import BOX, write
from cloud.stores import publish

from climbrief.cli.fetching import refresh
from climbrief.layout import SNAKEFILE
from climbrief.storage.files import sha256


def test_a_killed_run_resumes_and_a_finished_one_needs_no_network(server, tmp_path, snakemake):
    runs = [{"experiment": "historical", "years": (2011, 2014)}, {}]
    publish([write(tmp_path / "nc", model=model, **run) for model in "AB" for run in runs], server.root)
    base = {"variable": "tas", "baseline": [2011, 2014], "horizons": 2018, "region": BOX}
    sources = {"cloud": server.catalogue, "files": "nc"}
    config = {"studies": {name: base | {"source": {"archive": archive}} for name, archive in sources.items()}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    targets, models, killed = [f"results/{name}/ensemble.nc" for name in sources], [], threading.Event()

    def kill_at_the_second_model(path, _):
        if path.startswith("/tas/"):
            models.append(path.split("/")[3])
            if models[-1] != models[0] and not killed.is_set():
                killed.set()
                os.killpg(run.pid, signal.SIGKILL)

    server.fault = kill_at_the_second_model
    command = [sys.executable, "-m", "snakemake", targets[0], "-s", SNAKEFILE, "-c1", "--configfile", "config.yaml"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE, text=True) as run:
        log = run.stderr.read()
    assert killed.is_set(), log
    finished = models.count(models[0])
    snakemake(tmp_path, config, *targets)
    assert models.count(models[0]) == finished
    xr.testing.assert_equal(*(xr.load_dataset(target) for target in targets))

    server.asked.clear()
    assert "Nothing to be done" in snakemake(tmp_path, config, *targets).stdout
    assert server.asked == []


def test_warming_levels_and_a_refreshed_catalogue(server, tmp_path, snakemake):
    def run(folder, model, experiment, years, rate):
        random = np.random.default_rng(ord(model))

        def field(month, lat, lon):
            return 280 + lat / 9 + rate * max(month / 12 - 1960, 0) + random.normal(0, 0.3)

        return write(tmp_path / folder, field, model=model, experiment=experiment, years=years)

    spans = {"historical": (1850, 2014), "ssp245": (2015, 2100)}
    files = [run("nc", model, *span, 0.02 + at / 500) for at, model in enumerate("ABCDE") for span in spans.items()]
    publish(files, server.root, chunks={"time": 600})
    base = {"variable": "tas", "region": BOX, "warming_levels": [2]}
    sources = {"cloud": server.catalogue, "files": "nc"}
    config = {"studies": {name: base | {"source": {"archive": archive}} for name, archive in sources.items()}}
    ours, theirs = (f"results/{name}/results.nc" for name in sources)
    provenance = tmp_path / "results/cloud/provenance.json"
    snakemake(tmp_path, config, ours, theirs, provenance.relative_to(tmp_path))
    xr.testing.assert_equal(xr.load_datatree(ours), xr.load_datatree(theirs))

    publish([run("new", "B", "ssp245", spans["ssp245"], 0.025)], server.root, "20210101", chunks={"time": 600})
    refresh()
    server.asked.clear()
    snakemake(tmp_path, config, ours, provenance.relative_to(tmp_path))
    assert {path.split("/")[3] for path in server.asked} == {"B"}
    assert not xr.load_datatree(ours).equals(xr.load_datatree(theirs))
    assert json.loads(provenance.read_text())["catalogues"][1] == {
        "name": "table.csv",
        "url": f"{server.url}/table.csv",
        "sha256": sha256(server.root / "table.csv"),
    }
