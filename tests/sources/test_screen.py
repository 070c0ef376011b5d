"""What is far from the rest of its run is left out, and no real weather is."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from sources.routes import Written, through

from climbrief.common.periods import WHOLE_YEAR
from climbrief.config.series import SeriesSource
from climbrief.ensemble.splicing import splice
from climbrief.sources.regional import read_series
from climbrief.sources.rules.calendars import month_lengths
from climbrief.sources.rules.years import to_years
from climbrief.sources.series import Series

YEARS = np.arange(1950, 2101)
WINTER, SUMMER = (12, 1, 2), (6, 7, 8)
CLIMATES = {
    "tas": lambda noise: 283 + 0.04 * (YEARS - 2000) + 0.4 * noise,
    "pr": lambda noise: 3e-5 * np.exp(0.002 * (YEARS - 2000) + 0.1 * noise),
    "sea_level": lambda noise: 0.005 * (YEARS - 2000) + 0.03 * noise,
}
FAULTS = {
    "tas": [lambda k: k + 9, lambda k: 273.15 + 0 * k, lambda k: (k - 273.15) * 1.8 + 305.15],
    "pr": [lambda rain: 24 * rain, lambda rain: rain / 30, lambda rain: 0 * rain],
    "sea_level": [lambda metres: metres + 1, lambda metres: metres - 0.888],
}


@given(st.data(), st.sampled_from(list(CLIMATES)), st.integers(0, 150), st.integers(1, 25), st.integers(0, 999))
def test_a_wrong_stretch_is_left_out_and_nothing_else(data, variable, start, length, seed):
    values, wrong = (
        CLIMATES[variable](np.random.default_rng(seed).normal(size=YEARS.size)),
        slice(start, start + length),
    )
    values[wrong] = data.draw(st.sampled_from(FAULTS[variable]))(values[wrong])
    found = to_years(Series(variable, steps=YEARS, values=values))
    assert found.years.tolist() == np.delete(YEARS, wrong).tolist()
    assert found.remarks[0].startswith(f"left out {YEARS[start]}")


def test_an_index_keeps_its_outliers():
    days = np.random.default_rng(0).poisson(0.5, YEARS.size) + 60.0 * (YEARS == 2003)
    assert to_years(Series("hot_days", steps=YEARS, values=days)).years.size == YEARS.size


def test_a_day_keeps_its_storm(tmp_path):
    days = pd.date_range("1990", "2019-12-31")
    rain = pd.Series(np.random.default_rng(0).exponential(3, days.size), days).mask(days == "2012-10-29", 400)
    record = through("record in a table", tmp_path, Written(rain, "pr", {"units": "mm"}))
    np.testing.assert_allclose(record.values * 86400, rain.groupby(days.year).mean())


@pytest.mark.parametrize(
    ("variable", "unit", "level", "noise", "part"), [("tas", "degC", 8, 0.7, 3), ("pr", "mm", 900, 90, 300)]
)
@pytest.mark.parametrize("seed", range(5))
def test_a_records_last_year_that_is_only_its_first_months(tmp_path, variable, unit, level, noise, part, seed):
    values = np.append(np.random.default_rng(seed).normal(level, noise, 90), part)
    written = Written(pd.Series(values, np.arange(1930, 2021)), variable, {"units": unit})
    record = through("record in a table", tmp_path, written)
    assert (record.years[-1], record.years.size, "left out 2020" in record.remarks[0]) == (2019, 90, True)


def losses(runs):
    return {(run.model, note.text.split(",")[0]) for run in runs for note in run.notes if note.code == "outlier"}


PUBLISHED = [
    ("cmip6-global/*.nc", "tas", {"model": "source"}, [WHOLE_YEAR]),
    ("cmip6-global-members/*/*", "tas", {"file_name": "*_{model}_{scenario}_gmst.nc"}, [WHOLE_YEAR, WINTER]),
    *((f"cmip5*/*_tas_{place}*", "tas", {}, [WHOLE_YEAR]) for place in ("pnw", "global")),
    *((f"cmip5*/*_pr_{place}*", "pr", {"units": "mm/day"}, [WHOLE_YEAR]) for place in ("pnw", "global")),
    *(
        (f"cmip6-western*/*{name}_{part}.csv", variable, {"units": unit, "season": season}, [season])
        for name, variable, unit in (("PPT", "pr", "mm"), ("Tave", "tas", "degC"))
        for part, season in (("ann", WHOLE_YEAR), ("wt", WINTER), ("sm", SUMMER))
    ),
    ("cmip6-new-york/*.nc", "sea_level", {"units": "cm"}, [WHOLE_YEAR]),
    (
        "cmip6-zostoga/*.nc",
        "sea_level",
        {"file_name": "zostoga_{model}_{member}_{scenario}.mergetime.nc"},
        [WHOLE_YEAR],
    ),
]


@pytest.mark.parametrize(("pattern", "variable", "settings", "seasons"), PUBLISHED, ids=[row[0] for row in PUBLISHED])
def test_no_sound_series_loses_a_year(data, pattern, variable, settings, seasons):
    """The Hadley Centre's CMIP5 runs start in December, and these files give that one month as a year."""
    reading = read_series(SeriesSource(series=sorted(data.glob(pattern)), **settings), variable)
    assert not any(note.code == "left_out" for series in reading for note in series.notes)
    for season in seasons:
        lost = losses(splice(reading, season))
        assert all(model.startswith("Had") and year in ("left out 1859", "left out 1959") for model, year in lost)


