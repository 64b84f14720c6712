"""Follow up every hint of a mode that the particles have lost, or never settled in."""

from functools import partial

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.target import State, TemperedTarget
from mclecture.mcmc.climb import climb
from mclecture.mcmc.conflict import hidden_mode
from mclecture.mcmc.doubts import heights_at
from mclecture.mcmc.kernel import metropolis
from mclecture.smc.mixture import StudentMixture
from mclecture.smc.problem import BLOCK, Problem

HIGHEST, AT_RANDOM, CLIMBING_STEPS = 24, 150, 120  # scouts of each kind, and their steps
JUDGED = 1000  # particles, resampled evenly
STRIDE = 0.1  # the share of the way to a known mode at which to look for a valley


def scout(
    problem: Problem, known: StudentMixture, visited: list[State], rng: np.random.Generator
) -> tuple[State, Array]:
    """Climb from promising points. Return where each scout ends, and the scales it found there.

    `visited` holds the particles of a run from the prior, one state for each temperature.
    """
    path, d = problem.path, known.centres.shape[1]
    # Blind draws can hit a narrow mode only in a few dimensions.
    n_blocks = min(8 * d * d, 256 // d)
    earlier = visited[1 :: 1 + len(visited) // 16]
    states = [problem.draw(BLOCK, rng) for _ in range(n_blocks)] + earlier
    x, height = map(np.concatenate, zip(*(_beyond_a_valley(problem, known, s) for s in states)))
    last = visited[-1]
    surprise = path.log_density_of(last) - known.log_density(last.x)
    starts = [
        x[height.argsort()[-HIGHEST:]],
        rng.permutation(x)[:AT_RANDOM],
        last.x[surprise.argsort()[-HIGHEST:]],
    ]
    state = path.evaluate(np.concatenate(starts))
    shapes = known.roots[known.squared_distances(state.x).argmin(axis=0)]
    return _walk_up(problem, state, shapes, rng)


def summit(
    path: TemperedTarget, x: Array, heights: Array, seen: list[Array]
) -> tuple[State, Array]:
    """Climb from the highest of the points x to a peak. Return it, and its shape.

    In tens of dimensions particles can stall far below a peak that this reaches in moments.
    """
    start = x[heights.argmax()]
    # A line search must not try the user's functions far beyond anything that has been seen.
    reach = 2 * np.max([abs(points - start).max(axis=0) for points in [x, *seen]], axis=0)
    peak, root = climb(partial(heights_at, path), start, x.std(axis=0), reach)
    return path.evaluate(peak[None]), root[None]


def mode_in_conflict(problem: Problem, x: Array, weights: Array) -> tuple[Array, Array] | None:
    """The peak and shape of a mode that a conflict with the prior hides from a weighted cloud."""
    prior = problem.model.top_prior if problem.model else problem.path.prior
    return hidden_mode(prior, problem.path, evenly(x, weights))


def evenly(x: Array, weights: Array) -> Array:
    """Some equally weighted points that stand for a weighted cloud."""
    return x[weights.cumsum().searchsorted(weights.sum() * (np.arange(JUDGED) + 0.5) / JUDGED)]


def _beyond_a_valley(problem: Problem, known: StudentMixture, state: State) -> tuple[Array, Array]:
    """The outlying points from which the way to the nearest known mode starts downhill."""
    distances, height = known.squared_distances(state.x), problem.path.log_density_of(state)
    outlying = (distances.min(axis=0) > 2 * state.x.shape[1] + 10) & (height > -np.inf)
    x, height = state.x[outlying], height[outlying]
    if not outlying.any():
        return x, height
    nearer = x + STRIDE * (known.centres[distances.argmin(axis=0)[outlying]] - x)
    downhill = problem.path.log_density(nearer) < height
    return x[downhill], height[downhill]


def _walk_up(
    problem: Problem, state: State, shapes: Array, rng: np.random.Generator
) -> tuple[State, Array]:
    """Run random walks that each find their own step size, and so the width of their mode."""
    d, log_sizes = state.x.shape[1], np.full((len(state.x), 1), np.log(0.03))
    for gain in np.linspace(1, 0.1, CLIMBING_STEPS):
        steps = np.einsum("nij,nj->ni", shapes, rng.standard_normal(state.x.shape))
        proposal = problem.path.evaluate(state.x + np.exp(log_sizes) * steps)
        state, info = metropolis(problem.path, state, proposal, rng)
        log_sizes += gain * (info.acceptance[:, None] - 0.3)
    # A random walk that accepts this often has steps of about 2.4 / √d standard deviations.
    return state, shapes * np.exp(log_sizes)[..., None] * d**0.5 / 2
