"""Emulated runs for one case: each network's forced response, widened to the held-out errors, plus variability."""

import zlib

import numpy as np
from scipy.special import ndtri

from climbrief.common.arrays import Floats, Mask
from climbrief.common.periods import Span
from climbrief.sea_level.emulator.cases import MEMORIES, DrivenRun
from climbrief.sea_level.emulator.fitting import Fit

# How far past the trained range a driver may go unflagged, as a share of that range. Weather alone goes a little past.
_TOLERANCE = 0.05


def widened(forced: Floats, error: Floats) -> Floats:
    """The networks' responses, moved apart until their variance has grown by `error` squared. Their mean is kept.

    Each network takes one quantile of the error, the same in every year, scenario and model.

    >>> widened(np.array([[0.0], [6.0]]), np.array([4.0])).ravel().tolist()
    [-2.0, 8.0]
    """
    quantiles = ndtri((np.arange(len(forced)) + 0.5) / len(forced))
    quantiles /= quantiles.std()
    aligned = quantiles @ forced / len(forced)
    shift = np.copysign(np.hypot(aligned, error), error) - aligned
    moved: Floats = forced + quantiles[:, None] * shift
    return moved


def sample(
    fit: Fit, case: DrivenRun, baseline: Span | None, method: str, inflation: float, *, samples: int, seed: int
) -> Floats:
    """By network, sample and year. Each case has a random stream of its own, whatever else is emulated."""
    forced = widened(case.changes(fit.predict(case, method), baseline), inflation * fit.doubt(case, baseline))
    random = np.random.default_rng([seed, zlib.crc32(case.scenario.encode()), zlib.crc32(case.model.encode())])
    shocks = random.standard_normal((len(forced), samples, len(case.years)))
    # Centred, so that a network's mean is its forced response, and networks differ by nothing else.
    shocks = (shocks - shocks.mean(axis=1, keepdims=True)) * np.sqrt(samples / (samples - 1))
    covariance = fit.noise(case)
    covariance += np.eye(len(covariance)) * (1e-9 * covariance[0, 0] + np.finfo(float).tiny)
    return forced[:, None] + case.changes(shocks @ np.linalg.cholesky(covariance).T, baseline)


def extrapolated(case: DrivenRun, trained_on: list[DrivenRun]) -> Mask:
    """The years in which a driver, over any memory, lies beyond all that the model's training runs reached."""
    beyond = np.zeros(len(case.years), dtype=bool)
    for memory in MEMORIES:
        seen = np.concatenate([each.state(memory)[each.members > 0] for each in trained_on])
        low, high = seen.min(axis=0), seen.max(axis=0)
        margin = _TOLERANCE * (high - low)
        state = case.state(memory)
        outside = (state < low - margin) | (state > high + margin)
        drivers = case.means.shape[1]
        beyond |= outside[:, :drivers].any(axis=1)
        # Among many cells, a few are always at a record by chance.
        beyond |= outside[:, drivers:].sum(axis=1) > case.cells.shape[1] / 4
    return beyond
