"""Unlike studies in one brief, and factsheets."""

import json
import re
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from pypdf import PdfReader
from quantities.climates import from_xarray
from report.maps import mapped
from report.studies import AWKWARD, PROVENANCE, RECIPES, SYNTHETIC, cube, made, make, record
from report.test_formats import TITLE, squeezed, text_of, viewed
from warming.test_brief import study as at_levels

from climbrief.analysis import Evidence
from climbrief.config.brief import Presentation
from climbrief.report.drafting import Drafts
from climbrief.report.figures.writing import charts, write_charts
from climbrief.report.formats.pdf import to_pdf
from climbrief.report.joint.answers import JointSummary
from climbrief.report.joint.drafting import JointDrafts
from climbrief.report.joint.publishing import StoredStudy, write_joint_briefs

FILES = ["brief.md", "brief.html", "brief.pdf", "brief.docx", "factsheet.pdf", "summary.json"]
CITED = PROVENANCE | {"citations": ["Someone (2020), a set of runs"]}


@cache
def unlike():
    ends_early = cube().where(lambda runs: (runs.scenario != "ssp585") | (runs.year <= 2080))
    return {
        "warm": make(from_xarray(cube() + 270, variable="tas", observed=record() + 272, absolute=True), title=TITLE),
        "dry-summer": made("falling"),
        "early": make(Evidence(ends_early), **SYNTHETIC, place="the Hills", baseline=[2001, 2010], coverage=0.8),
        "levels": at_levels(),
        "ocean": made("ocean only"),
        "quay": made("quay"),
        "few": made("five models"),
        "map": mapped("one county"),
    }


def summary_of(name, study):
    summary = study.summary(CITED)
    return summary.model_copy(update={"subject": summary.subject.model_copy(update={"name": name})})


def drafts(studies, **chosen):
    summaries = {name: summary_of(name, study) for name, study in studies.items()}
    summary = JointSummary(name="all", title=None, date=None, studies=summaries)
    return JointDrafts(summary, {}, Presentation(**chosen), {name: each.study for name, each in studies.items()})


def words(nodes):
    return "\n".join(node.plain() for node in nodes).replace("\xa0", " ")


def rows(document):
    table = next(block for block in document.blocks if block.kind == "table")
    return [[" ".join(cell.plain().split()) for cell in row.children] for row in table.children if row.kind == "tr"]


