"""Problems for the SMC sampler, AIS and parallel tempering: log evidence and a posterior mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.special import logsumexp, softmax

import mclecture as mc
from calibration.problem import Problem
from mclecture.core.arrays import Array

Function = Callable[[Array], Array]
LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


@dataclass(frozen=True)
class Case:
    """A sampler's first arguments, and the exact log evidence and posterior mean of `phi`."""

    arguments: tuple[Any, ...]
    log_evidence: float
    mean: Any
    phi: Any = None


def log_normal(x: Any, mean: Any = 0.0, sd: Any = 1.0) -> Array:
    return -0.5 * ((x - mean) / sd) ** 2 - np.log(sd) - LOG_ROOT_TWO_PI


def sum_of_normals(*parts: tuple[int, Any, Any]) -> Array:
    """The log density of centred normals, in parts: (how many, sum of squares, variance)."""
    return -sum(k * np.log(2 * np.pi * v) + squares / v for k, squares, v in parts) / 2


def log_uniform(rng: Generator, low: float, high: float, size: Any = None) -> Any:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def over_a_scale(prior: Any, log_likelihood: Function) -> tuple[float, Array, Array]:
    """Integrate over a positive scale. Return log Z, and a fine grid with its posterior weights."""
    logs, spacing = np.linspace(-25, 12, 20_000, retstep=True)
    scales = np.exp(logs)
    terms = prior.logpdf(scales) + logs + log_likelihood(scales[:, None])
    return logsumexp(terms) + np.log(spacing), scales[:, None], softmax(terms)


def regression(rng: Generator, fewest: int = 2, most: int = 10, by_hand: bool = False) -> Case:
    """Unknown noise and vague priors, with correlated predictors."""
    d, n, spread = rng.integers(fewest, most + 1), rng.integers(60, 201), log_uniform(rng, 5, 100)
    X = rng.normal(size=(n, d)) + rng.uniform(0, 2) * rng.normal(size=(n, 1))
    y = X @ rng.normal(size=d) + log_uniform(rng, 0.05, 2) * rng.normal(size=n)
    return _regression(X, y, spread, by_hand)


def prior_in_conflict(rng: Generator) -> Case:
    """Coefficients far outside their prior, which gives a second mode with far too much noise."""
    d, n, spread = rng.integers(1, 7), round(log_uniform(rng, 10, 1000)), log_uniform(rng, 1, 20)
    X, far = rng.normal(rng.uniform(0, 1), 1, (n, d)), rng.normal(size=d) ** 3
    X[:, 0] = 1
    far *= spread * rng.uniform(1.5, 4) * n**0.5 / np.linalg.norm(far)
    return _regression(X, X @ far + log_uniform(rng, 0.1, 5) * rng.normal(size=n), spread)


def _regression(X: Array, y: Array, spread: float, by_hand: bool = False) -> Case:
    (n, d), noise = X.shape, stats.halfcauchy(scale=2.5)
    left, singular, right = np.linalg.svd(X, full_matrices=False)
    along = left.T @ y
    residual = np.sum((y - left @ along) ** 2)

    def given_sigma(sigma: Array) -> Array:
        across = -residual / (2 * sigma**2) - (n - d) * (np.log(sigma) + LOG_ROOT_TWO_PI)
        return log_normal(along, 0, np.hypot(sigma, spread * singular)).sum(axis=1) + across[:, 0]

    log_z, sigmas, weights = over_a_scale(noise, given_sigma)
    mean = weights @ (singular * along / (singular**2 + (sigmas / spread) ** 2)) @ right

    def log_likelihood(beta: Array, sigma: Array) -> Array:
        squares = residual + ((beta @ right.T * singular - along) ** 2).sum(axis=1)
        return -squares / (2 * sigma**2) - n * (np.log(sigma) + LOG_ROOT_TWO_PI)

    if not by_hand:
        model = mc.Model({"beta": stats.norm(np.zeros(d), spread), "sigma": noise}, log_likelihood)
        return Case((model,), log_z, np.append(mean, weights @ sigmas))

    def log_prior(x: Array) -> Array:  # of the coefficients and log σ, without its constant
        beta, log_sigma = x[:, :-1] / spread, x[:, -1] - np.log(2.5)
        return -(beta**2).sum(axis=1) / 2 - np.logaddexp(log_sigma, -log_sigma)

    def sample_prior(rng: Generator, n: int) -> Array:
        return np.c_[rng.normal(0, spread, (n, d)), np.log(2.5 * abs(rng.standard_cauchy(n)))]

    likelihood = mc.Target(lambda x: log_likelihood(x[:, :-1], np.exp(x[:, -1])))
    path = mc.TemperedTarget(mc.Target(log_prior), likelihood)
    mean = np.append(mean, weights @ np.log(sigmas))
    return Case((path, mc.RandomWalk(), sample_prior), log_z, mean)


