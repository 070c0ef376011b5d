"""The sources of uncertainty: their shares over time, beside their absolute size."""

import pandas as pd
from numpy.typing import ArrayLike

from climbrief.report.figures.axes import AXIS, Axis, EndLabel, label_ends, label_room, year_axes
from climbrief.report.figures.canvas import LEFT, RIGHT, Canvas
from climbrief.report.figures.lettering import LINE, PLAIN, STRONG, Words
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
    plotter: Plotter, canvas: Canvas, shares: pd.DataFrame, partition: Partition, names: dict[str, Words]
) -> None:
    y = Axis(0, 1, canvas.bottom - AXIS, canvas.top + LINE + 2.2)
    canvas.text(LEFT, canvas.top + LINE / 2, plotter.say("sources_shares"), STRONG)
    percents = {name: (plotter.wording.percent(each.share), PLAIN) for name, each in partition.shares.items()}
    texts = {name: [names[name], percents[name]] for name in names if name in percents}
    bar_right = _DIVIDE - 4 - max(map(label_room, texts.values()))
    bar_left = bar_right - 4
    x = year_axes(canvas, shares.index, y, LEFT, bar_left - 4, shares=True)
    _stacked(canvas, shares, x(shares.index) if len(shares) > 1 else [x.start, x.end], y)
    period = plotter.wording.period(partition.horizon)
    canvas.text((bar_left + bar_right) / 2, canvas.top + LINE / 2, period, STRONG, "center")
    bar = pd.Series({name: partition.shares[name].share for name in texts})
    _stacked(canvas, bar.to_frame().T, [bar_left, bar_right], y)
    middles = bar.cumsum() - bar / 2
    labels = [EndLabel(bar_right, y.at(middles[name]), GREY, lines) for name, lines in texts.items()]
    label_ends(canvas, bar_right, labels, y.end - 1, y.start + 1)


def _stacked(canvas: Canvas, shares: pd.DataFrame, across: ArrayLike, y: Axis) -> None:
    tops = shares.fillna(0).cumsum(axis=1)
    for name in reversed(shares.columns):
        canvas.band(across, y(tops[name]), y.start, SOURCES[name])
        canvas.line(across, y(tops[name]), WHITE, 0.4)


def _sizes(plotter: Plotter, canvas: Canvas, sizes: pd.DataFrame, names: dict[str, Words]) -> None:
    y = Axis.around([sizes, 0], canvas.bottom - AXIS, canvas.top + LINE + 2.2, (0, 1))
    canvas.text(_DIVIDE, canvas.top + LINE / 2, plotter.say("sources_sizes"), STRONG)
    texts = {name: [names[name]] for name in sizes.columns if sizes[name].notna().any()}
    right = RIGHT - max(map(label_room, texts.values()))
    x = year_axes(canvas, sizes.index, y, _DIVIDE, right)
    labels = []
    for name, lines in texts.items():
        known, colour = sizes[name].dropna(), legible(SOURCES[name], 3)
        canvas.curve(x(known.index), y(known), colour, 1.5)
        labels.append(EndLabel(x.at(known.index[-1]), y.at(known.iloc[-1]), colour, lines))
    label_ends(canvas, right, labels, y.end - 1, y.start + 1)
