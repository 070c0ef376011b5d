"""Files as providers and tools really write them, each with its right answer."""
# ruff: noqa: B023 (each field is evaluated within its own turn of the loop)

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from faults.inputs import (
    BOX,
    HALVES,
    MONTHS,
    cmip_name,
    ensemble,
    maps,
    rain_series,
    record,
    record_gives,
    runs,
    runs_give,
    save,
    series,
    steps,
    text,
    warming,
)

from climbrief.errors import InputError


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# Time


def test_months_stamped_at_their_end():
    """Raw CESM or ICON output, averaged by xarray, which drops the bounds."""
    data = maps("tas", "K", steps(1995, 2034), lambda y, m, la, lo: 283 + 0.04 * (y - 2000) * np.isin(m, (6, 7, 8)))
    data = data.mean(["lat", "lon"], keep_attrs=True).assign_coords(
        time=pd.date_range("1995-02-01", "2035-01-01", freq="MS")
    )
    runs_give(
        [1], season="JJA", source={"series": save(data, "s.nc"), "labels": {"model": "AAA", "scenario": "ssp245"}}
    )


def test_blank_months_before_season_columns():
    """The Met Office's regional series in August: the seasons slide into the blank months."""
    normal = [4.0, 4.2, 6.0, 8.0, 11.0, 14.0, 16.0, 15.5, 13.0, 10.0, 7.0, 5.0]
    lines = [
        "year" + "".join(f"{n:>7}" for n in MONTHS) + "".join(f"{n:>8}" for n in ["win", "spr", "sum", "aut", "ann"])
    ]
    lines += [
        f"{y}" + "".join(f"{v:7.1f}" for v in normal) + "    4.40    8.33   15.17   10.00    9.48"
        for y in range(1960, 2024)
    ]
    lines += ["2024" + "".join(f"{v:7.1f}" for v in normal[:7]) + " " * 35 + "    4.40    8.33" + " " * 24]
    record_gives(
        {2023: 0, 2024: None},
        season="JJA",
        source=series() | {"season": "JJA"},
        observations={"path": text("o.txt", lines), "units": "degC"},
    )


def test_last_year_is_only_its_winter():
    values = 8 + np.random.default_rng(1).normal(0, 0.7, 101) - 8 * (np.arange(101) == 100)
    path = text("o.csv", ["year,value", *(f"{1925 + i},{v:.2f}" for i, v in enumerate(values))])
    record_gives({2025: None}, source=series(), observations={"path": path, "units": "degC"})


def test_annual_values_for_a_summer_study():
    with pytest.raises(InputError, match="season"):
        runs(season="JJA", source=series())


def test_era5_with_preliminary_months():
    data = maps("t2m", "K", steps(1990, 2024)).rename(lat="latitude", lon="longitude")
    late = data.time >= np.datetime64("2024-10-01")
    data = xr.concat([data.where(~late), data.where(late)], pd.Index([1, 5], name="expver")).transpose(
        "time", "expver", ...
    )
    record_gives({2024: 0.78}, source=series(), region=BOX, observations={"path": save(data, "o.nc")})


# Values


def test_ice_marked_minus_1000():
    """As in HadISST. The sea never warms; the ice retreats."""
    data = maps(
        "sst",
        "C",
        steps(1961, 2020),
        lambda y, m, la, lo: np.where((y < 1980) & (m < 4) & (la > 48) & (lo < 2), -1000, 9),
    )
    record_gives({1961: 0}, variable="tos", source=series(), region=BOX, observations={"path": save(data, "o.nc")})


def test_values_outside_valid_range():
    for half in HALVES:
        data = maps(
            "tas",
            "K",
            steps(*half[1:], days=15),
            lambda y, m, la, lo: np.where((y > 2024) & (la == 45) & (lo == 5), 200, warming(y, m, la, lo)),
        )
        data.tas.attrs["valid_range"] = np.float32([220, 340])
        save(data, cmip_name("AAA", *half))
    runs_give([], source={"archive": "a"}, region=BOX)


def test_cold_region_with_late_cells():
    """Absolute temperatures near 0 C are taken for anomalies, so missing cells move the mean. The climate is steady."""

    def field(y, m, la, lo):
        return np.where((y < 1980) & (lo > 6), np.nan, 5.5 - lo - 8 * np.cos(np.pi * (m - 1) / 6))

    record_gives(
        {1960: 0},
        source=series(),
        region=BOX,
        observations={"path": save(maps("tg", "Celsius", steps(1950, 2024), field), "o.nc")},
    )


def test_one_month_of_negative_rain():
    data = maps("prcp", "mm/month", steps(1990, 2024), lambda y, m, la, lo: np.where((y == 2011) & (m == 11), -2, 80))
    record_gives(
        {2010: 0, 2011: None},
        within=0.3,
        variable="pr",
        source=rain_series(),
        region=BOX,
        observations={"path": save(data, "o.nc")},
    )


