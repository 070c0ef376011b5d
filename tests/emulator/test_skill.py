from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from climbrief.sea_level.emulator import notes
from climbrief.sea_level.emulator.skill import inflation, skill_table


def record(errors, held_out="a", method="transformer", internal=0.0):
    labels = {"held_out": held_out, "model": "M", "method": method}
    return pd.DataFrame(labels | {"error": errors, "internal": internal, "networks": 0.0, "doubt": 1.0})


def test_the_inflation_recovers_the_error_that_variability_does_not_explain():
    errors = np.random.default_rng(0).normal(0, 5, 20_000)
    assert inflation(record(errors, internal=3.0), 0.9) == pytest.approx(4, rel=0.03)
    assert inflation(record(errors / 100), 0.9) == 1


@pytest.mark.parametrize("coverage", [0.8, 0.9])
def test_ranges_hold_for_errors_that_are_not_normal(coverage):
    errors = 5 * np.random.default_rng(1).standard_t(2, (2, 5000))
    trials = pd.concat([record(errors[0], "a"), record(errors[1], "b")])
    assert skill_table(trials, coverage)["coverage"].values == pytest.approx(coverage, abs=0.02)


def test_a_scenario_does_not_size_its_own_range():
    trials = pd.concat([record(np.full(20, 3.0), "a"), record(np.full(20, 30.0), "b")])
    assert skill_table(trials, 0.9)[["rmse", "coverage"]].values.tolist() == [[3, 1], [30, 0]]


def test_a_losing_transformer_and_too_few_trials_are_said():
    both = pd.concat([record([0.05]), record([0.02], method="regression")])
    first, second = (note.text for note in notes.on_training(both, SimpleNamespace(training=[], real=[]), 0.9))
    assert "regression is used" in first
    assert "2.0 cm, against 5.0 cm for the Transformer" in first
    assert "needs 9" in second
