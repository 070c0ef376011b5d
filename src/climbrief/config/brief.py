"""Settings that change only the words and the look."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from climbrief.config.base import File, Lowercase, OneOrMore, Settings, local

DisplayUnits = Literal["metric", "us"]
Paper = Literal["a4", "letter"]


class Paragraphs(Settings):
    """The analyst's own words: a Markdown file for each part of the brief, placed at the end of that part. It may
    have pictures."""

    lone_file = "decision"

    answer: File | None = None
    """For page one, the answer."""
    uncertainty: File | None = None
    """For "Why the range is wide"."""
    decision: File | None = None
    """For "The decision"."""
    trust: File | None = None
    """For "How far to trust it". A statement of confidence belongs here."""
    annex: File | None = None
    """For the annex."""


class Presentation(Settings):
    title: str | None = Field(default=None, max_length=200)
    """What the study is called. The brief's headline is its finding, and stands under this."""
    place: str | None = Field(default=None, max_length=120)
    """What the brief calls the region, as it would read after "for": `the Pacific Northwest`."""
    organisation: str | None = Field(default=None, max_length=200)
    """Who issues the brief."""
    logo: File | None = None
    """A PNG, JPEG or SVG picture for the top of the first page."""
    display_units: Annotated[DisplayUnits, Lowercase] = "metric"
    """`metric` for °C and metres, `us` for °F, feet, inches and °F-days. Tables keep their units."""
    paper: Annotated[Paper, Lowercase] | None = None
    """`a4` or `letter`. By default `letter` with US units, and else `a4`."""
    fonts: OneOrMore[File] = []
    """Font files for letters that the built-in fonts lack, such as Chinese: `.ttf`, `.otf` or `.ttc`."""
    likelihood_words: bool = False
    """Add the IPCC's words, such as "very likely", to ranges and chances. Each comes with its number. Sea level
    goes no further than "likely", as in AR6."""
    paragraphs: Paragraphs = Paragraphs()
    """Your own Markdown files, by part of the brief. A single file goes on the decision page."""
    template: File | None = None
    """A Jinja file whose blocks replace those of the same name in the brief."""

    @property
    def paper_size(self) -> Paper:
        return self.paper or ("letter" if self.display_units == "us" else "a4")

    @property
    def font_files(self) -> list[Path]:
        return [local(file) for file in self.fonts]
