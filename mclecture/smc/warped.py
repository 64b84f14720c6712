"""A reference that is mostly a mixture in the round coordinates of a `Warp` or a `Centring`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mclecture.core.arrays import Array
from mclecture.smc.centring import Centring
from mclecture.smc.mixture import StudentMixture, fit_mixture
from mclecture.smc.problem import BLOCK
from mclecture.smc.warp import Warp

PLAIN_SHARE = 0.2  # for other modes, and whatever else the warp has made worse


@dataclass(frozen=True, eq=False)
class WarpedMixture:
    """The `warped` mixture, seen through its `warp`, beside the `plain` one."""

    plain: StudentMixture
    warp: Warp | Centring
    warped: StudentMixture

    def refitted(self, plain: StudentMixture, x: Array, weights: Array) -> WarpedMixture:
        """Return the fit, through the same warp, to another cloud."""
        u = _in_blocks(lambda block: self.warp.forward(block)[0], x)
        return WarpedMixture(plain, self.warp, fit_mixture(u, weights))

    def including(self, centre: Array, root: Array, share: float) -> WarpedMixture:
        """This mixture with one more component."""
        return replace(self, plain=self.plain.including(centre, root, share / PLAIN_SHARE))

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        """Return ``(n, d)`` independent draws."""
        x = _in_blocks(self.warp.inverse, self.warped.draw(rng, n))
        plain = rng.random(n) < PLAIN_SHARE
        x[plain] = self.plain.draw(rng, int(plain.sum()))
        return x

    def log_density(self, x: Array) -> Array:
        """The normalised log density at each row of x."""
        return np.logaddexp(*self._terms(x))

    def gradient(self, x: Array) -> Array:
        """The gradient of `log_density`."""
        terms = self._terms(x)
        part = np.exp(terms[0] - np.logaddexp(*terms))[:, None]
        warped = _in_blocks(lambda block: self.warp.pull_back(block, self.warped.gradient), x)
        return part * self.plain.gradient(x) + (1 - part) * warped

    def _terms(self, x: Array) -> tuple[Array, Array]:
        def warped(block: Array) -> Array:
            u, log_jacobian = self.warp.forward(block)
            return self.warped.log_density(u) + log_jacobian

        plain = math.log(PLAIN_SHARE) + self.plain.log_density(x)
        return plain, math.log1p(-PLAIN_SHARE) + _in_blocks(warped, x)


def _in_blocks(function: Callable[[Array], Array], x: Array) -> Array:
    """A warp has a matrix for each point."""
    return np.concatenate([function(x[i : i + BLOCK]) for i in range(0, len(x), BLOCK)])