def pages(document):
    return [page.extract_text() for page in PdfReader(BytesIO(to_pdf(document, {}))).pages]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The first study is in other units than the brief, and it and the brief each have a picture."""
    folder, stored = tmp_path_factory.mktemp("results"), {}
    for name, colour in (("study", "red"), ("brief", "blue")):
        Image.new("RGB", (200, 40), colour).save(folder / f"{name}.png")
        (folder / f"{name}.md").write_text(f"Words of the {name}.\n\n![A {colour} bar]({name}.png)")
    for name, study in unlike().items():
        own = {"display_units": "us", "paragraphs": str(folder / "study.md")} if name == "warm" else {}
        study = study.with_settings(display_units=own.get("display_units", "metric"))
        write_charts(charts(*study.drawable(), ["fan", "warming", "map", "floods"]), folder / name / "figures")
        (folder / name / "summary.json").write_text(summary_of(name, study).model_dump_json())
        if own:
            study.results.save(folder / name / "results.nc")
        files = {"summary": "summary.json", "figures": "figures", "results": "results.nc"}
        paths = {role: folder / name / file for role, file in files.items()}
        stored[name] = StoredStudy(**paths, map_files=[], chosen=Presentation(**own))
    chosen = Presentation(title=TITLE, organisation="R&D <Office>", paragraphs=str(folder / "brief.md"))
    write_joint_briefs("all", stored, chosen, folder / "all/figures", [folder / "all" / file for file in FILES])
    return folder / "all"


def test_like_studies_say_once_what_they_share_and_each_number_is_its_own_cell():
    warm, dry = unlike()["warm"], made("falling")
    brief = drafts({"warm": warm, "dry": dry}).brief()
    head, first, second = rows(brief)
    assert head == ["Study", "Observed", "2050", "2081–2100", "With other emissions, 2081–2100"]
    assert "for the Delta with intermediate emissions (SSP2-4.5)" in words(brief.parts()[0])
    table = warm.table("projections").set_index(["horizon", "scenario"])

    def level(horizon, scenario):
        row = table.loc[horizon, scenario]
        text = f"{row.absolute_median:.1f} °C ({row.absolute_lower:.1f} to {row.absolute_upper:.1f})"
        return text.replace("-", "−")

    assert first[1:] == [
        f"−{-table.baseline_value.iloc[0]:.1f} °C in 1995–2014",
        *(f"{level(each, 'ssp245')} up {table['median'][each, 'ssp245']:.1f} °C" for each in ("2050", "2081-2100")),
        f"low: {level('2081-2100', 'ssp126')} very high: {level('2081-2100', 'ssp585')}",
    ]
    row = dry.table("projections").set_index(["horizon", "scenario"]).loc["2081-2100", "ssp245"]
    assert (second[1], second[3]) == (
        "no record",
        f"down {-row['median']:.0f}% (−{-row.lower:.0f} to −{-row.upper:.0f})",
    )


def test_unlike_rows_each_say_what_they_are():
    brief = drafts(unlike()).brief()
    head, *body = rows(brief)
    row = dict(zip(unlike(), body, strict=True))
    assert head[2:] == ["Sooner", "Later", "With other emissions, 2081–2100"]
    assert "Some rows have their own place, baseline and scenario" in words(brief.parts()[0])
    assert "for the Hills, from 2001–2010" in row["early"][0] and "synthetic data" in row["early"][0]
    assert "80% range" in row["early"][3] and "model range" in row["few"][3] and "range" not in row["warm"][3]
    assert row["levels"][3].endswith("at 3 °C of global warming") and all(
        each.endswith("in 2150") for each in row["quay"][3:]
    )
    assert "not total sea-level rise" in row["ocean"][0] and row["ocean"][1] == "no record to compare"
    assert "June–August" in row["dry-summer"][0]
    assert len({each[0] for each in body}) == len(body)
    assert brief.stamp == "Includes synthetic data: not for decisions"


def test_what_most_studies_share_names_those_that_differ():
    studies = dict.fromkeys("abcde", made("usual")) | dict.fromkeys("fg", made("five models"))
    text = words(drafts(studies).brief().blocks)
    assert "Models (All but “Temperature in the Delta (f)” and “Temperature in the Delta (g)”): Model A" in text


@pytest.mark.parametrize(("lower", "may_fall"), [(-0.04, False), (-0.06, True)])
def test_a_range_that_is_printed_from_zero_holds_no_fall(lower, may_fall):
    summary = made("usual").summary(CITED)
    near = summary.outlook.near.model_copy(update={"lower": lower, "sure": False, "may_reverse": True})
    summary = summary.model_copy(update={"outlook": summary.outlook.model_copy(update={"near": near})})
    text = " ".join(words(Drafts(summary, {}, Presentation()).brief().blocks).split())
    assert ("but a fall is possible" in text, "but there may be no change" in text) == (may_fall, not may_fall)


def test_a_range_across_no_change_gives_no_direction_alone():
    assert rows(drafts({"a": made("either way")}).brief())[1][3].endswith("may rise or fall")


@pytest.mark.parametrize("edition", ["brief", "factsheet"])
def test_each_row_points_to_every_caveat_of_its_study(edition):
    joint = drafts(unlike())
    document = getattr(joint, edition)()
    notes = [item.plain() for item in next(each for each in document.blocks if each.kind == "ordered_list").children]
    pointed = {}
    for (name, study), row in zip(unlike().items(), rows(document)[1:], strict=True):
        pointed[name] = [notes[int(number) - 1] for number in re.findall(r"\d+", row[0].partition("; see note")[2])]
        assert len(pointed[name]) == len(study.summary().answer.caveats)
        assert all(squeezed(note) in squeezed(study.pages()[0]) for note in pointed[name])
    assert any("SSP5-8.5 does not reach 2081–2100" in note for note in pointed["early"])
    assert len(set(notes)) == len(notes)


def test_methods_and_credits_are_given_once():
    text = words(drafts(unlike()).brief().blocks)
    for phrase in ("Someone (2020)", "The variance is split", "Scenarios have no probabilities", "The models give the"):
        assert text.count(phrase) == 1


def test_studies_in_one_process_keep_their_own_units():
    first, second = rows(drafts({"a": made("usual"), "b": made("quay")}, display_units="us").brief())[1:]
    median = made("usual").summary().answer.far.median
    assert first[3].startswith(f"up {1.8 * median:.1f} °F") and " ft " in second[3]


def test_every_format_has_the_same_words_and_users_text_stays_text(written):
    markdown, html, pdf, docx = (squeezed(text_of(written / file)) for file in FILES[:4])
    assert markdown == docx
    # The HTML also has what a reader of the map can point at.
    assert html.removeprefix("Includessyntheticdata:notfordecisions").partition("Pointat")[0] in markdown
    for text in (markdown, pdf):
        assert all(squeezed(each) in text for each in (TITLE, "R&D <Office>", "Words of the study", "of the brief."))
    assert not viewed(written / "brief.html").tags & {"b", "office"}
    assert list(json.loads((written / "summary.json").read_bytes())["studies"]) == list(unlike())


def test_the_folder_has_every_picture_in_the_briefs_units(written):
    markdown = (written / "brief.md").read_text(encoding="utf-8")
    files = re.findall(r"\]\(((?:figures|pictures)/.*)\)", markdown)
    assert {"figures/answers.png", "figures/map-map.png", "figures/dry-summer-fan.png"} < set(files)
    assert len({(written / file).read_bytes() for file in files if file.startswith("pictures")}) == 2
    assert all((written / file).is_file() for file in files)
    assert "°F" not in markdown + (written / "figures/warm-fan.svg").read_text(encoding="utf-8")


def test_each_study_has_a_page_or_two_and_the_factsheet_two_in_all(written):
    starts = [page.extract_text().split("\n")[1] for page in PdfReader(written / "brief.pdf").pages]
    headings = [part[0].plain() for part in drafts(unlike()).brief().parts()[1:]]
    at = [next(at for at, start in enumerate(starts) if at and squeezed(each) == squeezed(start)) for each in headings]
    assert set(np.diff(at)) <= {1, 2}
    assert at[-1] - at[-2] == 1
    assert len(PdfReader(written / "factsheet.pdf").pages) == 2


def test_the_html_passes_axe_and_fits_a_phone(written, browser):
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.goto((written / "brief.html").as_uri())
    assert page.evaluate("[...document.querySelectorAll('html, .table')].every(e => e.scrollWidth <= e.clientWidth)")
    assert Axe().run(page).response["violations"] == []


@pytest.mark.parametrize("name", [*RECIPES, *AWKWARD])
def test_any_study_can_be_joined_and_its_factsheet_opens_with_its_page_one(name):
    study = made(name)
    assert len(rows(drafts({"a": study}).factsheet())) == 2
    own = Drafts(study.summary(), {}, Presentation())
    first, _ = own.factsheet().parts()
    assert words(first) == re.sub(r"Table \d\. ", "", words(own.brief().parts()[0]))


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_a_factsheet_is_two_pages_however_much_there_is(paper, tmp_path):
    (tmp_path / "long.md").write_text("Too long to fit. " * 900)
    (tmp_path / "short.md").write_text("We are confident.")
    chosen = {"paper": paper, "paragraphs": {"answer": tmp_path / "long.md", "trust": tmp_path / "short.md"}}
    _, second = pages(Drafts(made("quay").summary(), {}, Presentation(**chosen)).factsheet())
    assert "We are confident" in second and "Too long" not in second and "The full brief" in second
    studies = [*unlike().values()] * 3
    many = {f"s{at}": each.with_settings(title=f"Row{at}x") for at, each in enumerate(studies[:20])}
    first, second = PdfReader(BytesIO(to_pdf(drafts(many, **chosen).factsheet(), {}))).pages
    heights = {}

    def note(text, moved, placed, *_):
        if found := re.fullmatch(r"Row(\d+)x", text.strip()):
            heights[int(found[1])] = placed[5] * moved[3] + moved[5]

    first.extract_text(visitor_text=note)
    assert list(heights) == list(range(20))
    assert heights[19] > 40 and min(-np.diff(list(heights.values()))) > 18, "three lines a row, above the footer"
    assert "does not reach" in second.extract_text()


def test_through_the_workflow(snakemake, tmp_path):
    cube({"ssp245": 2.5}, models=3).sel(year=slice(1995, None)).to_dataframe("value").to_csv(tmp_path / "runs.csv")
    shared = {"variable": "tas", "source": {"series": "runs.csv", "units": "K"}, "baseline": None}
    config = {"defaults": shared, "studies": {"a": {"horizons": [2100]}}, "briefs": {"city": {"studies": ["a"]}}}
    snakemake(tmp_path, config)
    links = set(re.findall(r'<a href="(.*?)"', (tmp_path / "results/index.html").read_text(encoding="utf-8")))
    assert {f"{folder}/{file}" for folder in ("a", "city") for file in FILES} <= links
    assert all((tmp_path / "results" / link).is_file() for link in links)

    config["briefs"]["city"]["title"] = "The city"
    planned = snakemake(tmp_path, config, "--dry-run").stdout
    assert set(re.findall(r"^ *(?:local)?rule (\w+):", planned, re.MULTILINE)) == {"joint_brief", "index", "all"}

    config["studies"]["a"]["title"] = "Warmth"
    snakemake(tmp_path, config, "results/a/brief.md")
    assert not list((tmp_path / "results/city").glob("*.*")), "it would tell of the study as it was"
