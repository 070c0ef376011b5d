"""The observations against the models' centre, inside the calibrated band."""

import pandas as pd

from climbrief.report.figures.axes import AXIS, Axis, EndLabel, bottom_axis, label_ends, label_room, value_axis
from climbrief.report.figures.canvas import LEFT, RIGHT, Canvas
from climbrief.report.figures.lettering import LINE, QUIET, STRONG, width_of
from climbrief.report.figures.palette import ACCENT, GREY, INK, WARNING, tint
from climbrief.report.figures.plotter import Chart, Plotter

_VALUES = ["observed", "predicted", "lower", "upper"]


def draw(plotter: Plotter) -> Chart | None:
    data = plotter.table("hindcast").dropna(subset=["observed", "predicted"]).sort_values("year")
    if data.empty:
        return None
    years = data.set_index("year")[_VALUES].astype(float).reindex(range(data.year.min(), data.year.max() + 1))
    banded = years.lower.notna().any()
    canvas = plotter.canvas("hindcast")
    modelled = [(plotter.say("models_mean"), STRONG.coloured(ACCENT)), (plotter.say("hindcast_band"), QUIET)]
    names = {"observed": (INK, [(plotter.say("observed"), STRONG)]), "predicted": (ACCENT, modelled[: 1 + banded])}
    y = Axis.around([years, 0], canvas.bottom - AXIS, canvas.top, (LINE + 1, 1))
    right = RIGHT - max(label_room(lines) for _, lines in names.values())
    x = Axis.of_years(years.index, value_axis(canvas, y, LEFT, right) + 1, right)
    bottom_axis(canvas, x, y.start, years=True)
    _baseline(canvas, plotter.say("baseline"), data.year[data.in_baseline.eq(True)], x, y)
    canvas.band(x(years.index), y(years.lower), y(years.upper), ACCENT, 0.18)
    canvas.curve(x(data.year), y(data.predicted), tint(ACCENT, 0.8), 1.3)
    canvas.curve(x(years.index), y(years.observed), INK, 0.8)
    missed = years[(years.observed < years.lower) | (years.observed > years.upper)]
    canvas.marks(x(missed.index), y(missed.observed), WARNING, 1.3, filled=False)
    ends = [EndLabel(x.at(years.index[-1]), y.at(years[name].iloc[-1]), *label) for name, label in names.items()]
    label_ends(canvas, right, ends, canvas.top, y.start)
    counts = {"span": (years.index[0], years.index[-1]), "n_years": len(data), "n_missed": len(missed)}
    return plotter.chart("hindcast", canvas, data, banded=banded, in_baseline=data.in_baseline.any(), **counts)


def _baseline(canvas: Canvas, label: str, years: "pd.Series[int]", x: Axis, y: Axis) -> None:
    if years.empty:
        return
    left, right = x.at(years.min()), x.at(years.max())
    canvas.bar(left, right, y.start - 0.7, y.start, GREY)
    half = width_of(label) / 2
    centre = min(max((left + right) / 2, x.start + half), x.end - half)
    canvas.text(centre, y.start - 2.3, label, QUIET, "center")
