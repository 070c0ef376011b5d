"""Aligned columns, headings, dates and providers' layouts, through to a record's years. Every remedy is followed."""

import calendar
import datetime
import re

import numpy as np
import openpyxl
import pytest
import yaml

from climbrief.config.series import Observations
from climbrief.errors import InputError
from climbrief.sources.observations import read_record

YEARS = range(2000, 2012)
NAMES = [name.lower() for name in calendar.month_abbr[1:]]
ANNUAL, JJA, DJF = tuple(range(1, 13)), (6, 7, 8), (12, 1, 2)


def level(year):
    return 10 + (year - 2000) / 4


def text(*lines):
    return "".join(f"{line}\n" for part in lines for line in ([part] if isinstance(part, str) else part))


@pytest.fixture
def record(tmp_path):
    def write_and_read(content, name="record.txt", of="tas", months=ANNUAL, **settings):
        if content is not None:
            (tmp_path / name).write_text(content)
        return read_record(Observations(path=tmp_path / name, **settings), of, months)

    return write_and_read


def assert_levels(found, years=YEARS, scale=1, offset=273.15):
    assert found.years.tolist() == list(years)
    np.testing.assert_allclose(found.values, [scale * level(year) + offset for year in years], rtol=1e-9)


def met_office(subject, align=">", trim=str.rstrip):
    """In August of the last year, and without March 2003."""

    def row(first, cells):
        return trim(f"{first} " + "".join(f"{cell:{align}8}" for cell in cells))

    def cells(year):
        months = ["" if (year, m) == (2003, 3) or (year, m) > (2011, 7) else f"{level(year):.2f}" for m in ANNUAL]
        return [*months, "---" if year == 2000 else "4.40", "8.3", *([f"{level(year)}", "9", "9.5"] * (year < 2011))]

    titles = ["Areal values from HadUK-Grid 1km gridded climate data", f"Monthly, seasonal and {subject} for Wales"]
    header = row("year", [*NAMES, "win", "spr", "sum", "aut", "ann"])
    return text(titles, "Last updated 03-Aug-2011 09:28", header, (row(year, cells(year)) for year in YEARS))


@pytest.mark.parametrize("trim", [str.rstrip, lambda line: line.ljust(141)])
@pytest.mark.parametrize("align", "<>")
def test_seasons_do_not_slide_into_blank_months(record, align, trim):
    content = met_office("annual mean air temperature", align, trim)
    assert_levels(record(content, months=JJA), YEARS[:-1])
    assert_levels(record(content), [year for year in YEARS[:-1] if year != 2003])
    assert_levels(record(content, months=JJA, column="sum"), YEARS[:-1])


@pytest.mark.parametrize(("separator", "cause"), [(" ", "which are blank"), (",", "may have slid")])
def test_blanks_that_were_closed_up_are_refused(record, separator, cause):
    with pytest.raises(InputError, match=cause):
        record(re.sub(" +", separator, met_office("annual mean air temperature")), months=JJA)


def test_columns_that_take_turns_are_not_merged(record):
    rows = [f"{year} {level(year):{6 if year < 2005 else 13}.2f}" for year in YEARS]
    assert_levels(record(text("year  early   late", rows), column="late", units="degC"), range(2005, 2012))
    with pytest.raises(InputError, match="Write NA"):
        record(text(rows), units="degC")


def test_met_office_rain(record):
    found = record(met_office("annual total precipitation amount", ">"), of="pr", months=JJA)
    assert_levels(found, YEARS[:-1], scale=3 / 92 / 86400, offset=0)


