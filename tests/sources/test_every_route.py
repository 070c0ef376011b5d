"""The same data, written each way, gives the same years."""

import re

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from sources.routes import BOX, NETCDF_ROUTES, ROUTES, Written, assert_years, through, weather, yearly

from climbrief.common.periods import WHOLE_YEAR
from climbrief.config.archive import Box
from climbrief.config.series import Observations, SeriesSource
from climbrief.errors import InputError
from climbrief.sources.observations import read_record
from climbrief.sources.regional import read_series
from climbrief.sources.rules.stamps import decode

DAY = 86400
STAMPS = {
    "start": lambda months: months,
    "middle": lambda months: months.shift(14, "D"),
    "last day": lambda months: months.set_axis(months.index + pd.offsets.MonthEnd()),
    "end": lambda months: months.shift(1, "MS"),
    "daily": lambda months: months.to_period().resample("D").ffill().to_timestamp(),
}
UNITS = {
    "tas": {"K": lambda k: k, "degC": lambda k: k - 273.15, "degF": lambda k: k * 1.8 - 459.67},
    "pr": {"mm/day": lambda mm: mm, "kg m-2 s-1": lambda mm: mm / DAY, "m/day": lambda mm: mm / 1000},
}


def said_by(route, folder, written, season=WHOLE_YEAR):
    try:
        return through(route, folder, written, season).excluded
    except InputError as refusal:
        return str(refusal)


@given(data=st.data())
def test_the_same_data_gives_the_same_years(tmp_path_factory, data):
    variable, stamps = data.draw(st.sampled_from(list(UNITS))), data.draw(st.sampled_from(list(STAMPS)))
    unit, season = (
        data.draw(st.sampled_from(each)) for each in (list(UNITS[variable]), [WHOLE_YEAR, (12, 1, 2), (7,)])
    )
    months = weather(variable, data.draw(st.integers(0, 999)))
    stored, sound = UNITS[variable][unit](months), months.copy()
    faults = data.draw(
        st.dictionaries(st.integers(0, 479), st.sampled_from([np.nan, -9999, 1e20, -777, -444]), max_size=3)
    )
    for step, fault in faults.items():
        stored.iloc[step], sound.iloc[step] = fault, np.nan
    if data.draw(st.booleans()):
        # A stretch in another unit, as from one bad file.
        wrong = (months.index.year > (first := data.draw(st.integers(1980, 2014)))) & (months.index.year <= first + 6)
        stored[wrong & sound.notna()] = UNITS[variable][unit](24 * months if variable == "pr" else months + 25)
        sound[wrong] = np.nan
    daily = stamps == "daily"
    values = STAMPS[stamps](stored.fillna(-9999) if daily else stored)
    written = Written(values, variable, {"units": unit}, settings={"missing": ["-777"]})
    for route in ROUTES:
        found = through(route, tmp_path_factory.mktemp("route"), written, season)
        assert_years(found, yearly(sound, season) / (DAY if variable == "pr" else 1))


def packed(months, scale, offset, kind):
    return ((months - offset) / scale).round().astype(kind)


MARKED = {
    "valid_range": lambda k: (k, {"valid_range": np.array([220.0, 340])}),
    "valid_min": lambda k: (k, {"valid_min": 220.0}),
    "valid_max": lambda k: (500 - k, {"valid_max": 280.0, "scale_factor": -1.0, "add_offset": 500.0}),
    "packed range": lambda k: (packed(k, 0.01, 280, "i2"), {"valid_range": np.int16([-6000, 6000]), **HUNDREDTHS}),
    "unpacked range": lambda k: (packed(k, 0.01, 280, "i2"), {"valid_range": np.float32([220, 340]), **HUNDREDTHS}),
    "unsigned": lambda k: (
        packed(k, 0.005, 0, "u2").astype("i2"),
        {"_Unsigned": "true", "scale_factor": 0.005, "missing_value": np.uint16(40_000).astype("i2")},
    ),
}
HUNDREDTHS = {"scale_factor": 0.01, "add_offset": 280.0}


