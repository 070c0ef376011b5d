"""The raw ensemble as one distribution: the weighted mixture of its models' normal distributions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.special import ndtr, ndtri

from climbrief.common.bounds import Scale
from climbrief.stats._arrays import Array, Fields, Frame, average, normalised, ratio, zeroed
from climbrief.stats.blocks import blockwise

# The least that is kept of the models' departures from their mean, so that their order and shape survive.
LEAST_KEPT = 1e-4
MOST_STEPS = 100
# A quantile is found when its chance is this close, or when it is known to this share of the models' range.
CLOSE_CHANCE, CLOSE_LEVEL = 1e-12, 2.0**-44


@dataclass(frozen=True)
class Mixture:
    """Plain arrays whose last axis is the model. Absent models have NaN for `mean` and `sd`, and no vote."""

    frame: Frame
    mean: Array
    sd: Array
    votes: Array
    """They sum to 1."""
    noise: Array
    """What errors of estimation added to the variance of the means, and has been taken out."""
    least: Array
    most: Array
    """What an outcome cannot pass, if the response has those fields."""

    @classmethod
    def of(cls, response: xr.Dataset, weights: xr.DataArray | None, *core: str) -> "Mixture":
        frame = Frame(response["forced"], *core, "model")
        error = frame.plain(response.variables["forced_error"]) if "forced_error" in response else None
        internal = frame.plain(response.variables["internal"])
        least, most = (
            reduction.reduce(frame.plain(response.variables.get(name, xr.Variable((), free))), -1, keepdims=True)
            for name, free, reduction in (("least", -np.inf, np.fmin), ("most", np.inf, np.fmax))
        )
        mean, sd, votes, noise = normals(frame.values, internal, error, frame.votes(weights))
        return cls(frame, mean.clip(least, most), sd, votes, noise, least, most)

    @property
    def scale(self) -> Scale:
        return scale_of(self.mean, self.sd, self.votes, self.least, self.most)

    def expect(self, values: Array) -> Array:
        """The weighted mean over models, keeping the axis."""
        return average(values, self.votes)

    @property
    def between(self) -> Array:
        """The variance of the models' means."""
        return self.expect((self.mean - self.expect(self.mean)) ** 2)


def normals(forced: Array, internal: Array, error: Array | None, votes: Array) -> tuple[Array, Array, Array, Array]:
    """The `mean`, `sd`, `votes` and `noise` of a `Mixture`."""
    mean = np.where(np.isnan(internal), np.nan, forced)
    votes = normalised(votes * ~np.isnan(mean))
    mean, noise = (mean + 0 * votes, 0 * votes[..., :1]) if error is None else _deflate(mean, zeroed(error), votes)
    return mean, np.sqrt(internal) + 0 * mean, votes, noise


def _deflate(mean: Array, error: Array, votes: Array) -> tuple[Array, Array]:
    """Draw the means together, the least certain most, until their variance is unbiased (after Louis 1984)."""
    centre = average(mean, votes)
    observed = average((mean - centre) ** 2, votes)
    noise = (votes * (1 - votes) * error).sum(-1, keepdims=True)
    true = np.maximum(observed - noise, LEAST_KEPT**2 * observed)
    departure = (mean - centre) * np.sqrt(ratio(true, true + error, 1))
    departure -= average(departure, votes)
    return centre + departure * np.sqrt(ratio(true, average(departure**2, votes), 1)), observed - true


def scale_of(mean: Array, sd: Array, votes: Array, least: Array, most: Array) -> Scale:
    """That on which each model's distribution is normal. Its arrays keep the axis of the models."""
    centre = average(mean, votes)
    return Scale.about(centre, np.sqrt(average((mean - centre) ** 2 + sd**2, votes)), least, most)


def bounded_levels(chances: Array, mean: Array, sd: Array, votes: Array, least: Array, most: Array) -> Array:
    """`levels_at`, of outcomes that cannot pass these bounds."""
    if np.isinf(least).all() and np.isinf(most).all():
        return levels_at(chances, mean, sd, votes)
    scale = scale_of(mean, sd, votes, least, most)
    return scale.back(levels_at(chances, *scale.normal(mean, sd), votes))


