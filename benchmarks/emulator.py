"""The emulator's skill, coverage and cost. Needs CLIMBRIEF_DATA and the `emulator` extra.

For each scenario the whole workflow runs on a study that leaves the scenario out and emulates it. Training, the choice
of method and the conformal spread thus never see it. The emulated runs are then scored against the real ones.

    python benchmarks/emulator.py [new-york] [thermosteric] [gridded]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
import yaml

from climbrief.layout import PIPELINE, SNAKEFILE


def example(name):
    (study,) = yaml.safe_load((PIPELINE / "config" / "examples" / name).read_text())["studies"].values()
    return study


def new_york():
    """Driven by the temperature in the same file, which 19 models have under all three scenarios."""
    study = example("new-york-emulated.yaml")
    file = Path(os.environ["CLIMBRIEF_DATA"]) / "cmip6-new-york" / "ds_CMIP6_NY.nc"
    whole = xr.load_dataset(file).to_dataarray().notnull().any("time").all(["variable", "scenario"])
    study["scenarios"] = ["ssp126", "ssp245", "ssp585"]
    study["models"] = whole["model"].values[whole].tolist()
    study["emulator"]["drivers"] = {"series": str(file), "variable": "GSAT", "units": "K"}
    return study


def thermosteric():
    """Global thermosteric rise under four scenarios. No choice in the emulator's design was made on these data."""
    files = Path(os.environ["CLIMBRIEF_DATA"]) / "cmip6-zostoga" / "*.nc"
    source = {"series": str(files), "file_name": "zostoga_{model}_{member}_{scenario}.*"}
    return example("new-york-emulated.yaml") | {"source": source, "scenarios": ["ssp126", "ssp245", "ssp370", "ssp585"]}


STUDIES = {"new-york": new_york, "thermosteric": thermosteric, "gridded": lambda: example("gridded-emulator.yaml")}


def build(folder, study, target):
    """Returns the seconds on the clock and of CPU."""
    (folder / "config.yaml").write_text(yaml.safe_dump({"studies": {"study": study}}))
    command = [sys.executable, "-m", "snakemake", f"results/study/{target}", "-s", SNAKEFILE, "--cores", "2"]
    clock, before = time.perf_counter(), os.times()
    subprocess.run([*command, "--configfile", "config.yaml"], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - clock, sum(os.times()[2:4]) - sum(before[2:4])


def skill_of(folder, study):
    build(folder, study, "tables/emulator_skill.csv")
    return pd.read_csv(folder / "results/study/tables/emulator_skill.csv")


def held_out(folder, study, scenario, truth):
    """RMSE in cm of the 2080-2099 mean, and how often the samples' 5-95% range holds that mean, and a year."""
    kept = [name for name in study["scenarios"] if name != scenario]
    study = study | {"scenarios": kept, "emulator": study["emulator"] | {"scenarios": [scenario]}}
    if made_up := study["source"].get("synthetic"):
        study["source"] = {"synthetic": made_up | {"drivers_only": [scenario]}}
    else:  # Real runs are never replaced, so the source must lack them.
        truth.drop_sel(scenario=scenario).to_series().dropna().rename("value").to_csv(folder / f"no-{scenario}.csv")
        study["source"] = {"series": f"no-{scenario}.csv", "units": "m"}
    build(folder, study, "emulated.nc")
    emulated = xr.load_dataset(folder / "results/study/emulated.nc")
    # Each model has one member, though not all under one label.
    real = truth.sel(scenario=scenario).mean("member").dropna("year", how="all").dropna("model", how="all")
    runs, real = xr.align(emulated["anomaly"].sel(scenario=scenario), real.sel(year=slice(2015, 2099)))
    assert real.sizes["model"] > 1, f"{scenario} was not emulated"
    late_runs, late_real = (each.sel(year=slice(2080, 2099)).mean("year") for each in (runs, real))

    def covered(samples, value):
        lower, upper = samples.quantile([0.05, 0.95], "member")
        return float(((lower <= value) & (value <= upper)).mean())

    return {
        "held_out": scenario,
        "method": emulated.attrs["method"],
        "n_models": real.sizes["model"],
        "rmse": 100 * float(np.sqrt(((late_runs.mean("member") - late_real) ** 2).mean())),
        "coverage": covered(late_runs, late_real),
        "yearly_coverage": covered(runs, real),
    }


def measure(name):
    study = STUDIES[name]()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        study["emulator"]["scenarios"] = study["scenarios"][:1]
        build(folder, study, "ensemble.nc")
        clock, cpu = build(folder, study, "emulator_weights.nc")
        skill = skill_of(folder, study)
        # One step leaves the networks' correction at about zero.
        linear = skill_of(folder, study | {"emulator": study["emulator"] | {"steps": 1}}).query(
            "method == 'transformer'"
        )
        skill = pd.concat([skill, linear.assign(method="linear layer alone", chosen=False)])
        truth = xr.load_dataset(folder / "results/study/ensemble.nc")["anomaly"]
        scores = pd.DataFrame([held_out(folder, study, scenario, truth) for scenario in study["scenarios"]])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"\n{name}: reading the drivers and training took {clock:.0f} s, {cpu:.0f} s of CPU, at most {peak:.2f} GB")
    print("\nemulator_skill.csv, with rmse in cm")
    print(skill.assign(rmse=100 * skill["rmse"]).round(2).to_string(index=False))
    print("\nThe scenario removed from the study, then emulated")
    print(scores.round(2).to_string(index=False))
    print(f"Overall coverage {scores['coverage'].mean():.0%}; of single years {scores['yearly_coverage'].mean():.0%}")


def main():
    for name in sys.argv[1:] or STUDIES:
        measure(name)


if __name__ == "__main__":
    main()
