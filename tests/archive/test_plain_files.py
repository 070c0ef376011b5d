"""Known answers, from files that plain xarray wrote to the ensemble's runs."""

import json

import numpy as np
import pytest
import xarray as xr
from archive.plain import change, field, pair, runs, save

from climbrief.errors import InputError

BOX = {"lat": [42, 49], "lon": [-125, -111]}
SOUND = "tas_Amon_Sound_{experiment}_r1i1p1f1_gn.nc"


def later(time):
    return time.dt.year > 2014


def warm_januaries(time, lat, lon):
    return 280 + 3 * later(time) * (time.dt.month == 1)


def warm_near_greenwich(time, lat, lon):
    return 280 + 2 * later(time) * ((lon < 90) | (lon > 270))


def too_warm(time, lat, lon):
    return 280 + 7 * later(time)


def identified(dataset, experiment):
    return dataset.assign_attrs(source_id="M", experiment_id=experiment, variant_label="r1i1p1f1")


@pytest.mark.parametrize(("season", "days"), [("DJF", 90), ("ONDJFMAMJJAS", 365), ([12, 1], 62)])
def test_seasons_across_the_new_year(tmp_path, season, days):
    pair(tmp_path, warm_januaries)
    assert change(tmp_path, season=season, baseline=(2012, 2014)) == pytest.approx(3 * 31 / days)


@pytest.mark.parametrize("dates", ["", "_{first}-{last}", "_{first}01-{last}12"])
def test_stamps_at_the_end_of_the_month_need_no_months_in_the_name(tmp_path, dates):
    def shifted(dataset, _):
        return dataset.assign_coords(time=dataset.indexes["time"].shift(1, "MS"))

    pair(tmp_path, warm_januaries, edit=shifted, pattern="tas_Amon_M_{experiment}_r1i1p1f1_gn" + dates + ".nc")
    assert change(tmp_path, season=[1]) == pytest.approx(3)


def test_annual_means_by_groupby_are_read(tmp_path):
    pair(tmp_path, edit=lambda dataset, _: dataset.groupby("time.year").mean(keep_attrs=True))
    assert change(tmp_path) == pytest.approx(2)


def test_januaries_do_not_pass_for_years(tmp_path):
    def januaries(dataset, _):
        return dataset.isel(time=slice(0, None, 12)).assign_coords(time=dataset.indexes["time"][::12].shift(15, "D"))

    pair(tmp_path, warm_januaries, edit=januaries)
    with pytest.raises(InputError, match="one mid-month step a year"):
        runs(tmp_path)


@pytest.mark.parametrize(
    "pattern",
    [
        "tas_mon_{experiment}_M_r1i1p1f1.nc",
        "CMIP6_tas_M_{experiment}_r1i1p1f1.nc",
        "tas_M_Amon_{experiment}_r1i1p1f1.nc",
        "M_{experiment}.nc",
    ],
)
def test_other_names_and_several_fields_in_a_file(tmp_path, pattern):
    def with_rain(dataset, experiment):
        rain = (dataset.tas - 260).assign_attrs(units="mm/day")
        return identified(dataset.assign(pr=rain), experiment)

    pair(tmp_path, pattern=pattern, edit=with_rain)
    assert (change(tmp_path), change(tmp_path, variable="pr")) == pytest.approx((2, 10))


@pytest.mark.parametrize(("named", "said"), [("historical-ssp245", ""), ("ssp245", "historical+ssp245")])
def test_a_scenario_merged_onto_its_history(tmp_path, named, said):
    save(field((2011, 2018), experiment_id=said), tmp_path / f"tas_Amon_M_{named}_r1i1p1f1_gn.nc")
    assert change(tmp_path, scenarios="ssp245") == pytest.approx(2)


@pytest.mark.parametrize("said", ["ssp585", "G6sulfur"])
def test_a_file_of_another_experiment_than_its_name_stays_in_the_account(tmp_path, said):
    pair(tmp_path, pattern=SOUND)
    save(field((2015, 2018), experiment_id=said), tmp_path / "tas_Amon_M_ssp245_r1i1p1f1_gn.nc")
    assert f"it is of {said}" in runs(tmp_path, scenarios="ssp245")[0].excluded


def test_a_lone_realization_does_not_override_the_member(tmp_path):
    pair(tmp_path, edit=lambda dataset, name: dataset.assign_attrs({"realization": 1} if name == "ssp245" else {}))
    assert change(tmp_path) == pytest.approx(2)


