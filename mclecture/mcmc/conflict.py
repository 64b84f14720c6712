"""Find the mode that a conflict between a prior and the data can hide.

Give heights of 170 cm a mean with the prior N(0, 5²), and an unknown noise. One mode stays near
the prior, and calls the misfit noise. Every sampler falls into that, though the mode at the data
may hold all the mass. The hint is a quantity that the data pull away from its prior's centre, yet
do not pin down.
"""

from functools import partial

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.target import AnyTarget, Target
from mclecture.mcmc.climb import climb, stencil
from mclecture.mcmc.curvature import laplace
from mclecture.mcmc.doubts import SLIGHT, heights_at

# A coordinate is loose if it keeps this share of its prior's variance.
LOOSE = 0.85
# The search is made if the loose ones are pulled this many standard deviations in all, beyond
# twice the ordinary.
PULLED = 0.8
# The prior to this power leaves no valley between two modes whose noise differs by up to e^32.
RELAXED = 1 / 16
MOST_DIMENSIONS, CONFIRMING_ROUNDS = 200, 4

CONFLICT = (
    "the data disagree with the prior, and the posterior has a second mode that no draw visited; "
    "check the prior's scale, or use smc_sampler with its defaults, which weighs the two"
)


def hidden_mode(prior: Target, posterior: AnyTarget, x: Array) -> tuple[Array, Array] | None:
    """Return the peak and shape of such a mode, if the draws `x` miss one."""
    d, scale = x.shape[1], x.std(axis=0)
    if x.dtype.kind != "f" or d > MOST_DIMENSIONS or not scale.all():
        return None
    log_prior, log_posterior = partial(heights_at, prior), partial(heights_at, posterior)
    with np.errstate(all="ignore"):
        here, up, down = np.split(log_prior(x.mean(axis=0) + scale * stencil(d)), [1, d + 1])
        loose = (kept := 2 * here - up - down) > LOOSE
        # Data that agree with a prior pull it, in mean square, by the variance that they take.
        ordinary = 2 * np.maximum(1 - kept[loose], 0).sum()
        if not PULLED**2 < np.square((up - down)[loose] / 2).sum() - ordinary < np.inf:
            return None
        start = x[(heights := log_posterior(x)).argmax()]
        freed, _ = climb(lambda z: log_posterior(z) - (1 - RELAXED) * log_prior(z), start, scale)
        peak, root = climb(log_posterior, freed, scale)
    if _reaches(x[:, loose], peak[loose]):
        return None
    # A climb also stops in the neck of a funnel, and its rough shape hides how little is there.
    if not (exact := laplace(log_posterior, peak, root, CONFIRMING_ROUNDS)):
        return None
    _, _, mass = exact
    return (peak, root) if _counts(mass, peak, x, heights) else None


def supersedes(new: tuple[Array, Array], old: tuple[Array, Array]) -> bool:
    """Whether the `new` draws and heights take in the mode of the `old`, or far outweigh it."""
    centre = old[0].mean(axis=0)
    return _reaches(new[0], centre) or not _counts(_log_mass(*old), centre, *new)


def _counts(log_mass: float, centre: Array, x: Array, heights: Array) -> bool:
    """Whether a mode would move the mean of the draws `x`. A slight one does, from far enough."""
    distance = np.max(abs(centre - x.mean(axis=0)) / x.std(axis=0), initial=1)
    return bool(log_mass + np.log(distance) > _log_mass(x, heights) - SLIGHT)


def _log_mass(x: Array, heights: Array) -> float:
    """A mode's peak height times its volume, as in Laplace's method, from its draws."""
    log_volume = np.linalg.slogdet(np.atleast_2d(np.cov(x.T)))[1] / 2
    return float(heights.mean() + x.shape[1] / 2 + log_volume)


def _reaches(x: Array, point: Array) -> bool:
    return bool(((x.min(axis=0) <= point) & (point <= x.max(axis=0))).all())
