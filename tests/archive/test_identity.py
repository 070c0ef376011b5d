"""Which run a file belongs to, where its name is not CMIP's, and the rules that choose among files."""

import re

import numpy as np
import pytest
import xarray as xr
import yaml
from archive.plain import YEARS, field, pair, runs, save

from climbrief.config.feed import Feed
from climbrief.config.selection import Selection
from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import assemble
from climbrief.errors import InputError
from climbrief.sources.archive import headers
from climbrief.sources.archive.ingest import read_model
from climbrief.sources.archive.passes import plan_passes, policy_for, request_of, save_plan, source_listing
from climbrief.sources.archive.request import Policy, Request
from climbrief.sources.archive.runs import find_runs, runs_for
from climbrief.sources.archive.survey import survey


def rise(kelvin):
    return lambda time, lat, lon: 280 + kelvin * (time.dt.year > 2014)


def feed(folder, variable="tas", **source):
    return Feed(variable=variable, source={"archive": folder} | source, region="global")


def changes(folder, **source):
    """By model and member."""
    asked = feed(folder, **source)
    listing = source_listing(asked.source, ["tas"])
    policy = policy_for(asked.source, listing, "tas")
    readings = [read_model(entries, [request_of(asked)], policy)[0] for entries in listing.by_model("tas").values()]
    segments = [segment for reading in readings for segment in reading]
    found = assemble(segments, Assembly(variable="tas", baseline=(2011, 2014)))
    return {(run.model, run.member): round(run.values[-1], 6) for run in found if not run.excluded}


CORDEX5 = "tas_{domain}_GCM_{{experiment}}_r1i1p1_LAB-RCM_{rerun}_mon_{{first}}01-{{last}}12.nc"
CORDEX6 = "tas_{domain}_GCM_{{experiment}}_r1i1p1f1_LAB_RCM_{rerun}_mon_{{first}}01-{{last}}12.nc"


def test_domains_are_models_and_reruns_are_members(tmp_path):
    pair(tmp_path, rise(1), pattern=CORDEX5.format(domain="EUR-11", rerun="v1"))
    pair(tmp_path, rise(1), pattern=CORDEX5.format(domain="EUR-11i", rerun="v1"))
    pair(tmp_path, rise(2), pattern=CORDEX5.format(domain="EUR-44", rerun="v1"))
    pair(tmp_path, rise(3), pattern=CORDEX5.format(domain="EUR-44", rerun="v1a"))
    pair(tmp_path, rise(4), pattern=CORDEX6.format(domain="EUR-12", rerun="v1-r1"))
    pair(tmp_path, rise(5), pattern=CORDEX6.format(domain="EUR-12", rerun="v1-r2"))
    assert changes(tmp_path) == {
        ("GCM+LAB-RCM+EUR-11", "r1i1p1"): 1,
        ("GCM+LAB-RCM+EUR-44", "r1i1p1"): 2,
        ("GCM+LAB-RCM+EUR-44", "v1a-r1i1p1"): 3,
        ("GCM+RCM+EUR-12", "r1i1p1f1"): 4,
        ("GCM+RCM+EUR-12", "v1-r2-r1i1p1f1"): 5,
    }


@pytest.mark.parametrize("other", [{"CORDEX_domain": "EUR-44"}, {"rcm_version_id": "v2"}, {"driving_model_id": "B"}])
def test_a_regional_scenario_never_borrows_another_simulations_past(tmp_path, other):
    def labelled(dataset, experiment):
        usual = {"model_id": "RCM", "driving_model_id": "A", "CORDEX_domain": "EUR-11", "rcm_version_id": "v1"}
        return dataset.assign_attrs(usual | (other if experiment == "historical" else {}), experiment_id=experiment)

    pair(tmp_path)
    pair(tmp_path, rise(7), pattern="cut_{experiment}.nc", edit=labelled)
    assert changes(tmp_path) == {("M", "r1i1p1f1"): 2}


def test_a_version_at_the_end_of_the_name(tmp_path):
    for suffix, kelvin in ("", 1), ("_v1.10", 3), ("_v1.9", 2):
        pair(tmp_path, rise(kelvin), pattern="tas_Amon_M_{experiment}_r1i1p1f1_gn_{first}-{last}" + suffix + ".nc")
    assert [*changes(tmp_path).values()] == [3]
    assert [*changes(tmp_path, versions={"model": "M", "version": "v1.9"}).values()] == [2]


