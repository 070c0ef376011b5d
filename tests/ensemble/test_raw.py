"""A user's own arrays, in kelvins on a time axis, against answers in closed form."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climbrief.analysis import from_xarray, study_tables
from climbrief.config.series import SeriesSource
from climbrief.config.study import Assembly, Statistics
from climbrief.ensemble.assembly import assemble
from climbrief.errors import InputError
from climbrief.sources.regional import read_series

MODELS = xr.DataArray([0.01, 0.02, 0.03], {"source_id": ["a", "b", "c"]})


def monthly(first, last, calendar="noleap"):
    """Each model warms at its own rate from its own level, with a seasonal cycle."""
    time = xr.date_range(f"{first}-01-01", f"{last}-12-01", freq="MS", calendar=calendar)
    time = xr.DataArray(time, {"time": time})
    values = 280 + 100 * MODELS + MODELS * (time.dt.year - 2004.5) + 5 * (time.dt.month == 7)
    return values.rename("tas").assign_attrs(units="K")


def future(**options):
    return monthly(2015, 2060, **options).expand_dims(experiment=["SSP2-4.5"], realization=["r1", "r2"])


def history(**options):
    return monthly(1980, 2014, **options).expand_dims(realization=["r1", "r2"])


@pytest.mark.parametrize("calendar", ["noleap", "360_day"])
def test_runs_are_joined_to_their_history_and_measured_from_their_own_baseline(calendar):
    found = from_xarray(future(calendar=calendar), history=history(calendar=calendar))
    assert dict(found.anomaly.sizes) == {"scenario": 1, "model": 3, "member": 2, "year": 81}
    assert found.anomaly.sel(scenario="ssp245", member="r2", year=2050).values == pytest.approx(45.5 * MODELS.values)
    july = 5 * (31 / 365 if calendar == "noleap" else 1 / 12)
    assert found.baseline.sel(scenario="ssp245", member="r1").values == pytest.approx(np.array([281, 282, 283]) + july)


def test_arrays_give_what_the_same_numbers_in_a_file_give(tmp_path):
    past = history(calendar="standard").expand_dims(experiment=["historical"])
    runs = xr.concat([past, future(calendar="standard")], "experiment", join="outer")
    runs = runs.copy(data=runs.values + np.random.default_rng(0).normal(0, 0.3, runs.shape))
    runs.to_netcdf(tmp_path / "runs.nc")
    found = from_xarray(runs, season="DJF").anomaly
    from_file = assemble(
        read_series(SeriesSource(series=tmp_path / "runs.nc"), "tas"), Assembly(variable="tas", season="DJF")
    )
    assert len(from_file) == 6
    for run in from_file:
        assert found.sel(scenario=run.scenario, model=run.model, member=run.member).values == pytest.approx(run.values)


def test_labels_along_one_axis_and_a_record_in_celsius_give_tables():
    def stacked(runs):
        flat = runs.isel(realization=0, drop=True).rename(source_id="simulation")
        return flat.assign_coords(gcm_name=flat["simulation"]).drop_vars("simulation")

    record = (monthly(1970, 2020).sel(source_id="b") - 273.15).assign_attrs(units="degC")
    found = from_xarray(stacked(future()), history=stacked(history()), observed=record, dims={"model": "gcm_name"})
    assert found.products.sel(year=2020).item() == pytest.approx(0.31)
    tables = study_tables(found, Statistics(variable="tas", horizons=[2050]))
    assert tables["models"].set_index("model")["mean"].to_dict() == pytest.approx({"a": 0.455, "b": 0.91, "c": 1.365})


def test_rain_becomes_a_percentage():
    years = {"year": np.arange(1990, 2051)}
    rain = xr.DataArray(np.where(years["year"] > 2020, 2.2, 2.0), years).assign_coords(model="a", scenario="ssp585")
    found = from_xarray(rain, variable="pr", units="mm/day")
    assert (found.anomaly.sel(year=2050).item(), found.anomaly.attrs["units"]) == (pytest.approx(10), "%")
    assert found.baseline.item() == pytest.approx(2 / 86400)


@pytest.mark.parametrize("grid", [{"location": list("wxyz")}, {"lat": [0, 5], "lon": [10, 20]}])
def test_places_keep_their_labels_and_their_gaps(grid):
    pace = xr.DataArray(np.reshape([1, 2, np.nan, 3], [len(along) for along in grid.values()]), grid)
    mask = (MODELS["source_id"] != "a") | (pace != 1)

    def spread(runs):
        return ((runs - 280) * pace + 280).where(mask).rename("tas").assign_attrs(units="K")

    record = spread(history()).sel(source_id="c", realization="r1", drop=True)
    record = record.where((pace != 2) | (record["time"].dt.year > 1990))
    found = from_xarray(spread(future()), history=spread(history()), observed=record)
    late = found.anomaly.sel(scenario="ssp245", member="r1", year=2050, drop=True)
    xr.testing.assert_allclose(late, (45.5 * MODELS * pace).where(mask).rename(source_id="model"))
    first = found.products.isel(product=0, year=0, drop=True)
    xr.testing.assert_allclose(first, (-24.5 * 0.03 * pace).where(pace != 2))


def test_a_run_without_its_history_is_named_and_left_out():
    found = from_xarray(future(), history=history().drop_sel(source_id="b"))
    assert list(found.anomaly["model"]) == ["a", "c"]
    assert {run.model for run in found.runs if "no historical run" in run.reason} == {"b"}


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        (lambda: future(), "no run has 90% of those years"),
        (lambda: future().rename(realization="draw"), "the dimension 'draw' is none of .* dims={'member': 'draw'}"),
        (lambda: future().rename(None), "variable='tas'"),
        (lambda: future().isel(time=0), "no time axis"),
        (lambda: future().isel(experiment=0, drop=True), "do not say their model or scenario"),
        (lambda: xr.concat([future(), future() + 1], pd.Index(["x", "y"], name="mip")), "the dimension 'mip'"),
    ],
)
def test_what_is_unclear_is_refused(runs, message):
    with pytest.raises(InputError, match=message):
        from_xarray(runs())


def test_one_location_keeps_its_name():
    found = from_xarray(future().expand_dims(location=["bay"]), history=history().expand_dims(location=["bay"]))
    assert list(found.anomaly["location"]) == ["bay"]


def whole():
    return monthly(1980, 2060).expand_dims(scenario=["ssp245"]).copy()


def change_by_2050(found):
    return found.anomaly.sel(year=2050).values.ravel()


def test_one_value_a_year_gives_a_season_only_if_it_says_so():
    yearly = whole().groupby("time.year").mean(keep_attrs=True)
    with pytest.raises(InputError, match=r"one value a year.*assign_attrs\(season=\[6, 7, 8\]\)"):
        from_xarray(yearly, season="JJA")
    with pytest.raises(InputError, match="the observations: there is one value a year"):
        from_xarray(whole(), observed=yearly.isel(scenario=0, source_id=0, drop=True), season="JJA")
    for summers in (yearly.assign_attrs(season=[6, 7, 8]), yearly.expand_dims(season=["JJA"])):
        assert change_by_2050(from_xarray(summers, season="JJA")) == pytest.approx(45.5 * MODELS.values)
        with pytest.raises(InputError, match="one value a year"):
            from_xarray(summers)


def test_julys_do_not_pass_for_years():
    yearly = whole().groupby("time.year").mean(keep_attrs=True).rename(year="time")
    julys = yearly.assign_coords(time=np.array([f"{year}-07-16" for year in yearly["time"].values], "datetime64[ns]"))
    with pytest.raises(InputError, match=r"for the months 7,"):
        from_xarray(julys)
    assert change_by_2050(from_xarray(julys, season=[7])) == pytest.approx(45.5 * MODELS.values)


@pytest.mark.parametrize("places", [{}, {"location": ["x", "y"]}])
@pytest.mark.parametrize(("code", "attrs"), [(-999, {}), (1e20, {}), (-77, {"_FillValue": np.float32(-77)})])
def test_a_code_for_no_value_is_a_gap_in_any_variable(code, attrs, places):
    runs = whole().expand_dims(places)
    runs = runs.where((runs["time"].dt.year != 2050) | (runs["source_id"] != "a"), code)
    found = from_xarray(runs.rename("rsds").assign_attrs(attrs, units="W m-2"))
    assert found.anomaly.sel(year=2050).count() == 2 * len(places.get("location", "x"))
    assert "lacks 2050" in found.runs[0].reason


def test_other_usual_forms_give_the_same_numbers():
    forms = [
        whole().stack(run=["scenario", "source_id"]),
        whole().assign_coords(scenario=[b"ssp245"]).rename("t2m"),
        whole().expand_dims(latitude=[10], longitude=[20]),
        (whole() * 1.8 - 459.67).rename("temperature").assign_attrs(units="degF"),
    ]
    for runs in forms:
        found = from_xarray(runs)
        assert change_by_2050(found) == pytest.approx(45.5 * MODELS.values)
        assert found.scenarios == ["ssp245"]


def test_units_say_in_what_period_a_depth_of_rain_fell():
    rain = xr.where(whole()["time"].dt.year > 2020, 66.0, 60.0).assign_coords(model="a", scenario="ssp585")
    with pytest.raises(InputError, match="mm/month"):
        from_xarray(rain.rename("precip").assign_attrs(units="mm"))
    found = from_xarray(rain.rename("precip").assign_attrs(units="mm"), units="mm/month")
    assert change_by_2050(found) == pytest.approx([10])


def test_arrays_that_would_give_a_wrong_number_are_refused():
    record = monthly(1980, 2020).isel(source_id=0, drop=True)
    twice = xr.concat([record, record + 1], pd.Index(["same", "same"], name="product"))
    placed = {"location": ["x", "y"]}
    for runs, others, message in [
        (future(), {"history": (history() + 5).rename("tasmax")}, "the history is of tasmax"),
        (whole().assign_attrs(scale_factor=0.01), {}, "still packed"),
        (whole().drop_vars("scenario"), {}, "the scenarios have no names"),
        (whole().assign_coords(source_id=np.array(["a", np.nan, "c"], object)), {}, "do not say their model"),
        (whole(), {"observed": twice}, "two values for 1980"),
        (future().expand_dims(placed), {"history": history().expand_dims(location=2)}, "which have labels"),
        (whole().assign_coords(time=whole()["time"].astype(str)), {}, "neither dates nor years"),
        (whole().to_dataset(), {}, "must be a DataArray"),
    ]:
        with pytest.raises(InputError, match=message):
            from_xarray(runs, **others)
