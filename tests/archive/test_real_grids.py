"""Real files against calculations that share no code with climbrief."""

import subprocess

import numpy as np
import pytest
import xarray as xr
from archive.cmip import only, read, remarks
from numpy.testing import assert_allclose

from climbrief.config.archive import Box, region_settings
from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import assemble
from climbrief.sources.archive.ingest import read_maps
from climbrief.sources.rules.values import Wanted


def regional_mean(path, region="global"):
    """In the file's own unit."""
    name = path.name.partition("_")[0]
    return read_maps(path, name, Wanted("any", absolute=True), region_settings(region), "time")


def load(path):
    return xr.load_dataset(path, decode_times=xr.coders.CFDatetimeCoder(use_cftime=True))


def assert_anomalies(run, annual):
    expected = annual - annual.sel(year=slice(1995, 2014)).mean()
    shared = expected.sel(year=slice(None, 2100))
    assert run.years[run.years <= 2100].tolist() == shared.year.values.tolist()
    assert_allclose(run.values[: shared.size], shared, atol=1e-8)


@pytest.mark.parametrize(
    ("region", "cut"),
    [({}, {}), ({"lat": [27, 63], "lon": [-135, -81]}, {"lat": slice(27, 63), "lon": slice(225, 279)})],
)
def test_ipsl(data, region, cut):
    runs = assemble(read(data / "grids/ipsl", region=region), Assembly(variable="tas"))
    assert len(runs) == 3
    for run in runs:
        names = [
            f"tas_ann_IPSL-CM6A-LR_{experiment}_{run.member}_g025.nc" for experiment in ("historical", run.scenario)
        ]
        tas = xr.concat([load(data / "grids/ipsl" / name).tas for name in names], "time").sel(cut)
        assert_anomalies(
            run, tas.weighted(np.cos(np.radians(tas.lat))).mean(["lat", "lon"]).groupby("time.year").mean()
        )


def test_hadgem2(data):
    [run] = assemble(read(data / "grids/hadgem2"), Assembly(variable="tas"))
    files = [load(path) for path in sorted((data / "grids/hadgem2").glob("*.nc"))]
    bands = np.sin(np.radians(files[0].lat_bnds)).diff("bnds").squeeze()
    monthly = xr.concat([file.tas.astype(float).weighted(bands).mean(["lat", "lon"]) for file in files], "time")
    by_year = monthly.groupby("time.year")
    assert_anomalies(run, by_year.mean().where(by_year.count() == 12, drop=True))
    assert "2099-01 to 2099-12, because there are two values" in "".join(run.remarks)


def test_access_uses_its_own_areas_and_land(data):
    tas, areas, land = (
        load(next((data / "grids/access").rglob(f"{name}_*historical*.nc")))[name].astype(float)
        for name in ("tas", "areacella", "sftlf")
    )
    history, _ = read(data / "grids/access", region={"surface": "land"})
    assert_allclose(history.values, tas.weighted(areas * land).mean(["lat", "lon"]), rtol=1e-12)


@pytest.mark.parametrize(
    ("pattern", "tolerance"),
    [
        ("odd/tas_*ICON*", 1e-5),
        ("odd/tas_*CanESM2*", 5e-3),
        ("odd/tas_*CCSM4*", 1e-3),
        ("odd/tas_*EC-EARTH*2000*", 1e-3),
        ("odd/tasmin_*", 1e-3),
        ("odd/rlds_*ssp245*", 5e-3),
        ("ocean/tos_*CESM2*", 1e-4),
        ("ocean/tos_*MPI*", 1e-4),
    ],
)
def test_other_grids_agree_with_cdo(data, program, pattern, tolerance):
    """CDO joins the corners of every cell by great circles, also where they are parallels."""
    [path] = (data / "grids").glob(pattern)
    command = [program("cdo"), "-s", "outputf,%.6f", "-fldmean", path]
    expected = np.array(subprocess.run(command, capture_output=True, check=True).stdout.split(), float)
    assert_allclose(regional_mean(path).values, expected, atol=tolerance, rtol=0)


def test_a_rotated_pole_with_wrong_corners(data):
    """The file's last column has corners thousands of kilometres out, which move CDO's mean by 3.7 K."""
    [path] = (data / "grids/odd").glob("tas_EUR*")
    tas = load(path).tas.astype(float)
    segment = regional_mean(path)
    assert_allclose(segment.values, tas.weighted(np.cos(np.radians(tas.rlat))).mean(["rlat", "rlon"]), atol=1e-3)
    assert "corners are wrong" in remarks(segment)


def test_the_halo_of_a_real_ocean_grid_counts_once(data, program):
    [path] = (data / "grids/ocean").glob("tos_*CNRM*")
    command = [program("cdo"), "-s", "outputf,%.6f", "-fldmean", "-selindexbox,2,361,1,293", path]
    expected = float(subprocess.run(command, capture_output=True, check=True).stdout)
    assert regional_mean(path).values[0] == pytest.approx(expected, abs=1e-3)


def test_curvilinear_cells_count_by_their_overlap(data):
    """A box that moves by a tenth of a cell moves its mean by a little, not by a jump or nothing."""
    [path] = (data / "grids/ocean").glob("tos_*CESM2*")
    boxes = [Box(lat=(30 + shift, 33 + shift), lon=(-50, -45)) for shift in (0, 0.02, 0.04)]
    steps = np.diff([regional_mean(path, box).values[0] for box in boxes])
    assert steps[0] < 0
    assert steps[1] == pytest.approx(steps[0], rel=0.2)


def test_daily_data_agree_with_xarray(data):
    file = load(next((data / "grids/odd").glob("tas_day*")))
    [daily] = [segment for segment in read(data / "grids/odd") if segment.model == "CESM2-WACCM"]
    bands = np.sin(np.radians(file.lat_bnds.astype(float))).diff("nbnd").squeeze()
    means = file.tas.astype(float).weighted(bands).mean(["lat", "lon"]).assign_coords(time=file.time_bnds[:, 0].values)
    assert_allclose(daily.values, means.resample(time="MS").mean()[1:], rtol=1e-9)
    assert "a few days are missing in 2009-12" in daily.remarks


def test_what_cannot_be_read_says_why(data):
    assert "2 levels of 'plev'" in only(data / "grids/odd", "ta").excluded
    zos, *zostoga = read(data / "grids/ocean", "sea_level")
    assert "neither usable cell corners nor a fitting areacello" in remarks(zos)
    assert [segment.steps.size for segment in zostoga] == [3529, 1140]
