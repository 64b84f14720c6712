"""Warm the chains up for as long as they need, and no longer."""

from typing import Literal

import numpy as np

from mclecture.core.diagnostics import split_rhat
from mclecture.mcmc.doubts import apart, log_masses
from mclecture.mcmc.ensemble import Ensemble, Rounds
from mclecture.mcmc.group import Group, Trace
from mclecture.mcmc.kernel import Kernel, is_ladder
from mclecture.mcmc.tuning import Warmup

# Chains pool what they learn, so the first stage takes about this many steps between them.
FIRST_POINTS, SHORTEST_STAGE, LONGEST_STAGE = 800, 50, 400
# Each later stage doubles the warm-up so far.
MOST_DOUBLINGS = 5
# The end of each half of a stage is judged, from about this many of its steps.
JUDGED_SHARE, JUDGED_STEPS = 0.4, 20
# Chains that pass this, over so few steps, forget their past in well under half of them.
QUICK_RHAT = 1.3
# A long run repays a better metric, so warm-up lasts at least this share of it.
LEAST_SHARE = 0.07
# From this stage on, chains in separate modes are left so: more warm-up would not join them.
PATIENCE = 2
# A chain is trapped if its mode has e^-20 of the best one's mass, with a factor e for each
# dimension to spare; or e^-10, once it has been watched for PATIENCE stages.
# It is left alone while it climbs fast enough to close the gap in a stage.
NEGLIGIBLE = 20.0

Ending = Literal["ready", "apart", "slow"]


def warm_up(
    ensemble: Ensemble, kernel: Kernel, n_steps: int | None, most_calls: float, ess: float
) -> Rounds[Ending]:
    """Tune `kernel` for `n_steps`, or until the chains mix or stay apart, within `most_calls`."""
    groups, last_call = ensemble.groups, ensemble.calls + most_calls
    first = int(np.clip(FIRST_POINTS // len(groups[-1].state.x), SHORTEST_STAGE, LONGEST_STAGE))
    for group in groups:
        group.kernel = Warmup(kernel, first if n_steps is None else n_steps)
    ending: Ending = "ready"
    if n_steps is None:
        ending = yield from _until_mixed(ensemble, first, last_call, ess)
    else:
        yield from ensemble.watch(n_steps)
    for group in groups:
        group.kernel = group.kernel.kernel
    return ending if ensemble.calls <= last_call else "slow"


def _until_mixed(ensemble: Ensemble, length: int, last_call: float, ess: float) -> Rounds[Ending]:
    for stage in range(MOST_DOUBLINGS + 1):
        for steps, share in ((length // 2, JUDGED_SHARE), (length - length // 2, 2 * JUDGED_SHARE)):
            judged = round(share * steps)
            yield from ensemble.watch(steps - judged)
            yield from ensemble.watch(judged, max(1, judged // JUDGED_STEPS))
            if ensemble.calls > last_call:
                return "slow"
            trace = ensemble.watched[-1]
            rescued = _rescue(ensemble.groups, trace, NEGLIGIBLE / (1 + (stage >= PATIENCE)))
        series = np.dstack([trace.draws, trace.log_density])
        if not np.isfinite(series).all():
            break
        rhat = np.fmax.reduce(split_rhat(series), initial=1.0)
        # R-hat² is about 1 + (τ - 1) / the length of a half, which foretells the length of the run.
        steps_ahead = (1 + (rhat**2 - 1) * judged / 2) * ess / ensemble.chains
        mixed = rhat < QUICK_RHAT and length * (2 if stage else 1) > LEAST_SHARE * steps_ahead
        if mixed and not rescued:
            break
        if stage >= PATIENCE and not rescued and apart(series):
            return "apart"
        length *= 2 if stage else 1
        for group in ensemble.groups:
            group.kernel.extend(length)
    return "ready"


def _rescue(groups: list[Group], trace: Trace, negligible: float) -> bool:
    """Move each chain that is trapped in a mode of negligible mass to another chain's place."""
    rescued, first = False, 0
    for group in groups:
        chains, d = group.state.x.shape
        rows, first = slice(first, first + chains), first + chains
        heights = trace.log_density[rows]
        if group.record or is_ladder(group.target):
            continue
        if not negligible + d < np.ptp(level := heights.mean(axis=1)) < np.inf:
            continue
        # A chain must be far below the best in both height and mass: one that is stuck on a
        # narrow peak seems to have no volume at all.
        mass = log_masses(trace.draws[rows], heights)
        best = mass.argmax()
        gap = np.minimum(level[best] - level, mass[best] - mass)
        gain = (heights[:, -1] - heights[:, 0]) / (JUDGED_SHARE / 2)
        if (trapped := gap > np.maximum(negligible + d, gain)).any():
            hosts = np.flatnonzero((gap < negligible + d) & (mass > mass[best] - 10 * (d + 2)))
            sources = np.where(trapped, group.rng.choice(hosts, chains), np.arange(chains))
            group.state, rescued = group.state.take(sources), True
    return rescued