def test_met_office_station(record):
    head = [
        "Somewhere",
        "Location 1E 2N, Lat 51.4 Lon -0.4, 25m amsl",
        "   yyyy  mm   tmax    tmin      af    rain     sun",
    ]
    rows = [
        f"   {y}  {m:2}  {level(y):5.2f}{'*' if m == 2 else ' '}    3.3     ---   {level(y):5.2f}    50.1#"
        + "  Provisional" * (y == 2011)
        for y in YEARS
        for m in ANNUAL
    ]
    content = text(head, "              degC    degC    days      mm   hours", rows, "Site closed")
    assert_levels(record(content, of="tasmax"))
    assert_levels(record(content, of="pr", months=JJA), scale=3 / 92 / 86400, offset=0)


@pytest.mark.parametrize("header", [["Year", *NAMES, "Annual"], [*NAMES, "YEAR"]])
def test_central_england(record, header):
    rows = (f" {y}" + "".join(f"{-99.9 if (y, m) > (2011, 5) else level(y):7.2f}" for m in range(13)) for y in YEARS)
    found = record(text("Mean Central England Temperature (Degrees C)", "1659-1973 Manley", "  ".join(header), rows))
    assert_levels(found, YEARS[:-1])
    assert found.model == "HadCET"


def dwd(heading, label):
    header = f"Jahr;{heading};Brandenburg/Berlin;Brandenburg;Baden-Wuerttemberg;Bayern;Deutschland;"
    rows = (f"{year};{label};" + "     7.55;" * 4 + f"{level(year):9.2f};" for year in YEARS)
    return text("Zeitreihen fuer Gebietsmittel, erstellt am: 20120102", header, rows)


@pytest.mark.parametrize(
    ("heading", "label", "months"),
    [("Jahr", "year", ANNUAL), ("summer", "summer", JJA), ("winter", "winter", DJF), ("Monat", "07", (7,))],
)
def test_dwd(record, heading, label, months):
    name = f"regional_averages_tm_{label}.txt"
    assert_levels(record(dwd(heading, label), name, months=months, column="Deutschland"))
    with pytest.raises(InputError, match="season"):
        record(None, name, months=(3, 4, 5), column="Deutschland")
    with pytest.raises(InputError, match="does not state its unit"):
        record(dwd(heading, label), months=months, column="Deutschland")


def test_dwd_months_pasted_together(record):
    months = "".join(dwd("Monat", f"{month:02}") for month in ANNUAL)
    assert_levels(record(months, column="Deutschland", units="degC"))


@pytest.mark.parametrize(
    ("name", "months"), [("Jun-Aug", JJA), ("July", (7,)), ("ONDJ", (10, 11, 12, 1)), ("win", DJF)]
)
def test_a_column_is_for_the_season_that_it_is_named_for(record, name, months):
    assert_levels(record(text(f"year,{name}", ROWS), months=months, units="degC"))
    with pytest.raises(InputError, match="season"):
        record(None, units="degC")


def test_a_named_season_is_not_overruled_unless_its_months_are_in_doubt(record):
    with pytest.raises(InputError, match="says 'summer'"):
        record(dwd("summer", "summer"), months=DJF, season="DJF", column="Deutschland", units="degC")
    rows = [f"{year},{level(year)}" for year in YEARS]
    with pytest.raises(InputError, match="says 'tas_JJA'"):
        record(text("year,tas_JJA", rows), months=DJF, season="DJF", units="degC")
    assert_levels(record(text("year,summer", rows), months=DJF, season="DJF", units="degC"))
    assert_levels(record(text("year,sum", rows), units="degC"))
    assert_levels(record(text("year,Fall River", rows), units="degC"))


def berkeley(title, shift=0):
    rows = (f"  {y}  {m:4}   {level(y) + shift:6.3f}  0.1" + "    NaN    NaN" * 4 for y in YEARS for m in ANNUAL)
    return text(f"% {title}", "% Year, Month," + ",".join(["  Anomaly, Unc."] * 5), " ", rows)


