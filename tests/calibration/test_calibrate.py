import numpy as np
import pytest
import xarray as xr
from calibration.worlds import BASELINE, LATE, YEARS, outcomes, record, world
from scipy import stats

from climbrief.stats.calibration import calibrate
from climbrief.stats.mixture import mixture_quantiles
from climbrief.stats.response import estimate_response
from climbrief.stats.windows import window_means

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
BOTH = [(2050, 2050), *LATE]
RANGE = ["lower", "median", "upper"]


def run(anomaly, observed=None, horizons=LATE, **options):
    return calibrate(anomaly, horizons, observed=observed, baseline=BASELINE, **options)


def width(found):
    return found["upper"] - found["lower"]


def trials(n_trials, *, first=1950, error=0.0, families=None, **design):
    """Over new worlds: the share of truths within the range, and the mean interval score, for each horizon."""
    held, scores = [], []
    for seed in range(n_trials):
        anomaly, truth = world(seed, **design)
        observed = record(truth, first) if first else None
        if error:
            slips = np.random.default_rng(seed).normal(0, 0.6 * error, 200)
            observed = observed + np.convolve(slips, 0.8 ** np.arange(40), "valid")[: observed.size]
            observed = observed - observed.sel(year=slice(*BASELINE)).mean()
        found = run(anomaly, observed, BOTH, observed_error=error, families=families)
        lower, upper, true = (each.values[:, 0] for each in (found["lower"], found["upper"], window_means(truth, BOTH)))
        outside = np.maximum(np.maximum(lower - true, true - upper), 0)
        held.append(outside == 0)
        scores.append(upper - lower + 20 * outside)
    return np.mean(held, axis=0), np.mean(scores, axis=0)


