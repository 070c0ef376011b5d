"""What the reader of a brief should know about its emulated runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from climbrief.facts.scenarios import scenario as facts
from climbrief.results.notes import StudyNote
from climbrief.sea_level.emulator.cases import Years
from climbrief.sea_level.emulator.gathering import Gathered
from climbrief.sea_level.emulator.skill import better_method, rmse
from climbrief.stats.conformal import points_needed

_note = partial(StudyNote.on, "emulator")


def on_training(record: pd.DataFrame, gathered: Gathered, coverage: float) -> Iterator[StudyNote]:
    yield _note(f"{better_method(record)}_used", **{name: 100 * float(error) for name, error in rmse(record).items()})
    if (tested := int((record["method"] == "transformer").sum())) < points_needed(coverage):
        yield _note("few_held_out", tested=tested, percent=100 * coverage, needed=points_needed(coverage))
    if (used := len({(case.scenario, case.model) for case in gathered.training})) != len(gathered.real):
        yield _note("partly_trained", used=used, pairs=len(gathered.real))


def on_scenario(scenario: str, gathered: Gathered, flagged: Mapping[tuple[str, str], Years]) -> Iterator[StudyNote]:
    """`flagged` gives, for each emulated scenario and model, the years beyond the range trained on."""
    label = facts(scenario).label
    lacking = sorted({model for _, model in gathered.real if (scenario, model) not in gathered.real})
    emulated = [model for model in lacking if (scenario, model) in flagged]
    yield _note("emulated" if lacking else "all_real", scenario=label, emulated=len(emulated), lacking=len(lacking))
    causes = defaultdict(list)
    for model in (model for model in lacking if model not in emulated):
        causes[gathered.faults.get((scenario, model), "has no drivers under a scenario with sea level")].append(model)
    for cause, models in causes.items():
        code = "models_not_emulated" if models[1:] else "model_not_emulated"
        yield _note(code, scenario=label, models=", ".join(models), cause=cause)
    if beyond := {model: int(years[0]) for model in emulated if (years := flagged[scenario, model]).size}:
        yield _note("extrapolated", scenario=label, year=min(beyond.values()), models=", ".join(beyond))
