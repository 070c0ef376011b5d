"""One monthly series, written in each of the ways that climbrief reads, and read back as years."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.common.periods import WHOLE_YEAR
from climbrief.config.archive import Box
from climbrief.config.series import Observations, SeriesSource
from climbrief.ensemble.splicing import splice
from climbrief.sources.archive.ingest import read_archive
from climbrief.sources.archive.request import Request
from climbrief.sources.observations import read_record
from climbrief.sources.regional import read_series

BOX = {"lat": [40, 50], "lon": [0, 10]}
LAT, LON = [42.5, 47.5], [2.5, 7.5]


@dataclass
class Written:
    """`values` are by time stamp, and `attributes` and `encoding` those of the NetCDF variable."""

    values: pd.Series
    variable: str = "tas"
    attributes: dict = field(default_factory=lambda: {"units": "K"})
    encoding: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    format: str = "NETCDF4"

    def array(self):
        return xr.DataArray(
            self.values.to_numpy(), {"time": self.values.index}, name=self.variable, attrs=self.attributes
        )

    def save(self, array, path):
        array.to_netcdf(path, format=self.format, encoding={self.variable: self.encoding})
        return path

    def netcdf(self, folder):
        return self.save(self.array(), folder / "series.nc")

    def maps(self, path):
        return self.save(self.array().expand_dims(lat=LAT, lon=LON).transpose("time", ...), path)

    def table(self, folder):
        table = self.values.rename(f"value ({self.attributes['units']})").rename_axis("date")
        table.to_csv(folder / "table.csv")
        return folder / "table.csv"


def _record(path, written, season):
    return read_record(Observations(path=path, **written.settings), written.variable, season, Box(**BOX))


def _run(path, written, season):
    source = SeriesSource(series=path, labels={"scenario": "ssp245", "model": "M"}, **written.settings)
    return splice(read_series(source, written.variable), season)[0]


def _archive(folder, written, season):
    (folder / "archive").mkdir()
    written.maps(folder / f"archive/{written.variable}_Amon_M_ssp245_r1i1p1f1_gn.nc")
    return splice(read_archive(folder / "archive", Request(written.variable, BOX, **written.settings)), season)[0]


NETCDF_ROUTES = {
    "run in NetCDF": lambda folder, written, season: _run(written.netcdf(folder), written, season),
    "record in NetCDF": lambda folder, written, season: _record(written.netcdf(folder), written, season),
    "record of maps": lambda folder, written, season: _record(written.maps(folder / "maps.nc"), written, season),
    "archive": _archive,
}
ROUTES = NETCDF_ROUTES | {
    "run in a table": lambda folder, written, season: _run(written.table(folder), written, season),
    "record in a table": lambda folder, written, season: _record(written.table(folder), written, season),
}


def through(route, folder, written, season=WHOLE_YEAR):
    return ROUTES[route](folder, written, season)


def weather(variable="tas", seed=0, first=1981, last=2020):
    """A mid-latitude climate by month, in K or mm a day."""
    months, random = pd.date_range(f"{first}-01", f"{last}-12", freq="MS"), np.random.default_rng(seed)
    cycle = np.cos(np.pi * (months.month - 7) / 6)
    if variable == "pr":
        return pd.Series((2.5 - cycle) * random.gamma(25, 1 / 25, months.size), months)
    return pd.Series(283 + 8 * cycle + 0.03 * (months.year - 2000) + random.normal(0, 0.8, months.size), months)


def yearly(months, season=WHOLE_YEAR):
    """The independent answer: whole seasons, weighted by the length of their months."""
    months = months.dropna()[lambda each: each.index.month.isin(season)]
    year, days = (
        months.index.year + (months.index.month > season[-1]),
        pd.Series(months.index.days_in_month, months.index),
    )
    means = (months * days).groupby(year).sum() / days.groupby(year).sum()
    return means[months.groupby(year).size() == len(season)]


def assert_years(series, expected, tolerance=1e-9):
    assert series.excluded is None
    assert series.years.tolist() == expected.index.tolist()
    np.testing.assert_allclose(series.values, expected, rtol=tolerance)
