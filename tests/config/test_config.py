from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from climbrief.config.loading import read, validate
from climbrief.config.reference import reference
from climbrief.config.study import Assembly, Statistics
from climbrief.errors import InputError
from climbrief.layout import PIPELINE
from climbrief.workflow.plan import files_of, make_plan, part

LEAST = {"variable": "tas", "source": {"series": "runs.csv"}, "horizons": [2050]}


def study(**changes):
    return validate({"studies": {"a": LEAST | changes}}).studies["a"]


@pytest.mark.parametrize(
    ("setting", "typed", "meant"),
    [
        ("horizons", 2050, [(2050, 2050)]),
        ("horizons", ["2081-2100", "2050", [2050, 2050]], [(2050, 2050), (2081, 2100)]),
        ("horizons", [2081, 2100], [(2081, 2081), (2100, 2100)]),
        ("baseline", "1995–2014", (1995, 2014)),
        ("baseline", ["1995 - 2014"], (1995, 2014)),
        ("scenarios", ["SSP2-4.5", "RCP 8.5", "my pathway"], ["ssp245", "rcp85", "my pathway"]),
        ("season", "djf", (12, 1, 2)),
        ("season", [1, 2, 12], (12, 1, 2)),
        ("season", "ONDJFMAMJJAS", (10, 11, 12, 1, 2, 3, 4, 5, 6, 7, 8, 9)),
        ("season", ["June", "jul"], (6, 7)),
        ("season", "Jan", (1,)),
        ("variable", "Sea level", "sea_level"),
        ("variable", "TAS", "tas"),
        ("partition", "Smooth", "smooth"),
        ("thresholds", "2", [2.0]),
        ("coverage", "90%", 0.9),
    ],
)
def test_settings_as_people_type_them(setting, typed, meant):
    assert getattr(study(**{setting: typed}), setting) == meant


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"treshold": [2]}, "studies.a: 'treshold' is not a setting here. Did you mean 'thresholds'?"),
        ({"source": {"series": "a.csv", "unit": "K"}}, "studies.a.source: 'unit' is not a setting here. Did you"),
        ({"source": {"folder": "x"}}, "studies.a.source: give exactly one of"),
        ({"source": {"archive": "x"}}, "'region' is missing"),
        ({"scenarios": ["ssp254"]}, "unknown scenario 'ssp254'. Did you mean 'ssp245'?"),
        ({"horizons": [[2100, 2081]]}, "studies.a.horizons: the period runs backwards"),
        ({"horizons": ["soon"]}, "is not a year or a period"),
        ({"horizons": []}, "studies.a.horizons"),
        ({"season": "monsoon"}, "'monsoon' is not a season"),
        ({"season": [6, 6]}, "List each month once"),
        ({"coverage": 0.9999}, "studies.a.coverage: found 0.9999"),
        ({"weights": "performance"}, "'weights' is performance, which needs 'observations'"),
        ({"coverage": 90}, "studies.a.coverage: found 90"),
        ({"thresholds": [float("nan")]}, "studies.a.thresholds"),
        ({"components": "x.xlsx"}, "'components' is for sea level only"),
        ({"observations": {"path": {"url": "file:///x", "sha256": "0"}}}, "studies.a.observations.path.url"),
    ],
)
def test_a_fault_names_its_setting(changes, message):
    with pytest.raises(InputError) as fault:
        study(**changes)
    assert message in str(fault.value)


@pytest.mark.parametrize("name", ["../out", "/tmp/x", "a/b", ".work", "", "a b", "a\n", "{x}"])
def test_a_study_cannot_lead_outside_results(name):
    with pytest.raises(InputError, match="cannot name a folder"):
        validate({"studies": {name: LEAST}})


@pytest.mark.parametrize("setting", ["thresholds", "exclude", "observations", "paragraphs"])
def test_a_key_with_nothing_after_it_takes_its_default(setting):
    assert study(**{setting: None}) == study()


@pytest.mark.parametrize("file", ["a.txt", {"url": "http://127.0.0.1/a.txt", "sha256": "a" * 64}])
def test_a_lone_file_stands_for_its_group(file):
    assert study(observations=file, paragraphs=file) == study(
        observations={"path": file}, paragraphs={"decision": file}
    )


def test_a_drivers_archive_may_be_under_the_home_folder():
    emulator = {"drivers": {"archive": "~/cmip"}, "scenarios": "ssp126"}
    assert study(variable="sea_level", emulator=emulator).emulator.drivers[0].archive == Path.home() / "cmip"


def test_all_faults_come_at_once():
    with pytest.raises(InputError, match=r"(?s)2 faults.*studies.a.source.series.*studies.a.observations.path"):
        make_plan({"studies": {"a": LEAST | {"observations": "absent.csv"}}})


@given(st.integers(1, 12), st.integers(1, 12))
def test_a_rules_part_of_the_settings_means_the_same_in_its_job(first, length):
    months = [(first + offset - 1) % 12 + 1 for offset in range(length)]
    whole = study(season=months, horizons=[2050, [2081, 2100]])
    for group in (Assembly, Statistics):
        narrow = group.model_validate(part(whole, group))
        assert narrow.season == tuple(months)
        assert all(value == getattr(whole, name) for name, value in narrow)


def test_patterns_expand_and_urls_become_downloads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.csv", "a.csv"):
        (tmp_path / name).touch()
    remote = {"url": "http://127.0.0.1/x/..%2F{o}.csv?raw=1", "sha256": "A" * 64}
    plan = make_plan({"studies": {"a": LEAST | {"source": {"series": ["*.csv", remote]}}}})
    assert files_of(plan.config) == ["a.csv", "b.csv", f"results/.work/downloads/{'a' * 64}/_o_.csv"]
    assert plan.urls == {"a" * 64: remote["url"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("studies:\n  a: {}\n  a: {}\n", "line 3: 'a' is given twice"),
        ("studies:\n\ta: {}\n", "line 2"),
        ("", "holds no settings"),
    ],
)
def test_a_broken_file_names_its_line(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "config.yaml")


def test_the_settings_page_is_current():
    assert (PIPELINE / "docs/settings.md").read_text(encoding="utf-8") == reference(), "run: make settings"
