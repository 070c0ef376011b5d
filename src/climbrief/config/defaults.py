"""`defaults`: settings that are given once for all studies, and blamed where they were typed."""

import re
from collections.abc import Mapping
from types import NoneType
from typing import Any, get_args

from climbrief.config.base import by_usual_key, keys_of
from climbrief.config.study import Study


def with_defaults(study: Any, defaults: Mapping[str, Any]) -> Any:
    """A study's own setting replaces the default whole, and `null` lifts it."""
    if not isinstance(study, dict | None):
        return study
    own = zip(keys_of(study), (study or {}).items(), strict=True)
    kept = {typed: value for key, (typed, value) in own if not (value is None and key in defaults and _lifts(key))}
    return _inherited(study, defaults) | kept


def as_given(faults: list[str], config: Mapping[str, Any]) -> list[str]:
    """Faults that start `studies.NAME`, pointing at `defaults` where the setting came from there."""
    top = by_usual_key(config)
    defaults, studies = by_usual_key(top.get("defaults")), top.get("studies")
    if not defaults or not isinstance(studies, dict):
        return faults
    inherited = {str(name): _inherited(study, defaults) for name, study in studies.items()}

    def blamed(fault: str) -> str:
        if not (found := re.fullmatch(r"studies\.([^.:]+)(?:\.(\w+))?(.*?): (.*)", fault, re.DOTALL)):
            return fault
        name, key, inner, problem = found.groups()
        if key in inherited.get(name, {}):
            heirs = [other for other, keys in inherited.items() if key in keys]
            in_all = all(f"studies.{other}.{key}{inner}: {problem}" in faults for other in heirs)
            return f"defaults.{key}{inner}{'' if in_all else f', as the study {name} takes it'}: {problem}"
        # A fault of the study as a whole opens with the setting that it is about.
        if not key and (about := re.match(r"'(\w+)", problem)) and about[1] in inherited.get(name, {}):
            return f"{fault} '{about[1]}' comes from 'defaults': '{about[1]}: null' in the study lifts it."
        return fault

    return [blamed(fault) for fault in faults]


def _inherited(study: object, defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in defaults.items() if key not in keys_of(study)}


def _lifts(key: str) -> bool:
    """Elsewhere `null` is a value: `baseline: null` says that there is none."""
    return NoneType not in get_args(Study.model_fields[key].annotation)
