import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climbrief.errors import InputError
from climbrief.facts.scenarios import SCENARIOS
from climbrief.storage.files import sha256
from climbrief.synthetic.climate import global_warming
from climbrief.synthetic.recipe import Recipe
from climbrief.synthetic.writing import write_synthetic

COAST = {"lat": [35, 45], "lon": [-80, -60]}


def study(variable, region=COAST, **options):
    return {"variable": variable, "source": {"synthetic": {"models": 4} | options}, "region": region}


def written(folder, settings):
    names = {"archive": "archive", "observations": "observed.csv", "components": "terms.csv", "truth": "truth.nc"}
    write_synthetic(Recipe.model_validate(settings), **{key: folder / name for key, name in names.items()})
    return folder


def checksums(folder):
    return {path.relative_to(folder): sha256(path) for path in folder.rglob("*") if path.is_file()}


def test_the_seed_alone_decides_the_bytes(tmp_path):
    one, again, other = (
        checksums(written(tmp_path / name, study("sea_level", models=2, components=True, seed=seed)))
        for name, seed in (("one", 1), ("again", 1), ("other", 2))
    )
    assert one == again
    assert [path.name for path in one if one[path] == other[path]] == ["terms.csv"]


def test_the_archive_is_mixed_and_marked(tmp_path):
    files = [xr.load_dataset(path, decode_times=False) for path in written(tmp_path, study("tas")).rglob("tas_*.nc")]
    assert len({file["time"].calendar for file in files}) == len({file["tas"].shape[1:] for file in files}) == 4
    assert len(files) == 4 * 4 + 3
    assert all("Synthetic" in file.comment for file in files)


def test_the_terms_add_up_and_are_of_a_plausible_size(tmp_path):
    truth = xr.load_dataset(written(tmp_path, study("tas", "global", models=20, members=2)) / "truth.nc")
    assert abs(truth.scenario_term + truth.model_term + truth.internal_term - truth.anomaly).max() < 1e-12
    late = truth.scenario_term.sel(year=slice(2081, 2100)).mean("year")
    # The CMIP6 ranges in AR6 WGI 4.3.1.1.
    assert ((late > [0.6, 1.4, 2.7]) & (late < [2.0, 3.0, 5.7])).all()
    assert 0.08 < truth.internal_term.std() < 0.15


def test_the_gauge_sees_the_added_terms(tmp_path):
    with_terms, without = (
        pd.read_csv(written(tmp_path / str(on), study("sea_level", models=1, components=on)) / "observed.csv")
        for on in (True, False)
    )
    difference = (with_terms["value"] - without["value"])[with_terms["year"] >= 1995]
    assert 0.002 < difference.diff().mean() < 0.005


def test_a_pattern_moves_sea_level_and_not_the_global_mean(tmp_path):
    def global_mean_and_rise(pattern):
        folder = written(tmp_path / str(pattern), study("sea_level", models=1, pattern=pattern, drivers_only="ssp370"))
        assert not list(folder.rglob("zos*ssp370*"))
        with xr.open_dataset(next(folder.rglob("tas*ssp370*.nc")), decode_times=False) as file:
            areas = np.sin(np.radians(file["lat_bnds"])).diff("bnds").squeeze("bnds")
            mean = file["tas"].astype(float).weighted(areas).mean(["lat", "lon"])
        return mean, xr.load_dataset(folder / "truth.nc").anomaly.sel(scenario="ssp370")

    (mean, rise), (plain_mean, plain_rise) = global_mean_and_rise(True), global_mean_and_rise(False)
    assert abs(mean - plain_mean).max() < 1e-4
    assert abs(rise - plain_rise).max() > 0.05


def test_every_known_scenario_has_a_warming():
    assert all(1 < global_warming(name)[-1] < 6 for name in SCENARIOS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (study("tos"), "cannot make 'tos'"),
        (study("tas", pattern=True), "pattern is for sea level only"),
        (study("sea_level", drivers_only="ssp370") | {"scenarios": ["ssp370"]}, "leaves no scenario"),
    ],
)
def test_what_cannot_be_made_is_explained(settings, message):
    with pytest.raises(InputError, match=message):
        Recipe.model_validate(settings)


ONE = {"scenarios": ["ssp585"]}
INGESTED = {
    "stepped": study("sea_level", members=2, step=0.066) | ONE,
    "global-sea": study("sea_level", "global", models=2, step=-0.03, step_year=2060) | ONE,
    "winter": study("tas", {"lat": [-20, 10], "lon": [170, -170]}) | {"season": "DJF", "scenarios": ["ssp534-over"]},
    "harbour": study("sea_level", {"point": {"lat": 53, "lon": 1}}) | ONE,
    "basin": study("sea_level", {"ar6": "NZ"}) | ONE,
    "rain": study("pr", {"ar6": "WNA", "surface": "land"}, models=2)
    | {"season": "JJA", "scenarios": ["rcp45", "esm-scen7-m"]},
}


@pytest.fixture(scope="module")
def ingested(snakemake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ingested")
    studies = {name: settings | {"horizons": 2050} for name, settings in INGESTED.items()}
    snakemake(folder, {"studies": studies}, *(f"results/{name}/ensemble.nc" for name in studies))
    return folder / "results"


@pytest.mark.parametrize("name", INGESTED)
def test_the_ordinary_ingest_recovers_the_truth(ingested, name):
    found = xr.load_dataset(ingested / name / "ensemble.nc").anomaly.sel(year=slice(1951, 2100))
    truth = xr.load_dataset(ingested / ".work" / name / "synthetic/truth.nc").anomaly.sel(year=slice(1951, 2100))
    np.testing.assert_allclose(found.reindex_like(truth), truth, atol=0.002, rtol=0)


def test_the_step_and_the_drift_are_reported(ingested):
    runs = pd.DataFrame(json.loads((ingested / ".work/stepped/ledger.json").read_text())["runs"])
    runs["reason"] = runs["notes"].map(str)
    assert set(runs[runs["reason"].str.contains(r"step of \+6\.\d cm in 2015")]["model"]) == {"Alder-ESM"}
    assert runs["reason"].str.count("removed a drift").eq(2).all()
