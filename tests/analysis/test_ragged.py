"""Ensembles whose scenarios differ in their years or their models."""

import numpy as np
import xarray as xr

from climbrief.analysis import Evidence, study_tables
from climbrief.config.study import Statistics
from climbrief.results.notes import RunEntry

YEARS = np.arange(1990, 2101)


def ensemble(*scenarios):
    """Four models, each of which warms by 0.02 a year."""
    labels = {"scenario": list(scenarios), "model": list("abcd"), "member": ["r1"], "year": YEARS}
    return xr.DataArray(np.broadcast_to(0.02 * (YEARS - 2004.5), (len(scenarios), 4, 1, YEARS.size)), labels)


def tables_of(runs, account=()):
    settings = Statistics.model_validate({"variable": "tas", "horizons": [2050, [2081, 2100]], "thresholds": [1.5]})
    return study_tables(Evidence(runs, runs=account), settings)


def test_a_scenario_that_ends_early_does_not_cut_the_others_short():
    runs = ensemble("ssp126", "ssp585")
    tables = tables_of(runs.where((runs["scenario"] == "ssp585") | (runs["year"] <= 2060)))
    ends = tables["pathways"].groupby("scenario")["year"].max()
    assert (ends["ssp126"], ends["ssp585"]) == (2060, 2100)
    passed = tables["timing"].query("event == 'threshold'").set_index("scenario")
    assert passed["median"]["ssp585"] == 2080
    assert passed["last_year"].to_dict() == {"ssp126": 2060, "ssp585": 2100}
    assert not tables["notes"]["detail"].str.contains("in common").any()


def test_generations_with_no_model_in_common_are_pointed_out():
    runs = ensemble("ssp126", "ssp585", "rcp45")
    notes = tables_of(runs.where((runs["scenario"] == "rcp45") == (runs["model"] > "b")))["notes"]["detail"]
    assert notes.str.contains("no model in common: SSP1-2.6, SSP5-8.5; RCP4.5.", regex=False).any()


def test_a_scenario_does_not_vanish_without_a_word():
    account = [RunEntry(name, "a", "r1", used=name == "ssp126") for name in ("ssp126", "ssp585", "historical")]
    notes = tables_of(ensemble("ssp126"), account)["notes"]["detail"]
    assert list(notes[notes.str.contains("excluded")]) == ["Every run of SSP5-8.5 is excluded, so it has no result."]
