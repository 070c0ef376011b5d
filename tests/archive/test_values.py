"""Missing, implausible and damaged values, and the ocean's mean in zos."""

import h5py
import numpy as np
import pytest
from archive.cmip import BOX, LAT, LON, irregular, mean_of, only, read, read_gridded, regular, remarks, warming, write
from numpy.testing import assert_allclose

from climbrief.sources.netcdf import chunks, files

MONTHS = np.arange(2015 * 12, 2019 * 12)


def put(variable, where, value):
    def edit(file):
        file[variable][where] = value

    return edit


def rain(step, lat, lon):
    return 5e-5 * (lon < 180)


@pytest.mark.parametrize("land", [0, -9999, 1e20, -1e34, 9.96921e36, np.nan])
def test_undeclared_land_is_masked(tmp_path, land):
    write(tmp_path, lambda step, lat, lon: np.where(lon < 90, land, 15), variable="tos", dtype="f4")
    assert_allclose(only(tmp_path, "tos").values, 288.15)


def test_a_freezing_month_is_not_land(tmp_path):
    write(tmp_path, lambda step, lat, lon: np.where((lon < 90) & (step == MONTHS[0]), 0, 4), variable="tos")
    assert_allclose(only(tmp_path, "tos").values[:2], [276.15, 277.15])


def test_an_ocean_mask_may_change(tmp_path):
    write(tmp_path, lambda step, lat, lon: np.where(lon < 90, 8 if step % 12 == 6 else np.nan, 4), variable="tos")
    segment = only(tmp_path, "tos")
    assert_allclose(segment.values[5:8], [277.15, 278.15, 277.15])
    assert "some cells are missing at some steps" in remarks(segment)


def test_zero_rain_is_rain_and_round_off_is_clipped(tmp_path):
    write(tmp_path, rain, variable="pr", edit=put("pr", (3, 8, 16), -1e-12))
    assert_allclose(only(tmp_path, "pr").values, 2.5e-5)
    dry = only(tmp_path, "pr", BOX)
    assert (dry.values.tolist(), dry.remarks) == ([0] * 48, ["negative round-off was set to zero"])


@pytest.mark.parametrize(
    ("variable", "field", "where", "garbage"),
    [
        ("tas", warming, 14, 0),
        ("tas", warming, (14, 5, 5), 9000),
        ("tas", warming, (14, slice(4, 8)), np.nan),
        ("pr", rain, (14, 5, 5), -1e-4),
        ("pr", rain, 14, 0),
    ],
)
def test_a_garbage_month_is_dropped_by_date(tmp_path, variable, field, where, garbage):
    write(tmp_path, field, variable=variable, edit=put(variable, where, garbage))
    segment = only(tmp_path, variable)
    assert_allclose(segment.values, mean_of(field, np.delete(MONTHS, 14)))
    assert "left out 2016-03, because" in remarks(segment)


def test_numbers_in_another_unit_than_their_label_exclude(tmp_path):
    write(tmp_path, lambda *at: rain(*at) / 1000, variable="pr")
    write(tmp_path, lambda *at: warming(*at) - 273.15)
    assert "global mean is implausible" in only(tmp_path, "pr", BOX).excluded
    assert "cannot be temperature" in only(tmp_path).excluded


def test_packing_units_and_harmless_metadata_may_differ_between_files(tmp_path):
    def packed(file):
        file["tas"].setncatts({"scale_factor": 0.01, "add_offset": 10.0, "units": "degC", "coordinates": "height"})
        file.createVariable("height", "f8")[...] = 2

    write(tmp_path, years=(2015, 2016))
    write(tmp_path, lambda *at: np.round((warming(*at) - 283.15) * 100), years=(2017, 2018), dtype="i2", edit=packed)
    assert_allclose(only(tmp_path).values, mean_of(warming, MONTHS), atol=2e-3)


def basins(step, lat, lon):
    """A rise of 0.1 m in the box against the rest, a drifting ocean mean, and a lake far above both."""
    sea = 0.002 * (step - MONTHS[0]) + 0.1 * ((lat > 30) & (lat < 60) & (lon > 225) & (lon < 270)) + 1
    shore = (abs(lat - 37.5) < 20) & (abs(lon - 52.5) < 20)
    return np.where((lat == 37.5) & (lon == 52.5), 50 - step % 7, np.where(shore, np.nan, sea))


@pytest.mark.parametrize("grid", [regular(), irregular(), irregular(mesh=True)])
def test_zos_loses_its_enclosed_seas_and_its_ocean_mean(tmp_path, grid):
    write(tmp_path, basins, variable="zos", grid=grid)
    lat, lon = np.meshgrid(LAT, LON, indexing="ij")
    ocean = np.cos(np.radians(lat)) * (basins(MONTHS[0], lat, lon) < 2)
    share = ocean[basins(MONTHS[0], lat, lon) > 1].sum() / ocean.sum()
    assert_allclose(only(tmp_path, "sea_level", BOX).values, 0.1 * (1 - share), rtol=1e-3)
    assert "no open ocean" in only(tmp_path, "sea_level", {"lat": [31, 44], "lon": [46, 59]}).excluded


