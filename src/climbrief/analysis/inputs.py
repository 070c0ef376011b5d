"""An ensemble and a study's settings, checked against one another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self, TypeVar

import numpy as np
import xarray as xr

from climbrief.analysis.levels import as_amounts, measured_in, with_limits
from climbrief.analysis.record_checks import check_records
from climbrief.common.arrays import DIMENSIONS
from climbrief.common.baselines import inside, rebased
from climbrief.common.patterns import spelling_key
from climbrief.common.periods import RECENT, Period, ending_by
from climbrief.config.changes import no_change_of
from climbrief.config.study import Statistics
from climbrief.ensemble.dataset import Ensemble
from climbrief.errors import InputError, suggest
from climbrief.facts.families import family_of
from climbrief.facts.quantities import Quantity
from climbrief.facts.scenarios import in_order
from climbrief.stats.changes import as_changes
from climbrief.stats.downscaling import evened, has_products
from climbrief.stats.observed import combine_products
from climbrief.stats.warming import WINDOW
from climbrief.stats.windows import window_means

# Only some runs go beyond it, and their extra centuries would bend a smoother's fit to this one.
_CENTURY_END = 2100
# K. Runs that are this close to their global temperature are it.
_SAME = 0.01

Labelled = TypeVar("Labelled", xr.DataArray, xr.Dataset)
Record = dict[str, xr.DataArray]
"""As `calibrate` takes them: `observed` with `observed_error`, and `global_observed` with `global_runs`, or neither."""


class Unsimulated(Protocol):
    """The parts of a quantity that the models do not simulate, by year."""

    @property
    def last_year(self) -> int: ...

    @property
    def runs_end(self) -> int | None:
        """After this year they also hold all further change in the simulated part."""

    @property
    def holds_here(self) -> bool:
        """Whether they are those of the study's place, so that the sum can be planned for."""

    def over(self, periods: Sequence[Period]) -> Self:
        """The same by horizon."""

    def moments(self, sd: xr.DataArray) -> xr.Dataset:
        """The `mean` and the `variance` that they add to a simulated part of this standard deviation.

        After the runs end, that part's own variance also grows by `widening`.
        """

    def total(self, simulated: xr.DataArray) -> xr.DataArray:
        """The quantiles of the sum, from those of the simulated part."""

    def stress(self, simulated: xr.DataArray) -> xr.DataArray | None:
        """The same if the worst comes to pass, where that is known."""

    def contributions(self, simulated: xr.DataArray, *, coverage: float) -> xr.Dataset:
        """The range of each `component`, and of their sum."""


