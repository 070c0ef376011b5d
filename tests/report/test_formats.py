"""A crowded brief full of awkward text, in every format."""

import json
import re
from html.parser import HTMLParser
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from axe_playwright_python.sync_playwright import Axe
from markdown_it import MarkdownIt
from PIL import Image
from pypdf import PdfReader
from report.studies import PROVENANCE, cube, draft, made, make, record

from climbrief.analysis import Evidence
from climbrief.common.notes import Note
from climbrief.config.brief import Presentation
from climbrief.report.document import parse
from climbrief.report.drafting import Drafts
from climbrief.report.figures.writing import write_figures
from climbrief.report.formats.pdf import to_pdf
from climbrief.report.index import write_index
from climbrief.report.publishing import write_briefs
from climbrief.results.notes import RunEntry, StudyNote

TITLE = '=<b>Café</b> {{ 7*7 }} $x$ #set *a* "b" & [c](d) \\ @e'
MODEL, REASON = "<i>Météo</i>|$1_#2", "=SUM(A1) <script>alert(1)</script> `x` // y"
OWN = "Ours is <u>raw</u> text, **firm** advice and ![a map](https://example.org/map.png)."
FORMATS = ["md", "html", "pdf", "docx"]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """More scenarios, horizons, thresholds, models, exclusions, notes and files than a brief can show."""
    folder = tmp_path_factory.mktemp("results") / "crowded"
    folder.mkdir()
    (folder / "own.md").write_text(OWN)
    Image.new("RGB", (400, 100), "navy").save(folder / "logo.png")
    rates = {
        name: 1 + at / 2 for at, name in enumerate(["ssp119", "ssp126", "ssp245", "ssp370", "ssp585", "W" * 60, "own"])
    }
    names = [MODEL, *(f"Model-{at}-with-a-long-name" for at in range(15))]
    study = make(
        Evidence(cube(rates, models=names), record()),
        source={"synthetic": {}},
        region={"lat": [0, 9], "lon": [0, 9]},
        horizons=[[year - 19, year] for year in range(2030, 2101, 10)],
        thresholds=[1, 1.5, 2, 2.5, 3, 4, 5],
        title=TITLE,
        place="the <Delta>",
        organisation="R&D <Office>",
        logo=folder / "logo.png",
        paragraphs=str(folder / "own.md"),
    )
    reasons = [REASON] * 2 + [f"reason {at} " + "at length " * 50 for at in range(200)]
    runs = [
        RunEntry("ssp245", f"Other-{at}", "r1", used, (Note(reason),))
        for used in (False, True)
        for at, reason in enumerate(reasons)
    ]
    notes = [StudyNote("partition", "remark", {"text": "A note " + "and more " * 99})] * 40
    study = study.changed(runs=(*study.results.runs, *runs), notes=notes)
    summary = study.summary(
        PROVENANCE
        | {
            "inputs": [
                {"role": "runs", "name": f"{at}{'_long' * 30}.nc", "tracking_id": "f" * 60} for at in range(999)
            ],
            "citations": [f"Citation {at} " + "et al. " * 99 for at in range(40)],
        },
    )
    write_figures(*study.drawable(), folder / "figures")
    write_briefs(summary, folder / "figures", study.study, [folder / f"brief.{end}" for end in FORMATS])
    write_index([folder / "brief.md", folder / "brief.pdf"], folder.parent / "index.html")
    return folder, study, summary


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", set()
        self.feed(html.rpartition("<body>")[2])

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def viewed(path):
    markup = path.read_text(encoding="utf-8")
    return Page(MarkdownIt("commonmark").enable("table").render(markup) if path.suffix == ".md" else markup)


def text_of(path):
    match path.suffix:
        case ".pdf":
            return "".join(page.extract_text() for page in PdfReader(path).pages)
        case ".docx":
            return "".join(ElementTree.fromstring(ZipFile(path).read("word/document.xml")).itertext())
    return viewed(path).text


