"""The emulator's last layer: a linear response for each model, drawn towards that of all models.

    level = terms @ (shared + own[model]) + noise

The terms are each driver's mean as remembered over `MEMORIES`, a slow path in time, and a constant. The path takes up
what a model's scenarios have in common and the drivers do not explain, such as aerosols or the state of the ocean when
they branch. Both sets of coefficients are Gaussian and are integrated out. The noise is white plus AR(1). The variances
are those that make the training runs most likely. Cases are expected in units of their standard deviation.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from climbrief.common.arrays import Floats
from climbrief.sea_level.emulator.cases import MEMORIES, DrivenRun, remembered, unshared_years

BLOCK = 5
"""Years that are averaged into one value to fit."""
_KNOT_SPACING = 20
_VAGUE = 3.0
_SMALLEST_NOISE = 1e-3


class System(NamedTuple):
    """The layer's equations, solved for everything but the sea level. Its methods also take JAX arrays."""

    whitener: Any
    """By case, block and block: makes the noise independent, of variance 1, and drops unused blocks."""
    design: Any
    """The whitened terms, by case, block and term."""
    membership: Any
    """By model and case."""
    shrinkage: Any
    """By model: how much of the shared coefficients remains once its own runs have spoken."""
    own_covariance: Any
    shared_covariance: Any

    def whiten(self, blocks: Any) -> Any:
        return (self.whitener @ blocks[..., None])[..., 0]

    def coefficients(self, blocks: Any) -> Any:
        """The posterior mean by model and term, given sea level by case and block."""
        evidence = (self.membership @ (self.whiten(blocks)[:, None] @ self.design)[:, 0])[..., None]
        shared = self.shared_covariance @ (self.shrinkage @ evidence).sum(axis=0)
        return (self.shrinkage.mT @ shared + self.own_covariance @ evidence)[..., 0]

    def covariance(self) -> Any:
        """The posterior covariance of each model's coefficients."""
        return self.own_covariance + self.shrinkage.mT @ self.shared_covariance @ self.shrinkage

    def misfit(self, blocks: Any) -> Any:
        """Minus twice the log of the marginal likelihood, but for a constant: y' inv(K) y."""
        white = self.whiten(blocks)
        fitted = (self.design @ (self.membership.T @ self.coefficients(blocks))[..., None])[..., 0]
        return (white * (white - fitted)).sum()


def terms(case: DrivenRun) -> Floats:
    """By year and term."""
    elapsed = (case.years - case.years[0])[:, None]
    ramps = np.clip((elapsed - np.arange(0, len(case.years), _KNOT_SPACING)) / _KNOT_SPACING, 0, 1)
    return np.column_stack([*(remembered(case.means, memory) for memory in MEMORIES), ramps, np.ones(len(elapsed))])


def response(case: DrivenRun, coefficients: Floats) -> Floats:
    """By year, the part of the layer that follows the drivers."""
    count = len(MEMORIES) * case.means.shape[1]
    return terms(case)[:, :count] @ coefficients[:count]


@dataclass(frozen=True)
class Blocks:
    """Cases as means over `BLOCK` years, each history counted once."""

    averaging: Floats
    """By case, block and year. The row of an unused block is zero."""
    terms: Floats
    members: Floats
    membership: Floats
    drivers: int

    @classmethod
    def of(cls, cases: list[DrivenRun], models: list[str]) -> "Blocks":
        block_of_year = np.arange(len(cases[0].years)) // BLOCK
        inside = np.unique(block_of_year)[:, None] == block_of_year
        counted = inside & np.array(unshared_years(cases))[:, None]
        years = counted.sum(axis=-1, keepdims=True)
        averaging = counted * (years > BLOCK / 2) / years.clip(min=1)
        return cls(
            averaging,
            averaging @ np.array([terms(case) for case in cases]),
            np.einsum("cby,cy->cb", averaging, np.array([case.members for case in cases])),
            np.array([[case.model == model for case in cases] for model in models], dtype=float),
            cases[0].means.shape[1],
        )

    def levels(self, cases: list[DrivenRun]) -> Floats:
        means: Floats = np.einsum("cby,cy->cb", self.averaging, np.nan_to_num([case.level for case in cases]))
        return means


