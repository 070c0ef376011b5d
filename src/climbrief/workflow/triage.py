"""Sets aside the studies that are at fault, so that the others can go on."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from climbrief.config.base import by_usual_key, keys_of
from climbrief.config.file import Config
from climbrief.config.loading import refusal, validate
from climbrief.errors import InputError
from climbrief.storage.folders import RESULTS
from climbrief.workflow.plan import Plan, files_of, make_plan

T = TypeVar("T")
_SECTIONS = ("studies", "briefs")
# A default may be at fault in one study alone.
_BLAMED = re.compile(r"(?:studies\.|briefs\.|defaults\.\S+, as the study )([\w-]+)")

Faults = dict[str, list[str]]
"""By the name of a study, or of a brief that joins studies."""


def sound_part(given: Mapping[str, Any], prepare: Callable[[Plan], T]) -> tuple[Plan, T, Faults]:
    """The plan of all that `make_plan` and `prepare` accept, what `prepare` gives for it, and the faults of the rest.

    Raises `InputError` if a fault is no one study's, or if no study is left.
    """
    aside: Faults = {}
    while True:
        try:
            if aside:  # First, since such a file may be missing as well. Then again, with patterns expanded.
                _check_needs_none_of(aside, validate(given))
            plan = make_plan(given)
            _check_needs_none_of(aside, plan.config)
            return plan, prepare(plan), aside
        except InputError as error:
            first, *rest = str(error).split("\n  - ")
            faults = rest if first.startswith("the config has") and rest else [str(error)]
        blamed = [found[1] if (found := _BLAMED.match(fault)) else "" for fault in faults]
        studies, briefs = (_section(given, name) for name in _SECTIONS)
        if not set(blamed) <= {*map(str, studies), *map(str, briefs)} or set(map(str, studies)) <= set(blamed):
            raise refusal([*all_of(aside), *faults])
        for name, fault in zip(blamed, faults, strict=True):
            aside.setdefault(name, []).append(fault)
        for name, brief in briefs.items():
            joined = by_usual_key(brief).get("studies")
            if lost := [each for each in (joined if isinstance(joined, list) else [joined]) if str(each) in aside]:
                aside.setdefault(str(name), [f"briefs.{name}: it joins '{lost[0]}', which has a fault. Mend that."])
        given = {
            typed: {name: each for name, each in value.items() if str(name) not in aside}
            if key in _SECTIONS and isinstance(value, dict)
            else value
            for key, (typed, value) in zip(keys_of(dict(given)), given.items(), strict=True)
        }


def all_of(faults: Faults) -> list[str]:
    return [fault for each in faults.values() for fault in each]


def _section(given: Mapping[str, Any], key: str) -> dict[Any, Any]:
    return found if isinstance(found := by_usual_key(dict(given)).get(key), dict) else {}


def _check_needs_none_of(aside: Faults, config: Config) -> None:
    """The results that such a study has left are of an earlier config."""
    faults = [
        f"studies.{name}: it reads '{file}', and the study '{other}' has a fault. Mend that."
        for other in aside
        for name, study in config.studies.items()
        for file in files_of(study)
        if Path(file).resolve().is_relative_to((RESULTS / other).resolve())
    ]
    if faults:
        raise refusal(faults)
