"""Unknown keys, as an editor and as climbrief find them."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator
from workflow.test_manual import PAGES, blocks

from climbrief.cli.init import init
from climbrief.config.loading import validate
from climbrief.config.schema import schema
from climbrief.errors import InputError
from climbrief.layout import PIPELINE

EDITOR = Draft7Validator(schema())
STUDY = {"variable": "tas", "source": "atlas", "region": {"ar6": "WNA"}, "horizons": 2050}
MISTYPED = {
    "treshold": {"treshold": 2},
    "colour": {"colour": "red"},
    "unit": {"source": {"series": "a.csv", "unit": "K"}},
    "eror": {"observations": ["a.csv", {"path": "b.csv", "eror": 1}]},
    "cont": {"bins": {"lower": 0, "upper": 1, "cont": 3}},
}


def test_the_schema_takes_the_examples_and_the_manual_as_they_are_written():
    Draft7Validator.check_schema(EDITOR.schema)
    texts = [file.read_text(encoding="utf-8") for file in (PIPELINE / "config").rglob("*.yaml")]
    for given in map(yaml.safe_load, [*texts, *(block for page in PAGES for block in blocks(page, "yaml"))]):
        if "jobs" not in given:
            top = {key: value for key, value in given.items() if key in EDITOR.schema["properties"]}
            EDITOR.validate({"studies": {"a": {key: given[key] for key in given.keys() - top.keys()}}} | top)


@pytest.mark.parametrize("change", MISTYPED.values(), ids=MISTYPED)
def test_the_schema_refuses_an_unknown_key(change):
    assert EDITOR.is_valid({"studies": {"a": STUDY}})
    assert not EDITOR.is_valid({"studies": {"a": STUDY | change}})


def test_all_unknown_keys_are_named_at_once():
    study = STUDY | {key: value for change in MISTYPED.values() for key, value in change.items()}
    with pytest.raises(InputError) as refusal:
        validate({"studies": {"a": study}, "dat": "2030-01-01"})
    assert sorted(re.findall(r"'(\w+)' is not a setting", str(refusal.value))) == sorted([*MISTYPED, "dat"])
    assert "studies.a.source: 'unit' is not a setting here. Did you mean 'units'?" in str(refusal.value)


def test_so_are_those_of_the_defaults():
    given = {"studies": {"a": STUDY}, "defaults": {"treshold": 2, "colour": "red"}}
    assert not EDITOR.is_valid(given)
    for others in ({}, {"dat": "2030-01-01"}):
        with pytest.raises(InputError, match=r"'treshold' is not .* 'colour' is not"):
            validate(given | others)


def test_and_those_of_groups_that_need_a_variable_which_is_mistyped():
    study = {"varable" if key == "variable" else key: value for key, value in STUDY.items()}
    with pytest.raises(InputError) as refusal:
        validate({"studies": {"a": study | MISTYPED["eror"] | MISTYPED["cont"]}})
    assert sorted(re.findall(r"'(\w+)' is not a setting", str(refusal.value))) == ["cont", "eror", "varable"]


def test_init_names_a_schema_that_is_there(tmp_path):
    init(tmp_path / "my.yaml")
    name = (tmp_path / "my.yaml").read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    assert json.loads((tmp_path / name).read_text()) == EDITOR.schema
