from dataclasses import replace

import numpy as np
import pytest
from emulator.made_up import REAL, YEARS, cut, drivers, ensemble, segments

from climbrief.errors import InputError
from climbrief.sea_level.emulator.cases import unshared_years
from climbrief.sea_level.emulator.gathering import Driver, gather


def altered(change):
    """What is gathered when M0's SSP3-7.0 driver is replaced by the segments that `change` makes of it."""
    given = [
        each
        for segment in segments()
        for each in (change(segment) if (segment.scenario, segment.model) == ("ssp370", "M0") else [segment])
    ]
    return gather(ensemble(), drivers(given))


def case_of(gathered):
    return next(case for case in gathered.cases if (case.scenario, case.model) == ("ssp370", "M0"))


def test_drivers_are_changes_from_their_first_years(gathered):
    values = next(each.values for each in segments() if (each.scenario, each.model) == ("ssp370", "M0"))
    assert case_of(gathered).means[:, 0] == pytest.approx(values - values[:31].mean())


def test_history_may_come_separately_and_a_model_in_another_case(gathered):
    def split(segment):
        segment = replace(segment, model="m0")
        return [replace(cut(segment, YEARS <= 2014), scenario="historical"), cut(segment, YEARS > 2014)]

    assert np.array_equal(case_of(altered(split)).means, case_of(gathered).means)


def test_a_short_gap_is_bridged_and_a_long_one_ends_the_run():
    assert case_of(altered(lambda each: [cut(each, (YEARS < 2060) | (YEARS > 2064))])).driven.all()
    assert YEARS[case_of(altered(lambda each: [cut(each, (YEARS < 2060) | (YEARS > 2065))])).driven][-1] == 2059


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda each: [], "has no drivers"),
        (lambda each: [cut(each, YEARS > 2014)], "has drivers only from 2015"),
        (lambda each: [cut(each, YEARS < 2020)], "break off after 2019"),
        (lambda each: [replace(each, excluded="is corrupt")], "is corrupt"),
        (
            lambda each: [
                replace(cut(each, YEARS <= 2014), scenario="historical"),
                cut(replace(each, values=each.values - 287), YEARS > 2014),
            ],
            "jumps in 2015",
        ),
    ],
)
def test_an_unusable_driver_is_left_out_with_its_reason(change, fault):
    assert fault in altered(change).faults["ssp370", "M0"]


def test_the_members_with_sea_level_are_preferred(gathered):
    both = altered(lambda each: [each, replace(each, member="r1i1p3f1", values=2 * each.values)])
    assert np.array_equal(case_of(both).means, case_of(gathered).means)


def test_a_field_is_averaged_by_area():
    polar_rows = np.array([[1.0, 1, 0, 0, 1, 1]])
    assert Driver([], (3, 2), []).mean(polar_rows) == pytest.approx(0.5)


def test_several_drivers_sit_side_by_side():
    case = gather(ensemble(), drivers() + drivers(pattern=True)).cases[0]
    assert case.means[:, 0] == pytest.approx(case.means[:, 1])
    assert case.cells.shape == (len(YEARS), 4)


@pytest.mark.parametrize("shift", [0, 0.003])
def test_a_history_counts_once_even_under_another_baseline(shift):
    runs = ensemble()
    runs.loc["ssp585"] += shift
    cases = [case for case in gather(runs, drivers()).training if case.model == "M0"]
    assert [YEARS[mask][0] for mask in unshared_years(cases)] == [1950, 2015, 2015]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (lambda: [replace(each, model=f"x{each.model}") for each in segments()], "nothing to learn from.*'hotter xM0'"),
        (lambda: [each for each in segments() if each.scenario not in REAL], "nothing to learn from"),
        (lambda: [cut(each, YEARS > 2014) for each in segments()], "start in 2015.*Add their history"),
        (lambda: [cut(each, YEARS < 2015) for each in segments()], "only until 2014"),
        (lambda: [replace(segments()[0], unit="W m-2"), *segments()[1:]], "K and W m-2"),
    ],
)
def test_drivers_that_cannot_teach_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        gather(ensemble(), drivers(given()))
