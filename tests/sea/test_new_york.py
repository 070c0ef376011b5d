"""The example, and its likely mistakes, through the whole workflow."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

from climbrief.layout import PIPELINE
from climbrief.tables import read_table

EXAMPLE = PIPELINE / "config/examples/new-york-sea-level.yaml"
NAME = "new-york-sea-level"
CENTRES = {"2041-2059": 2050, "2081-2099": 2090}


def example():
    return yaml.safe_load(EXAMPLE.read_text())["studies"][NAME]


@pytest.fixture(scope="module")
def outcome(snakemake, data, tmp_path_factory):
    """The results, and all that was printed."""
    folder = tmp_path_factory.mktemp("new-york")
    whole = example()
    studies = {
        NAME: whole,
        "ocean-only": {
            key: value for key, value in whole.items() if key not in ("components", "planning", "global_temperature")
        },
        "to-2150": whole | {"horizons": [2050, 2100, 2150], "planning": {}},
        "too-late": {"variable": "sea_level", "source": whole["source"], "horizons": 2150},
        "centimetres": {"variable": "sea_level", "source": whole["source"] | {"units": "m"}, "horizons": 2050},
    }
    targets = [f"results/{name}/tables/projections.csv" for name in studies]
    done = snakemake(folder, {"studies": studies}, *targets, "--keep-going", check=False)
    return folder / "results", done.stdout


def table(outcome, name, study=NAME):
    return read_table(outcome[0] / study / f"tables/{name}.csv")


def test_totals_agree_with_ar6(outcome, data):
    workbook = data / "ar6-sea-level/ipcc_ar6_sea_level_projection_psmsl_id_12.xlsx"
    published = pd.read_excel(workbook, "Total").query("confidence == 'medium'").set_index(["scenario", "quantile"])
    projections = table(outcome, "projections")
    assert len(projections) == 6
    for row in projections.itertuples():
        ar6 = published.loc[row.scenario, CENTRES[row.horizon]]
        assert row.median == pytest.approx(ar6[50], abs=0.05)
        assert 0.8 <= (row.upper - row.lower) / (ar6[95] - ar6[5]) <= 1.25


def test_without_the_records_the_medians_are_ar6s(outcome, data):
    """The records' pull is downwards here, and could hide a fault in the runs or the sum."""
    workbook = data / "ar6-sea-level/ipcc_ar6_sea_level_projection_psmsl_id_12.xlsx"
    published = pd.read_excel(workbook, "Total").query("confidence == 'medium' and quantile == 50")
    unconditioned = table(outcome, "sensitivity").query("variant == 'without_observations'")
    ar6 = [
        published.set_index("scenario").loc[row.scenario, CENTRES[row.horizon]] for row in unconditioned.itertuples()
    ]
    assert len(ar6) == 6
    np.testing.assert_allclose(unconditioned["median"], ar6, atol=0.02)


def test_2100_and_2150_agree_with_ar6(outcome, data):
    workbook = data / "ar6-sea-level/ipcc_ar6_sea_level_projection_psmsl_id_12.xlsx"
    published = pd.read_excel(workbook, "Total").query("confidence == 'medium'").set_index(["scenario", "quantile"])
    late = table(outcome, "projections", "to-2150").query("horizon != '2050'")
    assert list(late["kind"]) == ["calibrated"] * 3 + ["extended"] * 3
    for row in late.itertuples():
        ar6 = published.loc[row.scenario, int(row.horizon)]
        assert row.median == pytest.approx(ar6[50], abs=0.1)
        assert 0.8 <= (row.upper - row.lower) / (ar6[95] - ar6[5]) <= 1.25
    assert "Later years rest on AR6" in " ".join(table(outcome, "notes", "to-2150")["detail"])


def test_floods_come_about_as_much_more_often_as_in_ar6(outcome):
    """Its Figure 9.32 has 3.2 and 23."""
    floods = table(outcome, "floods", "to-2150").query("scenario == 'ssp245' and return_period == 100")
    factors = floods.set_index("horizon")["factor"]
    assert 1 / 1.5 < factors["2050"] / 3.2 < 1.5 and 1 / 2 < factors["2100"] / 23 < 2
    assert table(outcome, "design_levels")["level"].is_monotonic_increasing


def test_the_ensemble_stays_sterodynamic(outcome):
    with_terms, without = (xr.load_dataset(outcome[0] / name / "ensemble.nc") for name in (NAME, "ocean-only"))
    xr.testing.assert_equal(with_terms, without)


def test_the_tables_tell_one_story(outcome):
    projections = table(outcome, "projections").set_index(["horizon", "scenario"])[["median", "lower", "upper"]]
    totals = table(outcome, "contributions").query("component == 'total'")
    np.testing.assert_allclose(totals[["median", "lower", "upper"]], projections, atol=1e-4)
    levels = table(outcome, "planning").set_index("role")["level"]
    assert levels["build"] == pytest.approx(projections.loc[("2041-2059", "ssp585"), "upper"], abs=1e-4)
    assert table(outcome, "signposts")["level"].max() < levels["build"] < levels["room"] < levels["stress"]
    assert "components" in set(table(outcome, "variance")["source"])


def test_without_components_there_is_no_level_and_the_gauge_is_not_used(outcome):
    assert table(outcome, "planning", "ocean-only").empty and table(outcome, "floods", "ocean-only").empty
    assert not table(outcome, "projections", "ocean-only")["used_observations"].any()
    notes = " ".join(table(outcome, "notes", "ocean-only")["detail"])
    assert "not total sea-level rise" in notes
    assert "The Battery tide gauge: not used for calibration" in notes


@pytest.mark.parametrize(("study", "words"), [("too-late", "'horizons' has 2150"), ("centimetres", "'units'")])
def test_a_mistake_is_explained(outcome, study, words):
    assert any(line.startswith("climbrief:") and study in line and words in line for line in outcome[1].splitlines())


def test_raw_zostoga_is_mended_and_freed_of_drift(snakemake, data, tmp_path):
    source = {"series": str(data / "cmip6-zostoga/zostoga_M*.nc"), "file_name": "zostoga_{model}_{member}_{scenario}.*"}
    study = {"variable": "sea_level", "source": source, "scenarios": ["ssp585"], "horizons": 2050}
    snakemake(tmp_path, {"studies": {"global": study}}, "results/global/ensemble.nc")
    late = xr.load_dataset(tmp_path / "results/global/ensemble.nc").anomaly.sel(year=slice(2081, 2100))
    assert np.nanmean(late.sel(model="MRI-ESM2-0")) == pytest.approx(0.30, abs=0.01)
    runs = pd.DataFrame(json.loads((tmp_path / "results/.work/global/ledger.json").read_text())["runs"])
    runs["reason"] = runs["notes"].map(str)
    assert runs["reason"].str.contains("removed a drift").all()
    assert list(runs[runs["reason"].str.contains("step of -6")]["model"]) == ["MRI-ESM2-0"]
