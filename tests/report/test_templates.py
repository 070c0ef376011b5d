"""Every word is in the templates, and the templates do nothing but choose words."""

import re
import shutil
from string import ascii_letters

import pytest
from jinja2 import Environment, nodes
from matplotlib.text import Text
from report.maps import MAPS, mapped
from report.studies import PROVENANCE, RECIPES, SYNTHETIC, draft, made

from climbrief.config.brief import Presentation
from climbrief.config.study import Study
from climbrief.facts.indices import INDICES
from climbrief.facts.regions import AR6_REGIONS
from climbrief.facts.scenarios import SCENARIOS
from climbrief.facts.variables import VARIABLES
from climbrief.layout import TEMPLATES
from climbrief.report.wording import read_words

WORDED = sorted([*TEMPLATES.glob("brief/*.j2"), *TEMPLATES.glob("figures/*.j2")])
LETTERS = "абцдефгхийклмнопщрстувшжыз"
CYRILLIC = str.maketrans(ascii_letters, LETTERS + LETTERS.upper())
JINJA = Environment(keep_trailing_newline=True)


def translated(text):
    """All but the paths of files, and escapes."""
    return re.sub(
        r"\(figures/|\.png|\\u\w{4}|(\w)", lambda found: found[0].translate(CYRILLIC) if found[1] else found[0], text
    )


def codes(node):
    """The strings that a template compares or looks up by, as against those that it prints."""
    for child in node.iter_child_nodes():
        yield from codes(child)
    match node:
        case nodes.Compare():
            parts = [node.expr, *(operand.expr for operand in node.ops)]
        case nodes.Pair(key=key) | nodes.Getitem(arg=key):
            parts = [key]
        case nodes.Call(args=arguments) | nodes.Filter(name="map", args=arguments):
            parts = [each.expr1 if isinstance(each, nodes.CondExpr) else each for each in arguments]
            parts += [each.expr2 for each in arguments if isinstance(each, nodes.CondExpr)]
        case nodes.For(iter=nodes.Tuple(items=parts)):
            pass
        case _:
            parts = []
    for part in parts:
        yield from (each for each in getattr(part, "items", [part]) if isinstance(each, nodes.Const))


def in_another_language(source):
    tree = JINJA.parse(source)
    fixed = {id(each) for each in codes(tree)}
    strings = [each for each in tree.find_all(nodes.Const) if isinstance(each.value, str)]
    # The same string can be a code and a word on one line, so each is told by its turn among its like.
    turns = {}
    for each in sorted(strings, key=lambda each: each.lineno):
        turns.setdefault(each.value, []).append(id(each) in fixed)
    pieces = []
    for _, kind, text in JINJA.lex(source):
        is_word = kind == "data" or (kind == "string" and not (turns.get(text[1:-1]) or [False]).pop(0))
        pieces.append(translated(text) if is_word else text)
    return "".join(pieces)


@pytest.fixture(scope="module")
def pseudo(tmp_path_factory):
    """A second set of templates, whose words are spelled in Cyrillic, with a decimal comma."""
    folder = shutil.copytree(TEMPLATES, tmp_path_factory.mktemp("language") / "templates")
    for file in WORDED:
        (folder / file.relative_to(TEMPLATES)).write_text(in_another_language(file.read_text("utf-8")), "utf-8")
    words = re.sub(r'(?<== )".*"', lambda found: translated(found[0]), (folder / "words.toml").read_text("utf-8"))
    (folder / "words.toml").write_text(words.replace('"." = "."', '"." = ","'), "utf-8")
    return folder


