"""Each number in the text traces to a table."""

import math
import re

import numpy as np
import pytest
from report.studies import RECIPES, made, pages

from climbrief.report.wording import Wording
from climbrief.results.schema import TABLES

chance, percent = Wording("other").chance, Wording("other").percent
# Numerals that are no result: names, references, a formula, and the checksum.
NOT_RESULTS = r"SSP\d-\d\.\d|Table \d+\.|Sutton 2009|others 2021|1 − exp\(−2I\)|SHA-256|statistics 0|Runs \(1\)"
FRACTIONS = r"share|share_lower|share_upper|model_share|coverage|epistemic_fraction"
ODDS = r"(?:about|less than|more than) \d+ in \d+"


def cells(study, columns=".*"):
    return {
        float(value)
        for table in map(study.table, TABLES)
        for column in table.select_dtypes("number")
        if re.fullmatch(columns, column)
        for value in table[column].dropna()
    }


def untraced(text, study):
    """The numbers in a text that no table gives, each looked for among the cells of its own kind."""
    tables, settings = {name: study.table(name) for name in TABLES}, study.study
    odds = {chance(value) for value in cells(study, "probability|model_min|model_max")}
    shares = {percent(value) for value in {*cells(study, FRACTIONS), settings.coverage}}
    shares |= {f"{math.floor(100 * value)}%" for value in cells(study, "guarantee")}
    sizes = cells(study) | {math.sqrt(value) for value in cells(study, "variance")}
    whole = cells(study, r"n_\w+|year|\w+_years?|years_needed|window|lead_time") | {*settings.baseline}
    whole |= {*tables["timing"][["median", "lower", "upper"]].stack().dropna(), *sum(settings.horizons, ())}
    whole |= {len(tables["runs"]), tables["projections"]["scenario"].nunique(), tables["runs"]["emulated"].sum()}
    whole |= {tables["projections"].query("emulated")["scenario"].nunique()}
    whole |= {100 * value for value in cells(study, "quantile")}

    for note in tables["notes"]["detail"]:
        text = text.replace(note, "")
    text = re.sub(rf"{NOT_RESULTS}|and \d+ more|In \d+ of \d+ tests", "", text)
    missing = []
    for found in re.findall(rf"{ODDS}|(?:under |over )?\d+%|−?\d[\d,]*\.\d+|\d+", text):
        if " in " in found:
            traced = found in odds
        elif found.endswith("%"):
            traced = found in shares or found.split()[-1] in shares
        elif "." in found:
            decimals = len(found.split(".")[1])
            traced = found.replace("−", "-") in {f"{value:,.{decimals}f}" for value in sizes}
        else:
            traced = int(found) in whole
        missing += [] if traced else [found]
    return missing


def test_each_number_in_the_text_is_a_rounded_cell():
    text = "\n".join(pages("total"))
    assert len(re.findall(r"\d+\.\d\d", text)) > 150
    assert untraced(text, made("total")) == []


def test_the_trace_catches_a_number_from_nowhere():
    assert untraced("It rises 77.77 m by 2171, in 17 models.", made("total")) == ["77.77", "2171", "17"]


def floats(value, key=""):
    match value:
        case float():
            yield key, value
        case dict():
            for name, item in value.items():
                yield from floats(item, name)
        case list():
            for item in value:
                yield from floats(item, key)


@pytest.mark.parametrize("name", RECIPES)
def test_each_number_among_the_findings_is_a_cell(name):
    known = np.array(sorted(cells(made(name))))
    for key, value in floats(made(name).summary().model_dump(mode="json", exclude={"subject"})):
        assert np.isclose(known, value**2 if key == "natural_sd" else value, rtol=1e-9, atol=1e-12).any(), key


def test_page_one_puts_each_number_in_its_own_place():
    rows = made("total").table("projections").set_index(["horizon", "scenario"])
    low, high, page = rows.loc["2081-2100", "ssp126"], rows.loc["2081-2100", "ssp585"], pages("total")[0]
    assert f"about {low['median']:.2f} m above its 1995–2014 level by 2081–2100 with low emissions" in page
    assert f"{high['median']:.2f} m (90% range {high['lower']:.2f} to {high['upper']:.2f} m) with very high" in page
    near = rows.loc["2050"]
    assert f"together span {near['lower'].min():.2f} to {near['upper'].max():.2f} m" in page
    for row in rows.itertuples():
        assert (
            f"|{row.median:.2f}|{row.lower:.2f} to {row.upper:.2f}|{row.n_models}|{percent(row.model_share)}|" in page
        )
    levels = made("total").table("planning").set_index("role")["level"]
    assert f"build for {levels['build']:.2f} m by 2050 and leave room for {levels['room']:.2f} m by 2081–2100" in page
