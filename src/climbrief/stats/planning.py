"""Planning levels from predictive distributions, and the signposts that say when to go beyond them."""

import numpy as np
import xarray as xr

from climbrief.stats.quantiles import read_off


def planning_level(quantiles: xr.DataArray, *, quantile: float) -> xr.DataArray:
    """The level at a quantile, in the scenario that asks most: the highest above the median, the lowest below it.

    The coordinate `scenario` says which that is.

    >>> labels = {"scenario": ["low", "high"], "probability": [0.1, 0.9]}
    >>> level = planning_level(xr.DataArray([[0.0, 8.0], [2.0, 10.0]], coords=labels), quantile=0.9)
    >>> round(level.item(), 2), level["scenario"].item()
    (10.0, 'high')
    """
    levels = read_off(quantiles, [quantile]).squeeze("probability", drop=True)
    demand = levels if quantile >= 0.5 else -levels
    return levels.isel(demand.fillna(-np.inf).argmax(["scenario"]))


def signposts(pathway: xr.DataArray, built: float | xr.DataArray, *, window: int, lead_time: int) -> xr.DataArray:
    """For each year Y, the mean of the `window` years up to it that leaves only `lead_time` years of protection.

    A world that runs ahead of the pathway P, or behind it, is taken to keep its shape:

        signpost(Y) = built * mean(P[Y - window + 1 .. Y]) / P[Y + lead_time]

    NaN where the pathway ends too soon, or is not on its way to the built level. At a steady 1 cm a year, a mean of
    the last 11 years lags by 5 cm, and 20 years more bring 20 cm:

    >>> years = np.arange(2000, 2101)
    >>> steady = xr.DataArray((years - 2000) / 100, coords={"year": years})
    >>> round(signposts(steady, 0.6, window=11, lead_time=20).sel(year=2040).item(), 3)
    0.35
    """
    yearly = pathway.reindex(year=np.arange(int(pathway["year"].min()), int(pathway["year"].max()) + 1))
    later = yearly.shift(year=-lead_time)
    recent = sum(yearly.shift(year=back) for back in range(window)) / window
    progress = recent / later.where(later * built > 0)
    return built * progress.where((progress > 0) & (progress < 1))
