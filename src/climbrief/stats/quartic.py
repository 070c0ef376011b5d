"""The `smooth` estimator: a quartic in time and its residuals (Hawkins and Sutton 2009)."""

import numpy as np

from climbrief.common.baselines import enough
from climbrief.stats._arrays import Array, Fields, ratio, zeroed
from climbrief.stats.changes import Changes
from climbrief.stats.windows import lengths, times, within

DEGREE = 4


def fit_quartic(changes: Changes, spans: Array) -> Fields:
    """`forced` and `internal` over (l, s, m, span), by least squares through all members."""
    years, baseline, present, filled = changes.years, changes.baseline, changes.present, zeroed(changes.runs)
    basis, counts = _powers(years, years), present.sum(-2)
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
    normal = times(counts, products).reshape(*counts.shape[:-1], DEGREE + 1, DEGREE + 1)
    normal[np.count_nonzero(counts, axis=-1) <= DEGREE + 1] = np.eye(DEGREE + 1)
    coefficients = np.einsum("...ij,...j->...i", np.linalg.inv(normal), times(filled, basis).sum(-2))

    def internal(size: int) -> Array:
        # History holds eruptions and is repeated in every scenario, so it counts only in a record that is too short.
        start = max((baseline[1] if baseline else years[0]) - size // 2 - years[0], 0)
        start *= len(years) - start >= max(2 * size, 10)
        residuals = filled[..., start:] - times(coefficients, basis[start:].T)[..., None, :]
        return _running_variance(residuals, present[..., start:], size)

    targets = _mean_powers(spans, years) - (_mean_powers(np.array([baseline]), years) if baseline else 0)
    sizes, size_of_span = np.unique(lengths(spans), return_inverse=True)
    variances = np.stack([internal(size) for size in sizes], axis=-1)[:, None]
    return {
        "forced": times(coefficients, targets.T),
        "internal": variances[..., size_of_span] if len(sizes) > 1 else variances,
    }


def _powers(at: Array, years: Array) -> Array:
    return np.vander((2 * at - years[0] - years[-1]) / len(years), DEGREE + 1)


def _mean_powers(spans: Array, years: Array) -> Array:
    every = np.arange(spans.min(), spans.max() + 1)
    return np.asarray(within(spans, every) @ _powers(every, years) / lengths(spans)[:, None])


def _running_variance(residuals: Array, valid: Array, size: int) -> Array:
    """(l, m): the variance of the residuals' running means, pooled over scenarios, members and time."""
    means = residuals if valid.all() else residuals * valid
    if size > 1:
        firsts = np.arange(max(means.shape[-1] - size + 1, 1))
        inside = within(np.stack([firsts, firsts + size - 1], axis=1), np.arange(means.shape[-1])).T
        counts = times(valid, inside)
        valid = enough(counts, size)
        means = times(means, inside) * ratio(valid, counts, 0)
    n = np.broadcast_to(valid.sum(-1), means.shape[:-1]).sum((1, 3))
    mean, square = np.einsum("lsmry->lm", means), np.einsum("lsmry,lsmry->lm", means, means)
    return np.asarray(np.maximum(ratio(square, n) - ratio(mean, n) ** 2, 0))