def sinusoid(rng: Generator) -> Case:
    """A wave of unknown frequency in unknown noise: many false peaks, and one narrow true one."""
    t, noise = np.sort(rng.uniform(-10, 10, rng.integers(20, 50))), stats.halfcauchy()
    y = np.sin(rng.uniform(1, 9) * t + rng.uniform(0, 6)) + rng.normal(
        0, rng.uniform(0.3, 1), len(t)
    )

    def log_likelihood(frequency: Array, sizes: Array, sigma: Array) -> Array:
        phase = frequency[:, None] * t
        wave = sizes[:, :1] * np.sin(phase) + sizes[:, 1:] * np.cos(phase)
        return log_normal(y, wave, sigma[:, None]).sum(axis=1)

    frequencies, sigmas = (np.arange(5000) + 0.5) / 500, np.geomspace(0.05, 20, 200)[:, None]
    phases = np.outer(frequencies, t)
    left, singular, _ = np.linalg.svd(np.dstack([np.sin(phases), np.cos(phases)]), False)
    along = y @ left
    terms = log_normal(along, 0, np.hypot(sigmas[..., None], 3 * singular)).sum(axis=2)
    terms += (len(t) - 2) * log_normal(0, 0, sigmas) - (y @ y - (along**2).sum(1)) / (2 * sigmas**2)
    terms += noise.logpdf(sigmas) + np.log(sigmas * np.log(400) / 199 / 5000)
    priors = {"frequency": stats.uniform(0, 10), "sizes": stats.norm([0, 0], 3), "sigma": noise}
    mean = softmax(terms).sum(axis=1) @ sigmas[:, 0]
    return Case((mc.Model(priors, log_likelihood),), logsumexp(terms), mean, "sigma")


def hierarchy(rng: Generator, centred: bool = False, noise: float = 1) -> Case:
    """Group means about a common mean, with an unknown spread that may be near zero."""
    k, mu_sd, spread = rng.integers(4, 11), log_uniform(rng, 5, 30), stats.halfcauchy(scale=5)
    errors = noise * log_uniform(rng, 1, 10) * rng.uniform(0.7, 1.4, k)
    y = rng.normal(rng.normal(3, log_uniform(rng, 1, 10), k), errors)

    def of_mu(tau: Array) -> tuple[Array, Array]:
        precisions = 1 / (tau**2 + errors**2)
        total = precisions.sum(axis=1) + mu_sd**-2
        return precisions @ y / total, total**-0.5

    def given_tau(tau: Array) -> Array:
        mu, sd = of_mu(tau)
        fit = log_normal(y, mu[:, None], np.hypot(tau, errors)).sum(axis=1)
        return fit + log_normal(mu, 0, mu_sd) - log_normal(0, 0, sd)

    log_z, taus, weights = over_a_scale(spread, given_tau)
    mean = [weights @ of_mu(taus)[0], weights @ np.log(taus[:, 0])]
    if not centred:
        model = mc.Model(
            {"mu": stats.norm(0, mu_sd), "tau": spread, "z": stats.norm(np.zeros(k))},
            lambda mu, tau, z: log_normal(y, mu[:, None] + tau[:, None] * z, errors).sum(axis=1),
        )
        return Case((model,), log_z, mean, lambda mu, tau: np.c_[mu, np.log(tau)])

    def log_prior(x: Array) -> Array:
        groups = log_normal(x[:, 2:], x[:, :1], np.exp(x[:, 1:2])).sum(axis=1)
        log_tau = x[:, 1] - np.log(5)
        return groups + log_normal(x[:, 0], 0, mu_sd) - np.logaddexp(log_tau, -log_tau)

    def sample_prior(rng: Generator, n: int) -> Array:
        mu, tau = rng.normal(0, mu_sd, (n, 1)), 5 * abs(rng.standard_cauchy((n, 1)))
        return np.c_[mu, np.log(tau), rng.normal(mu, tau, (n, k))]

    likelihood = mc.Target(lambda x: log_normal(y, x[:, 2:], errors).sum(axis=1))
    path = mc.TemperedTarget(mc.Target(log_prior), likelihood)
    return Case((path, mc.RandomWalk(), sample_prior), log_z, mean, lambda x: x[:, :2])


