"""From archive to ensemble.nc through Snakemake, beside CDO and xarray on the same files.

    python benchmarks/ingest.py [--gigabytes 10] [CASE ...]

Times are the CPU seconds of whole processes and their children. The peers stop at annual means.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import xarray as xr
from archives import Layout, write_archive

from climbrief.facts.regions import AR6_REGIONS
from climbrief.layout import SNAKEFILE

# On cell edges of every layout, so that whole cells and fractional overlap select the same area.
BOX = {"lat": [22.5, 45], "lon": [225, 270]}
LAND_REGIONS = [{"ar6": acronym} for acronym in list(AR6_REGIONS)[:46]]
CASES: dict[str, tuple[Layout, list[Any]]] = {
    "box": (Layout(), [BOX]),
    "globe": (Layout(), ["global"]),
    "file-per-year": (Layout(256, 512, years_per_file=1), [BOX]),
    "4-MB-chunks": (Layout(steps_per_chunk=19), [BOX]),
    "ocean": (Layout(288, 360, ocean=True), [BOX]),
    "unshuffled": (Layout(shuffle=False), [BOX]),
    "46-regions": (Layout(), LAND_REGIONS),
}
BASELINE = slice(1995 - 1850, 2015 - 1850)
MEMBERS = 3

XARRAY = """
import json, sys
from pathlib import Path
import numpy as np, xarray as xr

region, mode, target, *folders = json.loads(sys.argv[1]), *sys.argv[2:]
series = []
for paths in (sorted(Path(folder).glob("*.nc")) for folder in folders):
    if mode == "dask":
        alike = dict(data_vars="minimal", coords="minimal", compat="override", join="override")
        files = [xr.open_mfdataset(paths, chunks={"time": 228}, combine="nested", concat_dim="time", **alike)]
    else:
        files = map(xr.open_dataset, paths)
    for file in files:
        tas = file.tas if region == "global" else file.tas.sel({key: slice(*edges) for key, edges in region.items()})
        # One thread takes the least CPU.
        mean = tas.weighted(np.cos(np.radians(tas.lat))).mean(["lat", "lon"]).compute(scheduler="synchronous")
        days = mean.time.dt.days_in_month
        series.append((mean * days).coarsen(time=12).sum().values / days.coarsen(time=12).sum().values)
        file.close()
