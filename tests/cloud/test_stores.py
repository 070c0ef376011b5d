"""Stores give what NetCDF gives, or an error."""

import re
import shutil
import zlib
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
import yaml
import zarr
from archive.cmip import BOX, fixed, irregular, mean_of, only, read, warming, write
from cloud.stores import publish, to_store
from daily.weather import weather, write_run
from zarr.codecs import BytesCodec, TransposeCodec

from climbrief.config.feed import Feed
from climbrief.config.study import Study
from climbrief.errors import InputError
from climbrief.sources.archive.ingest import PASSED_OVER, read_archive
from climbrief.sources.archive.passes import request_of
from climbrief.sources.archive.request import Request
from climbrief.sources.archive.survey import survey
from climbrief.sources.stores import fields

TILES = {"time": 20, "lat": 5, "lon": 7}
CHUNK = re.compile(r"/tas/(c/)?\d[\d./]*$")


def same(ours, theirs):
    assert len(ours) == len(theirs) > 0
    for one, other in zip(ours, theirs, strict=True):
        assert one.usable, one.excluded
        assert (one.model, one.scenario, one.member, one.notes) == (
            other.model,
            other.scenario,
            other.member,
            other.notes,
        )
        np.testing.assert_array_equal(one.steps, other.steps)
        np.testing.assert_allclose(one.values, other.values, rtol=1e-12)


def as_pangeo(data):
    """Whole hours since the first step, bounds as coordinates, and the axes of length one that intake-esm adds."""
    hours = (24 * (data.time.values - data.time.values[0])).astype("i8")
    time = "time", hours, {"units": "hours since 2015-01-16 12:00:00.000000", "calendar": "noleap"}
    data = data.assign_coords(time=time, height=2.0).set_coords(["lat_bnds", "lon_bnds"])
    return data.assign(tas=data.tas.expand_dims(member_id=["r1i1p1f1"], dcpp_init_year=[np.nan]))


def as_merged(data):
    """`xarray.open_mfdataset` repeats the cells' bounds at every step."""
    return xr.concat([data.isel(time=slice(24)), data.isel(time=slice(24, None))], "time", data_vars="all")


def asked_for(server, variable):
    """How many times each chunk of a field was."""
    return Counter(path.rpartition("/")[2] for path in server.asked if f"01/{variable}/" in path)


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"chunks": TILES},
        {"edit": as_pangeo, "_FillValue": 1e20},
        {"edit": as_merged},
        {"edit": lambda data: data.isel(time=np.r_[24:48, :24], lat=slice(None, None, -1)), "_FillValue": None},
        {"zarr_format": 3, "filters": [TransposeCodec(order=(2, 1, 0))], "serializer": BytesCodec(endian="big")},
        {"chunks": {"time": 10, "lat": 5, "lon": 7}, "zarr_format": 3, "shards": (20, 10, 14)},
        {"chunks": {"time": 100, "lat": 50}, "compressors": None},
        {"chunks": TILES, "edit": lambda data: data.transpose("lon", "time", "lat", ...)},
        {"chunks": {"time": 12, "lat": 6, "lon": 12}, "zarr_format": 3, "shards": (24, 12, 24)},
    ],
)
def test_any_layout_gives_what_netcdf_gives(server, tmp_path, layout):
    publish([write(tmp_path / "nc")], server.root, **layout)
    for region in (BOX, {}):
        same(read(server.catalogue, region=region), read(tmp_path / "nc", region=region))
    exact = mean_of(warming, np.arange(2015 * 12, 2019 * 12), 30, 60, -135, -90)
    for archive in (server.root, server.root / "table.csv"):
        np.testing.assert_allclose(only(archive, region=BOX).values, exact, rtol=1e-9)


def test_land_oceans_and_maps(server, tmp_path):
    def sea(month, lat, lon):
        return np.where((lon > 240) & (lon < 255), np.nan, warming(month, lat, lon) - 273)

    folder = tmp_path / "nc"
    files = [write(folder), write(folder, sea, variable="tos", table="Omon", grid=irregular())]
    files.append(fixed(folder, "sftlf", lambda lat, lon: 100.0 * ((lat > 20) & (lon > 235) & (lon < 290))))
    publish(files, server.root, chunks={"lat": 5, "i": 9})
    for variable, region, more in [
        ("tas", BOX | {"surface": "land"}, {}),
        ("tas", {"point": {"lat": 40, "lon": -74}}, {}),
        ("tas", BOX, {"map": {"grid": 10}}),
        ("tos", BOX, {}),
    ]:
        same(read(server.catalogue, variable, region, **more), read(folder, variable, region, **more))


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("packing", [{"_FillValue": 270.5}, {"dtype": "i2", "scale_factor": 0.01, "_FillValue": 27050}])
def test_a_declared_fill_value_is_missing(tmp_path, zarr_format, packing):
    file = write(tmp_path / "nc", lambda month, lat, lon: np.where(lat > 80, np.nan, 280))
    to_store(file, tmp_path / "z" / f"{file.stem}.zarr", zarr_format=zarr_format, **packing)
    np.testing.assert_allclose(only(tmp_path / "z", region={"lat": [-60, 80], "lon": [0, 360]}).values, 280)