def precise_hierarchy(rng: Generator) -> Case:
    """Data that pin each group down, so that non-centring makes a thin, curved ridge."""
    return hierarchy(rng, noise=log_uniform(rng, 0.003, 0.3))


def varying_intercepts(rng: Generator) -> Case:
    """A few well-measured groups, non-centred, with an unknown spread and an unknown σ."""
    k, m, mu_sd = rng.integers(3, 9), int(log_uniform(rng, 5, 200)), log_uniform(rng, 3, 20)
    prior = (stats.halfcauchy(scale=5), stats.uniform(0, 50))[rng.integers(2)]
    y = rng.normal(rng.normal(1, 2, (k, 1)), log_uniform(rng, 0.2, 2), (k, m))
    means, within = y.mean(axis=1), m * y.var(axis=1).sum()

    logs, spacing = np.linspace(-14, np.log(50 if prior.cdf(50) == 1 else 1e4), 2000, retstep=True)
    tau, steps = (
        np.exp(logs - spacing / 2)[:, None],
        np.linspace(-10, 10, 201) / np.sqrt(y.size - k),
    )
    sigma = np.sqrt(within / (y.size - k)) * np.exp(steps)
    between = sigma**2 + m * tau**2
    terms = prior.logpdf(tau) + prior.logpdf(sigma) + np.log(tau * sigma)
    terms += sum_of_normals(
        (1, y.size * y.mean() ** 2, between + y.size * mu_sd**2),
        (k - 1, y.size * means.var(), between),
        (y.size - k, within, sigma**2),
    )

    def log_likelihood(mu: Array, tau: Array, sigma: Array, z: Array) -> Array:
        misses = ((means - mu[:, None] - tau[:, None] * z) ** 2).sum(axis=1)
        return sum_of_normals((y.size, within + m * misses, sigma**2))

    priors = {
        "mu": stats.norm(0, mu_sd),
        "tau": prior,
        "sigma": prior,
        "z": stats.norm(np.zeros(k)),
    }
    log_z = logsumexp(terms) + np.log(spacing * (steps[1] - steps[0]))
    return Case((mc.Model(priors, log_likelihood),), log_z, (softmax(terms) * tau).sum(), "tau")


def crossed(rng: Generator) -> Case:
    """A table of row and column effects, each with its own scale, non-centred, and precise data."""
    (rows, columns), error = rng.integers(3, 7, 2), log_uniform(rng, 0.005, 0.5)
    mu_sd, spread = log_uniform(rng, 3, 20), stats.halfnorm(scale=log_uniform(rng, 2, 5))
    y = rng.normal(1 + rng.normal(0, 2, (rows, 1)) + rng.normal(0, 1, columns), error)

    # The grand mean, the two sets of contrasts and the residuals are independent normals.
    logs, spacing = np.linspace(-14, 5, 700, retstep=True)
    a, b = np.exp(logs)[:, None], np.exp(logs)
    centred = y - y.mean()
    between = columns * (centred.mean(axis=1) ** 2).sum(), rows * (centred.mean(axis=0) ** 2).sum()
    total = error**2 + columns * a**2 + rows * b**2 + y.size * mu_sd**2
    parts = (
        (1, y.size * y.mean() ** 2, total),
        (rows - 1, between[0], error**2 + columns * a**2),
        (columns - 1, between[1], error**2 + rows * b**2),
        ((rows - 1) * (columns - 1), (centred**2).sum() - sum(between), error**2),
    )
    terms = spread.logpdf(a) + spread.logpdf(b) + np.log(a * b)
    terms = terms + sum_of_normals(*parts)

    def log_likelihood(mu: Array, a: Array, b: Array, u: Array, v: Array) -> Array:
        means = (mu[:, None] + a[:, None] * u)[:, :, None] + (b[:, None] * v)[:, None, :]
        return log_normal(y, means, error).sum(axis=(1, 2))

    effects = {"u": stats.norm(np.zeros(rows)), "v": stats.norm(np.zeros(columns))}
    priors = {"mu": stats.norm(0, mu_sd), "a": spread, "b": spread} | effects
    log_z, mean = logsumexp(terms) + 2 * np.log(spacing), (softmax(terms) * a).sum()
    return Case((mc.Model(priors, log_likelihood),), log_z, mean, "a")


