"""Published files, against plain readings of each with pandas and xarray."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climbrief.config.series import Observations, SeriesSource
from climbrief.config.study import Measurement
from climbrief.ensemble.observations import observe
from climbrief.errors import InputError
from climbrief.sources.regional import read_series

HADCRUT = "observations/HadCRUT.5.0.2.0.analysis.summary_series.global.annual.csv"
CLIMDIV = "observations/climdiv-tmpcst-v1.0.0-20250905"
CRU = "cmip6-western-north-america/ts.cru.mean.WNA.csv"
GLOBAL = "cmip6-global/IPCC_annual_global_tas.nc"


def runs(data, pattern, variable, **settings):
    segments = read_series(SeriesSource(series=sorted(data.glob(pattern)), **settings), variable)
    return {(each.variable, each.scenario, each.model, each.member): each for each in segments if not each.excluded}


def test_global_series(data):
    found = runs(data, GLOBAL, "tas", model="source", select={"mip_era": "CMIP6"})
    file = xr.load_dataset(data / GLOBAL).tas
    assert len(found) == 156
    for run in file.where(file.mip_era == "CMIP6", drop=True).transpose("simulation", "time"):
        segment, run = found["tas", run.experiment.item(), run.source.item(), run.member.item()], run.dropna("time")
        assert segment.steps.tolist() == run.time.dt.year.values.tolist()
        np.testing.assert_allclose(segment.values, run + 273.15)


def test_monthly_members(data):
    settings = {"file_name": "*_{model}_{scenario}_gmst.nc", "rename": {"CanESM5-p?": "CanESM5"}}
    found = runs(data, "cmip6-global-members/*/CCCma*", "tas", **settings)
    assert {key[2] for key in found} == {"CanESM5", "CanESM5-CanOE"}
    file = xr.load_dataset(data / "cmip6-global-members/ssp245/CCCma_CanESM5-p2_ssp245_gmst.nc").tas
    segment = found["tas", "ssp245", "CanESM5", "r3i1p2f1"]
    assert segment.steps.tolist() == list(range(2015 * 12, 2101 * 12))
    np.testing.assert_array_equal(segment.values, file.sel(realisation="r3i1p2f1"))


@pytest.mark.parametrize(("variable", "units", "scale"), [("tas", None, 1), ("pr", "mm/day", 86400)])
def test_pacific_northwest(data, variable, units, scale):
    name = f"cmip5-pacific-northwest/cmip5_{variable}_pnw_mon.nc"
    found, file = runs(data, name, variable, units=units), xr.load_dataset(data / name)[variable]
    assert len(found) == file.notnull().any("time").sum()
    run = file.sel(scen="rcp45", model="CanESM2", run="run3").dropna("time")
    assert found[variable, "rcp45", "CanESM2", "run3"].steps.tolist() == run.time.dt.year.values.tolist()
    np.testing.assert_allclose(found[variable, "rcp45", "CanESM2", "run3"].values * scale, run, rtol=1e-6)


def test_wide_tables(data):
    name = "cmip6-western-north-america/ensmean.WNA.Tave_ann.csv"
    found, table = runs(data, name, "tas", units="degC"), pd.read_csv(data / name)
    assert len(found) == 13 * 5
    np.testing.assert_allclose(
        found["tas", "ssp370", "MIROC6", "r1"].values - 273.15, table.MIROC6[table.scenario == "ssp370"]
    )


def test_new_york(data):
    name = "cmip6-new-york/ds_CMIP6_NY.nc"
    found, file = runs(data, name, "sea_level", units="cm"), xr.load_dataset(data / name)
    for term in ("zos", "zostoga"):
        assert sum(key[0] == term for key in found) == file[term].notnull().any("time").sum()
        run = file[term].sel(scenario="ssp585", model="MIROC6").dropna("time")
        assert found[term, "ssp585", "MIROC6", "r1"].steps.tolist() == run.time.astype(int).values.tolist()
        np.testing.assert_allclose(found[term, "ssp585", "MIROC6", "r1"].values, run / 100)
    for units, message in (("m", "cannot be dynamic sea level"), ("degC", "cannot be converted to m")):
        with pytest.raises(InputError, match=message):
            runs(data, name, "sea_level", units=units)


def test_zostoga_needs_its_file_names(data):
    pattern = "cmip6-zostoga/*ACCESS-CM2*"
    found = runs(data, pattern, "sea_level", file_name="zostoga_{model}_{member}_{scenario}.mergetime.nc")
    spans = {key[1]: tuple(each.steps[[0, -1]]) for key, each in found.items()}
    assert spans.items() >= {"piControl": (950, 1449), "historical": (1850, 2014), "ssp126": (1850, 2300)}.items()
    with pytest.raises(InputError, match="has two values for 2015"):
        runs(data, pattern, "sea_level")


def by_length(months):
    """Annual means of a table with a row for each year and twelve columns."""
    days = [[pd.Period(year=year, month=m, freq="M").days_in_month for m in range(1, 13)] for year in months.index]
    return ((months * np.array(days)).sum(axis=1, skipna=False) / np.sum(days, axis=1)).dropna()


def gistemp(path):
    return pd.read_csv(path, skiprows=1, index_col=0, na_values="***")["J-D"].dropna()


def northwest(path):
    table = pd.read_fwf(path, widths=[3, 3, 4] + [7] * 12, header=None, index_col=2, na_values=[-99.9])
    return by_length(table[table[0] == 108].iloc[:, 2:]) / 1.8


def gauge(path):
    table = pd.read_csv(path, sep=";", header=None, index_col=0, na_values=[-99999])
    return table[1][table[2] != "Y"].dropna() / 1000


def monthly_gauge(path):
    levels = pd.read_csv(path, sep=";", header=None, na_values=[-99999])[1].to_numpy().reshape(-1, 12)
    return by_length(pd.DataFrame(levels, 1856 + np.arange(len(levels)))) / 1000


def nasa(path):
    table = pd.read_csv(path, sep=r"\s+", comment="H", header=None, na_values=[99900])
    return table[8].groupby(table[2].astype(int)).mean().loc[1993:2023] / 1000


def noaa(path):
    table = pd.read_csv(path, comment="#", index_col=0).mean(axis=1)
    return table.groupby(table.index.astype(int)).mean().loc[1993:2019] / 1000


def cru_warmth(path):
    return by_length(pd.read_csv(path, index_col=0).filter(regex=r"Tave\d"))


def cru_rain(path):
    totals = pd.read_csv(path, index_col=0).filter(regex=r"PPT\d").sum(axis=1, skipna=False).dropna()
    rates = totals / (365 + (totals.index % 4 == 0))
    return 100 * rates / rates.loc[1995:2014].mean()


def inside_the_ensemble(path):
    file = xr.load_dataset(path).tas
    return file.where(file.source == "HadCRUT5", drop=True).squeeze().to_series().set_axis(range(1850, 2101)).loc[:2025]


RECORDS = [
    # GISTEMP's own annual means are rounded, and altimetry's cycles do not keep to months.
    ("observations/GLB.Ts+dSST.csv", "tas", {}, gistemp, 0.012),
    (HADCRUT, "tas", {}, lambda path: pd.read_csv(path, index_col=0).iloc[:-1, 0], 1e-9),
    (
        HADCRUT.replace("global.annual", "northern_hemisphere.monthly"), "tas", {},
        lambda path: by_length(pd.read_csv(path).pivot(index="Year", columns="Month", values="Anomaly (deg C)")), 1e-9,
    ),
    (
        "observations/Land_and_Ocean_summary_2022_10_18.txt", "tas", {},
        lambda path: pd.read_csv(path, sep=r"\s+", comment="%", header=None, index_col=0, encoding="cp1252")[1], 1e-9,
    ),
    (CLIMDIV, "tas", {"select": {"area": 108}}, northwest, 1e-9),
    ("observations/psmsl-annual/12.rlrdata", "sea_level", {}, gauge, 1e-9),
    ("observations/psmsl-monthly/12.rlrdata", "sea_level", {}, monthly_gauge, 1e-9),
    ("observations/GMSL_TPJAOS_5.1.txt", "sea_level", {}, nasa, 0.0005),
    ("observations/slr_sla_na_free_txj1j2.csv", "sea_level", {}, noaa, 0.003),
    (CRU, "tas", {"units": "degC", "column": "Tave"}, cru_warmth, 1e-9),
    (CRU, "pr", {"units": "mm", "column": "PPT"}, cru_rain, 1e-9),
    (GLOBAL, "tas", {"select": {"source": "HadCRUT5"}}, inside_the_ensemble, 1e-9),
]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "variable", "settings", "reference", "tolerance"), RECORDS, ids=[row[0] for row in RECORDS]
)
def test_records(data, name, variable, settings, reference, tolerance):
    record = observe(Observations(path=data / name, **settings), Measurement(variable=variable))
    expected = reference(data / name)
    assert record.years.tolist() == expected.index.tolist()
    np.testing.assert_allclose(record.values, expected - expected.loc[1995:2014].mean(), atol=tolerance)
    assert record.labels.get("instrument") == (
        None if variable != "sea_level" else "tide_gauge" if "psmsl" in name else "altimetry"
    )


@pytest.mark.parametrize(
    ("name", "quantity", "message"),
    [
        (HADCRUT, {"variable": "tas", "season": "JJA"}, "has one value a year"),
        ("observations/psmsl-annual/12.rlrdata", {"variable": "tas"}, "record of sea_level, and the study is of tas"),
        (CRU, {"variable": "tas"}, "does not state its unit"),
        (GLOBAL, {"variable": "tas"}, "holds 296 series"),
    ],
)
def test_refusals(data, name, quantity, message):
    with pytest.raises(InputError, match=message):
        observe(Observations(path=data / name), Measurement(**quantity))
