"""What several tables share, each worked out once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from climbrief.analysis import components as added
from climbrief.analysis.evidence import Evidence
from climbrief.analysis.likeness import check_levels, check_units
from climbrief.analysis.outcomes import Outcomes, emulated_response
from climbrief.analysis.sea_level import Comparable, comparable
from climbrief.config.study import Statistics
from climbrief.errors import InputError
from climbrief.facts.families import family_of
from climbrief.facts.scenarios import in_order
from climbrief.facts.variables import GLOBAL_ONLY, SEA_LEVEL_TERMS, variable
from climbrief.periods import Span, period_label
from climbrief.stats.observed import combine_products
from climbrief.stats.response import Method, estimate_response, yearly_response
from climbrief.stats.weights import family_weights, performance_weights
from climbrief.stats.windows import window_means

# Only some runs go beyond it, and their extra centuries would bend a smoother's fit to this one.
_CENTURY_END = 2100


@dataclass(frozen=True)
class Record:
    """Observations of the quantity that the models simulate, by year."""

    observed: xr.DataArray
    error: xr.DataArray


@contextmanager
def _blaming(setting: str) -> Iterator[None]:
    """`stats` raises ValueError where the data cannot support what was asked."""
    try:
        yield
    except ValueError as fault:
        raise InputError(f"{setting}. {fault}") from None


class Basis:
    def __init__(self, evidence: Evidence, settings: Statistics) -> None:
        self.evidence, self.settings = evidence, settings
        end = max(_CENTURY_END, *(last for _, last in settings.horizons))
        self.anomaly = evidence.anomaly.sortby("year").sel(year=slice(None, end))
        emulated = evidence.emulated
        self.emulated = emulated.sel(year=slice(None, end)) if emulated is not None and emulated.count() else None
        cubes = [cube for cube in (self.anomaly, self.emulated) if cube is not None]
        self.scenarios = in_order(str(name) for cube in cubes for name in cube["scenario"].values)
        self.families = {str(name): family_of(str(name), settings.families) for name in self.anomaly["model"].values}
        self._check_horizons(evidence.anomaly)

    def _check_horizons(self, whole: xr.DataArray) -> None:
        covered = window_means(whole, self.settings.horizons).count(["scenario", "model", "member"])
        years = whole.dropna("year", how="all")["year"].values
        for span, n_runs in zip(self.settings.horizons, covered.values, strict=True):
            if not n_runs:
                raise InputError(
                    f"'horizons' has {period_label(span)}, which no run covers: the data span {years.min()}-"
                    f"{years.max()}, and a window needs 90% of its years. Choose years inside the data."
                )

    @cached_property
    def components(self) -> added.Components | None:
        if self.evidence.components is None:
            return None
        terms = self.evidence.components
        if self.runs_remarking(GLOBAL_ONLY) and terms.loc[terms["component"] == "land_motion", "value"].any():
            raise InputError(
                "'components' is for a coast, but the source has no zos, so the total would lack the ocean's regional "
                "change. Add zos, or use components for the globe."
            )
        return added.load_components(
            terms, scenarios=self.scenarios, baseline=self.settings.baseline, horizons=self.settings.horizons
        )

    def runs_remarking(self, remark: str) -> int:
        """How many of the runs in use have this among their reasons."""
        runs = self.evidence.runs
        return (
            0
            if runs is None
            else int((runs["reason"].str.contains(remark, regex=False) & (runs["status"] == "used")).sum())
        )

    @cached_property
    def products(self) -> Comparable | None:
        """The observational products, less whatever the models do not simulate."""
        products = self.evidence.products
        if products is None:
            return None
        found = Comparable(products, xr.zeros_like(products), [])
        if self.settings.variable in ("sea_level", *SEA_LEVEL_TERMS):
            instruments = {str(name): self.evidence.instruments.get(str(name)) for name in products["product"].values}
            found = comparable(products, instruments, self.components)
        if variable(self.settings.variable).unit is None:
            check_units(self.evidence.units, self.anomaly.attrs.get("units", ""))
        if self.settings.baseline is None:
            check_levels(found.sterodynamic, self.anomaly)
        return found

    @property
    def product_names(self) -> list[str]:
        """Those that can be set beside the models."""
        return [] if self.products is None else [str(name) for name in self.products.sterodynamic["product"].values]

    def record_of(self, names: Sequence[str]) -> Record | None:
        if self.products is None or not names:
            return None
        stated = xr.DataArray([self.evidence.errors.get(name, 0.0) for name in names], {"product": list(names)})
        errors = (stated**2 + self.products.error.sel(product=list(names)) ** 2) ** 0.5
        return Record(*combine_products(self.products.sterodynamic.sel(product=list(names)), errors=errors))

    @cached_property
    def record(self) -> Record | None:
        return self.record_of(self.product_names)

    @cached_property
    def present(self) -> int:
        """The last year of the past: that of the observations, or else of the baseline."""
        if self.evidence.products is not None:
            return min(int(self.evidence.products["year"].max()), self.last_year)
        return self.settings.baseline[1] if self.settings.baseline else int(self.anomaly["year"].min()) - 1

    @cached_property
    def last_year(self) -> int:
        """The last year that most models of the furthest horizon reach, so that a path does not end on a handful."""
        furthest = self.settings.horizons[-1]
        reaching = window_means(self.anomaly, [furthest]).notnull().any("horizon")
        n_runs = (self.anomaly.notnull() & reaching).any("member").sum(["scenario", "model"])
        last = int(n_runs["year"][n_runs > n_runs.max() / 2].max())
        return min(last, int(self.components.yearly["year"].max())) if self.components else last

    @cached_property
    def at_horizons(self) -> Outcomes:
        return self.at(self.settings.horizons)

    def at(self, horizons: Sequence[Span]) -> Outcomes:
        settings = self.settings
        with _blaming(f"'partition' is {settings.partition}"):
            real = estimate_response(self.anomaly, horizons, method=settings.partition, baseline=settings.baseline)
        return self._outcomes(
            real,
            None if self.emulated is None else window_means(self.emulated, horizons),
            added.window_means(self.components.yearly, horizons) if self.components else None,
        )

    @cached_property
    def by_year(self) -> Outcomes:
        return self._yearly_outcomes(self.settings.partition, self.emulated)

    @cached_property
    def history(self) -> Outcomes:
        """`by_year` for the real runs alone, since they cover the past without an emulator."""
        return self.by_year if self.emulated is None else self._yearly_outcomes(self.settings.partition, None)

    @cached_property
    def paths(self) -> Outcomes:
        """`by_year`, but smooth in time even under the partition `members`, whose wiggles would pass levels early."""
        return self._yearly_outcomes("auto", self.emulated) if self.settings.partition == "members" else self.by_year

    def _real_by_year(self, method: Method) -> xr.Dataset:
        with _blaming(f"'partition' is {self.settings.partition}"):
            return yearly_response(self.anomaly, method=method, baseline=self.settings.baseline)

    def _yearly_outcomes(self, method: Method, emulated: xr.DataArray | None) -> Outcomes:
        terms = self.components.yearly if self.components else None
        if terms is not None:
            terms = terms.copy(data=np.sort(terms.values, axis=terms.get_axis_num("quantile")))
        return self._outcomes(self._real_by_year(method).sel(year=slice(None, self.last_year)), emulated, terms)

    def _outcomes(self, real: xr.Dataset, emulated: xr.DataArray | None, terms: xr.DataArray | None) -> Outcomes:
        response = real
        if emulated is not None:
            response = real.reindex(scenario=self.scenarios)
            made = emulated_response(emulated).reindex_like(response).where(response["forced"].isnull())
            filled = {name: response[name].fillna(made.get(name, 0.0)) for name in map(str, response)}
            response = response.assign(filled | {"emulator": made["emulator"]})
        return Outcomes(response, self._weights(response), terms)

    def _weights(self, response: xr.Dataset) -> xr.DataArray | None:
        if self.settings.weights == "model":
            return None
        if self.settings.weights == "family":
            return self.family_votes(response)
        return self._performance_weights

    @cached_property
    def _performance_weights(self) -> xr.DataArray:
        if self.record is None:
            raise InputError(
                "'weights' is performance, but there are no observations that can be set beside the models. Add "
                "'observations', or use 'weights: model'."
            )
        with _blaming("'weights' is performance"):
            return performance_weights(self._real_by_year("auto"), self.record.observed)

    def family_votes(self, response: xr.Dataset) -> xr.DataArray:
        family = response["model"].copy(data=[self.families[name] for name in response["model"].values])
        return family_weights(family, present=response["forced"].notnull())

    def across_scenarios(self, outcomes: Outcomes) -> xr.DataArray | None:
        """Weights for a statistic that fills the gaps in the table, where each family has all its models throughout."""
        if self.settings.weights != "family":
            return outcomes.weights
        return self.family_votes(outcomes.response[["forced"]].max("scenario"))
