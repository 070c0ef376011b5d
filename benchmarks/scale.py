"""From archive to briefs at the usual size and at ten times that, in runs and in studies."""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from archives import Layout, write_archive
from ingest import Cost

from climbrief.layout import SNAKEFILE

SCENARIOS = ("ssp119", "ssp126", "ssp245", "ssp370", "ssp585")
# Models, members, studies.
SIZES = [(5, 8, 1), (50, 8, 1), (5, 1, 5), (5, 1, 50)]


def measure(models: int, members: int, studies: int) -> str:
    study = {"variable": "tas", "source": {"archive": "archive"}, "horizons": [2050, [2081, 2100]]}
    boxes = [{"lat": [2 * number - 60, 2 * number - 30], "lon": [0, 90]} for number in range(studies)]
    config = {"studies": {f"s{number}": study | {"region": box} for number, box in enumerate(boxes)}}
    command = [sys.executable, "-m", "snakemake", "-s", SNAKEFILE, "--cores", "2", "--configfile", "config.json"]
    with TemporaryDirectory() as scratch:
        folder, layout = Path(scratch), Layout(6, 8, steps_per_chunk=132, years_per_file=11)
        write_archive(folder / "archive", layout, models=models, members=members, scenarios=SCENARIOS)
        files = sum(1 for _ in folder.rglob("*.nc"))
        (folder / "config.json").write_text(json.dumps(config))
        build = Cost()
        build.run(*command, folder=folder)
        start = time.perf_counter()
        Cost().run(*command, folder=folder)
        idle = time.perf_counter() - start
    runs = models * members * len(SCENARIOS)
    costs = f"{build.seconds:.0f} | {build.seconds / studies:.2f} | {build.megabytes:.0f} | {idle:.1f}"
    return f"| {models} | {runs:,} | {files:,} | {studies} | {costs} |"


def main() -> None:
    print("| Models | Runs | Files | Studies | Build, s of CPU | For each study | Peak, MB | Nothing to do, s |")
    print("|---" * 8 + "|")
    for size in SIZES:
        print(measure(*size), flush=True)


if __name__ == "__main__":
    main()
