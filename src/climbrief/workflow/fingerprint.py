"""A digest of the library code behind a script, so that a job runs again when that code changes."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from climbrief.layout import PACKAGE
from climbrief.storage.files import sha256, write_json


@cache
def fingerprints(scripts: Path) -> dict[str, str]:
    """By script. Parsing the library takes half a second, so the user's cache keeps them by its bytes."""
    contents = [
        (str(file.relative_to(folder)), sha256(file))
        for folder in (PACKAGE, scripts)
        for file in sorted(folder.rglob("*"))
        if file.suffix != ".pyc" and file.is_file()
    ]
    code = hashlib.sha256(repr([sys.version, contents]).encode()).hexdigest()
    kept = user_cache_path("climbrief") / f"{code}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(kept.read_bytes()))
    found = {script.name: fingerprint(script) for script in scripts.glob("*.py")}
    with suppress(OSError):
        write_json(kept, found)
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
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    digest = hashlib.sha256(ast.dump(tree).encode())
    for data in _data(module):
        digest.update(data.read_bytes())
    return digest.hexdigest(), list({file for name in names for file in _modules(PACKAGE, name)})


@cache
def _modules(package: Path, name: str) -> list[Path]:
    """Importing a module runs the `__init__` of each package above it."""
    above = name.rpartition(".")[0]
    if not name.startswith("climbrief."):
        return []
    stem = package.joinpath(*name.split(".")[1:])
    return [*_modules(package, above), *filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"])]


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, without the expressions, which are nine nodes in ten."""
    yield node
    for part in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, part, ()):
            yield from _statements(child)


def _is_docstring(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)


def _data(module: Path) -> Iterator[Path]:
    """The files beside a module that bear its name, and those that bear no module's, in folders too."""
    for entry in sorted(module.parent.iterdir()):
        owner = entry.with_suffix(".py")
        is_code = ".py" in entry.name or entry.name.startswith((".", "__")) or entry.name == "pipeline"
        if not is_code and not (entry / "__init__.py").exists() and (owner == module or not owner.exists()):
            yield from filter(Path.is_file, [entry, *sorted(entry.rglob("*"))])
