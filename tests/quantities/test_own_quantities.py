from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quantities.climates import FAR, HOT_DAYS, as_record, days, labelled, studied, warming
from quantities.test_variable_setting import study
from report.studies import made

from climbrief.config.series import Observations, SeriesSource
from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import assemble
from climbrief.ensemble.observations import is_absolute, observe
from climbrief.errors import InputError
from climbrief.layout import TEMPLATES
from climbrief.report.findings.outlook import AcrossScenarios
from climbrief.report.wording import environment, joined
from climbrief.sources.regional import read_series

HDD = {"name": "hdd_18", "label": "heating degree days", "units": "degree days", "minimum": 0}


def levels(tmp_path, variable, frequency, value, **source):
    """The yearly values that are read from a table of one constant value a step."""
    dates = pd.date_range("1995", "2016-12-31", freq=frequency)
    pd.DataFrame({"scenario": "ssp245", "model": "M", "date": dates, "value": value}).to_csv(
        tmp_path / "runs.csv", index=False
    )
    settings = Assembly(variable=variable)
    [run] = assemble(
        read_series(SeriesSource(series=tmp_path / "runs.csv", **source), settings.quantity.name), settings
    )
    return dict(zip(run.years, run.values + run.baseline, strict=True))


@pytest.mark.parametrize(
    ("variable", "frequency", "source", "usual", "leap"),
    [
        (HDD, "YS", {}, 2, 2),
        (HDD, "MS", {}, 24, 24),
        (HDD, "D", {}, 730, 732),
        (HDD, "MS", {"units": "degF days"}, 24 / 1.8, 24 / 1.8),
        (HDD | {"statistic": "mean"}, "MS", {}, 2, 2),
        ({"name": "snow", "units": "mm", "statistic": "total"}, "MS", {"units": "in"}, 609.6, 609.6),
        ({"name": "snow", "units": "mm", "statistic": "total"}, "MS", {"units": "mm/day"}, 730, 732),
        ({"name": "pr", "change": "difference"}, "MS", {"units": "mm/day"}, 730, 732),
        ({"name": "wet_bulb", "units": "degC"}, "MS", {"units": "degF"}, -50 / 3, -50 / 3),
    ],
)
def test_steps_make_a_year_in_the_quantitys_unit(tmp_path, variable, frequency, source, usual, leap):
    found = levels(tmp_path, variable, frequency, 2.0, **source)
    assert [found[2015], found[2016]] == pytest.approx([usual, leap])


@pytest.mark.parametrize(
    ("variable", "value", "source", "message", "remedy"),
    [
        (HOT_DAYS, 2, {}, "statistic: total", HOT_DAYS | {"statistic": "total"}),
        ("tx32", 2, {"units": "days"}, "statistic: total", {"name": "tx32", "statistic": "total"}),
        (HDD, -2, {}, "the minimum of heating degree days is 0", HDD | {"minimum": None}),
        (HDD, 2, {"units": "mm"}, "cannot be converted", HDD | {"units": "mm"}),
    ],
)
def test_doubt_is_refused_and_the_remedy_works(tmp_path, variable, value, source, message, remedy):
    with pytest.raises(InputError, match=message):
        levels(tmp_path, variable, "MS", value, **source)
    assert levels(tmp_path, remedy, "MS", value, **source)


@pytest.mark.parametrize(
    ("frequency", "variable", "settings", "expected"),
    [
        ("D", "tas", {"units": "degC"}, True),
        ("D", "tas", {"units": "degC", "absolute": False}, False),
        ("D", "tas", {"units": "degC", "relative_to": [1961, 1990]}, False),
        ("MS", "tas", {"units": "degC"}, False),
        ("MS", "tas", {"units": "degC", "absolute": True}, True),
        ("MS", "pr", {"units": "mm/day"}, True),
    ],
)
def test_which_records_are_absolute(tmp_path, frequency, variable, settings, expected):
    table = pd.DataFrame({"date": pd.date_range("1995", "2014-12-31", freq=frequency), "value": 2.0})
    table.to_csv(tmp_path / "station.csv", index=False)
    record = observe(Observations(path=tmp_path / "station.csv", **settings), Assembly(variable=variable))
    assert is_absolute(record, Assembly(variable=variable)) == expected
    assert (record.baseline is not None) == expected


def headline_row(found):
    return found.table("projections").set_index("scenario").loc[found.findings().answer.scenario]


def test_a_count_reads_from_what_to_what():
    runs = days(1, 13)
    found = studied(runs.isel(model=slice(12)), HOT_DAYS, record := as_record(runs), absolute=True, horizons=[FAR])
    row = headline_row(found)
    assert row.baseline_value == pytest.approx(record.sel(year=slice(1995, 2014)).mean())
    assert row.absolute_lower == pytest.approx(row.baseline_value + row.lower)
    page = found.pages()[0]
    today, then = f"from {row.baseline_value:.0f} days a year to", f"{row.absolute_median:.0f}"
    assert f"The number of days above 32 °C in the Delta is projected to rise {today} {then} by" in page
    assert f"year in 1995–2014 to {then} days (90% range {row.absolute_lower:.0f} to {row.absolute_upper:.0f})" in page
    assert f"emissions|{then} ({row.absolute_lower:.0f} to {row.absolute_upper:.0f})|12|" in page
    assert f"was {record.dropna('year').isel(year=slice(-10, None)).mean():.0f} days a year, against" in page
    assert "Extremes" not in page


