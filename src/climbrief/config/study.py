"""A study's settings, grouped by the stage that reads them, so that a change reruns only that stage."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from climbrief.common.periods import WHOLE_YEAR, Period, chronological
from climbrief.config.archive import ArchiveSource, Location, Region
from climbrief.config.base import (
    File,
    Fraction,
    LocalPath,
    Lowercase,
    OneOrMore,
    ScenarioName,
    Season,
    Settings,
    Years,
    by_usual_key,
    counted_in,
    keys_of,
)
from climbrief.config.brief import Presentation
from climbrief.config.builtin import HADCRUT5, check_atlas_holds
from climbrief.config.changes import Bins, Threshold, with_changes
from climbrief.config.coast import Floods, LandMotion
from climbrief.config.emulator import Emulator
from climbrief.config.feed import Feed, Source, is_atlas, setting_of
from climbrief.config.indices import IndexVariable
from climbrief.config.map import GridMap, Map
from climbrief.config.planning import Level, Planning
from climbrief.config.selection import Selection
from climbrief.config.series import Layout, Observations, SeriesSource
from climbrief.config.synthetic import SyntheticSource
from climbrief.config.variable import VariableSetting, quantity_of
from climbrief.config.warming import GLOBAL, GlobalTemperature, Levels
from climbrief.errors import InputError, suggest
from climbrief.facts.indices import Index
from climbrief.facts.quantities import Quantity
from climbrief.facts.scenarios import CONTROLS, HISTORIES, SCENARIOS
from climbrief.facts.units import DEGREE_DAYS, series_conversion
from climbrief.facts.variables import variable


class Measurement(Settings):
    """What is measured, for models and observations alike."""

    variable: VariableSetting
    """`tas`, `pr`, `sea_level`, another CF variable, an index such as `txx`, or a quantity of your own."""
    season: Season = Field(default=WHOLE_YEAR, json_schema_extra={"shown": "annual"})
    """`annual`, initials such as `DJF`, or a list of months. It belongs to the year in which it ends."""
    baseline: Years | None = Period(1995, 2014)
    """The years that changes are measured from. `null` if the values are changes already."""

    @property
    def quantity(self) -> Quantity:
        return quantity_of(self.variable, self.season)

    @property
    def index(self) -> Index | None:
        return self.variable.over(self.season) if isinstance(self.variable, IndexVariable) else None

    @property
    def stored(self) -> str:
        """The variable that files are read for."""
        return self.index.definition.variable if self.index else self.quantity.name


class Assembly(Measurement, Selection):
    """What decides `ensemble.nc`, beside the source."""

    scenarios: OneOrMore[ScenarioName] | None = Field(default=None, min_length=1)
    """The scenarios to use, beside any to emulate. By default, all that the source has."""


class Statistics(Measurement):
    """What decides the tables, beside the ensemble and the observations."""

    warming_levels: Levels = []
    """Global warming above 1850-1900, in °C: `[1.5, 2, 3]`. See [warming-levels.md](warming-levels.md)."""
    horizons: Annotated[OneOrMore[Years], AfterValidator(chronological)] = Field(default=[], validate_default=True)
    """Each a single year, or `[first, last]` for the mean of a window. Optional with `warming_levels`."""
    thresholds: Annotated[OneOrMore[Threshold], AfterValidator(lambda levels: sorted(set(levels)))] = []
    """Changes in K, m, % or the quantity's own unit, or with another: `1 ft`. A negative one is passed by falling
    below it. More than 20 K is refused, as a temperature and no change."""
    coverage: Fraction = Field(default=0.9, ge=0.5, le=0.999)
    """How often the range should hold the outcome."""
    partition: Annotated[Literal["auto", "members", "smooth"], Lowercase] = "auto"
    """How forced response and natural variability are told apart."""
    weights: Annotated[Literal["model", "family", "performance"], Lowercase] = "model"
    """Votes in the raw statistics: one a model, one a family, or falling with distance from the observations."""
    families: dict[str, str] = {}
    """Model to family, added to the built-in table."""
    bins: Annotated[Bins | None, with_changes("lower", "upper")] = None
    """Bins for the entropy. By default they are derived from the data."""
    outlier_kl: Annotated[float, counted_in("nats", "nat")] | None = Field(default=None, gt=0)
    """Flag models whose KL divergence passes this many nats. By default, those far from the rest."""
    planning: Planning | None = None
    """The rule for planning levels. Total sea level has one by default."""
    land_motion: LandMotion | None = None
    """Sea level only: a surveyed rate, which replaces that of `components`."""
    floods: Floods | None = None
    """Sea level only: a tide gauge's high waters, or its return levels. See [floods.md](floods.md)."""
    seed: int = Field(default=0, ge=0)
    """Seeds the bootstrap and all other sampling."""

    @field_validator("horizons")
    @classmethod
    def _unless_levels(cls, horizons: list[Period], info: ValidationInfo) -> list[Period]:
        # A fault in 'warming_levels' is reported there.
        if not horizons and info.data.get("warming_levels") == []:
            raise ValueError("this setting is required. Add it, as in [2050, [2081, 2100]], or give 'warming_levels'.")
        return horizons

    @model_validator(mode="after")
    def _suits_warming_levels(self) -> Self:
        if self.warming_levels and self.quantity.kind == "sea_level":
            raise ValueError(
                "'warming_levels' cannot be used for sea level, which depends on the path of warming and not only on "
                "its level: the sea goes on rising for centuries after warming stops. Use 'horizons'."
            )
        if self.warming_levels and self.baseline is None:
            raise ValueError(
                "'warming_levels' needs to know how warm the world was in the baseline, and 'baseline' is null. Give "
                "years that the runs cover, as [1995, 2014]."
            )
        if self.planning and not self.horizons:
            raise ValueError("'planning' needs 'horizons'. Add them, as in [2050, [2081, 2100]].")
        return self

    @model_validator(mode="after")
    def _coast_has_what_it_needs(self) -> Self:
        self._check_sea_level_only("land_motion", "floods")
        if self.planning and self.planning.life and not self.floods:
            raise ValueError("'planning.life' needs 'floods': a gauge's record, or its return levels. Add them.")
        if self.floods and self.floods.path and not self.baseline:
            raise ValueError("'floods' needs 'baseline', for the sea level that the rise starts from. Give its years.")
        if self.floods and self.season != WHOLE_YEAR:
            raise ValueError("'floods' are counted over the whole year, and the rise is a season's. Remove 'season'.")
        return self

    def _check_sea_level_only(self, *settings: str) -> None:
        for setting in settings:
            if getattr(self, setting) and self.quantity.name != "sea_level":
                raise ValueError(f"'{setting}' is for sea level only. Remove it, or set 'variable: sea_level'.")

    @property
    def periods(self) -> list[tuple[str, Period]]:
        """All that need a projection, each with its setting."""
        life = [("planning.life", self.planning.life)] if self.planning and self.planning.life else []
        return [*(("horizons", horizon) for horizon in self.horizons), *life]


