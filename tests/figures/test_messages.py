"""Each title states what its results show, and the marks stand where the numbers say."""

from functools import cache

import numpy as np
import pytest
from matplotlib.lines import Line2D
from matplotlib.text import Text
from report.studies import SYNTHETIC, made

from climbrief.config.study import Study
from climbrief.facts.scenarios import scenario


@cache
def drawn(name):
    return made(name).charts()


def texts(chart):
    return [text.get_text().replace("\xa0", " ") for text in chart.canvas.figure.findobj(Text)]


def title(chart):
    return chart.canvas.title.replace("\xa0", " ")


@pytest.mark.parametrize(
    ("figure", "name", "words"),
    [
        ("fan", "usual", "Temperature is projected to rise in every scenario: the 90% ranges for 2081–2100 span"),
        ("fan", "falling", "Precipitation is projected to fall in every scenario"),
        ("fan", "either way", "Precipitation may rise or fall: "),
        ("fan", "no change", "the central estimate of the change in temperature is 0.0 °C"),
        ("fan", "one of each", "under SSP2-4.5: the 90% range for 2100 is"),
        ("fan", "five models", "the model ranges for 2081–2100"),
        ("fan", "ocean only", "The ocean’s part of sea level is projected to rise"),
        ("sources", "usual", "the largest source of uncertainty is emissions"),
        ("sources", "models differ", "is differences between models"),
        ("sources", "noisy", "is natural variability"),
        ("sources", "even", "no single source of uncertainty stands out"),
        ("distributions", "outlier", "under SSP5-8.5, Model L is an outlier among the 12 models"),
        ("distributions", "crowded", "3 of the 30 models are outliers"),
        ("distributions", "usual", "with no outlier"),
        ("distributions", "split", "separate groups"),
        ("distributions", "no variance", "all centre on 4.5 °C"),
        ("thresholds", "usual", "less than 1 in 20 for SSP1-2.6, more than 19 in 20 for SSP5-8.5"),
        ("thresholds", "no change", "passing 2 °C in 2081–2100 is less than 1 in 20 under every scenario"),
        ("thresholds", "falling", "falling below −20% in 2081–2100: less than 1 in 20 for SSP1-2.6"),
        ("coverage", "usual", "The calibrated 90% range held"),
        ("coverage", "five models", "The raw 90% range held"),
        ("hindcast", "five models", "With 5 years to compare outside the baseline"),
    ],
)
def test_the_title_follows_the_finding(figure, name, words):
    assert words in title(drawn(name)[figure])


@pytest.mark.parametrize(("units", "factor", "symbol"), [("metric", 1, "°C"), ("us", 1.8, "°F")])
def test_the_fans_title_spans_the_last_horizons_ranges(units, factor, symbol):
    last = made("usual").table("projections").query("horizon == '2081-2100'")
    fan = made("usual").with_settings(display_units=units).charts()["fan"]
    assert title(fan).endswith(f"span {factor * last.lower.min():.1f} to {factor * last.upper.max():.1f} {symbol}")


def test_the_titles_of_the_tests_follow_their_outcome():
    study = made("usual")
    passed = study.with_tables(backtest=study.table("backtest").assign(coverage=0.88, n_tested=105)).charts()
    assert "held 88% of 105 observed years" in title(passed["hindcast"])
    failed = study.with_tables(
        validation=study.table("validation").assign(coverage=0.5, coverage_lower=0.3, coverage_upper=0.7),
        backtest=study.table("backtest").assign(coverage=np.nan, n_tested=0),
    ).charts()
    assert "fell short in 6 of 6 tests" in title(failed["coverage"])
    assert "too short to test it" in title(failed["hindcast"])


def with_terms(**medians):
    terms = made("total").table("contributions")
    terms["median"] = terms.component.map(medians).fillna(terms["median"])
    return made("total").with_tables(contributions=terms)


def test_the_largest_sea_level_term_is_named_unless_it_is_tied():
    assert "ocean warming and currents" in title(drawn("total")["contributions"])
    assert "largest term is land motion, at −99.00 m" in title(with_terms(land_motion=-99).charts()["contributions"])
    assert "no single term" in title(with_terms(land_motion=-99, glaciers=99.001).charts()["contributions"])


@pytest.mark.parametrize(("name", "label"), [("one year", "2100"), ("two years", "2050")])
def test_the_time_axis_shows_only_years_with_data(name, label):
    years = [text for text in texts(drawn(name)["sources"]) if len(text) == 4 and text.isdigit()]
    assert (min(years), max(years)) == (label, "2100")


def test_a_record_that_cannot_be_compared_is_not_drawn_beside_a_part_of_sea_level():
    assert "Observed" not in texts(drawn("ocean only")["fan"])
    alike = made("ocean only").changed(instruments={"Gauge": "sterodynamic"})
    assert "Observed" in texts(alike.with_tables(hindcast=made("usual").table("hindcast")).charts()["fan"])