@pytest.mark.parametrize("route", NETCDF_ROUTES)
@pytest.mark.parametrize("marking", MARKED)
def test_what_a_file_marks_as_invalid_is_missing(tmp_path, route, marking):
    """Five years are too few for the screen, and 200 K is physically possible."""
    months = weather(first=2011, last=2015)
    stored, attributes = MARKED[marking](months.mask(bad := months.index == "2013-04-01", 200))
    written = Written(stored, attributes={"units": "K"} | attributes, format="NETCDF3_CLASSIC")
    assert_years(through(route, tmp_path, written), yearly(months.mask(bad)), 2e-5)


@pytest.mark.parametrize("route", NETCDF_ROUTES)
@pytest.mark.parametrize("code", ["200", "-8000"], ids=["as shown", "as stored"])
def test_a_users_code_in_a_packed_file(tmp_path, route, code):
    months = weather(first=2011, last=2015)
    stored = packed(months.mask(bad := months.index == "2013-04-01", 200), 0.01, 280, "i2")
    written = Written(stored, attributes={"units": "K"} | HUNDREDTHS, settings={"missing": [code]})
    assert_years(through(route, tmp_path, written), yearly(months.mask(bad)), 2e-5)


@pytest.mark.parametrize("route", NETCDF_ROUTES)
@pytest.mark.parametrize("compression", ["zstd", "bzip2", "szip"])
def test_every_variable_through_another_filter(tmp_path, route, compression):
    class Filtered(Written):
        def save(self, array, path):
            large = [name for name in (array.name, *array.coords) if compression != "szip" or name in ("tas", "time")]
            options = {"szip_coding": "nn", "szip_pixels_per_block": 8} if compression == "szip" else {}
            array.to_netcdf(path, encoding={name: {"compression": compression, **options} for name in large})
            return path

    assert_years(through(route, tmp_path, Filtered(weather())), yearly(weather()))


