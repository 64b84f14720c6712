"""Reasons to distrust a run of Markov chains as a whole."""

import numpy as np
from numpy.typing import NDArray

from mclecture.core import diagnostics
from mclecture.core.arrays import Array
from mclecture.core.target import AnyTarget
from mclecture.mcmc.group import Trace
from mclecture.mcmc.kernel import is_ladder

DIVERGENCE_LIMIT = 1e-3
# With this many chains, an R-hat within its limit implies an effective size far above its own.
MANY_CHAINS = 16
# Thinning to about this many draws in all, and no fewer than these in a chain, leaves R-hat sharp.
GLIMPSE_DRAWS, GLIMPSE_LENGTH = 8192, 16
# Steps of bounded size take a time x² to return from x. If P(X > x) falls as x^-α, a mean then
# has a finite variance only for α > 4, and its estimate is poor until α is somewhat higher.
HEAVY_INDEX = 4.5
# The density is compared with its value this many times as far out, in the likeliest coordinates.
REACH, MOST_PROBED = 4.0, 16
# A heavy tail goes on: as far out again, its index is still below this. After a bump it is not.
LASTING_INDEX = 7.0
# Below this index, the mass out there is over 16 times that at the farthest draw: another mode.
RISING_INDEX = -2.0
# Chains that will meet differ from each other about as much as each one's halves do. Those in
# separate modes differ this many times more, have this R-hat, and are steadier than this drift.
APART_RATIO, APART_RHAT, STEADY = 40, 1.2, 0.5
# The edge of a coordinate is this share of its draws, and enough to expect this many moves.
EDGE_SHARE, EDGE_MOVES = 0.01, 20
# A flat wall halves the acceptance beside it. Well below that, the target is narrowing.
STICKY = 0.35
# Moves along a ridge shorten the error bars, so that less of a neck may be missed.
STICKY_ON_A_RIDGE = 0.5
# A peak that no draw reached matters if its log density is within this of the best draw's, and
# is a mode of its own if a valley this deep lies between. Rays through so many starts are searched.
PEAK_DEPTH, VALLEY_DEPTH, MOST_RAYS = 5.0, 1.0, 16
RAY = np.linspace(0, 2, 17)[1:]
# A mode counts unless it would move a mean by less than e^-this of the draws' spread.
SLIGHT = 6.0
# A chain was in another mode if it lay this many standard deviations from the draws.
ELSEWHERE = 10.0

ABANDONED = (
    "some chains began near another mode, which no draw visited; use smc_sampler, which weighs "
    "the modes"
)


def chain_doubts(draws: Array, log_density: Array, divergent: NDArray[np.bool_]) -> tuple[str, ...]:
    """Check draws, (chain, draw, d), for chains that are stuck, unmixed or diverging."""
    length = draws.shape[1]
    if length < diagnostics.FEWEST_DRAWS:
        return (f"{length} draws from each chain are too few to check",)
    found = _stuck(draws) or _unmixed(draws, "a coordinate")
    found = found or _unmixed(log_density, "the log density")
    if divergent.mean() > DIVERGENCE_LIMIT:
        found += (
            f"{divergent.sum():,} of {divergent.size:,} trajectories diverged, so part of the "
            "target may be missed; reparameterise, or try HMC(acceptance=0.95)",
        )
    return found


