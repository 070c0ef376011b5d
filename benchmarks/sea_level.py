"""Total sea-level rise against AR6's published totals. Needs CLIMBRIEF_DATA."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.layout import PIPELINE, SNAKEFILE
from climbrief.sea_level.component_files import read_components
from climbrief.sea_level.components import load_components
from climbrief.stats.calibration import PROBABILITIES
from climbrief.stats.components import WARMING_CORRELATION, total
from climbrief.stats.quantiles import read_off
from climbrief.tables import read_table

WORKBOOKS = {"New York": "psmsl_id_12", "global": "global"}
CENTRES = {"2041-2059": 2050, "2081-2099": 2090}


def published(workbook: Path, sheet: str) -> xr.DataArray:
    rows = pd.read_excel(workbook, sheet).query("confidence == 'medium'")
    long = rows.assign(quantile=rows["quantile"] / 100).melt(["scenario", "quantile"], [*CENTRES.values()], "horizon")
    return long.astype({"horizon": str}).set_index(["horizon", "scenario", "quantile"])["value"].to_xarray()


def example_against(workbook: Path) -> None:
    target = "results/new-york-sea-level/tables/contributions.csv"
    config = PIPELINE / "config/examples/new-york-sea-level.yaml"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snakemake", target, "-s", SNAKEFILE, "--cores", "2", "--configfile", config]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        table = read_table(Path(folder, target))
    for component in ("total", "sterodynamic"):
        theirs = published(workbook, component.title())
        for row in table[table["component"] == component].itertuples():
            low, middle, high = theirs.sel(horizon=str(CENTRES[row.horizon]), scenario=row.scenario).values[::2]
            print(
                f"{component} {row.horizon} {row.scenario}: {row.median:.2f} ({row.lower:.2f} to {row.upper:.2f}), "
                f"AR6 {middle:.2f} ({low:.2f} to {high:.2f}), median {100 * (row.median - middle):+.1f} cm, "
                f"width x{(row.upper - row.lower) / (high - low):.2f}"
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


def main() -> None:
    folder = Path(os.environ["CLIMBRIEF_DATA"], "ar6-sea-level")
    paths = {place: folder / f"ipcc_ar6_sea_level_projection_{name}.xlsx" for place, name in WORKBOOKS.items()}
    example_against(paths["New York"])
    for place, workbook in paths.items():
        dependence_alone(place, workbook)


if __name__ == "__main__":
    main()
