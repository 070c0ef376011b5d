"""What `check` says will be fetched, and asks esgpull for."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
import yaml
from archive.cmip import BOX, write
from cloud.stores import publish

from climbrief.cli.check import check
from climbrief.errors import Reported
from climbrief.storage.files import write_text

QUERIES = Path("results/west.esgpull.yaml")
PAST = {"experiment": "historical", "years": (2011, 2014)}
# The command asks ESGF's index to describe itself as it starts. The test's server answers, and no other may be asked.
INDEX = {"type": "Catalog", "id": "a", "stac_version": "1.0.0", "description": "a", "links": []}
ESGPULL = """
import json, sys
def offline(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host != "127.0.0.1":
            raise SystemExit("esgpull tried the network")
sys.addaudithook(offline)
from esgpull import Esgpull
from esgpull.cli import cli
cli(["self", "install", "esgpull"], standalone_mode=False)
cli(["add", "--query-file", sys.argv[1]], standalone_mode=False)
graph = Esgpull().graph
graph.load_db()
queries = [query for query in graph.queries.values() if query.tracked and query.trackable() and query.get_tag("west")]
print(json.dumps([query.selection.asdict() for query in queries]))
"""


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cmip").mkdir()


def checked(archive="cmip", **settings):
    study = {"variable": "tas", "source": {"archive": archive}, "region": BOX, "baseline": [2011, 2014]}
    Path("config.yaml").write_text(yaml.safe_dump({"studies": {"west": study | {"horizons": 2018} | settings}}))
    with suppress(Reported):
        check(Path("config.yaml"))


def combinations(selections, facets=("variable_id", "table_id", "source_id", "experiment_id", "variant_label")):
    values = ([each.get(facet, "*") for facet in facets] for each in selections)
    return {" ".join(run) for each in values for run in product(*([x] if isinstance(x, str) else x for x in each))}


def wanted(*facets):
    return combinations([query["selection"] for query in yaml.safe_load(QUERIES.read_text())], *facets)


def test_esgpull_accepts_a_query_for_just_what_is_lacking(server, tmp_path, capsys):
    folder = tmp_path / "cmip"
    for model, run in product("AB", (PAST, {})):
        write(folder, model=model, member="r1i1p1f2", **run)
    write(folder, model="A", member="r1i1p1f2", experiment="ssp585")
    write(folder, model="A", member="r2i1p1f2", experiment="ssp585")
    write(folder, model="B", member="r1i1p1f2", years=(2021, 2022))
    checked(scenarios=["ssp245", "ssp585"], models=["A", "B", "C"])
    assert f"esgpull add --query-file {QUERIES}" in capsys.readouterr().out
    expected = {"A historical r2i1p1f2", "B ssp245 r1i1p1f2", "B ssp585 r1i1p1f2"}
    expected |= {f"C {experiment} r1i1p*" for experiment in ("historical", "ssp245", "ssp585")}
    write_text(server.root / "index.json", json.dumps(INDEX))
    write_text(tmp_path / "esgpull/config.toml", f'[api]\nstac_url = "{server.url}/index.json"')
    apart = {name: value for name, value in os.environ.items() if not name.startswith(("ESGPULL", "XDG"))}
    said = subprocess.check_output([sys.executable, "-c", ESGPULL, QUERIES], env=apart | {"HOME": str(tmp_path)})
    assert combinations(json.loads(said.splitlines()[-1])) == {f"tas Amon {run}" for run in expected}


def test_an_empty_folder_lacks_everything():
    checked(variable="sea_level", scenarios="ssp245", models="A", members="r1i1p1f1")
    runs = ("historical r1i1p1f1", "ssp245 r1i1p1f1", "piControl *")
    assert wanted() >= {f"{term} Omon A {run}" for term in ("zos", "zostoga") for run in runs}
    checked(variable="hot_days", scenarios="rcp45", region=BOX | {"surface": "land"})
    assert wanted(("project", "variable", "cmor_table")) >= {"CMIP5 tasmax day", "CMIP5 sftlf fx"}


def test_a_whole_catalogue_lacks_nothing_and_its_transfer_is_told(server, tmp_path, capsys):
    checked()
    assert QUERIES.exists()
    publish([write(tmp_path / "nc", **run) for run in (PAST, {})], server.root, compressors=None, chunks={"time": 12})
    checked(server.catalogue, map={"grid": 15})
    assert f"transfer about {96 * 12 * 24 * 8 / 1e6:.1f} MB from 2 Zarr stores" in capsys.readouterr().out
    assert not QUERIES.exists()
