"""Paper, the analyst's pictures and further fonts, in every format."""

import re
import warnings
from base64 import b64decode
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image
from pypdf import PdfReader
from report.studies import cube, draft, made, make

from climbrief.analysis import Evidence
from climbrief.config.brief import Presentation
from climbrief.errors import InputError
from climbrief.report.figures.writing import write_figures
from climbrief.report.formats.docx import to_docx
from climbrief.report.formats.html import to_html
from climbrief.report.formats.markdown import to_markdown
from climbrief.report.formats.pdf import to_pdf
from climbrief.report.paragraphs import own_pictures, picture_files
from climbrief.report.publishing import write_briefs
from climbrief.workflow.plan import make_plan

CHINESE = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="10"><rect width="40" height="10" fill="red"/></svg>'
PLAIN = {"variable": "tas", "source": "atlas", "region": {"ar6": "EAS"}, "horizons": [2050]}


@pytest.fixture
def chinese(installed):
    return installed(CHINESE)


def document(**chosen):
    return draft(made("one of each").summary(), {}, Presentation(**chosen))


def with_words(folder, text):
    (folder / "own.md").write_text(text, encoding="utf-8")
    return {"paragraphs": str(folder / "own.md")}


@pytest.mark.parametrize(
    ("chosen", "name", "points"),
    [
        ({}, "a4", (595, 842)),
        ({"display_units": "us"}, "letter", (612, 792)),
        ({"display_units": "us", "paper": "A4"}, "a4", (595, 842)),
    ],
)
def test_paper(chosen, name, points):
    brief = document(**chosen)
    assert {tuple(map(round, page.mediabox[2:])) for page in PdfReader(BytesIO(to_pdf(brief, {}))).pages} == {points}
    page = ZipFile(BytesIO(to_docx(brief, {}))).read("word/document.xml").decode()
    assert tuple(round(int(re.search(rf'<w:pgSz[^>]* w:{side}="(\d+)"', page)[1]) / 20) for side in "wh") == points
    assert f"size: {name};" in to_html(brief, {}, {})


def test_pictures_reach_every_format_upright_and_without_their_metadata(tmp_path):
    (tmp_path / "my photos").mkdir()
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "taken at home"})
    Image.new("RGB", (300, 200), "navy").save(tmp_path / "my photos/é.JPG", exif=exif)
    (tmp_path / "plan.svg").write_text(SVG)
    text = "![The *quay*](my%20photos/é.JPG)\n**Figure.** High tide.\n\nBefore ![](plan.svg) after."
    brief = document(**with_words(tmp_path, text))
    assert picture_files(Presentation(**with_words(tmp_path, text))) == [
        tmp_path / "my photos/é.JPG",
        tmp_path / "plan.svg",
    ]
    markdown = to_markdown(brief.blocks)
    assert "![The quay](pictures/decision_1.jpg)\n\n**Figure 1.** High tide.\n\nBefore" in markdown
    assert "![plan](pictures/decision_2.png)" in markdown

    docx = ZipFile(BytesIO(to_docx(brief, {})))
    found = [
        [b64decode(each) for each in re.findall(r'base64,([^"]+)', to_html(brief, {}, {}))],
        [image.data for page in PdfReader(BytesIO(to_pdf(brief, {}))).pages for image in page.images],
        [docx.read(name) for name in docx.namelist() if name.startswith("word/media")],
    ]
    for contents in found:
        photograph, drawing = sorted((Image.open(BytesIO(each)) for each in contents), key=lambda each: each.width)
        assert photograph.size == (200, 300)
        assert drawing.convert("RGB").getpixel((50, 50)) == (255, 0, 0)
        assert not any(b"taken at home" in each for each in contents)


def test_sixteen_bits_of_grey_stay_grey(tmp_path):
    Image.new("I;16", (9, 9), 32768).save(tmp_path / "grey.png")
    (picture,) = own_pictures(Presentation(**with_words(tmp_path, "![grey](grey.png)"))).values()
    assert Image.open(BytesIO(picture.content)).getpixel((4, 4)) == (128, 128, 128)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("![a](absent.png)", "absent.png', which does not exist.*folder of the Markdown file"),
        ("![a](own.md)", "own.md' cannot be read as a picture"),
        ("- ![a](a.png)", "a.png' inside a list.*paragraph of its own"),
    ],
)
def test_a_faulty_picture_is_refused(tmp_path, text, said):
    with pytest.raises(InputError, match=f"paragraphs.decision: .*{said}"):
        document(**with_words(tmp_path, text))


@pytest.mark.parametrize("setting", ["title", "place", "organisation"])
def test_a_setting_that_cannot_be_drawn_is_refused_at_once(setting, chinese):
    with pytest.raises(InputError, match=rf"studies.a.{setting}: no font has '上' \(U\+4E0A\), in 'at 上海'.*'fonts'"):
        make_plan({"studies": {"a": PLAIN | {setting: "at 上海"}}})
    make_plan({"studies": {"a": PLAIN | {setting: "at 上海", "fonts": chinese}}})


def test_a_file_that_is_no_font_is_refused():
    with pytest.raises(InputError, match=r"studies\.a\.fonts: .* cannot be read as a font"):
        make_plan({"studies": {"a": PLAIN | {"fonts": __file__}}})


def test_paragraphs_need_a_font_and_the_built_in_ones_have_many_scripts(tmp_path):
    with pytest.raises(InputError, match=r"no font has '海' .*, in 'The 海'"):
        to_pdf(document(**with_words(tmp_path, "The 海")), {})
    # This standard refuses a letter without a glyph.
    to_pdf(
        document(**with_words(tmp_path, "Đà Nẵng, Αθήνα, Київ, תל אביב, عمان ≥ CO₂ soft\xadly")), {}, standard="ua-1"
    )


def test_chinese_names_are_drawn_with_a_font_and_refused_without(tmp_path, chinese):
    study = make(Evidence(cube({"高排放": 2.5}, models=["模式甲", *"BC"])), horizons=[2100], fonts=chinese)
    with pytest.raises(InputError, match="no font has"):
        write_figures(*study.drawable(), tmp_path)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        write_figures(*study.drawable(), tmp_path, [chinese])
    write_briefs(study.summary(), tmp_path, study.study, [tmp_path / "brief.pdf"])
    assert "高排放" in PdfReader(tmp_path / "brief.pdf").pages[0].extract_text()
    to_pdf(draft(study.summary(), {}, study.study), {}, standard="ua-1")
    with pytest.raises(InputError, match="no font has"):
        study.charts()
