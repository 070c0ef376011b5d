"""What `check` says of data that are still to be fetched, and `climbrief refresh`."""

from collections.abc import Sequence

from climbrief.config.study import Study
from climbrief.errors import InputError
from climbrief.sources.archive import catalogues
from climbrief.sources.archive.survey import Survey
from climbrief.sources.archive.wants import write_queries


def print_fetching(name: str, study: Study, surveys: Sequence[Survey]) -> None:
    # A store that serves the region, the map and global temperature is read once.
    sizes = dict(sorted((each for found in surveys for each in found.transfers.items()), key=lambda each: each[1]))
    if total := sum(sizes.values()):
        amount = f"{total / 1e9:,.1f} GB" if total >= 1e9 else f"{max(total / 1e6, 0.1):.1f} MB"
        print(f"A first run will transfer about {amount} from {len(sizes):,} Zarr store{'s' * (len(sizes) > 1)}.")
    try:
        if file := write_queries(name, study, (run for found in surveys for run in found.series)):
            print(f"To ask ESGF for what the archive lacks: esgpull add --query-file {file}")
    except OSError as failure:
        print(f"The query for what the archive lacks cannot be written: {failure.strerror}.")


def refresh() -> None:
    """One that is gone from its server does not hold up the others."""
    if not (urls := catalogues.kept()):
        raise InputError("no catalogue has been fetched in this folder. 'climbrief check' fetches those of a config.")
    faults = []
    for url in urls:
        try:
            print(f"{url} {'has changed' if catalogues.refresh(url) else 'is as it was'}.")
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        raise InputError("\n".join(faults))
