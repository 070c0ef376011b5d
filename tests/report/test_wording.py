"""The text changes when the finding does."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from report.studies import PROVENANCE, RECIPES, cube, draft, made, make, pages, terms

from climbrief.analysis import Evidence
from climbrief.common.notes import Note
from climbrief.config.brief import Presentation
from climbrief.errors import InputError
from climbrief.facts.quantities import quantity
from climbrief.results.notes import RunEntry, StudyNote
from climbrief.sea_level.component_files import write_components

ANSWER, UNCERTAINTY, DECISION, TRUST, ANNEX = 0, 1, 2, -2, -1

# An ensemble, a page, and what it says there. The usual ensemble must not say it.
UNUSUAL = [
    ("models differ", ANSWER, "Emissions are not the largest unknown for 2081–2100"),
    ("models differ", UNCERTAINTY, "largest source of uncertainty is differences between models"),
    ("models differ", TRUST, "The headline depends on a choice"),
    ("even", ANSWER, "Emissions are among the largest unknowns"),
    ("even", UNCERTAINTY, "no single source stands out"),
    ("even", TRUST, "No observations were given"),
    ("one of each", ANSWER, "Only one scenario was studied"),
    ("one of each", UNCERTAINTY, "uncertainty about emissions is not counted"),
    ("five models", ANSWER, "Too few models to calibrate"),
    ("five models", ANSWER, "(model range "),
    ("five models", DECISION, "these chances are not calibrated"),
    ("five models", TRUST, "5 usable years outside the baseline, and a 90% band around the models’ past needs 9"),
    ("one model", ANSWER, "1 climate model;"),
    ("one model", TRUST, "No test."),
    ("falling", ANSWER, "June–August precipitation in the Delta is projected to fall about 19% below its 1995–2014"),
    ("falling", ANSWER, "a fall of more than 20% in 2081–2100, against 1995–2014, is about 2 in 5 with intermediate"),
    ("either way", ANSWER, "may rise or fall"),
    ("either way", UNCERTAINTY, "largest source of uncertainty is natural variability"),
    ("either way", ANNEX, "does not stand out from natural variability by 2100"),
    ("split", ANSWER, "The models fall into separate groups"),
    ("split", ANSWER, "Observations lie outside the models’ range"),
    ("split", UNCERTAINTY, "their mean may lie where no model does"),
    ("outlier", TRUST, "Model L stands far from most of the models"),
    ("identical members", UNCERTAINTY, "Natural variability could not be estimated"),
    ("ocean only", DECISION, "No planning level is given"),
    ("ocean only", TRUST, "cannot be compared with the models, and are not used"),
    ("ocean only", ANSWER, "Change in the ocean’s part of annual mean sea level"),
    ("ocean only", DECISION, "A rise of more than 0.3 m from this part alone"),
    (
        "total",
        ANSWER,
        "Measured from 1995–2014, as a mean over the period. Tides, surge, waves and freeboard are extra",
    ),
    ("total", ANSWER, "sea level (relative to the land)"),
    ("total", TRUST, "of which 12 emulated"),
    ("total", ANSWER, "By the study’s planning rule, build for"),
    ("total", DECISION, "tides, surge, waves and freeboard are extra"),
    (
        "total",
        DECISION,
        "Start the upgrade if the tide gauge’s mean of the latest 20 years, measured from 1995–2014, passes",
    ),
    ("total", TRUST, "it does not extend to ice, land water and land motion"),
    ("total", TRUST, "No promise is made for a range that rests on emulated runs"),
    ("no land motion", ANSWER, "They leave out land motion"),
]
# What the usual ensemble says, and one that must not.
USUAL = [
    ("even", ANSWER, "Emissions matter most"),
    ("even", ANSWER, "constrained by observations"),
    ("falling", ANSWER, "Expect a rise by 2050 under every scenario"),
    ("even", UNCERTAINTY, "largest source of uncertainty is emissions"),
    ("falling", DECISION, "A rise of more than 0.1 °C has already been observed, in 2015–2024"),
    ("falling", DECISION, "A rise of more than 20 °C is all but out of reach"),
    ("five models", TRUST, "at least 73%, and only if the real climate behaves like one more of these models"),
    ("split", TRUST, "lower the central estimate for 2081–2100"),
    ("outlier", TRUST, "With the observations kept, no choice tried moves"),
    ("outlier", TRUST, "No model is flagged as an outlier"),
]


@pytest.mark.parametrize(("name", "page", "words"), UNUSUAL)
def test_an_unusual_finding_is_worded(name, page, words):
    assert words in pages(name)[page]
    assert words not in pages("usual")[page]


@pytest.mark.parametrize(("name", "page", "words"), USUAL)
def test_a_usual_finding_is_worded_only_where_it_holds(name, page, words):
    assert words in pages("usual")[page]
    assert words not in pages(name)[page]


@pytest.mark.parametrize("name", RECIPES)
def test_every_brief_reads_as_prose(name):
    text = "\n".join(pages(name))
    assert len(pages(name)) == 4 + ("The decision" in text) + bool(made(name).study.floods)
    assert not re.findall(r"\b(?:None|nan|True|False)\b|\*\*|\\|\{[{%]| [,.;:]|\w\.[A-Z][a-z]| \||\(\)|  |&\w+;", text)
    assert not re.findall(r"about −?0(?:\.0+)?(?: |%)", "\n".join(pages(name)[UNCERTAINTY:]))
    assert not re.findall("nats|aleatoric|epistemic|conformal", pages(name)[ANSWER], re.IGNORECASE)
    assert not re.findall("likely|(?<!low )confidence", text)


def test_a_line_break_never_parts_a_number_from_its_unit():
    blocks = draft(made("usual").summary(), {}, Presentation()).blocks
    assert set(re.findall(r"\d(.)°C", "".join(block.plain() for block in blocks))) == {"\xa0"}


def test_part_of_sea_level_says_so_in_its_headline_and_gives_no_level_even_if_the_table_has_one():
    text = made("ocean only").pages(planning=made("total").table("planning"))
    assert "not total sea-level rise" in text[ANSWER].split("\n\n")[1]
    assert "uild for" not in "".join(text)


def test_an_emulated_scenario_is_labelled_wherever_it_is_named():
    text = "\n".join(pages("total"))
    assert text.count("SSP3-7.0 (emulated)") >= 4
    assert re.findall(r"\w+ SSP3-7\.0(?! \(emulated\)|, emulated)", text) == ["For SSP3-7.0"]


@pytest.mark.parametrize(
    ("chosen", "words"), [("regression", "so the regression is used"), ("transformer", "The Transformer is used")]
)
def test_the_emulators_skill_is_reported_beside_the_regression(chosen, words):
    errors = {"transformer": 0.041, "regression": 0.088}
    rows = [
        {
            "held_out": "ssp585",
            "method": method,
            "chosen": method == chosen,
            "n_models": 12,
            "rmse": error,
            "coverage": 0.9,
        }
        for method, error in errors.items()
    ]
    page = made("total").pages(emulator_skill=pd.DataFrame(rows))[TRUST]
    assert "With SSP5-8.5 held out, its typical error was 0.041 m by Transformer and 0.088 m by regression." in page
    assert words in page


def test_a_rare_repair_is_not_crowded_out_by_each_models_own_drift():
    runs = made("usual").results.runs
    runs = [
        replace(run, notes=(Note(f"removed a drift of {at // 3 / 10:+} mm a year"),)) for at, run in enumerate(runs)
    ]
    runs[0] = replace(runs[0], notes=(*runs[0].notes, Note("mended a step of -6.6 cm in 2015")))
    annex = made("usual").changed(runs=runs).pages()[ANNEX]
    assert "Used|36|Model A, Model B and 10 more|For example: removed a drift of +0.0 mm a year|" in annex
    assert "Used|1|Model A|mended a step of -6.6 cm in 2015|" in annex


def test_observations_are_credited_only_for_the_horizons_that_use_them():
    ranges = made("usual").table("projections")
    text = made("usual").pages(projections=ranges.assign(used_observations=ranges["horizon"] == "2050"))
    assert "constrained by observations, which tell little about 2081–2100." in text[ANSWER]
    assert "help to set the ranges for 2050, but do not sharpen those for 2081–2100." in text[TRUST]


def test_a_record_is_not_credited_with_years_that_were_not_compared():
    assert "only from" not in pages("usual")[TRUST]
    page = made("usual").pages(hindcast=made("usual").table("hindcast").query("year >= 1995"))[TRUST]
    assert "They can be compared with the models only from 1995." in page


def test_thermal_expansion_alone_is_global_whichever_place_is_named():
    text = made("ocean only").changed(quantity=replace(quantity("zostoga"), partial=True, is_global=True)).pages()
    assert "Global thermosteric sea level is projected to rise" in text[ANSWER]
    assert "the expansion of the warming ocean, as a global mean" in text[ANSWER]
    assert "Port Town" not in "".join(text)
    assert "motion of the land" in pages("ocean only")[ANSWER]
    assert "motion of the land" not in text[ANSWER]


def test_a_failed_coverage_test_is_on_page_one():
    failed = made("usual").table("validation").assign(coverage=0.5, coverage_upper=0.7)
    text = made("usual").pages(validation=failed)
    assert "proved too narrow" in text[ANSWER]
    assert "In 6 of 6 tests the calibrated range is clearly short of 90%: treat it as too narrow." in text[TRUST]
    assert "proved too narrow" not in pages("usual")[ANSWER]


def test_fahrenheit_converts_a_change_without_adding_32():
    median = made("one of each").table("projections")["median"].item()
    text = made("one of each").pages(Presentation(display_units="us"))
    assert f"rise about {1.8 * median:.1f} °F" in text[ANSWER]
    assert "°C" not in "".join(text)


def test_likelihood_words_are_opt_in_and_come_with_their_number():
    text = "\n".join(made("usual").pages(Presentation(likelihood_words=True)))
    assert "very likely (90%) range" in text
    assert "more than 19 in 20 (very likely)" in text
    assert "less than 1 in 20 (very unlikely)" in text
    assert "likely (" not in "".join(made("five models").pages(Presentation(likelihood_words=True)))


@pytest.mark.parametrize("name", ["total", "ocean only"])
def test_sea_level_is_never_more_than_likely(name):
    text = "\n".join(made(name).pages(Presentation(likelihood_words=True)))
    assert "likely (90%) range" in text
    assert re.search(r"in 20 \((un)?likely\)", text)
    assert not re.search("very (un)?likely", text, re.IGNORECASE)


@pytest.mark.parametrize(("models", "bound"), [(9, 72), (10, 72), (12, 73), (19, 76), (20, 76)])
def test_the_proved_bound_is_rounded_down(models, bound):
    """It is 0.8 n / (n + 1): exactly 72% for nine models, and 72.7% for ten."""
    study = make(Evidence(cube({"ssp245": 2.5}, models=models)), horizons=[2100])
    assert f"a chance of at least {bound}%, and only if" in study.pages()[TRUST]


def test_a_global_total_lacks_no_land_motion():
    without = terms(names=["glaciers", "greenland", "antarctica", "land_water"])
    evidence = Evidence(cube(size=0.1), components=without.assign(place="global"), is_global=True)
    coast = make(replace(evidence, is_global=False), variable="sea_level", place="Port Town", components="terms.csv")
    assert "The totals do not hold for any one coast" in coast.pages()[ANSWER]
    text = make(evidence, variable="sea_level", place="the world", components="terms.csv").pages()
    assert text[ANSWER].count("Global sea level") == 1
    assert "The totals" not in text[ANSWER]
    assert "land motion" not in "".join(text)
    assert "Glaciers, ice sheets and land water are sampled" in text[ANNEX]


GLOBAL = {"source": {"archive": "cmip"}, "region": "global", "place": None}


def with_remark(code, **evidence):
    runs = tuple(RunEntry("ssp126", f"Model {name}", "r1", notes=(Note("A remark.", code),)) for name in "AB")
    return Evidence(cube(size=0.1), runs=runs, **evidence)


@pytest.mark.parametrize(("code", "is_global"), [("remark", True), ("cut_out", False)])
def test_a_cut_out_is_not_called_global(code, is_global):
    study = make(with_remark(code), **GLOBAL)
    text = " ".join(study.pages() + [chart.alt for chart in study.charts().values()])
    assert ("glob" in text.lower()) == is_global
    assert ("temperature over the region that the data cover, from 1995–2014" in text) != is_global


def test_a_cut_outs_sea_level_lacks_land_motion():
    without = terms(names=["glaciers", "greenland", "antarctica", "land_water"])
    evidence = with_remark("cut_out", components=without, is_global=True)
    assert "leave out land motion" in make(evidence, variable="sea_level", components="a.csv", **GLOBAL).pages()[ANSWER]


def test_thermal_expansion_alone_gives_no_brief_with_a_stations_terms():
    evidence = with_remark("global_only", components=terms(names=["glaciers", "greenland"]).assign(place="12"))
    with pytest.raises(InputError, match="'components' is for a coast, but the source has no zos"):
        make(evidence, variable="sea_level", components="terms.xlsx")


def test_scenarios_out_of_order_with_too_few_models_to_calibrate():
    backwards, usual = (
        make(Evidence(cube(models=3).isel(scenario=at)), thresholds=[2]) for at in ([2, 0, 1], [0, 1, 2])
    )
    assert "Too few models to calibrate" in backwards.pages()[ANSWER]
    assert backwards.pages()[ANSWER] == usual.pages()[ANSWER]
    assert [chart.alt for chart in backwards.charts().values()] == [chart.alt for chart in usual.charts().values()]


def test_the_station_of_the_added_terms_is_named_on_page_one():
    station = StudyNote("sea_level", "station", {"text": "A note.", "station": "PSMSL 12", "psmsl_id": 12})
    assert "projections for PSMSL station 12;" in made("total").changed(notes=(station,)).pages()[ANSWER]
    assert "PSMSL" not in pages("total")[ANSWER]


def test_the_workbooks_version_and_acknowledgement_are_printed_whole(data, tmp_path):
    workbook = data / "ar6-sea-level/ipcc_ar6_sea_level_projection_psmsl_id_12.xlsx"
    write_components(workbook, tmp_path / "terms.json", synthetic=False, records=[], is_global=False)
    [file] = json.loads((tmp_path / "terms.json").read_bytes())["inputs"]
    of_runs = [{"role": "runs", "name": f"{at}.nc", "citation": f"Centre {at}"} for at in range(30)]
    inputs = [*of_runs, file | {"role": "components"}]
    summary = made("total").summary(PROVENANCE | {"inputs": inputs, "citations": [each["citation"] for each in inputs]})
    text = "".join(block.plain() for block in draft(summary, {}, Presentation()).blocks)
    asked = pd.read_excel(workbook, "ReadMe").iloc[:, 0].dropna()
    assert asked[asked.str.startswith("We thank the projection authors")].item() in text
    assert "version 20210809" in text