@pytest.mark.parametrize(
    ("land_motion", "instruments", "shown"),
    [
        (0.1, ["tide_gauge"], True),
        (0.1, ["altimetry"], False),
        (0.1, ["tide_gauge", "altimetry"], False),
        (0.1, ["sterodynamic"], False),
        (0.0, ["altimetry"], True),
    ],
)
def test_beside_total_sea_level_only_a_record_of_the_same_terms_is_drawn(land_motion, instruments, shown):
    fan = with_terms(land_motion=land_motion).changed(instruments={each: each for each in instruments}).charts()["fan"]
    assert ("Observed" in texts(fan)) == shown
    assert ("are not drawn" in fan.caption) != shown


def test_of_many_scenarios_the_extremes_are_kept_and_told_apart():
    fan = drawn("twelve scenarios")["fan"]
    assert texts(fan).count("CMIP7 VL") == texts(fan).count("G") == 2
    assert fan.caption.endswith("Of the 12 scenarios, 8 are shown.")


def test_only_the_figures_that_apply_are_drawn():
    assert list(drawn("bare")) == ["fan", "sources", "distributions", "coverage"]
    assert len(drawn("total")) == 7


def test_synthetic_figures_say_so():
    source = Study(variable="tas", horizons=[2100], **SYNTHETIC).source
    for chart in made("total").with_settings(source=source).charts().values():
        assert "Synthetic data" in texts(chart)
        assert chart.alt.startswith("Synthetic data. ")
    assert not any("Synthetic data" in [*texts(chart), chart.alt[:14]] for chart in drawn("total").values())


def test_a_part_of_sea_level_never_passes_for_the_whole():
    for name, chart in drawn("ocean only").items():
        # The gauge's record stands alone, and is of the whole.
        assert ("the ocean’s part of" in " ".join(texts(chart))) == (name != "hindcast")
    assert "not total sea-level rise" in " ".join(texts(drawn("ocean only")["fan"]))
    assert "ocean’s part" not in " ".join(texts(drawn("total")["fan"]))


def median_line(chart, name):
    lines = [line for line in chart.canvas.figure.findobj(Line2D) if line.get_color() == scenario(name).colour]
    return max(lines, key=lambda line: len(line.get_xdata()))


def test_the_data_of_a_figure_say_what_is_emulated():
    for name in ("fan", "distributions", "thresholds", "contributions"):
        data = drawn("total")[name].data
        assert data.emulated.tolist() == (data.scenario == "ssp370").tolist(), name
    assert drawn("total")["fan"].data.emulated.any()


def test_emulated_scenarios_are_dashed_and_labelled():
    fan = drawn("total")["fan"]
    assert [median_line(fan, name).is_dashed() for name in ("ssp245", "ssp370", "ssp585")] == [False, True, False]
    assert texts(fan).count("emulated") == 1
    assert "SSP3-7.0 (emulated)" in fan.alt


@pytest.mark.parametrize(("units", "factor"), [("metric", 1), ("us", 1.8)])
def test_a_line_read_against_the_axis_gives_its_value(units, factor):
    fan = made("usual").with_settings(display_units=units).charts()["fan"]
    ticks = [text for text in fan.canvas.figure.findobj(Text) if text.get_ha() == "right"]
    values = [float(text.get_text().replace("−", "-")) for text in ticks]
    reading = np.polyfit([text.get_position()[1] for text in ticks], values, 1)
    # A label's baseline stands 0.32 of 8 points below its grid line.
    heights = median_line(fan, "ssp585").get_ydata() + 0.32 * 8 * 25.4 / 72
    medians = made("usual").table("pathways").query("scenario == 'ssp585'")["median"]
    assert np.polyval(reading, heights) == pytest.approx(factor * medians.to_numpy())


@pytest.mark.parametrize(("name", "threshold"), [("five models", 2), ("falling", -20)])
def test_the_filled_dots_are_the_models_past_the_threshold(name, threshold):
    dots = [line for line in drawn(name)["thresholds"].canvas.figure.findobj(Line2D) if line.get_marker() == "o"]
    filled = sum(len(line.get_xdata()) for line in dots if line.get_markerfacecolor() != "#ffffff")
    means = made(name).table("models")["mean"]
    assert 0 < filled == (means / threshold > 1).sum() < len(means) == sum(len(line.get_xdata()) for line in dots)


def test_one_model_is_not_counted_in_the_plural():
    charts = drawn("one model")
    assert "from 1 model." in charts["fan"].caption.replace("\xa0", " ")
    assert "for 1 model under" in charts["distributions"].alt.replace("\xa0", " ")
