"""Each scenario held out in turn: how far each method misses, which one to use, and how wide its range must be."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from climbrief.common.arrays import Floats, Mask
from climbrief.common.periods import Span
from climbrief.results.schema import TABLES
from climbrief.sea_level.emulator.cases import DrivenRun
from climbrief.sea_level.emulator.fitting import METHODS, Fit
from climbrief.stats.conformal import conformal_quantile

WINDOW = 20
"""A held-out run is judged on the mean of its last years."""


class Trial(NamedTuple):
    """One method on one held-out case. The last three are the standard deviations that it expected."""

    held_out: str
    model: str
    method: str
    error: float
    internal: float
    networks: float
    doubt: float


def trials(fit: Fit, case: DrivenRun, baseline: Span | None, emulable: Mask) -> list[Trial]:
    """`emulable` holds the years for which this fit would be asked, were the case to be emulated."""
    window = np.zeros(len(case.years))
    last = np.flatnonzero(case.future & emulable)[-WINDOW:]
    window[last] = 1 / len(last)
    change = case.changes(np.eye(len(window)), baseline) @ window
    internal = float(np.sqrt(change @ fit.noise(case) @ change / case.members[last].mean()))
    doubt = float(fit.doubt(case, baseline) @ window)
    truth = case.level[last].mean()
    predictions = {method: fit.predict(case, method) @ change for method in METHODS}
    return [
        Trial(case.scenario, case.model, method, each.mean() - truth, internal, each.std(), abs(doubt))
        for method, each in predictions.items()
    ]


def rmse(record: pd.DataFrame) -> dict[str, float]:
    """By method, over every held-out case."""
    return {method: float(np.sqrt((record["error"][record["method"] == method] ** 2).mean())) for method in METHODS}


def better_method(record: pd.DataFrame) -> str:
    errors = rmse(record)
    return "transformer" if errors["transformer"] <= errors["regression"] else "regression"


def _needed(record: pd.DataFrame, coverage: float) -> Floats:
    """For each trial, the least factor on its doubt with which its range would have held the truth."""
    deviation = record["error"] / NormalDist().inv_cdf((1 + coverage) / 2)
    missing = deviation**2 - record["internal"] ** 2 - record["networks"] ** 2
    return np.asarray(np.sqrt(missing.clip(lower=0)) / record["doubt"])


def inflation(record: pd.DataFrame, coverage: float) -> float:
    """The conformal factor on the doubt, from one method's trials. With too few of them, the largest.

    It is at least 1: a few lucky trials should not claim more than the fit itself does.
    """
    needed = _needed(record, coverage)
    factor = conformal_quantile(needed, coverage=coverage)
    return max(1.0, float(needed.max() if np.isnan(factor) else factor))


def skill_table(record: pd.DataFrame, coverage: float) -> pd.DataFrame:
    """A scenario's coverage is that of ranges sized on the other scenarios' errors, never on its own."""
    rows = []
    for (held_out, method), own in record.groupby(["held_out", "method"], sort=False):
        others = record[(record["method"] == method) & (record["held_out"] != held_out)]
        covered = _needed(own, coverage) <= inflation(others, coverage)
        error = np.sqrt((own["error"] ** 2).mean())
        rows.append((held_out, method, method == better_method(record), len(own), error, covered.mean()))
    return pd.DataFrame(rows, columns=TABLES["emulator_skill"].names)
