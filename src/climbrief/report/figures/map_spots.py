"""Where a reader of the HTML can point at a named location, and what they are then told."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.path import Path

from climbrief.report.document import Spot, Spots
from climbrief.report.figures.canvas import WIDTH
from climbrief.report.figures.map_panels import Panels, path
from climbrief.report.figures.plotter import Plotter
from climbrief.report.findings.base import records_of

# Enough for the counties of the United States. More would take a browser seconds to open.
_MOST = {"map": 4000, "map_levels": 4000, "map_sources": 500}
_PER_MM = 20


def spots(plotter: Plotter, panels: Panels, tables: Iterable[pd.DataFrame], figure: str = "map") -> Spots | None:
    """Each table gives a line about each location."""
    if panels.ground.is_grid or len(panels.shapes) > _MOST[figure]:
        return None
    records = [records_of(rows) for rows in tables]
    layers = np.argsort(panels.order)
    places = [
        Spot(
            name=plotter.say("map_name", rows[0]),
            lines=[plotter.say(f"{figure}_spot", row) for row in rows],
            outline=_svg(path(shape)),
            layer=int(layer),
        )
        for shape, layer, *rows in zip(panels.shapes, layers, *records, strict=True)
    ]
    return Spots(
        hint=plotter.say("map_hint"),
        heading=plotter.say(f"{figure}_spot_heading"),
        size=(WIDTH * _PER_MM, round(panels.canvas.height * _PER_MM)),
        corners=np.rint(panels.corners * _PER_MM).astype(int).tolist(),
        places=sorted(places, key=lambda each: each.name.casefold()),
    )


def _svg(outline: Path) -> str:
    points = np.rint(np.asarray(outline.vertices) * _PER_MM).astype(int)
    moves = np.where(np.asarray(outline.codes) == Path.MOVETO, "m", " ")
    steps = np.diff(points, axis=0, prepend=0).tolist()
    return "".join(f"{move}{x} {y}" for move, (x, y) in zip(moves, steps, strict=True))