def test_a_cut_out_of_zos_must_be_declared_corrected(tmp_path):
    write(tmp_path, lambda *at: 0.3, variable="zos", grid=regular(LAT[7:11], LON[14:19]))
    assert "'corrected: true'" in only(tmp_path, "sea_level", BOX).excluded
    assert_allclose(only(tmp_path, "sea_level", BOX, corrected=True).values, 0.3)


def test_sea_level_brings_zostoga_and_the_controls(tmp_path):
    def nowhere(file):
        return (), np.zeros(()), np.zeros(()), {}

    for experiment, years in ("ssp245", (2015, 2016)), ("piControl", (401, 402)):
        write(tmp_path, lambda *at: 0.1, variable="zos", experiment=experiment, years=years)
        write(tmp_path, lambda *at: 0.25, variable="zostoga", experiment=experiment, years=years, grid=nowhere)
    segments = read(tmp_path, "sea_level", BOX, scenarios=["ssp245"])
    assert [(each.variable, each.scenario, each.steps.size) for each in segments] == [
        (variable, experiment, 24) for variable in ("zos", "zostoga") for experiment in ("piControl", "ssp245")
    ]
    assert_allclose(segments[-1].values, 0.25)


def flip_a_byte(path):
    with h5py.File(path) as file:
        chunk = file["tas"].id.get_chunk_info(5)
    content = bytearray(path.read_bytes())
    content[chunk.byte_offset + chunk.size // 2] ^= 1
    return content


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("NETCDF4", lambda path: b""),
        ("NETCDF4", lambda path: b"<html>404</html>"),
        ("NETCDF4", lambda path: path.read_bytes()[:-900]),
        ("NETCDF3_CLASSIC", lambda path: path.read_bytes()[:-4]),
        ("NETCDF3_64BIT_OFFSET", lambda path: path.read_bytes()[:-4]),
        ("NETCDF3_64BIT_DATA", lambda path: path.read_bytes()[:-4]),
        ("NETCDF3_CLASSIC", lambda path: path.read_bytes()[:90]),
    ],
)
def test_a_bad_file_is_named_and_the_rest_are_read(tmp_path, kind, damage):
    write(tmp_path, years=(2015, 2016), kind=kind)
    bad = write(tmp_path, years=(2017, 2018), kind=kind)
    bad.write_bytes(damage(bad))
    bad.with_suffix(".nc.part").write_bytes(b"")
    segment = only(tmp_path)
    assert_allclose(segment.values, mean_of(warming, MONTHS[:24]))
    [note] = segment.remarks
    assert note.startswith(bad.name)
    assert "Download it again" in note
    assert str(bad.stat().st_size) in note


@pytest.mark.parametrize("compression", ["zlib", "zstd"])
def test_a_damaged_chunk_costs_only_its_step(tmp_path, compression):
    path = write(tmp_path, compression=compression, fletcher32=True)
    path.write_bytes(flip_a_byte(path))
    series = only(tmp_path)
    assert_allclose(series.values, mean_of(warming, np.delete(MONTHS, 5)))
    assert series.remarks == ["left out 2015-06, because the file is damaged there. Download it again"]


def test_bad_files_that_name_no_run_and_broken_links_still_surface(tmp_path):
    write(tmp_path)
    (tmp_path / "download.nc").write_bytes(b"")
    (tmp_path / "tas_Amon_N_ssp245_r1i1p1f1_gn_201501-201812.nc").symlink_to("gone")
    _, link, nameless = read(tmp_path)
    assert "cannot be opened" in link.excluded
    assert (nameless.model, "cannot be read" in nameless.excluded) == ("download.nc", True)


def test_a_file_that_breaks_the_conventions_costs_only_its_run(tmp_path):
    write(tmp_path, edit=lambda file: file["tas"].setncattr("scale_factor", "none"))
    assert "not laid out as CF describes" in only(tmp_path).excluded


def test_a_denied_lock_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    def deny(*arguments):
        raise OSError(38, "unable to lock file, errno = 38")

    write(tmp_path)
    monkeypatch.setattr(files.h5f, "open", deny)
    assert "HDF5_USE_FILE_LOCKING=FALSE" in only(tmp_path).excluded


def test_a_chunk_past_the_limit_is_refused(tmp_path, monkeypatch):
    write(tmp_path)
    monkeypatch.setattr(chunks, "LARGEST_CHUNK", 1000)
    assert "above the limit" in only(tmp_path).excluded


def test_gridded_observations_may_be_anomalies_with_a_changing_mask(tmp_path):
    def anomaly(step, lat, lon):
        return np.where((lon < 30 * (step % 12)) | (step == MONTHS[1]), np.nan, -0.5 + 1.0 * (lon > 330))

    def second_field(file):
        file.createVariable("error", "f4", file["tas"].dimensions)

    path = write(tmp_path, anomaly, edit=second_field)
    segment = read_gridded(path, column="TAS")
    assert (segment.unit, segment.steps[:2].tolist()) == ("K", [MONTHS[0], MONTHS[2]])
    assert_allclose(segment.values[:5], -0.5 + 1 / np.array([12, 10, 9, 8, 7]))
    assert segment.steps[5] == MONTHS[12], "months with half of the cells, or fewer, are left out"
