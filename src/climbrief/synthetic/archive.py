"""The tree of files."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from climbrief.facts.scenarios import CONTROLS, HISTORIES
from climbrief.facts.scenarios import scenario as scenario_facts
from climbrief.synthetic.climate import HISTORY
from climbrief.synthetic.fields import CONTROL_YEARS, Output
from climbrief.synthetic.grids import Field
from climbrief.synthetic.models import Model, fictional_models, member_label
from climbrief.synthetic.netcdf import Simulation, write_file
from climbrief.synthetic.recipe import BRANCH_YEAR, EARLIEST_YEAR, LAST_YEAR, Recipe


def write_archive(recipe: Recipe, root: Path) -> None:
    for model in fictional_models(recipe):
        for run, first, fields in _pieces(recipe, model):
            for variable, values in fields.items():
                write_file(root, run, variable, first, values, recipe.options.seed)


def _history_of(experiment: str) -> str:
    return experiment if experiment in HISTORIES else _history_of(scenario_facts(experiment).parent)


def _pieces(recipe: Recipe, model: Model) -> Iterator[tuple[Simulation, int | None, dict[str, Field]]]:
    histories = sorted({_history_of(scenario) for scenario in recipe.all_scenarios})
    controls = dict(zip(HISTORIES, CONTROLS, strict=True))
    cuts = [year for year in (BRANCH_YEAR, model.split_year, LAST_YEAR + 1) if year]
    for member in range(recipe.options.members):
        for history in histories:
            run = Simulation(model, history, member_label(member), controls[history])
            output = Output(recipe, model, recipe.first_year, BRANCH_YEAR - 1)
            yield run, output.first, _fields(output, HISTORY, member)
        for scenario in recipe.all_scenarios:
            run = Simulation(model, scenario, member_label(member), _history_of(scenario))
            for first, end in pairwise(cuts):
                yield run, first, _fields(Output(recipe, model, first, end - 1), scenario, member)
    if recipe.region != "global" and recipe.region.surface != "all":
        run = Simulation(model, histories[0], member_label(0), controls[histories[0]])
        yield run, None, {"sftlf": model.grid.land_percentage()}
    if recipe.variable == "sea_level":
        output = Output(recipe, model, EARLIEST_YEAR, EARLIEST_YEAR + CONTROL_YEARS - 1)
        for history in histories:
            # A control counts its years from its own start, not from the calendar of history.
            yield Simulation(model, controls[history], member_label(0), "no parent"), 401, output.control()


def _fields(output: Output, scenario: str, member: int) -> dict[str, Field]:
    recipe = output.recipe
    if recipe.variable != "sea_level":
        return {recipe.variable: output.atmosphere(scenario, member)}
    ocean = {} if scenario in recipe.options.drivers_only else output.ocean(scenario, member)
    return ocean | ({"tas": output.drivers(scenario, member)} if recipe.has_drivers else {})