def most_likely(blocks: Blocks, levels: Floats) -> System:
    """The system whose variances maximise the marginal likelihood of these levels."""
    precision = _precision(blocks, levels)

    def deviance(logs: Floats) -> float:
        system, log_determinant = _system(blocks, precision, np.exp(logs))
        return float(system.misfit(levels) + log_determinant)

    start = np.log([1.0, 1.0, 0.5, 0.1, 0.1, *[0.1] * blocks.drivers])
    # White noise keeps a floor so that the noise's covariance can always be inverted.
    bounds = [(-3.0, 3.0)] * 3 + [(-7.0, 2.0)] * (len(start) - 3)
    best = minimize(deviance, start, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4, "eps": 1e-5})
    return _system(blocks, precision, np.exp(best.x))[0]


def _precision(blocks: Blocks, levels: Floats) -> Floats:
    """By case and block, one over the size of the noise. Each model's is read from second differences."""
    used = blocks.members > 0
    whole = used[:, 2:] & used[:, 1:-1] & used[:, :-2]
    squares = blocks.membership @ (np.diff(levels, 2) ** 2 / 6 * blocks.members[:, 1:-1] * whole).sum(axis=1)
    counts = blocks.membership @ whole.sum(axis=1)
    # One value borrowed from all models serves a model that has none of its own.
    variance = (squares + squares.sum() / max(counts.sum(), 1)) / (counts + 1) + _SMALLEST_NOISE**2
    precision: Floats = np.sqrt(blocks.members / (variance @ blocks.membership)[:, None])
    return precision


def _system(blocks: Blocks, precision: Floats, sizes: Floats) -> tuple[System, float]:
    """The system for some standard deviations, and the log of the determinant of the levels' covariance."""
    white, red, decay, shared_path, own_path, *own_response = sizes
    responses = len(MEMORIES) * blocks.drivers
    ramps = blocks.terms.shape[-1] - responses - 1
    own = np.array([*own_response * len(MEMORIES), *[own_path] * ramps, _VAGUE]) ** 2
    shared = np.array([*[_VAGUE] * responses, *[shared_path] * ramps, _VAGUE]) ** 2

    whitener, log_determinant = _whitener(precision, white, red, decay)
    design = whitener @ blocks.terms
    information = np.tensordot(blocks.membership, design.mT @ design, axes=1)
    identity = np.eye(len(own))
    shrinkage = np.linalg.inv(identity + information * own)
    pooled = identity + (shrinkage @ information).sum(axis=0) * shared
    log_determinant += np.linalg.slogdet(pooled)[1] - np.linalg.slogdet(shrinkage)[1].sum()
    covariances = own[:, None] * shrinkage, shared[:, None] * np.linalg.inv(pooled)
    return System(whitener, design, blocks.membership, shrinkage, *covariances), log_determinant


def _whitener(precision: Floats, white: float, red: float, decay: float) -> tuple[Floats, float]:
    # Most cases use the same blocks, so there are only a few matrices to invert.
    patterns, pattern_of_case = np.unique(precision > 0, axis=0, return_inverse=True)
    identity = np.eye(precision.shape[1])
    apart = np.abs(np.subtract.outer(*[np.arange(len(identity))] * 2))
    noise = white**2 * identity + red**2 * np.exp(-decay * apart)
    factors = np.linalg.cholesky(np.where(patterns[:, :, None] & patterns[:, None], noise, identity))
    log_determinant = 2 * np.log(factors.diagonal(axis1=1, axis2=2))[pattern_of_case].sum()
    return np.linalg.inv(factors)[pattern_of_case] * precision[:, None], float(log_determinant)
