"""The terms of sea-level rise at the last horizon, their total, and the stress case."""

import numpy as np
import pandas as pd

from climbrief.common.arrays import Floats
from climbrief.facts.components import ADDED
from climbrief.report.excerpts import thinned
from climbrief.report.figures.axes import AXIS, Axis, bottom_axis, slots
from climbrief.report.figures.canvas import LEFT, RIGHT, Canvas
from climbrief.report.figures.lettering import LINE, PLAIN, QUIET, STRONG, width_of
from climbrief.report.figures.palette import GREY, INK, tint
from climbrief.report.figures.plotter import Chart, Plotter

_TERMS = ["sterodynamic", *ADDED]
_TOTAL, _STRESS = "total", "total_low_confidence"
_VALUES = ["median", "lower", "upper"]
_GAP = 4
_MOST_PANELS = 3


def draw(plotter: Plotter) -> Chart | None:
    data = plotter.table("contributions").query("horizon == @plotter.far.horizon")
    scenarios = thinned([name for name in plotter.scenarios if name in set(data.scenario)], _MOST_PANELS)
    if not scenarios:
        return None
    data = plotter.flagged(data[data.scenario.isin(scenarios)][["horizon", "scenario", "component", *_VALUES]])
    names = [name for name in (*_TERMS, _TOTAL, _STRESS) if name in set(data.component)]
    highest = data[data.scenario == scenarios[-1]].set_index("component")["median"]
    medians, number = {name: highest[name] for name in names if name in highest}, plotter.wording.number
    largest, *others = sorted((name for name in medians if name in _TERMS), key=lambda name: -abs(medians[name]))
    # Terms whose medians read the same share the lead.
    tied = number(abs(medians[largest])) in [number(abs(medians[name])) for name in others]
    canvas = plotter.canvas("contributions", scenarios[-1], None if tied else largest, medians)
    top, floor = canvas.top + LINE + 0.3, canvas.bottom - AXIS
    heights = slots(top, floor, len(names))
    labels = [(plotter.say("term_label", name), STRONG if name == _TOTAL else PLAIN) for name in names]
    edges = np.linspace(LEFT + canvas.column(LEFT, heights, labels) + 3, RIGHT + _GAP, len(scenarios) + 1)
    numbers = max(width_of(number(median), STRONG) for median in data["median"])
    ends = max((width_of(number(upper)) for upper in data.upper.dropna()), default=0)
    for name, left, right in zip(scenarios, edges[:-1], edges[1:] - _GAP, strict=True):
        x = Axis.around([data[_VALUES], 0], left + numbers + 1.5, right, (0.5, ends + 1))
        bottom_axis(canvas, x, floor, grid_to=top)
        text, style = plotter.label(name, right - left - width_of(plotter.say("marked", "", name), STRONG) - 1)
        canvas.text(left, canvas.top + LINE / 2, plotter.say("marked", text, name), style)
        terms = data[data.scenario == name].set_index("component")[_VALUES].reindex(names).astype(float)
        _terms(plotter, canvas, terms, x, heights, plotter.colours[name])
    if _TOTAL in names:
        canvas.line([LEFT, RIGHT], top + names.index(_TOTAL) * (floor - top) / len(names), GREY, 0.4)
    return plotter.chart("contributions", canvas, data, scenarios=scenarios, medians=medians, stressed=_STRESS in names)


def _terms(plotter: Plotter, canvas: Canvas, terms: pd.DataFrame, x: Axis, heights: Floats, colour: str) -> None:
    for name, (median, lower, upper), y in zip(terms.index, terms.to_numpy(), heights, strict=True):
        if np.isnan(median):
            canvas.text(x.start - 1.5, y, "–", QUIET, "right")
            continue
        fill = colour if name == _STRESS else tint(colour, 0.6 if name == _TOTAL else 0.35)
        canvas.bar(x.at(0), x.at(median), y - 1.1, y + 1.1, fill, dashed=name == _STRESS)
        canvas.line(x([lower, upper]), y, INK, 0.6)
        if name not in _TERMS and not np.isnan(upper):
            end = plotter.wording.number(upper)
            canvas.cleared_text(x.at(upper) + width_of(end) / 2 + 0.9, y, end, QUIET)
        canvas.marks(x([lower, upper]), y, INK, 0.9, shape="|")
        canvas.text(x.start - 1.5, y, plotter.wording.number(median), STRONG if name == _TOTAL else PLAIN, "right")
