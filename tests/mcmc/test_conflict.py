"""Data far outside their prior make two modes, and every sampler falls into the lesser."""

import numpy as np
import pytest
from scipy import special, stats

import mclecture as mc
from calibration import evidence as known
from mclecture.mcmc import conflict

N, MEAN, SQUARES = 230, 170.0, 230 * 7.0**2
HEIGHTS = mc.Model(
    {"mu": stats.norm(0, 5), "sigma": stats.halfcauchy(scale=5)},
    lambda mu, sigma: -N * np.log(sigma) - (SQUARES + N * (MEAN - mu) ** 2) / (2 * sigma**2),
)


@pytest.fixture(scope="module")
def truth():
    """The log evidence and the mean of mu: by hand over mu, and on a grid over log sigma."""
    log_sigma, step = np.linspace(0, 7, 20_001, retstep=True)
    sigma = np.exp(log_sigma)
    terms = stats.halfcauchy.logpdf(sigma, scale=5) - (N - 2) * log_sigma - SQUARES / 2 / sigma**2
    terms += stats.norm.logpdf(MEAN, 0, np.sqrt(25 + sigma**2 / N)) + np.log(2 * np.pi / N) / 2
    means = MEAN * 25 / (25 + sigma**2 / N)
    return special.logsumexp(terms) + np.log(step), special.softmax(terms) @ means


@pytest.mark.parametrize(
    "method", [mc.run_chains, mc.smc_sampler, mc.annealed_importance_sample, mc.parallel_tempering]
)
def test_the_mode_at_the_data_is_found(method, truth):
    fit = method(HEIGHTS, rng=0)
    assert fit.reliable and fit.estimate("mu").agrees_with(truth[1])
    assert method is mc.run_chains or fit.log_evidence.agrees_with(truth[0])


def test_runs_that_may_not_go_there_say_so():
    starts = {"mu": np.full(8, 40.0), "sigma": np.full(8, 130.0)}
    chains = mc.run_chains(HEIGHTS, x0=starts, rng=0)
    for fit in (chains, mc.smc_sampler(HEIGHTS, rng=0, refit=False)):
        assert fit["mu"].max() < 100 and "the data disagree" in " ".join(fit.warnings)


def test_the_neck_of_a_funnel_is_no_second_mode():
    """With an effect for each datum, the density rises without end as the noise vanishes."""
    y = np.random.default_rng(0).normal(0, 2, 12)
    priors = {"z": stats.norm(np.zeros(12)), "sigma": stats.expon(scale=2)}
    model = mc.Model(priors, lambda z, sigma: stats.norm.logpdf(y, z, sigma[:, None]).sum(axis=1))
    x = np.random.default_rng(1).normal([*y * 2, 0.5], [1.0] * 12 + [0.3], (1000, 13))
    assert conflict.hidden_mode(model.top_prior, model.posterior, x) is None


def test_a_random_walk_through_noise_keeps_its_run():
    y = np.cumsum(np.random.default_rng(0).normal(0, 0.3, 60))
    y += np.random.default_rng(1).normal(0, 1.2, 60)

    def log_likelihood(drift, z, noise):
        misses = y - drift[:, None] * z.cumsum(axis=1)
        return -(misses**2).sum(axis=1) / (2 * noise**2) - len(y) * np.log(noise)

    priors = {
        "drift": stats.halfnorm(),
        "z": stats.norm(np.zeros(60)),
        "noise": stats.halfnorm(0, 2),
    }
    fit = mc.run_chains(mc.Model(priors, log_likelihood), rng=0)
    assert fit.reliable and fit["noise"].min() > 0.3


@pytest.mark.parametrize("case_seed", [485, 855])
def test_a_slight_mode_at_the_prior_is_kept(case_seed):
    case = known.prior_in_conflict(np.random.default_rng(case_seed))
    estimate = mc.annealed_importance_sample(*case.arguments, rng=case_seed).estimate()
    assert estimate.agrees_with(case.mean)
