import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtri

from climbrief.ensemble.dataset import Ensemble
from climbrief.sea_level.component_files import read_components
from climbrief.sea_level.components import Components, load_components
from climbrief.sea_level.records import comparable
from climbrief.stats.cases import ERROR_MEMORY
from climbrief.stats.components import added_moments, total
from climbrief.stats.quantiles import quantile_weights

GRID = (np.arange(2000) + 0.5) / 2000
LEVELS = [0.05, 0.17, 0.5, 0.83, 0.95]


def normal(mean, sd):
    return xr.DataArray(mean + sd * ndtri(GRID), {"probability": GRID})


def terms_of(values, follows_warming):
    names = [f"term {number}" for number in range(len(values))]
    terms = xr.DataArray(np.array(values), {"component": names, "quantile": LEVELS})
    return terms.assign_coords(follows_warming=("component", follows_warming))


normal_terms = st.lists(
    st.tuples(st.sampled_from([-0.2, 0.1, 0.3]), st.floats(0, 0.2), st.booleans()), min_size=1, max_size=5
)


@given(normal_terms, st.sampled_from([0.0, 0.5, 0.9]))
def test_normal_terms_have_the_sum_that_theory_gives(described, correlation):
    means, sds, follows = map(np.array, zip(*described, strict=True))
    terms = terms_of(means[:, None] + sds[:, None] * ndtri(LEVELS), follows)
    all_sds, loadings = np.append(sds, 0.1), correlation * np.append(follows * np.sign(means), 1)
    variance = (all_sds @ loadings) ** 2 + all_sds**2 @ (1 - loadings**2)

    found = total(normal(0.4, 0.1), terms, warming_correlation=correlation).interp(probability=LEVELS)
    np.testing.assert_allclose(found, 0.4 + means.sum() + np.sqrt(variance) * ndtri(LEVELS), atol=0.03 * variance**0.5)
    moments = added_moments(terms, sterodynamic_sd=0.1, warming_correlation=correlation)
    assert moments["mean"] == pytest.approx(means.sum(), abs=1e-9)
    assert moments["variance"] == pytest.approx(max(0, variance - 0.01), abs=0.01 * variance)


def test_a_skewed_term_keeps_its_quantiles():
    skewed = [0.0, 0.04, 0.14, 0.4, 0.66]
    found = total(normal(0, 0), terms_of([skewed], [True])).interp(probability=LEVELS)
    np.testing.assert_allclose(found, skewed, atol=5e-4)


def test_a_scenario_without_models_stays_empty():
    assert total(normal(np.nan, 1), terms_of([LEVELS], [True])).isnull().all()


@pytest.mark.parametrize("place", ["psmsl_id_12", "global"])
def test_ar6s_own_sterodynamic_term_gives_about_ar6s_totals(data, place):
    path = data / f"ar6-sea-level/ipcc_ar6_sea_level_projection_{place}.xlsx"
    sheets = pd.read_excel(path, ["Sterodynamic", "Total"])
    scenarios, years = ["ssp119", "ssp126", "ssp245", "ssp370", "ssp585"], [2050, 2090, 2150]

    def published(sheet, confidence="medium"):
        rows = sheets[sheet][sheets[sheet]["confidence"] == confidence]
        return rows.set_index(["scenario", "quantile"])[years].T.to_numpy().reshape(len(years), -1, len(LEVELS))

    horizons = [(year, year) for year in years]
    labels = {"horizon": list(map(str, years)), "scenario": scenarios, "probability": GRID}
    ocean = xr.DataArray(published("Sterodynamic") @ quantile_weights(LEVELS, GRID).T, labels)
    components = load_components(read_components(path)[0], scenarios=scenarios, baseline=None, horizons=horizons)
    table = components.over(horizons).contributions(ocean, coverage=0.9)
    table = table.to_dataframe(["horizon", "scenario", "component"]).dropna().reset_index()

    ours, theirs = table[table["component"] == "total"], published("Total").reshape(-1, len(LEVELS))
    np.testing.assert_allclose(ours["median"], theirs[:, 2], atol=0.035)
    ratio = (ours["upper"] - ours["lower"]) / (theirs[:, 4] - theirs[:, 0])
    assert ratio.between(1, 1.2).all()
    stress = table[table["component"] == "total_low_confidence"]
    np.testing.assert_allclose(stress["upper"], published("Total", "low")[..., 4].ravel(), rtol=0.15)


YEARS = np.arange(1980, 2025)
ELAPSED = xr.DataArray(YEARS - 2004.5, {"year": YEARS})


def steady(rates):
    spread = xr.DataArray(1 + 0.1 * ndtri(LEVELS), {"quantile": LEVELS})
    yearly = (xr.DataArray(list(rates.values()), {"component": list(rates)}) * ELAPSED * spread).expand_dims(
        scenario=["ssp245"]
    )
    return Components(yearly.assign_coords(follows_warming=("component", [False] * len(rates))), None, 1995)


def compared(products, instruments, components):
    return comparable(Ensemble(None, products).observed(), instruments, components)


def test_each_instrument_is_compared_with_the_terms_that_it_sees():
    rates = xr.DataArray([0.0055, 0.004, 0.002], {"product": ["gauge", "satellite", "ocean"]})
    instruments = {"gauge": "tide_gauge", "satellite": "altimetry", "ocean": "sterodynamic"}
    found, notes = compared(rates * ELAPSED, instruments, steady({"glaciers": 0.002, "land_motion": 0.0015}))

    assert abs(found["value"] - 0.002 * ELAPSED).max() < 1e-12
    assert found["value"].count("year").values.tolist() == [30, 30, 45]
    assert "before 1995 are not compared" in notes[1].text


def test_an_error_in_the_terms_rate_leaves_the_records_trend_as_uncertain():
    components = steady({"glaciers": 0.002, "land_motion": 0.0015})
    error = compared(ELAPSED.expand_dims(product=["gauge"]), {"gauge": "tide_gauge"}, components)[0]["error"][0]
    years = error["year"].to_numpy()
    covariance = np.outer(error, error) * ERROR_MEMORY ** np.abs(years[:, None] - years)
    noise = np.random.default_rng(0).multivariate_normal(np.zeros(years.size), covariance, 20_000)
    assert np.polyfit(years, noise.T, 1)[0].std() == pytest.approx(np.hypot(0.0002, 0.00015), rel=0.03)


@pytest.mark.parametrize(
    ("instrument", "components", "reason"),
    [
        ("tide_gauge", None, "land motion, which the models leave out"),
        ("altimetry", None, "ice and land water, which the models leave out"),
        ("tide_gauge", steady({"glaciers": 0.002}), "have no land motion"),
        (None, steady({"glaciers": 0.002}), "Set its 'instrument'"),
    ],
)
def test_a_record_that_cannot_be_compared_is_explained_and_left_out(instrument, components, reason):
    found, notes = compared(ELAPSED.expand_dims(product=["Record"]), {"Record": instrument}, components)
    assert found is None
    assert notes[0].text.startswith("Record: not used for calibration")
    assert reason in notes[0].text