def squeezed(text):
    return re.sub(r"\s", "", text)


@pytest.mark.parametrize("suffix", FORMATS)
def test_users_text_stays_text(crowded, suffix):
    text = squeezed(text_of(crowded[0] / f"brief.{suffix}"))
    for words in (
        TITLE,
        MODEL,
        REASON,
        "R&D <Office>",
        "the <Delta>",
        "Ours is <u>raw</u> text, firm advice and a map.",
    ):
        assert squeezed(words) in text
    assert squeezed(str(crowded[0])) not in text


@pytest.mark.parametrize("name", ["crowded/brief.md", "crowded/brief.html", "index.html"])
def test_no_tag_of_a_users_comes_alive(crowded, name):
    assert not viewed(crowded[0].parent / name).tags & {"b", "i", "u", "script", "delta", "office"}


def test_every_format_has_the_same_sentences(crowded):
    markdown, html, pdf, docx = (squeezed(text_of(crowded[0] / f"brief.{suffix}")) for suffix in FORMATS)
    assert markdown == html.removeprefix("Syntheticdata:notfordecisions") == docx
    # The PDF's text also has bullets, numbers and footers, so it is compared a paragraph at a time.
    blocks = parse((crowded[0] / "brief.md").read_text(encoding="utf-8").partition("## Annex")[0])
    paragraphs = [node for block in blocks for node in block.walk() if node.kind in ("heading", "paragraph", "caption")]
    sentences = [squeezed(node.plain()) for node in paragraphs if not node.children[0].target.startswith("figures/")]
    assert len(sentences) > 30
    assert [each for each in sentences if each not in pdf] == []


def test_a_tracking_id_is_broken_though_a_line_never_breaks_between_a_hyphen_and_a_digit():
    wider_than_its_column = "-".join(["1234567890"] * 5)
    file = {"role": "runs", "name": "a long name " * 7, "tracking_id": wider_than_its_column}
    document = draft(made("one of each").summary(PROVENANCE | {"inputs": [file]}), {}, Presentation())
    text = "".join(page.extract_text() for page in PdfReader(BytesIO(to_pdf(document, {}))).pages)
    assert wider_than_its_column in squeezed(text)
    assert wider_than_its_column not in text.replace(" ", "")


def test_the_pdf_is_four_pages_and_an_annex_each_marked_synthetic(crowded):
    pages = [page.extract_text() for page in PdfReader(crowded[0] / "brief.pdf").pages]
    assert 5 <= len(pages) <= 10
    for page, heading in zip(
        pages[1:], ["Why the range is wide", "The decision", "How far to trust it", "Annex"], strict=False
    ):
        assert heading in page
    assert all("Synthetic data: not for decisions" in page for page in pages)


def test_the_pages_fit_letter_paper_too(crowded):
    folder, study, summary = crowded
    figures = json.loads((folder / "figures/figures.json").read_bytes())
    document = draft(summary, figures, study.study.model_copy(update={"paper": "letter"}))
    pdf = to_pdf(document, {name: (folder / f"figures/{name}.svg").read_bytes() for name in figures})
    pages = [page.extract_text() for page in PdfReader(BytesIO(pdf)).pages]
    assert len(pages) <= 10
    for page, part in zip(pages[1:], document.parts()[1:], strict=False):
        assert part[0].plain() in page[:80]


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_the_factsheet_is_two_accessible_pages_each_marked_synthetic(crowded, paper):
    folder, study, summary = crowded
    figures = json.loads((folder / "figures/figures.json").read_bytes())
    sheet = Drafts(summary, figures, study.study.model_copy(update={"paper": paper})).factsheet()
    pdf = to_pdf(sheet, {name: (folder / f"figures/{name}.svg").read_bytes() for name in figures}, standard="ua-1")
    pages = [page.extract_text() for page in PdfReader(BytesIO(pdf)).pages]
    assert ["Synthetic data: not for decisions" in page for page in pages] == [True, True]
    assert "firm advice" in pages[1]


