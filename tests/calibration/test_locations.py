"""Every statistic takes further dimensions, and each place has the numbers of that place alone."""

import importlib
import inspect
import pickle
import pkgutil
import tracemalloc
from functools import cache

import numpy as np
import pytest
import xarray as xr
from calibration.worlds import BASELINE, LATE, record, world
from threadpoolctl import ThreadpoolController

import climbrief.stats
from climbrief.stats import blocks
from climbrief.stats.calibration import as_range, calibrate, model_range, unless_calibrated
from climbrief.stats.changes import as_changes
from climbrief.stats.conformal import split_half_width
from climbrief.stats.dissent import outliers, split_ensemble
from climbrief.stats.entropy import entropy, entropy_from_bins, entropy_split
from climbrief.stats.exceedance import exceedance
from climbrief.stats.hindcast import hindcast
from climbrief.stats.mixture import mixture_cdf, mixture_quantiles, model_normals
from climbrief.stats.observed import combine_products, compare_trends, hot_models
from climbrief.stats.quantiles import read_off
from climbrief.stats.response import estimate_response, from_normals, yearly_response
from climbrief.stats.timing import emergence_timing, parting_timing, threshold_timing
from climbrief.stats.validation import validate
from climbrief.stats.variance import model_share, partition_variance
from climbrief.stats.weights import family_weights, performance_weights
from climbrief.stats.windows import window_means

HORIZONS = [(2050, 2050), *LATE]
FAMILIES = {"m00": "a", "m01": "a", "m02": "b", "m03": "b"}
PLACES = ["whole", "holes", "few models", "empty", "slices", "no record", "two groups", "short record"]


@cache
def places(seed):
    """Runs, a record and what follows from them, at places that differ in their gaps."""
    random, parts = np.random.default_rng(seed), []
    for place in PLACES:
        runs, truth = world(random.integers(1000), members=2, scenarios=(0.5, 1.5), noise=random.uniform(0.1, 0.4))
        year, observed = runs["year"], record(truth, 1990 if place == "short record" else 1950)
        in_baseline = (year >= BASELINE[0]) & (year <= BASELINE[1])
        if place == "holes":
            runs = runs.where(in_baseline | (runs.copy(data=random.random(runs.shape)) > 0.03))
            runs = runs.where(runs.isel(year=0, drop=True).copy(data=random.random(runs.shape[:-1])) > 0.3)
            observed = observed.where(in_baseline | (year % 7 > 0))
        kept = {
            "few models": runs["model"] < "m06",
            "empty": year < 0,
            "slices": ((year < 2025) | (year > 2080)) & (runs["member"] == "r0") | (runs["model"] == "m00"),
        }
        runs = runs.where(kept.get(place, True)) * (1 + 3 * (place == "two groups") * (runs["model"] < "m05"))
        parts.append(xr.Dataset({"runs": runs, "observed": observed.where(place != "no record").reindex(year=year)}))
    found = xr.concat(parts, "location").assign_coords(location=PLACES)
    found["error"] = (0.05 + abs(found["observed"]) / 20).fillna(0.1)
    response = estimate_response(found["runs"], HORIZONS, baseline=BASELINE)
    return found, response, yearly_response(found["runs"], baseline=BASELINE)


def _options(data):
    return {"observed": data["observed"], "observed_error": data["error"], "families": FAMILIES, "baseline": BASELINE}


def _products(data):
    products = [data["observed"], data["runs"].isel(scenario=0, model=0, member=0, drop=True) + 0.1]
    return xr.merge(combine_products(xr.concat(products, "product"), errors=0.1))


def _votes(response):
    family = response["model"].copy(data=[FAMILIES.get(name, name) for name in response["model"].values])
    return family_weights(family, present=response["n_members"] > 0)


def _bins(response):
    above = 1 / (1 + np.exp(-response["forced"]))
    return entropy_from_bins(xr.concat([above, 1 - above], "bin"))


def _in_range(response):
    return as_range(mixture_quantiles(response, [0.5, 0.1, 0.9]), "quantile")


