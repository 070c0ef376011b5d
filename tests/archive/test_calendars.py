import cftime
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from climbrief.errors import InputError
from climbrief.sources.rules.calendars import month_lengths
from climbrief.sources.rules.stamps import decode

CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
DAYS = "days since 1850-01-01"


@given(st.sampled_from(CALENDARS), st.sampled_from([1, 850, 1850, 2015]), st.integers(1600, 2500))
def test_days_fall_where_cftime_puts_them(calendar, origin, year):
    units = f"hours since {origin:04}-03-02 06:00:00"
    first = cftime.date2num(cftime.datetime(year, 1, 1, 12, calendar=calendar), units, calendar)
    values = first + 24.0 * np.arange(800)
    dates = decode(values, units, calendar)
    lengths = month_lengths(dates.months, calendar)
    expected = [(day.year, day.month, day.day, day.daysinmonth) for day in cftime.num2date(values, units, calendar)]
    assert dates.frequency == "day"
    assert list(zip(dates.year, dates.months % 12 + 1, dates.day + 0.5, lengths, strict=True)) == expected


@pytest.mark.parametrize(
    ("units", "values"),
    [
        ("days since 1850-01", [15, 45]),
        ("days since 1850-01-01-00-00-00", [15, 45]),
        ("Days since 1849-12-01T00:00:00Z", [46, 76]),
        ("days since 1850-1-1 00:00:0.0", [0, 31]),
        ("seconds since 1850-01-01 00:00:00 +00:00", [0, 31 * 86400]),
        ("months since 1850-01-01", [0.5, 1.5]),
        ("months since 1849-01-15", [12, 13]),
        ("year A.D.", [1850.042, 1850.125]),
        ("years", [1850.0, 1850.083]),
        ("day as %Y%m%d.%f", [18500116.5, 18500215.0]),
        ("month as %Y%m.%f", [185001.0, 185002.0]),
    ],
)
def test_unambiguous_units_are_read(units, values):
    dates = decode(values, units)
    assert (dates.frequency, dates.year.tolist(), (dates.months % 12 + 1).tolist()) == ("month", [1850, 1850], [1, 2])


@pytest.mark.parametrize("units", ["fortnights since 1850-01-01", "months since 1850-01-16", "days since 1850-13-01"])
def test_other_units_are_quoted(units):
    with pytest.raises(InputError, match=units):
        decode([0.5, 1.5], units)


@pytest.mark.parametrize(
    ("stamps", "bounds"),
    [
        ([31, 59, 90], [[0, 31], [31, 59], [59, 90]]),
        ([0, 31, 59], [[0, 31], [31, 59], [59, 90]]),
        ([0, 31, 59], [[-15.5, 15.5], [15.5, 45], [45, 73]]),
        ([0, 31, 59], np.zeros((3, 2))),
        ([15, 45, 74], [[5, 25], [35, 55], [64, 84]]),
        ([15, 45, 74], [[-15, 15], [15, 45], [45, 74]]),
    ],
)
def test_months_are_found_whatever_the_stamps_and_bounds(stamps, bounds):
    dates = decode(stamps, DAYS, "noleap", bounds)
    assert ((dates.months % 12 + 1).tolist(), month_lengths(dates.months).tolist()) == ([1, 2, 3], [31, 28, 31])


def test_a_wrong_calendar_is_caught():
    with pytest.raises(InputError, match="skip or repeat months"):
        decode(15 + 30 * np.arange(120), DAYS, "standard")


def test_part_years_are_marked():
    dates = decode([182, 547, 897], DAYS, "noleap", [[0, 365], [380, 714], [730, 1064]])
    assert dates.short.tolist() == [False, False, True]


def test_a_single_step_takes_its_frequency_from_its_bounds():
    assert decode([15], DAYS, bounds=[[0, 31]]).frequency == "month"
    assert decode([15], DAYS).frequency is None


def test_other_frequencies_are_refused():
    with pytest.raises(InputError, match=r"0\.25 days apart"):
        decode([0, 0.25, 0.5], DAYS)
