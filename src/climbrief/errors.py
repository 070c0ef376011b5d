"""The one error that is the user's to fix."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

FAULT_PREFIX = "climbrief: "


class InputError(Exception):
    """A fault in a config or an input file. Its message names the file or setting, the cause and the remedy."""


class Reported(InputError):
    """One that the user has been shown already."""


class RegionError(InputError):
    """A region that cannot be had from a grid. The request is at fault, and no one file."""


def typed(name: str) -> str:
    """A name as it must be typed in a config, for a remedy."""
    return name if re.fullmatch(r"\w[\w ()./+-]*", name) else json.dumps(name, ensure_ascii=False)


def suggest(given: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else all of them."""
    choices = {name.lower(): name for name in known}
    if nearest := get_close_matches(given.lower(), choices, n=1, cutoff=0.75):
        return f"Did you mean '{choices[nearest[0]]}'?"
    return f"Use one of: {', '.join(choices.values())}."


def needs_extra(extra: str) -> str:
    """The cause and the remedy. This Python's pip knows climbrief already, so it only adds the extra's packages."""
    return f"needs the '{extra}' extra. Run: {shlex.quote(sys.executable)} -m pip install 'climbrief[{extra}]'"


def listed(names: Iterable[str], most: int = 30) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if len(distinct) > most else "")


@contextmanager
def concerning(subject: str) -> Iterator[None]:
    """Lead any input fault with the file or run that it is in."""
    try:
        yield
    except InputError as fault:
        raise type(fault)(f"{subject}: {fault}") from None
