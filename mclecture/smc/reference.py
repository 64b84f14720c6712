"""A second path to the posterior, which starts close to it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.estimate import Estimate
from mclecture.core.target import State, TemperedTarget
from mclecture.smc.agreement import inside_prior
from mclecture.smc.mixture import StudentMixture, fit_mixture
from mclecture.smc.problem import BLOCK, Problem
from mclecture.smc.warped import WarpedMixture

Fit = StudentMixture | WarpedMixture

# Where the fit has missed something, a weight is at most the likelihood divided by this.
PRIOR_SHARE = 0.1
BRIDGE_DRAWS, MOST_BRIDGE_BATCHES, BRIDGE_ERROR = 10_000, 20, 0.003


@dataclass(frozen=True, kw_only=True)
class SecondPath(TemperedTarget):
    """The targets q^(1 - β) (prior × likelihood)^β, for a reference q that keeps some prior.

    In a `State`, q plays the prior's part, and prior × likelihood / q the likelihood's.
    """

    first: Problem
    fitted: Fit
    log_constant: float
    """The log of the integral of the prior's density, as the user wrote it."""
    prior_share: float

    def at(self, beta: float | Array) -> SecondPath:
        return replace(self, beta=beta)

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        """Return n independent draws from the reference."""
        x, from_prior = self.fitted.draw(rng, n), rng.random(n) < self.prior_share
        if from_prior.any():
            x[from_prior] = self.first.sample(rng, int(from_prior.sum()))
        return x

    def evaluate(self, x: Array, gradient: bool = False, allow_nan: bool = False) -> State:
        blocks = [x[start : start + BLOCK] for start in range(0, len(x), BLOCK)]
        states = [self.first.path.evaluate(block, gradient, allow_nan) for block in blocks]
        return self.convert(State.join(states) if len(states) > 1 else states[0])

    def convert(self, state: State) -> State:
        """Turn a state of the first path into one of this path."""
        log_prior = state.log_prior - self.log_constant
        kept = math.log(self.prior_share) + log_prior
        log_q = np.logaddexp(kept, math.log1p(-self.prior_share) + self.fitted.log_density(state.x))
        log_ratio = log_prior + state.log_likelihood - log_q
        if state.prior_gradient is None:
            return State(state.x, log_q, log_ratio)
        part = np.exp(kept - log_q)[:, None]
        of_prior = np.where(log_prior[:, None] > -np.inf, state.prior_gradient, 0)
        of_q = part * of_prior + (1 - part) * self.fitted.gradient(state.x)
        return State(state.x, log_q, log_ratio, of_q, of_prior + state.likelihood_gradient - of_q)

    def gradient_at(self, x: Array) -> Array:
        return self.gradient_of(self.evaluate(x, gradient=True, allow_nan=True))


def second_path(first: Problem, fitted: Fit, log_constant: float) -> SecondPath:
    """The path from the reference that is mostly `fitted`."""
    ends = first.path.prior, first.path.likelihood
    return SecondPath(
        *ends, first=first, fitted=fitted, log_constant=log_constant, prior_share=PRIOR_SHARE
    )


def log_prior_constant(problem: Problem, rng: np.random.Generator) -> Estimate:
    """Estimate the log of the integral of the prior's density, which may have left it out.

    This is bridge sampling (Meng and Wong, 1996), between the prior and a fit to its draws.
    """
    from scipy.optimize import brentq
    from scipy.special import expit

    if problem.model is not None:
        return Estimate(0.0, 0.0, 0)
    x = problem.sample(rng, BRIDGE_DRAWS)
    fitted = fit_mixture(x, np.ones(len(x)), most_components=4)

    def overlaps(log_constant: float) -> Array:
        """The chance of mistaking each draw of the prior for one of the fit, and the reverse."""
        return expit(np.array([[1], [-1]]) * (log_constant - ratios))

    ratios = np.empty((2, 0))
    for _ in range(MOST_BRIDGE_BATCHES):
        of_prior = inside_prior(problem.path.prior.evaluate(problem.sample(rng, BRIDGE_DRAWS)))
        with np.errstate(all="ignore"):  # the fit reaches far beyond the prior's own draws
            of_fit = problem.path.prior.evaluate(fitted.draw(rng, BRIDGE_DRAWS), allow_nan=True)
        batch = [state.log_prior - fitted.log_density(state.x) for state in (of_prior, of_fit)]
        ratios = np.hstack([ratios, np.fmax(batch, -np.inf)])
        ends = ratios[0].min() - 50, ratios[0].max() + 50
        value = brentq(lambda c: np.subtract(*overlaps(c).mean(axis=1)), *ends, xtol=1e-5)
        terms = overlaps(value)
        stderr = math.sqrt(terms.var(axis=1).sum() / terms.shape[1]) / terms.mean()
        if stderr < BRIDGE_ERROR:
            break
    return Estimate(value, stderr, ratios.size)