np.save(target, np.concatenate(series))
"""


@dataclass
class Cost:
    seconds: float = 0
    megabytes: float = 0
    """The peak of the largest process."""
    way: str = ""

    def run(self, *command: object, folder: Path) -> None:
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        # A child's peak memory starts from its parent's, so a small process does the measuring.
        measure = (
            "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:], stdout=sys.stderr);"
            "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
            "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024); sys.exit(code)"
        )
        arguments = [sys.executable, "-c", measure, *map(str, command)]
        done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        seconds, megabytes = map(float, done.stdout.split())
        self.seconds, self.megabytes = self.seconds + seconds, max(self.megabytes, megabytes)


def warm(*folders: Path) -> None:
    """Bring files into the page cache, so that no contender pays for the disk."""
    for path in (path for folder in folders for path in folder.rglob("*.nc")):
        with path.open("rb") as stream:
            while stream.read(2**20):
                pass


def snakemake(folder: Path, variable: str, regions: list[Any]) -> Cost:
    study = {"variable": variable, "source": {"archive": "archive"}, "horizons": [2050]}
    studies = {f"s{number}": study | {"region": region} for number, region in enumerate(regions)}
    (folder / "config.json").write_text(json.dumps({"studies": studies}))
    targets = [f"results/{name}/ensemble.nc" for name in studies]
    cost = Cost()
    options = ["-s", SNAKEFILE, "--cores", "2", "--configfile", "config.json"]
    warm(folder)
    cost.run(sys.executable, "-m", "snakemake", *targets, *options, folder=folder)
    return cost


def our_anomalies(folder: Path, regions: int) -> np.ndarray:
    """By region, run and year."""
    cubes = [xr.load_dataset(folder / f"results/s{number}/ensemble.nc").anomaly[0] for number in range(regions)]
    return np.array([cube.sel(year=slice(1850, 2100)).values.reshape(-1, 251) for cube in cubes])


def run_folders(folder: Path) -> list[Path]:
    """By model and member: the history, then the scenario."""
    return sorted(folder.glob("archive/*/*/*/*/*/*/*/*/v*"), key=lambda path: (path.parts[-7], path.parts[-5], path))


def write_region_weights(path: Path, layout: Layout) -> None:
    """A level for each region: CDO multiplies a field by all of them in one pass, its quickest way."""
    lat, lon = layout.edges()
    south, west = np.meshgrid(np.sin(np.radians(lat[:-1])), (lon[:-1] + 180) % 360 - 180, indexing="ij")
    cells = shapely.box(west, south, west + 360 / layout.columns, np.sin(np.radians(lat[1:]))[:, None])
    levels = []
    for region in LAND_REGIONS:
        shape = shapely.MultiPolygon([shapely.Polygon(ring) for ring in AR6_REGIONS[region["ar6"]].outlines])
        shape = shapely.transform(shape.segmentize(0.1), lambda xy: np.c_[xy[:, 0], np.sin(np.radians(xy[:, 1]))])
        near, areas = shapely.intersects(shape.envelope, cells), np.zeros(cells.shape)
        areas[near] = shapely.area(shapely.intersection(cells[near], shape))
        levels.append(areas / areas.sum())
    centres = {
        name: (name, (edges[1:] + edges[:-1]) / 2, {"units": units})
        for name, edges, units in (("lat", lat, "degrees_north"), ("lon", lon, "degrees_east"))
    }
    xr.Dataset({"weight": (("lev", "lat", "lon"), levels)}, centres | {"lev": np.arange(46.0)}).to_netcdf(path)


def cdo(folder: Path, layout: Layout, regions: list[Any], *, exact: bool = False) -> tuple[Cost, np.ndarray]:
    """CDO keeps means in single precision unless `exact`, which is slower and so does only the first run."""
    cost, series = Cost(), []
    if regions == LAND_REGIONS:
        write_region_weights(folder / "weights.nc", layout)
    for run in run_folders(folder)[: 2 if exact else None]:
        files = sorted(run.glob("*.nc"))
        source = ["-cat", "[", *files, "]"] if len(files) > 1 else files
        if regions == LAND_REGIONS:
            steps = ["-fldsum", "-expr,mean=tas*weight", "-merge", "[", *source, "weights.nc", "]"]
        elif regions == [BOX]:
            steps = ["-fldmean", f"-sellonlatbox,{','.join(map(str, BOX['lon'] + BOX['lat']))}", *source]
        else:
            steps = ["-fldmean", *source]
        warm(run)
        cost.run("cdo", *["--double"] * exact, "-s", "-O", "-b", "F64", "-yearmonmean", *steps, "cdo.nc", folder=folder)
        with xr.open_dataset(folder / "cdo.nc", decode_times=False) as result:
            means = next(values for name, values in result.data_vars.items() if not str(name).endswith("bnds"))
            series.append(means.values.reshape(-1, len(regions)))
    return cost, np.concatenate(series).T.reshape(len(regions), -1, 251)


def xarray(folder: Path, region: Any) -> tuple[Cost, np.ndarray]:
    """With dask or without, whichever is quicker."""
    costs = {"plain": Cost(), "dask": Cost()}
    for mode, cost in costs.items():
        warm(folder)
        cost.run(sys.executable, "-c", XARRAY, json.dumps(region), mode, mode, *run_folders(folder), folder=folder)
    quicker = min(costs, key=lambda mode: costs[mode].seconds)
    costs[quicker].way = ", with dask" * (quicker == "dask")
    return costs[quicker], np.load(folder / f"{quicker}.npy").reshape(1, -1, 251)


def compare(name: str, gigabytes: float) -> str:
    layout, regions = CASES[name]
    runs = max(round(gigabytes * 1e9 / layout.run_bytes), 1)
    members = min(MEMBERS, runs)
    models = round(runs / members)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_archive(folder / "archive", layout, models=models, members=members)
        ours = snakemake(folder, layout.variable, regions)
        peers = [cdo(folder, layout, regions)]
        if len(regions) == 1 and layout.shuffle and not layout.ocean:
            peers.append(xarray(folder, regions[0]))
        anomalies = our_anomalies(folder, len(regions))
        in_double = [means for _, means in [cdo(folder, layout, regions, exact=True), *peers[1:]]]

    def distance(means: np.ndarray) -> float:
        return abs(means - means[..., BASELINE].mean(-1, keepdims=True) - anomalies[:, : means.shape[1]]).max()

    exactly = max(map(distance, in_double))
    assert exactly < 1e-5, f"{name}: the results differ by {exactly:.1e} K"
    apart = f"{distance(peers[0][1]):.1e}; {exactly:.0e}"
    times = [f"{cost.seconds:.1f} ({cost.seconds / ours.seconds:.1f}x{cost.way})" for cost, _ in peers] + ["not run"]
    size = models * members * layout.run_bytes / 1e9
    return f"| {name} | {size:.1f} | {ours.seconds:.1f} | {' | '.join(times[:2])} | {ours.megabytes:.0f} | {apart} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--gigabytes", type=float, default=10, help="inflated size of each case")
    arguments = parser.parse_args()
    print("Apart: from CDO as timed; then from the peers in double precision.")
    print("| Case | GB | climbrief, s | CDO, s | xarray, s | Peak, MB | Apart, K |\n|---|---|---|---|---|---|---|")
    for name in arguments.cases or CASES:
        print(compare(name, arguments.gigabytes), flush=True)


if __name__ == "__main__":
    main()
