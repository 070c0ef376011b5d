"""Areas, masks, outlines and grids that are not what they seem, each against a closed form."""

import json
import re

import numpy as np
import pytest
import shapely
import xarray as xr
import yaml
from archive.plain import change, field, pair, runs, save
from pydantic import TypeAdapter

from climbrief.config.archive import Region, region_settings
from climbrief.errors import InputError
from climbrief.sources.grids import surfaces
from climbrief.sources.grids.outlines import outline_of

GLOBE = {"lat": np.arange(-87.5, 90, 5), "lon": np.arange(5.0, 360, 10)}


def sine(degrees):
    return np.sin(np.radians(degrees))


def rising(where):
    return lambda time, lat, lon: 280 + (time.dt.year > 2014) * where(lat, lon)


def fixed(folder, name, values, edit=lambda dataset: dataset, **grid):
    dataset = field((2011, 2011), lambda time, lat, lon: values(lat, lon), name=name, units="1", **GLOBE | grid)
    save(edit(dataset.isel(time=0, drop=True)), folder / f"{name}_fx_M_historical_r1i1p1f1_gn.nc")


def cosine(lat, lon):
    return np.cos(np.radians(lat))


@pytest.mark.parametrize(
    "areas",
    [
        lambda lat, lon: 3.9e11,
        lambda lat, lon: cosine(lon / 2 - 90, lat),
        lambda lat, lon: cosine(90 - abs(lat), lon),
        lambda lat, lon: cosine(lat, lon) * (1 + 9 * ((lat == 32.5) & (lon == 15))),
    ],
    ids=["alike", "transposed", "inside out", "one cell"],
)
def test_areas_that_contradict_the_grid_are_not_used(tmp_path, areas):
    pair(tmp_path, rising(lambda lat, lon: 1 + (abs(lat) > 30)), **GLOBE)
    fixed(tmp_path, "areacella", areas)
    assert change(tmp_path, {"lat": [0, 90], "lon": [0, 20]}) == pytest.approx(1.5)
    assert change(tmp_path) == pytest.approx(1.5, abs=0.005)


@pytest.mark.parametrize("land", [0, np.nan])
def test_an_ocean_area_file_with_its_land_upside_down_drops_no_sea(tmp_path, land):
    def sea(time, lat, lon):
        return xr.where(lat < 60, 280 + (time.dt.year > 2014) * (lat < -60), land)

    pair(tmp_path, sea, name="tos", **GLOBE)
    fixed(tmp_path, "areacello", lambda lat, lon: cosine(lat, lon) * (lat > -60))
    assert change(tmp_path, variable="tos") == pytest.approx((1 - sine(60)) / (1 + sine(60)))


def continents(lat, lon):
    """Land within 12 degrees of each inland place."""
    return (
        sum((abs(lat - north) < 12) & (abs((lon - east + 180) % 360 - 180) < 12) for north, east in surfaces.LAND) > 0
    )


@pytest.mark.parametrize(
    "wrong",
    [
        lambda lat, lon: continents(-lat, lon),
        lambda lat, lon: continents(lat, lon + 180),
        lambda lat, lon: ~continents(lat, lon),
        lambda lat, lon: 100,
    ],
    ids=["flipped", "turned", "inverted", "alike"],
)
def test_a_misplaced_land_fraction_is_not_used(tmp_path, wrong):
    pair(tmp_path, rising(continents), **GLOBE)
    fixed(tmp_path, "sftlf", wrong)
    with pytest.raises(InputError, match="no sftlf fits"):
        runs(tmp_path, {"surface": "land"})


def test_a_land_fraction_may_be_stored_in_another_order(tmp_path):
    pair(tmp_path, rising(continents), **GLOBE)
    fixed(tmp_path, "sftlf", continents, xr.Dataset.transpose, lat=GLOBE["lat"][::-1], lon=GLOBE["lon"] - 180)
    assert (change(tmp_path, {"surface": "land"}), change(tmp_path, {"surface": "ocean"})) == pytest.approx((1, 0))


@pytest.mark.parametrize(("surface", "other"), [("land", "ocean"), ("ocean", "land")])
def test_a_fields_own_mask_serves_for_its_surface_only(tmp_path, surface, other):
    pair(tmp_path, rising(lambda lat, lon: xr.where(continents(lat, lon) == (surface == "land"), 1, np.nan)), **GLOBE)
    americas = {"lat": [-30, 60], "lon": [-130, -40]}
    assert change(tmp_path, americas | {"surface": surface}) == pytest.approx(1)
    with pytest.raises(InputError, match=f"not masked to the {other}"):
        runs(tmp_path, americas | {"surface": other})


