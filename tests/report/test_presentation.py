"""The analyst's own paragraphs, template and logo."""

import re
from io import BytesIO

import pytest
from PIL import Image
from report.studies import made, pages

from climbrief.config.brief import Presentation
from climbrief.errors import InputError
from climbrief.layout import PIPELINE, TEMPLATES
from climbrief.report.pictures import read_logo


@pytest.fixture
def file(tmp_path):
    def write(content, name="words"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write


def worded(**chosen):
    return made("usual").pages(Presentation(**chosen))


def test_paragraphs_end_their_own_part(file):
    parts = ["answer", "uncertainty", "decision", "trust", "annex"]
    text = worded(paragraphs={part: file(f"\ufeff## On {part}\r\n\r\nOur *view*.", part) for part in parts})
    assert text == [f"{page}\nOn {part}\nOur view.\n" for page, part in zip(pages("usual"), parts, strict=True)]


def test_one_file_goes_on_the_decision_page_and_cannot_swallow_the_rest(file):
    text = worded(paragraphs=file("{{ 1 + 1 }} <b>\n\n```\nnever closed"))
    assert text[2].endswith("{{ 1 + 1 }} <b>\n\nnever closed")
    assert text[3:] == pages("usual")[3:]


@pytest.mark.parametrize("start", ["", '{% extends "brief.md.j2" %}'])
def test_a_template_replaces_only_its_blocks(file, start):
    blocks = (
        "{% block headline %}Plan for {{ 2.04 | amount }} {{ under('ssp126') }}{% endblock %}\n"
        "{% block left_out %}{% endblock %}\n"
        "{% block limits %}{{ super() }}\n\nReviewed.{% endblock %}"
    )
    text, usual = worded(template=file(start + blocks)), pages("usual")
    assert "\nPlan for 2.0 °C with low emissions (SSP1-2.6)\n" in text[0]
    assert "left out" not in text[0]
    assert text[1:] == [*usual[1:3], f"{usual[3]}\nReviewed.\n", usual[4]]


def test_the_manual_lists_every_block_and_its_example_works(file):
    manual = (PIPELINE / "docs" / "templates.md").read_text(encoding="utf-8")
    source = "".join(page.read_text(encoding="utf-8") for page in (TEMPLATES / "brief").iterdir())
    assert [name for name in re.findall(r"{% block (\w+)", source) if f"`{name}`" not in manual] == []
    example = re.search(r"```jinja\n(.*?)```", manual, re.DOTALL)[1]
    assert re.search(r"Plan for \d\.\d °C by 2081–2100", worded(template=file(example))[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Just words", "has no block"),
        ("{% block headlines %}{% endblock %}", "unknown block 'headlines'. Did you mean 'headline'"),
        ("\n{% block scope %}{% if %}{% endblock %}", "line 2: Expected an expression"),
        ("{% block scope %}\n\n{{ outlook.fra }}{% endblock %}", "line 3: .* no attribute 'fra'"),
        ("{% block scope %}{{ 1 | amout }}{% endblock %}", "line 1: No filter named 'amout'"),
        (b"\xff\xfeU\x00", "is not a UTF-8 text file"),
    ],
)
def test_a_faulty_template_gets_one_message(file, content, message):
    with pytest.raises(InputError, match=f"^template: '.*words'.*{message}"):
        worded(template=file(content))


def test_paragraphs_that_are_not_text_are_refused(file):
    with pytest.raises(InputError, match=r"paragraphs\.trust: .* is not a UTF-8 text file. Save it as plain text"):
        worded(paragraphs={"trust": file(b"PK\x03\x04\xff\xfe")})


def test_a_logo_of_any_kind_becomes_a_small_png(tmp_path):
    Image.new("CMYK", (3000, 1000)).save(tmp_path / "photo.JPG")
    (tmp_path / "drawn.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 3 1"><rect width="3" height="1" fill="red"/></svg>'
    )
    photo, drawn = (Image.open(BytesIO(read_logo(tmp_path / name))) for name in ("photo.JPG", "drawn.svg"))
    assert (photo.format, photo.size, drawn.size) == ("PNG", (900, 300), (900, 300))
    assert drawn.getpixel((450, 150)) == (255, 0, 0, 255)


@pytest.mark.parametrize("name", ["logo.png", "logo.svg"])
def test_a_logo_that_is_no_picture_is_refused(tmp_path, name):
    (tmp_path / name).write_text("no picture")
    with pytest.raises(InputError, match=r"logo: .* cannot be read as a picture. Give a PNG, JPEG or SVG"):
        read_logo(tmp_path / name)
