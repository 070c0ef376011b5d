"""The spectrum of each model's internal variability, from what is left once the forced response is removed.

Axes are location (l), scenario (s), model (m), member (r), year (y), frequency (f) and band of frequencies (b).
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from climbrief.stats._arrays import Array, average, ratio
from climbrief.stats.windows import times

PERSISTENCE = np.arange(-0.5, 0.975, 0.02)
# The ocean adds a slow part, with a memory of about ten years. It is admitted if it lowers the deviance by the penalty.
SLOW_PERSISTENCE = 0.9
SLOW_SHARES = np.linspace(0, 0.9, 19)
SLOW_PENALTY = 4
# The periods, in years, that part the bands in which a model may depart from red noise.
BAND_EDGES = np.array([80, 30, 10, 4])
# The degrees of freedom at which an estimate counts as much as the pooled one that it is drawn towards.
PRIOR_FREEDOM = 20
# Models differ most in their slowest variability.
BAND_PRIORS = PRIOR_FREEDOM * np.array([0.25, 0.5, 1, 1, 1])
# The standard deviation, in years, of the kernel that follows changes in the size of the variability.
LOUDNESS_YEARS = 15


@dataclass(frozen=True)
class Residuals:
    """Noise, and what it lost when the forced response was taken out."""

    series: Array
    """(l, s, m, r, y), 0 where absent."""
    freedom: Array
    """(l, s, m, y). How many runs' worth of variance the series hold."""
    lost: Array
    """(l, s, m, f). The power of the orthonormal directions that were fitted."""
    detrended: Array
    """(l, s, m). Whether those were more than a constant."""


@dataclass(frozen=True)
class Spectrum:
    """Red noise that each model rescales in each band. The first band is the frequency 0: a lasting offset."""

    red: Array
    """(l, f)"""
    levels: Array
    """(l, m, b)"""
    band: Array
    """(f,)"""

    def autocovariance(self, n_lags: int) -> Array:
        """(l, m, lag)"""
        return np.fft.irfft(self.levels[..., self.band] * self.red[:, None])[..., :n_lags]

    def variance(self, power: Array) -> Array:
        """(l, m, n): that of n weighted sums of years, whose weights have this `power` (n, f)."""
        in_band = self.band == np.arange(self.levels.shape[-1])[:, None]
        return np.asarray(self.levels @ times((self.red * shares(len(self.band)))[:, None] * in_band, power.T))


def transform(series: Array) -> Array:
    """The Fourier transform over years, padded so that the ends of a series do not meet."""
    return np.fft.rfft(np.ascontiguousarray(series), 2 ** int(np.ceil(np.log2(2 * series.shape[-1]))))


def power_of(series: Array) -> Array:
    squares = transform(series).view(float)
    squares *= squares
    return np.asarray(squares[..., ::2] + squares[..., 1::2])


def shares(n_frequencies: int) -> Array:
    """The part of a variance that each frequency carries: all but the ends stand for their negatives too."""
    return np.pad(np.ones(n_frequencies - 2), 1, constant_values=0.5) / float(n_frequencies - 1)


def fit_spectrum(residuals: Residuals, distinct: Array) -> Spectrum:
    """One red-noise spectrum fits all models (Whittle 1953), and each rescales it in five bands.

    Power is compared with what the fits left at each frequency, so removing a trend does not bias it. `distinct`
    (l, m) is the share of each model's values that are not copies.
    """
    n_years = np.count_nonzero(residuals.freedom, axis=-1)
    left = np.maximum(n_years[..., None] - residuals.lost, 0)
    found = power_of(residuals.series[..., 0, :])
    for series in np.moveaxis(residuals.series, -2, 0)[1:]:
        ran = ... if series.any(-1).all() else series.any(-1)
        found[ran] += power_of(series[ran])

    def summed(values: Array, weights: Array | float) -> Array:
        """(l, m, detrended, f): over scenarios."""
        kinds = np.stack([~residuals.detrended, residuals.detrended]) * (weights * distinct[:, None])
        return np.asarray(kinds.transpose(1, 3, 0, 2) @ values.swapaxes(1, 2) * shares(values.shape[-1]))

    power, freedom = summed(found, 1.0), summed(left, ratio(residuals.freedom.sum(-1), n_years, 0))
    red = _red_spectrum(power.sum(2), freedom.sum(2))
    band = np.searchsorted(1 / BAND_EDGES, np.linspace(0, 0.5, red.shape[-1]))
    # A fitted trend takes nearly all of the slowest band. The little that it leaves is counted with the next.
    in_band = np.append(band, np.maximum(band, 1))[:, None] == np.arange(len(BAND_PRIORS))
    whitened, freedom = (each.reshape(*distinct.shape, -1) for each in (power / red[:, None, None], freedom))
    levels = _band_levels(times(whitened, in_band), times(freedom, in_band))
    return Spectrum(red, np.concatenate([levels[..., :1], levels], -1), np.append(0, band[1:] + 1))