OF_RUNS = {
    "as_changes": lambda data: as_changes(data["observed"] + 9, BASELINE),
    "calibrate": lambda data: calibrate(data["runs"], HORIZONS, **_options(data)),
    "calibrate by family": lambda data: calibrate(data["runs"], LATE, family_votes=True, **_options(data)),
    "calibrate near a bound": lambda data: calibrate(data["runs"], HORIZONS, bounds=(-0.5, 6), **_options(data)),
    "combine_products": _products,
    "compare_trends": lambda data: compare_trends(
        data["runs"], observed=data["observed"], observed_error=data["error"]
    ),
    "estimate_response": lambda data: estimate_response(data["runs"], HORIZONS, baseline=BASELINE),
    "estimate_response of changes": lambda data: estimate_response(data["runs"], HORIZONS, baseline=None),
    "estimate_response members": lambda data: estimate_response(data["runs"], LATE, method="members", baseline=None),
    "estimate_response smooth": lambda data: estimate_response(data["runs"], HORIZONS, method="smooth", baseline=None),
    "hindcast": lambda data: hindcast(data["runs"], observed=data["observed"], baseline=BASELINE).drop_vars(
        "in_baseline"
    ),
    "split_half_width": lambda data: split_half_width(data["observed"]),
    "validate": lambda data: validate(data["runs"], HORIZONS, **_options(data)),
    "window_means": lambda data: window_means(data["runs"], HORIZONS),
    "yearly_response": lambda data: yearly_response(data["runs"], baseline=BASELINE),
}
OF_RESPONSE = {
    "as_range": _in_range,
    "entropy": lambda response: entropy(response, coverage=0.9),
    "entropy on given bins": lambda response: entropy(response, edges=np.linspace(0, 9, 20), coverage=0.9),
    "entropy_from_bins": _bins,
    "entropy_split": entropy_split,
    "exceedance": lambda response: exceedance(response, [2, 4]),
    "family_weights": _votes,
    "from_normals": lambda response: from_normals(response["forced"], 2.0),
    "mixture_cdf": lambda response: mixture_cdf(response, 2.0, weights=xr.ones_like(response["model"], float)),
    "mixture_quantiles": lambda response: mixture_quantiles(response, [0.05, 0.5]),
    "model_normals": model_normals,
    "model_range": model_range,
    "model_share": model_share,
    "outliers": outliers,
    "partition_variance": lambda response: partition_variance(response, coverage=0.9),
    "read_off": lambda response: read_off(mixture_quantiles(response, [0.1, 0.9]), [0.5], dim="quantile"),
    "split_ensemble": split_ensemble,
    "unless_calibrated": lambda response: unless_calibrated(
        _in_range(response).assign(calibrated=response["forced"].count("model") > 9), 2 * _in_range(response)
    ),
}
OF_YEARS = {
    "emergence_timing": emergence_timing,
    "parting_timing": parting_timing,
    "threshold_timing": lambda yearly: threshold_timing(yearly["forced"], [2]),
}
STATISTICS = {
    name: (level, call) for level, table in enumerate([OF_RUNS, OF_RESPONSE, OF_YEARS]) for name, call in table.items()
}


def assert_same(found, expected):
    """Years that no statistic has a value for may be left out."""
    expected = expected.reindex_like(found)
    xr.testing.assert_allclose(
        found.transpose(*expected.dims), expected.transpose(*expected.dims), rtol=1e-8, atol=1e-10
    )


