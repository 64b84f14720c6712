"""Notice a posterior that narrows beyond a sampler's reach, as in the neck of a funnel."""

import math

import numpy as np

from mclecture.core.arrays import Array
from mclecture.mcmc.conflict import CONFLICT
from mclecture.smc.problem import Problem
from mclecture.smc.reference import SecondPath
from mclecture.smc.scouts import mode_in_conflict, summit

NECK = math.log(1000)  # a log weight, relative to the mean, too large for a run ever to meet
HIGH_SHARE = 0.1  # of the cloud, against whose height the peak is measured
MOST_CLIMBED_DIMENSIONS, SEEN_DRAWS = 500, 256


def is_steep(depths: Array, weights: Array, d: int) -> bool:
    """Whether even the high draws of a cloud lie deep below a peak, in log density."""
    from scipy.special import gammaincinv

    # Under a log-concave density, a draw's depth is at most a Gamma(d) variable.
    high = np.quantile(depths, HIGH_SHARE, weights=weights, method="inverted_cdf")
    return bool(high > gammaincinv(d, HIGH_SHARE) + 2)


def neck_warnings(
    problem: Problem,
    x: Array,
    log_density: Array,
    weights: Array,
    log_z: float,
    rng: np.random.Generator,
) -> tuple[str, ...]:
    """Warn of a peak far above a finished cloud, which draws from the path's start do not reach.

    Every run then misses what lies there, so their agreement proves nothing.
    """
    d = x.shape[1]
    if not problem.in_open_space or d > MOST_CLIMBED_DIMENSIONS:
        return ()
    if not isinstance(problem.path, SecondPath) and mode_in_conflict(problem, x, weights):
        return (CONFLICT,)
    peak, _ = summit(problem.path, x, log_density, [problem.sample(rng, SEEN_DRAWS)])
    steep = is_steep(problem.path.log_density_of(peak)[0] - log_density, weights, d)
    if not (steep and peak.log_likelihood[0] - log_z > NECK):
        return ()
    return (
        "the density goes on rising into a region narrower than the sampler can follow, as in a "
        "funnel, so its mass may be missed; reparameterise, as by non-centring",
    )