def normal_modes(prior_sd: Any, centres: Array, sds: Array, masses: Any) -> Case:
    """A normal prior, and a likelihood that is a sum of normal bumps: one in each row."""

    def log_likelihood(x: Array) -> Array:
        bumps = log_normal(x[:, None], centres, sds).sum(axis=2) + np.log(masses)
        return np.logaddexp.reduce(bumps, axis=1)

    terms = log_normal(centres, 0, np.hypot(prior_sd, sds)).sum(axis=1) + np.log(masses)
    mean = softmax(terms) @ (centres / (1 + (sds / prior_sd) ** 2))
    model = mc.Model({"x": stats.norm(np.zeros(centres.shape[1]), prior_sd)}, log_likelihood)
    return Case((model,), logsumexp(terms), mean)


def gaussian(rng: Generator) -> Case:
    d = rng.integers(1, 6)
    return normal_modes(3, rng.normal(0, 2, (1, d)), log_uniform(rng, 0.1, 2, (1, d)), [1])


def bad_scales(rng: Generator) -> Case:
    d = rng.integers(2, 7)
    units = log_uniform(rng, 1e-6, 1e6, d)
    sds = units * log_uniform(rng, 1e-5, 1, (1, d))
    return normal_modes(units, units * rng.normal(size=(1, d)), sds, [1])


def several_modes(rng: Generator) -> Case:
    k, d = rng.integers(2, 6), rng.integers(1, 7)
    sds = log_uniform(rng, 0.15, 0.6, (k, 1))
    return normal_modes(3, rng.normal(0, 2.5, (k, d)), sds, rng.uniform(0.2, 1, k))


def wide_and_narrow(rng: Generator, fewest: int = 1, most: int = 3) -> Case:
    centres = np.outer([-1, 1], rng.uniform(1.5, 2.2, rng.integers(fewest, most + 1)))
    sds = np.array([[0.5], [log_uniform(rng, 0.02, 0.1)]])
    return normal_modes(3, centres, sds, rng.uniform(0.3, 1, 2))


def with_density(log_density: Function, prior_sd: Any, mean: Any) -> Case:
    """A model whose posterior is this normalised density, so that its log evidence is 0."""
    prior = stats.norm(np.zeros(len(prior_sd)), prior_sd)
    model = mc.Model(
        {"x": prior}, lambda x: log_density(x) - log_normal(x, 0, prior_sd).sum(axis=1)
    )
    return Case((model,), 0.0, mean)


def banana(rng: Generator) -> Case:
    d, bend, width = rng.integers(2, 6), rng.uniform(0.3, 2), log_uniform(rng, 0.1, 1)

    def log_density(x: Array) -> Array:
        curve = log_normal(x[:, 1], bend * (x[:, 0] ** 2 - 1), width)
        return log_normal(x[:, 0]) + curve + log_normal(x[:, 2:]).sum(axis=1)

    return with_density(log_density, np.full(d, 10.0), np.zeros(d))


def funnel(rng: Generator) -> Case:
    d, depth = rng.integers(2, 11), rng.uniform(1, 3)

    def log_density(x: Array) -> Array:
        rest = log_normal(x[:, 1:], 0, np.exp(x[:, :1].clip(-200, 200) / 2)).sum(axis=1)
        return log_normal(x[:, 0], 0, depth) + rest

    case = with_density(log_density, np.r_[5, np.full(d - 1, 20.0)], 0.0)
    return Case(case.arguments, 0.0, 0.0, lambda x: x[:, 0])


