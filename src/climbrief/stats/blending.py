"""The mean of several observational products. It needs no xarray, whose import would slow the job that reads them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from climbrief.common.arrays import Floats

OFFSET_YEARS = 10


def blend(products: pd.DataFrame) -> "pd.Series[float]":
    """The mean of the columns by year. Where some are absent, the rest keep their recent distance from that mean.

    >>> blend(pd.DataFrame({"a": [1.0, 2.0, 3.0], "b": [3.0, 4.0, None]}, index=[2000, 2001, 2002])).tolist()
    [2.0, 3.0, 4.0]
    """
    return pd.Series(blended(products.to_numpy(float).T, products.index), products.index)


def blended(products: Floats, years: ArrayLike) -> Floats:
    """`blend` for plain values over (..., product, year)."""
    known = ~np.isnan(products)
    shared = (known | ~known.any(-1, keepdims=True)).all(-2, keepdims=True)
    distance = np.where(shared, abs(np.subtract.outer(years, years)), np.inf)
    nearest = np.zeros(distance.shape)
    np.put_along_axis(nearest, np.argsort(distance, kind="stable")[..., :OFFSET_YEARS], 1, axis=-1)
    nearest *= shared
    with np.errstate(invalid="ignore"):
        departures = np.nan_to_num(products - np.nansum(products, -2, keepdims=True) / known.sum(-2, keepdims=True))
        offsets = departures @ nearest.mT / np.maximum(nearest.sum(-1), 1)[..., None, :]
        return np.asarray(np.nansum(products - offsets * ~shared, -2) / known.sum(-2))
