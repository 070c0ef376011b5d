"""The table reader, on files as people save them."""

import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from climbrief.errors import InputError
from climbrief.sources.rules.missing import without_codes
from climbrief.sources.tabular import cells
from climbrief.sources.tabular.table import read

CLEAN = "year,value\n2000,1.5\n2001,-0.25\n2002,1234.5\n2003,4\n"
BODY = CLEAN.removeprefix("year,value\n")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": f"Température à 2 m\n{CLEAN}".encode("cp1252"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", "   "),
    "quoted decimal commas": 'year,value\n2000,"1,5"\n2001,"-0,25"\n2002,"1234,5"\n2003,4\n',
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": EUROPEAN.replace("1234,5", "1.234,5"),
    "thousands in years": CLEAN.replace("\n2", '\n"2,').replace("0,1", '0",1').replace("1,-", '1",-')
    .replace("2,1", '2",1').replace("3,4", '3",4'),
    "typeset minus": CLEAN.replace("-", "−"),
    "upper case": CLEAN.upper(),
    "aligned": "  year    value\n  ----    -----\n" + BODY.replace(",", "    "),
    "titles": f"Report 12, 2024\nDate,2024-05-01\nStation,12\n,\n{CLEAN}",
    "comments": f"# made in 2020, by hand\n{CLEAN}# end\n",
    "commented header": f"# a title\n# year value\n{BODY.replace(',', ' ')}",
    "excel's hint": f"sep=;\n{EUROPEAN}",
    "units row": f"year,value\nAD,mm\n{BODY}",
    "blank rows": CLEAN.replace("\n2001", "\n\n,\n2001") + ",\n,\n",
    "padded": CLEAN.replace("\n", ",,\n"),
    "header again": CLEAN.replace("2002", "year,value\n2002"),
    "footnotes": f"{CLEAN}Mean,309.9\n\nSource: a gauge\n",
    "reversed": "value,year\n1.5,2000\n-0.25,2001\n1234.5,2002\n4,2003\n",
}  # fmt: skip


@pytest.fixture
def table(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "record.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **options)

    return write_and_read


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_numbers(table, form):
    found = table(SAVED[form])
    assert found.moments(found.require("year")).tolist() == [2000, 2001, 2002, 2003]
    assert found.numbers(found.require("value")).tolist() == [1.5, -0.25, 1234.5, 4]


@given(
    st.lists(st.integers(-98_000, 98_000).map(lambda number: number / 1000), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("  ", "."), ("|", ".")]),
    st.sampled_from(["", "A title, with 1 comma\n\n"]),
)
def test_numbers_survive_any_dialect(tmp_path_factory, values, dialect, title):
    separator, mark = dialect
    rows = [f"{1990 + at}{separator}{f'{value:.4f}'.replace('.', mark)}" for at, value in enumerate(values)]
    path = tmp_path_factory.mktemp("dialect") / "record.txt"
    path.write_text("\n".join([f"{title}Year{separator}Value", *rows]))
    assert read(path).numbers("Value").tolist() == values


def test_a_table_without_a_header_keeps_its_first_row(table):
    assert table(BODY).numbers("column 2").tolist() == [1.5, -0.25, 1234.5, 4]


def test_rows_labelled_total_are_data_when_they_have_a_year(table):
    found = table("part,year,value\nice,2000,1\nice,2010,2\ntotal,2000,3\ntotal,2010,4\n")
    assert found.numbers("value").tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "spelling",
    [
        "2000-{m:02}", "2000-{m:02}-28", "2000/{m}/1", "2000{m:02}", "2000{m:02}15", "2000-{m:02}-01T00:00:00Z",
        "01/{m:02}/2000", "{m}/1/2000", "28.{m:02}.2000", "{m}/2000", "{name} 2000", "15-{name}-2000", "2000M{m:02}",
        "{start:.2f}", "{start:.4f}", "{middle:.3f}",
    ],
)  # fmt: skip
def test_dates_fall_in_their_month(table, spelling):
    dates = [
        spelling.format(
            m=m, name=f"{datetime.date(2000, m, 1):%b}", start=2000 + (m - 1) / 12, middle=2000 + (m - 0.5) / 12
        )
        for m in range(1, 13)
    ]
    moments = table("date,value\n" + "".join(f"{date},1.0\n" for date in dates)).moments("date")
    assert np.floor(12 * (moments - 2000)).tolist() == list(range(12))


