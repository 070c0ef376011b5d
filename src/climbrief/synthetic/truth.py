"""What the pipeline should find, and the record that it is shown."""

from pathlib import Path

import netCDF4
import numpy as np

from climbrief.common.arrays import DIMENSIONS
from climbrief.facts.variables import variable
from climbrief.synthetic.added_terms import observed_sum
from climbrief.synthetic.climate import HISTORY, YEARS, Climate, Series
from climbrief.synthetic.fields import climatology, regional
from climbrief.synthetic.grids import bounds
from climbrief.synthetic.models import fictional_models, member_label
from climbrief.synthetic.netcdf import NOTICE
from climbrief.synthetic.recipe import LAST_OBSERVED_YEAR, LAST_YEAR, Recipe

GAUGE_DATUM = 7.0


def _world(recipe: Recipe) -> Climate:
    return Climate(recipe.options.seed, "the observed world", recipe.options.pattern)


def observed_record(recipe: Recipe) -> dict[int, float]:
    """Absolute values by year, from one more draw of the process that made the models."""
    values = regional(recipe, _world(recipe), HISTORY, 0).total
    if recipe.variable == "sea_level":
        values = values + GAUGE_DATUM + (observed_sum(recipe.options.seed) if recipe.options.components else 0)
    else:
        south, north, _, _ = bounds(recipe.region)
        latitudes = np.linspace(south, north, 50).clip(-90, 90)
        by_latitude = climatology(recipe.variable, latitudes, np.array(recipe.season)[:, None]).mean(axis=0)
        normal = np.average(by_latitude, weights=np.cos(np.radians(latitudes)))
        values = normal * values if recipe.variable == "pr" else normal + values
    return {year: float(values[year - YEARS[0]]) for year in range(recipe.first_year, LAST_OBSERVED_YEAR + 1)}


def _change(recipe: Recipe, values: Series) -> Series:
    """From the baseline, over the years of the archive. NaN if the baseline is outside them."""
    first, last = recipe.reference
    inside = (first <= YEARS) & (last >= YEARS)
    base = values[..., inside].mean(axis=-1, keepdims=True) if inside.any() else np.nan
    change = 100 * (values / base - 1) if variable(recipe.variable).in_percent else values - base
    return change[..., (recipe.first_year <= YEARS) & (YEARS <= LAST_YEAR)]


def write_truth(recipe: Recipe, target: Path) -> None:
    models, members, scenarios = fictional_models(recipe), range(recipe.options.members), recipe.all_scenarios
    terms = [
        [[regional(recipe, model.climate, name, run) for run in members] for model in models] for name in scenarios
    ]
    anomaly = _change(recipe, np.array([[[term.total for term in runs] for runs in row] for row in terms]))
    forced = _change(recipe, np.array([[runs[0].forced for runs in row] for row in terms]))
    world = _change(recipe, np.array([regional(recipe, _world(recipe), name, 0).total for name in scenarios]))
    scenario_term = forced.mean(axis=1)
    contents = {
        "anomaly": (DIMENSIONS, anomaly, "each run's change from its own baseline mean: the sum of the three terms"),
        "scenario_term": (("scenario", "year"), scenario_term, "the models' mean forced response"),
        "model_term": (
            ("scenario", "model", "year"),
            forced - scenario_term[:, None],
            "each model's forced response less the mean",
        ),
        "internal_term": (
            DIMENSIONS,
            anomaly - forced[:, :, None],
            "natural variability, that of the baseline included",
        ),
        "world": (("scenario", "year"), world, "how the observed climate goes on; sterodynamic for sea level"),
    }
    labels = {
        "scenario": np.array(scenarios),
        "model": np.array([model.name for model in models]),
        "member": np.array([member_label(member) for member in members]),
        "year": np.arange(recipe.first_year, LAST_YEAR + 1, dtype=np.int32),
    }
    facts = variable(recipe.variable)
    with netCDF4.Dataset(target, "w") as file:
        file.comment = NOTICE
        for name, values in labels.items():
            file.createDimension(name, len(values))
            file.createVariable(name, values.dtype, (name,))[:] = values
        for name, (dimensions, values, meaning) in contents.items():
            stored = file.createVariable(name, "f8", dimensions)
            stored.setncatts({"long_name": meaning, "units": "%" if facts.in_percent else facts.unit})
            stored[:] = values
