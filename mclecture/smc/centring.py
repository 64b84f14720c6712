"""Coordinates that undo the non-centring of a hierarchy, for any number of scales.

Precise data pin down each product of a scale and an effect, which leaves a thin, curved ridge. The
curvature along such an effect grows as the square of its scale, and that is how we pair them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mclecture.core.arrays import Array
from mclecture.smc.warp import LogDensity, log_curvatures

PROBED = 200  # draws at which the curvature is measured
UNEXPLAINED = 0.7  # the largest share of its variance that a scale may leave
LARGEST_LOG = 100.0  # of a scale: a heavy-tailed draw must not overflow


@dataclass(frozen=True, eq=False)
class Centring:
    """Multiplies x[i] by exp(x[j]) wherever ``pairs[j, i]`` is one. No scale is also an effect."""

    pairs: Array

    def forward(self, x: Array) -> tuple[Array, Array]:
        """Return the centred coordinates, and the log of the Jacobian."""
        logs = self._logs(x)
        return x * np.exp(logs), logs.sum(axis=1)

    def inverse(self, u: Array) -> Array:
        """Undo `forward`."""
        return u * np.exp(-self._logs(u))

    def pull_back(self, x: Array, gradient: Callable[[Array], Array]) -> Array:
        """The gradient at x of a log density, from its `gradient` in the centred coordinates."""
        u, logs = self.forward(x)[0], self._logs(x)
        slope = gradient(u)
        through_scales = (slope * u + 1) @ self.pairs.T * (abs(x) < LARGEST_LOG)
        return slope * np.exp(logs) + through_scales

    def _logs(self, x: Array) -> Array:
        return x.clip(-LARGEST_LOG, LARGEST_LOG) @ self.pairs


def fit_centring(log_density: LogDensity, x: Array) -> Centring | None:
    """Return the centring of a posterior with the draws x, if any coordinate needs it."""
    points, curvatures = log_curvatures(log_density, x, PROBED)
    if len(points) < PROBED / 2:
        return None
    log_sharpness = curvatures / 2
    left = (log_sharpness[:, None, :] - points[:, :, None]).var(axis=0)
    np.fill_diagonal(left, np.inf)
    pairs = (left == left.min(axis=0)) & (left < UNEXPLAINED * log_sharpness.var(axis=0))
    # Of two coordinates that claim each other, the one with more effects is the scale.
    counts = pairs.sum(axis=1)
    pairs &= counts[:, None] > counts
    pairs[:, pairs.any(axis=1)] = False
    return Centring(pairs.astype(float)) if pairs.any() else None
