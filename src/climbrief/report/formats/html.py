"""A document as one HTML file that needs no script and no other file."""

import mimetypes
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from climbrief.layout import TEMPLATES
from climbrief.report.document import Document, Picture
from climbrief.report.wording import read_words


def to_html(document: Document, figures: Mapping[str, Picture]) -> str:
    return render_page(
        "brief.html.j2", document=document, pictures={name: _data_uri(figure) for name, figure in figures.items()}
    )


def render_page(template: str, **context: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES / "formats"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["data_uri"] = _data_uri
    return environment.get_template(template).render(context, words=read_words())


def _data_uri(picture: Picture) -> str:
    # In an <img>, an SVG can neither run a script nor fetch a file.
    return f"data:{mimetypes.types_map[picture.suffix]};base64,{b64encode(picture.content).decode()}"
