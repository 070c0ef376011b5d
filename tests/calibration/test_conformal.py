import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from calibration.worlds import record, world
from mapie.regression import CrossConformalRegressor, SplitConformalRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut

from climbrief.stats.conformal import highest_coverage, jackknife_plus, points_needed, split_half_width
from climbrief.stats.hindcast import hindcast

CASES = Path(__file__).parents[1] / "cases"


def test_the_worked_hindcast():
    expected = json.loads((CASES / "expected.json").read_text())["hindcast"]
    table = pd.read_csv(CASES / "sea-level-hindcast.csv", index_col="year").to_xarray()
    errors = table["observed"] - table["predicted"]
    assert split_half_width(errors, coverage=0.85).item() == pytest.approx(expected["half_width_at_0_85"])
    assert expected["half_width_at_0_90"] is None
    assert np.isnan(split_half_width(errors, coverage=0.9))
    assert highest_coverage(errors.size) == pytest.approx(expected["highest_coverage"], abs=1e-6)
    assert points_needed(0.9) == expected["points_needed_for_0_90"]


@pytest.mark.parametrize(("coverage", "needed"), [(0.5, 1), (0.8, 4), (0.85, 6), (0.95, 19), (0.99, 99)])
def test_points_needed_is_exact_despite_rounding(coverage, needed):
    assert points_needed(coverage) == needed
    assert split_half_width(xr.DataArray(np.arange(1.0, needed + 1), dims="year"), coverage=coverage) == needed


def test_an_impossible_coverage_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1, not 90"):
        points_needed(90)


def test_each_series_skips_its_own_gaps():
    errors = xr.DataArray([[1, -2, 3, 4], [1, np.nan, -7, np.nan]], dims=("place", "year"))
    assert split_half_width(errors, coverage=0.6).values.tolist() == [3, 7]


def _regression(n):
    random = np.random.default_rng(n)
    x = random.normal(size=(n, 2))
    return x, x @ [1, -2] + random.standard_t(3, n), random.normal(size=(5, 2))


@pytest.mark.parametrize(("n", "coverage"), [(12, 0.9), (37, 0.9), (50, 0.8), (61, 0.95)])
def test_split_conformal_agrees_with_mapie(n, coverage):
    x, y, new = _regression(n)
    model = LinearRegression().fit(*_regression(20)[:2])
    middle, ends = SplitConformalRegressor(model, coverage).conformalize(x, y).predict_interval(new)
    ours = split_half_width(xr.DataArray(y - model.predict(x), dims="year"), coverage=coverage).item()
    np.testing.assert_allclose(ends[..., 0] - middle[:, None], [[-ours, ours]] * 5)


@pytest.mark.parametrize(("n", "coverage"), [(12, 0.9), (37, 0.9), (25, 0.8)])
def test_the_jackknife_plus_agrees_with_mapie(n, coverage):
    x, y, new = _regression(n)
    peer = CrossConformalRegressor(LinearRegression(), coverage, method="plus", cv=LeaveOneOut())
    fits = [LinearRegression().fit(x[known], y[known]) for known, _ in LeaveOneOut().split(x)]
    errors = abs(y - [fit.predict(x)[out] for out, fit in enumerate(fits)])
    ours = jackknife_plus(np.transpose([fit.predict(new) for fit in fits]), errors, level=coverage * (n + 1) / n)
    np.testing.assert_allclose(np.transpose(ours), peer.fit_conformalize(x, y).predict_interval(new)[1][..., 0])


def _against_zero(errors, **options):
    years = {"year": 1900 + np.arange(len(errors))}
    runs = xr.DataArray(
        np.outer([-50, 50], np.ones(len(errors)))[None, None], years, ("scenario", "model", "member", "year")
    )
    return hindcast(runs, observed=xr.DataArray(errors, years), **options)


def test_the_hindcast_gives_each_model_one_vote():
    anomaly, truth = world(0, n=2, members=3)
    anomaly[:, 0], anomaly[:, 1], anomaly[:, 1, 1:] = 0, 1, np.nan
    assert (hindcast(anomaly, observed=record(truth))["predicted"] == 0.5).all()


def test_baseline_years_are_no_evidence():
    found = _against_zero([0.0] * 20 + [1.0] * 12, baseline=(1900, 1919))
    plain = found.sel(approach="plain")
    assert (plain["n_years"], plain["n_tested"], plain["half_width"]) == (12, 3, 1)
    assert found["in_baseline"].sum() == 20


@pytest.mark.parametrize("n", [0, 1, 8])
def test_too_few_years_give_no_band(n):
    found = _against_zero([1.0] * n + [np.nan])
    assert found[["half_width", "coverage", "lower"]].isnull().to_array().all()
    assert found["n_years"].values.tolist() == [n, n]
    assert found["chosen"].values.tolist() == [True, False]


def test_a_year_is_tested_on_earlier_years_only():
    assert _against_zero(np.arange(1.0, 30))["coverage"].sel(approach="plain") == 0


def test_the_plain_band_covers_steady_errors():
    found = [_against_zero(np.random.default_rng(seed).normal(size=100)) for seed in range(40)]
    plain = xr.concat([each.sel(approach="plain") for each in found], "trial")
    assert 0.89 < plain["coverage"].mean() < 0.93
    assert plain["chosen"].mean() > 0.75


def test_the_adaptive_band_follows_errors_that_grow():
    found = _against_zero(np.random.default_rng(0).normal(size=120) * 0.5 + np.linspace(0, 5, 120))
    plain, adaptive = found.sel(approach="plain"), found.sel(approach="adaptive")
    assert plain["coverage"] < 0.7 < 0.85 < adaptive["coverage"]
    assert adaptive["chosen"]
    np.testing.assert_allclose(found["upper"], adaptive["half_width"])
