"""Total rise against AR6's, floods against known tails, and what they cost. Needs CLIMBRIEF_DATA."""

import os
import resource
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
import yaml
from scipy.signal import lfilter

from climbrief.config.study import Statistics
from climbrief.errors import InputError
from climbrief.layout import PIPELINE, SNAKEFILE
from climbrief.sea_level.component_files import read_components
from climbrief.sea_level.components import load_components
from climbrief.sea_level.floods.tables import Coast
from climbrief.stats.calibration import PROBABILITIES
from climbrief.stats.components import WARMING_CORRELATION, total
from climbrief.stats.quantiles import read_off
from climbrief.synthetic.gauges import Gauge, hourly
from climbrief.tables import read_table

WORKBOOKS = {"New York": "psmsl_id_12", "global": "global"}
CENTRES = {"2050": 2050, "2081-2099": 2090, "2100": 2100, "2150": 2150}
NAME = "new-york-sea-level"
# The kind of record, its years, and how many gauges.
GAUGES = [("hourly", 20, 100), ("daily", 20, 200), ("daily", 80, 200), ("tide and surge", 50, 200)]
GAUGES += [("annual", n_years, 300) for n_years in (20, 50, 100)]


def published(workbook: Path, sheet: str) -> xr.DataArray:
    rows = pd.read_excel(workbook, sheet).query("confidence == 'medium'")
    long = rows.assign(quantile=rows["quantile"] / 100).melt(["scenario", "quantile"], [*CENTRES.values()], "horizon")
    return long.astype({"horizon": str}).set_index(["horizon", "scenario", "quantile"])["value"].to_xarray()


def example(**settings: object) -> dict:
    study = yaml.safe_load((PIPELINE / f"config/examples/{NAME}.yaml").read_text())["studies"][NAME] | settings
    return {key: value for key, value in study.items() if value is not None}


def cpu_seconds(folder: Path, study: dict, target: str, *options: str) -> float:
    (folder / "config.yaml").write_text(yaml.safe_dump({"studies": {NAME: study}}))
    command = [sys.executable, "-m", "snakemake", f"results/{NAME}/{target}", "-s", SNAKEFILE, "-c1"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*command, "--configfile=config.yaml", *options], cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def example_against(folder: Path, workbook: Path) -> None:
    cpu_seconds(folder, example(horizons=list(CENTRES), planning={}), "results.nc")
    table, floods = (read_table(folder / f"results/{NAME}/tables/{name}.csv") for name in ("contributions", "floods"))
    for row in floods.query("scenario == 'ssp245' and return_period == 100").itertuples():
        print(f"100-year flood, {row.horizon}: x{row.factor:.1f} ({row.factor_lower:.1f} to {row.factor_upper:.0f})")
    variants = read_table(folder / f"results/{NAME}/tables/sensitivity.csv")
    for name, sheet, rows in [
        ("total", "Total", table.query("component == 'total'")),
        ("without records", "Total", variants.query("variant == 'without_observations'")),
        ("sterodynamic", "Sterodynamic", table.query("component == 'sterodynamic'")),
    ]:
        theirs = published(workbook, sheet)
        for row in rows.itertuples():
            low, middle, high = theirs.sel(horizon=str(CENTRES[row.horizon]), scenario=row.scenario).values[::2]
            print(
                f"{name} {row.horizon} {row.scenario}: {row.median:.2f} ({row.lower:.2f} to {row.upper:.2f}), "
                f"AR6 {middle:.2f} ({low:.2f} to {high:.2f}), median {100 * (row.median - middle):+.1f} cm, "
                f"upper end {100 * (row.upper - high):+.1f} cm, width x{(row.upper - row.lower) / (high - low):.2f}"
            )


def dependence_alone(place: str, workbook: Path) -> None:
    """With AR6's own sterodynamic term, any difference from its totals comes from how the terms are joined."""
    ocean = read_off(published(workbook, "Sterodynamic"), PROBABILITIES.tolist(), dim="quantile")
    horizons = [(year, year) for year in CENTRES.values()]
    scenarios = list(ocean["scenario"].values)
    terms = load_components(read_components(workbook)[0], scenarios=scenarios, baseline=None, horizons=horizons)
    theirs = published(workbook, "Total").values[..., ::2]
    for correlation in (0.0, WARMING_CORRELATION):
        summed = total(ocean, terms.over(horizons).terms, warming_correlation=correlation)
        ours = read_off(summed, [0.05, 0.5, 0.95]).values
        ratio = np.ptp(ours, axis=-1) / np.ptp(theirs, axis=-1)
        print(
            f"{place}, AR6's sterodynamic term, correlation {correlation}: width x{ratio.min():.2f} to "
            f"x{ratio.max():.2f}, medians within {100 * abs(ours - theirs)[..., 1].max():.1f} cm"
        )