def monthly(variable, labels, months, columns):
    days, unit = month_lengths(months), "K" if variable == "tas" else "kg m-2 s-1"
    return [
        Series(variable, *labels, str(name), months, values, unit, "month", days).at(np.isfinite(values))
        for name, values in columns
    ]


def test_no_region_of_the_atlas_loses_a_year(data):
    """These have Krakatoa, the Amazon's droughts and the end of the Arctic's sea ice."""
    reading = []
    for path in sorted(data.glob("atlas-regions/*.csv")):
        table, (_, model, scenario, _) = pd.read_csv(path, comment="#", index_col=0) + 273.15, path.stem.split("_")
        months = pd.PeriodIndex(table.index, freq="M").asi8 + 1970 * 12
        reading += monthly("tas", (scenario, model), months, zip(table, table.to_numpy().T, strict=True))
    for season in WHOLE_YEAR, WINTER, SUMMER:
        runs = splice(reading, season)
        assert (len(runs), losses(runs)) == (130 * 59, set())


@pytest.mark.parametrize(
    "pattern", ["grids/access/**/pr_*.nc", "grids/access/**/tas_*historical*.nc", "grids/ipsl/tas_mon*"]
)
def test_no_single_cell_loses_a_year(data, pattern):
    """Deserts and dry seasons among them."""
    [path] = data.glob(pattern)
    field = xr.load_dataset(path)[variable := path.name.split("_")[0]]
    months, cells = (
        (field.time.dt.year * 12 + field.time.dt.month - 1).values,
        field.values.reshape(field.time.size, -1),
    )
    reading = monthly(variable, ("ssp126", "M"), months, enumerate(cells.T.astype(float).clip(min=0)))
    for season in WHOLE_YEAR, WINTER, SUMMER:
        assert not losses(splice(reading, season))


def test_no_daily_run_loses_a_year_to_the_screen(data):
    paths = sorted(data.glob("dordogne-daily/**/*ssp585*.csv"))
    source = SeriesSource(series=paths, units="degC", file_name="{model}.csv", labels={"scenario": "ssp585"})
    reading = read_series(source, "tasmax")
    assert len(reading) >= 18
    for season in WHOLE_YEAR, SUMMER:
        assert not losses(splice(reading, season))