def chance_above(level: Array, mean: Array, sd: Array) -> Array:
    """The chance that a normal variable is strictly above a level. It may have no spread."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.where((sd == 0) & (mean == level), 0, ndtr((mean - level) / sd)))


def model_normals(response: xr.Dataset, *, weights: xr.DataArray | None = None) -> xr.Dataset:
    """Each model's distribution as `mean` and `sd`, and its `weight` among the models present.

    Where the response has a `forced_error`, the means are drawn together just enough to take it out of their spread.
    Otherwise the mixture would count that part of the internal variability twice.

    >>> response = xr.Dataset({"forced": ("model", [-5.0, 5.0]), "internal": 4.0, "forced_error": 18.0})
    >>> model_normals(response)["mean"].values.round(6)
    array([-4.,  4.])
    """
    mixture = Mixture.of(response, weights)
    fields = {"mean": mixture.mean, "sd": mixture.sd, "weight": mixture.votes + 0 * mixture.mean}
    return mixture.frame.label({name: (("model",), values) for name, values in fields.items()})


def mixture_cdf(
    response: xr.Dataset, level: xr.DataArray | float, *, weights: xr.DataArray | None = None
) -> xr.DataArray:
    """The chance of an outcome at or below `level`: sum_m w_m Phi((level - mean_m) / sd_m).

    >>> mixture_cdf(xr.Dataset({"forced": ("model", [1.0, 3.0]), "internal": 1.0}), 2.0).round(6).item()
    0.5
    """
    normals = model_normals(response, weights=weights)
    above: xr.DataArray = xr.apply_ufunc(chance_above, level, normals["mean"], normals["sd"])
    frame = Frame(1 - above, "model")
    return frame.label({"chance": ((), average(frame.values, frame.votes(normals["weight"]))[..., 0])})["chance"]


def mixture_quantiles(
    response: xr.Dataset, quantiles: Sequence[float], *, weights: xr.DataArray | None = None
) -> xr.DataArray:
    """The inverse of `mixture_cdf`, over `quantile` in place of `model`.

    If the response has a `least` and a `most`, the models' distributions are normal on a `Scale` that ends there.

    >>> response = xr.Dataset({"forced": ("model", [2.0, 2.0]), "internal": 1.0})
    >>> mixture_quantiles(response, [0.05, 0.5, 0.95]).values.round(3)
    array([0.355, 2.   , 3.645])
    """
    chances = np.array(quantiles, dtype=float)
    if not ((chances > 0) & (chances < 1)).all():
        raise ValueError("Quantiles must lie between 0 and 1, both excluded.")
    mixture = Mixture.of(response, weights)
    levels = bounded_levels(chances, mixture.mean, mixture.sd, mixture.votes, mixture.least, mixture.most)
    return mixture.frame.label_alike({"level": levels}, "quantile", quantile=chances)["level"]


def levels_at(chances: Array, mean: Array, sd: Array, votes: Array) -> Array:
    """`mixture_quantiles` for plain arrays."""

    def of_block(*mixtures: Array) -> Fields:
        mean, sd, votes = (each.repeat(len(chances), axis=0) for each in mixtures)
        wanted = np.tile(chances, len(mixtures[0]))
        own = np.where(votes > 0, mean + sd * ndtri(wanted)[:, None], np.nan)
        bracket = np.stack([np.fmin.reduce(own, -1), np.fmax.reduce(own, -1)])
        models = zeroed(mean), 1 / np.maximum(zeroed(sd), 1e-100), votes
        # Between models that do not overlap the distribution is flat: take the middle of the stretch, not an end.
        first = _reaching(wanted - 1e-10, np.clip(average(own, votes)[:, 0], *bracket), bracket, *models)
        return {"level": ((first + _reaching(wanted + 1e-10, first, bracket, *models)) / 2).reshape(-1, len(chances))}

    return blockwise(of_block, mean.shape[:-1], mean, sd, votes, size=4 * len(chances) * mean.shape[-1])["level"]


def _reaching(chance: Array, start: Array, bracket: Array, mean: Array, sharpness: Array, votes: Array) -> Array:
    """The first level with this chance below it, by Newton's method where that closes in, and else by halving."""
    level, (low, high), span = start.copy(), bracket.copy(), bracket[1] - bracket[0]
    step, at = span.copy(), np.flatnonzero(span > 0)
    for _ in range(MOST_STEPS):
        if not at.size:
            break
        here, sharp, share = level[at], sharpness[at], votes[at]
        score = np.clip((here[:, None] - mean[at]) * sharp, -30, 30)
        excess = np.vecdot(ndtr(score), share) - chance[at]
        density = np.vecdot(np.exp(-0.5 * score**2), share * sharp) / np.sqrt(2 * np.pi)
        low[at], high[at] = np.where(excess < 0, [here, high[at]], [low[at], here])
        newton = here - excess / density
        closing = (low[at] < newton) & (newton < high[at]) & (abs(newton - here) < step[at] / 2)
        found = abs(excess) < CLOSE_CHANCE
        level[at] = np.where(closing, newton, np.where(found, here, (low[at] + high[at]) / 2))
        step[at] = abs(level[at] - here)
        # Where the models all but agree, floats run out before the bracket is narrow enough, and the level stays put.
        at = at[~found & (step[at] > 0) & (high[at] - low[at] > CLOSE_LEVEL * span[at])]
    return level
