"""All of a study's figures, each as SVG, PNG and CSV."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import matplotlib

from climbrief.report.figures import (
    contributions,
    coverage,
    distributions,
    fan,
    floods,
    hindcast,
    map,
    map_levels,
    map_ranking,
    map_sources,
    sources,
    thresholds,
    warming,
)
from climbrief.report.figures.lettering import further_fonts
from climbrief.report.figures.plotter import Chart, Plotter
from climbrief.report.figures.saving import save_svg
from climbrief.report.findings.summary import Findings
from climbrief.report.wording import Wording
from climbrief.results.study import Results
from climbrief.storage.files import StrPath, atomic, write_json, write_text
from climbrief.tables import write_table

_FIGURES = (
    fan,
    map,
    map_ranking,
    map_sources,
    sources,
    distributions,
    thresholds,
    coverage,
    hindcast,
    contributions,
    warming,
    map_levels,
    floods,
)
_DPI = 220
# A third less time than the default level takes, for files that are 6% larger.
_PNG = {"compress_level": 3}
# A user's matplotlibrc must not reach the figures. Unhinted text is as wide in the PNG as it was measured.
_SETTINGS = {**matplotlib.rcParamsDefault, "backend": "agg", "svg.hashsalt": "climbrief", "text.hinting": "none"}


def charts(
    results: Results, findings: Findings, wording: Wording, only: Collection[str] | None = None
) -> Iterator[tuple[str, Chart]]:
    """The figures that apply, by name."""
    plotter = Plotter(results, findings, wording)
    for module in _FIGURES:
        name = module.__name__.rpartition(".")[2]
        if (only is None or name in only) and (chart := module.draw(plotter)):
            yield name, chart


def write_figures(
    results: Results, findings: Findings, wording: Wording, folder: StrPath, fonts: Sequence[Path] = ()
) -> None:
    write_charts(charts(results, findings, wording), folder, fonts)


def write_charts(drawn: Iterable[tuple[str, Chart]], folder: StrPath, fonts: Sequence[Path] = ()) -> None:
    """Write NAME.svg, NAME.png and NAME.csv for each figure, and its title, alt text and caption to figures.json.

    NAME.json has the places that a reader of the HTML can point at, if there are any. `drawn` must draw each as it
    is asked for it, for the settings and fonts to apply.
    """
    words = {}
    with matplotlib.rc_context(_SETTINGS), further_fonts(fonts):
        for name, chart in drawn:
            stem, figure, title = Path(folder, name), chart.canvas.figure, chart.canvas.title
            save_svg(figure, stem.with_suffix(".svg"), title=title, description=chart.alt)
            with atomic(stem.with_suffix(".png")) as partial:
                figure.savefig(partial, format="png", dpi=_DPI, metadata={"Software": None}, pil_kwargs=_PNG)
            write_table(chart.data, stem.with_suffix(".csv"))
            words[name] = {"title": title, "alt": chart.alt, "caption": chart.caption}
            if chart.spots:
                write_text(stem.with_suffix(".json"), json.dumps(asdict(chart.spots)))
    write_json(Path(folder, "figures.json"), words)
