"""`ensemble-format-1.nc` was written by the first release. It must open in every later one, so never remake it."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from climbrief.analysis import Evidence, study_tables
from climbrief.config.series import SeriesSource
from climbrief.config.study import Assembly, Statistics
from climbrief.ensemble.assembly import assemble
from climbrief.sources.regional import read_series

STORED = Path(__file__).with_name("ensemble-format-1.nc")
# Each model's one run warms at a steady rate, in K a year, from the middle of 1995-2014.
RATES = {"A": 0.01, "B": 0.03}


def test_an_ensemble_stored_in_format_1_is_a_source():
    reading = read_series(SeriesSource(series=STORED), "tas")
    runs = assemble(reading, Assembly(variable="tas"))
    assert [(run.scenario, run.model, run.member) for run in runs] == [("ssp245", name, "r1i1p1f1") for name in RATES]
    for run in runs:
        assert run.values == pytest.approx(RATES[run.model] * (np.arange(1990, 2051) - 2004.5))


def test_an_ensemble_stored_in_format_1_gives_tables():
    stored = xr.load_dataset(STORED)
    assert stored.attrs["climbrief_format"] == 1
    tables = study_tables(Evidence(stored["anomaly"]), Statistics(variable="tas", horizons=[2050]))
    assert tables["models"]["mean"].tolist() == pytest.approx([45.5 * rate for rate in RATES.values()])
