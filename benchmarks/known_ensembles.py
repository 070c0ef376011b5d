"""Ensembles whose forced responses and variability are known, and how well the partition recovers them."""

from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from scipy.linalg import cholesky, toeplitz

from climbrief.common.periods import Span
from climbrief.stats._arrays import Array
from climbrief.stats.entropy import entropy
from climbrief.stats.response import Method, estimate_response
from climbrief.stats.variance import partition_variance

YEARS = np.arange(1850, 2101)
BASELINE = (1995, 2014)
HORIZONS = [(2050, 2050), (2100, 2100), (2041, 2060), (2081, 2100)]
LAST_SHARED = 2014


def _forcing() -> Array:
    """(scenario, year): warming with three eruptions, then a peak and decline, a plateau and two rises."""
    history = 1.1 * (np.minimum(YEARS - 1850, 164) / 164) ** 3.5
    for year, cooling in [(1883, 0.35), (1963, 0.2), (1991, 0.4)]:
        history = history - cooling * (year <= YEARS) * np.exp(-abs(YEARS - year) / 2.5)
    t = np.maximum(YEARS - LAST_SHARED, 0) / 86
    futures = [
        2.2 * t * np.exp(-((t / 0.75) ** 2)) + 0.4 * t,
        2.4 * t - 0.6 * t**2,
        2.3 * t + t**2,
        2.6 * t + 1.8 * t**2,
    ]
    return history + np.array(futures)


FORCING = _forcing()


def _contrasts(horizons: list[Span]) -> Array:
    """(horizon, year): the weights of a horizon's mean minus the baseline's."""
    means = np.array([((a <= YEARS) & (b >= YEARS)) / (b - a + 1) for a, b in [*horizons, BASELINE]])
    return np.asarray(means[:-1] - means[-1])


@dataclass(frozen=True)
class Design:
    """How an ensemble is drawn. Models differ in sensitivity, in the size of their noise, and by scenario."""

    n_models: int = 20
    members: tuple[int, ...] = (1,)
    """Dealt to the models in turn."""
    noise: float = 0.3
    persistence: float = 0.4
    slow_share: float = 0.0
    """The part of the noise's variance that has a persistence of 0.9."""
    missing: str = "none"
    """Which models lack the lowest and the third scenario: `none`, `random` or `hottest`. They are 40% of all."""
    additive: bool = False
    """Whether a model departs from the mean by the same amount in every scenario, rather than in proportion."""
    horizons: list[Span] = field(default_factory=lambda: HORIZONS)

    @property
    def correlation(self) -> Array:
        lags = YEARS - YEARS[0]
        return np.asarray(toeplitz((1 - self.slow_share) * self.persistence**lags + self.slow_share * 0.9**lags))

    def models(self, random: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Forced paths (scenario, model, year), and each model's standard deviation."""
        pattern = FORCING.mean(0) if self.additive else FORCING[:, None]
        own = random.normal(0, 0.08, (len(FORCING), n, 1)) * np.maximum(YEARS - LAST_SHARED, 0) / 86
        forced = FORCING[:, None] + random.normal(0, 0.25, (n, 1)) * pattern + own
        return forced, self.noise * random.lognormal(0, 0.2, n)

    def truth(self, forced: Array, sd: Array) -> tuple[Array, Array]:
        """The change (horizon, scenario, model) and its internal variance (horizon, 1, model)."""
        contrasts = _contrasts(self.horizons)
        internal = ((contrasts @ self.correlation) * contrasts).sum(-1)[:, None, None] * sd**2
        return np.moveaxis(forced @ contrasts.T, -1, 0), internal

    def draw(self, seed: int) -> tuple[xr.DataArray, Array]:
        """The anomalies, and their true variances (horizon, source)."""
        random = np.random.default_rng(seed)
        forced, sd = self.models(random, self.n_models)
        shocks = random.normal(size=(len(FORCING), self.n_models, max(self.members), len(YEARS)))
        shocks[..., YEARS <= LAST_SHARED] = shocks[0][..., YEARS <= LAST_SHARED]
        noise = (shocks.reshape(-1, len(YEARS)) @ cholesky(self.correlation)).reshape(shocks.shape)
        runs = forced[:, :, None] + sd[:, None, None] * noise
        runs -= runs[..., (BASELINE[0] <= YEARS) & (BASELINE[1] >= YEARS)].mean(-1, keepdims=True)
        runs[:, np.arange(max(self.members)) >= np.resize(self.members, self.n_models)[:, None]] = np.nan
        for scenario in () if self.missing == "none" else (0, 2):
            order = np.argsort(-forced[-1, :, -1]) if self.missing == "hottest" else random.permutation(self.n_models)
            runs[scenario, order[: round(0.4 * self.n_models)]] = np.nan
        names = {"scenario": ["low", "middle", "high", "highest"], "model": [f"m{m:02}" for m in range(self.n_models)]}
        anomaly = xr.DataArray(runs, names | {"year": YEARS}, ("scenario", "model", "member", "year"))
        return anomaly, _variances(*self.truth(forced, sd))

    def population(self) -> tuple[Array, Array]:
        """The shares (horizon, source) and mutual information (horizon, scenario) of all models that could be drawn."""
        change, internal = self.truth(*self.models(np.random.default_rng(0), 10_000))
        variances = _variances(change, internal)
        information = np.zeros(change.shape[:2])
        for h, s in np.ndindex(information.shape):
            mean, sd = change[h, s], np.sqrt(internal[h, 0])
            grid, step = np.linspace(mean.min() - 5 * sd.max(), mean.max() + 5 * sd.max(), 200, retstep=True)
            density = (np.exp(-0.5 * ((grid[:, None] - mean) / sd) ** 2) / sd).mean(-1) / np.sqrt(2 * np.pi)
            information[h, s] = -(density * np.log(density)).sum() * step - np.log(2 * np.pi * np.e * sd**2).mean() / 2
        return variances / variances.sum(-1, keepdims=True), information


def _variances(change: Array, internal: Array) -> Array:
    return np.stack([change.mean(-1).var(-1), change.var(-1).mean(-1), internal.mean((-2, -1))], axis=-1)


def bias(design: Design, repeats: int, method: Method = "auto") -> Array:
    """(horizon, source): the mean estimate over the mean truth, minus 1."""
    found, true = np.zeros((2, len(design.horizons), 3))
    for seed in range(repeats):
        anomaly, variances = design.draw(seed)
        response = estimate_response(anomaly, design.horizons, method=method, baseline=BASELINE)
        found += partition_variance(response)["variance"].values
        true += variances
    return np.asarray(found / true - 1)


def coverage(design: Design, repeats: int) -> tuple[Array, Array]:
    """How often 90% intervals hold the population's shares (horizon, source) and information (horizon, scenario)."""
    shares, information = design.population()
    held_shares, held_information = [], []
    for seed in range(repeats):
        response = estimate_response(design.draw(seed)[0], design.horizons, baseline=BASELINE)
        split, nats = partition_variance(response, coverage=0.9, seed=seed), entropy(response, coverage=0.9, seed=seed)
        held_shares.append((split["share_lower"].values <= shares) & (shares <= split["share_upper"].values))
        held_information.append(
            (nats["epistemic_lower"].values <= information) & (information <= nats["epistemic_upper"].values)
        )
    return np.mean(held_shares, axis=0), np.mean(held_information, axis=0)