@pytest.mark.parametrize("route", NETCDF_ROUTES)
@pytest.mark.parametrize("format_", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("unlimited", [[], ["time"]])
def test_a_classic_file_that_lacks_its_last_bytes(tmp_path, route, format_, unlimited):
    class Cut(Written):
        def save(self, array, path):
            array.assign_attrs(padding="x" * 4000).to_netcdf(
                path, format=format_, engine="netcdf4", unlimited_dims=unlimited
            )
            with netCDF4.Dataset(path, "a") as file:
                file["tas"].delncattr("padding")  # The header keeps the room.
            path.write_bytes(path.read_bytes()[:-4])
            return path

    said = said_by(route, tmp_path, Cut(weather()))
    assert re.search(r"\.nc'?: it is cut short", said)


@pytest.mark.parametrize("route", NETCDF_ROUTES)
@pytest.mark.parametrize("form", ["%Y%m", "%Y%m%d"])
def test_integer_dates(tmp_path, route, form):
    months = weather()
    assert_years(
        through(route, tmp_path, Written(months.set_axis(months.index.strftime(form).astype(int)))), yearly(months)
    )


@pytest.mark.parametrize("route", NETCDF_ROUTES)
def test_final_values_come_before_preliminary_ones(tmp_path, route):
    class Preliminary(Written):
        def array(self):
            whole, step = super().array(), xr.DataArray(np.arange(len(self.values)), dims="time")
            versions = [(whole + (step < 477)).where(step >= 475), whole.where(step < 477)]
            return xr.concat(versions, pd.Index([5, 1], name="expver")).rename("tas").assign_attrs(self.attributes)

    assert_years(through(route, tmp_path, Preliminary(weather())), yearly(weather()))


DEPTHS = [
    ("time: sum", True),
    ("area: mean time: sum within days time: sum over days", True),
    ("time: mean", False),
    ("area: time: mean (interval: 1 day)", False),
    ("time: sum within days time: mean over days", False),
]


@pytest.mark.parametrize("route", NETCDF_ROUTES)
@pytest.mark.parametrize(("method", "total"), DEPTHS)
def test_cell_methods_say_whether_a_depth_is_a_days_or_the_months(tmp_path, route, method, total):
    rain = weather("pr")
    written = Written(rain * (rain.index.days_in_month if total else 1), "pr", {"units": "mm", "cell_methods": method})
    assert_years(through(route, tmp_path, written, (2,)), yearly(rain, (2,)) / DAY)


@pytest.mark.parametrize("route", NETCDF_ROUTES)
@pytest.mark.parametrize(("unit", "scale"), [("m", 1e-3), ("mm", 1), ("kg m-2", 1), ("in", 1 / 25.4)])
def test_a_depth_without_cell_methods_is_refused_with_remedies_that_work(tmp_path_factory, route, unit, scale):
    rain = weather("pr")
    said = said_by(route, tmp_path_factory.mktemp("route"), Written(scale * rain, "pr", {"units": unit}))
    for remedy, days in zip(re.findall(r"'units: (.*?)'", said), (1, rain.index.days_in_month), strict=True):
        written = Written(scale * rain * days, "pr", {"units": unit}, settings={"units": remedy})
        assert_years(through(route, tmp_path_factory.mktemp("route"), written), yearly(rain) / DAY)


@pytest.mark.parametrize("route", ROUTES)
def test_a_depth_in_daily_data_is_the_days(tmp_path, route):
    rain = weather("pr")
    assert_years(through(route, tmp_path, Written(STAMPS["daily"](rain), "pr", {"units": "mm"})), yearly(rain) / DAY)


@pytest.mark.parametrize("route", ROUTES)
def test_annual_values_give_a_season_only_if_it_is_declared(tmp_path_factory, route):
    winters = yearly(weather(), (12, 1, 2))
    written = Written(winters.set_axis(pd.to_datetime([f"{year - 1}-12-01" for year in winters.index])))
    said = said_by(route, tmp_path_factory.mktemp("route"), written, (12, 1, 2))
    assert "'season: [12, 1, 2]'" in said
    written.settings = {"season": [12, 1, 2]}
    assert_years(through(route, tmp_path_factory.mktemp("route"), written, (12, 1, 2)), winters)


@pytest.mark.parametrize("route", ROUTES)
def test_end_stamps_are_noted(tmp_path, route):
    assert "months are stamped at their end" in through(route, tmp_path, Written(weather().shift(1, "MS"))).remarks


@pytest.mark.parametrize(
    ("units", "values", "first"),
    [
        ("s since 1990-01-01", [0, 31 * DAY], "1990-01"),
        ("weeks since 1990-01-01", [2, 6.4], "1990-01"),
        ("hours since 1990-01-01 00:00:00 +10:00", [0, 744], "1990-01"),
        ("hours since 1989-12-31 18:00:00 -6:00", [0, 744], "1990-01"),
        ("days since 1990-01-01T00:00:00-05:00", [15.5, 45], "1990-01"),
        (
            "days since 1582-10-20",
            (pd.to_datetime(["1990-01-01", "1990-02-01"]).to_julian_date() - 2299165.5),
            "1990-01",
        ),
        ("days since 0000-01-01", [726849.5, 726880], "1990-01"),
    ],
)
def test_unusual_time_units(units, values, first):
    month = pd.Period(first).ordinal + 1970 * 12
    assert decode(values, units).months.tolist() == [month, month + 1]


def gridded(path, field, variable="tas", units="degC"):
    """A record from a function of the year, the month and the longitude."""
    time = pd.date_range("1950-01", "2020-12", freq="MS")
    at = xr.Dataset(coords={"time": time, "lat": [42.5, 47.5], "lon": np.arange(1.0, 10, 2)})
    values = field(at.time.dt.year, at.time.dt.month, at.lon) + 0 * at.time.dt.year + 0 * at.lat + 0 * at.lon
    values.transpose("time", ...).rename("field").assign_attrs(units=units).to_netcdf(path)
    return read_record(Observations(path=path), variable, WHOLE_YEAR, Box(**BOX))


@pytest.mark.parametrize("level", [0, 20], ids=["about zero", "warm"])
def test_cells_that_begin_late_move_neither_the_mean_nor_its_trend(tmp_path, level):
    def climate(year, month, lon):
        return level + 5 - lon - lon * np.cos(np.pi * month / 6) + 0.03 * (year - 2000)

    whole = gridded(tmp_path / "whole.nc", climate)
    late = gridded(
        tmp_path / "late.nc", lambda year, month, lon: climate(year, month, lon).where((year > 1985) | (lon < 6))
    )
    np.testing.assert_allclose(late.values, whole.values, atol=1e-3)


@pytest.mark.parametrize("code", [-1000, -99.9, 999.9])
def test_a_usual_code_in_a_few_cells_of_a_record_is_a_gap(tmp_path, code):
    record = gridded(tmp_path / "o.nc", lambda year, month, lon: xr.where((year < 1980) & (lon < 2), code, lon), "tos")
    np.testing.assert_allclose(record.values, np.full(71, 278.15), atol=1e-2)


def test_an_impossible_cell_of_a_record_costs_its_year(tmp_path):
    record = gridded(
        tmp_path / "o.nc", lambda year, month, lon: xr.where((year == 1980) & (month == 2) & (lon < 2), 95, 9)
    )
    assert set(range(1950, 2021)) - set(record.years) == {1980}
    assert "left out 1980-02, because a value there cannot be temperature" in record.remarks


def test_a_record_with_values_in_part_of_the_region_does_not_pass_for_all_of_it(tmp_path):
    with pytest.raises(InputError, match=r"values over only 60% of the region.*'surface: land'"):
        gridded(tmp_path / "o.nc", lambda year, month, lon: (9 + 0 * lon).where(lon < 6))
    record = read_record(Observations(path=tmp_path / "o.nc"), "tas", WHOLE_YEAR, Box(**BOX, surface="land"))
    np.testing.assert_allclose(record.values, 282.15)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({"variable": "tasmax"}, "an ensemble of tasmax, and the study is of tas"), ({"climbrief_format": 99}, "later")],
)
def test_a_stored_ensemble_of_another_variable_or_a_later_format(tmp_path, request, attributes, message):
    stored = xr.load_dataset(request.config.rootpath / "tests/ensemble/ensemble-format-1.nc")
    stored.assign_attrs(attributes).to_netcdf(tmp_path / "ensemble.nc")
    with pytest.raises(InputError, match=message):
        read_series(SeriesSource(series=tmp_path / "ensemble.nc"), "tas")


