"""A document as one HTML file that needs no script and no other file."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from climbrief.layout import TEMPLATES
from climbrief.report.document import Document, Spots
from climbrief.report.wording import read_words


def to_html(document: Document, figures: Mapping[str, bytes], spots: Mapping[str, Spots]) -> str:
    """The figures are SVG."""
    pictures = {name: _data_uri(figure, "svg+xml") for name, figure in figures.items()}
    pictures |= {name: _data_uri(own.content, own.kind) for name, own in document.pictures.items()}
    logo = document.logo and _data_uri(document.logo, "png")
    return render_page("brief.html.j2", document=document, pictures=pictures, logo=logo, spots=spots)


def render_page(template: str, **context: object) -> str:
    return page_environment().get_template(template).render(context)


@cache
def page_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES / "formats"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )
    environment.globals["words"] = read_words()
    return environment


def _data_uri(picture: bytes, kind: str) -> str:
    # In an <img>, an SVG can neither run a script nor fetch a file.
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"