@dataclass(frozen=True)
class Inputs:
    ensemble: Ensemble
    settings: Statistics
    quantity: Quantity
    reach: int
    """The last year that most models of the last horizon reach, so that a path does not end on a handful."""
    compared: xr.Dataset | None
    """The `value` and `error`, by product and year, of that part of the observations which the models simulate."""
    limits: xr.Dataset
    """The `least` and the `most` that the change can be."""
    added: Unsimulated | None = None
    shared: xr.DataArray | None = None
    """For a part of a map, the `shared_gains` of the whole."""

    @classmethod
    def of(cls, ensemble: Ensemble, settings: Statistics, runs_end: int | None = None) -> Self:
        """`runs_end` is that of the terms that will be `added`."""
        if absent := [name for name in DIMENSIONS if name not in ensemble.anomaly.dims]:
            raise InputError(f"the runs have no dimension '{absent[0]}'. Make the ensemble with `from_xarray`.")
        settings = with_horizons(settings, ensemble)
        horizons = [ending_by(horizon, runs_end) for horizon in settings.horizons]
        _check_horizons(ensemble.anomaly, list(dict.fromkeys(horizons)))
        end = runs_end or max(_CENTURY_END, *(period.last for _, period in settings.periods))

        def trimmed(runs: xr.DataArray) -> xr.DataArray:
            # A map is large, so it is copied only if it is out of order.
            runs = runs if runs.get_index("year").is_monotonic_increasing else runs.sortby("year")
            runs = runs.reindex(scenario=in_order(runs["scenario"].values), copy=False)
            return runs.sel(year=slice(None, end))

        measured = measured_in(ensemble, settings.quantity)
        if settings.quantity.in_percent and not measured.in_percent:
            ensemble, settings = as_amounts(ensemble, settings)
        # The files may be the first to tell that the variable is a temperature.
        for fault in filter(None, (no_change_of(each, measured.unit) for each in settings.thresholds)):
            raise InputError(f"thresholds: {fault}")
        anomaly, baseline = trimmed(ensemble.anomaly).reset_coords(drop=True), settings.baseline
        if (emulated := ensemble.emulated) is not None:
            emulated = _at_locations("emulated runs", trimmed(emulated), ensemble) if emulated.count() else None
        _check_percentages("runs", anomaly, measured, baseline)
        _check_percentages("observations", ensemble.products, measured, baseline)
        if (products := ensemble.products) is not None:
            products = _at_locations("observations", as_changes(products.reset_coords(drop=True), baseline), ensemble)
            # The record's last year is the present, so years that only pad it must go.
            products = products.dropna("year", how="all") if products.count() else None
        ensemble = _with_global_changes(
            replace(ensemble, anomaly=anomaly, emulated=emulated, products=products), baseline
        )
        _check_families(ensemble, settings.families)
        check_records(ensemble, measured, baseline)
        reach = _reach(ensemble, horizons[-1])
        # Paths and warming levels go on to the runs' end, however early the horizons are.
        ensemble, limits = with_limits(ensemble, measured, [*horizons, Period(reach - WINDOW + 1, reach)])
        return cls(ensemble, settings, measured, reach, ensemble.observed(), limits)

    def check_weights(self) -> None:
        if self.settings.weights == "performance" and not (self.compared and self.compared["value"].count()):
            raise InputError(
                "'weights' is performance, but there are no observations that can be set beside the models. Add "
                "'observations', or use 'weights: model'."
            )

    @property
    def anomaly(self) -> xr.DataArray:
        return self.ensemble.anomaly

    def is_beyond_runs(self, period: Period) -> bool:
        return bool(self.added and self.added.runs_end and period.last > self.added.runs_end)

    def from_runs(self, periods: Sequence[Period], compute: Callable[[list[Period]], Labelled]) -> Labelled:
        """What `compute` gives by horizon. For a period beyond the runs, their last years stand in."""
        held = [ending_by(period, self.added.runs_end if self.added else None) for period in periods]
        found = compute(list(dict.fromkeys(held)))
        if held == list(periods):
            return found
        labels = np.array([period.label for period in periods], object)
        return found.sel(horizon=[period.label for period in held]).assign_coords(horizon=labels)

    @property
    def bounds(self) -> tuple[xr.DataArray, xr.DataArray]:
        return self.limits["least"], self.limits["most"]

    @cached_property
    def families(self) -> dict[str, str]:
        return {str(name): family_of(str(name), self.settings.families) for name in self.anomaly["model"].values}

    def record(self, product: str | None = None) -> Record:
        """From all the region's products or from one, and from the world's record."""
        return self.local_record(product) | self.global_record()

    def cases(self, record: Record) -> tuple[xr.DataArray, Record]:
        """The runs and the record as `calibrate` is to take them: with each downscaled product counting equally."""
        if not has_products(self.anomaly):
            return self.anomaly, record
        runs, *globe = evened(self.anomaly, *([record["global_runs"]] if "global_runs" in record else []))
        return runs, record | dict(zip(["global_runs"], globe, strict=False))

    def global_record(self) -> Record:
        observed = self.ensemble.global_observed
        if observed is None or self._has_the_globes_record:
            return {}
        return {"global_runs": self.global_runs.reindex(year=self.anomaly["year"]), "global_observed": observed}

    @property
    def global_runs(self) -> xr.DataArray:
        if self.ensemble.global_temperature is None:
            raise InputError("'warming_levels' needs each run's global temperature. Give it as 'global_temperature'.")
        return self.ensemble.global_temperature

    @cached_property
    def world_record(self) -> xr.DataArray | None:
        """Observed global temperature, which in a study of that may be the study's own record."""
        if self.ensemble.global_observed is None and self._has_the_globes_record:
            return self.local_record()["observed"].dropna("year")
        return self.ensemble.global_observed

    @cached_property
    def _has_the_globes_record(self) -> bool:
        if self.ensemble.places or not self.local_record():
            return False
        return bool(abs(self.global_runs - as_changes(self.anomaly, self.settings.baseline or RECENT)).max() < _SAME)

    def local_record(self, product: str | None = None) -> Record:
        chosen = self.compared and self.compared.sel(product=[product] if product else slice(None))
        if not (chosen and chosen["value"].count()):
            return {}
        observed, error = combine_products(chosen["value"], errors=chosen["error"])
        return {"observed": observed, "observed_error": error}

    @cached_property
    def present(self) -> int:
        """The last year of the past: that of the observations, or else of the baseline."""
        if self.ensemble.products is not None:
            return min(int(self.ensemble.products["year"].max()), self.last_year)
        return self.settings.baseline.last if self.settings.baseline else int(self.anomaly["year"].min()) - 1

    @property
    def last_year(self) -> int:
        return min(self.reach, self.added.last_year) if self.added else self.reach