def test_winters_that_look_like_months_are_refused(tmp_path):
    winters = pd.Series(275.0, [f"{year}-{year % 100 + 1:02}" for year in range(2000, 2011)])
    with pytest.raises(InputError, match="may be winters"):
        through("record in a table", tmp_path, Written(winters))


@pytest.mark.parametrize("route", NETCDF_ROUTES)
def test_a_rate_that_was_summed_is_refused_with_remedies_that_work(tmp_path_factory, route):
    rain, attributes = weather("pr"), {"units": "mm/day", "cell_methods": "time: sum"}
    said = said_by(route, tmp_path_factory.mktemp("route"), Written(rain, "pr", attributes))
    for remedy, days in zip(re.findall(r"'units: (.*?)'", said), (1, rain.index.days_in_month), strict=True):
        written = Written(rain * days, "pr", attributes, settings={"units": remedy})
        assert_years(through(route, tmp_path_factory.mktemp("route"), written), yearly(rain) / DAY)


@pytest.mark.parametrize("route", NETCDF_ROUTES)
def test_a_valid_range_left_from_another_unit_is_ignored(tmp_path, route):
    written = Written(weather() - 273.15, attributes={"units": "degC", "valid_range": np.array([150.0, 350])})
    assert_years(through(route, tmp_path, written), yearly(weather()))


