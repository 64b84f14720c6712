"""What every kernel shares: its interface, its report and the accept rule."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mclecture.core.arrays import Array
from mclecture.core.target import AnyTarget, State


class Info(NamedTuple):
    """What happened in one step, for tuning, diagnostics and pictures. Axis 0 indexes chains.

    Attributes
    ----------
    proposal : array, (chains, d)
        The point that each chain was offered.
    acceptance : array
        The probability with which each proposal was accepted.
    accepted, divergent : array of bool
        Whether it was, and whether an HMC trajectory blew up.
    left_support : array of bool
        Whether a well-behaved HMC trajectory ended where the density is zero.
    path : array, (chains, points, d), or None
        The points visited on the way, if the kernel keeps them.
    calls : int
        How many times the step called the target.
    """

    proposal: Array
    acceptance: Array
    accepted: NDArray[np.bool_]
    divergent: NDArray[np.bool_]
    left_support: NDArray[np.bool_]
    path: Array | None = None
    calls: int = 1

    @classmethod
    def certain(cls, x: Array) -> "Info":
        """Return the report of a move to `x` that is always taken."""
        never = np.zeros(len(x), dtype=bool)
        return cls(x, np.ones(len(x)), ~never, never, never)


class Kernel(Protocol):
    """A Markov transition for a batch of chains. It changes neither itself nor `state`.

    Only `step` is required. A kernel may also have any of these:

    caveat : str
        A reason to distrust every result that it helps to make.
    generic : bool
        True if it uses nothing but the target's density and gradient, so suits any target.
    uses_gradient : bool
        False if it never asks for the gradient, which then need not be checked.
    diffusive : bool
        True if its moves have a bounded size, so that it is slow to explore a heavy tail.
    needs_fitting : bool
        True if it has settings that are left to be learnt. It then has the next two methods.
    tuner(n_steps)
        A kernel that adapts for that many steps. The tuner's ``kernel`` is the frozen result,
        and its ``extend(n_steps)`` schedules more.
    fitted(points, acceptance)
        A copy whose settings suit a cloud of points.
    refined()
        A copy of a tuned kernel that takes smaller steps.
    """

    def step(self, target: Any, state: Any, rng: np.random.Generator, /) -> tuple[Any, Any]:
        """Move `state` once under `target`, using `rng`. Return the new state and an `Info`."""


def check_kernel(kernel: object) -> None:
    if isinstance(kernel, type) or not hasattr(kernel, "step"):
        raise ValueError(
            f"kernel must be an object with a step method, found {kernel!r}: "
            "write mc.HMC(), with its brackets"
        )


def caveats(kernel: object) -> tuple[str, ...]:
    """The warnings that every result made with this kernel must carry."""
    caveat = getattr(kernel, "caveat", "")
    return (caveat,) if caveat else ()


def is_ladder(target: object) -> bool:
    """Whether each chain has its own temperature, so that the chains cannot be compared."""
    return np.ndim(getattr(target, "beta", 1.0)) > 0


def metropolis(
    target: AnyTarget,
    state: State,
    proposal: State,
    rng: np.random.Generator,
    log_hastings: Array | float = 0.0,
) -> tuple[State, Info]:
    """Accept each chain's proposal with probability min(1, γ(x') q(x | x') / γ(x) q(x' | x)).

    `log_hastings` is log q(x | x') - log q(x' | x), which is zero for a symmetric proposal.
    """
    with np.errstate(invalid="ignore"):
        log_ratio = target.log_density_of(proposal) - target.log_density_of(state) + log_hastings
    acceptance = np.fmax(np.exp(np.minimum(log_ratio, 0.0)), 0.0)  # fmax turns NaN into 0
    accepted = rng.random(len(acceptance)) < acceptance
    never = np.zeros(len(accepted), dtype=bool)
    return proposal.where(accepted, state), Info(proposal.x, acceptance, accepted, never, never)


def with_gradient(target: AnyTarget, state: State) -> State:
    """`state` with its gradient filled in, if the previous kernel had no use for one."""
    return target.evaluate(state.x, gradient=True) if state.prior_gradient is None else state


def squared_norm(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)