def counts(rng: Generator, least: float = 0.5, most: float = 3) -> Case:
    """Chances and rates, some with data that press them against an end of their support."""
    k = rng.integers(1, 4)
    trials, (a, b, shape) = rng.integers(5, 200, k), log_uniform(rng, least, most, 3)
    wins = rng.binomial(trials, rng.beta(0.3, 0.3, k))
    events, exposure = rng.poisson(log_uniform(rng, 0.3, 50)), log_uniform(rng, 1, 100)

    def log_likelihood(p: Array, rate: Array) -> Array:
        of_rate = stats.poisson.logpmf(events, exposure * rate)
        return stats.binom.logpmf(wins, trials, p).sum(axis=1) + of_rate

    model = mc.Model(
        {"p": stats.beta(np.full(k, a), b), "rate": stats.gamma(shape)}, log_likelihood
    )
    log_z = stats.betabinom.logpmf(wins, trials, a, b).sum()
    log_z += stats.nbinom.logpmf(events, shape, 1 / (1 + exposure))
    mean = np.append((a + wins) / (a + b + trials), (shape + events) / (1 + exposure))
    return Case((model,), log_z, mean)


def box(rng: Generator) -> Case:
    """A flat prior with walls and no transform, and a likelihood that a wall may cut."""
    d = rng.integers(1, 9)
    centres, sds = rng.uniform(-1.1, 1.1, d), log_uniform(rng, 0.05, 1, d)
    prior = mc.Target(lambda x: np.where((abs(x) < 1).all(axis=1), 0, -np.inf))
    path = mc.TemperedTarget(prior, mc.Target(lambda x: log_normal(x, centres, sds).sum(axis=1)))
    ends = (-1 - centres) / sds, (1 - centres) / sds
    log_z = np.log((stats.norm.cdf(ends[1]) - stats.norm.cdf(ends[0])) / 2).sum()
    arguments = path, mc.RandomWalk(), stats.uniform(-np.ones(d), 2)
    return Case(arguments, log_z, stats.truncnorm.mean(*ends, centres, sds))


def solve(method: Callable[..., Any], case: Case, rng: Generator) -> list[Any]:
    fit = method(*case.arguments, rng=rng)
    return [(fit.log_evidence, case.log_evidence), (fit.estimate(case.phi), case.mean)]


def by_chains(case: Case, rng: Generator) -> list[Any]:
    return [(mc.run_chains(*case.arguments, rng=rng).estimate(case.phi), case.mean)]


METHODS = {
    method.__name__: partial(solve, method)
    for method in (mc.smc_sampler, mc.annealed_importance_sample, mc.parallel_tempering)
}
WITH_CHAINS = METHODS | {"run_chains(model)": by_chains}

PROBLEMS = [
    Problem("normal likelihood", gaussian, METHODS, 50, easy=True),
    Problem("regression, 2 to 10 coefficients", regression, METHODS, 50, easy=True),
    Problem(
        "regression, 11 to 30 coefficients", partial(regression, fewest=11, most=30), METHODS, 20
    ),
    Problem(
        "regression as a TemperedTarget", partial(regression, most=20, by_hand=True), METHODS, 16
    ),
    Problem("sinusoid of unknown frequency", sinusoid, METHODS, 20),
    Problem("hierarchical, non-centred", hierarchy, METHODS, 40),
    Problem("hierarchical, non-centred, precise data", precise_hierarchy, METHODS, 24),
    Problem("varying intercepts, unknown σ", varying_intercepts, METHODS, 24),
    Problem("crossed effects, precise data", crossed, METHODS, 20),
    Problem("hierarchical, centred", partial(hierarchy, centred=True), METHODS, 20),
    Problem("chances and rates", counts, METHODS, 40, easy=True),
    Problem("priors piled at an edge", partial(counts, least=0.001, most=0.2), WITH_CHAINS, 24),
    Problem("a prior in conflict with the data", prior_in_conflict, WITH_CHAINS, 30),
    Problem("flat prior with walls", box, METHODS, 16),
    Problem("scales from 1e-11 to 1e6", bad_scales, METHODS, 40),
    Problem("2 to 5 modes", several_modes, METHODS, 50),
    Problem("a wide and a narrow mode", wide_and_narrow, METHODS, 50),
    Problem("banana from a vague prior", banana, METHODS, 36),
    Problem("funnel from a vague prior", funnel, METHODS, 24),
    Problem(
        "a narrow mode in 8 to 12 dimensions",
        partial(wide_and_narrow, fewest=8, most=12),
        METHODS,
        4,
        unseen=True,
    ),
]