def test_cut_off_classic_netcdf():
    """netCDF-C gives zeros for the part that is lost."""
    data = (
        ensemble(level=0)
        .set_index(["scenario", "model", "year"])
        .value.to_xarray()
        .rename("tas")
        .assign_attrs(units="degC")
    )
    whole = Path(save(data, "s.nc", format="NETCDF3_CLASSIC")).read_bytes()
    Path("s.nc").write_bytes(whole[: len(whole) * 9 // 80 * 8])
    with pytest.raises(InputError, match=r"s\.nc.*cut short"):
        runs(source={"series": "s.nc"})


def test_table_cut_inside_its_last_number():
    table = ensemble(level=14)
    table.loc[table.index[-1], "value"] = 1
    runs_give([1] * 12, within=0.05, source=series("degC", table))


def test_one_rain_file_24_times_too_large():
    for model, factor in ("AAA", 1), ("BBB", 24):
        for experiment, first, last, scale in (
            (*HALVES[0], 1),
            ("ssp245", 2015, 2024, 1),
            ("ssp245", 2025, 2034, factor),
        ):

            def rain(y, m, la, lo):
                return 3e-5 * scale * (1 + 0.1 * np.sin(m + y))

            save(
                maps("pr", "kg m-2 s-1", steps(first, last, days=15), rain),
                cmip_name(model, experiment, first, last, "pr"),
            )
    runs_give([0], within=1, variable="pr", source={"archive": "a"}, region=BOX)


def test_era5_rain_in_metres_a_day():
    """The unit is "m", and the value a day's depth. `units: m/day` must work too."""
    data = maps("tp", "m", steps(1990, 2024), lambda y, m, la, lo: 0.002 + 0 * y)
    study = {"variable": "pr", "season": [2], "source": rain_series() | {"season": [2]}, "region": BOX}
    with pytest.raises(InputError, match="'units: m/day'"):
        record(observations={"path": save(data, "o.nc")}, **study)
    record_gives({2020: 0, 2021: 0}, within=0.1, observations={"path": "o.nc", "units": "m/day"}, **study)


# Space

_GLOBE = {"lat": np.arange(-87.5, 90, 5), "lon": np.arange(5.0, 360, 10)}


def test_cell_areas_all_alike():
    """Warming is 1 K within 30 degrees of the equator and 2 K beyond."""
    for half in HALVES:
        save(
            maps(
                "tas",
                "K",
                steps(*half[1:], days=15),
                lambda y, m, la, lo: 283 + np.where(abs(la) > 30, 0.08, 0.04) * (y - 2000),
                **_GLOBE,
            ),
            cmip_name("AAA", *half),
        )
    areas = maps("areacella", "m2", steps(2000, 2000), lambda y, m, la, lo: 3.9e11 + 0 * y, **_GLOBE).isel(
        time=0, drop=True
    )
    save(areas, "a/areacella_fx_AAA_historical_r1i1p1f1_gn.nc")
    runs_give([1.5], source={"archive": "a"}, region="global")


def test_outline_round_the_pole():
    for half in HALVES:
        save(
            maps(
                "tas",
                "K",
                steps(*half[1:], days=15),
                lambda y, m, la, lo: 250 + np.where(la < -80, 0.08, 0.04) * (y - 2000),
                **_GLOBE,
            ),
            cmip_name("AAA", *half),
        )
    ring = [[float(x), -70 + 3 * np.cos(np.deg2rad(2 * x))] for x in range(-180, 181, 10)]
    text("cap.geojson", [json.dumps({"type": "Polygon", "coordinates": [ring + ring[:1]]})])
    runs_give([1.25], source={"archive": "a"}, region={"file": "cap.geojson"})


def test_grid_that_stops_at_50_north():
    """As CHIRPS does. It covers a ninth of this region."""
    data = maps(
        "precip",
        "mm/month",
        steps(1990, 2020),
        lambda y, m, la, lo: 80.0 + 0 * y,
        lat=np.arange(-49.0, 50, 2),
        lon=_GLOBE["lon"],
    )
    with pytest.raises(InputError, match="region"):
        record(
            variable="pr",
            source=rain_series(),
            region={"lat": [48, 72], "lon": [-10, 40]},
            observations={"path": save(data, "o.nc")},
        )


def test_land_only_record_for_a_land_region():
    data = maps("t2m", "K", steps(1990, 2024), lambda y, m, la, lo: np.where(lo > 4, warming(y, m, la, lo), np.nan))
    record_gives(
        {2024: 0.78}, source=series(), region=BOX | {"surface": "land"}, observations={"path": save(data, "o.nc")}
    )


_CORDEX = {
    "model_id": "LAB-RCM4",
    "driving_model_id": "X-GCM",
    "driving_model_ensemble_member": "r1i1p1",
    "frequency": "mon",
}
_CORDEX_HALVES = (("historical", 1995, 2005), ("rcp45", 2006, 2034))


def test_rotated_pole_without_corners():
    rlat, rlon = np.arange(-12.0, 4, 0.88), np.arange(-16.0, -2, 0.88)
    pole, y, x = np.deg2rad(39.25), np.deg2rad(rlat)[:, None], np.deg2rad(rlon)[None]
    lat = np.rad2deg(np.arcsin(np.sin(pole) * np.sin(y) + np.cos(pole) * np.cos(y) * np.cos(x)))
    lon = 18 + np.rad2deg(
        np.arctan2(np.cos(y) * np.sin(x), np.sin(pole) * np.cos(y) * np.cos(x) - np.cos(pole) * np.sin(y))
    )
    for experiment, first, last in _CORDEX_HALVES:
        data = maps(
            "tas", "K", steps(first, last, days=15), lat=rlat, lon=rlon, experiment_id=experiment, **_CORDEX
        ).rename(lat="rlat", lon="rlon")
        data.rlat.attrs, data.rlon.attrs = (
            {"units": "degrees", "standard_name": f"grid_{n}"} for n in ("latitude", "longitude")
        )
        data = data.assign_coords(
            lat=(("rlat", "rlon"), lat, {"units": "degrees_north"}),
            lon=(("rlat", "rlon"), lon, {"units": "degrees_east"}),
        )
        data["rotated_pole"] = (
            (),
            0,
            {
                "grid_mapping_name": "rotated_latitude_longitude",
                "grid_north_pole_latitude": 39.25,
                "grid_north_pole_longitude": -162.0,
            },
        )
        data.tas.attrs["grid_mapping"] = "rotated_pole"
        save(data, f"a/tas_EUR-44_X-GCM_{experiment}_r1i1p1_LAB-RCM4_v1_mon_{first}01-{last}12.nc")
    runs_give([1], source={"archive": "a"}, region={"lat": [43, 48], "lon": [2, 8]})


# Which run a file belongs to


def test_history_and_scenario_at_two_resolutions():
    """Two simulations, 1 K apart, and neither is whole."""
    for (experiment, first, last), domain, size in zip(_CORDEX_HALVES, ("EUR-11i", "EUR-44i"), (1, 2), strict=False):
        data = maps(
            "tas",
            "K",
            steps(first, last, days=15),
            lambda *at: size + warming(*at),
            lat=np.arange(40 + size / 2, 50, size),
            lon=np.arange(size / 2, 10, size),
            experiment_id=experiment,
            CORDEX_domain=domain,
            **_CORDEX,
        )
        save(data, f"a/tas_{domain}_X-GCM_{experiment}_r1i1p1_LAB-RCM4_v1_mon_{first}01-{last}12.nc")
    with pytest.raises(InputError, match="baseline"):
        runs(source={"archive": "a"}, region=BOX)


def test_two_realisations_of_a_regional_model():
    for run, rate in ("v1-r1", 0.04), ("v1-r2", 0.05):
        for experiment, first, last in HALVES:
            data = maps(
                "tas",
                "K",
                steps(first, last, days=15),
                lambda y, m, la, lo: 283 + rate * (y - 1990),
                source_id="RCM5",
                driving_source_id="GCM",
                driving_experiment_id=experiment,
                driving_variant_label="r1i1p1f1",
                version_realization=run,
                domain_id="EUR-12i",
                frequency="mon",
            )
            save(data, f"a/tas_EUR-12i_GCM_{experiment}_r1i1p1f1_LAB_RCM5_{run}_mon_{first}01-{last}12.nc")
    runs_give([1, 1.25], source={"archive": "a"}, region=BOX)


def test_version_at_the_end_of_the_name():
    """NEX-GDDP-CMIP6. AAA has a first release beside its correction; BBB has only the new names."""
    for year in range(1995, 2035):
        scenario = "historical" if year < 2015 else "ssp245"
        for model, version, rate in ("AAA", "", 0.02), ("AAA", "_v2.0", 0.04), ("BBB", "_v2.0", 0.04):
            data = maps(
                "tas",
                "K",
                steps(year, year, "D", 0.5),
                lambda y, m, la, lo: 283 + rate * (y - 2000),
                activity="NEX-GDDP-CMIP6",
                cmip6_source_id=model,
                scenario=scenario,
                variant_label="r1i1p1f1",
                frequency="day",
            )
            save(data, f"a/tas_day_{model}_{scenario}_r1i1p1f1_gn_{year}{version}.nc")
    runs_give([1, 1], source={"archive": "a"}, region=BOX)


def test_names_in_another_order():
    """ISIMIP. An archive takes `file_name`, as a series does."""
    for experiment, first, last in HALVES:
        save(
            maps("tas", "K", steps(first, last, "D", 0.5)),
            f"a/gfdl-esm4_r1i1p1f1_w5e5_{experiment}_tas_global_daily_{first}_{last}.nc",
        )
    runs_give([1], source={"archive": "a", "file_name": "{model}_{member}_w5e5_{scenario}_*.nc"}, region=BOX)


def test_models_along_a_member_axis():
    """The IPCC and Copernicus Atlas files."""
    for experiment, first, last in HALVES:
        data = xr.concat(
            [
                maps(
                    "tas",
                    "degC",
                    steps(first, last),
                    lambda y, m, la, lo: 10 + rate * (y - 2000),
                    experiment_id=experiment,
                    frequency="mon",
                )
                for rate in (0.04, 0.02)
            ],
            "member",
        )
        save(
            data.assign_coords(gcm_model=("member", ["AAA", "BBB"]), gcm_variant=("member", ["r1i1p1f1"] * 2)),
            f"a/t_CMIP6_{experiment}_mon_{first}01-{last}12.nc",
        )
    runs_give([1, 0.5], source={"archive": "a"}, region=BOX)


def test_overshoot_that_starts_in_2015():
    """Its parent is ssp585, which it does not need."""
    save(maps("tas", "K", steps(1995, 2014, days=15)), cmip_name("AAA", *HALVES[0]))
    save(
        maps("tas", "K", steps(2015, 2034, days=15), parent_experiment_id="ssp585"),
        cmip_name("AAA", "ssp534-over", 2015, 2034),
    )
    runs_give([1], source={"archive": "a"}, region=BOX)


def test_every_variable_in_zstd():
    for half in HALVES:
        data = maps("tas", "K", steps(*half[1:], days=15))
        save(data, cmip_name("AAA", *half), encoding={name: {"compression": "zstd"} for name in data.variables})
    runs_give([1], source={"archive": "a"}, region=BOX)


def test_misspelt_deny_rule():
    for half in HALVES:
        save(maps("tas", "K", steps(*half[1:], days=15)), cmip_name("Flagged", *half))
    with pytest.raises(InputError, match="deny"):
        runs(source={"archive": "a", "deny": {"file": "tas_Amon_Flaged_*", "reason": "retracted"}}, region=BOX)


# Tables as providers publish them


def test_a_heading_that_comes_twice():
    """DWD's regional averages."""
    lines = ["Gebietsmittel, erstellt am: 20250102", "Jahr;Jahr;Bayern;Deutschland;"]
    lines += [f"{y};year;{8 + 0.03 * (y - 2000):9.2f};{9 + 0.04 * (y - 2000):9.2f};" for y in range(1950, 2025)]
    record_gives(
        {2024: 0.78},
        source=series(),
        observations={"path": text("o.txt", lines), "units": "degC", "column": "Deutschland"},
    )


def test_no_headings_at_all():
    """KNMI's Climate Explorer."""
    lines = ["# t2m [Celsius] 2 metre temperature"]
    lines += [
        f"{y:5d}" + "".join(f"{-999.9 if y == 2024 and m > 5 else 10 + 0.04 * (y - 2000):12.4f}" for m in range(12))
        for y in range(1950, 2025)
    ]
    record_gives(
        {2023: 0.74, 2024: None},
        source=series(),
        observations={"path": text("o.dat", lines), "units": "degC", "headings": ["year", *MONTHS]},
    )


def test_noaa_climate_divisions():
    """Here the key is state (2 digits) and division (2); in the statewide file it is area (3) and division (1)."""
    lines = [
        f"{state:02}{division:02}02{y}" + f"{50 + trend * (y - 2004.5):7.2f}" * 12
        for state, trend in ((3, 0.0), (30, 0.1))
        for division in range(1, 10)
        for y in range(1950, 2024)
    ]
    path = text("climdiv-tmpcdv-v1.0.0-20250905", lines)
    record_gives({2023: 1.03}, source=series(), observations={"path": path, "select": {"area": 30, "division": 4}})


def test_gauge_year_flagged_for_attention():
    """PSMSL advises against using a value whose flag ends in 1."""
    lines = [
        f" {y}; {7000 + 3 * (y - 2000) + 40 * (y == 2018):5d};N;{'001' if y == 2018 else '000'}"
        for y in range(1950, 2024)
    ]
    record_gives(
        {2018: None},
        variable="sea_level",
        source=series("m", ensemble(0, 0.003, 0.01)),
        observations={"path": text("9.rlrdata", lines)},
    )
