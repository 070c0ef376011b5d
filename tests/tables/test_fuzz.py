"""Any table, written any way, gives its own values or an InputError."""

import contextlib
import random

import numpy as np
import pytest

from climbrief.config.series import Observations
from climbrief.errors import InputError
from climbrief.sources.observations import read_record
from climbrief.sources.tabular.table import read

SEEDS = range(600)
TIMES = ["{}", "{}.0", "{}-07", "{}07", "{}-07-01", "15/07/{}", "{}0701"]
TITLES = ["Station 12", "# made in 2020, by hand", "Annual means, 1950 to 2020", "", "Source: a gauge"]


def written(draw):
    """The text of a table, its years, and its values by column."""
    years = list(range(first := draw.randint(1850, 2000), first + draw.randint(6, 30)))
    decimals, size, gaps = draw.randint(1, 4), draw.choice([1, 9, 90]), draw.choice([0, 0, 0.03, 0.3])
    lowest = draw.choice([-size, 0, size / 2])
    values = {
        name: [np.nan if draw.random() < gaps else round(draw.uniform(lowest, size), decimals) for _ in years]
        for name in ["value", "b", "Other", "x4", "e", "f"][: draw.randint(1, 6)]
    }
    separator = draw.choice([",", ";", "\t", "|", ", ", " ", "<", ">", "^"])
    mark = "." if "," in separator else draw.choice("..,")
    absent, form = draw.choice(["", "", "NA", "---", "-999"]), draw.choice([f"{{:.{decimals}f}}", "{}", "{:g}"])
    time = draw.choice(TIMES).replace(".", mark)
    rows = [["year", *values]]
    for year, *cells in zip(years, *values.values(), strict=True):
        rows += [[time.format(year), *(absent if np.isnan(x) else form.format(x).replace(".", mark) for x in cells)]]
    if separator in "<>^":
        width = draw.randint(11, 14)
        lines = ["".join(f"{cell:{separator}{width}}" for cell in row) for row in rows]
    else:
        quote = draw.choice(["{}", "{}", '"{}"'])
        lines = [separator.join(map(quote.format, row)) for row in rows]
    if draw.random() < 0.5:
        lines = [line.rstrip() for line in lines]
    if draw.random() < 0.2:
        lines.insert(draw.randint(2, len(lines)), draw.choice(["", lines[0], "# checked"]))
    lines = [*draw.sample(TITLES, draw.randint(0, 2)), *lines, *draw.choice([[""], [""], [], ["", "Source: us", ""]])]
    return draw.choice(["\n", "\r\n", "\r"]).join(lines), years, values


def test_a_table_gives_its_own_values_or_is_refused(tmp_path):
    path, refused = tmp_path / "table.txt", 0
    for seed in SEEDS:
        draw = random.Random(seed)
        content, years, values = written(draw)
        path.write_bytes(content.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"])))
        try:
            table = read(path)
            found = table.moments(table.require("year")), {name: table.numbers(table.require(name)) for name in values}
        except InputError:
            refused += 1
            continue
        np.testing.assert_equal((np.floor(found[0]).tolist(), found[1]), (years, values), f"seed {seed}:\n{content}")
    assert refused < 0.1 * len(SEEDS)


@pytest.mark.filterwarnings("error")
def test_damage_raises_nothing_but_an_input_error(tmp_path):
    path = tmp_path / "table.txt"
    for seed in SEEDS[::2]:
        draw = random.Random(seed)
        content = written(draw)[0]
        for _ in range(draw.randint(1, 4)):
            at = draw.randrange(draw.choice([40, len(content) + 1]))
            piece = draw.choice(
                ['"', "\n", ",", " ", "\t", "#", "year", "month", "day", "1e999", "²", "99999", "-", ""]
            )
            content = content[:at] + piece + content[at + draw.choice([0, 1, 5, 30, 9999]) :]
        path.write_text(content)
        with contextlib.suppress(InputError):
            read_record(Observations(path=path, column=draw.choice([None, "value"])), "index", tuple(range(1, 13)))