def _with_global_changes(ensemble: Ensemble, baseline: Period | None) -> Ensemble:
    """Global temperature from the baseline, for the study's runs and no others."""
    runs, observed = ensemble.global_temperature, ensemble.global_observed
    if runs is None:
        if observed is not None:
            raise InputError("there is a global record, and no 'global_temperature' of the runs to set it beside.")
        return ensemble
    if set(runs.dims) != set(DIMENSIONS):
        raise InputError(f"'global_temperature' needs the dimensions {', '.join(DIMENSIONS)}, and no others.")
    ran = ensemble.anomaly.reduce(np.fmax.reduce, ["year", *ensemble.places]).notnull()
    runs = runs.reset_coords(drop=True).reindex_like(ran).where(ran).sortby("year").transpose(*DIMENSIONS)
    runs = runs.copy(data=rebased(runs.values, runs["year"], baseline or RECENT))
    if not runs.count():
        raise InputError(
            f"no run has 'global_temperature' over {(baseline or RECENT).label}. Give it the labels of the runs, and "
            "their history."
        )
    if observed is not None:
        observed = as_changes(observed.reset_coords(drop=True), baseline or RECENT).dropna("year")
    return replace(ensemble, global_temperature=runs, global_observed=observed)


def with_horizons(settings: Statistics, ensemble: Ensemble) -> Statistics:
    """A study that has only warming levels gets the last 20 years of this century that most runs reach."""
    if settings.horizons:
        return settings
    held = ensemble.anomaly.reduce(np.fmax.reduce, ["member", *ensemble.places]).count(["scenario", "model"])
    last = min(int(held["year"][held > held.max() / 2].max()), _CENTURY_END)
    return settings.model_copy(update={"horizons": [Period(last - WINDOW + 1, last)]})


def _reach(ensemble: Ensemble, horizon: Period) -> int:
    reaching = window_means(ensemble.anomaly, [horizon]).notnull().any("horizon")
    n_runs = (ensemble.anomaly.notnull() & reaching).any(["member", *ensemble.places]).sum(["scenario", "model"])
    return int(n_runs["year"][n_runs > n_runs.max() / 2].max())


def _check_horizons(anomaly: xr.DataArray, horizons: Sequence[Period]) -> None:
    for horizon, means in zip(horizons, window_means(anomaly, horizons), strict=True):
        if not means.count():
            years = anomaly.dropna("year", how="all")["year"].values
            raise InputError(
                f"'horizons' has {horizon.label}, which no run covers: the data span {years.min()}-{years.max()}, "
                "and a window needs 90% of its years. Choose years inside the data."
            )


def _check_percentages(name: str, values: xr.DataArray | None, measured: Quantity, baseline: Period | None) -> None:
    """`stats` would subtract the baseline from amounts, and the difference would pass for a percentage."""
    if values is not None and measured.in_percent and baseline and window_means(values, [baseline]).count():
        past = values.isel(year=inside(values["year"], baseline))
        if values.attrs.get("units", "%") != "%" or (values.min() >= 0 and past.max() > 0):
            raise InputError(f"the {name} of {measured.name} are amounts, not changes in %. Use `from_xarray` on them.")


def _check_families(ensemble: Ensemble, families: Mapping[str, str]) -> None:
    """A table may hold more models than one study has, but one that places none is a slip."""
    models = sorted({*map(str, ensemble.anomaly["model"].values), *(run.model for run in ensemble.runs)})
    if families and not set(map(spelling_key, families)) & set(map(spelling_key, models)):
        name = next(iter(families))
        raise InputError(f"'families' names the model '{name}', which has no run. {suggest(name, models)}")


def _at_locations(subject: str, values: xr.DataArray, ensemble: Ensemble) -> xr.DataArray:
    """At the runs' locations, in their order. A location without a record goes unconstrained."""
    places = [str(name) for name in values.dims if name not in (*DIMENSIONS, "product")]
    for name in places:
        if name not in ensemble.places or not values.get_index(name).isin(ensemble.anomaly.get_index(name)).any():
            raise InputError(f"the {subject} and the runs have no '{name}' in common. Label them alike.")
    return values.reindex({name: ensemble.anomaly.get_index(name) for name in places})
