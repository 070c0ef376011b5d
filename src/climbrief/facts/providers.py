"""The particulars of published files, recognised by their content."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Provider:
    signature: str = ""
    """A pattern in the file's first lines, with cells parted by one space; or in a NetCDF file's attributes."""
    file_name: str = ""
    """A pattern in the file's name, where several products share a layout."""
    name: str | None = None
    variable: str | None = None
    units: str | None = None
    instrument: str | None = None
    citation: str | None = None
    header: list[str] = field(default_factory=list)
    """Names for the columns of a table that has none."""
    packed: dict[str, int] = field(default_factory=dict)
    """The fixed-width fields that run together in the first column, with their widths."""
    values: list[str] = field(default_factory=list)
    """The column to read by default. Several that match are pieces of one record, averaged where they overlap."""
    missing: list[str] = field(default_factory=list)
    incomplete: dict[str, str] = field(default_factory=dict)
    """Columns, and the flag in each that marks a part year."""
    relative_to: tuple[int, int] | None = None
    last_year: int | None = None
    """The last year that is known to be whole."""


_PROVIDERS = [
    Provider(**entry) for entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["provider"]
]
UNKNOWN = Provider()


def recognise(opening: str, file_name: str) -> Provider:
    flags = re.IGNORECASE | re.MULTILINE
    for provider in _PROVIDERS:
        if re.search(provider.signature, opening, flags) and re.search(provider.file_name, file_name, flags):
            return provider
    return UNKNOWN
