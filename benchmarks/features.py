"""Maps, warming levels, floods, indices and joint briefs through each interface, on a small input and a large one.

Times are seconds on the clock, on two cores, for the step that is the feature's own. The last column is the rest of
the study, through the command.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import numpy as np
from archives import Layout, write_archive
from interfaces import COMMANDS, SIZES, command, seconds

from climbrief.analysis import study_results
from climbrief.analysis.evidence import load_evidence
from climbrief.analysis.map_parts import part_results
from climbrief.config.loading import validate
from climbrief.config.study import Study
from climbrief.ensemble.assembly import assemble
from climbrief.layout import CONFIG
from climbrief.sources.archive.ingest import read_archive
from climbrief.sources.archive.passes import request_of
from climbrief.synthetic.gauges import Gauge, hourly


def stored(results: Path) -> dict[str, Path]:
    """What the commands have left for the statistics of the study `a`, by role."""
    work = results / ".work/a"
    files = {file.stem: file for file in (*work.glob("*.json"), *results.glob("a/*ensemble.nc"))}
    if (globe := results / "a/global_temperature.nc").exists():
        files["global"] = globe
    return files | {"runs": work / "ledger.json", "map_records": work / "map_observations.nc"}


def statistics(study: Study, results: Path) -> object:
    return study_results(load_evidence(stored(results), is_global=False), study)


def map_statistics(study: Study, results: Path) -> object:
    return part_results(stored(results), study)


def index(study: Study, results: Path) -> object:
    return assemble(read_archive(study.source.archive, request_of(study.feeds()["runs"])), study)


@dataclass
class Feature:
    name: str
    study: dict[str, object]
    before: list[str]
    target: str
    library: Callable[[Study, Path], object] | None
    config: dict[str, object] = field(default_factory=dict)


def features(inputs: Path, size: str) -> Iterator[Feature]:
    synthetic, scenarios, horizons = SIZES[size]
    large, asked = size == "large", {"scenarios": scenarios, "horizons": horizons}
    study = asked | {"variable": "tas", "source": {"synthetic": synthetic}, "region": {"lat": [30, 70], "lon": [0, 60]}}

    mapped = study | {"map": {"grid": 2 if large else 10}}
    yield Feature("Map", mapped, ["a/results.nc", "a/map_ensemble.nc"], "a/map.nc", map_statistics)

    levels = study | {"warming_levels": [1.5, 2, 3, 4] if large else [2]}
    yield Feature("Warming levels", levels, ["a/ensemble.nc", "a/global_temperature.nc"], "a/results.nc", statistics)

    days = Gauge().daily(100 if large else 30, np.random.default_rng(3))
    (hourly(days) if large else days).round(3).to_csv(inputs / "gauge.csv")
    coast = study | {"variable": "sea_level", "source": {"synthetic": synthetic | {"components": True}}}
    coast |= {"floods": {"path": str(inputs / "gauge.csv"), "units": "m"}, "planning": {"life": [2030, 2095]}}
    yield Feature("Floods", coast, ["a/ensemble.nc"], "a/results.nc", statistics)

    layout = Layout(*(36, 72) if large else (6, 12), steps_per_chunk=30, daily="tasmax", first_year=1980)
    write_archive(inputs / "days", layout, models=synthetic["models"], scenarios=tuple(scenarios))
    hot = study | {"variable": "hot_days", "source": {"archive": str(inputs / "days")}}
    yield Feature("Hot days", hot, [], "a/ensemble.nc", index)

    regions = ["NEU", "MED", "SAS", "EAU", "NWS", "WAF", "ESB"][: 7 if large else 1]
    atlas = asked | {"variable": "tas", "source": "atlas", "region": {"ar6": "CAR"}}
    others = {region.lower(): atlas | {"region": {"ar6": region}} for region in regions}
    joint = {"studies": {"a": atlas} | others, "briefs": {"all": {"studies": ["a", *others]}}}
    yield Feature(
        "Joint brief", atlas, [f"{name}/brief.pdf" for name in joint["studies"]], "all/brief.pdf", None, joint
    )


def measure(feature: Feature, folder: Path) -> list[float | None]:
    config, start = {"studies": {"a": feature.study}} | feature.config, folder / "start"
    (start / CONFIG).parent.mkdir(parents=True)
    (start / CONFIG).write_text(json.dumps(config))
    if feature.before:
        command(start, *COMMANDS["climbrief"], *(f"results/{file}" for file in feature.before))
    times = [
        command(copytree(start, folder / name), *words, f"results/{feature.target}") for name, words in COMMANDS.items()
    ]
    study, last = validate(config).studies["a"], folder / "climbrief"
    in_library = feature.library and seconds(partial(feature.library, study, last / "results"))
    return [*times, in_library, command(last, *COMMANDS["climbrief"])]


def main() -> None:
    print(f"| Feature | Size | {' | '.join(COMMANDS)} | Library | Then to the brief |\n" + "|---" * 6 + "|")
    for size in SIZES:
        with TemporaryDirectory() as scratch:
            for feature in features(Path(scratch), size):
                times = measure(feature, Path(scratch, feature.name))
                cells = " | ".join("" if each is None else f"{each:.1f}" for each in times)
                print(f"| {feature.name} | {size} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