@pytest.mark.parametrize(
    "design",
    [
        {"n": 9},
        {"n": 12, "members": 3, "noise": 0.6},
        {"n": 30, "tails": 3},
        {"n": 20, "first": 2005},
        {"n": 20, "error": 0.3},
        {"n": 20, "clones": 4, "families": {f"m{m:02}": str(m // 4) for m in range(20)}},
    ],
    ids=["fewest", "noisy", "heavy tails", "short record", "poor record", "five families"],
)
def test_the_range_holds_a_truth_that_it_never_saw(design):
    # Three standard errors of 200 trials are 0.06.
    held, _ = trials(200, **design)
    assert ((held > 0.84) & (held < 0.97)).all(), held


def test_a_record_that_foretells_sharpens_the_range():
    assert trials(60)[1][1] < 0.6 * trials(60, first=None)[1][1]


@pytest.mark.parametrize("design", [{"noise": 0.5}, {"wander": 0.3, "tails": 3}], ids=["noisy", "wandering"])
def test_a_record_that_foretells_nothing_does_no_harm(design):
    design = {"n": 20, "foresight": False} | design
    assert (trials(100, **design)[1] < 1.03 * trials(100, first=None, **design)[1]).all()


def test_a_record_that_foretells_nothing_is_seldom_said_to_help():
    worlds = (world(seed, n=20, foresight=False, wander=0.3, noise=0.05) for seed in range(60))
    assert np.mean([run(anomaly, record(truth))["used_observations"] for anomaly, truth in worlds]) < 0.2


def test_the_record_is_used_just_when_it_beats_the_mean_on_families_held_out():
    # Two odd models vouch for each other's link between past and future, unless they are known to be relatives.
    anomaly, truth = world(0, n=16, foresight=False, noise=0.05, wander=0.05)
    anomaly[:, :2] += 2 * (YEARS > 2024) + 0.5 * (YEARS < 1975)
    assert run(anomaly, record(truth))["used_observations"]
    assert not run(anomaly, record(truth), families={"m00": "odd", "m01": "odd"})["used_observations"]


def test_a_record_that_is_set_aside_leaves_the_median_alone():
    anomaly, truth = world(1, n=40)
    anomaly[:] = np.random.default_rng(0).normal(size=anomaly.shape)
    found, blind = (calibrate(anomaly, [(2050, 2050)], observed=observed) for observed in (record(truth), None))
    assert not found["used_observations"].any()
    xr.testing.assert_allclose(found["median"], blind["median"])
    xr.testing.assert_allclose(width(found), width(blind), rtol=0.1)


def test_without_a_record_the_range_is_near_the_textbook_prediction_interval():
    values = stats.norm.ppf((np.arange(30) + 0.5) / 30) + 5
    found = calibrate(outcomes(values), [(2100, 2100)]).squeeze()
    assert found["median"] == pytest.approx(5)
    assert found["upper"] - 5 == pytest.approx(stats.t.ppf(0.95, 29) * values.std(ddof=1) * (31 / 30) ** 0.5, rel=0.02)
    assert found["guarantee"] == pytest.approx(0.8 * 30 / 31)


@pytest.mark.parametrize(("n", "coverage"), [(12, 0.9), (25, 0.66), (5, 0.9)])
def test_quantiles_and_range_are_one_distribution(n, coverage):
    anomaly, truth = world(2, n=n, scenarios=(0.5, 1))
    found = run(anomaly, record(truth), BOTH, coverage=coverage)
    assert (found["quantiles"].diff("probability") > 0).all()
    read = found["quantiles"].interp(probability=[(1 - coverage) / 2, 0.5, (1 + coverage) / 2])
    np.testing.assert_allclose(read, found[RANGE].to_array().transpose(..., "variable"), atol=2e-3)


def test_chances_do_not_end_at_the_last_model():
    quantiles = calibrate(outcomes(np.arange(12)), [(2100, 2100)])["quantiles"]
    assert 0.01 < (quantiles > 13).mean() < 0.05


@pytest.mark.parametrize(("n", "families"), [(1, None), (8, None), (12, {f"m{m:02}": str(m % 2) for m in range(12)})])
def test_too_few_models_or_families_give_the_model_range(n, families):
    anomaly, truth = world(3, n=n, members=2)
    found = run(anomaly, record(truth), families=families)
    raw = mixture_quantiles(estimate_response(anomaly, LATE, baseline=BASELINE), [0.05, 0.5, 0.95])
    np.testing.assert_allclose(found[RANGE].to_array().squeeze(), raw.squeeze())
    assert not (found["calibrated"] | found["used_observations"] | found["guarantee"].notnull()).any()


def test_each_cell_stands_on_the_models_that_it_has():
    anomaly, truth = world(4, n=14, members=2, scenarios=(0.3, 0.6, 1))
    anomaly[0, 3:], anomaly[1, ..., -30:], anomaly[2, :2, :, -3:], anomaly[2, 5:, 0] = [np.nan] * 4
    found = run(anomaly, record(truth), BOTH)
    assert found["n_models"].values.tolist() == [[3, 14, 14], [3, 0, 12]]
    assert (found["calibrated"] == (found["n_models"] > 8)).all()
    assert (np.isfinite(found["quantiles"]).all("probability") == (found["n_models"] > 0)).all()


def test_order_padding_and_other_horizons_change_nothing():
    anomaly, truth = world(5, n=13, members=5, scenarios=(0.5, 1))
    anomaly[:, 4:, 2:] = np.nan
    before, families = anomaly.copy(), {"m01": "a", "m07": "a", "m08": "a"}
    expected = run(anomaly, record(truth), BOTH, families=families)
    xr.testing.assert_identical(anomaly, before)
    random = np.random.default_rng(0)
    mixed = anomaly.reindex(member=["a", *anomaly["member"].values], model=["idle", *anomaly["model"].values])
    mixed = mixed.isel({dim: random.permutation(size) for dim, size in mixed.sizes.items()}).T
    found = run(mixed, record(truth)[::-1], [(2030, 2030), *BOTH], families=families)
    xr.testing.assert_allclose(found.reindex_like(expected), expected)


@pytest.mark.parametrize("factor", [1e-7, -1, 1e4])
def test_units_and_sign_change_nothing(factor):
    anomaly, truth = world(6)
    expected = run(anomaly, record(truth), BOTH, observed_error=0.1)["quantiles"]
    found = run(anomaly * factor, record(truth) * factor, BOTH, observed_error=0.1 * abs(factor))["quantiles"]
    np.testing.assert_allclose(np.sort(found / factor), expected, rtol=1e-6)


def test_members_give_no_extra_votes():
    anomaly, _ = world(7, members=6)
    anomaly[:, 1:, 1:] = np.nan
    assert run(anomaly)["median"].item() == pytest.approx(window_means(anomaly, LATE).mean("member").mean().item())


def test_family_votes():
    anomaly, families = outcomes([10] * 7 + [0, 1, 1]), {f"m{m:02}": "big" for m in range(7)}
    by_model, by_family = (calibrate(anomaly, [(2100, 2100)], families=families, family_votes=each) for each in (0, 1))
    assert (by_model["median"].item(), by_family["median"].item()) == pytest.approx((7.2, 3))


def test_a_record_outside_the_models_is_flagged_and_widens_the_range():
    anomaly, _ = world(8, n=20)
    typical = record(anomaly.mean(["model", "member"]))
    inside, outside = run(anomaly, typical), run(anomaly, 2.5 * typical)
    assert (inside["outside_models"].item(), outside["outside_models"].item()) == (False, True)
    assert outside["median"] > inside["upper"]
    assert width(outside) > 1.3 * width(inside)


def test_a_record_counts_for_less_as_its_error_grows():
    anomaly, _ = world(9, n=20)
    warm = 1.3 * record(anomaly.mean(["model", "member"]))
    found = xr.concat([run(anomaly, warm, observed_error=error) for error in (0, 0.2, 0.5, 50)], "error").squeeze()
    assert (found["median"].diff("error") < 0).all()
    assert (width(found).diff("error") > 0).all()
    xr.testing.assert_allclose(found["quantiles"][-1], run(anomaly)["quantiles"].squeeze(), atol=1e-3)


def test_gaps_in_the_record_and_the_runs_move_little():
    anomaly, truth = world(10, n=20)
    whole, random = run(anomaly, record(truth)), np.random.default_rng(0)
    holed = anomaly.where((random.random(anomaly.shape) > 0.05) | (anomaly["year"].values > 2024))
    holed[:, :3, :, :20] = np.nan
    observed = record(truth).drop_sel(year=range(1960, 1975))
    found = run(holed, observed.where(random.random(observed.size) > 0.1))
    assert abs(found["median"] - whole["median"]) < 0.25 * width(whole)
    assert 0.8 < width(found) / width(whole) < 1.4


@pytest.mark.parametrize("years", [[], [2020, 2021, 2022, 2023], list(range(1800, 1900))])
def test_a_record_with_too_few_shared_years_is_not_used(years):
    anomaly, _ = world(11)
    xr.testing.assert_identical(run(anomaly, xr.DataArray(np.ones(len(years)), {"year": years})), run(anomaly))


def test_rounding_a_record_that_is_only_the_baseline_changes_little():
    anomaly, truth = world(12)
    exact = record(truth, *BASELINE)
    xr.testing.assert_allclose(run(anomaly, exact.round(2))[RANGE], run(anomaly, exact)[RANGE], atol=0.05)


@pytest.mark.parametrize("level", [0.0, 0.1])
def test_identical_models_without_noise_give_their_one_value(level):
    anomaly, truth = world(13)
    found = calibrate(anomaly * 0 + level, BOTH, observed=record(truth))
    np.testing.assert_allclose(found["quantiles"], level, atol=1e-9)


def test_single_years_vary_smoothly():
    anomaly, truth = world(14, noise=0.6)
    years = [(year, year) for year in range(2030, 2101)]
    found = run(anomaly, record(truth), years).squeeze()
    steps = np.diff(found[RANGE].to_array())
    assert (abs(steps - steps.mean(axis=1, keepdims=True)) < 0.06 * width(found).values[1:]).all()


def test_further_dimensions_broadcast():
    (first, truth), (second, other) = world(15), world(16)
    place = xr.DataArray(["a", "b"], dims="place", name="place")
    found = run(xr.concat([first, second], place), xr.concat([record(truth), record(other)], place))
    xr.testing.assert_allclose(found.sel(place="b", drop=True), run(second, record(other)))


def test_a_missing_dimension_is_named():
    with pytest.raises(ValueError, match="'member' is missing"):
        run(world(0)[0].squeeze("member"))
