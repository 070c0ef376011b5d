import csv
from pathlib import Path


def rows(module_file: str) -> list[dict[str, str]]:
    """The table that sits beside a module under the same name."""
    with Path(module_file).with_suffix(".csv").open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))
