import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import typst
from matplotlib.text import Text
from report.studies import ODD_NAMES, made

from climbrief.config.study import Study
from climbrief.layout import PIPELINE
from climbrief.report.figures.writing import write_figures
from climbrief.report.findings.subject import Question
from climbrief.tables import read_table

NAMES = ["fan", "sources", "distributions", "thresholds", "coverage", "hindcast"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures")
    write_figures(*made("odd names").drawable(), folder)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_each_figure_has_its_pictures_its_data_and_its_words(folder):
    assert set(contents(folder)) == {f"{name}.{kind}" for name in NAMES for kind in ("svg", "png", "csv")} | {
        "figures.json"
    }
    words = json.loads((folder / "figures.json").read_bytes())
    assert {name: [key for key in each if each[key]] for name, each in words.items()} == {
        name: ["title", "alt", "caption"] for name in NAMES
    }


def test_the_data_are_those_of_the_tables(folder):
    pathways = made("odd names").table("pathways").query("year >= 1950")
    both = read_table(folder / "fan.csv").merge(pathways, on=["scenario", "year"])
    assert len(both) == len(pathways)
    assert both.upper_x.to_numpy() == pytest.approx(both.upper_y.to_numpy())


def test_another_process_folder_and_matplotlibrc_give_the_same_bytes(folder, tmp_path, monkeypatch):
    (tmp_path / "matplotlibrc").write_text(
        "svg.fonttype: none\nsavefig.bbox: tight\ntext.usetex: True\nfont.style: italic"
    )
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    program = (
        "from report.studies import made; from climbrief.report.figures.writing import write_figures;"
        "write_figures(*made('odd names').drawable(), 'elsewhere')"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert contents(tmp_path / "elsewhere") == contents(folder)


def test_svgs_can_share_a_page(folder):
    ids = []
    for name in NAMES:
        elements = list(ElementTree.parse(folder / f"{name}.svg").iter())
        own = [element.attrib["id"] for element in elements if "id" in element.attrib]
        assert {element.tag.partition("}")[2] for element in elements} == {
            "svg",
            "title",
            "desc",
            "defs",
            "g",
            "path",
            "use",
        }
        assert {element.attrib["href"] for element in elements if "href" in element.attrib} == {
            f"#{each}" for each in own
        }
        assert (folder / f"{name}.svg").stat().st_size < 120_000
        ids += own
    assert len(ids) == len(set(ids))


def test_typst_places_them_without_a_warning(folder, tmp_path):
    (tmp_path / "fan.svg").write_bytes((folder / "fan.svg").read_bytes())
    (tmp_path / "page.typ").write_text('#image("fan.svg")')
    pdf, warnings = typst.compile_with_warnings(tmp_path / "page.typ")
    assert pdf.startswith(b"%PDF")
    assert not warnings


def test_users_text_stays_text(folder):
    texts = [text for chart in made("odd names").charts().values() for text in chart.canvas.figure.findobj(Text)]
    assert {ODD_NAMES[0], ODD_NAMES[1], "Météo", "$"} <= {text.get_text() for text in texts}
    assert not any(text.get_parse_math() for text in texts)
    assert ODD_NAMES[0] in ElementTree.parse(folder / "fan.svg").getroot()[1].text
    assert not re.search(r'(?m)(^|,)"?=', (folder / "distributions.csv").read_text(encoding="utf-8"))


def test_the_title_does_not_redraw_the_figures_but_the_place_does():
    def question(**settings):
        return Question.of("a", Study(variable="tas", source={"series": "runs.csv"}, horizons=[2100], **settings))

    assert question(title="One", organisation="Us") == question(title="Another") != question(place="Oslo")


def test_a_brief_is_worded_from_stored_findings_without_heavy_imports():
    program = "import sys, climbrief.report.publishing; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout.split()
    assert not {"xarray", "pandas", "matplotlib"} & set(loaded)


def test_the_manuals_example_redraws_stored_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made("one of each").results.save("results/northwest-warming/results.nc")
    exec(re.search(r"```python\n(.*?)```", (PIPELINE / "docs/figures.md").read_text("utf-8"), re.DOTALL)[1])
    assert json.loads(Path("slides/figures.json").read_bytes())["fan"]["title"].endswith("°F")
