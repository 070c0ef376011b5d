"""The planning and signposts tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.config.planning import Planning
from climbrief.config.study import Statistics
from climbrief.errors import InputError
from climbrief.periods import Span, period_label
from climbrief.stats.planning import planning_level, signposts

PLANNING = ["role", "horizon", "scenario", "quantile", "level"]
SIGNPOSTS = ["year", "window", "level", "protects_until", "lead_time"]
NEAR_TERM = 2050
SIGNPOST_SPACING = 10


def planning_rule(settings: Statistics, *, has_components: bool) -> Planning | None:
    """Sterodynamic change alone gets no level, whatever the config says: it is about half of the rise."""
    if settings.variable != "sea_level":
        return settings.planning
    return (settings.planning or Planning()) if has_components else None


def planning_table(
    rule: Planning | None, settings: Statistics, quantiles: xr.DataArray, stress: xr.DataArray | None = None
) -> pd.DataFrame:
    """`quantiles` are the headline's and `stress` the stress case's, over `horizon, scenario, probability`."""
    if rule is None:
        return pd.DataFrame(columns=PLANNING)
    try:
        rule.check(settings.horizons, list(quantiles["scenario"].to_numpy()))
    except ValueError as fault:
        raise InputError(str(fault)) from None
    far = rule.room.horizon or settings.horizons[-1]
    near = rule.build.horizon or _near_horizon(settings.horizons, far)
    falls = bool(np.nanmedian(quantiles.sel(horizon=period_label(far))) < 0) and settings.variable != "sea_level"
    end_of_range = round((1 - settings.coverage) / 2 if falls else (1 + settings.coverage) / 2, 9)

    rows: dict[str, tuple[str, str, float, float]] = {}
    asked = {"build": (near, quantiles), "room": (far, quantiles), "stress": (rule.stress.horizon or far, stress)}
    for role, (horizon, distribution) in asked.items():
        level = rule.levels[role]
        if level.scenario and (distribution is None or level.scenario not in distribution["scenario"]):
            raise InputError(
                f"'planning.{role}.scenario' is {level.scenario}, for which 'components' has no low-confidence values. "
                "Choose another scenario, or remove the setting."
            )
        if distribution is not None:
            when = period_label(horizon)
            at = {"horizon": when, "scenario": [level.scenario] if level.scenario else slice(None)}
            quantile = level.quantile or end_of_range
            found = planning_level(distribution.sel(at), quantile=quantile)
            height = found.item()
            if settings.variable == "sea_level":
                # Where the land outruns the sea, a structure must still get through the years before the horizon.
                height = max(height, 0, *(row[-1] for row in rows.values() if row[0] < when))
            rows[role] = (when, found["scenario"].item(), quantile, height)
    if rows["room"] == rows["build"]:
        del rows["room"]
    return pd.DataFrame([(role, *row) for role, row in rows.items()], columns=PLANNING).dropna(subset="level")


def _near_horizon(horizons: Sequence[Span], far: Span) -> Span:
    earlier = [horizon for horizon in horizons if sum(horizon) < sum(far)]
    return min(earlier, key=lambda horizon: (abs(sum(horizon) / 2 - NEAR_TERM), -sum(horizon)), default=far)


def signposts_table(rule: Planning | None, levels: pd.DataFrame, central: xr.DataArray, *, after: int) -> pd.DataFrame:
    """A signpost each decade `after` the last observed year.

    `levels` is the planning table, and `central` the smooth central course of the same quantity by `scenario, year`.
    """
    by_role = levels.set_index("role")
    if rule is None or "build" not in by_role.index:
        return pd.DataFrame(columns=SIGNPOSTS)
    # A level against a rise that lies below today's is never reached: where the land outruns the sea, for one.
    if (by_role["quantile"]["build"] >= 0.5) != (by_role["level"]["build"] > 0):
        return pd.DataFrame(columns=SIGNPOSTS)
    # The world that needs the upgrade is the one that room is left for.
    pathway = central.sel(scenario=by_role["scenario"].get("room", by_role["scenario"]["build"]))
    found = signposts(pathway, by_role["level"]["build"], window=rule.window, lead_time=rule.lead_time)
    rows = [
        (year, rule.window, level, year + rule.lead_time, rule.lead_time)
        for year, level in zip(found["year"].to_numpy(), found.to_numpy(), strict=True)
        if year > after and year % SIGNPOST_SPACING == 0 and np.isfinite(level)
    ]
    return pd.DataFrame(rows, columns=SIGNPOSTS)