GLOBE = ("global", "globe", "world", "earth")


class Study(Statistics, Assembly, Presentation):
    """One question, and so one brief."""

    source: Source
    """Where the model runs come from: `atlas`, which is [built in](built-in.md), or files. Or a list of sources, one
    for each [downscaled product](quantities.md#downscaled-products)."""
    other_sources: list[Source] = []
    """The rest of `source`, where that is a list."""
    region: Region | None = None
    """Where to average an archive, or which of a series' locations is the study's own."""
    map: Map | None = None
    """The locations of a map: AR6 regions, a file's polygons, a regular grid, or `all` that a series has."""
    observations: Annotated[OneOrMore[Observations], with_changes("error")] = []
    """One observational product, or a list of them."""
    global_temperature: GlobalTemperature = GlobalTemperature()
    """Each run's global temperature, and the world's. See [warming-levels.md](warming-levels.md)."""
    components: File | None = None
    """Sea level only: a workbook of NASA's AR6 projection tool, or a CSV of quantiles."""
    emulator: Emulator | None = None
    """Sea level only: emulate scenarios that the ocean models did not run."""
    headline_scenario: ScenarioName | None = None
    """The scenario that the headline and the map's page are about. By default the middle one."""
    previous: LocalPath | None = None
    """A copy of an earlier brief's folder of results, to say what has changed. See [changes.md](changes.md)."""

    @model_validator(mode="before")
    @classmethod
    def _several_sources(cls, given: Any) -> Any:
        settings = by_usual_key(given)
        if not (isinstance(sources := settings.get("source"), list) and sources):
            return given
        # An archive asks more of the other settings than a series does, and they are checked against the first.
        first, *others = sorted(sources, key=lambda source: "archive" not in keys_of(source))
        return settings | {"source": first, "other_sources": others}

    @model_validator(mode="after")
    def _names_its_products(self) -> Self:
        for source in self.sources if self.other_sources else []:
            pattern = getattr(source, "file_name", None) or ""
            if not (getattr(source, "product", None) or "{product}" in pattern.lower()):
                raise ValueError(
                    "'source' is a list, so each must name its downscaled product, as in 'product: LOCA2'."
                )
            if self.map and isinstance(source, SeriesSource):
                raise ValueError(
                    "'map' takes several archives, but only one source of series. List all its files under one "
                    "'series', with a 'product' column, or with {product} in 'file_name'."
                )
        return self

    @model_validator(mode="after")
    def _fits_built_in_data(self) -> Self:
        if is_atlas(self.source):
            check_atlas_holds(self.variable, self.region, self.map)
            if "observations" not in self.global_temperature.model_fields_set:
                observed = GlobalTemperature(source=self.global_temperature.source, observations=[HADCRUT5])
                object.__setattr__(self, "global_temperature", observed)
        of_the_globe = self.variable == "tas" and (self.region == "global" or (self.is_global and not self.region))
        if not of_the_globe and any(product.path == HADCRUT5["path"] for product in self.observations):
            raise ValueError(
                "'observations' names hadcrut5, the record of the whole globe's temperature. If the study is of that, "
                "set 'region: global'. If not, move it to 'global_temperature: {observations: hadcrut5}'."
            )
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        gridded = not isinstance(self.source, SeriesSource)
        if gridded and self.region is None:
            raise ValueError("'region' is missing. Give 'global', or a box such as {lat: [42, 49], lon: [-125, -111]}.")
        if gridded and self.baseline is None:
            raise ValueError("'baseline' is null, but an archive holds absolute values. Give years: [1995, 2014].")
        self._check_sea_level_only("components", "emulator")
        if self.land_motion and (self.is_global or not self.has_components):
            raise ValueError("'land_motion' is a term of total rise at a coast. Give 'components' and a 'place'.")
        if self.weights == "performance" and not (self.observations or self.synthetic):
            raise ValueError("'weights' is performance, which needs 'observations'. Add them, or use 'weights: model'.")
        for name in (name for name in self.scenarios or [] if name not in self.emulated_scenarios):
            if name in HISTORIES + CONTROLS:
                raise ValueError(f"'scenarios' lists '{name}', which is read without being asked for. Remove it.")
            # Only a series can hold a pathway of the user's own.
            if name not in SCENARIOS and (gridded or (re.match("ssp|rcp", name, re.IGNORECASE) and name[-1].isdigit())):
                raise ValueError(f"'scenarios' has the unknown scenario '{name}'. {suggest(name, SCENARIOS)}")
        return self

    @model_validator(mode="after")
    def _can_be_mapped(self) -> Self:
        if not isinstance(self.source, ArchiveSource | SyntheticSource):
            if isinstance(self.map, GridMap):
                raise ValueError("'map' is a grid, which needs an archive. For the series' locations, use 'map: all'.")
        elif self.map == "all":
            raise ValueError("'map' is all, but an archive has no locations of its own. Use {grid: 2.5}, or polygons.")
        elif isinstance(self.region, Location):
            raise ValueError("'region' is a location, and an archive has none. Give a box, {ar6: WNA} or a file.")
        return self

    @model_validator(mode="after")
    def _has_days(self) -> Self:
        if self.index and (self.synthetic or is_atlas(self.source)):
            source = "the synthetic source" if self.synthetic else "the atlas"
            raise ValueError(
                f"{self.index.name} is worked out from daily {self.stored}, and {source} has no daily values. "
                f"Give an 'archive' or a 'series' of daily {self.stored}."
            )
        return self

    @model_validator(mode="after")
    def _known_units(self) -> Self:
        layouts: list[tuple[str, Layout, str]] = [
            ("observations", each, self.quantity.name) for each in self.observations
        ]
        layouts += [("global_temperature.observations", each, "tas") for each in self.global_observations]
        for name, feed in self.feeds().items():
            if isinstance(feed.source, SeriesSource) and not (feed.map or feed.index):
                layouts.append((setting_of(name), feed.source, feed.variable))
        for setting, layout, name in layouts:
            try:
                if layout.units and variable(name).unit:
                    series_conversion(layout.units, variable(name))
            except InputError as fault:
                raise ValueError(f"in '{setting}.units', {fault}") from None
        return self

    @model_validator(mode="after")
    def _knows_which_degrees(self) -> Self:
        if self.display_units == "us" and self.quantity.level_unit == DEGREE_DAYS:
            raise ValueError(
                "'display_units' is us, but 'variable.units' does not say whether the degree days are Celsius or "
                "Fahrenheit. Write 'degC days' or 'degF days'."
            )
        return self

    @model_validator(mode="after")
    def _reads_what_it_emulates(self) -> Self:
        """A model's real run must never give way to an emulated one."""
        if self.scenarios:
            object.__setattr__(self, "scenarios", list(dict.fromkeys([*self.scenarios, *self.emulated_scenarios])))
        return self

    @model_validator(mode="after")
    def _plans_for_what_it_computes(self) -> Self:
        if self.planning:
            self.planning.check(self.horizons, self.scenarios)
            if self.planning.stress != Level() and not self.has_components:
                raise ValueError("'planning.stress' needs the low-confidence values of 'components'. Remove it.")
        return self

    @model_validator(mode="after")
    def _leads_with_what_it_computes(self) -> Self:
        studied = [*(self.scenarios or []), *self.emulated_scenarios]
        if self.headline_scenario and self.scenarios and self.headline_scenario not in studied:
            raise ValueError(
                f"'headline_scenario' is {self.headline_scenario}, which is not among the study's scenarios "
                f"({', '.join(dict.fromkeys(studied))}). Choose one of them."
            )
        return self

    @property
    def sources(self) -> list[Source]:
        return [self.source, *self.other_sources]

    @property
    def emulated_scenarios(self) -> list[str]:
        return self.emulator.scenarios if self.emulator else []

    @property
    def synthetic(self) -> bool:
        return isinstance(self.source, SyntheticSource)

    @property
    def is_global(self) -> bool:
        return self.place.strip().lower().removeprefix("the ") in GLOBE if self.place else self.region == "global"

    @property
    def has_components(self) -> bool:
        made_up = isinstance(self.source, SyntheticSource) and self.source.synthetic.components
        return self.quantity.name == "sea_level" and (made_up or self.components is not None)

    @property
    def global_observations(self) -> list[Observations]:
        return self.global_temperature.observations

    @property
    def uses_global_temperature(self) -> bool:
        """Whether the statistics do."""
        return bool(self.warming_levels or self.global_observations)

    def _global_feeds(self, runs: Feed) -> dict[str, Feed]:
        drives = self.emulator is not None and not self.emulator.drivers
        if not (drives or self.uses_global_temperature):
            return {}
        feed = self.global_temperature.feed(runs, is_global=self.is_global)
        return {GLOBAL: feed.model_copy(update={"scenarios": None}) if drives else feed}

    def feeds(self) -> dict[str, Feed]:
        """Every request for model runs that the study makes. Its own is `runs`, then `runs-2` for a second source."""
        runs = Feed(
            variable=self.stored, source=self.source, region=self.region, scenarios=self.scenarios, index=self.index
        )
        summed = None if self.index else self.quantity.summed
        mapped = (
            {"map": runs.model_copy(update={"map": self.map, "season": self.season, "summed": summed})}
            if self.map
            else {}
        )
        own = {"runs": runs} | mapped
        own |= {
            f"{name}-{number}": feed.model_copy(update={"source": source})
            for name, feed in own.items()
            for number, source in enumerate(self.other_sources, 2)
        }
        own = {name: feed.adjusted(self.observations, self.baseline) for name, feed in own.items()}
        return own | self._global_feeds(runs) | (self.emulator.feeds(runs) if self.emulator else {})