def glimpse(series: Array) -> Array:
    """Thin a (chain, draw, ...) series, so that checking it costs far less than making it."""
    chains, length = series.shape[:2]
    return series[:, :: max(1, min(chains * length // GLIMPSE_DRAWS, length // GLIMPSE_LENGTH))]


def apart(series: Array) -> bool:
    """Whether the chains of a (chain, draw, k) series have settled in separate modes."""
    rhats = np.nan_to_num(diagnostics.split_rhat(series), posinf=0.0)
    worst, half = series[..., rhats.argmax()], series.shape[1] // 2
    early, late = worst[:, :half], worst[:, -half:]
    change = ((early.mean(axis=1) - late.mean(axis=1)) ** 2).sum()
    drift = change / max((early.var(axis=1) + late.var(axis=1)).sum(), 1e-300)
    return bool(drift < STEADY and rhats.max() ** 2 > max(APART_RHAT**2, 1 + APART_RATIO * drift))


def _stuck(draws: Array) -> tuple[str, ...]:
    # Only what ends where it began can have stood still, and that is seldom anything.
    returned = draws[:, 0] == draws[:, -1]
    rows, columns = draws[returned.all(axis=1)], np.flatnonzero(returned.all(axis=0))
    if stuck := np.count_nonzero((rows == rows[:, :1]).all(axis=(1, 2))):
        return (
            f"{stuck} of {len(draws)} chains never moved; use a smaller step or a longer warm-up",
        )
    still = columns[(draws[:, :, columns] == draws[:, :1, columns]).all(axis=(0, 1))]
    if len(still):
        return (
            f"coordinate {still[0]} never moved in any chain; check that the kernel updates every "
            "coordinate",
        )
    return ()


def _unmixed(series: Array, what: str) -> tuple[str, ...]:
    many = len(series) >= MANY_CHAINS
    series = glimpse(series) if many else series
    if not np.isfinite(series).all():
        return ()
    rhats = diagnostics.split_rhat(series)
    # A constant has no R-hat, and is no fault: a uniform target's density is one.
    sizes = np.where(np.isnan(rhats), np.inf, np.inf if many else diagnostics.mean_ess(series))
    found = diagnostics.mixing_warnings(rhats, sizes, what)
    if found and apart(np.atleast_3d(series)[..., [np.nan_to_num(rhats).argmax()]]):
        return (
            f"the chains have not mixed, but sit in separate modes (split R-hat reaches "
            f"{np.nanmax(rhats):.3g} for {what}); use smc_sampler, which weighs the modes",
        )
    return found


def sticky_edge(draws: Array, acceptance: Array, limit: float = STICKY) -> tuple[str, ...]:
    """Say if proposals from the extreme draws of a coordinate are mostly rejected.

    A chain enters a region as seldom as it leaves, so the draws may end where the step stops
    fitting, as in the neck of a funnel, and not where the target does.
    """
    chances = glimpse(acceptance[:, 1:]).ravel() if draws.shape[1] > 1 else np.zeros(1)
    usual = chances.mean()
    if draws.dtype.kind != "f" or usual * len(chances) < 10 * EDGE_MOVES:
        return ()
    edge = int(max(EDGE_SHARE * len(chances), EDGE_MOVES / usual))
    columns = np.ascontiguousarray(glimpse(draws[:, :-1]).reshape(len(chances), -1).T)
    order = np.argsort(columns)
    rates = np.minimum(
        chances[order[:, :edge]].mean(axis=1), chances[order[:, -edge:]].mean(axis=1)
    )
    if rates.min() > limit * usual:
        return ()
    return (
        f"at one edge of coordinate {rates.argmin()} only {rates.min():.0%} of moves are accepted, "
        f"against {usual:.0%} overall, so what lies beyond may be missed; reparameterise, or take "
        "smaller steps",
    )


def heavy_tail(target: AnyTarget, draws: Array) -> tuple[str, ...]:
    """Say if the density falls so slowly beyond the farthest draws that small steps miss it.

    The draws cannot show this, as the runs that go wrong are those that never went far. So the
    density is evaluated farther out: along each axis, and along the ray from the centre.
    """
    points = glimpse(draws).reshape(-1, draws.shape[2])
    if points.dtype.kind != "f" or is_ladder(target):
        return ()
    centre = points.mean(axis=0)
    offsets = np.ascontiguousarray((points - centre).T)
    with np.errstate(all="ignore"):
        reaches = abs(offsets).max(axis=1) / np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        axes = np.argsort(-reaches)[:MOST_PROBED]
        ends = points[np.r_[offsets[axes].argmin(axis=1), offsets[axes].argmax(axis=1)]]
        offsets, axes = ends - centre, np.tile(axes, 2)
        directions = np.array([offsets * (axes[:, None] == np.arange(len(centre))), offsets])
        probes = ends + np.multiply.outer(REACH ** np.arange(3) - 1, directions)
        falls = -np.diff(heights_at(target, probes), axis=0)
        # The volume at a distance r grows as r along an axis, and as r^d along rays.
        near, far = falls / np.log(REACH) - [[1], [len(centre)]]
    heavy = (near < HEAVY_INDEX) & (far < LASTING_INDEX) | (near < RISING_INDEX)
    if not (heavy := (heavy & np.isfinite(near)).any(axis=0)).any():
        return ()
    return (
        f"the target has a heavy tail, or more mass, beyond the draws of coordinate "
        f"{axes[heavy.argmax()]}; this kernel gets there too seldom, so use Slice()",
    )


def abandoned_mode(
    target: AnyTarget, starts: Array, draws: Array, log_density: Array
) -> tuple[str, ...]:
    """Say if chains started near a mode that no draw visited.

    The bold steps of warm-up can carry a few chains all to one mode, where they then agree.
    """
    if draws.dtype.kind != "f":
        return ()
    points = glimpse(draws).reshape(-1, draws.shape[2])
    low, high, top = points.min(axis=0), points.max(axis=0), log_density.argmax()
    best = draws[np.unravel_index(top, log_density.shape)]
    left = starts[((starts < low) | (starts > high)).any(axis=1)][:MOST_RAYS]
    if not len(left):
        return ()
    probes = best + np.multiply.outer(RAY, left - best)
    with np.errstate(all="ignore"):
        heights = heights_at(target, probes)
    # In many dimensions the best draw lies well below its own peak, so a rise alone means nothing.
    behind = np.fmax(np.fmax.accumulate(heights), log_density.flat[top])
    floors = np.where(heights < behind - VALLEY_DEPTH, heights, np.inf)
    beyond = heights > np.fmin.accumulate(floors) + VALLEY_DEPTH
    high_enough = (heights > log_density.flat[top] - PEAK_DEPTH) & (heights < np.inf)
    if not (beyond & high_enough & ((probes < low) | (probes > high)).any(axis=2)).any():
        return ()
    return (ABANDONED,)


def left_in_warmup(watched: list[Trace], trace: Trace) -> tuple[str, ...]:
    """Say if some chain stayed, for part of warm-up, in a far mode that would move a mean.

    Chains that hop between modes now and then may all happen to end in the larger.
    """
    draws = glimpse(trace.draws)
    if draws.dtype.kind != "f":
        return ()
    low, high, spread = draws.min(axis=(0, 1)), draws.max(axis=(0, 1)), draws.std(axis=(0, 1))
    main = np.median(log_masses(draws, glimpse(trace.log_density)))
    for stretch in watched:
        with np.errstate(all="ignore"):
            gaps = np.maximum(low - stretch.draws.max(axis=1), stretch.draws.min(axis=1) - high)
            distances = (gaps / spread).max(axis=1)
            shifts = log_masses(stretch.draws, stretch.log_density) - main + np.log(distances)
        if ((distances > ELSEWHERE) & (shifts > -SLIGHT)).any():
            return (ABANDONED,)
    return ()


def log_masses(draws: Array, log_density: Array) -> Array:
    """For each chain, roughly the mass of its mode: a height times a volume."""
    return log_density.mean(axis=1) + np.log(np.maximum(draws.std(axis=1), 1e-300)).sum(axis=1)


def heights_at(target: AnyTarget, probes: Array) -> Array:
    """The log density at points, (..., d), that may lie far outside the draws."""
    try:
        state = target.evaluate(probes.reshape(-1, probes.shape[-1]), allow_nan=True)
    except (ArithmeticError, LookupError, ValueError):  # it was not written for such points
        return np.full(probes.shape[:-1], np.nan)
    return target.log_density_of(state).reshape(probes.shape[:-1])
