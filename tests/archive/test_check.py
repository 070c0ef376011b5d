"""`climbrief check` foresees what a run would exclude or refuse."""

import pytest
import yaml
from archive.plain import field, pair, save

from climbrief.cli.check import check
from climbrief.errors import InputError


def checked(folder, source=None, **settings):
    study = {"variable": "tas", "region": "global", "baseline": [2011, 2014], "horizons": 2018} | settings
    study["source"] = {"archive": str(folder)} | (source or {})
    (folder / "my.yaml").write_text(yaml.safe_dump({"studies": {"mine": study}}))
    check(folder / "my.yaml")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"region": {"lat": [-60, -50], "lon": [0, 10]}}, "'region' overlaps no cell of its grid. Widen it"),
        ({"baseline": [1850, 1900]}, "'baseline' is 1850-1900"),
        ({"horizons": 2100}, "'horizons' has 2100, which no run covers: the data span 2011-2018"),
        ({"exclude": {"model": "N", "reason": "hot"}}, "'exclude' names the model 'N'"),
        ({"source": {"versions": {"model": "N", "version": "v1"}}}, "'versions' has .*model: N"),
    ],
)
def test_what_would_stop_a_run_is_refused(tmp_path, settings, message):
    pair(tmp_path, lat=[0, 5])
    with pytest.raises(InputError, match=message):
        checked(tmp_path, **settings)


def test_a_run_without_a_past_is_named(tmp_path, capsys):
    pair(tmp_path)
    for model in ("Late", "Unwanted"):
        save(field((2015, 2018)), tmp_path / f"tas_Amon_{model}_ssp245_r1i1p1f1_gn.nc")
    checked(tmp_path, models=["M", "Late"], exclude={"model": "Unwanted", "reason": "hot"})
    assert "Late ssp245 r1i1p1f1: excluded: has 0 of the 4 years" in capsys.readouterr().out


def test_sea_level_needs_both_terms(tmp_path, capsys):
    pair(tmp_path, name="zos", units="m")
    with pytest.raises(InputError, match="zos but no zostoga"):
        checked(tmp_path, variable="sea_level")
    pair(tmp_path, name="zostoga", units="m", edit=lambda dataset, _: dataset.isel(lat=0, lon=0, drop=True))
    checked(tmp_path, variable="sea_level")
    assert "is valid" in capsys.readouterr().out


def test_a_field_that_is_its_own_land_mask_passes_as_it_does_in_a_run(tmp_path, capsys):
    pair(tmp_path, lambda time, lat, lon: (280 + 0 * lon).where(lon > 4), lat=[42.5, 47.5], lon=[1, 3, 5, 7, 9])
    checked(tmp_path, region={"lat": [40, 50], "lon": [0, 10], "surface": "land"})
    assert "is valid" in capsys.readouterr().out
