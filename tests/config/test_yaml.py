"""Configs as people type and save them, and those past the limits."""

import time
from datetime import date

import pytest
import yaml

from climbrief.config.loading import as_typed, read, validate
from climbrief.errors import InputError

CLEAN = "studies:\n  a:\n    variable: tas\n    source: {archive: cmip}\n    region: global\n    horizons: [2050]\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, **options):
        (tmp_path / "config.yaml").write_text(text, **{"encoding": "utf-8"} | options)
        return tmp_path / "config.yaml"

    return save


def nested(first, wrap, levels):
    lines = [f"a{n}: &a{n} {wrap(f'*a{n - 1}')}" for n in range(1, levels)]
    return "\n".join([f"a0: &a0 {first}", *lines])


@pytest.mark.parametrize("options", [{"encoding": "utf-8-sig"}, {"newline": "\r\n"}, {"newline": "\r"}])
def test_a_file_reads_the_same_however_its_editor_saves_it(saved, options):
    assert read(saved(CLEAN, **options)) == yaml.safe_load(CLEAN)


@pytest.mark.parametrize("name", ["no", "On", "010", "0x10", "1_000", "2030-03-04", "2030"])
def test_a_study_has_the_name_that_was_typed(saved, name):
    assert list(validate(read(saved(CLEAN.replace("  a:", f"  {name}:")))).studies) == [name]


@pytest.mark.parametrize(
    ("setting", "typed", "meant"),
    [
        ("title", "12:30", "12:30"),
        ("title", "2030-03-04", "2030-03-04"),
        ("title", "1.10", "1.10"),
        ("models", "[1.0e+3, +5, .5]", ["1.0e+3", "+5", ".5"]),
        ("thresholds", "[1.10, .5, +2, 1.0e+1]", [0.5, 1.1, 2, 10]),
        ("coverage", ".90", 0.9),
        ("place", "NO", "NO"),
        ("title", "“Warming”", "Warming"),
        ("title", "“Hot” or “cold”", "“Hot” or “cold”"),
        ("models", "[\u2018CESM2’, “0123”]", ["CESM2", "0123"]),
        ("thresholds", "[010, 0.5]", [0.5, 10]),
        ("season", "[06, 07, 08]", (6, 7, 8)),
        ("seed", "017", 17),
        ("likelihood_words", "yes", True),
        ("likelihood_words", "Off", False),
    ],
)
def test_a_value_is_what_was_typed(saved, setting, typed, meant):
    assert getattr(validate(read(saved(f"{CLEAN}    {setting}: {typed}\n"))).studies["a"], setting) == meant


def test_a_longitude_with_a_leading_zero_is_not_octal(saved):
    def region(box):
        return validate(read(saved(CLEAN.replace("global", box)))).studies["a"].region

    assert region("{lat: [040, 045], lon: [-073, -060]}") == region("{lat: [40, 45], lon: [-73, -60]}")


def test_a_date_is_a_date(saved):
    assert validate(read(saved(f"{CLEAN}date: 2030-03-04"))).date == date(2030, 3, 4)


def test_snakemakes_reading_is_corrected_and_its_overrides_stay(saved):
    path = saved(CLEAN.replace("  a:", "  no:") + "    seed: 010\n    title: Mine\n")
    merged = yaml.safe_load(path.read_text())
    merged["studies"][False]["title"] = "From the command line"
    study = validate(as_typed(merged, [path])).studies["no"]
    assert (study.seed, study.title) == (10, "From the command line")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"encoding": "utf-16"}, "Save it as UTF-8"),
        (CLEAN, {"encoding": "utf-16-le"}, "Save it as UTF-8"),
        (CLEAN + "    place: Zürich", {"encoding": "cp1252"}, "Save it as UTF-8"),
        (CLEAN.replace("    region", "\tregion"), {}, "line 5: .*not tabs"),
        (CLEAN.replace("    region", "\xa0\xa0\xa0\xa0region"), {}, "line 5: found a no-break space"),
        (CLEAN + "    title: “Seas: rising”", {}, "line 7: .*straight quotes"),
        (CLEAN + "date: 2030-02-30", {}, "line 7: day is out of range"),
        (CLEAN + "    title: true", {}, "studies.a.title: .*Put it in quotes"),
        (CLEAN + "    thresholds: [1:30]", {}, "studies.a.thresholds: .*1:30"),
        (CLEAN + "#" * 1_000_000, {}, "over 1,000,000 bytes"),
        (nested("[x]", lambda alias: f"[{', '.join([alias] * 9)}]", 12), {}, "200,000 values"),
        (nested("{x: 1}", lambda alias: f"{{<<: [{', '.join([alias] * 9)}]}}", 12), {}, "200,000 values"),
        (nested("x" * 90_000, lambda alias: f"[{', '.join([alias] * 9)}]", 4), {}, "200,000 values"),
        (nested("[x]", lambda alias: f"[{alias}]", 100), {}, "32 levels"),
        ("studies: " + "[" * 5000 + "]" * 5000, {}, "32 levels"),
        ("studies: &all {a: *all}", {}, "32 levels"),
        ("studies:\n" + "".join(f"  s{n}:\n" for n in range(1001)), {}, "1,001 studies"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_refusal_is_quick_and_names_its_cause(saved, text, options, message):
    path, start = saved(text, **options), time.process_time()
    with pytest.raises(InputError, match=message):
        validate(read(path))
    assert time.process_time() - start < 2


def test_a_thousand_studies_may_share_an_anchor(saved):
    others = "".join(f"  s{n}: {{<<: *a, title: Place {n}}}\n" for n in range(999))
    assert len(validate(read(saved(CLEAN.replace("  a:", "  a: &a") + others))).studies) == 1000