def test_the_default_fill_value_of_zero_is_a_dry_cell(tmp_path):
    file = write(tmp_path / "nc", lambda month, lat, lon: 5e-5 * (lon < 250), variable="pr")
    to_store(file, tmp_path / "z/rain.zarr", _FillValue=0.0)
    same(read(tmp_path / "z", "pr", BOX), read(tmp_path / "nc", "pr", BOX))


def test_sea_level_with_its_global_mean(server, tmp_path):
    folder, ocean = tmp_path / "nc", {"table": "Omon"}
    files = [
        write(folder, lambda *at: (warming(*at) - 285) / 100, variable="zos", **ocean),
        write(folder, lambda month, *_: month / 1e5, variable="zostoga", grid=lambda _: ((), 0, 0, {}), **ocean),
    ]
    publish(files, server.root)
    same(read(server.catalogue, "sea_level", BOX), read(folder, "sea_level", BOX))


def test_members_along_an_axis(tmp_path):
    def stacked(data):
        members = data.tas.expand_dims(member=["r1i1p1f1", "r2i1p1f1", "r3i1p1f1"]).transpose("time", "member", ...)
        return data.assign(tas=members.copy(data=members.values + np.arange(3)[:, None, None]))

    to_store(write(tmp_path / "nc"), tmp_path / "all.zarr", edit=stacked, chunks=TILES | {"member": 2})
    runs, first = read(tmp_path / "all.zarr", region=BOX), only(tmp_path / "nc", region=BOX)
    same(runs, [replace(first, member=f"r{at + 1}i1p1f1", values=first.values + at) for at in range(3)])


def test_time_bounds_in_units_of_their_own(tmp_path):
    def stamped_at_the_end(data):
        days = np.cumsum([0, *[31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31] * 4])
        about = {"units": "hours since 2015-02-01", "calendar": "noleap", "bounds": "time_bnds"}
        bounds = ("time", "bnds"), np.column_stack([days[:-1], days[1:]]), {"units": "days since 2015-01-01"}
        return data.assign_coords(time=("time", 24 * (days[1:] - 31), about), time_bnds=bounds)

    to_store(write(tmp_path / "nc"), tmp_path / "a.zarr", edit=stamped_at_the_end)
    same(read(tmp_path / "a.zarr"), read(tmp_path / "nc"))


def test_only_the_needed_chunks_come_and_together(server, tmp_path):
    publish([write(tmp_path / "nc")], server.root, chunks={"time": 4, "lat": 6, "lon": 12})
    server.latency = 0.1
    only(server.catalogue, region=BOX)
    asked = {path: time for path, time in zip(server.asked, server.times, strict=True) if CHUNK.search(path)}
    assert sorted(path.rpartition("/")[2] for path in server.asked if path in asked) == sorted(
        f"{at}.1.1" for at in range(12)
    )
    assert np.diff(sorted(asked.values())).min() < server.latency


@pytest.mark.parametrize(
    ("variable", "table", "field"),
    [
        ("pr", "Amon", lambda month, lat, lon: 3e-5 * ((lat < 0) | (month % 2 == 0))),
        ("tos", "Omon", lambda month, lat, lon: np.where(lon > 250, np.nan, 10 + month % 12)),
    ],
)
def test_large_chunks_come_once_despite_dry_steps_and_land(server, tmp_path, monkeypatch, variable, table, field):
    monkeypatch.setattr(fields, "_KEPT", 1)
    publish([write(tmp_path / "nc", field, variable=variable, table=table)], server.root, chunks={"time": 6})
    same(read(server.catalogue, variable, BOX), read(tmp_path / "nc", variable, BOX))
    assert asked_for(server, variable) == {f"{at}.0.0": 1 for at in range(8)}


def test_a_step_of_no_rain_anywhere_is_found(server, tmp_path):
    file = write(tmp_path / "nc", lambda month, lat, lon: 3e-5 * (lat < 0) * (month != 2016 * 12), variable="pr")
    publish([file], server.root, chunks=TILES)
    same(ours := read(server.catalogue, "pr", BOX), read(tmp_path / "nc", "pr", BOX))
    assert 2016 * 12 not in ours[0].steps


