"""A hierarchy with two scales and precise data gets its evidence right, or says that it has not."""

import numpy as np
import pytest

import mclecture as mc
from calibration import evidence as known
from mclecture.smc import route
from mclecture.smc.centring import Centring, fit_centring
from mclecture.smc.mixture import fit_mixture
from mclecture.smc.warped import WarpedMixture

PAIRS = np.zeros((6, 6))
PAIRS[0, [2, 3]] = PAIRS[1, [4, 5]] = 1
CENTRING = Centring(PAIRS, np.array([np.inf, np.inf, -4, -4, -1, -1]))
CENTRE, SDS = np.array([0, 0, 50, -50, 20, 10]), np.array([0.5, 0.5, 1, 1, 1, 1])


def two_ridges(x):
    """Normal once each pair of effects is stretched by its scale."""
    u, log_jacobian = CENTRING.forward(x)
    return known.log_normal(u, CENTRE, SDS).sum(axis=1) + log_jacobian


@pytest.fixture(scope="module")
def draws():
    return CENTRING.inverse(np.random.default_rng(0).normal(CENTRE, SDS, (2000, 6)))


@pytest.fixture(scope="module")
def fit(draws):
    plain = fit_mixture(draws, weights := np.ones(len(draws)))
    return WarpedMixture(plain, CENTRING, plain).refitted(plain, draws, weights)


def test_each_effect_is_paired_with_its_scale(draws):
    found = fit_centring(two_ridges, draws)
    assert (found.pairs == PAIRS).all() and found.knees == pytest.approx(CENTRING.knees, abs=0.25)


def test_a_normal_posterior_needs_none():
    x = np.random.default_rng(0).standard_normal((2000, 5))
    assert fit_centring(lambda x: -(x**2).sum(axis=1) / 2, x) is None


def test_draws_and_density_agree(fit):
    x = fit.draw(np.random.default_rng(1), 20_000)
    weights = np.exp(two_ridges(x) - fit.log_density(x))
    assert mc.Sample(points=weights[:, None]).estimate().agrees_with(1)


def test_the_gradient(fit):
    x, step = fit.draw(np.random.default_rng(1), 20), 1e-7
    slopes = [fit.log_density(x + step * e) - fit.log_density(x - step * e) for e in np.eye(6)]
    assert fit.gradient(x) == pytest.approx(np.transpose(slopes) / (2 * step), rel=1e-4, abs=1e-4)


def test_crossed_effects():
    case = known.crossed(np.random.default_rng(1))
    fit = mc.smc_sampler(*case.arguments, rng=0)
    assert fit.reliable and fit.log_evidence.agrees_with(case.log_evidence)
    assert fit.estimate(case.phi).agrees_with(case.mean)


def test_a_ridge_that_no_fit_follows_is_flagged(monkeypatch):
    monkeypatch.setattr(route, "fit_centring", lambda *_: None)
    fit = mc.smc_sampler(*known.crossed(np.random.default_rng(1)).arguments, rng=0)
    assert any("bends or narrows" in warning for warning in fit.log_evidence.warnings)
