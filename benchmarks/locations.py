"""CPU time for many locations, beside release 0.1.0, which took them one at a time.

Usage: python benchmarks/locations.py [LOCATIONS], in a clone that has the history. It takes a few minutes.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import xarray as xr
from known_ensembles import BASELINE, LAST_SHARED, Design

from climbrief.stats.calibration import calibrate
from climbrief.stats.entropy import entropy
from climbrief.stats.response import estimate_response
from climbrief.stats.validation import validate

RELEASE = "c289b59"
HORIZONS = [(2041, 2060), (2081, 2100)]
# The release's time is in proportion to the locations, so it is given this many and scaled.
SAMPLE = 50


def cells(n: int, design: Design, n_scenarios: int = 3) -> xr.DataArray:
    """Runs from 1950 to 2100. Each location has its own sensitivity and weather, and scenarios share their history."""
    runs = design.draw(0)[0].sel(year=slice(1950, 2100)).isel(scenario=slice(n_scenarios))
    random = np.random.default_rng(0)
    values = random.normal(0, 0.3, (n, *runs.shape))
    history = runs["year"].values <= LAST_SHARED
    values[..., history] = values[:, :1][..., history]
    values += runs.values * random.uniform(0.5, 2, (n, 1, 1, 1, 1))
    found = xr.DataArray(values, {"location": np.arange(n), **runs.coords}, ("location", *runs.dims))
    return found - found.sel(year=slice(*BASELINE)).mean("year")


def with_gaps(runs: xr.DataArray) -> xr.DataArray:
    """At each location, a tenth of the models are absent, and another tenth start at a year of their own."""
    random, shape = np.random.default_rng(1), (runs.sizes["location"], runs.sizes["model"])
    start = np.choose(random.choice(3, shape, p=[0.8, 0.1, 0.1]), [0, 9999, random.integers(1950, 1990, shape)])
    return runs.where(runs["year"] >= xr.DataArray(start, dims=("location", "model")))


ENSEMBLES: dict[str, Callable[[int], xr.DataArray]] = {
    "1 member": lambda n: cells(n, Design()),
    "3 members": lambda n: cells(n, Design(members=(3,))),
    "own gaps": lambda n: with_gaps(cells(n, Design())),
}


def statistics(runs: xr.DataArray) -> dict[str, Callable[[], object]]:
    observed = runs.isel(scenario=0, model=slice(5)).mean(["model", "member"]).sel(year=slice(None, 2024))
    observed, response = observed.drop_vars("scenario"), estimate_response(runs, HORIZONS, baseline=BASELINE)
    return {
        "calibrate": lambda: calibrate(runs, HORIZONS, observed=observed, baseline=BASELINE),
        "validate": lambda: validate(runs, HORIZONS, observed=observed, baseline=BASELINE),
        "estimate_response": lambda: estimate_response(runs, HORIZONS, baseline=BASELINE),
        "entropy": lambda: entropy(response),
    }


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def timed(n: int) -> dict[str, float]:
    found = {}
    for ensemble, make in ENSEMBLES.items():
        found |= {f"{name}, {ensemble}": seconds(work, 2) for name, work in statistics(make(n)).items()}
    alone = statistics(ENSEMBLES["1 member"](1).squeeze("location", drop=True))
    return found | {f"{name}, one study": seconds(work, 10) for name, work in alone.items()}


def timed_in_release() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        source = subprocess.check_output(
            ["git", "archive", RELEASE, "src", "benchmarks"], cwd=Path(__file__).parents[1]
        )
        subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
        command = [sys.executable, shutil.copy(__file__, f"{folder}/benchmarks"), "sample"]
        return dict(json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": f"{folder}/src"})))


def megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(n: int) -> None:
    print(f"CPU seconds for {n} locations of 20 models, 3 scenarios and 2 horizons: 0.1.0 (from {SAMPLE}), now, ratio")
    before, now = timed_in_release(), timed(n)
    for name, taken in now.items():
        then = before[name] * (1 if "one study" in name else n / SAMPLE)
        print(f"  {name:30}{then:9.4f}{taken:9.4f}{then / taken:7.1f}")
    print(f"Peak MB beyond the input, results included: {n // 4} locations, {n}")
    few, many = (statistics(ENSEMBLES["1 member"](size)) for size in (n // 4, n))
    for name in many:
        print(f"  {name:30}{megabytes(few[name]):9.0f}{megabytes(many[name]):9.0f}")


if __name__ == "__main__":
    if sys.argv[1:] == ["sample"]:
        print(json.dumps(timed(SAMPLE)))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 1000)
