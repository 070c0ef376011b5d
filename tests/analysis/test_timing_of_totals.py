"""The year of passing a threshold allows for the spread of the terms added to sea level."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import norm

from climbrief.analysis import Evidence, study_tables
from climbrief.config.study import Statistics

YEARS = np.arange(1950, 2101)
CENTRE = 2004.5


@pytest.mark.parametrize("weights", ["model", "family"])
def test_models_that_agree_pass_a_threshold_as_early_or_late_as_the_land_sinks(weights):
    # The ocean rises by 4 mm a year in every model, and the land sinks by 4 mm, give or take 1.
    noise = np.random.default_rng(0).normal(0, 1e-4, (1, 4, 1, YEARS.size))
    labels = {"scenario": ["ssp245"], "model": list("abcd"), "member": ["r1"], "year": YEARS}
    runs = xr.DataArray(0.004 * (YEARS - CENTRE) + noise, labels)
    terms = pd.DataFrame(
        [
            (year, quantile, norm.ppf(quantile, 0.004, 0.001) * (year - CENTRE))
            for year in (2020, 2100)
            for quantile in (0.05, 0.5, 0.95)
        ],
        columns=["year", "quantile", "value"],
    ).assign(component="land_motion", confidence="medium", scenario="ssp245", baseline="1995-2014")
    settings = Statistics(variable="sea_level", horizons=[2100], thresholds=[0.5], weights=weights)
    found = study_tables(Evidence(runs, components=terms), settings)["timing"].set_index("event").loc["threshold"]
    expected = CENTRE + 0.5 / norm.ppf([0.95, 0.5, 0.05], 0.008, 0.001)
    assert found[["lower", "median", "upper"]].tolist() == pytest.approx(expected, abs=1.5)