def test_steps_out_of_order_do_not_cost_a_chunk_each(server, tmp_path, monkeypatch):
    monkeypatch.setattr(fields, "_KEPT", 1)
    unsorted = lambda data: data.isel(time=np.r_[24:48, :24])  # noqa: E731
    publish([write(tmp_path / "nc")], server.root, chunks={"time": 6}, edit=unsorted)
    same(*(read(archive, region=BOX, map={"grid": 10}) for archive in (server.catalogue, tmp_path / "nc")))
    assert asked_for(server, "tas").total() <= 1 + 8 + 8, "the first map, the steps in order, and the pass"


def test_only_the_chosen_members_and_their_parents_are_opened(server, tmp_path):
    folder, past = tmp_path / "nc", {"experiment": "historical", "years": (2011, 2014)}
    files = [write(folder, member=f"r{at}i1p1f1", **past) for at in (2, 3)]
    files += [write(folder, attributes={"parent_variant_label": "r2i1p1f1"}), write(folder, member="r3i1p1f1")]
    publish(files, server.root)
    ours, theirs = (read(archive, members=["r1i1p1f1"]) for archive in (server.catalogue, folder))
    assert [run.excluded for run in ours] == [run.excluded for run in theirs] == [None, PASSED_OVER] * 2
    same(ours[::2], theirs[::2])
    assert not [path for path in server.asked if "r3i1" in path]
    server.asked.clear()
    assert len(read_archive(server.catalogue, Request("tas", None))) == 4
    assert server.asked == []


@pytest.mark.parametrize("variable", ["tas", "pr"])
def test_the_transfer_is_foretold(server, tmp_path, variable):
    random, level = np.random.default_rng(0), {"tas": 280, "pr": 3e-5}[variable]
    runs = [{"experiment": "historical", "years": (2003, 2014)}, {"years": (2015, 2024)}]
    files = [
        write(tmp_path / "nc", lambda *at: level * random.normal(1, 0.01, at[1].shape), variable=variable, **run)
        for run in runs
    ]
    publish(files, server.root, chunks={"time": 24, "lat": 6, "lon": 12})
    foretold = survey(Feed(variable=variable, source={"archive": server.catalogue}, region=BOX)).transfers
    server.sent.clear()
    read(server.catalogue, variable, BOX)
    assert sum(foretold.values()) == pytest.approx(
        sum(size for path, size in server.sent if f"01/{variable}/" in path), rel=0.1
    )


@pytest.mark.parametrize("layout", [{}, {"zarr_format": 3, "shards": (40, 10, 14)}])
def test_a_flaky_server_changes_nothing(server, tmp_path, layout):
    publish([write(tmp_path / "nc")], server.root, chunks=TILES, **layout)
    faults = [(503,), (429,), "drop", "cut", (500,)]
    server.fault = lambda path, attempt: faults[(zlib.crc32(path.encode()) + attempt) % 5] if attempt < 3 else None
    same(read(server.catalogue), read(tmp_path / "nc"))


@pytest.mark.parametrize("ending", ["table.csv", "tas/1.0.0"])
def test_retry_after_is_honoured(server, tmp_path, ending):
    publish([write(tmp_path / "nc")], server.root)
    server.fault = lambda path, attempt: (429, {"Retry-After": 1}) if path.endswith(ending) and attempt == 1 else None
    assert only(server.catalogue).usable
    first, second = (time for path, time in zip(server.asked, server.times, strict=True) if path.endswith(ending))
    assert second - first >= 1


@pytest.mark.parametrize(
    ("ending", "fault", "message"),
    [
        ("tas/1.0.0", (404,), "chunk tas/1.0.0 is not there"),
        ("tas/1.0.0", (403,), "answered 403"),
        ("tas/1.0.0", (503,), "answered 503"),
        ("tas/1.0.0", (429, {"Retry-After": 86400}), "a wait of 86,400 seconds"),
        ("tas/1.0.0", "cut", "cut off"),
        ("tas/1.0.0", "short", "wrong length"),
        ("time/0", (404,), "chunk time/0 is not there"),
        ("lat_bnds/0.0", "drop", "no reply"),
        (".zmetadata", (404,), "lacks consolidated metadata"),
        ("", (403,), "not public"),
    ],
)
def test_what_does_not_arrive_is_an_error_whose_remedy_works(server, tmp_path, ending, fault, message):
    publish([write(tmp_path / "nc", member=member) for member in ("r1i1p1f1", "r2i1p1f1")], server.root)
    server.fault = lambda path, _: fault if "r1i1" in path and path.endswith(ending) else None
    with pytest.raises(InputError, match=message) as error:
        read(server.catalogue)
    rule = {"tracking_id": "*"} | yaml.safe_load(re.search(r"add (\{.*\}) to", str(error.value))[1])
    denied, kept = read(server.catalogue, policy={"deny": [rule]})
    assert "is denied: unreadable" in denied.excluded
    assert kept.usable


