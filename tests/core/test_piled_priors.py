"""Priors with mass nearer to an edge than floats can tell, such as Gamma(0.001)."""

import numpy as np
import pytest
from scipy import special, stats

import mclecture as mc

psi = special.digamma


@pytest.mark.parametrize(
    ("prior", "mean"),
    [
        (stats.gamma(0.001, scale=1000), psi(0.001) + np.log(1000)),
        (stats.gamma(0.01, loc=5), psi(0.01)),
        (stats.invgamma(0.001, scale=0.001), np.log(0.001) - psi(0.001)),
        (stats.beta(0.002, 0.05), psi(0.002) - psi(0.05)),
        (stats.dirichlet([0.001, 0.01]), psi(0.001) - psi(0.01)),
    ],
)
def test_draws_and_density_reach_into_the_pile(prior, mean):
    model = mc.Model({"x": prior})
    draws = mc.Sample(points=model.sample_prior(np.random.default_rng(0), 20_000))
    assert draws.estimate().agrees_with(mean)
    z = np.sinh(np.linspace(-11, 11, 200_001))
    density = np.exp(model.prior.log_density(z[:, None]))
    assert np.trapezoid([density, z * density], z) == pytest.approx([1, mean], rel=1e-4)


@pytest.mark.parametrize(
    "method", [mc.smc_sampler, mc.annealed_importance_sample, mc.parallel_tempering]
)
def test_the_evidence_of_counts_with_empty_cells(method):
    counts, alpha = [5, 0, 3, 0], [0.1] * 4
    model = mc.Model(
        {"shares": stats.dirichlet(alpha), "rate": stats.gamma(0.001, scale=1000)},
        lambda shares, rate: stats.multinomial.logpmf(counts, 8, shares) - 5 * rate,
    )
    truth = stats.dirichlet_multinomial.logpmf(counts, alpha, 8) + 0.001 * np.log(0.001 / 5.001)
    assert method(model, rng=0).log_evidence.agrees_with(truth)