def test_gaps_are_no_land_mask(tmp_path):
    pair(tmp_path, rising(lambda lat, lon: xr.where(lat < -70, np.nan, 1)), **GLOBE)
    with pytest.raises(InputError, match="not masked to the land"):
        runs(tmp_path, {"lat": [0, 60], "lon": [0, 90], "surface": "land"})


def test_the_landmarks_are_far_from_any_coast(data):
    countries = json.loads((data / "outlines/ne_110m_admin_0_countries.geojson").read_bytes())["features"]
    land = shapely.union_all([shapely.geometry.shape(each["geometry"]).buffer(0.1) for each in countries])
    assert shapely.contains(land, shapely.buffer(shapely.points(surfaces.LAND[:, ::-1]), 4)).all()
    assert not shapely.intersects(land, shapely.buffer(shapely.points(surfaces.SEA[:, ::-1]), 4)).any()


@pytest.mark.parametrize("name", ["tas", "tos"])
@pytest.mark.parametrize(
    ("grid", "region"),
    [
        ({"lat": np.arange(-49.0, 50, 2)}, {"lat": [48, 72], "lon": [-10, 40]}),
        ({"lat": np.arange(-49.0, 50, 2)}, {"ar6": "WCE"}),
        ({"lat": np.arange(-57.5, 90, 5)}, {}),
        ({"lat": np.arange(31.0, 60, 2), "lon": np.arange(-9.0, 30, 2)}, {"lat": [40, 50], "lon": [10, 34]}),
        ({"lat": np.arange(1.0, 60, 2), "lon": np.arange(101.0, 330, 2)}, {}),
    ],
)
def test_a_part_does_not_pass_for_the_whole_and_the_remedy_works(tmp_path, name, grid, region):
    pair(tmp_path, name=name, **GLOBE | grid)
    with pytest.raises(InputError, match=r"'region' is only \d+% covered") as refusal:
        runs(tmp_path, region, name)
    advised = TypeAdapter(Region).validate_python(yaml.safe_load(re.search(r"\{.*\}", str(refusal.value))[0]))
    assert change(tmp_path, region_settings(advised), name) == pytest.approx(2)


def test_a_mesh_without_corners_must_reach_the_region_too(tmp_path):
    def mesh(dataset, _=None):
        return dataset.stack(cell=["lat", "lon"]).reset_index("cell")

    part = {"lat": np.arange(40.5, 50), "lon": np.arange(-9.5, 10)}
    pair(tmp_path, edit=mesh, **part)
    fixed(tmp_path, "areacella", cosine, mesh, **part)
    assert change(tmp_path, {"lat": [40, 50], "lon": [-10, 10]}) == pytest.approx(2)
    with pytest.raises(InputError, match="covered by its grid"):
        runs(tmp_path, {"lat": [40, 50], "lon": [-10, 30]})


def test_global_takes_every_cell_of_a_cut_out(tmp_path):
    pair(tmp_path, lat=[40, 50], lon=[0, 10])
    [run] = runs(tmp_path)
    assert run.values[-1] == pytest.approx(2)
    assert "its grid covers only 0.68% of the region" in str(run.notes)
    assert "cut_out" in {note.code for note in run.notes}


def test_a_whole_grid_is_no_cut_out(tmp_path):
    pair(tmp_path, **GLOBE)
    for region in ({}, {"lat": [40, 50], "lon": [0, 10]}):
        assert "cut_out" not in {note.code for run in runs(tmp_path, region) for note in run.notes}


def test_a_land_only_field_padded_to_the_poles_reaches_as_far_as_its_values(tmp_path):
    pair(tmp_path, rising(lambda lat, lon: xr.where(continents(lat, lon) & (abs(lat) < 50), 1, np.nan)), **GLOBE)
    with pytest.raises(InputError, match=r"within \{lat: \[-35, 50\]"):
        runs(tmp_path, {"lat": [45, 70], "lon": [0, 90], "surface": "land"})


def drawn(folder, *rings):
    (folder / "cap.json").write_text(json.dumps({"type": "Polygon", "coordinates": [[*r, r[0]] for r in rings]}))
    return {"file": str(folder / "cap.json")}


