"""The job that trains the emulator: once without each scenario, to measure its skill, and once on all."""

import sys
from collections.abc import Callable

import pandas as pd
import xarray as xr

from climbrief.common.periods import Span
from climbrief.config.emulator import Training
from climbrief.errors import InputError
from climbrief.facts.scenarios import in_order
from climbrief.sea_level.emulator.cases import DrivenRun, span
from climbrief.sea_level.emulator.fitting import Fit, fit
from climbrief.sea_level.emulator.gathering import Driver, gather
from climbrief.sea_level.emulator.skill import trials
from climbrief.sea_level.emulator.weights import Trained, save
from climbrief.storage.files import StrPath


def write_weights(
    ensemble: StrPath, drivers: list[Driver], training: Training, *, baseline: Span | None, study: str, target: StrPath
) -> None:
    def show(step: str) -> None:
        print(f"{study}: training the emulator {step}", file=sys.stderr, flush=True)

    cases = gather(xr.load_dataset(ensemble)["anomaly"], drivers).training
    save(train_emulator(cases, training, baseline, show), target)


def train_emulator(
    cases: list[DrivenRun], training: Training, baseline: Span | None, progress: Callable[[str], None] = lambda _: None
) -> Trained:
    def rest(case: DrivenRun) -> list[DrivenRun]:
        return [other for other in cases if other.model == case.model and other is not case]

    testable = [case for case in cases if rest(case) and (case.future & span(rest(case))).any()]
    if not testable:
        found = ", ".join(in_order(case.scenario for case in cases)) or "none"
        raise InputError(
            "emulator: no model has both sea level and drivers under two scenarios, so none can be held out to measure "
            f"the skill (scenarios with both: {found}). Add a scenario to 'scenarios', to the source or to the drivers."
        )
    held_out = in_order(case.scenario for case in testable)

    def fit_without(scenario: str | None) -> Fit:
        stage = f"without {scenario}" if scenario else "on all scenarios"
        count = f"fit {[*held_out, None].index(scenario) + 1} of {len(held_out) + 1}"
        kept = [case for case in cases if case.scenario != scenario]
        return fit(kept, training, lambda step: progress(f"{stage} ({count}, {step})"))

    record = []
    for scenario in held_out:
        fold = fit_without(scenario)
        for case in testable:
            if case.scenario == scenario:
                record += trials(fold, case, baseline, span(rest(case)))
    return Trained(fit_without(None), pd.DataFrame(record), training)