def tide_and_surge(n_years: int, rng: np.random.Generator) -> pd.Series:
    """Daily maxima whose tail is no Pareto: spring tides, weather that lasts for days, and storms in winter."""
    day = np.arange(round(365.25 * n_years))
    tide = 0.2 * np.cos(2 * np.pi * day / 14.765) + 0.08 * np.cos(2 * np.pi * day / 27.555)
    storms = rng.exponential(0.2, day.size) * (rng.random(day.size) < 0.04 * (1 + np.cos(2 * np.pi * day / 365.25)))
    return pd.Series(2 + tide + lfilter([1], [1, -0.5], storms + rng.normal(0, 0.06, day.size)), name="level")


def made_up(kind: str, n_years: int, rng: np.random.Generator) -> tuple[pd.Series, float]:
    """A record, and its true 100-year level."""
    if kind == "tide and surge":
        levels = tide_and_surge(n_years, rng)
        return levels.set_axis(pd.date_range(end="2020-12-31", periods=len(levels), name="date")), simulated_level()
    gauge = Gauge(rng.uniform(-0.2, 0.3))
    levels = gauge.annual(n_years, rng) if kind == "annual" else gauge.daily(n_years, rng)
    return hourly(levels) if kind == "hourly" else levels, gauge.level(100)


@cache
def simulated_level() -> float:
    years = tide_and_surge(40_000, np.random.default_rng(1)).to_numpy().reshape(-1, 1461).max(axis=1)
    return float(np.quantile(years, np.exp(-4 / 100)))


def flood_coverage(folder: Path) -> None:
    """From the file on, so that the screen for faults is part of the test."""
    settings = Statistics(variable="sea_level", horizons=2100, floods={"path": folder / "gauge.csv", "units": "m"})
    for kind, n_years, n_gauges in GAUGES:
        rng, sides, screened = np.random.default_rng(0), [], 0
        for _ in range(n_gauges):
            levels, truth = made_up(kind, n_years, rng)
            levels.round(3).to_csv(folder / "gauge.csv")
            try:
                coast = Coast(settings)
            except InputError:
                screened += 1
                continue
            found, screened = coast.today()["return_levels"].sel(return_period=100), screened + bool(coast.notes)
            sides.append(int(truth > found["upper"]) - int(truth < found["lower"]))
        print(
            f"{kind}, {n_years} years, {n_gauges} gauges: held {np.mean(np.equal(sides, 0)):.1%}, truth above it "
            f"{np.mean(np.equal(sides, 1)):.1%}, false alarms of the screen {screened}"
        )


def added_time(folder: Path) -> None:
    """Of the jobs that floods, a design life, 2150 and a surveyed rate touch, beside the same study without them."""
    hours = hourly(Gauge().daily(100, np.random.default_rng(0)))
    parts = [hours.index.year, hours.index.month, hours.index.day, hours.index.hour, (1000 * hours).round().astype(int)]
    pd.DataFrame(np.column_stack(parts)).to_csv(folder / "h000a.csv", header=False, index=False)
    late = {"horizons": [2050, 2150], "planning": {"life": [2030, 2105]}, "land_motion": "1.5 mm/yr"}
    studies = {
        "none of them": example(floods=None, planning={}),
        "the example": example(),
        "all, with 100 years of hours": example(**late, floods={"path": "h000a.csv", "levels": {"quay": 3.6}}),
    }
    cpu_seconds(folder, studies["none of them"], "brief.pdf")
    rounds = [
        [cpu_seconds(folder, each, "brief.pdf", "--forcerun=analyse") for each in studies.values()] for _ in range(3)
    ]
    for name, seconds in zip(studies, least := np.min(rounds, axis=0), strict=True):
        print(f"CPU time with {name}: {seconds:.1f} s ({seconds - least[0]:+.1f})")


def main() -> None:
    data = Path(os.environ["CLIMBRIEF_DATA"], "ar6-sea-level")
    paths = {place: data / f"ipcc_ar6_sea_level_projection_{name}.xlsx" for place, name in WORKBOOKS.items()}
    with tempfile.TemporaryDirectory() as folder:
        example_against(Path(folder), paths["New York"])
        for place, workbook in paths.items():
            dependence_alone(place, workbook)
        flood_coverage(Path(folder))
        added_time(Path(folder))


if __name__ == "__main__":
    main()
