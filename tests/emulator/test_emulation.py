import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from emulator.made_up import BASELINE, MODELS, NOISE, PERSISTENCE, YEARS, drivers, ensemble, forced, segments

from climbrief.analysis.outcomes import emulated_response
from climbrief.common.baselines import inside, rebased
from climbrief.errors import InputError
from climbrief.results.notes import StudyNote
from climbrief.sea_level.emulator import weights
from climbrief.sea_level.emulator.emulation import Emulation, emulate, write_emulated
from climbrief.sea_level.emulator.gathering import gather
from climbrief.sea_level.emulator.skill import better_method, inflation
from climbrief.tables import read_table

STORED = Path(__file__).with_name("weights-format-1.nc")


def request(*scenarios, samples=20):
    return Emulation(list(scenarios), samples, 0.9, BASELINE)


def losing(trained, method):
    record = trained.record.copy()
    record.loc[record["method"] == method, "error"] = 1.0
    return replace(trained, record=record)


def write(folder, trained, runs, given, *scenarios, **options):
    described = runs.assign_attrs(units="m", long_name="change").to_dataset()
    described.assign_attrs(title="Ensemble", source="made up").to_netcdf(folder / "ensemble.nc")
    weights.save(trained, folder / "weights.nc")
    targets = {name: folder / name for name in ("emulated", "skill", "account")}
    asked = replace(request(*scenarios), **options)
    write_emulated(folder / "ensemble.nc", folder / "weights.nc", drivers(given), asked, **targets)
    account = json.loads(targets["account"].read_text())
    return (
        xr.load_dataset(targets["emulated"]),
        read_table(targets["skill"]),
        " ".join(StudyNote(**note).text for note in account["notes"]),
    )


def test_samples_have_the_true_variability(trained, gathered):
    runs = np.array([each.runs for each in emulate(trained, gathered, request("ssp370", samples=100))])
    noise = (runs - runs.mean(axis=2, keepdims=True)).reshape(-1, len(YEARS))
    assert np.abs(runs[..., inside(YEARS, BASELINE)].mean(axis=-1)).max() < 1e-12
    # Steps are blind to the offset that each sample gets from its baseline.
    for lag in (1, 2, 10):
        expected = NOISE * np.sqrt(2 * (1 - PERSISTENCE**lag))
        assert np.std(noise[:, lag:] - noise[:, :-lag]) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(("loser", "used"), [("regression", "transformer"), ("transformer", "regression")])
def test_the_better_method_is_used_and_networks_differ_by_its_conformal_error(trained, gathered, loser, used):
    trained = losing(trained, loser)
    case = next(case for case in gathered.cases if case.scenario == "ssp370")
    means = emulate(trained, gathered, request("ssp370"))[0].runs.mean(axis=1)
    predicted = rebased(trained.fit.predict(case, used), YEARS, BASELINE)
    error = inflation(trained.record.query("method == @used"), 0.9) * trained.fit.doubt(case, BASELINE)
    assert better_method(trained.record) == used
    assert means.mean(axis=0) == pytest.approx(predicted.mean(axis=0))
    assert means.var(axis=0)[-20:] == pytest.approx((predicted.var(axis=0) + error**2)[-20:], rel=0.01)


def test_a_scenario_is_sampled_alike_whatever_else_is_asked_for(trained, gathered):
    alone, together = (emulate(trained, gathered, request(*names)) for names in (["hotter"], ["ssp370", "hotter"]))
    assert np.array_equal(alone[-1].runs, together[-1].runs)


def test_only_gaps_are_filled_and_the_rest_is_accounted_for(tmp_path, trained):
    runs = ensemble()
    runs.loc["ssp245", "M1"] = np.nan
    given = [each for each in segments() if (each.scenario, each.model) != ("ssp370", "M2")]
    file, skill, notes = write(tmp_path, trained, runs, given, "ssp126", "ssp245", "ssp370", "hotter")

    filled = file["anomaly"].notnull().all(["member", "year"])
    assert filled["scenario"].values.tolist() == ["ssp245", "ssp370", "hotter"]
    assert filled.values.tolist() == [[name == "M1" for name in MODELS], [name != "M2" for name in MODELS], [True] * 6]
    assert file["anomaly"]["network"].values.tolist() == [1] * 20 + [2] * 20
    flags = file["extrapolated"]
    assert flags.sel(scenario="hotter", year=2099).all()
    assert not flags.sel(year=2030).any() and not flags.sel(scenario="ssp370").any()
    assert list(skill) == ["held_out", "method", "chosen", "n_models", "rmse", "coverage"]
    assert skill["chosen"].sum() == 3
    assert "Every model has a real run of SSP1-2.6" in notes
    assert "SSP3-7.0 is not emulated for M2: it has no drivers." in notes
    assert "Under hotter the drivers go beyond" in notes and "Under SSP3-7.0" not in notes


def test_an_excluded_run_does_not_come_back_emulated(tmp_path, trained):
    rules = [
        {"model": "m2", "scenario": "SSP3-7.0", "reason": "retracted"},
        {"model": "M3", "member": "r2*", "reason": "one bad member"},
    ]
    file, _, notes = write(tmp_path, trained, ensemble(), segments(), "ssp370", exclude=rules)
    assert file["model"].values.tolist() == [name for name in MODELS if name != "M2"]
    assert "SSP3-7.0 is not emulated for M2: it is excluded (retracted)." in notes


def test_the_internal_variance_does_not_depend_on_the_number_of_samples(tmp_path, trained):
    def internal(samples):
        file = write(tmp_path, trained, ensemble(), segments(), "ssp370", samples=samples)[0]
        return emulated_response(file["anomaly"])["internal"].mean().item()

    assert internal(2) == pytest.approx(internal(40), rel=0.2)


def test_with_no_gap_the_file_holds_no_run(tmp_path, trained):
    assert write(tmp_path, trained, ensemble(), segments(), "ssp126")[0]["anomaly"].count() == 0


def test_a_scenario_without_drivers_is_refused(trained, gathered):
    with pytest.raises(InputError, match=r"'hoter'.*Did you mean 'hotter'"):
        emulate(trained, gathered, request("hoter"))


def test_weights_survive_their_file(tmp_path, trained, gathered):
    weights.save(trained, tmp_path / "weights.nc")
    before, after = (
        emulate(each, gathered, request("ssp370")) for each in (trained, weights.load(tmp_path / "weights.nc"))
    )
    assert np.array_equal(before[0].runs, after[0].runs)


def test_weights_stored_in_format_1_still_give_the_pattern():
    """The file holds a tiny emulator trained on the made-up ensemble with its pattern."""
    gathered = gather(ensemble(pattern=True), drivers(pattern=True))
    emulated = np.array(
        [each.runs.mean(axis=(0, 1)) for each in emulate(weights.load(STORED), gathered, request("ssp370"))]
    )
    truth = ensemble(pattern=True, scenarios=["ssp370"]).values[0, :, 0]
    assert np.std(emulated - truth) < 0.4 * np.std(truth - [forced("ssp370", model) for model in MODELS])


def test_other_files_are_refused(tmp_path):
    xr.load_dataset(STORED).assign_attrs(climbrief_emulator_format=99).to_netcdf(tmp_path / "later.nc")
    (tmp_path / "text.nc").write_text("not NetCDF")
    for name, message in (("later.nc", "format 99"), ("text.nc", "cannot be read")):
        with pytest.raises(InputError, match=message):
            weights.load(tmp_path / name)