@pytest.mark.parametrize("route", NETCDF_ROUTES)
def test_a_limit_written_as_text(tmp_path, route):
    months = weather(first=2011, last=2015)
    written = Written(
        months.mask(bad := months.index == "2013-04-01", 200), attributes={"units": "K", "valid_min": "220"}
    )
    assert_years(through(route, tmp_path, written), yearly(months.mask(bad)))


@pytest.mark.parametrize("route", ROUTES)
def test_the_screen_can_be_turned_off(tmp_path_factory, route):
    months = weather().mask(lambda each: each.index.year > 2012, weather() + 25)
    assert through(route, tmp_path_factory.mktemp("route"), Written(months)).years[-1] == 2012
    written = Written(months, settings={"screen": False})
    assert_years(through(route, tmp_path_factory.mktemp("route"), written), yearly(months))


@pytest.mark.parametrize("route", ROUTES)
def test_weather_does_not_hide_the_last_month_of_a_wrong_stretch(tmp_path, route):
    rain = weather("pr", 105)
    wrong = rain.index.year.isin(range(2013, 2019))
    found = through(route, tmp_path, Written(rain.mask(wrong, 24 * rain), "pr", {"units": "mm/day"}), (12, 1, 2))
    assert_years(found, yearly(rain.mask(wrong), (12, 1, 2)) / DAY)


@pytest.mark.parametrize("route", ["run in NetCDF", "run in a table"])
def test_a_run_stamped_at_the_ends_of_months_may_stop_in_any_month(tmp_path, route):
    months = weather()[:-6]
    assert_years(through(route, tmp_path, Written(months.shift(1, "MS"))), yearly(months))


@pytest.mark.parametrize(
    "names", [("projection_y_coordinate", "projection_x_coordinate"), ("south_north", "west_east")]
)
def test_a_record_on_a_projection_is_averaged_over_the_region(tmp_path, names):
    lat, lon = np.meshgrid(np.arange(41.0, 50, 2), np.arange(1.0, 10, 2), indexing="ij")
    coords = {
        "latitude": (names, lat, {"units": "degrees_north"}),
        "longitude": (names, lon, {"units": "degrees_east"}),
    }
    field = Written(weather()).array() + xr.DataArray(lon - 5, coords, names)
    field.rename("tas").assign_attrs(units="K").to_netcdf(tmp_path / "o.nc")
    assert_years(
        read_record(Observations(path=tmp_path / "o.nc"), "tas", WHOLE_YEAR, Box(**BOX)), yearly(weather()), 1e-5
    )


@pytest.mark.parametrize("route", [route for route in ROUTES if route != "archive"])
@pytest.mark.parametrize("month", [4, 7])
def test_one_month_a_year_does_not_pass_for_the_year(tmp_path_factory, route, month):
    values = weather()[lambda each: each.index.month == month].shift(15, "D")
    said = said_by(route, tmp_path_factory.mktemp("route"), Written(values))
    assert f"'season: [{month}]' or 'season: annual'" in said
    for declared, season in ([month], (month,)), ("annual", WHOLE_YEAR):
        found = through(route, tmp_path_factory.mktemp("route"), Written(values, settings={"season": declared}), season)
        assert_years(found, yearly(values, (month,)))


def test_bounds_vouch_for_a_year_that_is_dated_in_mid_july():
    starts = 365.0 * np.arange(5)
    assert decode(starts + 196, "days since 2000-01-01", "noleap").mid_season
    assert not decode(starts + 196, "days since 2000-01-01", "noleap", np.c_[starts, starts + 365]).mid_season


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("dated_by", ["min", "max"])
def test_ten_day_totals_add_up_to_their_months(tmp_path, route, dated_by):
    days = STAMPS["daily"](rain := weather("pr"))
    dekad = [days.index.year, days.index.month, np.minimum((days.index.day - 1) // 10, 2)]
    totals = days.groupby(dekad).sum().set_axis(pd.DatetimeIndex(days.index.to_series().groupby(dekad).agg(dated_by)))
    assert_years(through(route, tmp_path, Written(totals, "pr", {"units": "mm"})), yearly(rain) / DAY)
