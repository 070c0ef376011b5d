"""intake-esm catalogues of NetCDF files or of Zarr stores. One at a URL is fetched once, and kept."""

import csv
import gzip
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypedDict
from urllib.parse import urljoin, urlsplit

from climbrief.errors import InputError
from climbrief.sources.archive.names import Name, plain_variable, version_in
from climbrief.sources.stores.addresses import is_url, over_https
from climbrief.storage.files import atomic, sha256, write_text
from climbrief.storage.folders import CATALOGUES

_ASSETS = ("path", "zstore")
_COLUMNS = {
    "variable": ("variable_id", "variable"),
    "model": ("source_id", "model"),
    "experiment": ("experiment_id", "experiment"),
    "member": ("member_id", "variant_label", "ensemble_member"),
    "table": ("table_id", "mip_table", "frequency"),
    "grid": ("grid_label",),
    "brand": ("variable_branding_suffix", "branding_suffix"),
    "region": ("region",),
    "driver": ("driving_source_id", "driving_model_id", "driving_model"),
    "version": ("version",),
}


class Pinned(TypedDict):
    """A catalogue's description or its table, as provenance records it."""

    name: str
    url: str | None
    sha256: str


def kept_copy(url: str) -> Path:
    """Fetched only if there is none yet."""
    folder = CATALOGUES / hashlib.sha256(url.encode()).hexdigest()[:16]
    if not (folder / "copy").exists():
        _fetch(url, folder, "Check that 'archive' is the address of a catalogue, and try again.")
    return folder / "copy"


def kept() -> list[str]:
    """The URLs of the catalogues that have been fetched."""
    return sorted(copy.with_name("url").read_text(encoding="utf-8") for copy in CATALOGUES.glob("*/copy"))


def refresh(url: str) -> bool:
    """Fetch one again, and say whether it has changed. If that fails, the old one stays."""
    before = sha256(copy := kept_copy(url))
    _fetch(url, copy.parent, f"The old copy stays. Try again or, if no study uses it, delete {copy.parent}.")
    return sha256(copy) != before


def _fetch(url: str, folder: Path, remedy: str) -> None:
    from climbrief.sources.downloads import download  # A job that reads a model needs no requests.

    write_text(folder / "url", url)
    with atomic(folder / "copy") as partial:
        download(url, partial, remedy)
        with partial.open("rb") as stream:
            if stream.read(100).lstrip().startswith(b"<"):
                raise InputError(f"{url} is a web page, and not a catalogue's own JSON or CSV file. {remedy}")


@dataclass
class Catalogue:
    address: str
    """The path or URL of its JSON description, or of its table."""
    parts: dict[str, Path] = field(default_factory=dict)
    """The files that have been read, by address."""

    @cached_property
    def pinned(self) -> list[Pinned]:
        return [
            Pinned(name=_file_name(address), url=address if is_url(address) else None, sha256=sha256(file))
            for address, file in self.parts.items()
        ]

    def assets(self, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, str, Name | None]]:
        """Each one's path and version, and a store's name if the columns give it. `is_wanted` is asked of variables."""
        try:
            yield from self._assets(is_wanted)
        except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, csv.Error) as fault:
            again = " If it has been mended since it was fetched, run 'climbrief refresh'." * is_url(self.address)
            raise InputError(
                f"the archive '{self.address}' is neither a folder nor a readable intake-esm catalogue ({fault!r}). "
                f"Give a folder, the catalogue's JSON file, or a CSV with the column 'path' or 'zstore'.{again}"
            ) from None

    def _assets(self, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, str, Name | None]]:
        table, columns, rows = self._table()
        heading = [name.strip() for name in next(rows, [])]
        at = {
            role: heading.index(name)
            for role, names in (_COLUMNS | {"asset": columns}).items()
            for name in reversed(names)
            if name in heading
        }
        asset, variable = at["asset"], at.get("variable")
        for row in rows:
            if len(row) < len(heading):
                row = row + [""] * (len(heading) - len(row))
            if not (path := row[asset].strip()):
                continue
            is_netcdf = path.lower().endswith((".nc", ".nc4"))
            if not (is_netcdf or variable is None or is_wanted(row[variable])):
                continue
            path, labels = _beside(table, path), {role: row[column].strip() for role, column in at.items()}
            if is_netcdf and is_url(path):
                raise InputError(
                    f"the catalogue '{self.address}' lists '{path}'. NetCDF files must be local: download them, or "
                    "give a catalogue of Zarr stores."
                )
            is_zarr = not is_netcdf and (is_url(path) or path.endswith((".zarr", "/")) or Path(path).is_dir())
            path = path.rstrip("/") + "/" * is_zarr
            # A column of numbers with a gap is saved as floats.
            number = re.fullmatch(r"[vV]?(\d+)(?:\.0)?", labels.get("version", ""))
            version = f"v{number[1]}" if number else version_in(path.rpartition("/")[0])
            yield path, version, _name(labels) if is_zarr else None

    def _table(self) -> tuple[str, tuple[str, ...], Iterator[list[str]]]:
        """Its address, what the column of paths may be called, and its rows after a heading."""
        address = over_https(self.address) if is_url(self.address) else str(Path(self.address).absolute())
        if not _file_name(address).lower().endswith(".json"):
            return address, _ASSETS, self._rows(address)
        description = json.loads(self._file(address).read_bytes())
        column = description["assets"]["column_name"]
        if rows := description.get("catalog_dict"):
            heading = list({name: None for row in rows for name in row})
            return address, (column,), iter([heading, *([_text(row.get(name)) for name in heading] for row in rows)])
        table = _beside(address, description["catalog_file"])
        return table, (column,), self._rows(table)

    def _rows(self, address: str) -> Iterator[list[str]]:
        with (file := self._file(address)).open("rb") as stream:
            is_packed = stream.read(2) == b"\x1f\x8b"  # A server may have unpacked it, whatever its name.
        with (gzip.open if is_packed else open)(file, "rt", encoding="utf-8-sig", newline="") as text:
            yield from csv.reader(text)

    def _file(self, address: str) -> Path:
        self.parts[address] = kept_copy(address) if is_url(address) else Path(address)
        return self.parts[address]


def _text(cell: object) -> str:
    """JSON's empty cells are null or NaN."""
    return "" if cell is None or cell != cell else str(cell)


def _file_name(address: str) -> str:
    return (urlsplit(address).path if is_url(address) else address).rpartition("/")[2]


def _beside(origin: str, path: str) -> str:
    """What a path in a file at `origin` means. A catalogue on a server cannot name the reader's own files."""
    if is_url(origin):
        return over_https(path) if is_url(path) else urljoin(origin, path)
    path = path.removeprefix("file://")
    return over_https(path) if is_url(path) else os.path.join(origin.rpartition("/")[0] or "/", path)  # noqa: PTH118


def _name(labels: dict[str, str]) -> Name | None:
    """None if the store must be opened to know, as a regional model's must."""
    variable, *run = (labels.get(role, "") for role in ("variable", "model", "experiment", "member"))
    if not (variable and all(run)) or labels.get("driver"):
        return None
    table, brand = labels.get("table", ""), labels.get("brand", "")
    plain = plain_variable(variable, table, brand, labels.get("region", "") if brand else "")
    return Name(plain, run[0], run[1], run[2], table, labels.get("grid", ""))
