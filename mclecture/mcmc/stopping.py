"""Draw until the chains have told enough, or plainly never will."""

import math
from collections.abc import Callable

import numpy as np

from mclecture.core import diagnostics
from mclecture.core.arrays import Array
from mclecture.mcmc.doubts import DIVERGENCE_LIMIT, apart, glimpse
from mclecture.mcmc.ensemble import Ensemble, Rounds
from mclecture.mcmc.group import Trace

# Each extension aims this far past its goal, and multiplies the draws by at most this much.
MARGIN, MOST_GROWTH = 1.08, 4.0
# Aim well inside the limit at which R-hat is flagged, so that a test function passes it too.
AIMED_RHAT = 1.04
# The tail ESS must reach this share of the goal, or enough for the ends of a credible interval.
TAIL_SHARE, ENOUGH_IN_TAILS = 0.5, 1000
# A coordinate is checked again only if its earlier rate would not give this many times the goal.
SAFE = 2.0
# Divergences at twice their limit will not average away, once there are this many.
SURE_DIVERGENCES = 5


def sample_until(
    ensemble: Ensemble,
    ess: float,
    fewest: int,
    most: int,
    most_calls: float,
    natural: Callable[[Array], Array],
    trace: Trace | None = None,
) -> Rounds[tuple[Trace, float]]:
    """Add to any `trace` until it has `ess`, in `fewest` to `most` steps. Return its ESS too."""
    last_call, rates = ensemble.calls + most_calls, None
    if trace is None:
        trace = yield from ensemble.sample(fewest)
    elif (missing := fewest - trace.draws.shape[1]) > 0:
        trace = yield from ensemble.sample(missing, trace)
    while (length := trace.draws.shape[1]) < most and ensemble.calls < last_call:
        series = np.dstack([glimpse(trace.draws), glimpse(trace.log_density)])
        if not np.isfinite(series).all():
            break
        rhat = np.fmax.reduce(diagnostics.split_rhat(series), initial=1.0)
        diverged = max(2 * DIVERGENCE_LIMIT * trace.divergent.size, SURE_DIVERGENCES)
        if trace.divergent.sum() >= diverged or (rhat > AIMED_RHAT and apart(series)):
            break
        values = natural(trace.draws)
        rates = np.zeros(values.shape[2]) if rates is None else rates
        slowest = rates <= np.sort(rates)[:2].max()  # while these fall short, the rest can wait
        for checked in (slowest, ~slowest & (rates * length < SAFE * ess)):
            rates[checked] = _sizes(diagnostics.ess, values[..., checked]) / length
            if rates[checked].min(initial=np.inf) * length < ess:
                break
        shortfall = max(ess / (rates.min() * length), (rhat**2 - 1) / (AIMED_RHAT**2 - 1))
        if shortfall <= 1:
            in_tails = _sizes(diagnostics.tail_ess, glimpse(values)).min()
            shortfall = min(TAIL_SHARE * ess, ENOUGH_IN_TAILS) / in_tails
        if shortfall <= 1:
            return trace, float(rates.min() * length)
        wanted = min(math.ceil(length * min(MARGIN * shortfall, MOST_GROWTH)), most)
        trace = yield from ensemble.sample(wanted - length, trace)
    return trace, float(_sizes(diagnostics.ess, natural(trace.draws)).min())


def _sizes(ess: Callable[[Array], Array], values: Array) -> Array:
    """Each column's ESS. One that is constant, or not finite, holds nothing up."""
    counted = (np.isfinite(values).all(axis=(0, 1))) & (values != values[:1, :1]).any(axis=(0, 1))
    sizes = np.full(values.shape[2], np.inf)
    if counted.any():
        sizes[counted] = ess(values if counted.all() else values[..., counted])
    return sizes
