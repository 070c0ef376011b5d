"""The CSV files that climbrief writes, and reads back."""

import pandas as pd

from climbrief.storage.files import StrPath, atomic

# Names stay names, even when a model is called "1" or "NA".
_TEXT_COLUMNS = (
    "horizon", "scenario", "other_scenario", "model", "member", "family", "reason", "subject", "detail", "product",
    "location", "mark", "datum", "date",
)  # fmt: skip
# A spreadsheet would run a cell that starts like this, unless an apostrophe leads it.
_FORMULA_START = r"^(?=[=+\-@\t\r'])"


def write_table(table: pd.DataFrame, target: StrPath) -> None:
    safe = table.copy()
    # Most of a study's tables are empty.
    for column in () if safe.empty else safe.select_dtypes(include=["str", "object"]):
        safe[column] = safe[column].replace(_FORMULA_START, "'", regex=True)
    with atomic(target) as partial:
        safe.to_csv(partial, index=False, float_format="%.9g", lineterminator="\n")


def read_table(path: StrPath) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=dict.fromkeys(_TEXT_COLUMNS, "str"), keep_default_na=False, na_values=[""])
    for column, dtype in table.dtypes.items():
        if dtype == "str":
            table[column] = table[column].fillna("").str.removeprefix("'")
    return table
