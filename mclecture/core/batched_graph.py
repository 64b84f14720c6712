"""Compile the PyTensor graph of one point into a function of a batch of points."""

import pickle
import threading
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pytensor
import pytensor.tensor as pt
from pymc import pytensorf
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.compile import Mode, get_mode
from pytensor.compile.builders import OpFromGraph
from pytensor.graph import (
    FunctionGraph,
    RewriteDatabaseQuery,
    ancestors,
    clone,
    node_rewriter,
    vectorize_graph,
)
from pytensor.graph.rewriting.basic import dfs_rewriter
from pytensor.scan.op import Scan
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.subtensor import AdvancedSubtensor

from mclecture.core.arrays import Array
from mclecture.core.graph_cache import cached
from mclecture.core.progress import waiting
from mclecture.core.transforms import NEAREST

# Operations that NumPy can only run in a Python loop.
_LOOPS = (Blockwise, OpFromGraph, Scan)
# Indexing a batch, as in effects[group], strides through memory: a compiled loop over its rows
# takes half the time. Other graphs are quicker whole, where products are of matrices.
_QUICKER_BY_ROW = (AdvancedSubtensor, Scan)
# A bad parameter, such as a scale that underflows to 0, then gives -inf and not an error.
_FORGIVING = "local_check_parameter_to_ninf_switch"
# The rewrites from this position on reuse memory. They are quick, and are left to the linking.
_FIRST_IN_PLACE = 49.5
ROUNDED = 30.0  # log odds beyond which a chance has few digits left


class Rewritten(NamedTuple):
    """A graph that is ready to be linked. Its input is a batch, or one row of a batch."""

    source: Any
    output: Any
    linker: str


class Batched:
    """A function of rows, compiled from ``rewrite(point, output)`` when it is first called."""

    def __init__(self, rewrite: Callable[[Any, Any], Rewritten], point: Any, output: Any) -> None:
        self.recipe, self._lock = (rewrite, point, output), threading.Lock()

    @cached_property
    def _function(self) -> Any:
        with waiting("Compiling the model"), np.errstate(all="ignore"):
            batch, output, linker = cached(*self.recipe)
            if batch.ndim == 1:
                row, batch = OpFromGraph([batch], [output]), _batch_of(batch)
                output = Blockwise(row, "(d)->(k)" if output.ndim else "(d)->()")(batch)
            mode = Mode(linker, RewriteDatabaseQuery(include=["inplace"]))
            function = pytensor.function([batch], output, mode, on_unused_input="ignore")
            function(np.zeros((1, batch.type.shape[1])))
        function.trust_input = True
        return function

    def __call__(self, points: Array) -> Array:
        with self._lock:  # a PyTensor function keeps its arguments in itself while it runs
            return self._function(np.ascontiguousarray(points, dtype=float))

    @cached_property
    def _pickled(self) -> bytes:
        return cloudpickle.dumps(self.recipe)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)


@lru_cache(maxsize=16)
def _unpickled(recipe: bytes) -> Batched:
    """A worker is sent the same function in every round, and compiles it only once."""
    batched = Batched(*pickle.loads(recipe))
    batched._pickled = recipe
    return batched


def density(point: Any, log_density: Any) -> Rewritten:
    """Rewrite a log density, in a form that is numerically stable."""
    point, log_density = _stable(point, log_density)
    overflows = pt.isnan(log_density) & (abs(point).max() > -np.log(NEAREST))
    return _for_numba(point, pt.switch(overflows, -np.inf, log_density))


def gradient(point: Any, log_density: Any) -> Rewritten:
    """Rewrite a log density into its gradient."""
    point, log_density = _stable(point, log_density)
    slope: Any = pt.grad(log_density, point, disconnected_inputs="ignore")
    # Where a value has rounded onto an edge the slope is lost. Any number keeps a sampler exact.
    slope = pt.switch((abs(slope) < 1 / NEAREST) | (abs(point) < ROUNDED), slope, 0.0)
    graph = FunctionGraph([point], [slope])
    dfs_rewriter(_plain_digamma).rewrite(graph)
    return _for_numba(*graph.inputs, *graph.outputs)