def test_cmip7_extremes_are_known_by_name_alone(tmp_path):
    pair(tmp_path, pattern="tas_tmaxavg-h2m-hxy-u_mon_glb_g101_M_{experiment}_r1i1p1f1.nc")
    assert change(tmp_path, variable="tasmax") == pytest.approx(2)


def test_an_archive_of_nameless_files_says_how_to_name_them(tmp_path):
    pair(tmp_path, pattern="tas_{experiment}.nc")
    with pytest.raises(InputError, match=r"'tas_historical\.nc' cannot be read, or neither .* Name it as"):
        runs(tmp_path)


def test_history_is_read_on_the_grid_of_its_scenario(tmp_path):
    pair(tmp_path, pattern="tas_Amon_M_{experiment}_r1i1p1f1_gr.nc")
    save(field((2011, 2014), lambda *_: 279.5), tmp_path / "tas_Amon_M_historical_r1i1p1f1_gn.nc")
    assert change(tmp_path) == pytest.approx(2)
    (tmp_path / "tas_Amon_M_historical_r1i1p1f1_gr.nc").unlink()
    assert "is on the grid gr, and its historical run on gn" in runs(tmp_path)[0].remarks


def test_versions_named_by_links_or_by_a_catalogue(tmp_path):
    pair(tmp_path / "old", too_warm)
    pair(tmp_path / "new")
    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror/v1").symlink_to(tmp_path / "old")
    (tmp_path / "mirror/v2").symlink_to(tmp_path / "new")
    rows = [f"{v},{path}" for v, name in ((1, "old"), (20200101.0, "new")) for path in (tmp_path / name).iterdir()]
    (tmp_path / "files.csv").write_text("\n".join(["version,path", *rows, ","]))
    assert (change(tmp_path / "mirror"), change(tmp_path / "files.csv")) == pytest.approx((2, 2))


def test_the_working_directorys_results_are_not_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pair(tmp_path)
    pair(tmp_path / "results/study", pattern=SOUND)
    assert change(".") == pytest.approx(2)


def outline(folder, *longitudes):
    ring = [[lon, 0] for lon in longitudes] + [[lon, 30] for lon in reversed(longitudes)]
    (folder / "region.json").write_text(json.dumps({"type": "Polygon", "coordinates": [[*ring, ring[0]]]}))
    return {"file": str(folder / "region.json")}


@pytest.mark.parametrize(
    ("longitudes", "share"),
    [((-100, 0, 100), 180 / 200), ((100, 290), 20 / 190), ((350, 10), 1), ((-20, 80, 170, -170), 110 / 210)],
)
def test_wide_polygons_go_the_way_that_they_are_drawn(tmp_path, longitudes, share):
    pair(tmp_path, warm_near_greenwich)
    assert change(tmp_path, outline(tmp_path, *longitudes)) == pytest.approx(2 * share)


def test_an_edge_that_could_go_either_way_is_refused(tmp_path):
    pair(tmp_path)
    with pytest.raises(InputError, match=r"'region' names .* either way round. Add a corner"):
        runs(tmp_path, outline(tmp_path, -100, 100))


@pytest.mark.parametrize(
    ("grid", "region"),
    [
        ({}, {"lat": [10, 10.001], "lon": [10, 10.001]}),
        ({"lat": [45.0], "lon": [237, 242, 247]}, BOX),
        ({"lat": [44, 46], "lon": [-1, 1]}, {"lat": [42.1, 47.9], "lon": [-2.9, 2.9]}),
    ],
)
def test_small_regions_and_the_cut_outs_made_for_them(tmp_path, grid, region):
    pair(tmp_path, **grid)
    assert change(tmp_path, region) == pytest.approx(2)


@pytest.mark.parametrize("options", [{"lat": [0, 5]}, {"value": lambda time, lat, lon: xr.where(lat > 0, np.nan, 280)}])
def test_an_empty_region_is_said_once(tmp_path, options):
    pair(tmp_path, **options)
    pair(tmp_path, pattern=SOUND, **options)
    with pytest.raises(InputError, match=r"'region' overlaps no cell .* Widen it") as refusal:
        runs(tmp_path, BOX)
    assert str(refusal.value).count("'region'") == 1


def test_an_area_file_with_holes_drops_no_cells(tmp_path):
    pair(tmp_path, warm_near_greenwich)
    areas = field((2011, 2011), lambda time, lat, lon: xr.where(lon < 90, np.nan, 1e12), name="areacella", units="m2")
    save(areas.isel(time=0, drop=True), tmp_path / "areacella_fx_M_piControl_r1i1p1f1_gn.nc")
    assert change(tmp_path) == pytest.approx(1)


