"""The locations' ranges from the highest to the lowest, if they are few, or have no coordinates for a map."""

import numpy as np
import pandas as pd

from climbrief.report.figures.axes import AXIS, Axis, bottom_axis
from climbrief.report.figures.canvas import LEFT, RIGHT
from climbrief.report.figures.lettering import LINE, PLAIN, QUIET, STRONG, shortened, width_of
from climbrief.report.figures.palette import GREY, legible, tint
from climbrief.report.figures.plotter import Chart, Plotter
from climbrief.report.findings.base import records_of
from climbrief.report.findings.map import VALUES, drawn
from climbrief.results.schema import Robustness

_MOST, _ROW, _NAME = 30, 4.6, 45


def draw(plotter: Plotter) -> Chart | None:
    found, is_alone = plotter.findings.map, plotter.ground is None
    if found is None or not (is_alone or found.is_few):
        return None
    every = plotter.map_rows(found.horizon, found.scenario).sort_values("median", ascending=False, kind="stable")
    known = every.dropna(subset="median")
    is_cut = len(every) > _MOST and len(known) > _MOST
    rows = pd.concat([known[: _MOST // 2], known[-_MOST // 2 :]]) if is_cut else every[:_MOST]
    canvas = plotter.canvas("map_ranking", is_alone, room=LINE + 1 + _ROW * (len(rows) + is_cut) + AXIS)
    top, bottom = canvas.top + LINE + 1, canvas.bottom - AXIS
    heights = top + _ROW * (np.arange(len(rows)) + 0.5 + is_cut * (np.arange(len(rows)) >= _MOST // 2))
    records = records_of(rows)

    right = RIGHT
    for column in ["source"] * bool(found.leaders) + ["numbers"]:
        cells = [(plotter.say(f"map_ranking_{column}_heading"), STRONG)]
        cells += [(plotter.say(f"map_ranking_{column}", row), PLAIN) for row in records]
        right -= max(width_of(*cell) for cell in cells)
        canvas.column(right, np.r_[canvas.top + LINE / 2, heights], cells)
        right -= 3
    names = [(shortened(plotter.say("map_name", row), _NAME), PLAIN) for row in records]
    left = LEFT + 2 + canvas.column(LEFT, heights, names)
    x = Axis.around([rows[["lower", "median", "upper"]], 0], left, right, (2, 2))
    bottom_axis(canvas, x, bottom, grid_to=top)
    colour = plotter.colours[found.scenario]
    for y, lower, upper in zip(heights, rows.lower, rows.upper, strict=True):
        canvas.bar(x.at(lower), x.at(upper), y - 1.1, y + 1.1, tint(colour, 0.45))
    for kind, shape in zip(Robustness, "ooX", strict=True):
        these = (rows.robustness == kind).to_numpy()
        at = x(rows["median"][these]), heights[these]
        canvas.marks(*at, legible(colour, 3), 1.9, shape=shape, filled=kind != Robustness.NO_CHANGE)
    if is_cut:
        middle = top + _ROW * (_MOST // 2 + 0.5)
        canvas.line([left, right], middle, GREY, dashed=True)
        canvas.cleared_text((left + right) / 2, middle, plotter.say("map_ranking_cut", len(known) - _MOST), QUIET)
    data = plotter.flagged(drawn(known, found, "horizon", "scenario", *VALUES, "largest_source"))
    return plotter.chart("map_ranking", canvas, data, rows=len(rows), is_alone=is_alone)
