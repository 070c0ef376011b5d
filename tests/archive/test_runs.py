"""Which files make up a run."""

import gzip
import json
import os

import pytest
from archive.cmip import fixed, only, read, remarks, write

from climbrief.config.feed import Feed
from climbrief.errors import InputError
from climbrief.sources.archive.ingest import read_archive
from climbrief.sources.archive.listing import list_archive
from climbrief.sources.archive.request import Request
from climbrief.sources.archive.survey import survey
from climbrief.sources.series import inputs_of


def constant(value):
    return lambda step, lat, lon: value


def level(segment):
    assert segment.excluded is None
    assert segment.values == pytest.approx(segment.values[0])
    return round(segment.values[0], 6)


def pin(version):
    return {"versions": [{"model": "M", "experiment": "*", "member": "*", "version": version}]}


def test_the_newest_version_is_read_and_links_count_once(tmp_path):
    write(tmp_path / "v20190101", constant(280))
    newest = write(tmp_path / "v20200101", constant(281), attributes={"tracking_id": "hdl:21/abc"})
    (tmp_path / "latest").symlink_to("v20190101")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / newest.name).symlink_to(newest)
    reading = read_archive(tmp_path, Request("tas", {}))
    assert [level(segment) for segment in reading] == [281]
    assert [(file.name, file.version, file.tracking_id) for file in inputs_of(reading)] == [
        (newest.name, "v20200101", "hdl:21/abc")
    ]
    assert "version 20200101" in inputs_of(reading)[0].citation


def test_an_incomplete_newest_version_is_excluded_until_pinned(tmp_path):
    write(tmp_path / "v20190101", constant(280))
    write(tmp_path / "v20200101", constant(281), years=(2017, 2018))
    assert "lacks 2015-2016" in only(tmp_path).excluded
    assert "version: v20190101}" in only(tmp_path).excluded
    assert level(only(tmp_path, policy=pin("20190101"))) == 280
    assert "pinned to v1" in only(tmp_path, policy=pin("v1")).excluded


@pytest.mark.parametrize("rule", [{"version": "20200101"}, {"tracking_id": "21/bad"}])
def test_denied_files_are_passed_over_with_their_reason(tmp_path, rule):
    write(tmp_path / "v20190101", constant(280))
    write(tmp_path / "v20200101", constant(281), attributes={"tracking_id": "hdl:21/bad"})
    anything = {"file": "*", "version": "*", "tracking_id": "*", "reason": "retracted"}
    segment = only(tmp_path, policy={"deny": [anything | rule]})
    assert level(segment) == 280
    assert "denied: retracted" in remarks(segment)
    assert "retracted" in only(tmp_path, policy={"deny": [anything | {"file": "tas_*"}]}).excluded


def test_one_grid_is_read_and_the_others_are_listed(tmp_path):
    for label, value in ("gr1", 282), ("gn", 280), ("gr", 281):
        write(tmp_path, constant(value), label=label)
    assert level(only(tmp_path)) == 280
    assert "not as Amon gr, Amon gr1" in remarks(only(tmp_path))


def test_the_next_grid_stands_in_for_an_unusable_one(tmp_path):
    write(tmp_path, constant(7), label="gn")
    write(tmp_path, constant(281), label="gr")
    assert level(only(tmp_path)) == 281


def test_parents_come_too_wherever_they_are_filed(tmp_path):
    parent = {"parent_experiment_id": "ssp585", "parent_variant_label": "r2i1p1f1"}
    write(tmp_path / "DKRZ", experiment="ssp534-over", attributes=parent)
    for experiment in "historical", "ssp585", "ssp126", "piControl", "amip":
        write(tmp_path / "MPI-M", experiment=experiment, member="r2i1p1f1")
    write(tmp_path, experiment="ssp534-over", member="r3i1p1f1")
    segments = read(tmp_path, scenarios=["ssp534-over"], members=["r1i*"])
    assert [(each.scenario, each.member[:2], each.parent_member, each.steps.size) for each in segments] == [
        ("historical", "r2", None, 48),
        ("ssp534-over", "r1", "r2i1p1f1", 48),
        ("ssp534-over", "r3", None, 0),
        ("ssp585", "r2", None, 48),
    ]


