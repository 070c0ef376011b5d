import numpy as np
import pytest

from climbrief.common.baselines import covers, level, rebased

YEARS = np.arange(1990, 2020)
BASELINE = (1995, 2014)


@pytest.mark.parametrize("length", range(1, 101))
def test_ninety_percent_is_enough_and_a_year_less_is_not(length):
    needed = -(-9 * length // 10)
    assert covers(np.arange(needed), (0, length - 1))
    assert not covers(np.arange(needed - 1), (0, length - 1))


def test_each_series_has_its_own_gaps_on_any_axis():
    values = np.random.default_rng(0).normal(280, 1, (2, 30, 3))
    values[0, 5:7, 1] = values[1, 5:8, 2] = np.nan
    expected = np.nanmean(values[:, 5:25], axis=1)
    expected[1, 2] = np.nan
    np.testing.assert_allclose(level(values, YEARS, BASELINE, axis=1), expected)
    np.testing.assert_allclose(rebased(values, YEARS, BASELINE, axis=1), values - expected[:, None], atol=1e-12)


def test_a_baseline_outside_the_years_gives_no_level():
    assert np.isnan(level(np.ones(30), YEARS, (1850, 1900)))


@pytest.mark.parametrize("in_percent", [False, True])
def test_a_constant_series_does_not_change_at_all(in_percent):
    assert not rebased(np.full(30, 287.1), YEARS, BASELINE, in_percent=in_percent).any()


@pytest.mark.parametrize("in_percent", [False, True])
def test_changes_stay_as_they_are(in_percent):
    changes = rebased(np.random.default_rng(1).uniform(1, 3, 30), YEARS, BASELINE, in_percent=in_percent)
    np.testing.assert_allclose(rebased(changes, YEARS, BASELINE), changes, atol=1e-12)


def test_nothing_has_no_percentage_change():
    found = rebased(np.outer([0, -1, 2], np.ones(30)), YEARS, BASELINE, in_percent=True)
    np.testing.assert_array_equal(found[:, 0], [np.nan, np.nan, 0])
