"""A folder of templates, and any blocks of the analyst's, to Markdown in which every value stays text."""

import re
import traceback
import unicodedata
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, Environment, Template, TemplateNotFound, TemplateSyntaxError, nodes
from jinja2.environment import TemplateModule
from markupsafe import Markup

from climbrief.config.base import File, local
from climbrief.errors import InputError, suggest
from climbrief.layout import MANUAL
from climbrief.report.paragraphs import read_text
from climbrief.report.wording import Wording, environment, template_of

_SUFFIX = ".md.j2"
# What Jinja calls a template that it was given as a string, in a traceback.
_OVERRIDE = "<template>"


@dataclass(frozen=True)
class Rendered:
    markdown: str
    names: dict[str, Any]
    """All that the templates were given and all that they define."""


def render(folder: str, wording: Wording, context: Mapping[str, Any], override: File | None = None) -> Rendered:
    base = text_template(folder, wording)
    module = _overridden(base, local(override), context) if override else base.make_module(dict(context))
    return Rendered(str(module), {**context, **vars(module)})


def text_template(folder: str, wording: Wording) -> Template:
    return _environment(wording).get_template(folder + _SUFFIX)


def as_text(value: object) -> Markup:
    """Markdown that reads as exactly this value, on one line. Only the templates' own words are exempt."""
    if isinstance(value, Markup):
        return value
    printable = "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in str(value))
    return Markup(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", printable))


@cache
def _environment(wording: Wording) -> Environment:
    # With `autoescape` and `finalize`, a macro's words stay Markdown and every other value becomes text.
    jinja = environment(wording, loader=_Folders(wording.templates), autoescape=True, finalize=as_text, optimized=False)
    jinja.filters["listed"] = lambda items, most=6: Markup(wording.listed(map(as_text, items), most))
    return jinja


@dataclass(frozen=True)
class _Folders(BaseLoader):
    """Each is one template: `brief/` is `brief.md.j2`."""

    templates: Path

    def load(self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None) -> Template:
        if not (folder := self.templates / name.removesuffix(_SUFFIX)).is_dir():
            raise TemplateNotFound(name)
        return template_of(folder, environment, name)


def _overridden(base: Template, path: Path, context: Mapping[str, Any]) -> TemplateModule:
    source, jinja = read_text(path, "template"), base.environment
    try:
        tree = jinja.parse(source)
        names = [block.name for block in tree.find_all(nodes.Block)]
        if not names:
            raise InputError(
                f"template: '{path}' has no block. Wrap the text in {{% block NAME %}}...{{% endblock %}}."
            )
        for name in names:
            if name not in base.blocks:
                raise InputError(f"template: '{path}' has the unknown block '{name}'. {suggest(name, base.blocks)}")
        extends = "" if tree.find(nodes.Extends) else f'{{% extends "{base.name}" %}}'
        template = jinja.from_string(extends + source)
        try:
            return template.make_module(dict(context))
        except Exception:
            jinja.handle_exception()  # It raises it again, with the template's own line numbers.
    except InputError:
        raise
    # A template is a small program, so its mistakes can raise anything.
    except Exception as fault:
        frames = [frame.lineno for frame in traceback.extract_tb(fault.__traceback__) if frame.filename == _OVERRIDE]
        line = fault.lineno if isinstance(fault, TemplateSyntaxError) else next(reversed(frames), None)
        cause = str(getattr(fault, "message", None) or fault).rstrip(".")
        where = f"'{path}', line {line}" if line else f"'{path}'"
        raise InputError(f"template: {where}: {cause}. {MANUAL}/templates.md lists what a template can use.") from None
