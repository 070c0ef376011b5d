import numpy as np
import pytest
import xarray as xr

from climbrief.analysis import Evidence, planning, study_tables
from climbrief.config.planning import Planning
from climbrief.config.study import Statistics, Study
from climbrief.errors import InputError

GRID = (np.arange(2000) + 0.5) / 2000
HORIZONS = [2030, 2050, 2075, 2100]
RATES = xr.DataArray([0.005, 0.01], {"scenario": ["ssp126", "ssp585"]})
# Uniform between half and one and a half times the central rise.
QUANTILES = (
    xr.DataArray([year - 2000 for year in HORIZONS], {"horizon": list(map(str, HORIZONS))})
    * RATES
    * xr.DataArray(0.5 + GRID, {"probability": GRID})
)
STRESS = 2 * QUANTILES.sel(scenario=["ssp585"])


def levels(quantiles=QUANTILES, stress=None, **given):
    settings = Statistics.model_validate({"variable": "sea_level", "horizons": HORIZONS} | given)
    sea = settings.variable == "sea_level"
    return planning.levels(settings.planning or Planning(), settings, quantiles, stress, rising=sea)


def rows(found):
    return (
        found[["horizon", "scenario", "quantile", "level"]]
        .to_dataframe()
        .dropna()
        .reset_index()
        .round(5)
        .values.tolist()
    )


def roles(**given):
    years = np.arange(1990, 2101)
    runs = (RATES * xr.DataArray(years - 2004.5, {"year": years})).expand_dims(model=["a"], member=["r1"])
    return list(study_tables(Evidence(runs), Statistics(horizons=HORIZONS, **given))["planning"]["role"])


def signposts(rule, found, course):
    return planning.signposts_for(rule, found, course, after=2024).to_dataframe().dropna().reset_index()


def test_the_default_rule():
    assert rows(levels(stress=STRESS)) == [
        ["build", "2050", "ssp585", 0.95, 0.725],
        ["room", "2100", "ssp585", 0.95, 1.45],
        ["stress", "2100", "ssp585", 0.95, 2.9],
    ]


def test_a_rule_of_ones_own():
    rule = {"build": {"horizon": 2075, "scenario": "SSP1-2.6", "quantile": 0.83}}
    assert rows(levels(planning=rule))[0] == ["build", "2075", "ssp126", 0.83, 0.49875]


def test_one_horizon_gives_one_level():
    assert rows(levels(horizons=[2100])) == [["build", "2100", "ssp585", 0.95, 1.45]]


def test_sterodynamic_change_gets_no_level_even_if_asked():
    assert not roles(variable="sea_level", planning={})


def test_another_variable_gets_levels_only_if_asked():
    assert not roles(variable="tas")
    assert roles(variable="tas", planning={}) == ["build", "room"]


def test_a_falling_variable_is_planned_for_at_its_lower_end():
    falling = (-QUANTILES).isel(probability=slice(None, None, -1)).assign_coords(probability=GRID)
    assert rows(levels(falling, variable="pr", planning={}))[0] == ["build", "2050", "ssp585", 0.05, -0.725]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"build": {"horizon": 2060}}, "'planning.build.horizon' is 2060, which is not among"),
        ({"room": {"scenario": "ssp370"}}, "'planning.room.scenario' is ssp370, which is not among"),
        ({"stress": {"scenario": "ssp126"}}, "no low-confidence values"),
    ],
)
def test_a_rule_that_cannot_be_followed_is_explained(rule, message):
    with pytest.raises(InputError, match=message):
        levels(stress=STRESS, planning=rule)


def test_a_stress_level_without_components_is_refused():
    with pytest.raises(ValueError, match=r"'planning\.stress' needs"):
        Study(variable="tas", source={"series": "a.csv"}, horizons=[2050], planning={"stress": {"quantile": 0.99}})


def test_a_world_that_touches_a_signpost_reaches_the_built_level_a_lead_time_later():
    years = np.arange(1990, 2101)
    course = xr.DataArray((years - 2000) + 0.01 * (years - 2000) ** 2, {"year": years})
    settings = Statistics(variable="sea_level", horizons=HORIZONS, planning={"lead_time": 25, "window": 10})
    table = signposts(settings.planning, levels(), RATES * course)

    assert list(table["year"]) == [2030, 2040, 2050, 2060, 2070]
    for signpost in table.itertuples():
        world = course * signpost.level / course.sel(year=slice(signpost.year - 9, signpost.year)).mean()
        assert signpost.protects_until == signpost.year + 25
        assert world.sel(year=signpost.protects_until) == pytest.approx(0.725)


@pytest.mark.parametrize(("variable", "expected"), [("sea_level", False), ("pr", True)])
def test_a_fall_has_signposts_only_if_it_is_what_is_planned_against(variable, expected):
    years = np.arange(1990, 2101)
    falling = (-QUANTILES).isel(probability=slice(None, None, -1)).assign_coords(probability=GRID)
    course = -RATES * xr.DataArray(years - 2000, {"year": years})
    table = signposts(Planning(), levels(falling, variable=variable), course)
    assert bool(len(table)) == expected


def test_where_the_sea_falls_no_level_is_below_the_baseline():
    falling = (-QUANTILES).isel(probability=slice(None, None, -1)).assign_coords(probability=GRID) - 1
    assert levels(falling)["level"].values.tolist() == [0, 0]


def test_where_the_sea_rises_and_then_falls_no_later_level_is_lower():
    turning = QUANTILES * xr.DataArray([1, 1, 0.5, 0.1], {"horizon": QUANTILES["horizon"]})
    assert levels(turning)["level"].values.tolist() == pytest.approx([0.725, 0.725])
