"""Findings, the templates and the analyst's own files to a study's documents."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from markupsafe import Markup

from climbrief.config.base import local
from climbrief.config.brief import Presentation
from climbrief.layout import TEMPLATES
from climbrief.report.document import Document, Edition, Node, numbered, parse, unnumbered
from climbrief.report.excerpts import Excerpts
from climbrief.report.findings.summary import Summary
from climbrief.report.formats.markdown import to_markdown
from climbrief.report.paragraphs import own_pictures, own_words
from climbrief.report.pictures import read_logo
from climbrief.report.templating import Rendered, render
from climbrief.report.wording import Wording

Described = Mapping[str, Mapping[str, str]]
"""The content of `figures.json`."""
# Neither a value nor an analyst's paragraph can hold this.
_IF_ROOM = "\0"


@dataclass(frozen=True)
class Drafts:
    """One study's."""

    summary: Summary
    figures: Described
    chosen: Presentation
    templates: Path = TEMPLATES

    def brief(self) -> Document:
        markdown = self._rendered(own_paragraphs(self.chosen)).markdown
        return filled(self._blank, markdown, self.figures, self.wording)

    def factsheet(self) -> Document:
        markdown = self.abridged(own_paragraphs(self.chosen), if_room)["factsheet"]()
        return filled(self._blank, markdown, self.figures, self.wording, "factsheet")

    def abridged(self, paragraphs: Mapping[str, str], if_room: Callable[..., Markup]) -> dict[str, Any]:
        """All that `templates/abridged/` sees and defines."""
        whole = self._rendered(dict.fromkeys(paragraphs, ""))
        page_one = whole.markdown.partition("\n## ")[0]
        under_headline = page_one.partition("\n# ")[2].partition("\n")[2]
        given = {"page_one": Markup(page_one), "under_headline": Markup(under_headline), "if_room": if_room}
        return render("abridged", self.wording, whole.names | given | {"paragraphs": paragraphs}).names

    @cached_property
    def wording(self) -> Wording:
        return self.summary.wording(self.chosen.display_units, self.templates)

    @cached_property
    def _blank(self) -> Document:
        subject = self.summary.subject
        return blank(self.chosen, self.wording, subject.title or subject.name, "synthetic" * subject.synthetic)

    def _rendered(self, own: Mapping[str, str]) -> Rendered:
        settings = self.chosen.model_dump(include={"organisation", "likelihood_words"})
        context = dict(self.summary, shown=Excerpts(self.summary, self.wording), figures=self.figures, own=own)
        return render("brief", self.wording, context | settings, self.chosen.template)


def own_paragraphs(chosen: Presentation, prefix: str = "") -> dict[str, str]:
    """By part. `prefix` starts the names of their pictures."""
    return {
        part: Markup(to_markdown(own_words(local(file), part, prefix).blocks)) if file else ""
        for part, file in chosen.paragraphs
    }


def if_room(caller: Callable[[], str]) -> Markup:
    """`{% call if_room() %}` marks a passage that a factsheet may leave out."""
    return Markup(f"{_IF_ROOM}{caller()}{_IF_ROOM}")


def blank(chosen: Presentation, wording: Wording, title: str, stamp: str) -> Document:
    """All but the text. `stamp` is a key of the documents' words, or nothing."""
    words = wording.words["document"]
    return Document(
        blocks=[],
        running_title=" ".join(title.split()),
        stamp=stamp and words[stamp],
        author=chosen.organisation or "",
        logo=read_logo(local(chosen.logo), chosen.font_files) if chosen.logo else None,
        logo_alt=words["logo"].format(chosen.organisation or words["organisation"]),
        language=words["language"],
        region=words["region"],
        paper=chosen.paper_size,
        pictures=own_pictures(chosen),
        fonts=chosen.font_files,
    )


def filled(
    document: Document, markdown: str, figures: Collection[str], wording: Wording, edition: Edition = "study"
) -> Document:
    blocks: list[Node] = []
    for at, passage in enumerate(markdown.split(_IF_ROOM)):
        parsed = parse(passage, figures, document.pictures)
        blocks += [Node("if_room", parsed)] if at % 2 and parsed else parsed
    kinds = (wording.words["document"][kind] for kind in ("figure", "table"))
    return replace(
        document, blocks=(unnumbered if edition == "factsheet" else numbered)(blocks, *kinds), edition=edition
    )
