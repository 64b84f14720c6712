"""The mean of independent draws and its error bar, accumulated block by block."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mclecture.core.arrays import Array
from mclecture.core.estimate import Estimate
from mclecture.core.tails import FEW_HITS, INFINITE_VARIANCE_SHAPE, cautious_shape

GROUPS = 1024
# In a small sample the shape of a tail is poorly known, so it is judged with this margin.
_SMALL_SAMPLE, _FIT_NOISE = 2000, 0.05
_MOST_CANCELLED = 1e-3  # Σx² - n·mean² is quicker than centring, and may lose three digits
_ROUNDING = 64 * np.finfo(float).eps  # what a short calculation may lose, relative to its terms


class Moments(NamedTuple):
    """A summary of n values, whose size does not grow with n.

    ``spread`` is the root of the sum of squared deviations from the mean. The values are also
    dealt into groups, and each group keeps its extremes, which have the tail shape of the values.
    If each value is a difference, ``magnitude`` is the size of its terms, which sets its rounding.
    """

    n: int
    mean: Array
    spread: Array
    highs: Array
    lows: Array
    magnitude: Array | float = 0.0

    @classmethod
    def of(cls, values: Array, magnitude: Array | float = 0.0) -> "Moments":
        """Summarise ``(n,)`` or ``(n, k)`` values."""
        highs, lows = _by_group(np.maximum, values), _by_group(np.minimum, values)
        mean = values.sum(axis=0) / len(values)
        return cls(len(values), mean, _spread(values, mean), highs, lows, magnitude)

    def merge(self, other: "Moments") -> "Moments":
        """Summarise the values of both, by the update of Chan, Golub and LeVeque."""
        n = self.n + other.n
        shift = other.mean - self.mean
        between = shift * math.sqrt(self.n * other.n / n)
        return Moments(
            n,
            self.mean + shift * (other.n / n),
            np.hypot(np.hypot(self.spread, other.spread), between),
            _by_group(np.maximum, np.concatenate([self.highs, other.highs])),
            _by_group(np.minimum, np.concatenate([self.lows, other.lows])),
            np.maximum(self.magnitude, other.magnitude),
        )

    @property
    def stderr(self) -> Array:
        """The sample standard deviation over √n."""
        return self.spread / math.sqrt(self.n * max(self.n - 1, 1))

    @property
    def constant(self) -> Array:
        """Whether the values differ by no more than rounding, for each component."""
        return all_equal(self.lows.min(axis=0), self.highs.max(axis=0), self.magnitude)

    def hits(self) -> Array:
        """Count the groups holding a value other than the typical one, for each component."""
        typical = np.sort(self.lows, axis=0)[len(self.lows) // 2]
        high, low = (all_equal(ends, typical, self.magnitude) for ends in (self.highs, self.lows))
        return np.count_nonzero(~(high & low), axis=0)

    def estimate(self, warnings: tuple[str, ...] = ()) -> Estimate:
        """Return the mean with its error bar, and any reason to distrust that bar."""
        if self.n == 1:
            alone = "one draw gives no error bar; use a larger n"
            return Estimate(self.mean, self.mean * 0 + np.inf, 1, (*warnings, alone))
        stderr, constant = self.stderr, self.constant
        if constant.any():
            size = np.maximum(np.abs(self.mean), self.magnitude)
            stderr = np.where(constant, unseen_stderr(size, self.n), stderr)
            warnings += (unseen_warning(self.n, constant),)
        return Estimate(self.mean, stderr, self.n, warnings + self.tail_warnings(), dof=self.n - 1)

    def tail_warnings(self) -> tuple[str, ...]:
        """Say if the variance rests on a few extreme values."""
        # Only a draw far from the rest makes it worth looking at a tail. One of h equal hits
        # lies spread / √h from the mean, which in a small sample is under five deviations.
        above, below = self.highs.max(axis=0) - self.mean, self.mean - self.lows.min(axis=0)
        sd = self.spread / math.sqrt(self.n)
        outlying = np.maximum(above, below) > np.minimum(5 * sd, self.spread / 3)
        if not outlying.any():
            return ()
        hits = self.hits()
        rare = outlying & (hits > 0) & (hits < min(FEW_HITS, self.n / 4))
        if rare.any():
            return (
                f"fewer than {FEW_HITS} of {self.n:,} draws differ from the rest{_which(rare)}, "
                "too few for an error bar; draw more, or use importance sampling",
            )
        shapes = np.zeros(outlying.size)
        for extremes, others, reach in (
            (self.highs, self.lows, above),
            (-self.lows, -self.highs, below),
        ):
            typical = np.median(others, axis=0)
            heights = np.where(all_equal(extremes, typical, self.magnitude), 0, extremes - typical)
            for column in np.flatnonzero((reach > 5 * sd) & (hits > 0)):
                tail = heights.reshape(len(heights), -1)[:, column]
                shape = cautious_shape(tail, self.n, np.ravel(sd)[column])
                shapes[column] = max(shapes[column], shape)
        limit = INFINITE_VARIANCE_SHAPE - _FIT_NOISE * (self.n <= _SMALL_SAMPLE)
        heavy = shapes > limit
        if not heavy.any():
            return ()
        return (
            f"heavy tail{_which(heavy)} (Pareto shape {shapes.max():.2f}, above {limit:g}): a few "
            "draws hold most of the variance, which may be infinite; the error bar may be far too "
            "small",
        )


def all_equal(low: ArrayLike, high: ArrayLike, magnitude: ArrayLike = 0.0) -> Array:
    """Say, for each element, whether ``low`` and ``high`` differ by no more than rounding.

    ``magnitude`` is the size of the terms that they were computed from, if that is larger.
    """
    size = np.maximum(np.maximum(np.abs(low), np.abs(high)), magnitude)
    return np.abs(np.subtract(high, low)) <= _ROUNDING * size


def unseen_stderr(value: Array, n: float) -> Array:
    """The error bar of n equal values: its 95% interval reaches 3 / n, by the rule of three."""
    return np.where(value == 0, 1.0, np.abs(value)) * 3 / (1.96 * n)


def unseen_warning(n: int, constant: Array) -> str:
    """Say that the components marked in ``constant`` never varied."""
    return (
        f"all {n:,} draws gave the same value{_which(constant)}; a rare event may have been "
        "missed, so the error bar is only the rule of three"
    )


def _spread(values: Array, mean: Array) -> Array:
    if values.ndim == 1 and len(values) % GROUPS == 0:
        rows = values.reshape(-1, GROUPS)  # short, so that BLAS starts no threads of its own
        with np.errstate(all="ignore"):
            squares = np.vecdot(rows, rows).sum()
            centred = squares - len(values) * mean * mean
        if 1e-280 < _MOST_CANCELLED * squares < centred:
            return np.sqrt(centred)
    deviations = values - mean  # centring first keeps 1e12 ± 1 exact
    spread = np.sqrt(np.einsum("i...,i...->...", deviations, deviations))
    out_of_range = (spread < 1e-140) | (spread == np.inf)
    if out_of_range.any() and deviations[..., out_of_range].any():
        return np.hypot.reduce(deviations)  # slow, but the square of 1e-200 cannot vanish
    return spread


def _which(marked: Array) -> str:
    if marked.size == 1:
        return ""
    components = np.flatnonzero(marked)
    return f" in component {', '.join(map(str, components[:5]))}{', ...' * (len(components) > 5)}"


def _by_group(extreme: np.ufunc, values: Array) -> Array:
    rows, left = divmod(len(values), GROUPS)
    if not rows:
        return values.copy()
    kept = extreme.reduce(values[left:].reshape(rows, GROUPS, *values.shape[1:]))
    kept[:left] = extreme(kept[:left], values[:left])
    return kept
