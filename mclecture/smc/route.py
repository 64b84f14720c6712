"""Choose the path that a sampler follows, so that its evidence is right.

The path from a vague prior can pass through a funnel, where every run lags alike and their
agreement proves nothing. So one run along it serves only to find the posterior. A reference is
fitted there and improved, and the sampler takes the short path from that. Each path checks the
other.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.estimate import Estimate
from mclecture.core.target import State
from mclecture.mcmc.curvature import laplace
from mclecture.mcmc.doubts import heights_at
from mclecture.smc.annealing import Pilot, Plan
from mclecture.smc.centring import Centring, fit_centring
from mclecture.smc.loop import Generation
from mclecture.smc.mixture import StudentMixture, fit_mixture
from mclecture.smc.neck import NECK, is_steep
from mclecture.smc.problem import MOST_FITTED_DIMENSIONS, Problem, is_generic
from mclecture.smc.reference import Fit, SecondPath, log_prior_constant, second_path
from mclecture.smc.runs import Run
from mclecture.smc.scouts import evenly, mode_in_conflict, scout, summit
from mclecture.smc.stages import Stage, Stages, fly
from mclecture.smc.warp import Warp, fit_warp, governing
from mclecture.smc.warped import WarpedMixture

SURVEY_PARTICLES, SURVEY_KEEP, SURVEY_MOVES = 500, 0.7, 6
LARGEST_SURVEY = 200_000
REFINING_KEEP, MOST_REFINEMENTS = 0.5, 12
FEWEST_FITTED, FITTED_PER_DIMENSION = 4000, 150  # particles
CLOSE_DIVERGENCE = 0.5  # of the posterior from the reference, in nats
CONSTANT_ERROR = 0.1  # the largest to accept in the log of a prior's constant
UNCOVERED = math.log(20)  # a log weight, relative to the mean, that shows a gap in the reference
# An unbiased run falls short whenever it lags, but is e^k too high with probability below e^-k.
LARGEST_EXCESS = 4.0
MOST_PATCHES, PATCH_SHARE = 8, 0.05
# No fit follows the neck of a hierarchical prior. The prior itself does, so it gets this share.
NECK_SHARE = 0.5
# A warp is used if so many draws through it find this share of the posterior at such weights.
WARP_DRAWS, LOST_SHARE, UNREACHED = 2000, 0.0015, math.log(100)


@dataclass(frozen=True)
class Route:
    """The path to follow.

    Attributes
    ----------
    problem : Problem
        Its warnings include any doubt of the path.
    survey : Stage or None
        The run from the prior, if the path is another.
    log_constant : Estimate
        What was taken off the prior's log density to normalise it.
    cloud : Generation or None
        The particles that the reference was fitted to.
    """

    problem: Problem
    survey: Stage | None = None
    log_constant: Estimate = Estimate(0.0, 0.0, 0)  # noqa: RUF009
    cloud: Generation | None = None

    @property
    def shared_error(self) -> Estimate | float:
        """An error about zero that every estimate of log Z along this path shares."""
        return self.log_constant - self.log_constant.value if self.log_constant.stderr else 0.0


def find_route(
    problem: Problem,
    refit: bool,
    rng: np.random.Generator,
    n: int = SURVEY_PARTICLES,
    keep: float = SURVEY_KEEP,
    n_moves: int | None = None,
) -> Stages[Route]:
    """Return the second path if it is wanted and possible, and otherwise the first."""
    if not (refit and problem.in_open_space and is_generic(problem.kernel)):
        return Route(problem)
    size = _survey_size(problem, n, rng)
    if size is None or not (constant := log_prior_constant(problem, rng)).stderr < CONSTANT_ERROR:
        return Route(problem)
    pilot = Pilot(problem, Plan([0.0], []), keep, n_moves, SURVEY_MOVES, surveys=True)
    survey = yield from fly(pilot, size, rng, keep_history=True)

    search = _Search(problem, constant.value, survey, rng)
    visited = [step.particles for step in survey.history]
    heights, seen = problem.path.log_density_of(visited[-1]), [state.x for state in visited]
    search.finds = peak = summit(problem.path, seen[-1], heights, seen)
    settled = yield from search.refine()
    search.finds = scout(problem, search.plain, visited, rng)
    if search.path().fitted is not search.fitted:
        settled = yield from search.refine()
    if hidden := mode_in_conflict(problem, search.last.particles.x, search.last.weights):
        # The mode in hand is listed too. It may now be slight, yet far enough off to move a mean.
        centres, roots = search.plain.centres, search.plain.roots
        both = problem.path.evaluate(np.array([hidden[0], *centres]))
        search.finds = both, np.array([hidden[1], *roots])
        settled = yield from search.refine()
    far = search.divergence > CLOSE_DIVERGENCE
    centring = fit_centring(search.heights, search.draws) if far else None
    # A warp follows one scale exactly, and a centring follows any number of them roughly.
    if not (centring and centring.n_scales > 1) and search.try_a_warp():
        settled = yield from search.refine()
    if centring and (search.stuck or not search.warped):
        search.centre(centring)
        settled = yield from search.refine()

    doubts: tuple[str, ...] = ()
    if search.stuck and governing(search.heights, search.draws) is not None:
        doubts += (
            "the posterior bends or narrows more than the fitted reference can follow, so its far "
            "ends may be missed; reparameterise, as by centring effects that the data pin down",
        )
    if not settled:
        doubts += (
            f"the reference was still changing after {MOST_REFINEMENTS} fits, so part of the "
            "posterior may be missed; reparameterise, and check that the posterior is proper",
        )
    # Leaps fitted to the very particles that they move flatter the survey a little at each step.
    flattery = 0.05 * len(survey.rows) * survey.last.particles.x.shape[1] ** 2 / size
    if (excess := survey.last.log_z - search.last.log_z) > LARGEST_EXCESS + flattery:
        doubts += (
            f"the path from the prior found a log evidence {excess:.1f} above that from the "
            "fitted reference, which may have lost a mode; compare with refit=False",
        )
    second = _along(search.guarded_path(peak[0]))
    second = replace(second, warnings=second.warnings + doubts)
    return Route(second, Stage(pilot.plan, [survey]), constant, search.last)


def _survey_size(problem: Problem, n: int, rng: np.random.Generator) -> int | None:
    """Enough particles to show a shape, even where the likelihood is mostly zero, if any are."""
    if (d := problem.sample(rng, 1).shape[1]) > MOST_FITTED_DIMENSIONS:
        return None
    n = max(n, 12 * d)
    while np.count_nonzero(problem.draw(n, rng).log_likelihood > -np.inf) < 2 * d + 8:
        if (n := 4 * n) > LARGEST_SURVEY:
            return None
    return n


class _Search:
    """The best knowledge so far of the posterior: a fit, its log Z, and what scouts found."""

    def __init__(
        self, problem: Problem, log_constant: float, survey: Run, rng: np.random.Generator
    ) -> None:
        self.problem, self.log_constant, self.rng = problem, log_constant, rng
        self.finds: tuple[State, Array] | None = None
        self.warped: WarpedMixture | None = None
        self.divergence = math.inf
        self._learn(survey)

    @property
    def fitted(self) -> Fit:
        return self.warped or self.plain

    @property
    def stuck(self) -> bool:
        """Whether the fit has stopped far short of the posterior."""
        warp = self.warped and self.warped.warp
        cut_short = isinstance(warp, Warp) and warp.cut_short
        return cut_short or self.divergence > 2 * CLOSE_DIVERGENCE

    @property
    def draws(self) -> Array:
        return evenly(self.last.particles.x, self.last.weights)

    def heights(self, x: Array) -> Array:
        return heights_at(self.problem.path, x)

    def refine(self) -> Stages[bool]:
        """Run from the reference and refit it, until that stops helping. Return whether it did."""
        d, divergence = self.last.particles.x.shape[1], math.inf
        # Fewer leaps succeed in many dimensions, and a fit to copies would be worse than the last.
        n, n_moves = max(FEWEST_FITTED, FITTED_PER_DIMENSION * d), max(2, d // 8)
        for _ in range(MOST_REFINEMENTS):
            path, earlier = self.path(), (self.last.log_z, divergence)
            pilot = Pilot(_along(path), Plan([0.0], []), REFINING_KEEP, n_moves)
            self._learn((yield from fly(pilot, n, self.rng)))
            weights, log_ratios = self.last.weights, self.last.particles.log_likelihood
            divergence = weights[weights > 0] @ log_ratios[weights > 0] - self.last.log_z
            self.divergence = divergence
            steady = abs(self.last.log_z - earlier[0]) < 0.3 and divergence > 0.8 * earlier[1]
            if divergence < CLOSE_DIVERGENCE or steady:
                return True
        return False

    def try_a_warp(self) -> bool:
        """Fit through a warp from now on, if that reaches mass which the plain mixture lacks."""
        if not (found := fit_warp(self.heights, x := self.draws, self.stuck)):
            return False
        warp, mean, spread = found
        centre, scales = np.zeros((1, x.shape[1])), np.ones(x.shape[1])
        centre[0, 0], scales[0] = mean, spread
        start = StudentMixture(np.ones(1), centre, np.diag(scales)[None])
        path, warped = self.path(), WarpedMixture(self.plain, warp, start)
        x = warped.draw(self.rng, WARP_DRAWS)
        state = path.evaluate(x, allow_nan=True)
        lost = state.log_likelihood - self.last.log_z > UNREACHED
        log_weights = path.log_density_of(state) - self.last.log_z - warped.log_density(x)
        if np.exp(np.minimum(log_weights[lost], 0)).sum() > LOST_SHARE * WARP_DRAWS:
            self.warped = warped
        return self.warped is not None

    def centre(self, centring: Centring) -> None:
        """Fit to centred effects from now on."""
        u = centring.forward(self.draws)[0]
        fitted = fit_mixture(u, np.ones(len(u)))
        # The cloud may be caught on one stretch of the ridge, far from the mode.
        if peak := laplace(partial(centring.centred, self.heights), u[0], np.diag(u.std(axis=0))):
            mode, root, _ = peak
            fitted = fitted.including(mode, root, 0.5)
        self.warped = WarpedMixture(self.plain, centring, fitted)

    def path(self) -> SecondPath:
        """The path from the fit, with a patch wherever a scout stands on mass that it lacks."""
        path = second_path(self.problem, self.fitted, self.log_constant)
        if self.finds is None:
            return path
        state, roots = self.finds
        used = np.zeros(len(roots), dtype=bool)
        for _ in range(MOST_PATCHES):
            log_weights = np.where(used, -np.inf, self._log_weights(path, state))
            if log_weights[worst := log_weights.argmax()] < UNCOVERED:
                break
            patched = path.fitted.including(state.x[worst], roots[worst], PATCH_SHARE)
            path, used[worst] = replace(path, fitted=patched), True
        return path

    def guarded_path(self, peak: State) -> SecondPath:
        """The same, with more of the prior if that brings a neck within reach of the runs."""
        path = self.path()
        guarded = replace(path, prior_share=NECK_SHARE)
        before, after = (self._log_weights(each, peak)[0] for each in (path, guarded))
        depths = path.log_density_of(path.convert(peak)) - path.log_density_of(self.last.particles)
        steep = is_steep(depths, self.last.weights, peak.x.shape[1])
        return guarded if steep and before > UNCOVERED and after < NECK else path

    def _log_weights(self, path: SecondPath, state: State) -> Array:
        """The log of the posterior's density over the reference's."""
        return path.convert(state).log_likelihood - self.last.log_z

    def _learn(self, run: Run) -> None:
        self.last, cloud = run.last, (run.last.particles.x, run.last.weights)
        self.plain = fit_mixture(*cloud)
        self.warped = self.warped and self.warped.refitted(self.plain, *cloud)


def _along(path: SecondPath) -> Problem:
    return replace(path.first, path=path, sample=path.draw)
