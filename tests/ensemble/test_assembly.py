import calendar

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import assemble, write_ensemble
from climbrief.errors import InputError
from climbrief.sources.series import Series

MEMBER = "r1i1p1f1"


def annual(experiment, first, last, *, model="A", member=MEMBER, offset=0.0, variable="tas", unit="K", **labels):
    """Warms by 0.01 a year, so that any change is known in closed form."""
    years = np.arange(first, last + 1)
    values = 280 + offset + 0.01 * (years - 2004.5)
    return Series(variable, experiment, model, member, years, values, unit, **labels)


def monthly(experiment, first, last):
    """Each month holds its own step number. `first` and `last` are (year, month)."""
    steps = np.arange(first[0] * 12 + first[1] - 1, last[0] * 12 + last[1])
    days = np.array([calendar.monthrange(step // 12, step % 12 + 1)[1] for step in steps], float)
    return Series("tas", experiment, "A", MEMBER, steps, steps.astype(float), "K", "month", days)


def model(name="A", **labels):
    return [annual("historical", 1950, 2014, model=name, **labels), annual("ssp245", 2015, 2100, model=name, **labels)]


def runs_of(segments, **settings):
    runs = assemble(segments, Assembly.model_validate({"variable": "tas"} | settings))
    return {(run.scenario, run.model, run.member): run for run in runs}


def at(run, year):
    return run.values[run.years == year].item()


def test_a_change_is_measured_from_the_runs_own_baseline():
    runs = runs_of(model("A") + model("B", offset=5))
    assert [at(run, 2100) for run in runs.values()] == pytest.approx([0.955, 0.955])


def test_a_winter_straddles_the_join_and_is_weighted_by_month_length():
    segments = [monthly("historical", (2009, 12), (2014, 12)), monthly("ssp245", (2015, 1), (2016, 12))]
    (run,) = runs_of(segments, season="DJF", baseline=[2012, 2012]).values()
    assert run.years.tolist() == list(range(2010, 2017))
    assert at(run, 2015) == pytest.approx(36 + (28 - 31) / 90 - (29 - 31) / 91)


def test_a_part_year_is_dropped_and_the_gap_reported(tmp_path):
    segments = [monthly("historical", (1990, 1), (2014, 11)), monthly("ssp245", (2015, 1), (2020, 6))]
    write_ensemble(segments, Assembly(variable="tas"), ensemble=tmp_path / "e.nc", ledger=tmp_path / "l.json")
    anomaly = xr.load_dataset(tmp_path / "e.nc").anomaly
    assert anomaly.dims == ("scenario", "model", "member", "year")
    assert anomaly.dropna("year").year.values.tolist() == [*range(1990, 2014), *range(2015, 2020)]
    assert "lacks 2014" in (tmp_path / "l.json").read_text()


def test_history_is_cut_where_the_scenario_begins():
    (run,) = runs_of([annual("historical", 1950, 2029), annual("ssp245", 2015, 2100, offset=0.001)]).values()
    assert at(run, 2020) == pytest.approx(0.156)


def test_the_recorded_parent_is_preferred_and_no_other_past_is_borrowed():
    runs = runs_of(
        [
            annual("historical", 1950, 2014),
            annual("historical", 1950, 2014, member="r2i1p1f1", offset=0.001),
            annual("ssp245", 2015, 2100, parent_member="r2i1p1f1"),
            annual("ssp245", 2015, 2100, member="r3i1p1f1"),
        ]
    )
    assert at(runs["ssp245", "A", MEMBER], 2100) == pytest.approx(0.954)
    assert "r2i1p1f1, its recorded parent" in runs["ssp245", "A", MEMBER].remarks[0]
    assert "no historical run of this member" in runs["ssp245", "A", "r3i1p1f1"].excluded


def test_a_scenario_that_branches_from_another_follows_the_chain():
    segments = [annual("historical", 1950, 2014), annual("ssp585", 2015, 2100, offset=0.002)]
    (run,) = runs_of([*segments, annual("ssp534-over", 2040, 2100)], scenarios="ssp534-over").values()
    assert run.joins == [2015, 2040]
    assert (at(run, 2039), at(run, 2040)) == pytest.approx((0.347, 0.355))


def test_an_emission_driven_run_does_not_take_the_concentration_driven_past():
    segments = [annual("historical", 1950, 2021, offset=1), annual("esm-hist", 1950, 2021)]
    (run,) = runs_of([*segments, annual("esm-scen7-h", 2022, 2100)]).values()
    assert at(run, 2100) == pytest.approx(0.955)


def test_a_late_start_serves_a_recent_baseline_only():
    segments = [annual("historical", 1850, 2014), annual("ssp245", 2015, 2100), *model("Late")]
    assert not runs_of(segments)["ssp245", "Late", MEMBER].excluded
    assert "0 of the 51 years" in runs_of(segments, baseline=[1850, 1900])["ssp245", "Late", MEMBER].excluded


def test_a_copy_that_holds_only_the_extension_is_excluded():
    runs = runs_of([*model(), annual("historical", 1950, 2014, model="B"), annual("ssp245", 2101, 2300, model="B")])
    assert "starts in 2101" in runs["ssp245", "B", MEMBER].excluded


def test_physics_variants_do_not_pass_for_members():
    runs = runs_of(model(member="r1i1p3f1") + model(member="r2i1p3f1") + model(member=MEMBER))
    assert [member for (_, _, member), run in runs.items() if run.excluded] == [MEMBER]


@pytest.mark.parametrize(("step", "excluded"), [(0, False), (5, True)])
def test_a_step_at_the_join_excludes_the_run(step, excluded):
    past, future = model("B")
    for segment in (past, future):
        segment.values += np.random.default_rng(1).normal(0, 0.2, segment.values.size)
    future.values += step
    assert bool(runs_of([*model(), past, future])["ssp245", "B", MEMBER].excluded) == excluded


def test_precipitation_is_a_percentage():
    (run,) = runs_of(model(variable="pr", unit="kg m-2 s-1"), variable="pr").values()
    assert at(run, 2100) == pytest.approx(100 * 0.955 / 280)


def test_exclusions_carry_their_reason_and_no_model_vanishes():
    segments = model("A") + model("B-1") + model("C")[:1]
    runs = runs_of(segments, exclude={"model": "b*", "reason": "withdrawn"})
    assert {key[1]: run.excluded for key, run in runs.items()} == {
        "A": None,
        "B-1": "withdrawn",
        "C": "a history that no run of the study's scenarios continues",
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"baseline": [1850, 1900]}, "'baseline' is 1850-1900, but no run has 90% of those years: the data span 1950"),
        ({"baseline": None}, "too large to be changes.*give a 'baseline'"),
        ({"scenarios": ["ssp585"]}, "'scenarios' lists ssp585, of which the source has no run. It has ssp245"),
        ({"exclude": {"model": "Z", "reason": "typo"}}, "'exclude' names the model 'Z', which has no run"),
        ({"season": "JJA"}, "(?s)every run of ssp245 is excluded.*one value a year"),
    ],
)
def test_a_request_that_the_data_cannot_meet_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        runs_of(model(), **settings)


