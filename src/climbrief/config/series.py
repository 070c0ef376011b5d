"""Settings for regional series and observations."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from climbrief.config.base import File, Lowercase, OneOrMore, Years, by_usual_key
from climbrief.config.builtin import HADCRUT5, is_named
from climbrief.config.values import FileName, ProductName, Values

ROLES = ("scenario", "model", "member")
Role = Annotated[Literal["scenario", "model", "member"], Lowercase]
Instrument = Annotated[
    Literal["tide_gauge", "altimetry", "sterodynamic"],
    BeforeValidator(lambda text: re.sub(r"[\s-]", "_", str(text).strip().lower())),
]


class Layout(Values):
    """Where a table or a NetCDF file keeps its values. Most files need none of this but `units`."""

    column: str | None = None
    """The column of values, where there are several. For month columns such as `Tave01`, what they share: `Tave`."""
    variable: str | None = None
    """The NetCDF variable, where there are several."""
    time: str | None = None
    """The column or coordinate of years or dates, if its name is unusual."""
    location: str | None = None
    """The column or coordinate that says where each series is, if it is not called `location`."""
    select: dict[str, OneOrMore[str]] = {}
    """Keep only what has these labels, by column or coordinate: `{mip_era: CMIP6}`. Labels may hold `*`."""
    headings: list[str] = []
    """A name for each column in order, where a table has no header or a poor one: `[year, month, day, value]`."""
    sheet: str | None = None
    """The sheet, where a workbook has several."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where numbers such as `1,234` leave it in doubt."""
    citation: str | None = None
    """How the brief credits the data."""

    @model_validator(mode="after")
    def _one_choice(self) -> Self:
        if self.column and self.variable:
            raise ValueError("'column' and 'variable' both choose the values. Keep one.")
        return self

    @property
    def chosen(self) -> str | None:
        return self.column or self.variable


class SeriesSource(Layout):
    """Regional series that are reduced already."""

    series: OneOrMore[File] = Field(min_length=1)
    """Tables or NetCDF files. A path may hold `*`."""
    scenario: str | None = None
    """The column, dimension, coordinate or attribute that holds the scenario, if its name is unusual."""
    model: str | None = None
    """The same for the model."""
    member: str | None = None
    """The same for the member. Without one, each model has the one member `r1`."""
    product: ProductName | None = None
    """The name of the [downscaled product](quantities.md#downscaled-products), or the column that holds it."""
    file_name: FileName | None = None
    """Labels in the files' names, as in `*_{model}_{scenario}.nc`. With `/` it takes in folders too."""
    labels: dict[Role, str] = {}
    """Labels that the files do not give, as in `{scenario: ssp245}`."""
    columns: Role | None = None
    """What the columns of a wide table stand for. By default, the one label that nothing else gives."""
    ignore: OneOrMore[str] = []
    """Columns to leave out. Names may hold `*`."""
    rename: dict[str, str] = {}
    """New names for scenarios, models or members, as in `{CanESM5-p1: CanESM5}`. Old names may hold `*`."""
    corrected: bool | None = None
    """Sea level only: whether drift is removed already. True for a plain `sea_level` series."""


class Observations(Layout):
    """One observational product."""

    lone_file = "path"

    path: File
    """A table, a NetCDF series or gridded NetCDF; or `hadcrut5`, the built-in record of global temperature."""
    name: str | None = Field(default=None, max_length=120)
    """What the brief calls it. By default the provider's name for it, or the file's."""
    relative_to: Years | None = None
    """The years that the values are changes from. A record that is relative to the baseline need not cover it."""
    absolute: bool | None = None
    """Whether the values are levels and not anomalies, so that the brief may say "from 3 days a year to 29". By
    default true for daily values, rain, and published records that are known to be levels."""
    last_year: int | None = None
    """The last whole year, in place of what the file suggests. Later years are left out."""
    error: float = Field(default=0.0, ge=0)
    """The standard error of one year's value, in the unit of the changes or with another: `0.2 degF`."""
    instrument: Instrument | None = None
    """Sea level only: `tide_gauge`, `altimetry`, or `sterodynamic` for a record reduced to that term."""

    @model_validator(mode="before")
    @classmethod
    def _built_in(cls, given: Any) -> Any:
        named = by_usual_key(given) if isinstance(given, dict) else {"path": given}
        return HADCRUT5 | named | {"path": HADCRUT5["path"]} if is_named(named.get("path"), "hadcrut5") else given

    @model_validator(mode="after")
    def _levels_or_changes(self) -> Self:
        if self.absolute and self.relative_to:
            raise ValueError(
                "'absolute' says that the values are levels, and 'relative_to' that they are not. Keep one."
            )
        return self
