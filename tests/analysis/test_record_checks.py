"""Observations that are not on the models' scale."""

import numpy as np
import pytest
import xarray as xr

from climbrief.analysis import Evidence
from climbrief.analysis.inputs import Inputs
from climbrief.config.study import Statistics
from climbrief.ensemble.ledger import Product
from climbrief.errors import InputError

YEARS = np.arange(1980, 2051)
LINE = xr.DataArray(0.02 * (YEARS - 2004.5), {"year": YEARS})


ONE_RUN = LINE.expand_dims(scenario=["ssp245"], model=["a"], member=["r1"])


def record_of(observed=LINE, *, runs=ONE_RUN, unit="", of_models="1", relative_to=None, **settings):
    runs = runs.assign_attrs(units=of_models)
    products = observed.sel(year=slice(None, 2020)).expand_dims(product=["station"])
    settings = Statistics.model_validate({"variable": "ts", "horizons": [2050]} | settings)
    return Inputs.of(Evidence(runs, products, {"station": Product(0, unit, relative_to)}), settings).record()[
        "observed"
    ]


@pytest.mark.parametrize(("unit", "of_models"), [("degF", "K"), ("mm/day", "kg m-2 s-1"), ("hPa", "Pa")])
def test_another_unit_of_an_unknown_variable_is_refused(unit, of_models):
    with pytest.raises(InputError, match=f"station is in '{unit}', and the runs in '{of_models}'"):
        record_of(unit=unit, of_models=of_models)


@pytest.mark.parametrize(("unit", "of_models"), [("°C", "K"), ("W/m2", "W m-2"), ("", "Pa"), ("Pa", "1")])
def test_another_spelling_or_no_unit_is_accepted(unit, of_models):
    assert record_of(unit=unit, of_models=of_models).sel(year=2020) == pytest.approx(0.31)


@pytest.mark.parametrize("offset", [4, -4])
def test_absolute_values_are_not_taken_for_changes(offset):
    with pytest.raises(InputError, match=r"station .* are not changes from the same level. Give a 'baseline'"):
        record_of(LINE + offset, baseline=None)


def test_a_record_far_steeper_than_the_models_is_still_a_change():
    assert record_of(5 * LINE, baseline=None).sel(year=2020) == pytest.approx(1.55)


def noisy(seed, first=1850):
    """Ten runs and a record that warm from 1950, the runs as changes from 1995-2014 and rounded as in a file."""
    rng, years = np.random.default_rng(seed), np.arange(first, 2051)
    values = 0.02 * np.maximum(years - 1950, 0) * rng.uniform(0.6, 1.4, (11, 1)) + rng.normal(0, 0.12, (11, years.size))
    every = xr.DataArray(values, {"model": list("abcdefghijk"), "year": years})
    runs = from_years(every[1:], 1995, 2014).round(3).expand_dims(scenario=["ssp245"], member=["r1"])
    return runs, every[0].drop_vars("model")


def from_years(values, first, last):
    return values - values.sel(year=slice(first, last)).mean("year")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("stated", [True, False])
def test_a_record_must_be_measured_from_the_same_years_as_the_runs(seed, stated):
    runs, record = noisy(seed)
    same = from_years(record, 1995, 2014)
    found = record_of(same, runs=runs, baseline=None, relative_to=(1995, 2014) if stated else None)
    assert found.sel(year=2020) == same.sel(year=2020)
    for years in [(1850, 1900), (1961, 1990), (1981, 2010)]:
        with pytest.raises(InputError, match="Give a 'baseline' that both cover"):
            record_of(from_years(record, *years), runs=runs, baseline=None, relative_to=years if stated else None)


def test_a_record_from_years_that_the_runs_lack_must_agree_with_them():
    runs = ONE_RUN + 0.9
    assert record_of(LINE + 0.9, runs=runs, baseline=None, relative_to=(1850, 1900)).count()
    with pytest.raises(InputError, match=r"the record is \+0\.3 from the runs"):
        record_of(LINE + 1.2, runs=runs, baseline=None, relative_to=(1850, 1900))