@given(st.permutations(range(6)))
def test_the_order_of_the_segments_does_not_matter(order):
    segments = model("A") + model("B", offset=1) + model("B", member="r2i1p1f1")
    shuffled, plain = runs_of([segments[i] for i in order]), runs_of(segments)
    assert list(shuffled) == list(plain)
    assert all(np.array_equal(shuffled[key].values, plain[key].values) for key in plain)


@pytest.mark.parametrize(("variable", "unit", "value"), [("tas", "K", 283.15), ("pr", "kg m-2 s-1", 3.1e-5)])
def test_a_constant_run_has_no_change_at_all(variable, unit, value):
    years = np.arange(1950, 2101)
    segment = Series(variable, "ssp245", "A", MEMBER, years, np.full(years.size, value), unit)
    (run,) = runs_of([segment], variable=variable).values()
    assert not run.values.any()


def test_when_every_history_is_damaged_the_damage_is_named():
    with pytest.raises(InputError, match="its historical run is unusable: cut short"):
        runs_of([annual("historical", 1950, 2014, excluded="cut short"), annual("ssp245", 2015, 2100)])


def test_a_history_that_no_scenario_continues_is_listed():
    runs = runs_of([*model(), annual("historical", 1950, 2014, member="r2i1p1f1", excluded="cut short")])
    assert runs["historical", "A", "r2i1p1f1"].excluded == "cut short"


@pytest.mark.parametrize("with_parent", [False, True])
def test_an_overshoot_that_starts_where_history_ends_needs_no_other_scenario(with_parent):
    reading = [annual("historical", 1950, 2014), annual("ssp534-over", 2015, 2100, parent_scenario="ssp585")]
    (run,) = runs_of(reading + [annual("ssp585", 2015, 2100, offset=1)] * with_parent, scenarios="ssp534-over").values()
    assert (run.joins, at(run, 2100)) == ([2015], pytest.approx(0.955))


def test_a_cut_out_among_whole_grids_is_excluded():
    runs = runs_of(model("A") + model("B", cover=0.02))
    assert "only 2% of the area" in runs["ssp245", "B", MEMBER].excluded


def test_sea_level_in_the_wrong_unit_is_refused():
    years = np.arange(1950, 2101)
    run = Series("sea_level", "ssp245", "A", MEMBER, years, 3e-5 * (years - 2000.0), "m")
    with pytest.raises(InputError, match="vary too little"):
        runs_of([run], variable="sea_level")
