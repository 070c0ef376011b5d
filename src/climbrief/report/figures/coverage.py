"""The coverage that the ranges promise, against what they achieve on models held out."""

import numpy as np
import pandas as pd

from climbrief.report.figures.axes import Axis, slots, spread, value_axis
from climbrief.report.figures.canvas import LEFT, RIGHT, Canvas
from climbrief.report.figures.lettering import LINE, QUIET, STRONG, width_of
from climbrief.report.figures.palette import ACCENT, GREY, INK, MUTED
from climbrief.report.figures.plotter import Chart, Plotter

# The colour, and the side of its horizon that a method is drawn on.
_METHODS = {"raw": (MUTED, -1), "calibrated": (ACCENT, 1)}
_BOUNDS = ["coverage", "coverage_lower", "coverage_upper"]
_GAP, _KEY = 3, 4


def draw(plotter: Plotter) -> Chart | None:
    data = plotter.table("validation")[["horizon", "scenario", "method", *_BOUNDS]]
    if data.empty:
        return None
    canvas, promised = plotter.canvas("coverage"), plotter.findings.subject.coverage
    lowest = min(np.nanmin(data[_BOUNDS].to_numpy(float)), promised)
    y = Axis(np.floor(10 * lowest - 0.2).clip(0) / 10, 1, canvas.bottom - 2 * LINE - 1.2, canvas.top + 1.5)
    right = RIGHT - _KEY - width_of(plotter.say("promised"), STRONG)
    left = value_axis(canvas, y, LEFT, right, shares=True)
    canvas.line([left, right], y.at(promised), INK, 0.9)
    scenarios = [name for name in plotter.scenarios if name in set(data.scenario)]
    edges = np.linspace(left, right + _GAP, len(scenarios) + 1)
    for index, name in enumerate(scenarios):
        _group(plotter, canvas, data[data.scenario == name], edges[index], edges[index + 1] - _GAP, y)
    _key(plotter, canvas, data, right, y.at(promised), y)
    return plotter.chart("coverage", canvas, data.assign(promised=promised))


def _group(plotter: Plotter, canvas: Canvas, data: pd.DataFrame, left: float, right: float, y: Axis) -> None:
    """One scenario's horizons."""
    horizons = [horizon for horizon in plotter.outlook.horizons if horizon in set(data.horizon)]
    step = (right - left) / len(horizons)
    centres = dict(zip(horizons, slots(left, right, len(horizons)), strict=True))
    canvas.line([left, right], y.start, GREY)
    taken = np.inf
    for horizon in reversed(horizons):
        half = width_of(plotter.wording.period(horizon)) / 2
        centre = float(np.clip(centres[horizon], left + half - 1, right - half + 1))
        if centre + half + 1.2 < taken and abs(centre - centres[horizon]) < half:
            canvas.line(centres[horizon], [y.start, y.start + 0.8], GREY)
            canvas.text(centre, canvas.bottom - 1.5 * LINE, plotter.wording.period(horizon), QUIET, "center")
            taken = centre - half
    name, style = plotter.label(data.scenario.iloc[0], right - left)
    canvas.text((left + right) / 2, canvas.bottom - LINE / 2, name, style, "center")
    for method, (colour, side) in _METHODS.items():
        tests = data[data.method == method]
        x = tests.horizon.map(centres).to_numpy(float) + side * min(1.3, step / 5)
        for across, lower, upper in zip(x, tests.coverage_lower, tests.coverage_upper, strict=True):
            canvas.line(across, y([lower, upper]), colour, 0.6)
        canvas.marks(x, y(tests.coverage), colour, min(1.7, step / 2.6), filled=method == "calibrated")


def _key(plotter: Plotter, canvas: Canvas, data: pd.DataFrame, x: float, promised: float, y: Axis) -> None:
    methods = [method for method in reversed(_METHODS) if method in set(data.method)]
    wanted = promised + (LINE + 1) * np.arange(len(methods) + 1)
    first, *heights = spread(wanted, LINE + 0.4, y.end - LINE / 2 - 0.2, y.start)
    canvas.line([x, x + 3], [promised, first], INK, 0.9)
    canvas.text(x + _KEY, first, plotter.say("promised"), STRONG)
    for method, height in zip(methods, heights, strict=True):
        colour, _ = _METHODS[method]
        canvas.marks(x + 2.2, height, colour, 1.7, filled=method == "calibrated")
        canvas.text(x + _KEY, height, plotter.say("method_label", method), STRONG.coloured(colour))
