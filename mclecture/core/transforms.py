"""Maps from unconstrained numbers z onto a support.

Every array is ``(n, k)``: one row a point, with the elements of one unknown along it.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mclecture.core.arrays import Array

# Floats tell a point from an edge down to this share of the edge's size. At an edge of 0 they do
# so down to NEAREST, whose square and reciprocal are still in range.
RESOLUTION, NEAREST = 2.0**-44, 1e-150


class Transform(Protocol):
    """A one-to-one map from unconstrained space onto the inside of a support."""

    def natural(self, z: Array, /) -> Array: ...

    def unconstrained(self, x: Array, /) -> Array: ...

    def contains(self, x: Array, /) -> Array:
        """Return whether each element lies strictly inside the support."""


class Identity:
    """For the whole real line."""

    def natural(self, z: Array) -> Array:
        return z

    unconstrained = natural

    def contains(self, x: Array) -> Array:
        return np.isfinite(x)


@dataclass(frozen=True)
class HalfLine:
    """x = edge ± exp(z)."""

    edge: Array
    direction: int

    @property
    def limits(self) -> tuple[Array, Array]:
        """The range of z in which floats can tell x from the ends of the support."""
        nearest = np.maximum(RESOLUTION * abs(self.edge), NEAREST)
        return np.log(nearest), np.full_like(nearest, -np.log(NEAREST))

    def natural(self, z: Array) -> Array:
        return self.edge + self.direction * np.exp(z)

    def unconstrained(self, x: Array) -> Array:
        return _log(self.direction * (x - self.edge))

    def log_jacobian(self, z: Array) -> Array:
        return z

    def contains(self, x: Array) -> Array:
        return np.isfinite(x) & (self.direction * (x - self.edge) > 0)


@dataclass(frozen=True)
class Interval:
    """x = low + (high - low) / (1 + exp(-z))."""

    low: Array
    high: Array

    @property
    def limits(self) -> tuple[Array, Array]:
        """The range of z in which floats can tell x from the ends of the support."""
        sizes = np.array([abs(self.low), np.maximum(abs(self.low), abs(self.high))])
        shares = np.clip(RESOLUTION * sizes / (self.high - self.low), NEAREST, 1e-3)
        return np.log(shares[0]), -np.log(shares[1])

    def natural(self, z: Array) -> Array:
        return self.low + (self.high - self.low) / (1 + np.exp(-z))

    def unconstrained(self, x: Array) -> Array:
        return _log(x - self.low) - _log(self.high - x)

    def log_jacobian(self, z: Array) -> Array:
        size = np.abs(z)
        return np.log(self.high - self.low) - size - 2 * np.log1p(np.exp(-size))

    def contains(self, x: Array) -> Array:
        return (self.low < x) & (x < self.high)


class Simplex:
    """k positive shares that sum to one, from the logs of their ratios to the last."""

    def natural(self, z: Array) -> Array:
        shares = np.maximum(np.exp(self.log_shares(z)), NEAREST)
        return shares / shares.sum(axis=1, keepdims=True)  # SciPy wants 1 to within 10 ulps

    def unconstrained(self, x: Array) -> Array:
        return _log(x[:, :-1]) - _log(x[:, -1:])

    def contains(self, x: Array) -> Array:
        return (x > 0) & (np.abs(x.sum(axis=1, keepdims=True) - 1) < 1e-10)

    def log_shares(self, z: Array) -> Array:
        logs = np.column_stack([z, np.zeros(len(z))])
        return logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)


def for_support(low: Array, high: Array, name: str) -> Transform:
    """Return the transform for the elements' lower and upper limits."""
    below, above = np.isfinite(low), np.isfinite(high)
    if below.any() != below.all() or above.any() != above.all():
        raise ValueError(
            f"The prior of {name!r} bounds some of its elements and not others; give each kind "
            "its own name."
        )
    if below.all():
        return Interval(low, high) if above.all() else HalfLine(low, 1)
    return HalfLine(high, -1) if above.all() else Identity()


def _log(distance: Array) -> Array:
    """A draw that has rounded onto an edge, as from Gamma(0.001), still gets a finite place."""
    return np.log(np.clip(distance, 1e-300, 1e300))
