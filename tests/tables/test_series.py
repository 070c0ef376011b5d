"""Series in every layout, to segments."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climbrief.config.series import SeriesSource
from climbrief.errors import InputError
from climbrief.sources.regional import read_series
from climbrief.sources.rules.years import check_sizes, to_years
from climbrief.sources.series import inputs_of
from climbrief.storage.files import sha256

YEARS = np.arange(1990, 2030)
MODELS = ["Aster", "Birch-1.5", "Cedar", "model_F", "Elm"]
JJA = (6, 7, 8)


@pytest.fixture
def cube():
    shape = (2, len(MODELS), 2, YEARS.size)
    values = (14 + 0.02 * (YEARS - 1990) + np.random.default_rng(0).normal(0, 0.2, shape)).round(3)
    labels = {"scenario": ["ssp126", "ssp585"], "model": MODELS, "member": ["r1", "r2"], "year": YEARS}
    return xr.DataArray(values, labels, name="value")


@pytest.fixture
def load(tmp_path):
    def write_and_read(content, variable="tas", *, changes=False, months=tuple(range(1, 13)), **settings):
        path = tmp_path / "runs"
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False)
        else:
            content.to_netcdf(path)
        reading = read_series(SeriesSource(series=path, **settings), variable, changes=changes)
        check_sizes([to_years(each, months) for each in reading if each.usable], changes=changes)
        return reading

    return write_and_read


def long(cube):
    return cube.to_dataframe().reset_index()


def wide(cube, across):
    return cube.to_series().unstack(across).reset_index()


def assert_holds(segments, cube, offset=273.15):
    used = [each for each in segments if not each.excluded]
    assert len(used) == cube.size // YEARS.size
    for each in used:
        assert each.steps.tolist() == YEARS.tolist()
        expected = cube.sel(scenario=each.scenario, model=each.model, member=each.member)
        np.testing.assert_allclose(each.values, expected + offset, rtol=1e-9)


LAYOUTS = {
    "plain": long,
    "shuffled": lambda cube: long(cube).sample(frac=1, random_state=0),
    "with an index": lambda cube: long(cube).reset_index(names=""),
    "other headings": lambda cube: long(cube).set_axis(["Experiment", "Source_ID", "RUN", "Time", "Temp"], axis=1),
    "labelled scenarios": lambda cube: long(cube).replace({"ssp126": "SSP1-2.6", "ssp585": "SSP5 8.5"}),
    "dates": lambda cube: long(cube).assign(year=lambda table: table.year.astype(str) + "-12-31"),
    "models across": lambda cube: wide(cube, "model"),
    "scenarios across": lambda cube: wide(cube, "scenario"),
    "members across": lambda cube: wide(cube, "member"),
    "years across": lambda cube: wide(cube, "year"),
    "netcdf": lambda cube: cube.transpose("member", "year", "model", "scenario"),
    "netcdf with dates": lambda cube: cube.rename(year="time").assign_coords(
        time=xr.date_range("1990", periods=YEARS.size, freq="YS", calendar="360_day")
    ),
    "netcdf with one dimension of runs": lambda cube: cube.stack(n=["scenario", "model", "member"]).reset_index("n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(load, cube, layout):
    assert_holds(load(LAYOUTS[layout](cube), units="degC"), cube)


def test_labels_in_file_names_and_runs_split_over_files(tmp_path, cube):
    for (scenario, model), rows in long(cube).groupby(["scenario", "model"]):
        (tmp_path / scenario).mkdir(exist_ok=True)
        for part, piece in rows.groupby(rows.year > 2010):
            piece[["member", "year", "value"]].to_csv(tmp_path / scenario / f"{part}+{model}.csv", index=False)
    files = sorted(tmp_path.glob("*/*.csv"))
    source = SeriesSource(series=files, units="degC", file_name="{scenario}/*+{model}.csv", citation="Us")
    reading = read_series(source, "tas")
    assert_holds(reading, cube)
    assert [(file.name, file.sha256, file.citation) for file in sorted(inputs_of(reading))] == [
        (path.name, sha256(path), "Us") for path in sorted(files, key=lambda path: (path.name, sha256(path)))
    ]


def test_select_ignore_rename_and_labels(load, cube):
    table = wide(cube.sel(scenario="ssp126", drop=True), "model").rename(columns={"Aster": "old"}).assign(co2=400.0)
    both = pd.concat([table.assign(region=1), table.assign(region=2, Cedar=0.0)])
    settings = {"ignore": "CO*", "rename": {"old": "Aster"}, "labels": {"scenario": "ssp126"}, "units": "degC"}
    assert_holds(load(both, select={"Region": 1}, **settings), cube.sel(scenario=["ssp126"]))


def test_a_model_typed_in_two_ways_is_one_model(load, cube):
    table = long(cube)
    table.loc[(table.model == "Birch-1.5") & (table.year > 2014), "model"] = "BIRCH_1-5"
    assert_holds(load(table, units="degC"), cube)


@pytest.mark.parametrize("name", ["ensemble", "Mean", "multi-model mean", "MMM", "p95", "sd", "Observed", "Headline"])
def test_a_summary_is_never_a_model(load, cube, name):
    one = cube.sel(member=["r1"])
    table = wide(one, "model").assign(**{name: lambda table: table[MODELS].mean(axis=1).round(3)})
    segments = load(table, units="degC")
    assert {each.model for each in segments if each.excluded} == {name}
    assert_holds(segments, one)


def test_the_middle_one_of_runs_that_share_a_shape_is_kept(load, cube):
    shared = cube.isel(model=0, member=[0], drop=True) * xr.DataArray([0.8, 0.9, 1, 1.1, 1.2], {"model": MODELS})
    assert_holds(load(long(shared.rename("value")), units="degC"), shared)


def test_units(load, cube):
    assert_holds(load(long(cube * 1.8 + 32), units="°F"), cube)
    assert_holds(load(long(cube * 1.8 + 32).rename(columns={"value": "value (deg F)"})), cube)
    assert_holds(load(long(cube * 1.8 + 32).assign(units="degF")), cube)
    assert_holds(load(long(cube + 273.15)), cube)
    assert_holds(load(long((cube - 13) * 1.8), units="degF", changes=True), cube, offset=-13)
    assert_holds(load(long(cube * 10), "sea_level", units="cm"), cube / 10, offset=0)


def monthly(values, start="2000-01"):
    months = pd.period_range(start, periods=len(values), freq="M")
    return pd.DataFrame(
        {"scenario": "ssp245", "model": "A", "year": months.year, "month": months.month, "value": values}
    )


def test_monthly_totals_become_rates(load):
    days = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    (segment,) = load(monthly(np.multiply(days, 2.0)), "pr", units="mm")
    assert segment.frequency == "month"
    assert segment.steps.tolist() == list(range(24000, 24012))
    assert segment.days.tolist() == days
    np.testing.assert_allclose(segment.values, 2 / 86400)


def test_seasonal_totals_and_percentages(load, cube):
    assert_holds(load(long(cube * 92 * 86400e-6), "pr", units="mm", months=JJA, season=JJA), cube * 1e-6, offset=0)
    segments = load(long(cube), "pr", units="%", changes=True)
    assert {each.unit for each in segments} == {"%"}
    assert_holds(segments, cube, offset=0)
    assert_holds(load(long(cube + 86), "pr", units="%"), cube, offset=-14)


def test_sea_level_terms_keep_their_names(load, cube):
    terms = xr.Dataset({"zos": cube, "zostoga": cube, "GSAT": cube})
    assert {each.variable for each in load(terms, "sea_level", units="cm")} == {"zos", "zostoga"}
    assert {each.variable for each in load(terms[["zostoga"]], "sea_level", units="cm")} == {"zostoga"}
    assert {each.variable for each in load(long(cube), "sea_level", units="cm")} == {"sea_level"}


def dated(times, **attributes):
    values = xr.DataArray(np.full(len(times), 288.0), {"time": pd.to_datetime(times)}, name="tas")
    return values.to_dataset().assign_attrs(experiment_id="ssp245", source_id="A", **attributes)


def test_a_part_year_is_told_by_its_date(load):
    (segment,) = load(dated([*(f"{year}-07-02" for year in range(2000, 2006)), "2006-03-16"]))
    assert segment.steps.tolist() == list(range(2000, 2006))
    assert segment.remarks == ["left out 2006, because its date marks it as a part year"]


def test_a_part_year_is_told_by_its_bounds(load):
    file = dated(["2000-01-01", "2001-01-01", "2002-01-01"])
    ends = pd.to_datetime(["2001-01-01", "2002-01-01", "2002-09-01"])
    file["limits"] = (("time", "side"), np.column_stack([file.time, ends]))
    file.time.attrs["bounds"], file.time.encoding["units"] = "limits", "days since 2000-01-01"
    (segment,) = load(file)
    assert segment.steps.tolist() == [2000, 2001]
    assert segment.remarks == ["left out 2002, because its time bounds show a part year"]


def test_annual_netcdf_passes_for_a_season_only_if_declared(load):
    winters = dated(["2000-12-01", "2001-12-01"])
    with pytest.raises(InputError, match="has one value a year"):
        load(winters, months=(12, 1, 2))
    (segment,) = load(winters, months=(12, 1, 2), season="DJF")
    assert segment.steps.tolist() == [2001, 2002]


def test_rows_given_twice_count_once_and_are_noted(load, cube):
    segments = load(pd.concat([long(cube), long(cube).head(2)]), units="degC")
    assert_holds(segments, cube)
    assert [note for each in segments for note in each.remarks] == [
        "values in 1990-1991 are given twice; equal ones count once"
    ]


def test_an_impossible_value_costs_its_year_and_an_impossible_run_is_excluded(load, cube):
    cube[0, 0, 0, 5] = -888
    cube[0, 0, 1] *= 20
    gappy, odd, *rest = load(long(cube), units="degC")
    assert gappy.remarks == ["left out 1995, because a value there cannot be temperature"]
    assert (gappy.years.tolist(), "cannot be temperature" in odd.excluded) == (np.delete(YEARS, 5).tolist(), True)
    assert not any(each.remarks for each in rest)


FAULTS = {
    "does not state its unit": (long, {}),
    "the unit 'furlongs' cannot be converted": (long, {"units": "furlongs"}),
    "28.* cannot be temperature": (lambda cube: long(cube + 273), {"units": "degC"}),
    "5.* cannot be temperature": (lambda cube: long(cube * 1.8 + 32), {"units": "C"}),
    "too large to be changes": (long, {"units": "degC", "changes": True}),
    "'units' is 'degC', but it is in 'degF'": (lambda cube: cube.assign_attrs(units="degF"), {"units": "degC"}),
    "is in kelvin, and .* is in °C": (lambda cube: long(cube.where(cube.model != "Elm", cube + 273)), {"units": "K"}),
    "cannot be sea level": (lambda cube: long(cube * 30), {"variable": "sea_level", "units": "m"}),
    "vary too little": (lambda cube: long(cube / 10), {"variable": "sea_level", "units": "mm"}),
    "cannot be precipitation": (long, {"variable": "pr", "units": "kg m-2 s-1"}),
    "months' percentages": (lambda cube: monthly(np.ones(12)), {"variable": "pr", "units": "%"}),
    "'14.* C' under 'Elm' is not a number": (
        lambda cube: wide(cube, "model").assign(Elm="14.1 C"),
        {"units": "degC"},
    ),
    "Give anomalies in %": (lambda cube: long(cube - 14.3), {"variable": "pr", "units": "mm/day"}),
    "holds 'pr', which reads as pr": (lambda cube: cube.rename("pr"), {"units": "K"}),
    "two values for 1990-2029.* 'select: {kind: r1}'": (
        lambda cube: long(cube.rename(member="kind")),
        {"units": "degC"},
    ),
    "two values for 1990-2029.* differ in kind": (lambda cube: cube.rename(member="kind"), {"units": "degC"}),
    "does not say which model .* set 'model' to one of .*centre": (lambda cube: cube.rename(model="centre"), {}),
    "'model' is 'modle'.* Did you mean 'model'": (long, {"model": "modle"}),
    "asks for the model 'Oak'": (long, {"select": {"model": ["Elm", "Oak"]}}),
    "'select' names 'era'": (long, {"select": {"era": "CMIP6"}}),
    "values with no model": (lambda cube: long(cube).replace("Elm", ""), {"units": "degC"}),
    "several sets of values: a, b": (lambda cube: xr.Dataset({"a": cube, "b": cube}), {}),
    "does not fit 'runs'": (long, {"file_name": "{model}.csv"}),
    "holds maps": (lambda cube: cube.rename(member="lat"), {}),
    "steps are 93 days apart": (lambda cube: monthly(np.ones(12))[::3].pipe(with_dates), {"units": "K"}),
}


def with_dates(table):
    return table.assign(year=table.year.astype(str) + "-" + table.month.astype(str)).drop(columns="month")


@pytest.mark.parametrize("message", FAULTS)
def test_faults(load, cube, message):
    make, settings = FAULTS[message]
    with pytest.raises(InputError, match=message):
        load(make(cube), **settings)


def test_damaged_netcdf(tmp_path, cube):
    path = tmp_path / "runs.nc"
    path.write_bytes(bytes(cube.to_netcdf(engine="netcdf4"))[:3000])
    with pytest.raises(InputError, match=r"'runs\.nc': it is damaged"):
        read_series(SeriesSource(series=path), "tas")


def test_names_that_differ_by_a_sign_stay_apart(load):
    names = ["+2", "-2", "W", "W+", "W-"]
    table = pd.DataFrame({"scenario": names, "model": "A", "year": 2050, "value": range(5)})
    found = {each.scenario: each.values.item() for each in load(table, units="K", changes=True)}
    assert found == dict(zip(names, range(5), strict=True))


def test_the_end_of_a_models_name_is_not_a_unit(load):
    table = pd.DataFrame({"scenario": "ssp245", "year": [2050, 2051], "HadGEM3_GC31_MM": 0.3, "HadGEM3_GC31_LL": 0.2})
    found = {each.model: each.values[0] for each in load(table, "sea_level", units="m")}
    assert found == {"HadGEM3_GC31_MM": 0.3, "HadGEM3_GC31_LL": 0.2}
