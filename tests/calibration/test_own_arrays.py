"""The library on a user's own arrays: kelvins, other baselines, and what must be refused."""

import numpy as np
import pytest
import xarray as xr
from calibration.worlds import BASELINE, LATE, record, world

from climbrief.stats.calibration import calibrate
from climbrief.stats.hindcast import hindcast
from climbrief.stats.observed import combine_products, compare_trends
from climbrief.stats.response import estimate_response, yearly_response
from climbrief.stats.validation import validate
from climbrief.stats.variance import partition_variance
from climbrief.stats.weights import performance_weights

ANOMALY, TRUTH = world(0, members=2, scenarios=(0.5, 1.5))
OBSERVED = record(TRUTH)
KELVINS = ANOMALY + xr.DataArray(np.random.default_rng(0).normal(284, 2, (12, 2)), dims=("model", "member"))


def _response(method):
    return lambda runs, _: estimate_response(runs, LATE, method=method, baseline=BASELINE)


def _weights(runs, observed):
    return performance_weights(yearly_response(runs, baseline=BASELINE), observed, baseline=BASELINE)


WITH_RECORD = {
    "calibrate": lambda runs, observed: calibrate(runs, LATE, observed=observed, baseline=BASELINE),
    "hindcast": lambda runs, observed: hindcast(runs, observed=observed, baseline=BASELINE),
    "weights": _weights,
}
ENTRY_POINTS = WITH_RECORD | {
    **{method: _response(method) for method in ("auto", "members", "smooth")},
    "partition": lambda runs, _: partition_variance(yearly_response(runs, baseline=BASELINE)),
    "few models": lambda runs, _: calibrate(runs.isel(model=slice(4)), LATE, baseline=BASELINE),
    "validate": lambda runs, observed: validate(runs, LATE, observed=observed, baseline=BASELINE),
    "trends": lambda runs, observed: compare_trends(runs, observed=observed),
    "products": lambda _, observed: combine_products(xr.concat([observed, OBSERVED], "product"), baseline=BASELINE)[0],
}


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_kelvins_and_a_record_in_celsius_give_the_same_as_changes(name):
    runs, observed = KELVINS.copy(), OBSERVED + 11
    xr.testing.assert_allclose(ENTRY_POINTS[name](runs, observed), ENTRY_POINTS[name](ANOMALY, OBSERVED), atol=1e-9)
    xr.testing.assert_identical(runs, KELVINS)
    xr.testing.assert_identical(observed, OBSERVED + 11)


@pytest.mark.parametrize("name", WITH_RECORD)
@pytest.mark.parametrize("first", [2000, 2018])
def test_a_record_without_the_baseline_is_refused_if_it_lies_apart(name, first):
    with pytest.raises(ValueError, match=r"The record \(28.*not changes from the same level"):
        WITH_RECORD[name](KELVINS, OBSERVED.sel(year=slice(first, None)) + 284)


def test_the_remedy_for_that_works():
    late = OBSERVED.sel(year=slice(2000, None))
    found, expected = (
        calibrate(runs, LATE, observed=observed, baseline=(2000, 2019))
        for runs, observed in [(KELVINS, late + 284), (ANOMALY, late)]
    )
    xr.testing.assert_allclose(found, expected)


def test_runs_without_the_baseline_are_refused_beside_a_record_that_has_it():
    with pytest.raises(ValueError, match="not changes from the same level"):
        calibrate(KELVINS.sel(year=slice(2005, None)), LATE, observed=OBSERVED + 284, baseline=BASELINE)


@pytest.mark.parametrize("others", [ANOMALY, KELVINS])
def test_values_without_the_baseline_are_taken_as_changes(others):
    future = others.where(ANOMALY["model"] > "m03", ANOMALY.where(ANOMALY["year"] > 2014))
    found = estimate_response(future, LATE, method="members", baseline=BASELINE)["forced"].squeeze()
    np.testing.assert_allclose(found, ANOMALY.sel(year=slice(*LATE[0])).mean(["year", "member"]))
    late = hindcast(ANOMALY, observed=OBSERVED.sel(year=slice(2005, None)), baseline=BASELINE)
    np.testing.assert_array_equal(late["observed"], OBSERVED.sel(year=slice(2005, None)))


@pytest.mark.parametrize("levels", [KELVINS, ANOMALY + 0.85], ids=["kelvins", "from another baseline"])
def test_a_run_of_levels_that_lacks_the_baseline_is_left_out_aloud(levels):
    runs = levels.where((KELVINS["year"] > 2014) | (KELVINS["model"] != "m03"))
    with pytest.warns(UserWarning, match="Runs of m03 are left out"):
        found = calibrate(runs, LATE, baseline=BASELINE)
    xr.testing.assert_allclose(found, calibrate(ANOMALY.drop_sel(model="m03"), LATE, baseline=BASELINE))


def test_the_order_of_dimensions_and_years_and_the_precision_do_not_matter():
    runs = KELVINS.astype("float32").transpose("year", "member", ...).isel(year=slice(None, None, -1))
    found = calibrate(runs, LATE, observed=OBSERVED[::-1], baseline=BASELINE)
    xr.testing.assert_allclose(found, WITH_RECORD["calibrate"](ANOMALY, OBSERVED), atol=1e-3)


@pytest.mark.parametrize(
    ("runs", "options", "message"),
    [
        (ANOMALY.drop_vars("year"), {}, "whole years as its labels"),
        (ANOMALY.assign_coords(year=ANOMALY["year"] + 0.5), {}, "whole years as its labels"),
        (ANOMALY.assign_coords(year=xr.date_range("1950", periods=151, freq="YS")), {}, "whole years as its labels"),
        (ANOMALY.where(ANOMALY["year"] != 2050, np.inf), {}, "infinite"),
        (ANOMALY.isel(model=[]), {}, "empty"),
        (ANOMALY, {"baseline": (2014, 1995)}, r"\(first year, last year\)"),
        (ANOMALY, {"observed": OBSERVED.rename(year="time")}, "'year' is missing"),
        (ANOMALY, {"observed": TRUTH}, "only runs can have"),
        (ANOMALY.expand_dims(location=["a"]), {"observed": OBSERVED.expand_dims(location=["A"])}, "no 'location' in"),
    ],
)
def test_refusals(runs, options, message):
    with pytest.raises(ValueError, match=message):
        calibrate(runs, LATE, **options)
