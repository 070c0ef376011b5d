"""How numbers, chances, periods and lists are written, in the text and in the figures alike.

The rounding is decided here. The words come from `words.toml` among the templates.
"""

import math
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn, TypeVar

from jinja2 import Environment, StrictUndefined, Template, nodes
from jinja2.sandbox import SandboxedEnvironment

from climbrief.config.brief import DisplayUnits
from climbrief.facts.quantities import Kind
from climbrief.facts.scenarios import SCENARIOS, scenario
from climbrief.facts.units import PERCENT, Amount, usual
from climbrief.layout import TEMPLATES
from climbrief.report.findings.subject import Subject

Text = TypeVar("Text", bound=str)

# The unit that is shown in place of each of the tables', where it differs.
_SHOWN: dict[DisplayUnits, dict[str, str]] = {
    "metric": {"K": "degC"},
    "us": {"K": "degF", "degC": "degF", "degC day": "degF day", "m": "ft", "cm": "in", "mm": "in"}
    | {"mm/day": "in/day", "mm/year": "in/year"},
}
_METRIC = {"K": "degC", "degF": "degC", "in": "mm"}
_UNITS: dict[Kind, str] = {"temperature": "K", "sea_level": "m", "precipitation": PERCENT}
# Of a built-in kind of quantity, by the unit shown.
_DECIMALS = {"degC": 1, "degF": 1, "m": 2, "ft": 1, PERCENT: 0}
_KEYS = {"degC": "celsius", "degF": "fahrenheit", "m": "metre", "ft": "foot", PERCENT: "percent"}
_RAREST_COUNT, _LONGEST_WAIT, _MOST_DAYS = 0.01, 100_000, 300
_LOW_ODDS = [Fraction(1, n) for n in (20, 10, 7, 5, 4, 3)] + [Fraction(2, 5)]
_ODDS = [*_LOW_ODDS, Fraction(1, 2), *(1 - odds for odds in reversed(_LOW_ODDS))]
_compiled: dict[tuple[Path, str], CodeType] = {}


