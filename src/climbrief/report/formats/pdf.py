"""A document as a tagged PDF. Typst gets the tree as data, so no text is ever read as Typst markup."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Literal

import typst

from climbrief.layout import TEMPLATES
from climbrief.report.document import Document


def to_pdf(document: Document, figures: Mapping[str, bytes], *, standard: Literal["1.7", "ua-1"] = "1.7") -> bytes:
    """The figures are SVG. `ua-1` also checks accessibility, and so refuses a character that no font here has."""
    tree = {name: value for name, value in vars(document).items() if isinstance(value, str)}
    pictures = {"figures": {name: svg.decode() for name, svg in figures.items()}, "logo": list(document.logo or b"")}
    data = json.dumps({**tree, **pictures, "title": document.title, "parts": document.parts()}, default=vars)
    source, fonts = (TEMPLATES / "formats" / "brief.typ").read_bytes(), f"{files('font_source_sans_pro')}/files"
    return typst.compile(
        source, sys_inputs={"brief": data}, font_paths=typst.Fonts(font_paths=[fonts]), pdf_standards=standard
    )
