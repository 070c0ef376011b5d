"""A document as a tagged PDF. Typst gets the tree as data, so no text is ever read as Typst markup."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Literal

import typst

from climbrief.layout import TEMPLATES
from climbrief.report.document import Document, Picture
from climbrief.report.formats.workspace import workspace


def to_pdf(document: Document, figures: Mapping[str, Picture], *, standard: Literal["1.7", "ua-1"] = "1.7") -> bytes:
    """`ua-1` also checks accessibility, and so refuses a character for which no font is installed."""
    with workspace(document, figures) as (folder, pictures):
        content = {name: value for name, value in vars(document).items() if isinstance(value, str)}
        parts = [[asdict(block) for block in part] for part in document.parts()]
        tree = {**content, "title": document.title, "pictures": pictures, "parts": parts}
        (folder / "document.json").write_text(json.dumps(tree))
        (folder / "brief.typ").write_bytes((TEMPLATES / "formats" / "brief.typ").read_bytes())
        fonts = Path(str(files("font_source_sans_pro"))) / "files"
        return typst.compile(folder / "brief.typ", font_paths=[fonts], pdf_standards=standard)
