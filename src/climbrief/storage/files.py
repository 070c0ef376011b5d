"""Writing files whole, and telling them apart."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]


@contextmanager
def atomic(target: StrPath) -> Iterator[Path]:
    """A path to write to, which becomes `target` only if the block succeeds."""
    final = Path(target)
    final.parent.mkdir(parents=True, exist_ok=True)
    # A killed job leaves its partial file. If that job is in fact still running, it now fails instead of mixing in.
    for file in final.parent.glob(".partial-????????-*"):
        if file.name.split("-", 2)[2] == final.name:
            file.unlink(missing_ok=True)
    partial = final.with_name(f".partial-{os.urandom(4).hex()}-{final.name}")
    try:
        yield partial
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)


def write_text(target: StrPath, text: str) -> None:
    with atomic(target) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(target: StrPath, content: object) -> None:
    write_text(target, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
