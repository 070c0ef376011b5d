"""The one error that is the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """A fault in a config or an input file. Its message names the file or setting, the cause and the remedy."""


class RegionError(InputError):
    """A region that cannot be had from a grid. The request is at fault, and no one file."""


def suggest(given: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known one, or else all of them."""
    choices = {name.lower(): name for name in known}
    if nearest := get_close_matches(given.lower(), choices, n=1, cutoff=0.75):
        return f"Did you mean '{choices[nearest[0]]}'?"
    return f"Use one of: {', '.join(choices.values())}."