def transform(point: Any, output: Any) -> Rewritten:
    """Rewrite a graph that is seldom run. NumPy does that sooner than numba compiles it."""
    batch, whole = _vectorised(point, output)
    if _uses(whole, _LOOPS):
        return _for_numba(point, output)
    return _rewritten(batch, whole, "FAST_COMPILE", "py")


@node_rewriter([pt.psi])
def _plain_digamma(_graph: Any, node: Any) -> list[Any]:
    """Write the slope of log Γ in arithmetic, to 1e-11. PyTensor 2 caches no call to SciPy's."""
    (x,) = node.inputs
    positive = pt.switch(x < 0, 1 - x, x).astype("float64")
    far = positive + 6  # by ψ(x) = ψ(x + 1) - 1 / x, to where the asymptotic series is accurate
    r = 1 / far**2
    series = r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))
    psi = pt.log(far) - 0.5 / far - series - sum(1 / (positive + k) for k in range(6))
    return [pt.switch(x < 0, psi - np.pi / pt.tan(np.pi * x), psi).astype(node.out.dtype)]


@node_rewriter([pt.eq])
def _exp_is_positive(_graph: Any, node: Any) -> list[Any] | None:
    """PyMC's gamma density is zero where exp(z) underflows, which can hold half of its mass."""
    value, other = node.inputs
    if not (value.owner and value.owner.op == pt.exp):
        return None
    if pt.get_underlying_scalar_constant_value(other, raise_not_constant=False) != 0:
        return None
    return [pt.zeros_like(value, dtype="bool")] if value.type.shape == node.out.type.shape else None


def _stable(point: Any, log_density: Any) -> tuple[Any, Any]:
    graph = FunctionGraph([point], [log_density], clone=True)  # rewrites work in place
    dfs_rewriter(_exp_is_positive).rewrite(graph)
    [point], [log_density] = clone(graph.inputs, graph.outputs)
    return point, pytensorf.rewrite_pregrad(log_density)


def _for_numba(point: Any, output: Any) -> Rewritten:
    if not _uses(output, _QUICKER_BY_ROW, point):
        point, output = _vectorised(point, output)
    return _rewritten(point, output, "NUMBA", "numba")


def _rewritten(source: Any, output: Any, mode: str, linker: str) -> Rewritten:
    graph = FunctionGraph([source], [output], clone=True)
    query = get_mode(mode).provided_optimizer.including(_FORGIVING)
    query.position_cutoff = _FIRST_IN_PLACE
    Mode(linker, query).optimizer.rewrite(graph)
    [source], [output] = clone(graph.inputs, graph.outputs)
    return Rewritten(source, output, linker)


def _batch_of(point: Any) -> Any:
    return pt.matrix("batch", shape=(None, point.type.shape[0]))


def _vectorised(point: Any, output: Any) -> tuple[Any, Any]:
    # In a batch, PyTensor would let one row's bad parameter condemn every row.
    graph = FunctionGraph([point], [output], clone=True)
    dfs_rewriter(local_check_parameter_to_ninf_switch).rewrite(graph)
    batch = _batch_of(point)
    whole: Any = vectorize_graph(graph.outputs[0], {graph.inputs[0]: batch})
    if whole.ndim == output.ndim:  # it does not depend on the point
        whole = pt.broadcast_to(whole, (batch.shape[0], *whole.shape))
    return batch, whole


def _uses(graph: Any, kinds: tuple[type, ...], source: Any = None) -> bool:
    """Whether a graph has an operation of one of these kinds: anywhere, or fed by `source`."""
    found = (v for v in ancestors([graph]) if v.owner and isinstance(v.owner.op, kinds))
    return any(source is None or source in ancestors([v]) for v in found)
