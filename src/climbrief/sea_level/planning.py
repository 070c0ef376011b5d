"""What planning levels for the sea must also meet."""

from collections.abc import Sequence

import xarray as xr

from climbrief.common.periods import Period


def never_falling(levels: xr.Dataset, horizons: Sequence[Period]) -> xr.Dataset:
    """Where the land outruns the sea, a structure must still get through the years before its horizon."""
    labels = [horizon.label for horizon in horizons]
    when, heights = [labels.index(label) for label in levels["horizon"].values], levels["level"].clip(min=0)
    for role, time in enumerate(when):
        for earlier in (heights[at].item() for at in range(role) if when[at] < time):
            heights[role] = heights[role].where(~(heights[role] < earlier), earlier)
    return levels.assign(level=heights)
