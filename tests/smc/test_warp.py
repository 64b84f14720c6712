"""A reference that follows a bend is a true density, and makes a thin ridge's evidence right."""

from functools import partial

import numpy as np
import pytest

import mclecture as mc
from calibration import evidence as known
from mclecture.mcmc.doubts import heights_at
from mclecture.smc.mixture import fit_mixture
from mclecture.smc.warp import fit_warp
from mclecture.smc.warped import WarpedMixture

RIDGE = known.hierarchy(np.random.default_rng(0), noise=0.01)


def bent_funnel(x):
    """Given t, the middle column, the others are N(t², e^t) and N(first, e^-t)."""
    first, t, last = x.T
    return -(t**2 + (first - t**2) ** 2 * np.exp(-t) + (last - first) ** 2 * np.exp(t)) / 2


@pytest.fixture(scope="module")
def fit():
    u = np.random.default_rng(0).standard_normal((3, 2000))
    first = u[1] ** 2 + np.exp(u[1] / 2) * u[0]
    x = np.column_stack([first, u[1], first + np.exp(-u[1] / 2) * u[2]])
    warp, mean, spread = fit_warp(partial(heights_at, mc.Target(bent_funnel)), x)
    assert warp.index == 1 and (mean, spread) == pytest.approx((0, 1), abs=0.1)
    plain = fit_mixture(x, weights := np.ones(len(x)))
    return WarpedMixture(plain, warp, plain).refitted(plain, x, weights)


def test_draws_and_density_agree(fit):
    x = fit.draw(np.random.default_rng(1), 20_000)
    with np.errstate(over="ignore"):
        weights = np.exp(bent_funnel(x) - fit.log_density(x))
    assert mc.Sample(points=weights[:, None]).estimate().agrees_with((2 * np.pi) ** 1.5)
    assert weights.max() < 3 * weights.mean()


def test_the_gradient(fit):
    x, step = fit.draw(np.random.default_rng(1), 20), 1e-6
    slopes = [fit.log_density(x + step * e) - fit.log_density(x - step * e) for e in np.eye(3)]
    assert fit.gradient(x) == pytest.approx(np.transpose(slopes) / (2 * step), rel=1e-4, abs=1e-5)


@pytest.mark.parametrize(
    "method", [mc.smc_sampler, mc.annealed_importance_sample, mc.parallel_tempering]
)
def test_a_non_centred_hierarchy_with_precise_data(method):
    fit = method(*RIDGE.arguments, rng=0)
    assert fit.reliable and fit.log_evidence.agrees_with(RIDGE.log_evidence)
    assert fit.estimate(RIDGE.phi).agrees_with(RIDGE.mean)


@pytest.mark.parametrize("seed", range(3))
def test_the_ridge_is_followed_to_its_end_when_the_noise_is_unknown(seed):
    case = known.varying_intercepts(np.random.default_rng(seed))
    fit = mc.smc_sampler(*case.arguments, rng=seed)
    assert fit.reliable and fit.log_evidence.agrees_with(case.log_evidence)
    assert fit.estimate(case.phi).agrees_with(case.mean)


def test_a_warp_knows_where_it_ends_too_soon():
    x = np.random.default_rng(0).standard_normal((500, 3)) * 0.3

    def walled(x):
        return np.where(x[:, 1] < 1, bent_funnel(x), -np.inf)

    assert fit_warp(walled, x[x[:, 1] < 1], stuck=True)[0].cut_short
    assert not fit_warp(bent_funnel, x, stuck=True)[0].cut_short
