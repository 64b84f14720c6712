"""Find out whether a few coordinates hold HMC back, and fit the ridge along which each moves."""

import math

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.diagnostics import split_rhat
from mclecture.mcmc.adapt.metric import LARGEST_AUTOMATIC_DENSE
from mclecture.mcmc.ensemble import Ensemble, Rounds
from mclecture.mcmc.group import Group, Trace
from mclecture.mcmc.kernels.ridge import Ridge, RidgeHMC, powers

# A coordinate is slow if it takes this many steps for each effective draw.
SLOW = 2.2
# So many of the slowest may get a move each, if they take this share of the very slowest's steps.
MOST_RIDGES, RIVAL = 3, 0.4
# The fit has 2 d unknowns for each coordinate. It takes this share of the run foreseen, within
# these numbers of points for each dimension. Fewer dimensions than these count as so many.
PILOT_SHARE, POINTS, FEW_DIMENSIONS = 0.04, (10, 40), 40
# The run foreseen must be this many times as long as the draws that the fit would use up.
LEAST_AHEAD = 4
# The move is tried on about this many points that the fit has not seen.
TRIAL_POINTS = 128
# It is kept if it moves the slow coordinate this share of as far as HMC does, in mean square.
WORTHWHILE = 0.5
# Newton's steps on the log precisions, and the most that one may change them.
REFITS, MOST_CHANGE = 3, 0.7


def add_ridge(ensemble: Ensemble, n_steps: int, ess: float) -> Rounds[Trace | None]:
    """Make some draws with HMC, and return them, unless moves along a ridge would pay.

    Every group then gains those moves, and the draws count as warm-up.
    """
    trace = yield from ensemble.sample(n_steps)
    d, chains = trace.draws.shape[2], len(ensemble.groups[0].state.x)
    if not (1 < d <= LARGEST_AUTOMATIC_DENSE and np.isfinite(trace.draws).all()):
        return trace
    times = 1 + np.nan_to_num(split_rhat(trace.draws) ** 2 - 1, posinf=0) * n_steps / 2
    least_time = max(SLOW, RIVAL * times.max())
    slowest = [i for i in np.argsort(-times)[:MOST_RIDGES] if times[i] >= least_time]
    ahead = times.max() * ess / ensemble.chains
    points = np.clip(PILOT_SHARE * ahead * chains, *np.multiply(POINTS, max(d, FEW_DIMENSIONS)))
    fitted = math.ceil(points / chains)
    needed = fitted + math.ceil(TRIAL_POINTS / chains)
    if not slowest or ahead < LEAST_AHEAD * max(needed, n_steps):
        return trace
    if needed > n_steps:
        trace = yield from ensemble.sample(needed - n_steps, trace)
    first, steps = ensemble.groups[0], trace.draws[:chains, -needed:].swapaxes(0, 1)
    with np.errstate(all="ignore"):
        # A step at a time, as the target's memory may grow with the batch.
        gradients = np.concatenate([first.target.gradient_at(x) for x in steps[:fitted]])
    cloud = np.concatenate(steps[:fitted])
    moves, ridges = RidgeHMC(**vars(first.kernel), ridges=()).moves, list[Ridge]()
    for slow in slowest:
        try:
            with np.errstate(all="ignore"):
                ridge = fit_ridge(cloud, gradients, slow)
        except np.linalg.LinAlgError:  # the target is far from Gaussian, even given that coordinate
            break
        jump = np.mean([_squared_jump(ridge, first, x) for x in steps[fitted:]])
        # An autoregression with this autocorrelation time has mean squared jump 4 / (1 + time).
        if not moves * jump > WORTHWHILE * 4 / (1 + times[slow]):
            break  # this coordinate will set the length of the run, whatever is done for the next
        ridges.append(ridge)
    if not ridges:
        return trace
    for group in ensemble.groups:
        settings = vars(group.kernel)
        longer = settings["n_leapfrog"] + (moves == 1)
        group.kernel = RidgeHMC(**settings | {"n_leapfrog": longer}, ridges=tuple(ridges))
    return None


def fit_ridge(x: Array, gradients: Array, slow: int) -> Ridge:
    """Fit the law of the other coordinates given the `slow` one, to (n, d) points.

    A Gaussian's gradient is minus its precision times the offset, with no noise. So regressions
    on the gradients need far fewer points than the moments of the draws would.
    """
    centre, spread = x.mean(axis=0), x.std(axis=0)
    z, others = (x - centre) / spread, np.arange(len(centre)) != slow
    y, slopes, basis = z[:, others], (gradients * spread)[:, others], powers(z[:, slow])
    regress = np.linalg.pinv(basis)
    change, vectors = _diagonalise(y - basis @ (regress @ y), slopes, basis)
    w, slopes = y @ np.linalg.inv(vectors).T, slopes @ vectors
    log_precision = np.array([np.zeros_like(change), change])
    for _ in range(REFITS):
        precision = np.exp(basis[:, :2] @ log_precision)
        means = regress @ (w + slopes / precision)
        offsets = w - basis @ means
        score = basis[:, :2].T @ (-offsets * (slopes + precision * offsets))
        log_precision += np.clip(score / (precision * offsets**2).sum(0), -MOST_CHANGE, MOST_CHANGE)
    axes = np.zeros((len(centre), len(centre)))
    axes[:-1, others], axes[-1, slow] = vectors.T, 1
    means, growth = np.c_[means, [0, 1, 0]], np.r_[-log_precision[1] / 2, 0]
    return Ridge(centre, axes * spread, np.linalg.inv(axes) / spread[:, None], means, growth)


def _diagonalise(offsets: Array, slopes: Array, basis: Array) -> tuple[Array, Array]:
    """Fit a precision of A + t B. Return the axes in which A is the identity and B is diagonal."""
    d, features = offsets.shape[1], np.hstack([offsets, basis[:, [1]] * offsets, basis])
    a, b = -np.linalg.solve(features.T @ features, features.T @ slopes)[: 2 * d].reshape(2, d, d)
    whiten = np.linalg.inv(np.linalg.cholesky((a + a.T) / 2))
    values, vectors = np.linalg.eigh(whiten @ (b + b.T) / 2 @ whiten.T)
    return values, whiten.T @ vectors


def _squared_jump(ridge: Ridge, group: Group, x: Array) -> float:
    _, info = ridge.step(group.target, group.target.evaluate(x, gradient=True), group.rng)
    return float(np.mean(info.acceptance * ((info.proposal - x) @ ridge.inverse[:, -1]) ** 2))