@dataclass(frozen=True)
class Wording:
    """Each public method is a filter in the templates. Values are changes as the tables hold them.

    >>> us = Wording("temperature", "us")
    >>> us.number(-1.26), us.amount(2, signed=True), us.span(1, 2), us.exact(1.5)
    ('−2.3', '+3.6\\xa0°F', '1.8 to 3.6\\xa0°F', '2.7\\xa0°F')
    >>> us.percent(0.263), us.percent(0.001), us.percent(1), us.level(0.975), us.at_least(0.769)
    ('26%', 'under 1%', '100%', '97.5%', '76%')
    >>> us.chance(0.263), us.chance(0.0), us.ordinal(0.83), us.ordinal(0.11), us.ordinal(0.975)
    ('about 1 in 4', 'less than 1 in 20', '83rd', '11th', '97.5th')
    >>> us.period("2081-2100"), us.period((2050, 2050)), us.listed("ABC"), us.listed("ABCDE", 3)
    ('2081–2100', '2050', 'A, B and C', 'A, B and 3 more')
    >>> us.season_name(range(1, 13)), us.season_name([12, 1, 2]), us.season_name([1, 4, 7])
    ('annual', 'December–February', 'January, April and July')
    """

    kind: Kind
    display_units: DisplayUnits = "metric"
    unit: str = ""
    """Of the tables' changes. By default, that of the kind."""
    templates: Path = TEMPLATES
    size: float = 0
    """The largest change that is to be shown, which sets the decimals of a quantity that is not built in."""
    level_unit: str = ""
    """Of the tables' absolute values."""

    @cached_property
    def words(self) -> dict[str, dict[str, str]]:
        return read_words(self.templates)

    @cached_property
    def symbol(self) -> str:
        """Of the unit shown. A difference between two percentages is no percentage."""
        return self.words["units"]["points"] if self.unit == self.level_unit == PERCENT else self._symbol(self._unit)

    @cached_property
    def scale(self) -> float:
        """Shown value = `scale` * tabled value. These are changes, so nothing is added."""
        return Amount(1, self._unit).change(self._shown(self._unit))

    @cached_property
    def _unit(self) -> str:
        return self.unit or _UNITS.get(self.kind, "")

    @cached_property
    def _decimals(self) -> int | None:
        fixed = _DECIMALS.get(self._shown(self._unit)) if self.kind in _UNITS else None
        return _decimals_for(self.size * self.scale) if fixed is None else fixed

    def _shown(self, unit: str) -> str:
        return _SHOWN[self.display_units].get(usual(unit), usual(unit))

    def _symbol(self, unit: str) -> str:
        """CF writes "1" for a pure number."""
        shown = self._shown(unit)
        return self.words["units"].get(
            _KEYS.get(shown, shown), "" if unit == "1" else unit if shown == usual(unit) else shown
        )

    def digits(self, value: float, decimals: int | None = None, *, signed: bool = False) -> str:
        """With a true minus sign, and by default two significant figures. What rounds to zero has no sign."""
        if decimals is None:
            decimals = 1 - Decimal(f"{value:.2g}").adjusted() if value else 0
        text = f"{round(abs(value), decimals):,.{max(decimals, 0)}f}"
        sign = "" if not text.strip("0.,") else "−" if value < 0 else "+" * signed
        return sign + text.translate(str.maketrans(self.words["marks"]))

    def number(self, value: float, *, signed: bool = False) -> str:
        """Converted and rounded, without the unit."""
        return self.digits(value * self.scale, self._decimals, signed=signed)

    def amount(self, value: float, *, signed: bool = False) -> str:
        return self._with_unit(self.number(value, signed=signed))

    def visible(self, value: float, *, signed: bool = False) -> str:
        """An amount that is not rounded away to nothing."""
        if self.number(value) != self.number(0) or abs(value) < 1e-9:
            return self.amount(value, signed=signed)
        shown = value * self.scale
        return self._with_unit(self.digits(shown, -math.floor(math.log10(abs(shown))), signed=signed))

    def finely(self, value: float, *, signed: bool = False, with_unit: bool = True) -> str:
        """To one more digit, for the difference between two amounts."""
        number = self.digits(value * self.scale, None if self._decimals is None else self._decimals + 1, signed=signed)
        return self._with_unit(number) if with_unit else number

    def two_figures(self, value: float) -> str:
        return self._with_unit(self.digits(value * self.scale))

    def exact(self, value: float, *, signed: bool = False) -> str:
        """A level that the user chose, such as a threshold: as they typed it, or to three figures once converted."""
        shown = value * self.scale
        return self._with_unit(self._unrounded(shown, 6 if _is_short(shown) else 3, signed=signed))

    def absolute(self, value: float, baseline: float, *, with_unit: bool = True, finely: bool = False) -> str:
        """A level, as finely as the changes from `baseline` are given, but never rounded away to nothing."""
        unit = self._shown(self.level_unit)
        shown, decimals = Amount(value, self.level_unit).level(unit), self._decimals
        if self._unit == PERCENT != self.level_unit:
            decimals = _decimals_for(Amount(baseline * self.size / 100, self.level_unit).change(unit))
        if finely and decimals is not None:
            decimals += 1
        if value == baseline and decimals is not None and abs(shown) >= 0.01 and not round(shown, decimals):
            decimals = -math.floor(math.log10(abs(shown)))
        number = self.digits(shown, decimals)
        return self._with_unit(number, self._symbol(self.level_unit)) if with_unit else number

    def adds_up(self, change: float, baseline: float, level: float) -> bool:
        """Whether a change reads the same as the difference between two levels, once each is rounded.

        >>> metric = Wording("temperature", level_unit="degC")
        >>> metric.adds_up(2.26, 7.76, 10.02), metric.adds_up(2.2, 7.76, 9.96)
        (False, True)
        """
        if self._unit == PERCENT != self.level_unit or self._decimals is None:
            return True
        unit = self._shown(self.level_unit)
        before, after = (round(Amount(each, self.level_unit).level(unit), self._decimals) for each in (baseline, level))
        return self.digits(after - before, self._decimals) == self.number(change)

    def noun(self, subject: Subject) -> str:
        """What is measured, with any threshold in the reader's unit."""
        if subject.own_label or subject.variable not in self.words["variables"]:
            return subject.label
        if not (threshold := subject.threshold):
            return self.words["variables"][subject.variable]
        depth = usual(threshold.unit).removesuffix("/day")
        unit = _SHOWN["us"].get(depth, depth) if self.display_units == "us" else _METRIC.get(depth, depth)
        shown = Amount(threshold.value, depth).level(unit)
        number = self._unrounded(shown, 6 if _is_short(shown) else 3 if abs(shown) >= 1 else 2)
        return self.words["variables"][subject.variable].format(self._with_unit(number, self._symbol(unit)))

    def warmth(self, level: float, decimals: int | None = None, *, both: bool = True) -> str:
        """Global warming, whatever the study measures. Levels are known by their °C, so °F has those beside it.

        >>> Wording("other", "us").warmth(1.5), Wording("other").warmth(0.853, 2)
        ('2.7\\xa0°F (1.5\\xa0°C)', '0.85\\xa0°C')
        """
        scales = [Wording("temperature", units, "K", self.templates) for units in (self.display_units, "metric")]
        own, celsius = (
            each.exact(level) if decimals is None else each._with_unit(each.digits(level * each.scale, decimals))
            for each in scales
        )
        return f"{own} ({celsius})" if both and own != celsius else own

    def bounds(self, lower: float, upper: float) -> str:
        """A range without the unit. Once either end is negative, both carry their sign."""
        signed = self.number(lower).startswith("−")
        return self._phrase("range", self.number(lower, signed=signed), self.number(upper, signed=signed))

    def span(self, lower: float, upper: float) -> str:
        return self._with_unit(self.bounds(lower, upper))

    def either_way(self, lower: float | None, upper: float | None) -> bool:
        """Whether a range, as it is printed, holds both a fall and a rise.

        >>> [Wording("temperature").either_way(lower, 2) for lower in (-0.1, -0.04, 0.1, None)]
        [True, False, False, False]
        """
        ends = (lower or 0, upper or 0)
        return ends[0] < 0 < ends[1] and self.number(0) not in map(self.number, ends)

    def between(self, ends: Iterable[object]) -> str:
        """The two ends of a range, or one of them if they read the same."""
        first, last = map(str, ends)
        return first if first == last else self._phrase("range", first, last)

    def area(self, km2: float) -> str:
        """Of a large region."""
        millions = km2 / 1e6 / (1.609344**2 if self.display_units == "us" else 1)
        return self._phrase(f"area_{self.display_units}", self.digits(millions))

    def percent(self, fraction: float) -> str:
        """A share, to the nearest per cent. Only none and all are written as 0% and 100%."""
        fraction = round(fraction, 9)
        if 0 < fraction <= 0.005 or 0.995 <= fraction < 1:
            return self._phrase("nearly_none" if fraction < 0.5 else "nearly_all")
        return self._phrase("percent", round(100 * fraction))

    def level(self, fraction: float) -> str:
        """A coverage that the user chose, unrounded."""
        return self._phrase("percent", self._unrounded(100 * fraction, 6))

    def at_least(self, fraction: float) -> str:
        """A bound in per cent, rounded down so that it stays true."""
        return self._phrase("percent", math.floor(round(100 * fraction, 6)))

    def ordinal(self, quantile: float) -> str:
        """A quantile as a percentile. The longest ending that has its own form decides."""
        number, forms = self._unrounded(100 * quantile, 6), self.words["ordinals"]
        ending = next((end for end in (number[-2:], number[-1]) if number.isdigit() and end in forms), "other")
        return forms[ending].format(number)

    def chance(self, probability: float) -> str:
        """As the nearest plain odds. A few dozen models cannot resolve the tails beyond 1 in 20."""
        if math.isnan(probability):
            raise ValueError("a missing probability has no odds")
        nearest = min(_ODDS, key=lambda odds: abs(odds - probability))
        below, above = probability < float(_ODDS[0]), probability > float(_ODDS[-1])
        return self._phrase("odds_below" if below else "odds_above" if above else "odds", *nearest.as_integer_ratio())

    def millimetres(self, metres: float) -> str:
        """Without the unit. Trends of sea level are given so everywhere."""
        return self.digits(1000 * metres, 1)

    def tally(self, count: float) -> str:
        """A count or a factor, to two figures. Every day of the year is no more than 365."""
        if count < _RAREST_COUNT:
            return self._phrase("under", self._unrounded(_RAREST_COUNT, 1))
        return self.digits(count, 0) if 360 < count < 366 else self.digits(count)

    def often(self, per_year: float) -> str:
        """How often something comes that does so many times a year.

        >>> [Wording("other").often(rate) for rate in (0.23, 1.2, 27.3, 340)]
        ['about every 4 years', 'about once a year', 'about 27 times a year', 'nearly every day']
        """
        if per_year < 1 / _LONGEST_WAIT:
            return self._phrase("almost_never", self.digits(_LONGEST_WAIT, 0))
        count = max(per_year, 1 / per_year)
        if count < 1.5 or per_year > _MOST_DAYS:
            return self._phrase("yearly" if count < 1.5 else "daily")
        if per_year > 1 and round(per_year) == 2:
            return self._phrase("twice_a_year")
        return self._phrase("times_a_year" if per_year > 1 else "every", self.digits(count, 0 if count < 10 else None))

    def one_in(self, years: float) -> str:
        """A return period, before its noun."""
        return self._phrase("once_a_year" if years == 1 else "one_in", self._unrounded(years, 6))

    def direction(self, threshold: float) -> str:
        """Which way a threshold is passed. This is a key for the template, and no word."""
        return "fall" if threshold < 0 else "rise"

    def period(self, years: str | Sequence[int]) -> str:
        """A horizon as the tables label it, or a first and last year, with an en dash."""
        return "–".join(dict.fromkeys(years.split("-") if isinstance(years, str) else map(str, years)))

    def season_name(self, months: Sequence[int]) -> str:
        """Months by name, since winter is not the same months everywhere."""
        if list(months) == list(range(1, 13)):
            return self._phrase("annual")
        names = [self.words["months"][str(month)] for month in months]
        if len(names) > 1 and all(later == month % 12 + 1 for month, later in pairwise(months)):
            return f"{names[0]}–{names[-1]}"
        return self.listed(names, None)

    def long_date(self, iso: str) -> str:
        day = date.fromisoformat(iso)
        return self._phrase("date", day.day, self.words["months"][str(day.month)], day.year)

    def listed(self, items: Iterable[object], most: int | None = 6) -> str:
        texts = list(map(str, items))
        if most and len(texts) > most:
            texts[most - 1 :] = [self._phrase("more", len(texts) - most + 1)]
        return self._phrase("list", ", ".join(texts[:-1]), texts[-1]) if len(texts) > 1 else "".join(texts)

    def counted(self, count: int, noun: str, plural: str = "") -> str:
        return f"{self.digits(count, 0)} {noun if count == 1 else plural or self._phrase('plural', noun)}"

    def label(self, name: str, *, whole: bool = True) -> str:
        """A scenario's. Only the whole of it says that its runs are driven by emissions."""
        label = scenario(name).label.partition(" (")[0] if name in SCENARIOS else name
        return self._phrase("emission_driven", label) if whole and scenario(name).parent == "esm-hist" else label

    def emissions(self, name: str) -> str:
        """How high a scenario's are, if that is known."""
        return self.words["emissions"].get(scenario(name).emissions, "")

    def clipped(self, text: str, length: int) -> str:
        return text if len(text) <= length else text[: length - 1].rstrip() + "…"

    def opening(self, text: Text) -> Text:
        """With a capital to start a sentence, and no other letter changed."""
        return type(text)(text[:1].upper() + text[1:])

    def one_line(self, text: Text) -> Text:
        """However its template was laid out. No-break spaces stay."""
        return type(text)(re.sub(r"\s+", " ", text, flags=re.ASCII).strip())

    def _phrase(self, name: str, *values: object) -> str:
        return self.words["phrases"][name].format(*values)

    def _with_unit(self, number: str, symbol: str | None = None) -> str:
        symbol = self.symbol if symbol is None else symbol
        if symbol == "%":
            return self._phrase("percent", number)
        symbol = self.words["singulars"].get(symbol, symbol) if number.lstrip("+−") == "1" else symbol
        return f"{number}\N{NO-BREAK SPACE}{symbol}" if symbol else number

    def _unrounded(self, value: float, figures: int, *, signed: bool = False) -> str:
        shown = Decimal(f"{value:.{figures}g}")
        return self.digits(float(shown), max(0, -int(shown.as_tuple().exponent)), signed=signed)


