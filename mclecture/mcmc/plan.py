"""What a run does when it is not told: which kernels to try, and for how long."""

import math
from typing import Any

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.inputs import as_count
from mclecture.core.model import Model
from mclecture.core.target import AnyTarget, Target, TemperedTarget
from mclecture.mcmc.adapt.ridge import add_ridge
from mclecture.mcmc.conflict import CONFLICT, hidden_mode, supersedes
from mclecture.mcmc.differences import has_steps
from mclecture.mcmc.doubts import (
    DIVERGENCE_LIMIT,
    STICKY_ON_A_RIDGE,
    abandoned_mode,
    chain_doubts,
    glimpse,
    heavy_tail,
    left_in_warmup,
    sticky_edge,
)
from mclecture.mcmc.ensemble import Ensemble, Rounds
from mclecture.mcmc.group import Trace
from mclecture.mcmc.kernel import Kernel, is_ladder
from mclecture.mcmc.kernels.hmc import HMC
from mclecture.mcmc.kernels.ridge import RidgeHMC
from mclecture.mcmc.kernels.slice import Slice
from mclecture.mcmc.stopping import sample_until
from mclecture.mcmc.tuning import needs_fitting
from mclecture.mcmc.warmup import warm_up

MOST_NUMBERS = 2**30
# With no length given, a Target's chains make these draws, and go on until they reach this ESS.
TARGET_DRAWS, TARGET_ESS = 1000, 1000
# Among fewer draws than this in all, the square of a skewed variable looks heavy-tailed.
TAIL_DRAWS = 4000
# A model's chains go on to this ESS: enough for the ends of a credible interval.
MODEL_ESS = 2000
# Fewer draws than this from each chain say little about its autocorrelation.
FEWEST_STEPS = 32
# The caps on a run that extends itself, in steps and in calls to the target. They hold for an
# ESS of up to MODEL_ESS, and grow in proportion beyond it.
MOST_STEPS, MOST_CALLS = 16_000, 200_000
# HMC by finite differences gives way to the slice sampler if its warm-up makes more calls than
# this for each dimension, or its sampling four times as many: by then that would have finished.
TRIAL_CALLS = 1000
# If HMC leaves chains in separate modes, the slice sampler has this many calls to join them.
JOINING_CALLS = 5000
# How often a tuned step is halved, and the draws made again, while it is too long for some region.
MOST_REFINEMENTS = 2
# A sweep of the slice sampler makes 10 d calls, so above this it is no remedy.
MOST_SLICED = 50
# Moves along a ridge are added to this alone. A kernel that the user names is run as it is.
DEFAULT_HMC = HMC()


