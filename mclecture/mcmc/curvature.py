"""Measure how a log density curves, by differences, and climb it by Newton's method."""

from collections.abc import Callable

import numpy as np

from mclecture.core.arrays import Array
from mclecture.mcmc.climb import stencil

LogDensity = Callable[[Array], Array]

DIFFERENCE, CONVERGED = 0.01, 0.02  # in standard deviations
STEP_LENGTHS = 2.0 ** np.arange(-8, 3)  # to try, as multiples of Newton's own
MOST_ROUNDS = 30


def log_curvatures(log_density: LogDensity, x: Array, n: int) -> tuple[Array, Array]:
    """Return those of about n of the draws x that have one, and the log curvature on each axis."""
    points, d = x[:: max(len(x) // n, 1)], x.shape[1]
    around = points[:, None] + DIFFERENCE * x.std(axis=0) * stencil(d)
    here, up, down = np.split(
        log_density(around.reshape(-1, d)).reshape(len(points), -1), [1, d + 1], 1
    )
    with np.errstate(all="ignore"):
        curvatures = np.log(abs(2 * here - up - down))
    usable = np.isfinite(curvatures).all(axis=1)
    return points[usable], curvatures[usable]


def laplace(
    log_density: LogDensity, mode: Array, root: Array, rounds: int = MOST_ROUNDS
) -> tuple[Array, Array, float] | None:
    """From a guess, find a mode, a root of its covariance and its log mass, if there is one."""
    with np.errstate(all="ignore"):
        for _ in range(rounds):
            mode, root, log_mass = newton_step(log_density, mode, root)
            if log_mass > -np.inf:
                return mode, root, log_mass
    return None


def newton_step(log_density: LogDensity, mode: Array, root: Array) -> tuple[Array, Array, float]:
    """Take one step uphill. The log mass that is returned is finite only at a mode."""
    height, slope, curvature = _derivatives(log_density, mode, root)
    if not np.isfinite(curvature).all():
        return mode, root, -np.inf
    # Far from a mode, an unknown noise level makes the surface a saddle.
    bends, axes = np.linalg.eigh(curvature)
    sizes = np.maximum(abs(bends), 1e-10 * max(abs(bends).max(), 1))
    shrink = np.linalg.inv(np.linalg.cholesky((axes * sizes) @ axes.T))
    root, step = root @ shrink.T, shrink @ slope
    if (sizes == bends).all() and np.linalg.norm(step) < CONVERGED:
        return mode + root @ step, root, height + np.linalg.slogdet(root)[1]
    tries = mode + STEP_LENGTHS[:, None] * (root @ step)
    return tries[np.fmax(log_density(tries), -np.inf).argmax()], root, -np.inf


def _derivatives(log_density: LogDensity, mode: Array, root: Array) -> tuple[float, Array, Array]:
    """The log density at a point, and its slope and curvature along the columns of `root`."""
    d, (i, j) = len(mode), np.triu_indices(len(mode), 1)
    axes = DIFFERENCE * root.T
    offsets = np.vstack([axes, axes[i] + axes[j]])
    values = log_density(mode + np.vstack([0 * mode, offsets, -offsets]))
    up, down = np.split(values[1:], 2)
    bends = (2 * values[0] - up - down) / DIFFERENCE**2
    curvature = np.diag(bends[:d])
    curvature[i, j] = curvature[j, i] = (bends[d:] - bends[i] - bends[j]) / 2
    return values[0], (up - down)[:d] / (2 * DIFFERENCE), curvature