@pytest.mark.parametrize("code", ["", "NA", "nan", "***", "#N/A", "-", "-99.9", "-999", "-9999.0", "99999", "1e20"])
def test_codes_for_no_value(table, code):
    values = table(f"year,value\n2000,1.5\n2001,{code}\n2002,2.5\n").numbers("value")
    np.testing.assert_array_equal(values, [1.5, np.nan, 2.5])


def test_nines_among_their_like_are_values():
    assert without_codes(np.array([850.0, 999.0, 1100.0])).tolist() == [850, 999, 1100]
    assert without_codes(np.array([-98.0, -99.0, 60.0])).tolist() == [-98, -99, 60]


def test_declared_codes(table):
    values = table("year,value\n2000,gap\n2001,-8.80\n2002,2.5\n", missing=["gap", "-8.8"]).numbers("value")
    np.testing.assert_array_equal(values, [np.nan, np.nan, 2.5])


def test_a_doubtful_comma_needs_a_setting(table):
    content = "year\tvalue\n2000\t7,133\n2001\t7,140\n"
    with pytest.raises(InputError, match=r"line 2: '7,133' .* decimals or for thousands. Set 'decimal'"):
        table(content).numbers("value")
    assert table(content, decimal=".").numbers("value").tolist() == [7133, 7140]
    assert table(content, decimal=",").numbers("value").tolist() == [7.133, 7.14]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-0.25", "about 3"), "line 3: 'about 3' under 'value' is not a number"),
        (CLEAN.replace("-0.25", '"0,25"'), "line 3: '0,25' under 'value' is not a number with '.'"),
        (CLEAN.replace("2000", "2OOO"), "line 2: '2OOO' under 'year' is not a year"),
        (CLEAN.replace("2003", "2003 (so far)"), "line 5: .* is not a year"),
        (CLEAN.replace(".", ","), "line 2: found 3 cells, and the table has 2 columns"),
        ("year a b\n2000 1 2\n2001 3\n2002 4 5\n", "line 3: found 2 cells"),
        ("year,value\n01/02/2000,1\n03/04/2000,2\n", "may have the day or the month first"),
        ("year,value\nJan-00,1\nFeb-00,2\n", "'Jan-00' under 'year' is not a year"),
        ("year,value,value\n2000,1,2\n", "two columns called 'value'"),
        ("year,valeu\n2000,1\n", "no column 'value'. Did you mean 'valeu'"),
        ("year,value\n", "holds no table"),
        (b"\xd0\xcf\x11\xe0\x00\x00\x01", "Save it as CSV or xlsx"),
        (b"PK\x03\x04 cut off", "damaged"),
    ],
)
def test_faults_name_the_line_and_the_cause(table, content, message):
    with pytest.raises(InputError, match=message):
        found = table(content)
        found.moments("year")
        found.numbers(found.require("value"))


def test_size_limit(tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as stream:
        stream.truncate(cells.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit for a table is 100 MB"):
        read(path)


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, scale in (("Gauge", 1), ("Satellite", 2)):
        page = book.create_sheet(title)
        for row in (["A title"], [], [None, "Date", "Value"]):
            page.append(row)
        for year in (2000, 2001, 2002):
            page.append([None, datetime.date(year, 7, 1), scale * 1.125])
        book.save(tmp_path / f"{title}.xlsx")

    one = read(tmp_path / "Gauge.xlsx")
    assert one.columns == ["Date", "Value"]
    assert one.moments("Date").astype(int).tolist() == [2000, 2001, 2002]
    assert one.numbers("Value").tolist() == [1.125] * 3
    with pytest.raises(InputError, match="several sheets: Gauge, Satellite"):
        read(tmp_path / "Satellite.xlsx")
    assert read(tmp_path / "Satellite.xlsx", sheet="satellite").numbers("Value").tolist() == [2.25] * 3