def _decimals_for(largest: float) -> int | None:
    """Two significant figures, or three where the first is 1."""
    return 1 - math.floor(math.log10(abs(largest) / 2)) if largest else None


def _is_short(value: float) -> bool:
    """Whether someone could have typed it."""
    return math.isclose(value, float(f"{value:.6g}"), rel_tol=1e-10)


def read_words(templates: Path = TEMPLATES) -> dict[str, dict[str, str]]:
    return tomllib.loads((templates / "words.toml").read_text(encoding="utf-8"))


def environment(wording: Wording, **options: Any) -> SandboxedEnvironment:
    made = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, **options)
    methods = [name for name, member in vars(Wording).items() if callable(member) and not name.startswith("_")]
    made.filters |= {name: getattr(wording, name) for name in methods}
    made.globals |= {"words": wording.words, "unit": wording.symbol}
    return made


def template_of(folder: Path, jinja: Environment, name: str | None = None) -> Template:
    """Compiled once for all wordings, since that is slow. So `{{ 1 | amount }}` must not be worked out meanwhile."""

    def not_yet(*_: object, **__: object) -> NoReturn:
        raise nodes.Impossible

    if (key := (folder, source := joined(folder))) not in _compiled:
        compiler = jinja.overlay(optimized=False)
        compiler.filters = jinja.filters | dict.fromkeys(jinja.filters.keys() & vars(Wording), not_yet)
        _compiled[key] = compiler.compile(source, name, str(folder))
    return Template.from_code(jinja, _compiled[key], jinja.make_globals(None))


def joined(folder: Path) -> str:
    """A folder's templates as one, so that they share their macros and any block can be overridden."""
    return "\n".join(file.read_text(encoding="utf-8") for file in sorted(folder.glob("*.j2")))