class Plan:
    """How long to run. `exact` says that the target has its own gradient.

    `own_starts` says that the user gave none, so that the chains may start again elsewhere.
    """

    def __init__(
        self,
        model: Model | None,
        n_steps: Any,
        warmup: Any,
        ess: Any,
        exact: bool,
        own_starts: bool,
    ) -> None:
        if n_steps is not None and ess is not None:
            raise ValueError("Give n_steps or ess, not both: each sets the length of the run.")
        self.model, self.exact, self.asked_ess = model, exact, ess is not None
        self.own_starts = own_starts
        self.n_steps = None if n_steps is None else as_count(n_steps, "n_steps")
        self.warmup = None if warmup is None else as_count(warmup, "warmup", minimum=0)
        self.ess = as_count(ess, "ess") if self.asked_ess else MODEL_ESS if model else TARGET_ESS
        self.effort = max(1.0, self.ess / MODEL_ESS)

    def fewest_steps(self, chains: int, kernel: Kernel | None = None) -> int:
        if self.model or self.asked_ess:
            return max(FEWEST_STEPS, math.ceil(self.ess / chains / 2))
        return max(getattr(kernel, "fewest_draws", TARGET_DRAWS), math.ceil(TAIL_DRAWS / chains))

    def fit_in_memory(self, kept: Array) -> None:
        each = kept.size + len(kept) * (2 + (self.model.layout.width if self.model else 0))
        if (numbers := each * (self.n_steps or self.fewest_steps(len(kept)))) > MOST_NUMBERS:
            raise ValueError(
                f"The run would keep {8 * numbers / 2**30:,.0f} GB of draws, above the limit of "
                f"{8 * MOST_NUMBERS // 2**30} GB; lower n_steps or ess, or keep less with record="
            )
        self.most_steps = min(int(MOST_STEPS * self.effort), MOST_NUMBERS // each // 4)

    def sample(
        self, ensemble: Ensemble, calls: float, seek_ridge: bool = False
    ) -> Rounds[tuple[Trace, tuple[str, ...]]]:
        """Make the draws. Return them, with a warning if they fall short of the ESS."""
        if self.n_steps is not None:
            return (yield from ensemble.sample(self.n_steps)), ()
        fewest = self.fewest_steps(ensemble.chains, ensemble.groups[0].kernel)
        limits = fewest, self.most_steps, calls
        first = (yield from add_ridge(ensemble, FEWEST_STEPS, self.ess)) if seek_ridge else None
        trace, size = yield from sample_until(ensemble, self.ess, *limits, self.natural, first)
        short = f"the run stopped at an effective sample size of {size:,.0f}, short of {self.ess:,}"
        return trace, (short,) * (size < self.ess)

    def natural(self, draws: Array) -> Array:
        if self.model is None:
            return draws
        return self.model.natural(draws.reshape(-1, draws.shape[2])).reshape(*draws.shape[:2], -1)


def rounds(
    ensemble: Ensemble, target: AnyTarget, kernels: list[Any], plan: Plan, doubts: list[str]
) -> Rounds[None]:
    """Sample, and again from a hidden mode if there is one. Put the last run's in `doubts`."""
    trace = yield from _try_kernels(ensemble, target, kernels, plan, doubts)
    if doubts or ensemble.groups[0].record or is_ladder(target):
        return
    prior = target.prior if isinstance(target, TemperedTarget) else None
    prior = plan.model.top_prior if plan.model else prior
    first = _cloud(trace)
    if not (prior and (hidden := hidden_mode(prior, target, first[0]))):
        return
    if plan.own_starts:
        for group in ensemble.groups:
            group.state = target.start(np.broadcast_to(hidden[0], group.state.x.shape))
        trace = yield from _try_kernels(ensemble, target, kernels, plan, doubts)
    if not (plan.own_starts and supersedes(_cloud(trace), first)):
        doubts.append(CONFLICT)


def _cloud(trace: Trace) -> tuple[Array, Array]:
    return np.concatenate(glimpse(trace.draws)), glimpse(trace.log_density).ravel()


def _try_kernels(
    ensemble: Ensemble, target: AnyTarget, kernels: list[Any], plan: Plan, doubts: list[str]
) -> Rounds[Trace]:
    """Run each kernel in turn until one leaves no doubt."""
    groups, ending = ensemble.groups, "ready"
    starts = np.concatenate([group.state.x for group in groups])
    for kernel in kernels:
        replaceable, calls = kernel is not kernels[-1], MOST_CALLS * plan.effort
        on_trial, joining = replaceable and not plan.exact, ending == "apart"
        trial = TRIAL_CALLS * groups[0].state.x.shape[1] if on_trial else calls
        trial = JOINING_CALLS if joining else trial
        ending = yield from warm_up(ensemble, kernel, plan.warmup, trial, plan.ess)
        failed = ending == "apart" or (ending == "slow" and (on_trial or joining))
        if failed and replaceable:
            continue
        calls = 0 if failed and joining else min(calls, 4 * trial * plan.effort)
        tuned = plan.warmup is None and needs_fitting(kernel) and not failed
        whole = groups[0].record is None
        seek_ridge = tuned and whole and kernel is DEFAULT_HMC and not is_ladder(target)
        trace, short = yield from plan.sample(ensemble, calls, seek_ridge)
        refinements = 0
        while tuned and refinements < MOST_REFINEMENTS and _needs_refining(groups[0].kernel, trace):
            for group in groups:
                group.kernel = group.kernel.refined()
            trace, short = yield from plan.sample(ensemble, calls)
            refinements += 1
        doubts[:] = run_doubts(target, groups[0].kernel, trace, whole)
        if not doubts and whole and getattr(kernel, "generic", False) and not is_ladder(target):
            abandoned = abandoned_mode(target, starts, trace.draws, trace.log_density)
            doubts += abandoned or left_in_warmup(ensemble.watched, trace)
        # A target that needed a finer step has narrow parts, which a short run visits too seldom.
        doubts += short * (plan.asked_ess or on_trial or refinements > 0)
        if not doubts:
            break
    return trace


def _needs_refining(kernel: Kernel, trace: Trace) -> bool:
    if not hasattr(kernel, "refined"):
        return False
    diverged = trace.divergent.mean() > DIVERGENCE_LIMIT
    return bool(diverged or _sticky_edge(kernel, trace))


def _sticky_edge(kernel: Kernel, trace: Trace) -> tuple[str, ...]:
    if isinstance(
        kernel, RidgeHMC
    ):  # no trajectory starts at a draw, so judge the one ending there
        return sticky_edge(trace.draws[:, 1:], trace.acceptance[:, :-1], STICKY_ON_A_RIDGE)
    return sticky_edge(trace.draws, trace.acceptance)


def run_doubts(target: AnyTarget, kernel: Kernel, trace: Trace, whole: bool) -> tuple[str, ...]:
    """The reasons to distrust a trace, which holds `whole` points or a record of them."""
    found = chain_doubts(trace.draws, trace.log_density, trace.divergent)
    if not found and whole and getattr(kernel, "diffusive", False):
        return _sticky_edge(kernel, trace) or heavy_tail(target, trace.draws)
    return found


def default_kernels(target: AnyTarget, model: Model | None, x: Array) -> list[Kernel]:
    """The kernels to try, in order: the quickest, then one that forgives more."""
    if not target.has_gradient:
        data = model.tempered.likelihood if model else target
        if not isinstance(data, Target) or has_steps(data, x):
            return [Slice()]
    return [DEFAULT_HMC, Slice()] if x.shape[1] <= MOST_SLICED else [DEFAULT_HMC]
