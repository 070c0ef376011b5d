import copy

import pandas as pd
import pytest
import xarray as xr
from emulator.made_up import TINY, ensemble, segments

from climbrief.config.loading import validate
from climbrief.errors import InputError

STUDY = {
    "variable": "sea_level",
    "source": {"series": "runs.csv", "units": "m"},
    "horizons": [2050],
    "emulator": {"drivers": {"series": "gsat.csv", "units": "K"}, "scenarios": ["ssp370"], **TINY.model_dump()},
}
TARGET = "results/coast/emulated.nc"


def config(emulator=None, **settings):
    study = copy.deepcopy(STUDY) | settings
    study["emulator"] |= emulator or {}
    return {"studies": {"coast": study}}


@pytest.fixture
def folder(tmp_path):
    ensemble().rename("value").to_dataframe().to_csv(tmp_path / "runs.csv")
    tables = [
        pd.DataFrame(
            {"scenario": run.scenario, "model": run.model, "member": "r1", "year": run.steps, "value": run.values}
        )
        for run in segments()
    ]
    pd.concat(tables).to_csv(tmp_path / "gsat.csv", index=False)
    return tmp_path


def test_weights_are_trained_once_and_reused(folder, snakemake):
    assert (
        "training the emulator without ssp245 (fit 2 of 4, network 1 of 2)"
        in snakemake(folder, config(), TARGET).stdout
    )
    assert dict(xr.load_dataset(folder / TARGET).sizes) == {"scenario": 1, "model": 6, "member": 40, "year": 150}

    other = config({"scenarios": ["hotter"], "samples": 5}, horizons=[2080], title="Another", coverage=0.8)
    planned = snakemake(folder, other, TARGET, "--dry-run").stdout
    assert "rule emulate:" in planned and "rule train_emulator:" not in planned
    assert "rule train_emulator:" in snakemake(folder, config({"seed": 1}), TARGET, "--dry-run").stdout


def test_real_runs_are_read_for_a_scenario_that_only_the_emulator_lists(folder, snakemake):
    given = config({"scenarios": ["ssp245", "hotter"]}, scenarios=["ssp126", "ssp585"])
    snakemake(folder, given, "results/coast/ensemble.nc")
    real = xr.load_dataset(folder / "results/coast/ensemble.nc")
    assert list(real["scenario"]) == ["ssp126", "ssp245", "ssp585"]
    archive = validate(config({"scenarios": ["hotter"]}, source={"archive": "a"}, region="global", scenarios="ssp126"))
    assert archive.studies["coast"].feeds()["runs"].scenarios == ["ssp126", "hotter"]


def test_a_missing_extra_stops_the_run_before_any_job(folder, snakemake):
    (folder / "sitecustomize.py").write_text("import sys\nsys.modules['jax'] = None\n")
    done = snakemake(folder, config(), TARGET, check=False, env={"PYTHONPATH": str(folder)})
    assert done.returncode and "-m pip install 'climbrief[emulator]'" in done.stdout
    assert not (folder / "results" / "coast").exists()


def test_each_driver_is_a_feed_of_every_scenario():
    drivers = [{"series": "a.csv"}, {"archive": "cmip", "variable": "pr", "grid": [3, 4]}, {}]
    given = config({"drivers": drivers}, source={"archive": "own"}, region="global", scenarios=["ssp126", "ssp585"])
    _, plain, named, own = validate(given).studies["coast"].feeds().values()
    assert (plain.variable, plain.region, plain.scenarios) == ("tas", None, None)
    assert (named.variable, named.source.archive.name, named.region.grid) == ("pr", "cmip", (3, 4))
    assert (own.source.archive.name, own.scenarios) == ("own", None)


@pytest.mark.parametrize(
    ("emulator", "message"),
    [
        ({"scenarios": "historical"}, "emulator.scenarios: 'historical' is not a scenario of the future"),
        ({"drivers": {"archiv": "x"}}, "Did you mean 'archive'"),
        ({"drivers": "gsat.csv"}, "emulator.drivers: found 'gsat.csv'"),
        ({"drivers": {"grid": [180, 360]}}, "emulator.drivers.grid"),
        ({"drivers": {"grid": [4, 6]}}, "Give the driver 'series' or 'archive'"),
        ({"networks": 1}, "emulator.networks"),
    ],
)
def test_bad_settings_are_refused(emulator, message):
    with pytest.raises(InputError, match=message):
        validate(config(emulator))
