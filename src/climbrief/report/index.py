"""`results/index.html`: each study with its headline."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from climbrief.report.document import Node, parse
from climbrief.report.formats.html import render_page
from climbrief.storage.files import StrPath, write_text


def write_index(files: Iterable[StrPath], target: StrPath) -> None:
    """`files` are those to link to, among them each study's `brief.md`, whose opening the index repeats."""
    names: dict[Path, list[str]] = defaultdict(list)
    for file in map(Path, files):
        names[file.parent].append(file.name)
    studies = [
        {"name": folder.name, "files": linked, **_opening(parse((folder / "brief.md").read_text("utf-8")))}
        for folder, linked in names.items()
    ]
    write_text(target, render_page("index.html.j2", studies=studies))


def _opening(blocks: list[Node]) -> dict[str, list[Node]]:
    """The masthead; and the headline, with the scope and the warnings under it."""
    masthead = list(takewhile(lambda block: block.kind != "heading", blocks))
    rest = blocks[len(masthead) :]
    under = takewhile(lambda block: block.kind in ("paragraph", "blockquote"), rest[1:])
    return {"masthead": masthead, "opening": [*rest[:1], *under]}
