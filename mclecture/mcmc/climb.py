"""Climb a log density by a quasi-Newton method, which also finds the shape of the peak."""

import warnings
from collections.abc import Callable

import numpy as np

from mclecture.core.arrays import Array

DIFFERENCE = 1e-5  # in units of the scale
MOST_ITERATIONS = 1200


def climb(
    log_density: Callable[[Array], Array], start: Array, scale: Array, reach: Array | float = np.inf
) -> tuple[Array, Array]:
    """Return a peak within `reach` of `start`, and a rough Cholesky root of its covariance."""
    from scipy.optimize import minimize

    d = len(start)
    steps = DIFFERENCE * stencil(d)

    def depth_and_slope(z: Array) -> tuple[float, Array]:
        near = (abs(scale * z) <= reach).all()
        if near and np.isfinite(depths := -log_density(start + scale * (z + steps))).all():
            return depths[0], (depths[1 : d + 1] - depths[d + 1 :]) / (2 * DIFFERENCE)
        return np.inf, np.zeros(d)

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        options = {"maxiter": min(20 * d + 20, MOST_ITERATIONS), "gtol": 1e-3}
        found = minimize(depth_and_slope, np.zeros(d), jac=True, method="BFGS", options=options)
    try:
        root = np.linalg.cholesky(found.hess_inv)
    except np.linalg.LinAlgError:
        root = np.eye(d)
    return start + scale * found.x, scale[:, None] * root


def stencil(d: int) -> Array:
    """The origin, a unit step up each axis, and a unit step down each."""
    return np.vstack([np.zeros(d), np.eye(d), -np.eye(d)])