def test_every_public_statistic_is_tested_here():
    """Those of warming levels and of downscaled products are tested by location beside their other tests."""
    modules = [each.name for each in pkgutil.iter_modules(climbrief.stats.__path__) if not each.name.startswith("_")]
    public = {
        name
        for module in (
            importlib.import_module(f"climbrief.stats.{name}")
            for name in set(modules) - {"components", "planning", "warming", "downscaling"}
        )
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if name[0] != "_" and "xarray" in str(inspect.signature(function).return_annotation)
    }
    assert public == {name.split()[0] for name in STATISTICS} | {"hot_models", "performance_weights", "shared_gains"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", STATISTICS)
def test_a_location_has_the_numbers_of_that_location_alone(name, seed):
    level, statistic = STATISTICS[name]
    data = places(seed)[level]
    together = statistic(data)
    for place in PLACES:
        assert_same(together.sel(location=place, drop=True), statistic(data.sel(location=place, drop=True)))


@pytest.mark.parametrize("name", STATISTICS)
def test_several_dimensions_in_any_order_and_in_small_blocks_give_the_same(name, monkeypatch):
    level, statistic = STATISTICS[name]
    data = places(0)[level]
    expected = statistic(data)
    grid = xr.DataArray(np.reshape(PLACES, (2, 4)), dims=("y", "x"))
    monkeypatch.setattr(blocks, "BLOCK", 3 * places(0)[0]["runs"][0].size if level == 0 else 500)
    found = statistic(data.sel(location=grid).drop_vars("location").transpose("x", ..., "y"))
    assert_same(found, expected.sel(location=grid).drop_vars("location"))


def test_hot_models_and_performance_weights_are_by_location():
    data, _, yearly = places(0)
    observed = data["observed"] / 2
    hot, weights = hot_models(data["runs"], observed=observed), performance_weights(yearly, observed)
    assert 0 < hot.sum() < hot.size
    for place in PLACES:
        names = hot_models(data["runs"].sel(location=place), observed=observed.sel(location=place))
        assert list(hot["model"][hot.sel(location=place)]) == names
        if place not in ("empty", "no record"):
            alone = performance_weights(yearly.sel(location=place), observed.sel(location=place))
            assert_same(weights.sel(location=place), alone)


@pytest.mark.parametrize("name", ["calibrate", "validate", "estimate_response", "hindcast"])
def test_a_model_without_values_is_as_if_dropped(name):
    data = places(0)[0].sel(location="few models" if name != "validate" else "whole")
    data["runs"] = data["runs"].where(data["model"] != "m04")
    expected = OF_RUNS[name](data.dropna("model", how="all", subset=["runs"]))
    assert_same(OF_RUNS[name](data).reindex_like(expected), expected)


def test_gaps_stay_gaps():
    data, response, _ = places(0)
    found = OF_RUNS["calibrate"](data)
    for values in (
        found["median"],
        found["quantiles"],
        partition_variance(response)["variance"],
        entropy(response)["total"],
    ):
        assert values.sel(location="empty").isnull().all() and values.sel(location="whole").notnull().all()
    assert found["calibrated"].sel(location="whole").all() and not found["calibrated"].sel(location="few models").any()
    assert split_ensemble(response)["split"].sel(location="two groups").any()


@pytest.mark.parametrize("method", ["auto", "members", "smooth"])
def test_a_location_with_too_little_for_the_method_is_a_gap(method):
    runs = places(0)[0]["runs"].sel(location=["whole", "no record"])
    runs = runs.where((runs["location"] == "whole") | (runs["member"] == "r0") & runs["year"].isin([2049, 2050]))
    forced = estimate_response(runs, HORIZONS, method=method, baseline=None)["forced"]
    assert forced[0].notnull().all() and forced[1].isnull().all()


def test_one_record_serves_all_locations_and_one_ensemble_all_records():
    data = places(0)[0].sel(location=["whole", "holes"])
    runs, observed = data["runs"], data["observed"]
    expected = calibrate(runs[0], LATE, observed=observed[0], baseline=BASELINE)["upper"]
    for pair in [(runs, observed[0].drop_vars("location")), (runs[0].drop_vars("location"), observed[::-1])]:
        assert_same(
            calibrate(pair[0], LATE, observed=pair[1], baseline=BASELINE)["upper"].sel(location="whole"), expected
        )


def test_the_quantiles_of_a_map_act_as_any_array(tmp_path):
    def fresh():
        return OF_RUNS["calibrate"](places(0)[0])

    whole = fresh()["quantiles"].values
    for key in [np.s_[2, 1, 0, 7], np.s_[::-2, :, 1, 5:9], np.s_[[4, 2], ..., -1], np.s_[:0], np.s_[..., :0]]:
        np.testing.assert_allclose(fresh()["quantiles"][key], whole[key])
    fresh().to_netcdf(tmp_path / "map.nc")
    for copy in (xr.load_dataset(tmp_path / "map.nc"), pickle.loads(pickle.dumps(fresh())), fresh().copy(deep=True)):
        np.testing.assert_array_equal(copy["quantiles"], whole)


@pytest.mark.parametrize("name", ["calibrate", "validate", "estimate_response"])
def test_memory_does_not_grow_with_the_map(name, monkeypatch):
    data = places(0)[0].sel(location="whole", drop=True)
    monkeypatch.setattr(blocks, "BLOCK", 8 * data["runs"].size)

    def peak(n):
        many = data.assign(runs=data["runs"].expand_dims(location=n))
        tracemalloc.start()
        OF_RUNS[name](many)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(96) - peak(32) < 0.1 * 64 * data["runs"].nbytes


def test_a_block_takes_one_thread_and_gives_back_the_callers():
    blas = ThreadpoolController().select(user_api="blas")

    def threads(_):
        return {"least": np.array([min(pool["num_threads"] for pool in blas.info())])}

    with blas.limit(limits=2):
        assert blocks.blockwise(threads, (1,), np.zeros(1), size=1)["least"] == 1
        assert threads(None)["least"] == 2
