"""The job that fills scenarios with emulated runs, and gives an account of them."""

from dataclasses import asdict, dataclass, field, replace

import netCDF4
import numpy as np
import xarray as xr

from climbrief.arrays import Floats, Mask
from climbrief.config.selection import Selection
from climbrief.ensemble.cube import write_cube
from climbrief.ensemble.emulator import notes
from climbrief.ensemble.emulator.cases import Case, Years, span, within
from climbrief.ensemble.emulator.gathering import Driver, Material, gather
from climbrief.ensemble.emulator.sampling import extrapolated, sample
from climbrief.ensemble.emulator.skill import better_method, inflation, skill_table
from climbrief.ensemble.emulator.weights import Trained, load
from climbrief.ensemble.screening import by_choice
from climbrief.errors import InputError, suggest
from climbrief.facts.scenarios import in_order
from climbrief.periods import Span
from climbrief.sources.series import InputFile, Series
from climbrief.storage.files import StrPath, atomic, write_json
from climbrief.tables import write_table


@dataclass(frozen=True)
class Request:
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


def emulate(trained: Trained, material: Material, request: Request) -> list[Emulated]:
    """Every case of the scenarios asked for that has drivers, a trained model and no real run."""
    _check_scenarios(material, request.scenarios)
    method = better_method(trained.record)
    factor = inflation(trained.record[trained.record["method"] == method], request.coverage)
    training = material.training

    def fill(case: Case) -> Emulated:
        own = [each for each in training if each.model == case.model]
        # The layer's path in time is known only between the model's first and last year of sea level.
        kept = case.driven & span(own)
        runs = sample(
            trained.fit,
            case,
            within(case.years, request.baseline),
            method=method,
            inflation=factor,
            samples=request.samples,
            seed=trained.training.seed,
        )
        return Emulated(case.scenario, case.model, case.years[kept], runs[..., kept], extrapolated(case, own)[kept])

    return [
        fill(case)
        for case in material.cases
        if case.scenario in request.scenarios and case.model in trained.fit.models and not case.levels.size
    ]


def _check_scenarios(material: Material, scenarios: list[str]) -> None:
    available = in_order([*(case.scenario for case in material.cases), *(key[0] for key in material.real)])
    for name in scenarios:
        if name not in available:
            faults = [f"{model} {fault}" for (scenario, model), fault in material.faults.items() if scenario == name]
            remedy = (
                f"{'; '.join(faults[:3])}. Mend that, or remove the scenario." if faults else suggest(name, available)
            )
            raise InputError(f"emulator.scenarios lists '{name}', for which no model can be emulated. {remedy}")


def _without_excluded(material: Material, request: Request) -> Material:
    """What the study leaves out of a scenario must not come back as an emulated run."""
    selection = Selection.model_validate({"exclude": request.exclude})
    faults = {
        (case.scenario, case.model): f"is excluded ({reason})"
        for case in material.cases
        if not case.levels.size
        and (reason := by_choice(Series("sea_level", case.scenario, case.model, "emulated"), selection).excluded)
    }
    cases = [case for case in material.cases if (case.scenario, case.model) not in faults]
    return replace(material, cases=cases, faults=material.faults | faults)


def write_emulated(
    ensemble: StrPath,
    weights: StrPath,
    drivers: list[Driver],
    request: Request,
    *,
    emulated: StrPath,
    skill: StrPath,
    account: StrPath,
) -> None:
    real, trained = xr.load_dataset(ensemble), load(weights)
    material = _without_excluded(gather(real["anomaly"], drivers), request)
    filled = emulate(trained, material, request)
    # A file cannot have empty axes, so with nothing to fill it holds one run that is absent throughout.
    absent = np.full((trained.training.networks, request.samples, 1), np.nan)
    nothing = Emulated(request.scenarios[0], trained.fit.models[0], real["year"].values[:1], absent, np.zeros(1, bool))
    _write_runs(filled or [nothing], real, better_method(trained.record), emulated)
    scores = skill_table(trained.record, request.coverage)
    write_table(scores, skill)

    flagged = {(each.scenario, each.model): each.years[each.extrapolated] for each in filled}
    found = list(notes.on_training(trained.record, material, request.coverage))
    found += [note for scenario in request.scenarios for note in notes.on_scenario(scenario, material, flagged)]
    inputs = dict.fromkeys(file for driver in drivers for file in driver.inputs)
    table = scores.astype(object).where(scores.notna(), None).to_dict("list")
    write_json(
        account,
        {"notes": [*map(asdict, found)], "inputs": [*map(InputFile._asdict, inputs)], "table": table},
    )


def _write_runs(filled: list[Emulated], real: xr.Dataset, method: str, target: StrPath) -> None:
    members = {f"emulated-{at[0] + 1}-{at[1] + 1}": at for at in np.ndindex(filled[0].runs.shape[:2])}
    runs = [
        Series("sea_level", each.scenario, each.model, member, each.years, each.runs[at])
        for each in filled
        for member, at in members.items()
    ]
    title = f"Emulated runs for: {real.attrs['title']}"
    attributes = real.attrs | {"title": title, "source": f"emulated from {real.attrs['source']}", "method": method}
    anomaly = real["anomaly"].attrs
    with atomic(target) as partial:
        write_cube(
            runs, partial, unit=anomaly["units"], long_name=f"emulated {anomaly['long_name']}", attributes=attributes
        )
        with netCDF4.Dataset(partial, "a") as file:
            network = file.createVariable("network", "i4", ("member",))
            network.long_name = "member of the deep ensemble"
            network[:] = [members[member][0] + 1 for member in file["member"][:]]
            file["anomaly"].coordinates = "network"
            _add_flags(file, filled)


def _add_flags(file: netCDF4.Dataset, filled: list[Emulated]) -> None:
    variable = file.createVariable("extrapolated", "i1", ("scenario", "model", "year"))
    variable.long_name = "whether the drivers lie beyond the range trained on"
    variable.setncatts({"flag_values": np.array([0, 1], "i1"), "flag_meanings": "within beyond"})
    scenarios, models, years = (list(file[name][:]) for name in variable.dimensions)
    flags = np.zeros(variable.shape, "i1")
    for each in filled:
        flags[scenarios.index(each.scenario), models.index(each.model)] = np.isin(years, each.years[each.extrapolated])
    variable[:] = flags