def test_degree_days_in_us_units():
    runs = labelled(2600 - 250 * warming(rng := np.random.default_rng(0), 12), "hdd_18", "K days")
    runs += rng.normal(0, 80, runs.shape)
    found = studied(runs, HDD, as_record(runs), absolute=True, display_units="us", horizons=[FAR])
    row, page = headline_row(found), found.pages(found.study)[0]
    assert "The number of heating degree days in the Delta is projected to fall" in page
    assert f"from {round(1.8 * row.baseline_value, -2):,.0f} °F-days a year to" in page
    assert f"a change of about −{round(-1.8 * row['median'], -2):,.0f} °F-days" in page


def test_a_level_of_temperature_takes_the_32_that_a_change_does_not():
    runs = labelled(283.15 + warming(rng := np.random.default_rng(0), 12), "tas", "K")
    runs += rng.normal(0, 0.01, runs.shape)
    found = studied(runs, "tas", as_record(runs), absolute=True, display_units="us", horizons=[FAR])
    row = headline_row(found)
    assert (row.baseline_value, row.absolute_unit) == (pytest.approx(10, abs=0.05), "degC")
    assert f"from 50.0 °F to {1.8 * row.absolute_median + 32:.1f} °F" in found.pages(found.study)[0]


def test_no_level_is_quoted_from_anomalies():
    assert made("usual").table("projections")["baseline_value"].isna().all()


@pytest.mark.parametrize(("name", "unit"), [("hdd_18", "degC day"), ("gdd_50", "degF day")])
def test_the_base_of_degree_days_tells_their_scale(name, unit):
    assert study(variable=HDD | {"name": name}, display_units="us").quantity.unit == unit


def test_degree_days_of_no_known_scale_are_not_converted():
    with pytest.raises(InputError, match="'degC days' or 'degF days'"):
        study(variable=HDD | {"name": "hdd"}, display_units="us")
    assert study(variable=HDD | {"name": "hdd", "units": "degF days"}, display_units="us")


ENDS = st.lists(st.sampled_from([-3.0, -1.0, -0.01, 0.0, 0.01, 1.0, 3.0]), min_size=3, max_size=3).map(sorted)


usual_summary = cache(lambda: made("usual").summary())


@cache
def titles():
    """The headline and the fan chart's title, as functions of the findings."""
    jinja = environment(made("usual").findings().wording())
    jinja.filters["shortened"] = lambda text, _: text
    phrases = "".join((TEMPLATES / f"brief/0-{name}.md.j2").read_text() for name in ("answer", "phrases"))
    headline = jinja.from_string(phrases + "{{ title() }}", {"by_level": False})
    return headline, jinja.from_string(joined(TEMPLATES / "figures") + "{{ fan_title() }}")


@settings(max_examples=200)
@given(st.lists(ENDS, min_size=1, max_size=3))
def test_the_headline_and_the_figures_title_agree_on_the_direction(ranges):
    summary = usual_summary()
    rows = zip(summary.outlook.at(FAR), ranges, strict=False)
    far = AcrossScenarios.of(
        [row.model_copy(update=dict(zip(("lower", "median", "upper"), ends, strict=True))) for row, ends in rows]
    )
    own = far.ends[-1]
    direction = AcrossScenarios.of([own]).direction.replace("mixed", "none")
    answer = summary.answer.model_copy(update={"far": own, "direction": direction})
    context = dict(summary) | {"outlook": summary.outlook.model_copy(update={"far": far}), "answer": answer}
    headline, title = (" ".join(each.render(context).split()) for each in titles())
    claims = [
        [claim for claim in ("to rise", "to fall", "may rise or fall") if claim in text] for text in (headline, title)
    ]
    assert claims[1] in ([], claims[0])
    lower, median, upper = (round(printed, 1) for printed in (own.lower, own.median, own.upper))
    assert ("to rise" in claims[0]) == (median > 0 and lower >= 0)
    assert ("to fall" in claims[0]) == (median < 0 and upper <= 0)
    assert ("may rise or fall" in claims[0]) == (lower < 0 < upper)
    assert "to rise" not in claims[1] or far.medians[0] > 0
    assert "to fall" not in claims[1] or far.medians[1] < 0


@pytest.mark.parametrize("name", ["hot_days", "cdd"])
def test_a_quantity_that_shares_an_indexs_name_does_not_take_its_words(name):
    text = "".join(studied(days(0, 5), {"name": name}, horizons=[2050]).pages())
    assert name.replace("_", " ") in text
    assert not any(words in text for words in ("{}", "days over", "dry spell"))