def test_berkeley_months(record):
    both = berkeley("Sea Ice Temperature Inferred from Air Temperatures") + berkeley("Inferred from Water", shift=1)
    assert_levels(record(both))
    assert_levels(record(both, column="water"), offset=274.15)
    highs = berkeley("Land-Surface TMAX based on the Complete Berkeley Dataset, from the Jan 1951-Dec 1980 average")
    assert record(highs, of="tasmax").relative_to == (1951, 1980)
    with pytest.raises(InputError, match="record of tasmax"):
        record(highs)


def test_gistemp_in_hundredths(record):
    header = f"Year {' '.join(NAMES)} J-D D-N DJF MAM JJA SON Year"
    rows = (f"{year} " + f"{100 * (level(year) - 10):.0f} " * 18 + str(year) for year in YEARS)
    assert_levels(record(text("Land-Ocean Temperature Index in 0.01 degrees Celsius", header, rows)), offset=263.15)


def climdiv(places, element="02", form=str):
    """The last place has the levels, in degrees Fahrenheit."""
    rows = (
        (f"{place}{element}{y}", level(y) * 1.8 + 32 if place == places[-1] else 40) for place in places for y in YEARS
    )
    return text(form(code) + f"{value:7.2f}" * 12 for code, value in rows)


@pytest.mark.parametrize("form", [str, lambda code: code.lstrip("0")])
@pytest.mark.parametrize(("element", "variable"), [("02", "tas"), ("27", "tasmax"), ("28", "tasmin")])
@pytest.mark.parametrize(
    ("places", "area", "division"),
    [(["0010", "1080", "0300"], 30, 0), (["0304", "3010", "3004"], 30, 4), (["03004", "30041", "30004"], 30, 4)],
)
def test_climate_divisions_under_any_name(record, places, area, division, element, variable, form):
    assert_levels(record(climdiv(places, element, form), of=variable, select={"area": area, "division": division}))


def test_codes_that_fit_states_and_divisions_need_the_files_name(record):
    content = climdiv(["1010", "1110"])
    with pytest.raises(InputError, match="under its own name"):
        record(content, select={"area": 11})
    assert_levels(record(content, "climdiv-tmpcdv-v1.0.0-20250905", select={"area": 11}))
    assert_levels(record(content, "climdiv-tmpcst-v1.0.0-20250905", select={"area": 111}))


def test_psmsl_flags(record):
    flags = {2003: "001", 2005: "010", 2007: "011", 2011: "1"}
    annual = text(f" {y}; {7000 + 40 * level(y):.0f};{'NY'[y == 2010]};{flags.get(y, '000')}" for y in YEARS)
    sound = [year for year in YEARS if year not in (2003, 2007, 2011)]
    assert_levels(record(annual, of="sea_level"), sound[:-1], scale=0.04, offset=7)
    for last_year in (2010, 2011):
        assert record(annual, of="sea_level", last_year=last_year).years[-1] == (2010 if last_year == 2010 else 2009)
    monthly = text(
        f"  {y + (m - 0.5) / 12:.4f}; {7000 + 40 * level(y):.0f}; 0;{flags.get(y, '000') if m == 5 else '000'}"
        for y in YEARS
        for m in ANNUAL
    )
    found = record(monthly, of="sea_level")
    assert_levels(found, sound, scale=0.04, offset=7)
    assert "left out 2003-05, 2007-05, 2011-05, because the provider flags it as suspect" in found.remarks


@pytest.mark.parametrize("name", ["days", "day", "months", "Days (count)"])
@pytest.mark.parametrize("clock", ["year", "date", "year,month"])
def test_values_called_days(record, clock, name):
    times = {"year": ["{y}"], "date": ["{y}-07-01"], "year,month": [f"{{y}},{month}" for month in ANNUAL]}[clock]
    rows = [f"{time.format(y=y)},{y - 1999}" for y in YEARS for time in times]
    for found in (
        record(text(f"{clock},{name}", rows), of="hot_days"),
        record(text(f"{clock},{name},n", (f"{row},5" for row in rows)), of="hot_days", column=name),
    ):
        np.testing.assert_allclose(found.values, range(1, 13))