def test_attributes_identify_files_whatever_their_names(tmp_path):
    write(tmp_path, years=(2015, 2016), model="A-1", attributes={"source_id": "A(1)"})
    write(
        tmp_path,
        years=(2017, 2018),
        model="A(1)",
        name="Download (2).NC",
        attributes={"table_id": "Amon", "grid_label": "gn"},
    )
    write(tmp_path, model="A-1", member="r9i1p1f1", attributes={"source_id": "A(1)", "variant_label": "r2i1p1f1"})
    write(tmp_path, model="B", attributes={"source_id": "C"})
    first, second, misnamed = read(tmp_path)
    assert [(each.model, each.member, each.steps.size) for each in (first, second)] == [
        ("A(1)", "r1i1p1f1", 48),
        ("A(1)", "r2i1p1f1", 48),
    ]
    assert "from C" in misnamed.excluded


def test_cmip7_brands_and_regions_are_told_apart(tmp_path):
    for brand, region, value in ("tavg", "glb", 280), ("tmaxavg", "GLB", 290), ("tpt", "glb", 300), ("tavg", "nh", 310):
        suffix = f"{brand}-h2m-hxy-u"
        name = f"tas_{suffix}_mon_{region}_g101_M_esm-scen7-h_r1i1p1f1_201501-201812.nc"
        attributes = {"branding_suffix": suffix, "region": region, "parent_experiment_id": "esm-hist"}
        write(tmp_path, constant(value), name=name, experiment="esm-scen7-h", attributes=attributes)
    assert (level(only(tmp_path)), level(only(tmp_path, "tasmax"))) == (280, 290)
    assert only(tmp_path).parent_scenario == "esm-hist"


def test_a_mirror_is_entered_only_where_it_can_matter(tmp_path, monkeypatch):
    model = tmp_path / "CMIP6/ScenarioMIP/Centre/M"
    write(model / "ssp245/r1i1p1f1/Amon/tas/gn/v1")
    write(model / "ssp245/r1i1p1f1/ImonAnt/tas/gn/v1", table="ImonAnt")
    fixed(model / "amip/r1i1p1f1/fx/sftlf/gn/v1", "sftlf", lambda lat, lon: 100, experiment="amip")
    for skipped in "ssp245/r1i1p1f1/Amon/ua", "ssp245/r1i1p1f1/3hr", "amip/r1i1p1f1/Amon":
        (model / skipped / "never").mkdir(parents=True)
    entered, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: entered.append(folder) or scandir(folder))
    assert [entry.name.table for entry in list_archive(tmp_path, ["tas"]).by_model("tas")["m"]] == ["fx", "Amon"]
    assert entered
    assert not [folder for folder in entered if "never" in folder]


def test_a_closed_folder_is_reported_and_the_rest_is_read(tmp_path, monkeypatch):
    write(tmp_path, constant(280))
    (tmp_path / "closed").mkdir()
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: scandir(folder.replace("/closed", "/closed/absent")))
    run, folder = read(tmp_path)
    assert (level(run), folder.model, "cannot be read" in folder.excluded) == (280, "closed", True)


def test_an_intake_catalogue_stands_for_a_folder(tmp_path):
    listed = write(tmp_path / "data", constant(280))
    write(tmp_path / "data", model="Unlisted")
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(f"source_id,uri\nM,data/{listed.name}\n".encode()))
    (tmp_path / "esm.json").write_text(json.dumps({"catalog_file": "table.csv.gz", "assets": {"column_name": "uri"}}))
    assert level(only(tmp_path / "esm.json")) == 280
    with pytest.raises(InputError, match="neither a folder nor a readable intake-esm catalogue"):
        read(listed)


def test_an_absent_variable_is_refused_with_the_nearest_name(tmp_path):
    write(tmp_path)
    with pytest.raises(InputError, match=r"no tass file.*Did you mean 'tas'"):
        read(tmp_path, "tass")


def test_a_survey_lists_runs_and_every_problem(tmp_path):
    paths = [write(tmp_path, years=years) for years in ((2015, 2015), (2018, 2018))]
    write(tmp_path, model="Empty").write_bytes(b"")
    write(tmp_path, model="Odd", edit=lambda file: file["tas"].setncattr("units", "furlongs"))
    found = survey(Feed(variable="tas", source={"archive": tmp_path}, region={"lat": [0, 45], "lon": [0, 30]}))
    assert (found.runs, len(found.sizes), found.cells) == ([("M", "ssp245", "r1i1p1f1")], 2, {"M": 6})
    assert sum(found.sizes.values()) == sum(path.stat().st_size for path in paths)
    for problem, words in zip(
        found.problems, ("Download it again", "lacks 2016-01 to 2017-12", "furlongs"), strict=True
    ):
        assert words in problem
