"""Many locations in one call give what each gives alone."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from analysis.test_tables import ensemble, observed

from climbrief.analysis import Evidence, locations, study_results, study_tables
from climbrief.analysis.inputs import Inputs
from climbrief.common.arrays import DIMENSIONS
from climbrief.config.study import Statistics
from climbrief.errors import InputError
from climbrief.results.schema import TABLES
from climbrief.results.study import Results

PLACES = pd.Index(["warming", "falling", "sparse", "unobserved"], name="location")


def places():
    """Each has outliers and hot models of its own. The third has too few models to calibrate."""
    runs, record = ensemble(), observed(low=0.8, high=0.9)
    wild = {name: runs * xr.where(runs["model"] == name, 3, 1) for name in ("m13", "m05")}
    each = [wild["m13"], -wild["m05"], runs.where(runs["model"] < "m06"), 2 * runs]
    return xr.concat(each, PLACES), xr.concat([record, -record, record], PLACES[:3])


def settings(**given):
    usual = {"variable": "tas", "horizons": [2050, [2081, 2100]], "thresholds": [-1, 2], "planning": {}}
    return Statistics(**usual, families={"m00": "one", "m01": "one"}, **given)


@pytest.mark.parametrize(("weights", "block"), [("model", 64), ("family", 3), ("model", 1)])
def test_each_location_has_the_tables_of_a_study_of_it_alone(weights, block, tmp_path, monkeypatch):
    monkeypatch.setattr(locations, "BLOCK", block)
    runs, records = places()
    study_results(Evidence(runs, records.isel(location=[2, 0, 1])), settings(weights=weights)).save(tmp_path / "r.nc")
    together = Results.load(tmp_path / "r.nc")
    for place in PLACES[:3]:
        own = runs.sel(location=place).dropna("model", how="all")
        alone = study_tables(Evidence(own, records.sel(location=place)), settings(weights=weights))
        # The bootstrap draws from all the models that any location of the block has.
        resampled = ["share_lower", "share_upper", "epistemic_lower", "epistemic_upper"] * (
            place == "sparse" and block > 1
        )
        for name in TABLES.keys() - {"runs", "notes", "emulator_skill"}:
            table = together.table(name)
            assert table.columns[0] == "location"
            found = table[table["location"] == place].drop(columns="location").reset_index(drop=True)
            found, expected = (each.drop(columns=resampled, errors="ignore") for each in (found, alone[name]))
            pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-7, obj=f"{name} at {place}")
    found = together.table("projections").query("location == 'unobserved'")
    expected = study_tables(Evidence(runs.sel(location="unobserved")), settings(weights=weights))["projections"]
    np.testing.assert_allclose(found[["median", "lower", "upper"]], expected[["median", "lower", "upper"]])


def test_a_block_without_a_record_or_outside_the_bins_is_no_fault(monkeypatch):
    runs, records = (each.isel(location=at) for each, at in zip(places(), ([3, 1, 0], [1, 0]), strict=True))
    chosen = settings(weights="performance", bins={"lower": 0.5, "upper": 9, "count": 40})
    together = study_tables(Evidence(runs, records), chosen)
    monkeypatch.setattr(locations, "BLOCK", 1)
    for name, table in study_tables(Evidence(runs, records), chosen).items():
        pd.testing.assert_frame_equal(table, together[name], check_dtype=False, atol=1e-7, obj=name)


def test_the_statistics_see_one_block_at_a_time(monkeypatch):
    monkeypatch.setattr(locations, "BLOCK", 4)
    size = xr.DataArray([[3, np.nan, 1], [2, 5, 4]], {"place": [5, 0], "lon": [10, 20, 30]})
    seen = []

    def largest(inputs):
        seen.append(inputs.anomaly.sizes[inputs.ensemble.places[0]])
        return {"table": inputs.anomaly.max(DIMENSIONS).to_dataset(name="most")}

    found = locations.in_blocks(largest, Inputs.of(Evidence(ensemble(3, 1) * size), settings()))
    assert seen == [4, 1]
    xr.testing.assert_allclose(found["table"]["most"], size * ensemble(3, 1).max())


@pytest.mark.filterwarnings("error:invalid value encountered in cast")
def test_a_gap_stays_a_gap_on_a_grid(tmp_path):
    grid = ensemble(10, 1) * xr.DataArray([[1, 2], [np.nan, 3]], {"lat": [0, 5], "lon": [10, 20]})
    study_results(Evidence(grid, observed(one=1.0)), settings()).save(tmp_path / "r.nc")
    results = Results.load(tmp_path / "r.nc")
    for name in ("projections", "variance", "timing", "planning", "backtest", "validation", "models", "exceedance"):
        assert set(results.table(name).set_index(["lat", "lon"]).index) == {(0, 10), (0, 20), (5, 20)}, name


def test_empty_years_after_a_record_do_not_move_the_present():
    runs, record = ensemble(), observed(one=0.8)
    plain, padded = (
        study_tables(Evidence(runs, each), settings()) for each in (record, record.reindex(year=runs.year))
    )
    pd.testing.assert_frame_equal(padded["pathways"], plain["pathways"])


def test_observations_of_other_locations_are_refused():
    runs, records = places()
    with pytest.raises(InputError, match="no 'location' in common"):
        study_tables(Evidence(runs, records.assign_coords(location=list("abc"))), settings())
