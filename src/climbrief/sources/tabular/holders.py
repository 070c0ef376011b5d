"""A file of series, whatever its format."""

from collections.abc import Collection
from pathlib import Path

from climbrief.config.series import Layout
from climbrief.errors import InputError
from climbrief.facts.headings import named
from climbrief.facts.scenarios import canonical
from climbrief.patterns import matches
from climbrief.sources.tabular.traces import Holder, listed

_NETCDF_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def open_holder(path: Path, layout: Layout, *, labels: Collection[str] = (), numbered_months: bool = False) -> Holder:
    if not path.is_file():
        raise InputError(f"'{path.name}' is a folder. Name a file, or for series a pattern: '{path.name}/*.csv'.")
    with path.open("rb") as stream:
        is_netcdf = stream.read(4) in _NETCDF_SIGNATURES
    # Each reader's library is slow to import, and most jobs need only one.
    if is_netcdf:
        from climbrief.sources.tabular.netcdf import NetcdfHolder

        return NetcdfHolder(path, layout)
    from climbrief.sources.tabular.columns import TableHolder

    return TableHolder(path, layout, labels=labels, numbered_months=numbered_months)


def check_selection(holders: list[Holder], layout: Layout) -> None:
    """A misspelt label would otherwise drop its runs without a word."""
    for key, patterns in layout.select.items():
        held = dict.fromkeys(
            label for holder in holders if (name := named(key, holder.held)) for label in holder.held[name]
        )
        for pattern in patterns:
            if held and not any(matches(label, pattern, spelt=canonical) for label in held):
                raise InputError(
                    f"'select' asks for the {key} '{pattern}', and there is none. Use one of: {listed(held)}."
                )
