"""All the chains of a run, in groups that workers can share."""

import math
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.diagnostics import FEWEST_DRAWS
from mclecture.core.inputs import as_count
from mclecture.core.parallel import ordered_map
from mclecture.core.streams import spawn
from mclecture.core.target import AnyTarget, State
from mclecture.mcmc.group import Group, Trace, advance
from mclecture.mcmc.kernel import is_ladder

ROUND_SECONDS, GROWTH = 0.2, 2
# In one process a round makes no more numbers than this, so that they are stored from the cache.
ROUND_NUMBERS = 2**17


class Kept(NamedTuple):
    """The draws so far, and where each group stood after the last of them."""

    trace: Trace
    states: list[State]
    kernel: Any


Result = TypeVar("Result")
Rounds: TypeAlias = Generator[tuple[Kept | None, int], None, Result]


class Ensemble:
    """Advances every group by the same steps, in rounds for `core.run`."""

    def __init__(
        self,
        target: AnyTarget,
        state: State,
        rng: np.random.Generator,
        record: Callable[[Array], Array] | None,
        group_size: int,
        workers: int,
        executor: Executor | None,
    ) -> None:
        self.chains, self.workers, self.executor = len(state.x), workers, executor
        count = math.ceil(self.chains / as_count(group_size, "group_size"))
        if count == 1 and (executor is not None or as_count(workers, "workers") > 1):
            warnings.warn(
                f"all {self.chains} chains form one group, so only one worker is busy; "
                "lower group_size to share them out",
                stacklevel=3,
            )
        shares = np.array_split(np.arange(self.chains), count)
        self.groups = [
            Group(_target_for(target, rows), None, state.take(rows), stream, record)
            for rows, stream in zip(shares, spawn(rng, count), strict=True)
        ]
        alone = executor is None and workers == 1
        self.round_length = FEWEST_DRAWS
        self.watched: list[Trace] = []  # the stretches of warm-up that were judged
        self.longest_round = ROUND_NUMBERS / state.x.size if alone else math.inf

    @property
    def calls(self) -> int:
        """The most calls to the target that any group has made."""
        return max(group.calls for group in self.groups)

    def watch(self, n_steps: int, stride: int = 0) -> Rounds[None]:
        """Take steps that are not kept as draws. Add every `stride`-th to `watched`."""
        traces = []
        for length, trace in self._advance(n_steps, stride):
            traces += [trace] if trace else []
            yield None, length
        if traces:
            self.watched.append(Trace.join(traces, axis=1))

    def sample(self, n_steps: int, whole: Trace | None = None) -> Rounds[Trace]:
        """Add draws to those in `whole`, and return them all."""
        done = whole.draws.shape[1] if whole else 0
        total = done + n_steps
        for length, trace in self._advance(n_steps, 1):
            assert trace is not None
            whole, done = trace.stored_in(whole or trace, done, total), done + length
            so_far = Trace._make(field[:, :done] for field in whole)
            yield Kept(so_far, [g.state for g in self.groups], self.groups[0].kernel), length
        return so_far

    def _advance(self, n_steps: int, stride: int) -> Iterator[tuple[int, Trace | None]]:
        """Cut steps into rounds that grow to a fraction of a second: an interrupt loses only one.

        Each group's stream runs on from round to round, so the cuts do not affect the draws.
        """
        while length := min(self.round_length, n_steps):
            started, tasks = time.perf_counter(), [(g, length, stride) for g in self.groups]
            results = ordered_map(advance, tasks, self.workers, self.executor, processes=True)
            self.groups[:], traces = zip(*results, strict=True)
            fitting = ROUND_SECONDS * length / max(time.perf_counter() - started, 1e-9)
            longest = min(fitting, GROWTH * self.round_length, self.longest_round)
            self.round_length = int(max(FEWEST_DRAWS, longest))
            n_steps -= length
            yield length, Trace.join(traces, axis=0) if traces[0] else None


def _target_for(target: Any, rows: np.ndarray) -> AnyTarget:
    return target.at(np.asarray(target.beta)[rows]) if is_ladder(target) else target
