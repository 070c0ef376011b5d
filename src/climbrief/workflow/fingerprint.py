"""A digest of the library code behind a script, so that a job runs again when that code changes."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from climbrief.layout import PACKAGE
from climbrief.storage.files import sha256, write_json
from climbrief.storage.folders import FINGERPRINTS


@cache
def fingerprints(scripts: Path, *, keep: bool) -> dict[str, str]:
    """By script. Parsing the library takes half a second, so they are kept for as long as its bytes are the same."""
    files = [file for folder in (PACKAGE, scripts) for file in sorted(folder.rglob("*.*")) if file.suffix != ".pyc"]
    code = hashlib.sha256(repr([sys.version, *map(sha256, filter(Path.is_file, files))]).encode()).hexdigest()
    with suppress(OSError, ValueError, KeyError):
        return dict(json.loads(FINGERPRINTS.read_bytes())[code])
    found = {script.name: fingerprint(script) for script in scripts.glob("*.py")}
    if keep:
        with suppress(OSError):
            write_json(FINGERPRINTS, {code: found})
    return found


def fingerprint(script: Path) -> str:
    """Covers the script, all of climbrief that it imports, and those modules' data.

    Comments, docstrings and layout do not count.
    """
    digests: dict[Path, str] = {}
    waiting = [script]
    while waiting:
        module = waiting.pop()
        if module not in digests:
            digests[module], imported = _inspect(module)
            waiting += imported
    return hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()[:16]


@cache
def _inspect(module: Path) -> tuple[str, list[Path]]:
    tree = ast.parse(module.read_bytes())
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    digest = hashlib.sha256(ast.dump(tree).encode())
    for data in _data(module):
        digest.update(data.read_bytes())
    # Importing a module runs the `__init__` of each package above it.
    paths = [Path(*name.split(".")[1:]) for name in names if name.startswith("climbrief.")]
    stems = {PACKAGE / stem for path in paths for stem in (path, *path.parents[:-1])}
    candidates = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    return digest.hexdigest(), [file for file in candidates if file.is_file()]


def _is_docstring(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)


def _data(module: Path) -> Iterator[Path]:
    """The files beside a module that bear its name, and those that bear no module's, in folders too."""
    for entry in sorted(module.parent.iterdir()):
        owner = entry.with_suffix(".py")
        is_code = ".py" in entry.name or entry.name.startswith((".", "__")) or entry.name == "pipeline"
        if not is_code and not (entry / "__init__.py").exists() and (owner == module or not owner.exists()):
            yield from filter(Path.is_file, [entry, *sorted(entry.rglob("*"))])
