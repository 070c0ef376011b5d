from dataclasses import replace

import numpy as np
import pytest
from emulator.made_up import BASELINE, MODELS, TINY, YEARS, drivers, ensemble, forced, segments
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from climbrief.common.baselines import rebased
from climbrief.errors import InputError
from climbrief.sea_level.emulator import pooling, training
from climbrief.sea_level.emulator.fitting import METHODS, fit, fit_regression, regression_terms
from climbrief.sea_level.emulator.gathering import gather
from climbrief.sea_level.emulator.network import corrections


@pytest.fixture(scope="module")
def gridded():
    """Fitted without SSP2-4.5, and the cases of that scenario."""
    cases = gather(ensemble(pattern=True), drivers(pattern=True)).training
    held_out = [case for case in cases if case.scenario == "ssp245"]
    return fit([case for case in cases if case.scenario != "ssp245"], TINY), held_out


@pytest.mark.parametrize("unit", [1, 1e-15])
def test_the_regression_recovers_its_own_form_in_any_unit(gathered, unit):
    cases = [replace(case, means=case.means * unit) for case in gathered.training if case.model == "M0"]
    truth = np.array([0.1, 0.05 / unit, 0.002 / unit])
    assert fit_regression(
        [replace(case, levels=(regression_terms(case) @ truth)[None]) for case in cases]
    ) == pytest.approx(truth)


def test_the_linear_layer_is_the_gaussian_process_written_out_in_full(gathered):
    cases = [case for case in gathered.training if case.model in MODELS[:2]]
    blocks = pooling.Blocks.of(cases, MODELS[:2])
    levels, used = blocks.levels(cases), (blocks.members > 0).ravel()
    white, red, decay, shared_path, own_path, own_response = sizes = np.array([0.02, 0.03, 0.4, 0.05, 0.02, 0.1])
    system, log_determinant = pooling._system(blocks, 1.0 * (blocks.members > 0), sizes)

    design = np.concatenate(blocks.terms)[used]
    model = np.repeat(blocks.membership.argmax(axis=0), levels.shape[1])[used]
    own, shared = np.r_[[own_response] * 3, [own_path] * 8, 3] ** 2, np.r_[[3] * 3, [shared_path] * 8, 3] ** 2
    apart = np.abs(np.subtract.outer(range(30), range(30)))
    noise = block_diag(*[white**2 * np.eye(30) + red**2 * np.exp(-decay * apart)] * len(cases))[used][:, used]
    covariance = design * shared @ design.T + (design * own @ design.T) * (model[:, None] == model) + noise
    with_first = design * shared + design * own * (model == 0)[:, None]
    gain = np.linalg.solve(covariance, with_first).T

    y = levels.ravel()[used]
    deviance = -2 * multivariate_normal(cov=covariance).logpdf(y) - len(y) * np.log(2 * np.pi)
    assert system.misfit(levels) + log_determinant == pytest.approx(deviance)
    assert system.coefficients(levels)[0] == pytest.approx(gain @ y, abs=1e-6)
    assert system.covariance()[0] == pytest.approx(np.diag(own + shared) - gain @ with_first, abs=1e-6)


def test_an_unseen_scenario_gets_the_true_response(gathered, trained):
    errors = [
        (rebased(trained.fit.predict(case, "transformer"), YEARS, BASELINE) - forced("ssp370", case.model))[
            :, -20:
        ].mean()
        for case in gathered.cases
        if case.scenario == "ssp370"
    ]
    assert np.sqrt(np.mean(np.square(errors))) < 0.01


def test_a_pattern_that_the_global_mean_cannot_see_is_learnt(gridded):
    fitted, cases = gridded
    transformer, regression = (
        np.std([rebased(fitted.predict(case, method), YEARS, BASELINE)[:, 65:] - case.level[65:] for case in cases])
        for method in METHODS
    )
    assert transformer < regression / 3


def test_no_year_depends_on_a_later_one(gridded):
    fitted, (case, *_) = gridded
    later = (YEARS > 2052)[:, None]
    changed = replace(case, means=case.means + later, cells=case.cells + later * [1, -1, -1, 1])
    for method in METHODS:
        moved = (fitted.predict(changed, method) != fitted.predict(case, method)).any(axis=0)
        assert np.array_equal(moved, later[:, 0])


def test_networks_differ_by_their_seeds(gridded):
    fitted, (case, *_) = gridded
    first, second = corrections(fitted.networks, fitted.scales.apply(case), 0)
    assert 0 < np.std(first - second) < np.std(first)


def test_the_held_out_scenario_leaves_no_trace_in_its_fit(monkeypatch):
    """Its sea level and drivers are scrambled in every model, history too. Only the fit without it may stay put."""

    def predictions(runs, given):
        fits = []
        monkeypatch.setattr(training, "fit", lambda *arguments: fits.append(fit(*arguments)) or fits[-1])
        training.train_emulator(gather(runs, drivers(given, pattern=True)).training, TINY, BASELINE)
        return [
            np.vstack(
                [*(each.predict(probe, name) for name in METHODS), each.doubt(probe, BASELINE), each.noise(probe)]
            )
            for each in fits
        ]

    runs, given = ensemble(pattern=True), segments(pattern=True)
    probe = gather(runs, drivers(given, pattern=True)).cases[0]
    before = predictions(runs, given)
    runs.loc["ssp126"] = 3 * runs.loc["ssp126"] + np.random.default_rng(0).normal(size=runs.shape[1:])
    given = [replace(each, values=2 * each.values) if each.scenario == "ssp126" else each for each in given]
    unmoved = [np.array_equal(*pair) for pair in zip(before, predictions(runs, given), strict=True)]
    assert unmoved == [True, False, False, False]


def test_one_scenario_is_refused():
    with pytest.raises(InputError, match=r"none can be held out.*ssp245"):
        training.train_emulator(gather(ensemble(scenarios=["ssp245"]), drivers()).training, TINY, BASELINE)
