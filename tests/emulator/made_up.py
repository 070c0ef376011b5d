"""Small ensembles whose response to their drivers is known."""

from dataclasses import replace

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from climbrief.config.emulator import Training
from climbrief.sea_level.emulator.gathering import Driver
from climbrief.sources.series import Series

YEARS = np.arange(1950, 2100)
BASELINE = (1995, 2014)
MODELS = [f"M{number}" for number in range(6)]
REAL = ["ssp126", "ssp245", "ssp585"]
WARMING = {"ssp126": 0.5, "ssp245": 1.7, "ssp370": 2.7, "ssp585": 3.7, "hotter": 7.0}
TINY = Training(networks=2, width=8, steps=150)
GRID = (2, 2)
NOISE, PERSISTENCE = 0.015, 0.5
_PATTERN = np.array([1.0, -1, -1, 1])


def _lagged(series, years):
    return lfilter([1 / years], [1, 1 / years - 1], series)


def _red(scenario, model, purpose, persistence):
    """Of variance 1, and the same in every scenario until 2014."""
    past, future = (
        np.random.default_rng([MODELS.index(model), purpose, branch]).standard_normal(len(YEARS))
        for branch in (99, list(WARMING).index(scenario))
    )
    return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], np.where(YEARS <= 2014, past, future))


def warming(scenario, model):
    path = np.interp(YEARS, [1980, 2014, 2099], [0, 0.8, 0.8 + WARMING[scenario]])
    return (0.8 + 0.08 * MODELS.index(model)) * path


def forced(scenario, model):
    response = (0.12 + 0.01 * (MODELS.index(model) % 3)) * _lagged(warming(scenario, model), 25)
    return response - response[(YEARS >= 1995) & (YEARS <= 2014)].mean()


def ensemble(*, pattern=False, scenarios=REAL):
    def run(scenario, model):
        level = forced(scenario, model) + NOISE * _red(scenario, model, 0, PERSISTENCE)
        return [level + pattern * 0.12 * _lagged(_red(scenario, model, 1, 0.95), 8)]

    runs = xr.DataArray(
        [[run(scenario, model) for model in MODELS] for scenario in scenarios],
        coords={"scenario": scenarios, "model": MODELS, "member": ["r1"], "year": YEARS},
    )
    return (runs - runs.sel(year=slice(*BASELINE)).mean("year")).rename("anomaly")


def segments(*, pattern=False):
    def values(scenario, model):
        mean = 287 + warming(scenario, model) + 0.08 * _red(scenario, model, 2, 0.3)
        return mean[:, None] + _red(scenario, model, 1, 0.95)[:, None] * _PATTERN if pattern else mean

    return [
        Series("tas", scenario, model, "r1", YEARS, values(scenario, model), "K")
        for scenario in WARMING
        for model in MODELS
    ]


def drivers(given=None, *, pattern=False):
    return [Driver.of(segments(pattern=pattern) if given is None else given, GRID if pattern else (1, 1))]


def cut(segment, kept):
    return replace(segment, steps=segment.steps[kept], values=segment.values[kept])
