"""Trouble with time axes, and with the files that split them."""

import numpy as np
import pytest
from archive.cmip import mean_of, month_edges, only, read, remarks, warming, write
from numpy.testing import assert_allclose

MONTHS = np.arange(2015 * 12, 2019 * 12)
EDGES = month_edges(MONTHS, "days since 1850-01-01", "noleap")
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2


def assert_right(segment, months=MONTHS):
    assert segment.excluded is None
    assert segment.steps.tolist() == list(months)
    assert_allclose(segment.values, mean_of(warming, months), rtol=1e-12)


@pytest.mark.parametrize(("calendar", "february"), [("360_day", 30), ("noleap", 28), ("gregorian", 29)])
def test_each_run_keeps_its_own_month_lengths(tmp_path, calendar, february):
    write(tmp_path, calendar=calendar)
    segment = only(tmp_path)
    assert_right(segment)
    assert (segment.days[13], segment.remarks) == (february, [])


def test_files_may_differ_in_calendar_origin_and_format(tmp_path):
    write(tmp_path, years=(2015, 2016), calendar="proleptic_gregorian")
    write(tmp_path, years=(2017, 2018), calendar="standard", origin=2017, kind="NETCDF3_CLASSIC")
    assert_right(only(tmp_path))


def test_a_wrong_calendar_excludes(tmp_path):
    write(
        tmp_path, years=(2015, 2030), calendar="360_day", edit=lambda file: file["time"].setncattr("calendar", "noleap")
    )
    assert "skip or repeat months" in only(tmp_path).excluded


def test_unreadable_time_units_are_quoted(tmp_path):
    write(tmp_path, edit=lambda file: file["time"].setncattr("units", "moons since creation"))
    assert "'moons since creation'" in only(tmp_path).excluded


def test_a_wrong_time_origin_is_caught_by_the_name(tmp_path):
    write(tmp_path, edit=lambda file: file["time"].setncattr("units", "days since 1860-01-01"))
    assert "2025-01 to 2028-12, unlike its name" in only(tmp_path).excluded


@pytest.mark.parametrize("times", [EDGES[:-1], EDGES[1:]], ids=["start", "end"])
def test_stamps_at_either_end_of_the_month_need_no_bounds(tmp_path, times):
    write(tmp_path, times=times)
    segment = only(tmp_path)
    assert_right(segment)
    assert segment.days[:2].tolist() == [31, 28]


def test_time_may_run_backwards(tmp_path):
    write(tmp_path, lambda step, *at: warming(MONTHS[-1] + MONTHS[0] - step, *at), times=MIDDLES[::-1])
    assert_right(only(tmp_path))


def test_an_equal_repeat_is_read_once(tmp_path):
    write(tmp_path, lambda step, *at: warming(min(step, MONTHS[-1]), *at), times=[*MIDDLES, MIDDLES[-1]])
    assert_right(only(tmp_path))


def test_an_unequal_repeat_costs_its_year(tmp_path):
    write(tmp_path, times=[*MIDDLES, MIDDLES[-1]])
    segment = only(tmp_path)
    assert_right(segment, MONTHS[:36])
    assert "left out 2018-01 to 2018-12, because there are two values" in remarks(segment)


def test_a_whole_file_beside_its_pieces_is_read_once(tmp_path):
    for years in (2015, 2018), (2015, 2016), (2017, 2018):
        write(tmp_path, years=years)
    assert_right(only(tmp_path))


def test_overlapping_files_that_disagree_are_both_named(tmp_path):
    paths = write(tmp_path), write(tmp_path, lambda *at: warming(*at) + 0.01, years=(2015, 2017))
    assert all(path.name in only(tmp_path).excluded for path in paths)


def test_a_missing_file_leaves_a_gap(tmp_path):
    write(tmp_path, years=(2015, 2015))
    write(tmp_path, years=(2018, 2018))
    assert_right(only(tmp_path), [*MONTHS[:12], *MONTHS[36:]])


def test_years_beyond_nanosecond_timestamps(tmp_path):
    write(tmp_path, years=(2299, 2300), calendar="gregorian")
    assert_right(only(tmp_path), range(2299 * 12, 2301 * 12))


def test_days_become_whole_months_across_files(tmp_path):
    def day_number(offset):
        return lambda step, lat, lon: 250 + offset + step - MONTHS[0]

    for name, days in (("a.nc", np.arange(40)), ("b.nc", np.arange(40, 70))):
        write(tmp_path, day_number(days[0]), name=name, times=EDGES[0] + days + 0.5)
    segment = only(tmp_path)
    assert_allclose(segment.values, [265, 294.5])
    assert segment.remarks == ["left out 2015-03, because too many days are missing"]


def test_monthly_files_are_preferred_and_annual_ones_marked(tmp_path):
    write(tmp_path)
    write(tmp_path, table="day", times=EDGES[0] + np.arange(60) + 0.5)
    write(tmp_path, table="yr", times=MIDDLES[6::12])
    write(tmp_path, table="yr", times=MIDDLES[6::12], model="N")
    monthly, annual = read(tmp_path)
    assert_right(monthly)
    assert (annual.frequency, annual.steps.tolist()) == ("year", [2015, 2016, 2017, 2018])