def cold_north_lost_from(year):
    return lambda time, lat, lon: xr.where(lat > 60, xr.where(time.dt.year < year, 250, np.nan), 280 + 2 * later(time))


def test_losing_cold_cells_is_not_warming(tmp_path):
    pair(tmp_path, cold_north_lost_from(2016))
    assert runs(tmp_path)[0].years[-1] == 2015


@pytest.mark.parametrize("name", ["tas", "tos"])
def test_a_scenario_with_another_mask_than_its_history_is_excluded(tmp_path, name):
    pair(tmp_path, lambda *place: cold_north_lost_from(2015)(*place) + 20, name=name)
    with pytest.raises(InputError, match=r"has values over 93\.3% of the area of its historical run"):
        runs(tmp_path, variable=name)


def test_land_may_be_zero_in_one_file_and_missing_in_the_next(tmp_path):
    def sea(time, lat, lon):
        return xr.where(lon > 90, 280 + 2 * later(time), xr.where(time.dt.year == 2016, np.nan, 0))

    for experiment, first, last in ("historical", 2011, 2014), *(("ssp245", year, year) for year in (2015, 2016, 2017)):
        save(field((first, last), sea, name="tos"), tmp_path / f"tos_Omon_M_{experiment}_r1i1p1f1_gn_{first}-{last}.nc")
    assert change(tmp_path, {"lat": [0, 30], "lon": [0, 120]}, "tos", year=2016) == pytest.approx(2)


def test_a_patch_of_sea_level_in_a_flat_ocean(tmp_path):
    pair(tmp_path, lambda time, lat, lon: 0.012 * later(time) * (lon < 30), name="zos", units="m")
    flat = {"name": "zostoga", "units": "m", "edit": lambda dataset, _: dataset.isel(lat=0, lon=0, drop=True)}
    pair(tmp_path, lambda *_: 0, **flat)
    assert change(tmp_path, {"lat": [0, 30], "lon": [0, 30]}, "sea_level") == pytest.approx(0.011)


def test_a_cut_out_of_rain_in_another_unit_than_its_history_is_excluded(tmp_path):
    pair(tmp_path, lambda time, lat, lon: 3 / (1 + 999 * later(time)), name="pr", units="mm/day", lat=[40, 50])
    with pytest.raises(InputError, match=r"0\.001 times its historical run's"):
        runs(tmp_path, BOX, "pr")


def test_looping_links_stop_nothing(tmp_path):
    pair(tmp_path)
    for name in ("loop", "tas_Amon_Looped_ssp245_r1i1p1f1_gn.nc"):
        (tmp_path / name).symlink_to(name)
    looped, sound = runs(tmp_path)
    assert (looped.model, bool(looped.excluded), sound.values[-1]) == ("Looped", True, pytest.approx(2))


def test_cells_beside_a_dropped_band_do_not_stand_for_it(tmp_path):
    pair(tmp_path, lambda time, lat, lon: 280 + 2 * later(time) * (abs(lat) > 50), lat=[-55, -45, 45, 55])
    poleward, equatorward = np.cos(np.radians([55, 45]))
    assert change(tmp_path, {"lat": [40, 60], "lon": [0, 360]}) == pytest.approx(
        2 * poleward / (poleward + equatorward)
    )
    with pytest.raises(InputError, match="covered by its grid"):
        runs(tmp_path, {"lat": [-60, 60], "lon": [0, 360]})


def test_nanoseconds_and_coordinates_in_absent_groups(tmp_path):
    def as_pandas(dataset, _):
        dataset = dataset.convert_calendar("standard", use_cftime=False)
        dataset.time.encoding = {"units": "nanoseconds since 1970-01-01", "dtype": "int64"}
        dataset.tas.encoding["coordinates"] = "/group/height"
        return dataset

    pair(tmp_path, edit=as_pandas)
    assert change(tmp_path) == pytest.approx(2)


def test_a_cmip7_twin_joins_its_own_history_in_2022(tmp_path):
    pieces = ("historical", (2011, 2021), 270), ("esm-hist", (2011, 2021), 280), ("esm-scen7-h", (2022, 2025), 282)
    for experiment, years, level in pieces:
        name = f"tas_tavg-h2m-hxy-u_mon_glb_g101_M_{experiment}_r1i198001ap1f1.nc"
        save(field(years, lambda *_, level=level: level), tmp_path / name)
    assert (change(tmp_path, year=2021), change(tmp_path, year=2022)) == pytest.approx((0, 2))
