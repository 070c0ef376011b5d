"""Catalogues of stores. Those that name public buckets are only listed, which makes no request."""

import gzip
import time
from email.utils import formatdate

import numpy as np
import pytest
from archive.cmip import only, write
from cloud.stores import HEADING, publish

from climbrief.cli.fetching import refresh
from climbrief.errors import InputError
from climbrief.sources import retries
from climbrief.sources.archive.listing import list_archive
from climbrief.sources.stores.addresses import over_https


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("gs://cmip6/CMIP6/CMIP/v1/", "https://storage.googleapis.com/cmip6/CMIP6/CMIP/v1/"),
        ("s3://cmip6-pds/CMIP/gn/", "https://cmip6-pds.s3.amazonaws.com/CMIP/gn/"),
        ("s3://a.b/c#d", "https://s3.amazonaws.com/a.b/c%23d"),
    ],
)
def test_buckets_are_read_over_https(given, expected):
    assert over_https(given) == expected


def test_half_a_million_rows(server, tmp_path):
    publish([write(tmp_path / "nc")], server.root)
    others = (
        f"var{at % 500},Amon,M{at % 60},ssp245,r{at}i1p1f1,gn,20190101,{server.url}/absent/{at}/"
        for at in range(500_000)
    )
    table = "\n".join([(server.root / "table.csv").read_text(), *others])
    (server.root / "large.csv.gz").write_bytes(gzip.compress(table.encode(), 1))
    assert only(f"{server.url}/large.csv.gz").usable
    assert not [path for path in server.asked if "absent" in path]


def test_it_is_fetched_once_until_it_is_refreshed(server, tmp_path, capsys):
    publish([write(tmp_path / "old", lambda *_: 280)], server.root)
    assert only(server.catalogue).inputs[0][:2] == ("tas_Amon_M_ssp245_r1i1p1f1_gn.zarr", "v20200101")
    publish([write(tmp_path / "new", lambda *_: 281)], server.root, version="20210101")
    np.testing.assert_allclose(only(server.catalogue).values, 280)
    assert server.asked.count("/table.csv") == 1
    server.fault = lambda *_: "cut"
    with pytest.raises(InputError, match="cut off"):
        refresh()
    server.fault = lambda *_: None
    np.testing.assert_allclose(only(server.catalogue).values, 280)
    server.fault = lambda path, _: (404,) if path.endswith(".json") else None
    with pytest.raises(InputError, match=r"catalogue\.json could not be downloaded.*The old copy stays"):
        refresh()
    assert capsys.readouterr().out == f"{server.url}/table.csv has changed.\n"
    np.testing.assert_allclose(only(server.catalogue).values, 281)


def test_a_denial_by_any_of_a_stores_tracking_ids(server, tmp_path):
    publish([write(tmp_path / "nc", attributes={"tracking_id": "hdl:21.1/a\nhdl:21.1/b"})], server.root)
    rule = {"file": "tas_*", "version": "*", "tracking_id": "21.1/b", "reason": "retracted"}
    assert "retracted" in only(server.catalogue, policy={"deny": [rule]}).excluded


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<!DOCTYPE html>", "is a web page"),
        ("a,b\n1,2", "'path' or 'zstore'"),
        (f"{HEADING}\ntas,Amon,M,ssp245,r1i1p1f1,gn,1,a.nc", "NetCDF files must be local"),
        (f"{HEADING}\ntas,Amon,M,ssp245,r1i1p1f1,gn,1,file:///data/a.zarr", "starts with https"),
    ],
)
def test_what_is_no_catalogue_of_stores_is_refused(server, content, message):
    server.root.mkdir()
    (server.root / "table.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        list_archive(f"{server.url}/table.csv", ["tas"])


def test_the_rows_of_a_public_catalogue(data):
    [entry, *_] = sorted(list_archive(data / "catalogues/GOOGLE-CMIP6.json", ["va"]).by_model("va")["ipslcm6alr"])
    assert entry.path.startswith("https://storage.googleapis.com/cmip6/CMIP6/CMIP/IPSL/IPSL-CM6A-LR/historical/")
    assert entry.path.endswith(f"/{entry.name.member}/Amon/va/gr/{entry.version}/")


def test_pauses_grow_and_follow_the_servers_clock():
    pauses = [retries.pause_after(attempt, 503) for attempt in range(1, retries.ATTEMPTS + 1)]
    assert pauses.pop() is None
    assert pauses == sorted(pauses)
    assert retries.pause_after(1, 404) is None
    then = time.time() - 5000
    assert 30 < retries.pause_after(1, 429, {"Date": formatdate(then), "Retry-After": formatdate(then + 30)}) < 31
    assert retries.pause_after(1, 429, {"Retry-After": "soon"}) < 1
