"""Ensembles built to give a chosen finding, taken through the real statistics to a brief."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.analysis import Evidence, study_results
from climbrief.config.brief import Presentation
from climbrief.config.study import Study
from climbrief.facts.components import ADDED
from climbrief.facts.scenarios import in_order
from climbrief.layout import TEMPLATES
from climbrief.report.drafting import Drafts
from climbrief.report.figures.writing import charts
from climbrief.report.findings.audit import Credits
from climbrief.report.findings.subject import Question
from climbrief.report.findings.summary import Findings, Summary
from climbrief.results.study import Results, listed

YEARS = np.arange(1950, 2101)
RATES = {"ssp126": 1.0, "ssp245": 2.5, "ssp585": 4.5}
PROVENANCE = {
    "date": None,
    "packages": {"climbrief": "unreleased"},
    "seeds": {"statistics": 0},
    "inputs": [{"role": "runs", "name": "runs.csv", "sha256": "a" * 64}],
    "citations": [],
    "acknowledgement": None,
}


def draft(*arguments):
    return Drafts(*arguments).brief()


def cube(rates=RATES, models=12, spread=0.15, noise=0.1, size=1.0, factors=None):
    """Each scenario adds its rate by 2100. Models scale all change by factors within `spread` of 1."""
    names = (
        [f"Model {chr(65 + at % 26) * (1 + at // 26)}" for at in range(models)] if isinstance(models, int) else models
    )
    factors = 1 + spread * np.linspace(-1, 1, len(names)) if factors is None else np.array(factors)
    forced = np.array([course(rate) for rate in rates.values()])[:, None, None] * factors[:, None, None]
    weather = noise * np.random.default_rng(0).standard_normal((len(rates), len(names), 1, YEARS.size))
    weather[..., YEARS < 2015] = weather[:1, ..., YEARS < 2015]
    runs = xr.DataArray(
        size * (forced + weather), {"scenario": list(rates), "model": names, "member": ["r1"], "year": YEARS}
    )
    return runs - runs.sel(year=slice(1995, 2014)).mean("year")


def course(rate):
    return (np.minimum(YEARS, 2015) - 2005) / 50 + rate * np.maximum(YEARS - 2015, 0) / 85


def record(factor=1.0, noise=0.1, size=1.0, first=1950, name="Gauge"):
    values = size * (factor * course(2.5) + noise * np.random.default_rng(1).standard_normal(YEARS.size))
    observed = xr.DataArray([values], {"product": [name], "year": YEARS}).sel(year=slice(first, 2024))
    return observed - observed.sel(year=slice(1995, 2014)).mean("year")


def terms(size=1.0, names=tuple(ADDED), scenarios=(*RATES, "ssp370")):
    rows = [
        (name, confidence, "*", year, quantile, size * (year - 2005) / 95 * (0.05 + stretch * quantile), "1995-2014")
        for name, year, quantile in product(names, range(2020, 2101, 20), (0.05, 0.5, 0.95))
        for confidence, stretch in (("medium", 0.1), ("low", 0.6))
        if confidence == "medium" or name == "antarctica"
    ]
    table = pd.DataFrame(rows, columns=["component", "confidence", "scenario", "year", "quantile", "value", "baseline"])
    return pd.concat([table.assign(scenario=name) for name in scenarios], ignore_index=True)


def emulated(size):
    """SSP3-7.0 from two networks of three samples each."""
    runs = cube({"ssp370": 3.5}, size=size).isel(member=[0] * 6)
    runs = runs.assign_coords(member=list("abcdef"), network=("member", [0, 0, 0, 1, 1, 1]))
    return runs + size * 0.1 * np.random.default_rng(2).standard_normal(runs.shape)


@dataclass(frozen=True)
class Made:
    study: Study
    results: Results

    def table(self, name):
        return self.results.table(name)

    def changed(self, **fields):
        """With other values for some of the results' fields."""
        return replace(self, results=replace(self.results, **fields))

    def with_tables(self, **tables):
        other = {name: listed(table) for name, table in tables.items() if len(table)}
        return self.changed(
            arrays={name: each for name, each in self.results.arrays.items() if name not in tables} | other
        )

    def with_settings(self, **settings):
        """Only for those that the statistics do not depend on."""
        return replace(self, study=self.study.model_copy(update=settings))

    def findings(self):
        return Findings.of(self.results, Question.of("trial", self.study))

    def summary(self, provenance=PROVENANCE):
        return Summary.issuing(self.findings(), self.study.title, Credits(**provenance))

    def drawable(self, templates=TEMPLATES):
        return self.results, (findings := self.findings()), findings.wording(self.study.display_units, templates)

    def charts(self, templates=TEMPLATES):
        return dict(charts(*self.drawable(templates)))

    def pages(self, chosen=None, templates=TEMPLATES, **tables):
        """The text of each part, with ordinary spaces, and a bar after each cell of a table."""
        document = draft(self.with_tables(**tables).summary(), {}, chosen or Presentation(), templates)
        return ["\n".join(map(_words, part)).replace("\xa0", " ") for part in document.parts()]


