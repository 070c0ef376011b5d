"""What every figure starts from, and what it ends as."""

from dataclasses import dataclass
from functools import cache, partial

import pandas as pd
from jinja2 import Template

from climbrief.facts.scenarios import in_order
from climbrief.report.document import Spots
from climbrief.report.excerpts import thinned
from climbrief.report.figures.canvas import Canvas
from climbrief.report.figures.lettering import QUIET, STRONG, Words, one_line, shortened, width_of
from climbrief.report.figures.map_panels import Ground
from climbrief.report.figures.palette import legible, scenario_colours
from climbrief.report.findings.map import by_location
from climbrief.report.findings.map_levels import levels_as_scenarios
from climbrief.report.findings.summary import Findings
from climbrief.report.wording import Wording, environment, template_of
from climbrief.results.study import Results

# In millimetres, titles included. Each layout adapts to any height from 45 up.
HEIGHTS = {
    "fan": 75,
    "sources": 62,
    "distributions": 75,
    "thresholds": 55,
    "coverage": 50,
    "hindcast": 50,
    "contributions": 55,
    "warming": 75,
    "floods": 66,
}
# The most room that a user's name for something may take as a label.
NAME_AS_LABEL = 24
_MOST_SCENARIOS = 8


@dataclass(frozen=True)
class Chart:
    canvas: Canvas
    data: pd.DataFrame
    """What is drawn, in the units of the tables."""
    alt: str
    caption: str
    spots: Spots | None = None


def figure_template(wording: Wording) -> Template:
    jinja = environment(wording)
    jinja.filters["shortened"] = shortened
    return template_of(wording.templates / "figures", jinja)


class Plotter:
    """A study's results and findings, with the words and colours that all its figures share."""

    def __init__(self, results: Results, findings: Findings, wording: Wording) -> None:
        self.table, self.findings, self.wording = results.table, findings, wording
        self.limits = results.limits
        self.outlook, self.far = findings.outlook, findings.outlook.far
        self.scenarios = self.some_scenarios(_MOST_SCENARIOS)
        self.colours = scenario_colours(list(dict.fromkeys(self.scenarios + self.outlook.scenarios)))
        self.last_ranges = [each for each in self.outlook.at(self.far.horizon) if each.scenario in self.scenarios]
        self.ground = Ground.of(results.locations) if findings.map and results.locations else None
        self.map_rows = cache(partial(by_location, results))
        self.level_rows = cache(partial(by_location, levels_as_scenarios(results)))
        context = dict(findings) | {"drawn": self.scenarios}
        self._words = figure_template(wording).make_module(context)

    def say(self, name: str, *values: object) -> str:
        """A text of `templates/figures/`, or what its macro of that name makes of some values."""
        words = getattr(self._words, name)
        return self.wording.one_line(str(words(*values) if callable(words) else words))

    def canvas(self, figure: str, *values: object, room: float | None = None) -> Canvas:
        """With its heading drawn, and `room` under it unless its height is fixed. The values are for the title."""
        headings = (self.say(f"{figure}_title", *values), self.say(f"{figure}_subtitle"))
        title, subtitle = map(self.wording.opening, headings)
        sheet = partial(Canvas, wording=self.wording, title=title, subtitle=subtitle, stamp=self.say("stamp"))
        return sheet(HEIGHTS[figure] if room is None else sheet(room).top + room + 0.3)

    def chart(self, figure: str, canvas: Canvas, data: pd.DataFrame, **shown: object) -> Chart:
        """`shown` is what the alt text and the caption need to know."""
        alt = self.say("alt", canvas.title, self.say(f"{figure}_alt", shown))
        return Chart(canvas, data, alt, self.say(f"{figure}_caption", shown))

    def flagged(self, data: pd.DataFrame) -> pd.DataFrame:
        """A figure's data by scenario, which end as the tables do."""
        return data.assign(emulated=data.scenario.isin(self.outlook.emulated))

    def some_scenarios(self, most: int, among: list[str] | None = None) -> list[str]:
        """All of them, or if there are too many, the lowest, the highest, the headline's and a selection."""
        every, ends = among or self.outlook.scenarios, in_order(each.scenario for each in self.far.ends)
        ends += [self.outlook.scenario] * (self.outlook.scenario not in ends and most > len(ends) + 1)
        others = [name for name in every if name not in ends]
        return every if len(every) <= most else in_order(ends + thinned(others, most - len(ends)))

    def label(self, scenario: str, width: float = NAME_AS_LABEL) -> Words:
        """A scenario's name in its colour."""
        style = STRONG.coloured(legible(self.colours[scenario]))
        # Built-in labels differ before their brackets, in the very part that shortening would cut.
        whole = width_of(one_line(self.wording.label(scenario)), style) <= width
        return shortened(self.wording.label(scenario, whole=whole), width, style), style

    def labels(self, scenario: str, *, in_full: bool = False) -> list[Words]:
        """The same, and under it that it is emulated, or else how high its emissions are."""
        note = self.say("under_label", scenario, in_full)
        return [self.label(scenario), *([(note, QUIET)] if note else [])]