@pytest.mark.parametrize("pole", [-1, 1])
@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize(
    ("longitudes", "closing"),
    [
        (range(-180, 181, 10), []),
        (range(-180, 180, 10), []),
        (range(0, 361, 10), []),
        ([*range(40, 181, 10), *range(-180, 40, 10)], []),
        (range(-180, 181, 10), [180, -180]),
    ],
)
def test_an_outline_round_a_pole_holds_it(tmp_path, pole, way, longitudes, closing):
    ring = [[lon, pole * (70 + 3 * np.cos(np.radians(2 * lon)))] for lon in longitudes]
    ring = [*ring, *([lon, 90 * pole] for lon in closing)][::way]
    shape = outline_of(drawn(tmp_path, ring))
    cap = 360 * (1 - sine(70 + 3 * np.cos(np.linspace(0, 2 * np.pi, 1000, endpoint=False))).mean())
    assert (shape.area, shape.centroid.y) == pytest.approx((cap, pole * (1 + sine(70)) / 2), rel=2e-3)


def test_a_belt_between_two_rings_round_the_pole(tmp_path):
    pair(tmp_path, rising(lambda lat, lon: 1 * (lat < -70) + 9 * (lat < -80)), **GLOBE)
    belt = drawn(tmp_path, [[x, -60] for x in range(-180, 180, 30)], [[x, -80] for x in range(0, 360, 30)])
    assert change(tmp_path, belt) == pytest.approx((sine(80) - sine(70)) / (sine(80) - sine(60)))


def test_an_outline_across_the_date_line_with_corners_on_it(tmp_path):
    across = [170, 180, -180, -170]
    shape = outline_of(drawn(tmp_path, [[x, 0] for x in across] + [[x, 30] for x in across[::-1]]))
    assert shape.area == pytest.approx(20 * sine(30))


@pytest.mark.parametrize(("name", "million_km2"), [("Antarctica", 12.3), ("Russia", 17.0)])
def test_real_outlines_at_the_pole_and_the_date_line(data, tmp_path, name, million_km2):
    """Antarctica without its ice shelves."""
    countries = json.loads((data / "outlines/ne_110m_admin_0_countries.geojson").read_bytes())["features"]
    [country] = [each for each in countries if name in each["properties"].values()]
    (tmp_path / "country.json").write_text(json.dumps(country))
    area = np.radians(outline_of({"file": str(tmp_path / "country.json")}).area) * 6.371**2
    assert area == pytest.approx(million_km2, rel=0.01)


def rotated(x, y):
    """EURO-CORDEX, whose pole is at 39.25N, 162W."""
    pole, y, x = np.radians(39.25), np.radians(y), np.radians(x)
    north = np.arcsin(np.sin(pole) * np.sin(y) + np.cos(pole) * np.cos(y) * np.cos(x))
    east = np.arctan2(np.cos(y) * np.sin(x), np.sin(pole) * np.cos(y) * np.cos(x) - np.cos(pole) * np.sin(y))
    return np.degrees(north), 18 + np.degrees(east)


def stereographic(x, y):
    return 90 - 2 * np.degrees(np.arctan(np.radians(np.hypot(x, y)) / 2)), np.degrees(np.arctan2(y, x))


@pytest.mark.parametrize(
    ("projection", "has_positions", "lat", "lon"),
    [
        (rotated, True, [40, 60], [5, 25]),
        (rotated, False, [40, 60], [5, 25]),
        (stereographic, True, [72, 90], [0, 360]),
    ],
)
def test_projected_grids_without_corners(tmp_path, projection, has_positions, lat, lon):
    def projected(dataset, _):
        dataset = dataset.rename(lat="rlat", lon="rlon")
        north, east = projection(dataset.rlon, dataset.rlat)
        pole = {"grid_north_pole_latitude": 39.25, "grid_north_pole_longitude": -162}
        dataset["tas"] = (280 + (dataset.tas - 280) * sine(north)).assign_attrs(units="K", grid_mapping="pole")
        dataset["pole"] = ((), 0, pole if projection is rotated else {})
        return dataset.assign_coords(lat=north, lon=east) if has_positions else dataset

    pair(tmp_path, edit=projected, lat=np.arange(-20, 20.1, 0.8), lon=np.arange(-20, 20.1, 0.8))
    assert change(tmp_path, {"lat": lat, "lon": lon}) == pytest.approx(sine(np.array(lat)).sum(), abs=5e-4)
    with pytest.raises(InputError, match="covered by its grid"):
        runs(tmp_path, {"lat": [lat[0] - 15, lat[1]], "lon": lon})