@pytest.mark.parametrize(("older", "setting"), [("", "deny"), ("_v1.0", "versions")])
def test_the_remedy_for_an_incomplete_version_works(tmp_path, older, setting):
    pair(tmp_path, pattern="tas_Amon_M_{experiment}_r1i1p1f1_gn" + older + ".nc")
    save(field((2016, 2016), rise(9)), tmp_path / "tas_Amon_M_ssp245_r1i1p1f1_gn_2016_v2.0.nc")
    with pytest.raises(InputError, match=f"source's '{setting}'") as refusal:
        changes(tmp_path)
    rule = yaml.safe_load(re.search(r"\{.*?\}", str(refusal.value))[0])
    assert [*changes(tmp_path, **{setting: rule}).values()] == [2]


def test_isimip_names_need_file_name(tmp_path):
    pair(tmp_path, pattern="gfdl-esm4_r1i1p1f1_w5e5_{experiment}_tas_global_daily_{first}_{last}.nc")
    with pytest.raises(InputError, match="'file_name'") as refusal:
        changes(tmp_path)
    advised = re.search(r"'(\{model.*)'", str(refusal.value))[1]
    assert changes(tmp_path, file_name=advised) == {("gfdl-esm4", "r1i1p1f1"): 2}
    with pytest.raises(InputError, match="fits no file"):
        changes(tmp_path, file_name="{model}_{scenario}_ewembi_*.nc")


def test_file_name_wins_over_attributes_and_may_take_in_folders(tmp_path):
    for model, kelvin in ("CanESM5", 1), ("MIROC6", 3):
        name = f"tas_day_BCCAQv2+ANUSPLIN300_{model}_historical+ssp245_r1i1p2f1_gn_20110101-20181231.nc"
        save(field((2011, 2018), rise(kelvin), model_id="BCCAQ", experiment_id="historical"), tmp_path / model / name)
    right = {("CanESM5", "r1i1p2f1"): 1, ("MIROC6", "r1i1p2f1"): 3}
    assert changes(tmp_path, file_name="*_day_*_{model}_{scenario}_{member}_gn_*.nc") == right
    assert changes(tmp_path, file_name="{model}/*_{scenario}_{member}_gn_*.nc") == right


def stacked(folder, kelvins, dimensions, coordinates, *, name="tas", kind="NETCDF4", **attributes):
    for experiment, years in YEARS.items():
        rises = xr.DataArray(kelvins, dims=dimensions) * (experiment != "historical")
        values = (rises + field(years, rise(0)).tas).assign_attrs(units="K").assign_coords(coordinates)
        dataset = values.to_dataset(name=name).assign_attrs(attributes, experiment_id=experiment)
        save(dataset, folder / f"t_CMIP6_{experiment}_mon.nc", format=kind)


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT"])
@pytest.mark.parametrize("name", ["tas", "t"])
@pytest.mark.parametrize(
    "labels",
    [
        {"gcm_model": ["A", "BB"], "gcm_variant": ["r1i1p1f1", "r2i1p1f1"], "member_id": ["X_A_r1i1p1f1", "X_BB"]},
        {"member_id": ["A_r1i1p1f1", "BB_r2i1p1f1"]},
    ],
)
def test_models_along_an_axis(tmp_path, labels, name, kind):
    coordinates = {key: ("member", each) for key, each in labels.items()}
    stacked(tmp_path, [1, 3], "member", coordinates, name=name, kind=kind, source_id="A")
    assert changes(tmp_path) == {("A", "r1i1p1f1"): 1, ("BB", "r2i1p1f1"): 3}


@pytest.mark.parametrize("coordinates", [{}, {"realization": [1, 2]}])
def test_members_along_an_axis_keep_their_own_past(tmp_path, coordinates):
    stacked(tmp_path, [1, 3], "realization", coordinates, source_id="M", parent_variant_label="r1i1p1f1")
    assert changes(tmp_path) == {("M", "r1"): 1, ("M", "r2"): 3}


def test_models_and_members_along_two_axes(tmp_path):
    stacked(tmp_path, [[1, 2, 3], [4, 5, np.nan]], ("model", "run"), {"model": ["A", "B"], "run": list("xyz")})
    assert changes(tmp_path) == {("A", "x"): 1, ("A", "y"): 2, ("A", "z"): 3, ("B", "x"): 4, ("B", "y"): 5}