def _words(node):
    end = {"cell": "|", "tr": "\n", "caption": "\n", "paragraph": "\n"}.get(node.kind, "")
    return node.text + "".join(map(_words, node.children)) + end


def make(evidence, **settings):
    usual = {"variable": "tas", "source": {"series": "runs.csv"}, "place": "the Delta", "horizons": [2050, "2081-2100"]}
    study = Study.model_validate(usual | settings)
    return Made(study, study_results(evidence, study))


def annual_maxima():
    path, years = Path(FOLDER.name, "maxima.csv"), np.arange(1985, 2025)
    levels = np.random.default_rng(3).gumbel(3 + 0.003 * (years - 2005), 0.15)
    pd.DataFrame({"year": years, "level": levels.round(3)}).to_csv(path, index=False)
    return path


def quay(floods, rates=RATES, place="", **settings):
    """With components that reach 2150, and have a sterodynamic term of their own."""
    table = terms(names=[*ADDED, "sterodynamic"])
    late = table[table["year"] == 2100]
    table = pd.concat([table, late.assign(year=2150, value=1.6 * late["value"])]).assign(place=place)
    runs, gauge = cube(rates, size=0.1).sel(year=slice(2099)), record(size=0.3)
    evidence = Evidence(runs, gauge, instruments={"Gauge": "tide_gauge"}, components=table)
    return make(evidence, **SEA, components="terms.csv", floods=floods, **{"horizons": [2050, 2100, 2150]} | settings)


FOLDER = TemporaryDirectory()
SEA = {"variable": "sea_level", "place": "Port Town"}
# So large that a number of two decimals matches a table's cell by right, never by luck.
VAST = 137.0
RECIPES = {
    "usual": lambda: make(Evidence(cube(), record()), thresholds=[0.1, 2, 20]),
    "models differ": lambda: make(Evidence(cube({"ssp126": 3.0, "ssp585": 3.3}, spread=0.6), record(factor=0.6))),
    "even": lambda: make(Evidence(cube({"ssp126": 2.0, "ssp585": 3.6}, spread=0.4))),
    "one of each": lambda: make(Evidence(cube({"ssp245": 2.5})), horizons=[2100]),
    "five models": lambda: make(Evidence(cube(models=5), record(first=1990 + 5).sel(year=slice(2019))), thresholds=[2]),
    "one model": lambda: make(Evidence(cube({"ssp245": 2.5}, models=1)), horizons=[2100], thresholds=[2]),
    "falling": lambda: make(Evidence(cube(size=-8)), variable="pr", season="JJA", thresholds=[-20]),
    "either way": lambda: make(
        Evidence(cube(size=2, factors=np.linspace(-1, 1.4, 12), noise=8), record(noise=8, size=2)), variable="pr"
    ),
    "split": lambda: make(Evidence(cube(factors=[0.6] * 7 + [1.4] * 7, models=14), record(factor=3))),
    "outlier": lambda: make(Evidence(cube(factors=[*np.linspace(0.9, 1.1, 11), 2.5]))),
    "identical members": lambda: make(
        Evidence(cube().isel(member=[0, 0]).assign_coords(member=["a", "b"])), partition="members"
    ),
    "ocean only": lambda: make(
        Evidence(cube(size=0.1), record(size=0.2), instruments={"Gauge": "tide_gauge"}), **SEA, thresholds=[0.3]
    ),
    "total": lambda: make(
        Evidence(
            cube(size=VAST / 10),
            record(size=VAST / 10),
            instruments={"Gauge": "sterodynamic"},
            components=terms(VAST),
            emulated=emulated(VAST / 10),
        ),
        **SEA,
        components="terms.csv",
        thresholds=[90.5],
        planning={},
    ),
    "quay": lambda: quay(
        {"path": annual_maxima(), "units": "m", "datum": {"name": "CD", "height": 1}, "levels": {"Q1": 2.5}},
        planning={"life": [2030, 2130]},
        land_motion="2 mm/yr",
    ),
    "given floods": lambda: quay(
        {"return_levels": {10: 3, 50: 3.4}}, {"ssp245": 2.5}, horizons=2150, display_units="us"
    ),
    "floods with global ice": lambda: quay({"return_levels": {10: 3, 100: 3.5}}, place="global"),
    "no land motion": lambda: make(
        Evidence(cube(size=0.1), components=terms(names=[name for name in ADDED if name != "land_motion"])),
        **SEA,
        components="terms.csv",
    ),
}

