"""`climbrief init`: a config to start from."""

import json
import re
from pathlib import Path
from string import Template

from climbrief.config.schema import schema
from climbrief.errors import InputError
from climbrief.layout import CONFIG, PIPELINE
from climbrief.storage.files import write_text

_FOR_A_PLACE = PIPELINE / "config/place.yaml.in"
_SCHEMA = "climbrief.schema.json"


def init(path: Path, at: str | None = None) -> None:
    """Write the demo; or, for a latitude and longitude, a study of the IPCC's region there."""
    text = (PIPELINE / CONFIG).read_text(encoding="utf-8") if at is None else _study_at(at)
    if path.exists():
        raise InputError(f"'{path}' exists already. Move it away, or name another file.")
    try:
        write_text(path.with_name(_SCHEMA), schema_text())
        write_text(path, f"# yaml-language-server: $schema={_SCHEMA}\n{text}")
    except OSError as failure:
        blocking = next((parent for parent in path.parents if parent.is_file()), None)
        cause = f"'{blocking}' is a file, not a folder" if blocking else failure.strerror
        raise InputError(f"'{path}' cannot be written: {cause}. Name another file: climbrief init my.yaml") from None
    print(text.splitlines()[0].removeprefix("# "))
    print(f"Wrote {path}.", flush=True)


def schema_text() -> str:
    return json.dumps(schema(), indent=1) + "\n"


def _study_at(typed: str) -> str:
    from climbrief.config.archive import Point, Position, region_label
    from climbrief.facts.regions import AR6_REGIONS, AR6_SETS, reference_region_at

    parts = re.findall(r"[-+]?[\d.]+\s*°?\s*[NSEW]?|[^\s,;()]+", typed.upper().replace("−", "-"))
    if len(parts) == 2 and (parts[0].strip()[-1] in "EW" or parts[1].strip()[-1] in "NS"):
        parts.reverse()
    try:
        position = Position.model_validate(dict(zip(("lat", "lon"), parts, strict=True)))
    except ValueError:
        raise InputError(
            f"--at '{typed}' is not a place. Give the latitude (-90 to 90) and then the longitude, in decimal degrees: "
            "--at 47.6,-122.3, or --at 47.6N,122.3W."
        ) from None
    acronym = reference_region_at(position.lat, position.lon)
    region = AR6_REGIONS[acronym]
    return Template(_FOR_A_PLACE.read_text(encoding="utf-8")).substitute(
        position=region_label(Point(point=position)),
        name=region.name,
        study=re.sub(r"\W+", "-", region.name.lower()),
        acronym=acronym,
        mapped="land" if acronym in AR6_SETS["land"] else "ocean",
    )