def test_an_overshoot_brings_every_run_that_it_continues(tmp_path):
    chain = ("historical", 3, "piControl", 1), ("ssp585", 2, "historical", 3), ("ssp534-over", 1, "ssp585", 2)
    for (experiment, member, parent, of), years in zip(chain, [(2011, 2014), (2015, 2016), (2017, 2018)], strict=True):
        dataset = field(years, parent_experiment_id=parent, parent_variant_label=f"r{of}i1p1f1")
        save(dataset, tmp_path / f"tas_Amon_M_{experiment}_r{member}i1p1f1_gn.nc")
    [run] = [run for run in runs(tmp_path, scenarios="ssp534-over", members="r1i1p1f1") if not run.excluded]
    assert run.values[-1] == pytest.approx(2)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, version in ("tas", "v1"), ("pr", "v2"):
        pattern = f"ScenarioMIP/Lab/M/{{experiment}}/r1i1p1f1/Amon/{name}/gn/{version}/{name}_Amon_M_{{experiment}}"
        tracked = {"tracking_id": f"hdl:21/{name}"}
        pair(tmp_path / "CMIP6", name=name, pattern=pattern + "_r1i1p1f1_gn.nc", **tracked)
    return tmp_path / "CMIP6"


def planned(asked):
    return plan_passes({("study", "runs"): (asked, Selection())}, asked.source.archive / "downloads")


@pytest.mark.parametrize("route", [survey, planned])
@pytest.mark.parametrize(
    ("setting", "rule"),
    [
        ("deny", {"file": "tas_Amon_N_*"}),
        ("deny", {"version": "v3"}),
        ("deny", {"tracking_id": "21/tsa"}),
        ("deny", {"file": "tas_*", "version": "v2"}),
        ("versions", {"model": "M", "version": "v3"}),
        ("versions", {"model": "M", "version": "v1", "experiment": "ssp254"}),
        ("versions", {"model": "M", "version": "v1", "member": "r1i1p1"}),
    ],
)
def test_a_rule_that_matches_nothing_is_refused(mirror, route, setting, rule):
    with pytest.raises(InputError, match=f"'{setting}' has .* matches no file"):
        route(feed(mirror, **{setting: rule | ({"reason": "retracted"} if setting == "deny" else {})}))


def test_a_rule_for_another_variable_is_accepted_and_looked_for_once(mirror, monkeypatch):
    rules = {"deny": {"tracking_id": "21/pr", "reason": "retracted"}, "versions": {"model": "m", "version": "2"}}
    assert [*changes(mirror, **rules).values()] == [2]
    save_plan(planned(feed(mirror, **rules)))
    monkeypatch.setattr(headers, "tracking_id_of", lambda path: pytest.fail("a file was opened again"))
    planned(feed(mirror, **rules))


def test_labels_along_time_make_no_runs(tmp_path):
    merged = field((2011, 2018), source_id="M", experiment_id="ssp245")
    save(merged.assign_coords(scenario=xr.where(merged.time.dt.year > 2014, "ssp245", "historical")), tmp_path / "m.nc")
    assert changes(tmp_path) == {("M", "r1i1p1f1"): 2}


def test_an_experiment_may_be_in_the_name_alone(tmp_path):
    pair(tmp_path, pattern="t_CMIP6_{experiment}_mon.nc", source_id="M")
    assert changes(tmp_path) == {("M", "r1i1p1f1"): 2}


def test_an_overshoot_from_2015_brings_its_history_without_its_parent(tmp_path):
    save(field((2011, 2014)), tmp_path / "tas_Amon_M_historical_r1i1p1f1_gn.nc")
    save(field((2015, 2018), parent_experiment_id="ssp585"), tmp_path / "tas_Amon_M_ssp534-over_r1i1p1f1_gn.nc")
    request = Request("tas", {}, ["ssp534-over"], ["r1i1p1f1"])
    found = find_runs(source_listing(feed(tmp_path).source, ["tas"]).by_model("tas")["m"], [request], Policy())
    read = [run.name.experiment for run, wanted in runs_for(request, found).items() if wanted]
    assert read == ["historical", "ssp534-over"]