def test_a_lost_area_or_mask_is_an_error_too(server, tmp_path):
    publish([write(tmp_path / "nc"), fixed(tmp_path / "nc", "areacella", lambda lat, lon: 1.0)], server.root)
    server.fault = lambda path, _: (404,) if path.endswith("areacella/0.0") else None
    with pytest.raises(InputError, match=r"areacella/0\.0 is not there"):
        read(server.catalogue)


def test_a_server_that_ignores_ranges_is_an_error(server, tmp_path):
    publish([write(tmp_path / "nc")], server.root, zarr_format=3, chunks={"time": 12}, shards=(48, 12, 24))
    server.fault = lambda *_: "whole"
    with pytest.raises(InputError, match="wrong length"):
        read(server.catalogue)


@pytest.mark.parametrize(("zarr_format", "key"), [(2, "tas/1.0.0"), (3, "tas/c/1/0/0")])
def test_a_local_store_that_is_part_copied_is_an_error(tmp_path, zarr_format, key):
    chunk = to_store(write(tmp_path / "nc"), tmp_path / "z/a.zarr", zarr_format=zarr_format) / key
    chunk.write_bytes(chunk.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"wrong length|is damaged"):
        read(tmp_path / "z")
    chunk.unlink()
    with pytest.raises(InputError, match="is not there"):
        read(tmp_path / "z")


def test_a_shard_that_is_part_written_is_an_error(tmp_path):
    """Zarr would give zeros for the rest, which unpack to 285 K. One true value is that which marks a gap."""
    file = write(tmp_path / "nc", lambda month, lat, lon: np.where(lat > 80, 285 - 32.765, warming(month, lat, lon)))
    packing = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 285.0, "_FillValue": -32767}
    store = to_store(file, tmp_path / "z/a.zarr", zarr_format=3, chunks={"time": 12}, shards=(48, 12, 24), **packing)
    np.testing.assert_allclose(only(tmp_path / "z").values, only(tmp_path / "nc").values, atol=1e-3)
    array = zarr.open_array(store / "tas")
    first_half = array[:24]
    assert first_half.min() == -32765
    (store / "tas/c/0/0/0").unlink()
    array[:24] = first_half
    with pytest.raises(InputError, match="a chunk in a shard of tas is not there"):
        read(tmp_path / "z")


@pytest.mark.parametrize("fill", [np.finfo("f8").min, np.finfo("f8").min / 3])
def test_so_is_one_with_any_fill_value(tmp_path, fill):
    """GDAL's, and that which marks a gap."""
    layout = {"chunks": {"time": 12}, "shards": (48, 12, 24), "fill_value": fill}
    array = zarr.open_array(to_store(write(tmp_path / "nc"), tmp_path / "z/a.zarr", zarr_format=3, **layout) / "tas")
    array[12:24] = array.fill_value  # Zarr leaves such a chunk out.
    with pytest.raises(InputError, match="a chunk in a shard of tas is not there"):
        read(tmp_path / "z")


def test_a_local_store_that_is_gone_is_listed(tmp_path):
    publish([write(tmp_path / "nc", model=model) for model in "AB"], tmp_path / "z")
    shutil.rmtree(tmp_path / "z/tas/Amon/A")
    gone, kept = read(tmp_path / "z/catalogue.json")
    assert "not a Zarr store" in gone.excluded
    assert kept.usable


def test_a_daily_index(server, tmp_path):
    rain = weather("pr", 2010, 2018, "360_day", shape=(2, 3))
    write_run(tmp_path / "nc", rain, [45.0, 55.0], [5.0, 15.0, 25.0], cuts=["20120117"])
    for file in (tmp_path / "nc").rglob("*.nc"):
        named = lambda data: data.assign_attrs(variable_id="pr")  # noqa: E731
        to_store(file, tmp_path / "z" / f"{file.stem}.zarr", chunks={"time": 500, "lon": 2}, edit=named)
    asked = {"region": {"lat": [40, 60], "lon": [0, 30]}, "baseline": [2010, 2014], "horizons": 2018}
    request = request_of(Study(variable="rx5day", source={"archive": "z"}, **asked).feeds()["runs"])
    same(read_archive("z", request), read_archive("nc", request))
