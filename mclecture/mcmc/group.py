"""A batch of chains that advances together: the unit of work that a worker receives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mclecture.core.arrays import Array
from mclecture.core.boundary import evaluate
from mclecture.core.target import AnyTarget, State
from mclecture.mcmc.tuning import Warmup


class Trace(NamedTuple):
    """What is kept of some steps. Axis 0 indexes chains, and axis 1 steps."""

    draws: Array
    log_density: Array
    acceptance: Array
    divergent: NDArray[np.bool_]

    @classmethod
    def join(cls, parts: Sequence["Trace"], axis: int) -> "Trace":
        """Put groups side by side (axis 0), or rounds end to end (axis 1)."""
        if len(parts) == 1:
            return parts[0]
        return cls._make(np.concatenate(field, axis) for field in zip(*parts, strict=True))

    def stored_in(self, whole: "Trace", start: int, total: int) -> "Trace":
        """Write these steps into `whole` from `start`, making room for `total` if it has none."""
        fields = []
        for room, part in zip(whole, self, strict=True):
            kind = np.result_type(room, part)
            if not start or room.shape[1] < total or room.dtype != kind:
                earlier, shape = room[:, :start], (len(room), total, *room.shape[2:])
                room = np.empty(shape, kind, "C" if room.ndim == 3 else "F")
                room[:, :start] = earlier
            room[:, start : start + part.shape[1]] = part
            fields.append(room)
        return Trace._make(fields)


@dataclass
class Group:
    """Chains with their own kernel and random stream, so that any process can continue them."""

    target: AnyTarget
    kernel: Any
    state: State
    rng: np.random.Generator
    record: Callable[[Array], Array] | None
    steps: int = 0
    calls: int = 0


def advance(task: tuple[Group, int, int]) -> tuple[Group, Trace | None]:
    """Take some steps, keeping one in `stride`, or none if that is 0. Hand the group back."""
    group, n_steps, stride = task
    kept = (group.steps + n_steps) // stride - group.steps // stride if stride else 0
    draws: Array | None = None
    reports: list[tuple[Array, ...]] = []
    # Untuned steps reach wild points, which are rejected.
    with np.errstate(all="ignore" if isinstance(group.kernel, Warmup) else None):
        for _ in range(n_steps):
            state, info = group.kernel.step(group.target, group.state, group.rng)
            group.state, group.steps = state, group.steps + 1
            group.calls += getattr(info, "calls", 1)
            if not stride or group.steps % stride:
                continue
            x = state.x
            if group.record is not None:
                x = evaluate(group.record, x, "record").reshape(len(x), -1)
            if draws is None:
                draws = np.empty((kept, *x.shape), x.dtype)
            elif draws.dtype != x.dtype:  # chains that started on integers have left them
                draws = draws.astype(np.result_type(draws, x), copy=False)
            draws[len(reports)] = x
            log_density = group.target.log_density_of(state).copy()
            reports.append((log_density, info.acceptance, info.divergent))
    if draws is None:
        return group, None
    by_step = draws, *map(np.array, zip(*reports, strict=True))
    return group, Trace._make(field.swapaxes(0, 1) for field in by_step)
