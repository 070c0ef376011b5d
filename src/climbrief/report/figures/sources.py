"""The sources of uncertainty: their shares over time, beside their absolute size."""

import numpy as np
import pandas as pd

from climbrief.report.figures.axes import AXIS, Axis, EndLabel, bottom_axis, label_ends, label_room, value_axis
from climbrief.report.figures.canvas import LEFT, RIGHT, Canvas
from climbrief.report.figures.lettering import LINE, PLAIN, STRONG, Lettered
from climbrief.report.figures.palette import GREY, SOURCES, WHITE, legible
from climbrief.report.figures.plotter import Chart, Plotter
from climbrief.report.findings.uncertainty import Partition

_DIVIDE = 94


def draw(plotter: Plotter) -> Chart | None:
    partition = plotter.findings.uncertainty.partitions.get(plotter.far.horizon)
    data = plotter.table("variance_by_year")
    if partition is None or data.empty:
        return None
    sources = [name for name in SOURCES if name in partition.shares or data.variance[data.source == name].any()]
    shares, variances = (
        data.pivot_table(column, "year", "source", dropna=False).reindex(columns=sources).astype(float)
        for column in ("share", "variance")
    )
    canvas = plotter.canvas("sources", partition)
    names = {name: (plotter.say("source_label", name), STRONG.coloured(legible(SOURCES[name]))) for name in sources}
    _shares(plotter, canvas, shares, partition, names)
    _sizes(plotter, canvas, variances.pow(0.5), names)
    bar = plotter.table("variance").query("horizon == @partition.horizon")
    data = pd.concat([data.astype({"year": "Int64"}), bar])[["source", "year", "horizon", "variance", "share"]]
    return plotter.chart("sources", canvas, data, partition=partition)


def _shares(
    plotter: Plotter, canvas: Canvas, shares: pd.DataFrame, partition: Partition, names: dict[str, Lettered]
) -> None:
    y = Axis(0, 1, canvas.bottom - AXIS, canvas.top + LINE + 2.2)
    canvas.text(LEFT, canvas.top + LINE / 2, plotter.say("sources_shares"), STRONG)
    percents = {name: (plotter.wording.percent(each.share), PLAIN) for name, each in partition.shares.items()}
    texts = {name: [names[name], percents[name]] for name in names if name in percents}
    bar_right = _DIVIDE - 4 - max(map(label_room, texts.values()))
    bar_left = bar_right - 4
    x = Axis.of_years(shares.index, value_axis(canvas, y, LEFT, bar_left - 4, shares=True), bar_left - 4)
    tops = shares.fillna(0).cumsum(axis=1)
    across = x(shares.index) if len(shares) > 1 else np.array([x.start, x.end])
    for name in reversed(shares.columns):
        canvas.band(across, y(tops[name]), y.start, SOURCES[name])
    for name in shares.columns[:-1]:
        canvas.line(across, y(tops[name]), WHITE, 0.4)
    bottom_axis(canvas, x, y.start, years=True)
    period = plotter.wording.period(partition.horizon)
    canvas.text((bar_left + bar_right) / 2, canvas.top + LINE / 2, period, STRONG, "center")
    labels, below = [], 0.0
    for name, lines in texts.items():
        above = below + partition.shares[name].share
        canvas.bar(bar_left, bar_right, y.at(above), y.at(below), SOURCES[name])
        canvas.line([bar_left, bar_right], y.at(below), WHITE, 0.4)
        labels.append(EndLabel(bar_right, y.at((above + below) / 2), GREY, lines))
        below = above
    label_ends(canvas, bar_right, labels, y.end - 1, y.start + 1)


def _sizes(plotter: Plotter, canvas: Canvas, sizes: pd.DataFrame, names: dict[str, Lettered]) -> None:
    y = Axis.around([sizes, 0], canvas.bottom - AXIS, canvas.top + LINE + 2.2, (0, 1))
    canvas.text(_DIVIDE, canvas.top + LINE / 2, plotter.say("sources_sizes"), STRONG)
    texts = {name: [names[name]] for name in sizes.columns if sizes[name].notna().any()}
    right = RIGHT - max(map(label_room, texts.values()))
    x = Axis.of_years(sizes.index, value_axis(canvas, y, _DIVIDE, right), right)
    bottom_axis(canvas, x, y.start, years=True)
    labels = []
    for name, lines in texts.items():
        known, colour = sizes[name].dropna(), legible(SOURCES[name], 3)
        canvas.curve(x(known.index), y(known), colour, 1.5)
        labels.append(EndLabel(x.at(known.index[-1]), y.at(known.iloc[-1]), colour, lines))
    label_ends(canvas, right, labels, y.end - 1, y.start + 1)