def serial(day):
    return (day - datetime.date(1899, 12, 30)).days


def by_month(spell):
    return text("date,value", (f"{spell(datetime.date(y, m, 1))},{level(y)}" for y in YEARS for m in ANNUAL))


@pytest.mark.parametrize(
    "spell",
    [
        "{:%Y%m}".format, "{:%Y%m}.0".format, "{:%Y%m%d}.5".format, "{:%Y%m%d}12".format, "{:%Y.%m}".format,
        lambda day: f"{int(f'{day:%Y%m%d}'):.18e}", lambda day: f"{day.year + (day.month - 1) / 12:.6e}", serial,
        lambda day: f"{day:%Y-%m}" if day.year < 2005 else f"{day.month}/1/{day.year} 0:00",
    ],
)  # fmt: skip
def test_dates_as_numbers(record, spell):
    assert_levels(record(by_month(spell), units="degC"))


@pytest.mark.parametrize(
    ("spell", "cause"),
    [
        ("{:%b-%y}".format, "lacks the century"),
        ("{:%d/%m/%y}".format, "lacks the century"),
        (lambda day: serial(day) - 1462, "from 1900, 1904"),
        (lambda day: f"{int(f'{day:%Y%m%d}'):.2E}", "not a year or a date"),
    ],
)
def test_dates_that_a_spreadsheet_left_in_doubt(record, spell, cause):
    with pytest.raises(InputError, match=cause):
        record(by_month(spell), units="degC")


def test_workbooks_with_either_epoch_and_with_percentages(record, tmp_path):
    book = openpyxl.Workbook()
    book.epoch = datetime.datetime(1904, 1, 1)
    book.active.append(["Date", "Mean\ntemperature (°C)"])
    for year in YEARS:
        book.active.append([datetime.date(year, 7, 1), level(year)])
    book.save(tmp_path / "book.xlsx")
    assert_levels(record(None, "book.xlsx"))
    for cell in book.active["B"]:
        cell.number_format = "0.0%"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="'1000%'"):
        record(None, "book.xlsx")


ROWS = [f"{year},{level(year):.2f}" for year in YEARS]
MONTHLY = [(year, month) for year in YEARS for month in ANNUAL]


@pytest.mark.parametrize(
    "content",
    [
        text('year,"Mean\ntemperature"', ROWS),
        text('"Calendar\r\nyear",value', ROWS),
        text("year,value,note", f'{ROWS[0]},"moved\nin May, by 2 km"', ROWS[1:]),
        text("year,value,note", (f'{row},"' for row in ROWS)),
        text("year,value,year", (f"{row},{row[:4]}" for row in ROWS)),
        text("year,value,value,unc,unc", (f"{row},ok,0.1,0.2" for row in ROWS)),
        text("Year    Mean temperature", (row.replace(",", "    ") for row in ROWS)),
        text("year  value  flag", "       degC", (row.replace(",", "  ") for row in ROWS)),
        text("year,month,days,temp", (f"{y},{m},{calendar.monthrange(y, m)[1]},{level(y)}" for y, m in MONTHLY)),
        text("year,value", "AD,degC", ROWS[:5], "year,value", "AD,degC", ROWS[5:]),
        text("anne\u0301e,value", ROWS),
        text("0,1", ROWS),
        text(f"{row},model" for row in ROWS),
        text("year,anomaly,days", (f"{row},365" for row in ROWS)),
        text("year,value", ROWS).rstrip(),
    ],
)
def test_headers(record, content):
    assert_levels(record(content, units="degC"))


def test_a_table_cut_inside_its_last_row(record):
    whole = text("site,year,value", (f"Leith,{row}" for row in ROWS))
    for lost in range(2, len("Leith,2011,12.75") + 1):
        with pytest.raises(InputError, match="cut off in line 13"):
            record(whole[:-lost], units="degC")


