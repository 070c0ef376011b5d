"""What all findings share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    import pandas as pd

    from climbrief.results import study

# By name only, so that a brief can be worded from stored findings without loading xarray.
Results: TypeAlias = "study.Results"
Extent = tuple[float, float]
"""The least and the most."""


def records_of(rows: "pd.DataFrame") -> list[dict[Any, Any]]:
    """With None in each empty cell."""
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


class Finding(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @classmethod
    def each(cls, results: Results, table: str, *, having: str | None = None) -> list[Self]:
        """One for each row of a table, leaving out rows whose cell `having` is empty."""
        if (rows := results.table(table)).empty:
            return []
        rows = rows.dropna(subset=having) if having else rows
        return [cls.model_validate(row) for row in records_of(rows)]


class Future(Finding):
    """A row about one scenario at one horizon."""

    horizon: str
    scenario: str
    emulated: bool = False

    @property
    def case(self) -> tuple[str, str]:
        return self.horizon, self.scenario


def extent(values: Iterable[float | None]) -> Extent | None:
    known = [value for value in values if value is not None]
    return (min(known), max(known)) if known else None
