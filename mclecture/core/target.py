"""Targets known up to a constant, and the cached state of a batch of chains."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mclecture.core.arrays import Array
from mclecture.core.boundary import call, evaluate_log_density


class State(NamedTuple):
    """Where each chain is, and what has been computed there. Axis 0 indexes chains.

    Prior and likelihood are kept apart, so a state stays valid when its temperature changes.
    A plain `Target` counts wholly as prior. Gradients are None until a kernel needs them.

    Attributes
    ----------
    x : array, (chains, d)
        The points.
    log_prior, log_likelihood : array, (chains,)
        The two parts of the log density there.
    prior_gradient, likelihood_gradient : array, (chains, d), or None
        Their gradients.
    """

    x: Array
    log_prior: Array
    log_likelihood: Array
    prior_gradient: Array | None = None
    likelihood_gradient: Array | None = None

    def take(self, indices: ArrayLike) -> State:
        """Return the chains at `indices`, which may select, repeat or reorder them."""
        rows = np.asarray(indices)
        return State._make(None if field is None else field[rows] for field in self)

    def where(self, mask: NDArray[np.bool_], other: State) -> State:
        """Return this state for the chains where `mask` is true, and `other` for the rest."""
        rows = mask.nonzero()[0]
        return State._make(
            [None if a is None or b is None else _merged(a, rows, b) for a, b in zip(self, other)]
        )

    @classmethod
    def join(cls, states: Sequence[State]) -> State:
        """Return several `states` as one batch of chains."""
        return cls._make(
            None if any(part is None for part in parts) else np.concatenate(parts)
            for parts in zip(*states, strict=True)
        )


@dataclass(frozen=True)
class Target:
    """A distribution π = γ/Z, given by log γ.

    Parameters
    ----------
    log_density : callable
        Maps points (chains, d) to log γ, (chains,). It is -inf outside the support.
    gradient : callable, optional
        Maps points (chains, d) to the gradient of log γ, (chains, d). Langevin and HMC need it.

    Examples
    --------
    >>> normal = Target(lambda x: -0.5 * (x**2).sum(axis=1), lambda x: -x)
    >>> normal.log_density_of(normal.start([[1.0, 2.0], [0.0, 1.0]]))
    array([-2.5, -0.5])
    """

    log_density: Callable[[Array], Array]
    gradient: Callable[[Array], Array] | None = None

    def __post_init__(self) -> None:
        if not callable(self.log_density) or not (self.gradient is None or callable(self.gradient)):
            raise ValueError(
                "log_density and gradient must be functions of a (chains, d) array, found "
                f"{type(self.log_density).__name__} and {type(self.gradient).__name__}"
            )

    @property
    def has_gradient(self) -> bool:
        """Whether kernels that need a gradient can be used."""
        return self.gradient is not None

    def start(self, x0: ArrayLike) -> State:
        """Return the state at `x0`, which must have shape (chains, d) and lie in the support."""
        x = _as_points(x0)
        state = State(x, evaluate_log_density(self.log_density, x), np.zeros(len(x)))
        return _inside_support(self, state)

    def evaluate(self, x: Array, gradient: bool = False, allow_nan: bool = False) -> State:
        """Return the state at `x`, with its `gradient` if asked. NaN raises unless `allow_nan`."""
        values = call(self.log_density, x, "log_density").astype(float, copy=False).ravel()
        if len(values) != len(x) or not (allow_nan or values.max() < np.inf):
            values = evaluate_log_density(self.log_density, x)  # slower, and explains the fault
        slope = self.gradient_at(x) if gradient else None
        return State(x, values, np.zeros(len(x)), slope)

    def gradient_at(self, x: Array) -> Array:
        """Return the gradient at `x`, with its shape checked."""
        if self.gradient is None:
            raise ValueError(
                "this kernel needs a gradient, but the target has none: "
                "use Target(log_density, gradient), or a kernel such as RandomWalk()"
            )
        slope = call(self.gradient, x, "gradient").astype(float, copy=False)
        if slope.shape != x.shape:
            raise ValueError(
                f"gradient returned shape {slope.shape} for points of shape {x.shape}: "
                "it must return one row for each point, with the shape of its input"
            )
        return slope

    def log_density_of(self, state: State) -> Array:
        """Return the log density of `state`, from what it has stored."""
        return state.log_prior

    def gradient_of(self, state: State) -> Array:
        """Return the gradient at `state`, which must have stored one."""
        assert state.prior_gradient is not None
        return state.prior_gradient


@dataclass(frozen=True)
class TemperedTarget:
    """The target prior × likelihood^β.

    Parameters
    ----------
    prior, likelihood : Target
        Their log densities, and gradients if both have them.
    beta : float or array
        The inverse temperature, for all chains or for each.

    Examples
    --------
    >>> prior = Target(lambda x: -0.5 * x[:, 0] ** 2)
    >>> likelihood = Target(lambda x: -0.5 * (x[:, 0] - 3) ** 2)
    >>> TemperedTarget(prior, likelihood, np.array([0.0, 1.0])).log_density(np.ones((2, 1)))
    array([-0.5, -2.5])
    """

    prior: Target
    likelihood: Target
    beta: float | Array = 1.0

    def __post_init__(self) -> None:
        for name, part in (("prior", self.prior), ("likelihood", self.likelihood)):
            if not hasattr(part, "evaluate"):
                raise ValueError(
                    f"{name} must be a Target; found {type(part).__name__}. Write "
                    "TemperedTarget(Target(log_prior), Target(log_likelihood))."
                )

    def at(self, beta: float | Array) -> TemperedTarget:
        """Return the same prior and likelihood at the inverse temperature `beta`."""
        return TemperedTarget(self.prior, self.likelihood, beta)

    @property
    def has_gradient(self) -> bool:
        """Whether kernels that need a gradient can be used."""
        return self.prior.has_gradient and self.likelihood.has_gradient

    def start(self, x0: ArrayLike) -> State:
        """Return the state at `x0`, which must have shape (chains, d) and lie in the support."""
        state = self.prior.start(x0)
        values = evaluate_log_density(self.likelihood.log_density, state.x, "the log likelihood")
        return _inside_support(self, state._replace(log_likelihood=values))

    def evaluate(self, x: Array, gradient: bool = False, allow_nan: bool = False) -> State:
        """Return the state at `x`, with its `gradient` if asked. NaN raises unless `allow_nan`.

        The log likelihood is not evaluated outside the prior's support.
        """
        prior = self.prior.evaluate(x, gradient, allow_nan)
        inside = prior.log_prior > -np.inf
        if not inside.any():
            return prior._replace(likelihood_gradient=prior.prior_gradient)
        # Rows outside borrow a point from inside: their density is zero whatever it gives.
        safe = x if inside.all() else np.where(inside[:, None], x, x[inside.argmax()])
        data = self.likelihood.evaluate(safe, gradient, allow_nan)
        return State(x, prior.log_prior, data.log_prior, prior.prior_gradient, data.prior_gradient)

    def log_density(self, x: Array) -> Array:
        """Return the tempered log density at `x`."""
        return self.log_density_of(self.evaluate(x))

    def gradient_at(self, x: Array) -> Array:
        """Return the tempered gradient at `x`."""
        return self._temper(self.prior.gradient_at(x), self.likelihood.gradient_at(x))

    gradient = gradient_at

    def log_density_of(self, state: State) -> Array:
        """Return the log density of `state`, from what it has stored."""
        return self._temper(state.log_prior, state.log_likelihood)

    def gradient_of(self, state: State) -> Array:
        """Return the gradient at `state`, which must have stored one."""
        assert state.prior_gradient is not None and state.likelihood_gradient is not None
        return self._temper(state.prior_gradient, state.likelihood_gradient)

    def _temper(self, prior: Array, likelihood: Array) -> Array:
        # At β = 0 the likelihood must drop out, but 0 * -inf is NaN.
        return prior + (self.beta * np.where(self.beta == 0, 0.0, likelihood.T)).T


AnyTarget = Target | TemperedTarget


def _merged(new: Array, rows: NDArray[np.intp], old: Array) -> Array:
    """A copy of `old` with some `rows` from `new`. On short rows `np.where` takes twice as long."""
    if new.dtype != old.dtype:
        kind = np.result_type(new, old)
        new, old = new.astype(kind), old.astype(kind)
    merged, taken = old.copy(), new.take(rows, axis=0)
    if merged.ndim == 1:
        merged[rows] = taken
    else:  # move each row as one block of bytes
        block = np.dtype((np.void, merged.itemsize * merged.shape[1]))
        merged.view(block).put(rows, taken.view(block))
    return merged


def _as_points(x0: Any) -> Array:
    x = np.array(x0)
    if x.ndim != 2 or x.size == 0 or x.dtype.kind not in "fiub":
        raise ValueError(
            f"x0 must be numbers of shape (chains, d), found {x.dtype} of shape {x.shape}: "
            "use np.tile(point, (4, 1)) for four chains that start at one point"
        )
    _refuse(~np.isfinite(x).all(axis=1), x, "which is not finite")
    return x


def _inside_support(target: AnyTarget, state: State) -> State:
    _refuse(target.log_density_of(state) == -np.inf, state.x, "where the density is zero")
    return state


def _refuse(bad: NDArray[np.bool_], x: Array, reason: str) -> None:
    if bad.any():
        chain = int(bad.argmax())
        point = np.array2string(x[chain], threshold=12)
        raise ValueError(
            f"x0: chain {chain} starts at {point}, {reason}; start every chain inside the support"
        )
