"""Coordinates that undo the non-centring of a hierarchy, for any number of scales.

Precise data pin down each product of a scale and an effect, which leaves a thin, curved ridge. The
curvature along such an effect is its prior's, plus a multiple of the square of its scale. That is
how we pair them, and each effect is then stretched by the root of its curvature.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mclecture.core.arrays import Array
from mclecture.mcmc.curvature import LogDensity, log_curvatures

PROBED = 200  # draws at which the curvature is measured
UNEXPLAINED = 0.8  # the largest share of its variance that a scale may leave
KNEES = np.arange(-8, 2, 0.25)  # to try, from the mean of a log scale
LARGEST_LOG = 100.0  # of a scale: a heavy-tailed draw must not overflow


@dataclass(frozen=True, eq=False)
class Centring:
    """Multiplies x[i] by hypot(1, exp(x[j] - knees[i])) wherever ``pairs[j, i]`` is one.

    No scale j is also an effect i. A coordinate that is no effect has an infinite knee.
    """

    pairs: Array
    knees: Array

    @property
    def n_scales(self) -> int:
        """How many scales have effects."""
        return int(self.pairs.any(axis=1).sum())

    def forward(self, x: Array) -> tuple[Array, Array]:
        """Return the centred coordinates, and the log of the Jacobian."""
        logs = self._logs(x)
        return x * np.exp(logs), logs.sum(axis=1)

    def inverse(self, u: Array) -> Array:
        """Undo `forward`."""
        return u * np.exp(-self._logs(u))

    def pull_back(self, x: Array, gradient: Callable[[Array], Array]) -> Array:
        """The gradient at x of a log density, from its `gradient` in the centred coordinates."""
        stretch = np.exp(logs := self._logs(x))
        slope = gradient(u := x * stretch)
        through_scales = ((slope * u + 1) * -np.expm1(-2 * logs)) @ self.pairs.T
        return slope * stretch + through_scales * (x < LARGEST_LOG)

    def centred(self, log_density: LogDensity, u: Array) -> Array:
        """The log density of the centred coordinates."""
        return log_density(self.inverse(u)) - self._logs(u).sum(axis=1)

    def _logs(self, x: Array) -> Array:
        return _log_stretch(np.minimum(x, LARGEST_LOG) @ self.pairs - self.knees)


def fit_centring(log_density: LogDensity, x: Array) -> Centring | None:
    """Return the centring of a posterior with the draws x, if any coordinate needs it."""
    points, curvatures = log_curvatures(log_density, x, PROBED)
    if len(points) < PROBED / 2:
        return None
    knees = points.mean(axis=0) + KNEES[:, None]
    stretches = (_log_stretch(points - knee)[:, :, None] for knee in knees)
    misfits = np.array([(curvatures[:, None] / 2 - each).var(axis=0) for each in stretches])
    left = misfits.min(axis=0)
    np.fill_diagonal(left, np.inf)
    pairs = (left == left.min(axis=0)) & (left < UNEXPLAINED * (curvatures / 2).var(axis=0))
    # Of two coordinates that claim each other, the one with more effects is the scale.
    counts = pairs.sum(axis=1)
    pairs &= counts[:, None] > counts
    pairs[pairs.sum(axis=1) < 2] = False  # A lone pair is mostly chance.
    pairs[:, pairs.any(axis=1)] = False
    scales, effects = np.nonzero(pairs)
    chosen = np.full(len(pairs), np.inf)
    chosen[effects] = knees[misfits.argmin(axis=0)[scales, effects], scales]
    return Centring(pairs.astype(float), chosen) if pairs.any() else None


def _log_stretch(past_knee: Array) -> Array:
    return np.logaddexp(0, 2 * past_knee) / 2
