"""Coordinates in which a posterior that bends and narrows along one coordinate is round.

Given a hierarchy's scale t, its effects are nearly normal, though their centre and shape change so
much with t that no mixture follows them. So we find that normal at a row of values of t, by
Laplace's method, and join them with splines, much as INLA does (Rue, Martino and Chopin, 2009).
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mclecture.core.arrays import Array
from mclecture.mcmc.curvature import MOST_ROUNDS, LogDensity, log_curvatures, newton_step

PROBED = 48  # draws at which the curvature is measured
VARIES = 0.1  # the least spread of its log that is worth following
KNOTS = np.linspace(-8, 8, 33)  # in standard deviations of t
DEEP, MOST_WIDENINGS = 7.0, 5  # how far the log density of t must fall within the knots
SHALLOW = 4.0  # a fall so small leaves mass beyond them
FEWEST_KNOTS = 6


class Warp:
    """Keeps coordinate `index`, t, and takes the rest to exp(s) U (x - m), where all depend on t.

    U is triangular, with ones on its diagonal. Beyond the `knots` nothing changes any more, so a
    warp is `cut_short` if they end where there is still mass.
    """

    def __init__(
        self, index: int, knots: Array, modes: Array, whiteners: Array, cut_short: bool
    ) -> None:
        from scipy.interpolate import CubicSpline

        self.index, self.ends, self.cut_short = index, knots[[0, -1]], cut_short
        scales = whiteners.diagonal(axis1=1, axis2=2)
        tables = modes, np.log(scales), whiteners / scales[:, :, None]
        self._splines = [CubicSpline(knots, table) for table in tables]

    def forward(self, x: Array) -> tuple[Array, Array]:
        """Return the round coordinates, with t first, and the log of the Jacobian."""
        m, s, shear = self._at(x[:, self.index])
        return self._round(x, m, s, shear), s.sum(axis=1)

    def inverse(self, u: Array) -> Array:
        """Undo `forward`."""
        m, s, shear = self._at(u[:, 0])
        rest = m + np.linalg.solve(shear, (np.exp(-s) * u[:, 1:])[..., None])[..., 0]
        return np.insert(rest, self.index, u[:, 0], axis=1)

    def pull_back(self, x: Array, gradient: Callable[[Array], Array]) -> Array:
        """The gradient at x of a log density, from its `gradient` in the round coordinates."""
        t = x[:, self.index]
        (m, s, shear), (dm, ds, dshear) = self._at(t), self._at(t, 1)
        slope = gradient(u := self._round(x, m, s, shear))
        scaled = np.exp(s) * slope[:, 1:]
        drift = _times(dshear, np.delete(x, self.index, axis=1) - m) - _times(shear, dm)
        through_t = (scaled * drift + ds * (slope[:, 1:] * u[:, 1:] + 1)).sum(axis=1)
        along = slope[:, 0] + through_t * (t == t.clip(*self.ends))
        return np.insert(_times(shear.swapaxes(1, 2), scaled), self.index, along, axis=1)

    def _round(self, x: Array, m: Array, s: Array, shear: Array) -> Array:
        rest = np.exp(s) * _times(shear, np.delete(x, self.index, axis=1) - m)
        return np.column_stack([x[:, self.index], rest])

    def _at(self, t: Array, derivative: int = 0) -> list[Any]:
        return [spline(t.clip(*self.ends), derivative) for spline in self._splines]


def fit_warp(
    log_density: LogDensity, x: Array, stuck: bool = False
) -> tuple[Warp, float, float] | None:
    """Return a warp for a posterior with the draws x, and the mean and spread of t under it.

    Draws that are `stuck` may span too little of it for the curvature to vary much.
    """
    with np.errstate(all="ignore"):
        if x.shape[1] < 2 or (index := governing(log_density, x, 0 if stuck else VARIES)) is None:
            return None
        t, rest = x[:, index], np.delete(x, index, axis=1)
        root = np.linalg.cholesky(np.atleast_2d(np.cov(rest[:, ::-1].T)))[::-1, ::-1]
        for widening in range(MOST_WIDENINGS):
            knots = t.mean() + 2**widening * t.std() * KNOTS
            found = _conditionals(log_density, index, knots, rest.mean(axis=0), root)
            knots, modes, roots, log_masses = found
            if len(knots) < FEWEST_KNOTS:
                return None
            if len(knots) < len(KNOTS) or _shortfall(log_masses) > DEEP:
                break
    masses = np.exp(log_masses - log_masses.max())
    mean = np.average(knots, weights=masses)
    spread = np.sqrt(np.average((knots - mean) ** 2, weights=masses))
    warp = Warp(index, knots, modes, np.linalg.inv(roots), _shortfall(log_masses) < SHALLOW)
    return warp, mean, max(spread, t.std())


def governing(log_density: LogDensity, x: Array, least: float = VARIES) -> int | None:
    """The coordinate that best explains how the curvature differs from draw to draw, if it does."""
    points, curvatures = log_curvatures(log_density, x, PROBED)
    if len(points) < PROBED / 2 or (curvature := curvatures.mean(axis=1)).std() <= least:
        return None
    standard = (points - x.mean(axis=0)) / x.std(axis=0)
    misfits = [np.polyfit(t, curvature, 2, full=True)[1].sum() for t in standard.T]
    return int(np.argmin(misfits))


def _conditionals(
    log_density: LogDensity, index: int, knots: Array, mode: Array, root: Array
) -> tuple[Array, Array, Array, Array]:
    """Run Newton's method at all knots at once. Return the run of them that it converged at.

    With each come its mode, an upper triangular root of its covariance, and its log mass.
    """
    modes, roots = np.tile(mode, (len(knots), 1)), np.tile(root, (len(knots), 1, 1))
    log_masses, kept = np.full(len(knots), -np.inf), np.zeros(len(knots), dtype=bool)
    for _ in range(MOST_ROUNDS):
        for k in np.flatnonzero(log_masses == -np.inf):
            modes[k], roots[k], log_masses[k] = newton_step(
                partial(_given, log_density, index, knots[k]), modes[k], roots[k]
            )
        done = log_masses > -np.inf
        runs, before = np.cumsum(~done), kept
        kept = done & (runs == runs[log_masses.argmax()])
        if not kept.any():
            continue
        if kept.all() or _shortfall(log_masses[kept]) > 2 * DEEP:
            break
        # The knots next to the run start again from its ends, once each.
        for end, side in zip(np.flatnonzero(kept)[[0, -1]], (-1, 1)):
            if not before[end] and 0 <= end + side < len(knots) and kept.sum() > 1:
                modes[end + side], roots[end + side] = (
                    2 * modes[end] - modes[end - side],
                    roots[end],
                )
    return knots[kept], modes[kept], roots[kept], log_masses[kept]


def _shortfall(log_masses: Array) -> float:
    """How far the higher of the two ends lies below the peak."""
    return log_masses.max() - log_masses[[0, -1]].max()


def _given(log_density: LogDensity, index: int, t: float, rest: Array) -> Array:
    return log_density(np.insert(rest, index, t, axis=1))


def _times(matrices: Array, vectors: Array) -> Array:
    return np.einsum("nij,nj->ni", matrices, vectors)