DAYS = [datetime.date(2000, 1, 1) + datetime.timedelta(day) for day in range(4383)]
REMEDIED = {
    "months across": text("# t2m", (f"{year}" + f" {level(year)}" * 12 for year in YEARS)),
    "months across, and the year": text(f"{year}" + f" {level(year)}" * 12 + " 5" for year in YEARS),
    "months down": text(f"{year} {month} {level(year)}" for year, month in MONTHLY),
    "days down": text(f"{day:%Y,%m,%d},{level(day.year)}" for day in DAYS),
    "dates": text(f"Leith;{year}-{month:02};{level(year)};0.1" for year, month in MONTHLY),
    "twice": text("year,value,value", (f"{row},3" for row in ROWS)),
    "twice, with awkward names": text('year,"a: b",no,no', (f"{row},3,4" for row in ROWS)),
    "years twice": text("year,value,year", (f"{row},1990" for row in ROWS)),
    "several": text("year,Land (air),Sea", (f"{row},3" for row in ROWS)),
    "sites": text("site,year,value", (f"Leith,{row}" for row in ROWS), (f"Oban,{year},3" for year in YEARS)),
    "another variable": text("year,sst", ROWS),
}


@pytest.mark.parametrize("case", REMEDIED)
def test_following_the_settings_in_a_message_gives_the_right_values(record, case):
    settings, found = {}, None
    for _ in range(4):
        try:
            found = record(REMEDIED[case], **settings)
        except InputError as fault:
            settings |= yaml.safe_load(re.search(r"(?:as in|add) '(\w+: .*)'\.$", str(fault))[1])
    assert settings.keys() > {"units"}
    assert_levels(found)


def test_january_cannot_be_chosen_for_the_year(record):
    with pytest.raises(InputError, match="headings"):
        record(REMEDIED["months across"], column="column 2", units="degC")


PLAIN = text("year,value", ROWS)
# The words of a remedy, a file that calls for it, and the file and settings of one who does as it says.
FOLLOWED = [
    ("Write NA in each blank cell", text("year a value", "1999 1", ROWS).replace(",", " 1 "), ("1999 1", "1999 1 NA")),
    ("end that line with a line break", PLAIN + "2012,13", ("2012,13", "2012,13\n")),
    (
        "put text with spaces or commas in quotes",
        PLAIN.replace("value", "value,note") + "2012,13,a,b\n",
        ("a,b", '"a,b"'),
    ),
    ("Give each column a heading", PLAIN + "2012,13,a\n", ("value", "value,note")),
    ("list it under 'missing'", PLAIN + "2012,gap\n", {"missing": "gap"}),
    ("Write it as 2000,", PLAIN.replace("2003", "2OO3"), ("2OO3", "2003")),
    ("name it with 'time'", PLAIN.replace("year,value\n", "when,value\n1500,NA\n"), {"time": "when"}),
    ("Rename one in the file", REMEDIED["twice"], ("value,value", "value,other")),
    (
        "Set 'decimal' to ','",
        text("year\tvalue", (f"{y}\t{level(y):.3f}" for y in YEARS)).replace(".", ","),
        {"decimal": ","},
    ),
]


@pytest.mark.parametrize(("remedy", "content", "change"), FOLLOWED, ids=[case[0] for case in FOLLOWED])
def test_following_the_words_of_a_message_gives_the_right_values(record, remedy, content, change):
    with pytest.raises(InputError, match=remedy):
        record(content, units="degC")
    settings, content = (change, content) if isinstance(change, dict) else ({}, content.replace(*change))
    assert_levels(record(content, units="degC", last_year=2011, **settings))


def test_headings_must_match_the_columns(record):
    with pytest.raises(InputError, match=r"3 names, and 'record\.txt' has 2 columns"):
        record(PLAIN, headings=["year", "month", "value"])
    assert_levels(record(text("a,b", ROWS), headings=["year", "temp (degC)"]))
