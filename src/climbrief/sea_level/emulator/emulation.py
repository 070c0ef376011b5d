"""The job that fills scenarios with emulated runs, and gives an account of them."""

from dataclasses import dataclass, field, replace

import numpy as np
import xarray as xr

from climbrief.common.arrays import DIMENSIONS, Floats, Mask
from climbrief.common.periods import Span
from climbrief.config.selection import Selection
from climbrief.ensemble.cube import Labelled, stack, write_cube
from climbrief.ensemble.ledger import Ledger
from climbrief.ensemble.screening import by_choice
from climbrief.errors import InputError, suggest
from climbrief.facts.quantities import quantity
from climbrief.facts.scenarios import in_order
from climbrief.sea_level.emulator import notes
from climbrief.sea_level.emulator.cases import DrivenRun, Years, span
from climbrief.sea_level.emulator.gathering import Driver, Gathered, gather
from climbrief.sea_level.emulator.sampling import extrapolated, sample
from climbrief.sea_level.emulator.skill import better_method, inflation, skill_table
from climbrief.sea_level.emulator.weights import Trained, load
from climbrief.sources.series import Series
from climbrief.storage.files import StrPath
from climbrief.tables import write_table


@dataclass(frozen=True)
class Emulation:
    scenarios: list[str]
    samples: int
    coverage: float
    baseline: Span | None
    exclude: list[dict[str, str]] = field(default_factory=list)
    """The study's."""


@dataclass(frozen=True)
class Emulated:
    scenario: str
    model: str
    years: Years
    runs: Floats
    """By network, sample and year."""
    extrapolated: Mask


def emulate(trained: Trained, gathered: Gathered, request: Emulation) -> list[Emulated]:
    """Every case of the scenarios asked for that has drivers, a trained model and no real run."""
    _check_scenarios(gathered, request.scenarios)
    method = better_method(trained.record)
    factor = inflation(trained.record[trained.record["method"] == method], request.coverage)
    training, seed = gathered.training, trained.training.seed

    def fill(case: DrivenRun) -> Emulated:
        own = [each for each in training if each.model == case.model]
        # The layer's path in time is known only between the model's first and last year of sea level.
        kept = case.driven & span(own)
        runs = sample(trained.fit, case, request.baseline, method, factor, samples=request.samples, seed=seed)
        return Emulated(case.scenario, case.model, case.years[kept], runs[..., kept], extrapolated(case, own)[kept])

    return [
        fill(case)
        for case in gathered.cases
        if case.scenario in request.scenarios and case.model in trained.fit.models and not case.levels.size
    ]


def _check_scenarios(gathered: Gathered, scenarios: list[str]) -> None:
    available = in_order([*(case.scenario for case in gathered.cases), *(key[0] for key in gathered.real)])
    for name in scenarios:
        if name not in available:
            faults = [f"{model} {fault}" for (scenario, model), fault in gathered.faults.items() if scenario == name]
            remedy = (
                f"{'; '.join(faults[:3])}. Mend that, or remove the scenario." if faults else suggest(name, available)
            )
            raise InputError(f"emulator.scenarios lists '{name}', for which no model can be emulated. {remedy}")


def _without_excluded(gathered: Gathered, request: Emulation) -> Gathered:
    """What the study leaves out of a scenario must not come back as an emulated run."""
    selection = Selection.model_validate({"exclude": request.exclude})
    faults = {
        (case.scenario, case.model): f"is excluded ({reason})"
        for case in gathered.cases
        if not case.levels.size
        and (reason := by_choice(Series("sea_level", case.scenario, case.model, "emulated"), selection).excluded)
    }
    cases = [case for case in gathered.cases if (case.scenario, case.model) not in faults]
    return replace(gathered, cases=cases, faults=gathered.faults | faults)


def write_emulated(
    ensemble: StrPath,
    weights: StrPath,
    drivers: list[Driver],
    request: Emulation,
    *,
    emulated: StrPath,
    skill: StrPath,
    account: StrPath,
) -> None:
    real, trained = xr.load_dataset(ensemble), load(weights)
    gathered = _without_excluded(gather(real["anomaly"], drivers), request)
    filled = emulate(trained, gathered, request)
    # A file cannot have empty axes, so with nothing to fill it holds one run that is absent throughout.
    absent = np.full((trained.training.networks, request.samples, 1), np.nan)
    nothing = Emulated(request.scenarios[0], trained.fit.models[0], real["year"].values[:1], absent, np.zeros(1, bool))
    _write_runs(filled or [nothing], real, better_method(trained.record), emulated)
    scores = skill_table(trained.record, request.coverage)
    write_table(scores, skill)

    flagged = {(each.scenario, each.model): each.years[each.extrapolated] for each in filled}
    found = list(notes.on_training(trained.record, gathered, request.coverage))
    found += [note for scenario in request.scenarios for note in notes.on_scenario(scenario, gathered, flagged)]
    inputs = list(dict.fromkeys(file for driver in drivers for file in driver.inputs))
    Ledger(inputs=inputs, notes=found, table=scores.to_dict("list")).save(account)


def _write_runs(filled: list[Emulated], real: xr.Dataset, method: str, target: StrPath) -> None:
    members = {f"emulated-{at[0] + 1}-{at[1] + 1}": at for at in np.ndindex(filled[0].runs.shape[:2])}
    runs = [
        Series("sea_level", each.scenario, each.model, member, each.years, each.runs[at])
        for each in filled
        for member, at in members.items()
    ]
    fields = stack(runs, replace(quantity("sea_level"), label="sterodynamic sea level, emulated"))
    scenarios, models, names, years = (fields[name].data.tolist() for name in DIMENSIONS)
    flags = np.zeros((len(scenarios), len(models), len(years)), "i1")
    for each in filled:
        flags[scenarios.index(each.scenario), models.index(each.model)] = np.isin(years, each.years[each.extrapolated])
    networks = np.array([members[name][0] + 1 for name in names], "i4")
    meaning = {"long_name": "whether the drivers lie beyond the range trained on", "flag_meanings": "within beyond"}
    fields |= {
        "anomaly": fields["anomaly"]._replace(attrs={**fields["anomaly"].attrs, "coordinates": "network"}),
        "network": Labelled(("member",), networks, {"long_name": "member of the deep ensemble"}),
        "extrapolated": Labelled(
            ("scenario", "model", "year"), flags, {**meaning, "flag_values": np.array([0, 1], "i1")}
        ),
    }
    title, source = f"Emulated runs for: {real.attrs['title']}", f"emulated from {real.attrs['source']}"
    write_cube(fields, real.attrs | {"title": title, "source": source, "method": method}, target)
