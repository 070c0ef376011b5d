"""The baseline to beat: each model's least squares on a constant, each driver's mean, and its running sum."""

import numpy as np

from climbrief.common.arrays import Floats
from climbrief.sea_level.emulator.cases import DrivenRun


def terms(case: DrivenRun) -> Floats:
    return np.column_stack([np.ones(len(case.years)), case.means, case.means.cumsum(axis=0)])


def fit_regression(cases: list[DrivenRun]) -> Floats:
    """The coefficients of `terms`, from the cases of one model."""
    design = np.concatenate([terms(case) for case in cases])
    level = np.concatenate([case.level for case in cases])
    known = np.isfinite(level)
    # Drivers come in any unit, and least squares takes a column of tiny numbers for a column of zeros.
    sizes = np.linalg.norm(design[known], axis=0).clip(min=np.finfo(float).tiny)
    coefficients: Floats = np.linalg.lstsq(design[known] / sizes, level[known])[0] / sizes
    return coefficients