def latin(text, study):
    """The Latin words in a text that are not the user's, the data's, or a file's."""
    results = study.results
    data = [
        # The notes are worded by the stage that makes them.
        *(note.text for note in results.notes),
        *(note.text for run in results.runs for note in run.notes),
        *(run.model for run in results.runs),
        *(results.locations.names if results.locations else []),
        *(region.name for region in AR6_REGIONS.values()),
        *["°N", "°S", "°E", "°W"],
        *(scenario.label.partition(" (")[0] for scenario in SCENARIOS.values()),
        *[study.study.place or "trial", "trial", "Gauge", "CD", "Q1", "runs.csv", "a" * 16, "climbrief unreleased"],
    ]
    for each in sorted(set(data), key=len, reverse=True):
        text = text.replace(each, "")
    # The annex lists these settings as they are typed, and names the tables' files.
    settings = rf"(?<=\w )(?:{results.quantity.name}(?=;)|{study.study.partition}(?=;)|{study.study.weights}(?=\.$))"
    text = re.sub(
        rf"(?m){settings}|/(?:projections|exceedance|signposts|floods|sensitivity|entropy|entropy_split)\.", "", text
    )
    return set(re.findall("[A-Za-z]+", text))


@pytest.mark.parametrize("name", [*RECIPES, "crowded", "ocean", "date line", "one county", "no coordinates"])
def test_in_another_language_no_english_is_left(pseudo, name):
    study = mapped(name) if name in MAPS else made(name)
    charts = study.charts(pseudo)
    figures = {name: {"alt": chart.alt, "caption": chart.caption} for name, chart in charts.items()}
    summary = study.summary(PROVENANCE | {"date": "2030-03-04"})
    document = draft(summary, figures, Presentation(likelihood_words=True, display_units="us"), pseudo)
    nodes = [node for block in document.blocks for node in block.walk()]
    assert sum(node.kind == "figure" for node in nodes) == len(charts)
    text = [block.plain() for block in document.blocks if block.kind != "table"] + [document.stamp, document.logo_alt]
    text += [node.plain() for node in nodes if node.kind in ("cell", "caption")]
    lettered = [each.get_text() for chart in charts.values() for each in chart.canvas.figure.findobj(Text)]
    # A heading can break in the middle of a place's name, or cut it.
    own = {"long", "lon", "lo", "l", "ong", "ng", "g", "bay", "the"} if name == "crowded" else set()
    assert latin("\n".join([*text, " ".join(lettered)]), study) - own == set()


def test_the_other_language_has_its_own_numbers_captions_and_stamp(pseudo):
    study = made("usual").with_settings(source=Study(variable="tas", horizons=[2100], **SYNTHETIC).source)
    page = study.pages(templates=pseudo)[0]
    assert re.search(rf"\d,\d {translated('to')} \d,\d °{translated('C')}", page)
    assert translated("Table 1.") in page
    assert draft(study.summary(), {}, Presentation(), pseudo).stamp == translated("Synthetic data: not for decisions")


def test_the_search_finds_english():
    assert {"projected", "about", "emissions"} <= latin(made("usual").pages()[0], made("usual"))


def test_every_variable_and_class_of_emissions_has_its_words():
    assert set(read_words()["variables"]) == {*VARIABLES, *INDICES}
    assert set(read_words()["emissions"]) == {scenario.emissions for scenario in SCENARIOS.values()}


SUMS = (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod, nodes.Pow, nodes.Slice)
CHOOSERS = {"sort", "min", "max", "sum", "round", "unique", "groupby", "select", "reject", "selectattr", "rejectattr"}


def work(source):
    tree = JINJA.parse(source)
    found = [*tree.find_all(SUMS), *(each for each in tree.find_all(nodes.Filter) if each.name in CHOOSERS)]
    return found + [each for each in tree.find_all(nodes.Operand) if each.op in ("lt", "lteq", "gt", "gteq")]


@pytest.mark.parametrize("file", WORDED, ids=lambda file: file.name)
def test_a_template_does_no_arithmetic_sorting_or_weighing(file):
    assert work(file.read_text("utf-8")) == []


def test_the_search_finds_such_work():
    assert len(work("{{ a - b }} {{ a | sort }} {{ a[:3] }} {{ 'x' if a > 0.5 }}")) == 4
