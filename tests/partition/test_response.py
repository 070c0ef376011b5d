import numpy as np
import pytest
import xarray as xr
from pytest import approx

from climbrief.stats.dissent import outliers, split_ensemble
from climbrief.stats.entropy import entropy, entropy_split
from climbrief.stats.exceedance import exceedance
from climbrief.stats.mixture import mixture_quantiles
from climbrief.stats.response import estimate_response, yearly_response
from climbrief.stats.variance import partition_variance
from climbrief.stats.windows import window_means

BASELINE = (1995, 2014)
HORIZONS = [(2050, 2050), (2081, 2100)]
METHODS = ["auto", "members", "smooth"]
DIMS = ("scenario", "model", "member", "year")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def noise(shape, years, seed=0):
    return xr.DataArray(np.random.default_rng(seed).normal(size=(*shape, len(years))), {"year": list(years)}, DIMS)


@pytest.mark.parametrize(("lacking", "expected"), [(0, 2090.5), (2, 2091.5), (3, np.nan)])
def test_a_window_needs_nine_tenths_of_its_years(lacking, expected):
    years = np.arange(2081 + lacking, 2101)
    assert window_means(xr.DataArray(years, {"year": years}), [(2081, 2100)]).item() == approx(expected, nan_ok=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("weighted", [False, True])
def test_smooth_agrees_with_xclim(measured, weighted):
    from xclim.ensembles import hawkins_sutton

    anomaly = measured.Design(n_models=6).draw(0)[0].sel(year=slice(1950, 2100))
    weights = xr.DataArray(np.arange(1.0, 7), {"model": anomaly.model}) if weighted else None
    dated = anomaly.squeeze("member").rename(year="time")
    # Years of one length, so that xclim's polynomial in time is one in the year.
    dated["time"] = xr.date_range("1950", periods=151, freq="YS", calendar="noleap", use_cftime=True)
    with xr.set_options(use_numbagg=False):
        theirs = hawkins_sutton(dated, weights=weights)[1]

    options = {"method": "smooth", "baseline": (1971, 2000)}
    yearly = partition_variance(yearly_response(anomaly, **options), weights=weights).variance
    decadal = partition_variance(estimate_response(anomaly, [(2041, 2050)], **options), weights=weights).variance
    for source in ("scenario", "model"):
        assert yearly.sel(source=source).values == approx(theirs.sel(uncertainty=source).values, rel=1e-6)
    assert decadal.sel(source="internal").item() == approx(theirs.sel(uncertainty="variability").values[0], rel=1e-6)


def test_smooth_fits_runs_with_holes():
    anomaly = noise((1, 1, 2), range(2000, 2101))
    anomaly[0, 0, 0, :30] = anomaly[0, 0, 1, 60:65] = np.nan
    points = anomaly.to_series().dropna()
    quartic = np.polynomial.Polynomial.fit(points.index.get_level_values("year"), points, 4)
    found = estimate_response(anomaly, [(2050, 2050)], method="smooth", baseline=None)
    assert found.forced.item() == approx(quartic(2050))
    assert found.internal.item() == approx(np.var(points - quartic(points.index.get_level_values("year"))))


@pytest.mark.parametrize("method", METHODS)
def test_extra_dimensions_and_their_order_change_nothing(ragged, method):
    cells = xr.concat([ragged, 2 * ragged.roll(model=1)], "cell").transpose("year", "member", "cell", ...)
    before = cells.copy(deep=True)
    together = estimate_response(cells.isel(year=slice(None, None, -1)), HORIZONS, method=method, baseline=BASELINE)
    for cell in range(2):
        alone = estimate_response(cells.isel(cell=cell), HORIZONS, method=method, baseline=BASELINE)
        xr.testing.assert_allclose(together.isel(cell=cell), alone)
    xr.testing.assert_identical(cells, before)


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_models_members_and_scenarios_changes_nothing(ragged, method):
    backwards = {dim: slice(None, None, -1) for dim in DIMS[:3]}
    first, second = (
        estimate_response(each, HORIZONS, method=method, baseline=BASELINE) for each in (ragged, ragged[backwards])
    )
    xr.testing.assert_allclose(first, second.reindex_like(first))


@pytest.mark.parametrize("method", METHODS)
def test_a_year_is_the_same_alone_as_among_all(ragged, method):
    alone = estimate_response(ragged, [(2050, 2050)], method=method, baseline=BASELINE).squeeze(drop=True)
    xr.testing.assert_allclose(
        yearly_response(ragged, method=method, baseline=BASELINE).sel(year=2050, drop=True), alone
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_run_that_misses_a_horizon_is_left_out_of_it(ragged, method):
    cut = ragged.where((ragged.model != "m00") | (ragged.year < 2090))
    found = estimate_response(cut, [*HORIZONS, (2150, 2150)], method=method, baseline=BASELINE)
    assert found.n_members.sel(model="m00", scenario="middle").values.tolist() == [1, 0, 0]
    assert (found.forced.notnull() == (found.n_members > 0)).all()
    assert (found.internal.notnull() == (found.n_members > 0)).all()


@pytest.mark.parametrize("scale", [1e-6, 1e4])
def test_auto_does_not_depend_on_the_unit(ragged, scale):
    first, second = (estimate_response(ragged * each, HORIZONS, baseline=BASELINE) for each in (1, scale))
    xr.testing.assert_allclose(partition_variance(first).share, partition_variance(second).share)


@pytest.mark.parametrize(
    ("shape", "years"),
    [
        ((1, 1, 1), range(1950, 2101)),
        ((1, 2, 1), range(1950, 2101)),
        ((1, 12, 1), range(2045, 2057)),
        ((3, 12, 1), range(2020, 2101, 10)),
        ((3, 12, 2), range(2020, 2101, 10)),
        ((3, 12, 1), range(1900, 2101, 5)),
        ((3, 12, 1), [*range(1995, 2015), *range(2041, 2061)]),
        ((2, 6, 3), [2050]),
    ],
)
def test_auto_finds_white_noise_in_thin_data(shape, years):
    trend = xr.DataArray(np.array(years) / 20 - 100, {"year": list(years)})
    found = [estimate_response(noise(shape, years, seed) + trend, [(2050, 2050)], baseline=None) for seed in range(30)]
    assert np.mean([each.internal.values for each in found]) == approx(1, rel=0.1)
    assert np.mean([each.forced.values for each in found]) == approx(2.5, abs=0.1)


def test_a_model_with_one_member_borrows_the_others_variance():
    anomaly = noise((1, 3, 4), [2050])
    anomaly[0, 0, 1:] = np.nan
    found = estimate_response(anomaly, [(2050, 2050)], baseline=None).internal.values.ravel()
    assert found[0] == approx(anomaly.values[0, 1:].var(axis=1, ddof=1).mean())


def test_auto_counts_the_offsets_that_an_unknown_baseline_left():
    anomaly = noise((1, 30, 10), range(2015, 2101)) + noise((1, 30, 10), [0], seed=1).squeeze("year", drop=True)
    found = estimate_response(anomaly, HORIZONS, baseline=None).internal.values.mean((1, 2))
    assert found == approx([2, 1.05], rel=0.15)


def test_auto_follows_variability_that_grows():
    anomaly = noise((1, 30, 3), range(1900, 2101))
    anomaly = anomaly * np.sqrt(1 + (anomaly.year - 1900) / 100)
    found = estimate_response(anomaly, [(1950, 1950), (2075, 2075)], baseline=None).internal.values.mean((1, 2))
    assert found == approx([1.5, 2.75], rel=0.08)


def test_auto_takes_an_eruption_as_forced(measured):
    yearly = yearly_response(measured.Design(noise=0.1).draw(0)[0], baseline=BASELINE).sel(scenario="middle")
    assert np.diff(yearly.forced.sel(year=[1990, 1991]).values.mean(-1)).item() == approx(-0.38, abs=0.08)


@pytest.mark.parametrize(("method", "members"), [("auto", 1), ("smooth", 1), *((method, 3) for method in METHODS)])
@pytest.mark.parametrize("spread", [0, 1])
def test_runs_without_variability_give_exact_answers(method, members, spread):
    rates = xr.DataArray(1 + spread * np.arange(-3, 4) / 10, dims="model")
    flat = 0 * noise((2, 7, members), range(1950, 2101))
    response = estimate_response(flat + rates * (flat.year - 2004.5), HORIZONS, method=method, baseline=BASELINE)
    assert partition_variance(response, coverage=0.9).variance.values[0] == approx([0, spread * 0.04 * 45.5**2, 0])
    assert mixture_quantiles(response, [0.5]).values[0] == approx(45.5)
    assert exceedance(response, [45]).probability.values[0] == approx(4 / 7 if spread else 1)
    assert not outliers(response).any() and not split_ensemble(response).split.any()
    assert (entropy(response, coverage=0.9).epistemic <= np.log(7) + 1e-9).all()
    assert entropy_split(response).nats.notnull().all()


@pytest.mark.parametrize(
    ("anomaly", "horizons", "method", "message"),
    [
        (noise((1, 5, 1), [2050, 2100]), HORIZONS, "auto", "one member a model and fewer than 8 years.*Add members"),
        (noise((2, 5, 1), range(2000, 2101)), HORIZONS, "members", "no model has more than one.*'auto'"),
        (noise((1, 5, 2), [2050, 2100]), HORIZONS, "smooth", "needs more than 5 years a run"),
        (noise((1, 5, 2), [2050, 2050]), HORIZONS, "auto", "year appears twice"),
        (noise((1, 5, 2), [2050]), [(2100, 2081)], "auto", r"\(first year, last year\)"),
        (noise((1, 5, 2), [2050]), HORIZONS, "loess", "Use one of: auto, members, smooth"),
        (noise((1, 5, 2), [2050]).isel(member=0), HORIZONS, "auto", "'member' is missing"),
    ],
)
def test_refusals(anomaly, horizons, method, message):
    with pytest.raises(ValueError, match=message):
        estimate_response(anomaly, horizons, method=method, baseline=None)


@pytest.mark.parametrize("n_members", [1, 3])
@pytest.mark.parametrize("length", [1, 20])
def test_time_slices_keep_their_own_levels(n_members, length):
    levels = {BASELINE: 0.0, (2030, 2029 + length): 1.5, (2065, 2064 + length): 1.0, (2100, 2099 + length): 3.0}
    truth = {year: level for (first, last), level in levels.items() for year in range(first, last + 1)}
    runs = 0.01 * noise((1, 4, n_members), truth) + np.array(list(truth.values()))
    found = estimate_response(runs, list(levels)[1:], baseline=BASELINE).mean(["scenario", "model"])
    assert found["forced"].values == approx([1.5, 1.0, 3.0], abs=0.02)
    assert found["internal"].mean().item() == approx(1e-4 * (1 / length + 1 / 20), rel=0.7)