FIVE = ("ssp119", "ssp126", "ssp245", "ssp370", "ssp585")
EIGHT = (*FIVE, "ssp434", "ssp460", "ssp534-over")
DECADES = [[year - 19, year] for year in range(2030, 2101, 10)]
SYNTHETIC = {"source": {"synthetic": {}}, "region": "global"}
ODD_NAMES = (
    "<b>bold</b> & $x^2$",
    "=SUM(A1) {{ é }} \\alpha #*",
    "a scenario with a very long name indeed,\nand a\x07 bell",
)


def rising(scenarios):
    return dict(zip(in_order(scenarios), np.linspace(4.3, 1.3, len(scenarios))[::-1], strict=True))


def with_outliers(models, outliers):
    return {"models": models, "factors": [*(2.5 + np.arange(outliers) / 9), *np.linspace(0.9, 1.1, models - outliers)]}


def years_only(*years):
    """With two members, since so few years tell nothing of natural variability."""
    members = [cube(models=5, noise=noise).assign_coords(member=[f"r{noise}"]) for noise in (0.1, -0.1)]
    return xr.concat(members, "member").sel(year=list(years))


# Shapes that strain a figure's layout.
AWKWARD = {
    "crowded": lambda: make(
        Evidence(cube(rising(FIVE), **with_outliers(30, 4)), record()),
        **SYNTHETIC,
        horizons=DECADES,
        thresholds=[1.5, 1.6, 2, 2.5, 3, 4, 20],
        display_units="us",
        season=[1, 4, 7, 10],
        place="the " + "long " * 20 + "bay",
    ),
    "eight scenarios": lambda: make(
        Evidence(cube(rising(EIGHT), models=5, size=0.2), components=terms(scenarios=EIGHT)),
        **SEA,
        components="terms.csv",
        thresholds=[1],
    ),
    "twelve scenarios": lambda: make(
        Evidence(cube(rising(["esm-scen7-vl", "esm-scen7-m", "esm-scen7-h", *"1234ABCDG"]), models=5))
    ),
    "noisy": lambda: make(Evidence(cube(noise=3, size=0.1, spread=0.01)), horizons=[2030]),
    "bare": lambda: make(Evidence(cube(models=2).sel(year=slice(2015, None))), baseline=None),
    "two years": lambda: make(Evidence(years_only(2050, 2100)), baseline=None, horizons=[2050, 2100]),
    "one year": lambda: make(Evidence(years_only(2100)), baseline=None, horizons=[2100]),
    "no variance": lambda: make(Evidence(cube({"rcp85": 4.3}, spread=0, noise=0)), horizons=[2100], thresholds=[2]),
    "no change": lambda: make(Evidence(cube(rising(FIVE), models=5, size=0)), thresholds=[2]),
    "odd names": lambda: make(
        Evidence(
            cube(
                rising(ODD_NAMES),
                models=[*(name + "W" * 40 for name in ODD_NAMES), "$", "Météo", *"ABCDEFG"],
                factors=[2.5, 2.6, 1, 0.8, 1.2, *np.linspace(0.9, 1.1, 7)],
                size=12345,
            ).assign_attrs(units="$kg m-2$"),
            record(size=12345),
        ),
        variable="mrso",
        place="<i>Île</i> $5 -- $6",
        thresholds=[25000],
    ),
}


@cache
def made(name):
    return (RECIPES | AWKWARD)[name]()


@cache
def pages(name):
    return made(name).pages()
