"""Which months a table's values are for, where its dates do not say."""

import numpy as np
import pandas as pd
import pytest
from sources.routes import assert_years, weather, yearly

from climbrief.common.periods import WHOLE_YEAR
from climbrief.config.series import Observations
from climbrief.errors import InputError
from climbrief.sources.observations import read_record

WINTER = (12, 1, 2)
MONTHS = weather()


@pytest.fixture
def load(tmp_path):
    def write_and_read(table, months=WHOLE_YEAR, title="", **settings):
        (tmp_path / "o.csv").write_text(title + table.to_csv(na_rep="-999.0"))
        return read_record(Observations(path=tmp_path / "o.csv", units="K", **settings), "tas", months, None)

    return write_and_read


def by_month(years):
    table = MONTHS.groupby([years.rename("year"), MONTHS.index.month]).first().unstack()
    return table.rename(columns=lambda month: pd.Timestamp(2000, month, 1).strftime("%b"))


def test_noaas_winters_are_dated_by_their_last_month_and_named_in_the_title(load):
    winters = yearly(MONTHS, WINTER)
    table, title = (
        winters.set_axis(100 * winters.index + 2).rename_axis("Date").rename("Value"),
        "# Ohio, December-February Average Temperature\n",
    )
    assert_years(load(table, WINTER, title), winters)
    with pytest.raises(InputError, match=r"one value a year, for the months \[12, 1, 2\]"):
        load(table, title=title)


def test_one_month_a_year_without_a_title_needs_its_season(load):
    julys = yearly(MONTHS, (7,))
    table = julys.set_axis(100 * julys.index + 7).rename_axis("Date").rename("Value")
    with pytest.raises(InputError, match=r"'season: \[7\]' or 'season: annual'"):
        load(table)
    assert_years(load(table, (7,), season=[7]), julys)
    assert_years(load(table, season="annual"), julys)


def test_columns_from_october_are_placed_only_in_a_water_year(load):
    table = by_month(MONTHS.index.year + (MONTHS.index.month > 9))
    table = table[np.roll(table.columns, 3)]
    with pytest.raises(InputError, match="call that column 'water year'"):
        load(table, WINTER)
    assert_years(load(table.rename_axis("water year"), WINTER), yearly(MONTHS, WINTER))


@pytest.mark.parametrize("shift", [0, -1], ids=["by its January", "by its December"])
def test_a_column_of_winters_is_dated_by_the_months_beside_it(load, shift):
    winters = yearly(MONTHS, WINTER)
    table = by_month(MONTHS.index.year).assign(DJF=winters.set_axis(winters.index + shift))
    assert_years(load(table, WINTER, column="DJF"), winters)
