"""The models' normal distributions as probabilities on common bins, for many cells at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from climbrief.stats._arrays import Array, Fields, ratio
from climbrief.stats.blocks import blockwise
from climbrief.stats.mixture import chance_above

# Derived bins: so many to the narrowest model's standard deviation, out to REACH of each model's own.
BINS_PER_SD = 16
REACH = 6
MOST_BINS = 8192
# Over bins so fine a sum is an integral, which points so many bins apart give to about 1e-9.
SAMPLING = 4

Edges = Sequence[float] | Array | None


@dataclass(frozen=True)
class Binned:
    """Distributions over (cell, scenario, model, 1), and each cell's bins over (cell, 1, 1, 1)."""

    mean: Array
    sd: Array
    low: Array
    width: Array
    count: Array
    points: Array
    """How many points sample the bins, the same in all cells; 0 where the bins are too coarse to be sampled."""
    edges: Array | None

    def table(self, step: int = 1) -> Array:
        """The probability of each `step` bins, along the last axis."""
        edge = np.arange(step, self.count.max(), step)
        inner = self.low + edge * self.width if self.edges is None else self.edges[edge]
        above = chance_above(np.where(edge < self.count, inner, np.inf), self.mean, self.sd)
        return np.maximum(-np.diff(above, prepend=1, append=0), 0)

    def sampled(self) -> tuple[Array, Array]:
        """A table with the same divergences, and by how much the bins' entropy is greater than the table's."""
        if not (n_points := self.points.max()):
            return self.table(), 0 * self.width[..., 0]
        margin = np.fmax.reduce(self.sd, (1, 2), keepdims=True)
        step = (self.count * self.width + 2 * margin) / n_points
        # A bin's probability is the density of the distribution widened by the bin (Sheppard 1897).
        scale = 1 / np.sqrt(2 * self.sd**2 + self.width**2 / 6)
        score = np.arange(n_points) * step + (self.low - margin) - self.mean
        score *= scale
        np.subtract(np.log(step * scale / np.sqrt(np.pi)), np.square(score, out=score), out=score)
        return np.exp(np.maximum(score, -600, out=score), out=score), np.log(step / self.width)[..., 0]


def on_bins(kernel: Callable[..., Fields], mean: Array, sd: Array, edges: Edges, *more: Array, rows: int) -> Fields:
    """A kernel of `Binned` and `more` that makes so many `rows` a scenario, for tables (..., scenario, model)."""
    mean, sd = mean[..., None], sd[..., None]
    low, top, narrowest, widest = (
        extreme.reduce(values, (-3, -2), keepdims=True)
        for extreme, values in [
            (np.fmin, mean - REACH * sd),
            (np.fmax, mean + REACH * sd),
            (np.fmin, sd),
            (np.fmax, sd),
        ]
    )
    if edges is None:
        margin = np.where(top - low <= 1e-9 * abs(top), 0.5, 0)
        low, span = low - margin, top - low + 2 * margin
        wanted = ratio(span * BINS_PER_SD, narrowest, np.inf)
        count = np.where(np.isnan(span), 2, np.ceil(np.minimum(wanted, MOST_BINS) - 1e-6)).astype(int)
        # Rounded up to a quarter of a doubling, so that many cells have the same number.
        points = 2 ** (np.ceil(4 * np.log2(count * (1 + 2 * widest / span) / SAMPLING)) / 4)
        points = np.where(wanted <= MOST_BINS, np.ceil(points), 0).astype(int)
    else:
        edges = np.asarray(edges, dtype=float)
        if len(edges) < 3 or not (np.diff(edges) > 0).all():
            raise ValueError("Give three or more bin edges, in rising order.")
        span, count, points = np.ptp(edges) + 0 * low, np.full(low.shape, len(edges) - 1), np.zeros(low.shape, int)

    def of_block(mean: Array, sd: Array, low: Array, width: Array, count: Array, points: Array, *more: Array) -> Fields:
        return kernel(Binned(mean, sd, low, width, count, points, edges), *more)

    found: Fields = {}
    kinds = np.where(points > 0, points, -count)[..., 0, 0, 0]
    for kind in np.unique(kinds):
        alike = kinds == kind
        cells = (each[alike] for each in (mean, sd, low, span / count, count, points, *more))
        for name, part in blockwise(of_block, (alike.sum(),), *cells, size=4 * abs(kind) * rows * sd.shape[-3]).items():
            found.setdefault(name, np.empty(alike.shape + part.shape[1:]))[alike] = part
    return found