def test_the_pdf_is_tagged_and_passes_the_typesetters_accessibility_checks(crowded):
    folder, study, summary = crowded
    root = PdfReader(folder / "brief.pdf").trailer["/Root"]
    assert root["/MarkInfo"]["/Marked"]
    assert root["/Lang"] == "en-GB"

    def elements(element):
        if isinstance(element := element.get_object(), list):
            yield from (found for child in element for found in elements(child))
        elif isinstance(element, dict) and "/K" in element:
            yield element
            yield from elements(element["/K"])

    tagged = list(elements(root["/StructTreeRoot"]))
    assert {"/H1", "/H2", "/P", "/L", "/Table", "/TH", "/Figure"} <= {each.get("/S") for each in tagged}
    figures = json.loads((folder / "figures/figures.json").read_bytes())
    assert {figure["alt"] for figure in figures.values()} <= {each.get("/Alt") for each in tagged}
    pictures = {name: (folder / f"figures/{name}.svg").read_bytes() for name in figures}
    assert b"pdfuaid" in to_pdf(draft(summary, figures, study.study), pictures, standard="ua-1")


def test_long_paragraphs_run_on_and_lose_nothing(tmp_path):
    (tmp_path / "own.md").write_text("\n\n".join(f"Paragraph {at}." + " Words." * 40 for at in range(30)))
    voice = Presentation(paragraphs=str(tmp_path / "own.md"))
    pdf = PdfReader(BytesIO(to_pdf(draft(made("one of each").summary(), {}, voice), {})))
    text = "".join(page.extract_text() for page in pdf.pages)
    assert re.findall(r"Paragraph (\d+)", text) == [str(at) for at in range(30)]
    assert text.index("Paragraph 29") < text.index("How far to trust it")


def test_the_docx_is_well_formed_with_its_figures_and_a_synthetic_header(crowded):
    docx = ZipFile(crowded[0] / "brief.docx")
    parts = {
        name: ElementTree.fromstring(docx.read(name)) for name in docx.namelist() if name.endswith((".xml", ".rels"))
    }
    scenario, period, *_ = (
        int(*column.attrib.values()) for column in parts["word/document.xml"].iterfind(".//{*}gridCol")
    )
    assert scenario > 1.5 * period
    assert "Synthetic data" in "".join(parts["word/header1.xml"].itertext())
    assert parts["word/document.xml"].find(".//{*}sectPr/{*}headerReference") is not None
    assert len(parts["word/document.xml"].findall(".//{*}drawing")) == 1 + len(list(crowded[0].glob("figures/*.png")))


def test_a_rerun_elsewhere_gives_the_same_bytes(crowded, tmp_path):
    folder, study, summary = crowded
    write_briefs(summary, folder / "figures", study.study, [tmp_path / f"brief.{end}" for end in FORMATS])
    assert [path.name for path in tmp_path.iterdir() if path.read_bytes() != (folder / path.name).read_bytes()] == []


@pytest.mark.parametrize("width", [320, 1280])
@pytest.mark.parametrize("name", ["crowded/brief.html", "index.html"])
def test_a_browser_finds_no_violation_overflow_or_request(crowded, browser, name, width):
    address, requests = (crowded[0].parent / name).as_uri(), []
    # Without the page's own policy, a request would show. Offline, it would still go nowhere.
    page = browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=True, offline=True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert page.evaluate("[document.scripts.length, document.documentElement.scrollWidth]") == [0, width]
    assert page.evaluate("[...document.querySelectorAll('.table')].every(box => box.scrollWidth <= box.clientWidth)")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    # Lettering of 8 pt in a figure of 170 mm must come to 10 pixels.
    widths = page.evaluate("[...document.querySelectorAll('[data-words] img')].map(image => image.width)")
    assert bool(widths) == ("brief" in name) and all(each / 170 * 8 * 25.4 / 72 >= 10 for each in widths)
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()
    page.close()
