"""Both methods fitted to some cases, and what they then predict for others."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import jax
import numpy as np
from scipy.linalg import toeplitz

from climbrief.common.arrays import Floats
from climbrief.common.periods import Span
from climbrief.config.emulator import Training
from climbrief.sea_level.emulator import pooling
from climbrief.sea_level.emulator.cases import DrivenRun, unshared_years
from climbrief.sea_level.emulator.network import Transformer, corrections, train
from climbrief.stats.response import SHORTEST_RECORD
from climbrief.stats.splines import lone_autocovariance

METHODS = ("transformer", "regression")


@dataclass(frozen=True)
class Scales:
    """The units in which the networks and the linear layer work."""

    means: Floats
    cells: Floats
    level: Floats

    def apply(self, case: DrivenRun) -> DrivenRun:
        return replace(
            case, means=case.means / self.means, cells=case.cells / self.cells, levels=case.levels / self.level
        )


@dataclass(frozen=True)
class Fit:
    models: list[str]
    scales: Scales
    networks: list[Transformer]
    coefficients: Floats
    """The linear layer, by model, network and term."""
    covariance: Floats
    """The uncertainty of that layer, by model, term and term."""
    regression: Floats
    """By model and term."""
    autocovariance: Floats
    """Of internal variability, by model and lag."""

    def predict(self, case: DrivenRun, method: str) -> Floats:
        """Sea level by network and year. The regression gives the same for each network."""
        model = self.models.index(case.model)
        if method == "regression":
            return np.tile(regression_terms(case) @ self.regression[model], (len(self.networks), 1))
        scaled = self.scales.apply(case)
        linear = self.coefficients[model] @ pooling.terms(scaled).T
        level: Floats = (linear + corrections(self.networks, scaled, model)) * self.scales.level
        return level

    def doubt(self, case: DrivenRun, baseline: Span | None) -> Floats:
        """By year, the linear layer's standard error. It grows with distance from the training runs.

        It changes sign across the baseline, as the error of a change from the baseline does.
        """
        terms = case.changes(pooling.terms(self.scales.apply(case)).T, baseline) * self.scales.level
        variance = (terms * (self.covariance[self.models.index(case.model)] @ terms)).sum(axis=0)
        return case.changes(
            np.copysign(np.sqrt(variance.clip(min=0)), case.changes(case.years.astype(float), baseline)), baseline
        )

    def noise(self, case: DrivenRun) -> Floats:
        """The covariance between years of the model's internal variability."""
        covariance: Floats = toeplitz(self.autocovariance[self.models.index(case.model)])
        return covariance


def fit(cases: list[DrivenRun], training: Training, progress: Callable[[str], None] = lambda _: None) -> Fit:
    """Everything is learnt from these cases alone, down to the scales, and training stops after a fixed count."""
    models = sorted({case.model for case in cases})
    scales = _scales(cases)
    scaled = [scales.apply(case) for case in cases]
    blocks = pooling.Blocks.of(scaled, models)
    levels = blocks.levels(scaled)
    system = pooling.most_likely(blocks, levels)

    networks = []
    for number in range(training.networks):
        key = jax.random.fold_in(jax.random.key(training.seed), number)
        networks.append(train(scaled, levels, system, width=training.width, steps=training.steps, key=key))
        networks[-1].readout.block_until_ready()
        progress(f"network {number + 1} of {training.networks}")

    learnt = np.array([corrections(networks, case, models.index(case.model)) for case in scaled])
    left = levels - np.einsum("cby,cny->ncb", blocks.averaging, learnt)
    system = pooling.most_likely(blocks, left.mean(axis=0))
    coefficients = np.stack([system.coefficients(each) for each in left], axis=1)
    # The path in time stays in: it has taken up some of the slow variability.
    residuals = [
        case.levels - (pooling.response(case, coefficients[models.index(case.model)].mean(axis=0)) + own.mean(axis=0))
        for case, own in zip(scaled, learnt, strict=True)
    ]
    return Fit(
        models,
        scales,
        networks,
        coefficients,
        system.covariance(),
        np.array([fit_regression([case for case in cases if case.model == model]) for model in models]),
        _autocovariance(cases, residuals, models) * scales.level**2,
    )


def regression_terms(case: DrivenRun) -> Floats:
    """The baseline to beat is each model's least squares on a constant, each driver's mean, and its running sum."""
    return np.column_stack([np.ones(len(case.years)), case.means, case.means.cumsum(axis=0)])


def fit_regression(cases: list[DrivenRun]) -> Floats:
    """The coefficients of those terms, from the cases of one model."""
    design = np.concatenate([regression_terms(case) for case in cases])
    level = np.concatenate([case.level for case in cases])
    known = np.isfinite(level)
    # Drivers come in any unit, and least squares takes a column of tiny numbers for a column of zeros.
    sizes = np.linalg.norm(design[known], axis=0).clip(min=np.finfo(float).tiny)
    coefficients: Floats = np.linalg.lstsq(design[known] / sizes, level[known])[0] / sizes
    return coefficients


def _autocovariance(cases: list[DrivenRun], residuals: list[Floats], models: list[str]) -> Floats:
    """Estimated as for real runs: slow change is taken out with a spline, and the power lost with it allowed for."""
    runs: dict[str, list[Floats]] = {model: [] for model in models}
    for case, left, counted in zip(cases, residuals, unshared_years(cases), strict=True):
        runs[case.model] += [
            run for run in np.where(counted, left, np.nan) if np.isfinite(run).sum() >= SHORTEST_RECORD
        ]
    table = np.full((max(1, *map(len, runs.values())), len(models), len(cases[0].years)), np.nan)
    for at, own in enumerate(runs.values()):
        table[: len(own), at] = np.reshape(own, (-1, table.shape[-1]))
    return lone_autocovariance(table)


def _scales(cases: list[DrivenRun]) -> Scales:
    def spread(values: Floats) -> Floats:
        deviation = np.nanstd(values, axis=0)
        return np.where(deviation > 0, deviation, 1.0)

    # All the cells together weigh as much as one series, or a network could fit noise with them.
    cells = np.sqrt(cases[0].cells.shape[1])
    return Scales(
        spread(np.concatenate([case.means[case.driven] for case in cases])),
        cells * spread(np.concatenate([case.cells[case.driven] for case in cases])),
        spread(np.concatenate([case.level for case in cases])),
    )
