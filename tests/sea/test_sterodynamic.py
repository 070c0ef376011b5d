import netCDF4
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from climbrief.errors import InputError
from climbrief.sea_level.sterodynamic import GLOBAL_ONLY, NOT_CORRECTED, sterodynamic
from climbrief.sources.series import Series

YEARS = np.arange(1950, 2101)
EXPANSION = 1.2e-5 * (YEARS - 1950.0) ** 2
DYNAMIC = 0.001 * (YEARS - 1950)


def run(variable, values, *, model="A", member="r1i1p1f1", years=YEARS, **more):
    return Series(variable, "ssp585", model, member, years, np.asarray(values, float), **more)


def control(variable, slope, *, length=200, member="r1i1p1f1", noise=0.0):
    years = np.arange(400, 400 + length)
    values = 3 + slope * years + np.random.default_rng(0).normal(0, noise, length)
    return Series(variable, "piControl", "A", member, years, values)


def only(runs, controls=(), corrected=False):
    (result,) = sterodynamic(runs, list(controls), corrected=corrected)
    return result


def error(result, truth):
    return np.abs(result.values - result.values[0] - (truth - truth[0])).max()


def test_the_terms_are_summed_without_their_drift():
    runs = [run("zos", DYNAMIC - 2e-4 * YEARS), run("zostoga", EXPANSION + 5e-4 * YEARS)]
    result = only(runs, [control("zos", -2e-4), control("zostoga", 5e-4)])
    assert result.variable == "sea_level"
    assert error(result, DYNAMIC + EXPANSION) < 1e-9
    assert "zostoga: removed a drift of +0.50 mm a year" in result.remarks


def test_corrected_input_keeps_its_trend():
    result = only([run("sea_level", EXPANSION)], [control("sea_level", 5e-4)], corrected=True)
    assert error(result, EXPANSION) == 0
    assert result.remarks == []


@pytest.mark.parametrize(
    "controls",
    [[], [control("zostoga", 5e-4, member="r1i1p2f1")], [control("zostoga", 5e-4, length=25, noise=0.02)]],
    ids=["none", "other physics", "short and noisy"],
)
def test_a_run_without_a_usable_control_is_kept_and_reported(controls):
    result = only([run("zostoga", EXPANSION)], controls)
    assert not result.excluded
    assert error(result, EXPANSION) == 0
    assert any(NOT_CORRECTED in note for note in result.remarks)


def test_a_step_in_the_control_is_not_taken_for_drift():
    stepped = control("zostoga", 1e-4)
    stepped.values[100:] += 0.2
    assert error(only([run("zostoga", EXPANSION + 1e-4 * YEARS)], [stepped]), EXPANSION) < 1e-9


@given(st.integers(1951, 2100), st.floats(0.015, 0.5), st.sampled_from([-1, 1]))
def test_a_step_anywhere_is_mended_and_reported(year, size, sign):
    result = only([run("zostoga", EXPANSION + sign * size * (year <= YEARS))], corrected=True)
    assert error(result, EXPANSION) < 1e-4
    assert any("step" in note and str(year) in note for note in result.remarks)


def test_a_small_step_counts_at_a_join_but_a_volcano_does_not():
    values = EXPANSION + 0.007 * (YEARS >= 2015) - 0.007 * (YEARS >= 1992)
    result = only([run("zostoga", values, joins=[2015])], corrected=True)
    assert error(result, EXPANSION - 0.007 * (YEARS >= 1992)) < 1e-4


def test_a_step_shared_between_two_winters_is_mended_whole():
    values = EXPANSION + 0.016 * (YEARS >= 2015) + 0.008 * (YEARS >= 2016)
    assert error(only([run("zostoga", values)], corrected=True), EXPANSION) < 2e-4


def test_missing_years_are_not_a_step():
    kept = (YEARS < 2060) | (YEARS > 2080)
    assert error(only([run("zostoga", EXPANSION[kept], years=YEARS[kept])], corrected=True), EXPANSION[kept]) == 0


def test_a_run_full_of_steps_is_excluded():
    assert "too many to mend" in only([run("zostoga", EXPANSION + 0.05 * (YEARS // 20 % 2))]).excluded


def test_a_run_with_one_term_is_excluded():
    runs = [run("zos", DYNAMIC), run("zostoga", EXPANSION), run("zostoga", EXPANSION, model="B")]
    runs += [
        run("zos", DYNAMIC, model="C"),
        run("zos", DYNAMIC, model="D"),
        run("zostoga", [], model="D", excluded="cut"),
    ]
    reasons = [each.excluded for each in sterodynamic(runs, [], corrected=True)]
    assert reasons == [None, "has zostoga but no zos", "has zos but no zostoga", "zostoga: cut"]


def test_zostoga_alone_is_global_rise_and_zos_alone_is_refused():
    assert GLOBAL_ONLY in only([run("zostoga", EXPANSION)]).remarks
    with pytest.raises(InputError, match="has zos but no zostoga"):
        only([run("zos", DYNAMIC)])


def test_real_zostoga_has_steps_in_one_model_only(data):
    runs = []
    for path in sorted((data / "cmip6-zostoga").glob("zostoga_*.nc")):
        _, model, member, experiment = path.name.split(".")[0].split("_")
        with netCDF4.Dataset(path) as file:
            file.set_auto_mask(False)
            years, values = (file["time"][:] // 10000).astype(int), file["zostoga"][:].ravel().astype(float)
        runs.append(Series("zostoga", experiment, model, member, years, values, joins=[2015, 2101]))
    controls = [each for each in runs if each.scenario == "piControl"]
    results = sterodynamic([each for each in runs if each.scenario.startswith("ssp")], controls, corrected=False)

    assert len(results) == 64
    assert not any(each.excluded or NOT_CORRECTED in str(each.remarks) for each in results)
    assert {each.model for each in results if "step" in str(each.remarks)} == {"MRI-ESM2-0"}
    mended = next(each for each in results if (each.model, each.scenario) == ("MRI-ESM2-0", "ssp585"))
    level = dict(zip(mended.years, mended.values, strict=True))
    rise = np.mean([level[year] for year in range(2081, 2101)]) - np.mean([level[year] for year in range(1995, 2015)])
    assert rise == pytest.approx(0.30, abs=0.01)
