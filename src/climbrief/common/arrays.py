"""The names of the arrays that all stages pass around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

DIMENSIONS = ("scenario", "model", "member", "year")
"""Of an ensemble, in this order."""
FORMAT_VERSION = 2
"""The latest layout of ensemble.nc. Format 1 had no `baseline` and no `location`."""