def _red_spectrum(power: Array, freedom: Array) -> Array:
    """The likeliest sum of a fast and a slow AR(1) spectrum, each model having its own amplitude."""
    spectra, logarithms, axes, inverses = _candidates(power.shape[-1])
    noisy = power.any(-1, keepdims=True)
    freedom = freedom * noisy
    amplitudes = times(times(np.where(noisy, power, 1), axes), inverses)
    cost = (freedom.sum(-1)[:, None] @ np.log(amplitudes, out=amplitudes))[:, 0] + freedom.sum(1) @ logarithms
    # A weak pull towards white noise settles records too sparse to show persistence.
    cost += (4 * PERSISTENCE**2 + SLOW_PENALTY * (SLOW_SHARES[:, None] > 0)).ravel()
    return np.asarray(spectra[cost.argmin(-1)])


@cache
def _candidates(n_frequencies: int) -> tuple[Array, Array, Array, Array]:
    """Spectra (candidate, f) of unit variance; their logarithms; and two thin factors of their inverses."""
    rho = np.append(PERSISTENCE, SLOW_PERSISTENCE)[:, None]
    single = (1 - rho**2) / (1 + rho**2 - 2 * rho * np.cos(np.linspace(0, np.pi, n_frequencies)))
    spectra = (single[:-1] + SLOW_SHARES[:, None, None] * (single[-1] - single[:-1])).reshape(-1, n_frequencies)
    # The inverses are so smooth that a few dozen random blends span them all to rounding error (Halko et al. 2011).
    axes = np.linalg.qr((1 / spectra).T @ np.random.default_rng(0).normal(size=(len(spectra), 40))).Q
    return spectra, np.log(spectra).T, axes, axes.T @ (1 / spectra).T


def _band_levels(power: Array, freedom: Array) -> Array:
    """(l, m, b): each model's own level, drawn towards the shape that all models share."""
    known = freedom.sum(-1, keepdims=True) > 0.5
    scale = ratio(power.sum(-1, keepdims=True), freedom.sum(-1, keepdims=True) * known, 0)
    found, expected = ratio(power, scale, 0).sum(1, keepdims=True), (freedom * (scale > 0)).sum(1, keepdims=True)
    shape = (found + 2) / (expected + 2)
    shape[..., 0] = (found[..., 0] + 2 * shape[..., 1]) / (expected[..., 0] + 2)
    scale = ratio(power.sum(-1, keepdims=True), (freedom * shape).sum(-1, keepdims=True) * known)
    scale = np.where(known, scale, average(scale, np.ones(1), axis=1))
    return np.asarray((power + BAND_PRIORS * scale * shape) / (freedom + BAND_PRIORS))


def loudness(residuals: Residuals) -> Array:
    """(l, s, y): the variance relative to that of the whole record, pooled over models.

    It is read from year-to-year steps, which a fitted trend hardly alters.
    """
    later, steps = residuals.freedom[..., 1:], np.diff(residuals.series)
    freedom = np.minimum(later, residuals.freedom[..., :-1])
    squares = np.einsum("...ry,...ry->...y", steps, steps) * ((later < freedom + 1e-9) & (freedom > 0))
    usual = ratio(squares.sum((1, 3)), freedom.sum((1, 3)), 0)[:, None, None]
    years = np.arange(steps.shape[-1] + 1)
    kernel = np.exp(-0.5 * ((years[:-1, None] + 0.5 - years) / LOUDNESS_YEARS) ** 2)
    found, expected = times(ratio(1, usual, 0) @ squares, kernel), times((usual > 0) @ freedom, kernel)
    return np.asarray((found + PRIOR_FREEDOM) / (expected + PRIOR_FREEDOM))[:, :, 0]


def with_offsets(spectrum: Spectrum, departures: Array) -> Spectrum:
    """Add the lasting offsets that an unknown baseline leaves in members' `departures` from their mean."""
    n_years = (~np.isnan(departures)).sum(-1)
    offsets = ratio(np.nansum(departures, -1), n_years, 0)
    freedom = np.maximum((n_years > 0).sum(-1) - 1, 0).sum(1)
    size, lags = np.maximum(n_years.max((1, 3)), 1)[..., None], np.arange(departures.shape[-1])
    covariance = spectrum.autocovariance(len(lags))
    expected = (covariance * np.maximum(size - lags, 0) * np.where(lags > 0, 2, 1) / size**2).sum(-1)
    excess = ratio((offsets**2).sum((1, 3)) - freedom * expected, covariance[..., 0], 0)
    variance = np.maximum(ratio(excess.sum(-1), freedom.sum(-1), 0), 0)[:, None] * covariance[..., 0]
    levels = spectrum.levels.copy()
    levels[..., 0] += variance / (spectrum.red * shares(len(spectrum.band)))[:, :1]
    return Spectrum(spectrum.red, levels, spectrum.band)
