"""A PyMC model, compiled for batches of points."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pymc
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pymc import pytensorf
from pytensor.compile import SharedVariable
from pytensor.graph import FunctionGraph, ancestors, graph_replace, node_rewriter, vectorize_graph
from pytensor.graph.rewriting.basic import dfs_rewriter
from pytensor.tensor.random.basic import GammaRV, InvGammaRV
from pytensor.tensor.sharedvar import TensorSharedVariable

from mclecture.core.arrays import Array
from mclecture.core.batched_graph import ROUNDED, Batched, density, gradient, transform
from mclecture.core.layout import Layout
from mclecture.core.model import Model
from mclecture.core.target import Target, TemperedTarget

# Stan and PyMC scatter their starts about this far, in unconstrained coordinates.
_JITTER = 1.0


class PyMCModel(Model):
    """What `Model.from_pymc` returns. Each function is compiled when it is first needed."""

    def __init__(self, model: Any, data: dict[Any, Any] | None = None) -> None:
        if not isinstance(model, pymc.Model) or not model.free_RVs:
            raise ValueError(f"from_pymc takes a pymc.Model with some unknowns; found {model!r}.")
        if discrete := [value.name for value in model.discrete_value_vars]:
            raise ValueError(
                f"The unknowns {discrete} are discrete, and a Model's are continuous. Sum them out,"
                " as pymc.Mixture does, or sample them with pymc.sample."
            )
        self._pymc, self._data_terms = model, model.observed_RVs + model.potentials
        shared = ancestors(model.basic_RVs + model.potentials + model.deterministics)
        self._data = data or {
            v: pt.constant(v.get_value()) for v in shared if isinstance(v, TensorSharedVariable)
        }
        start = self._pymc.initial_point(random_seed=0)
        self._free = Layout({v.name: start[v.name].shape for v in self._pymc.value_vars})
        self.dimension = self._free.width
        self._centre = np.concatenate([start[name].ravel() for name in self._free.shapes])
        self._z = pt.vector("z", shape=(self.dimension,))
        variables = self._pymc.free_RVs + self._pymc.deterministics
        self._named = self._in_z(self._pymc.replace_rvs_by_values(variables))
        shapes = [value.type.shape for value in self._named]
        if any(None in shape for shape in shapes):
            found = _plain_function([self._z], self._named)(self._centre)
            shapes = [np.shape(value) for value in found]
        self.layout = Layout({v.name: shape for v, shape in zip(variables, shapes)})
        self._free_shapes = {rv.name: self.layout.shapes[rv.name] for rv in self._pymc.free_RVs}

    @property
    def has_likelihood(self) -> bool:
        return bool(self._data_terms)

    @cached_property
    def size(self) -> int:
        """The number of observations, which sets the cost of the density at one point."""
        values = (self._pymc.rvs_to_values[rv] for rv in self._pymc.observed_RVs)
        return sum(int(np.prod([n or 1 for n in self._frozen(v).type.shape])) for v in values)

    @cached_property
    def prior(self) -> Target:
        return self._target(self._pymc.free_RVs)

    @cached_property
    def top_prior(self) -> Target:
        return Target(Batched(transform, self._z, self._top_terms))

    @cached_property
    def tempered(self) -> TemperedTarget:
        if not self.has_likelihood:
            raise ValueError("This method needs a likelihood, and the PyMC model observes nothing.")
        return TemperedTarget(self.prior, self._target(self._data_terms))

    @cached_property
    def posterior(self) -> Target:
        return self._target(self._pymc.free_RVs + self._data_terms)

    def sample_prior(self, rng: np.random.Generator, n: int) -> Array:
        with np.errstate(all="ignore"):
            z = np.array(self._draw_prior(rng, [()] * n))[:, 0]
        for side in (-1, 1):
            for column in np.flatnonzero((z == side * np.inf).any(axis=0)):
                self._draw_tail(rng, z, int(column), side)
        # Any other draw that has rounded onto an edge joins the farthest one that has not.
        seen = np.where(np.isfinite(z), z, self._centre)
        return np.fmin(np.fmax(z, seen.min(axis=0)), seen.max(axis=0))

    def starts(self, rng: np.random.Generator, n: int) -> Array:
        return self._centre + rng.uniform(-_JITTER, _JITTER, (n, self.dimension))

    def natural(self, z: Array) -> Array:
        return self._natural(z)

    def unconstrained(self, values: Mapping[str, ArrayLike]) -> Array:
        z = self._unconstrained(np.hstack(self._rows(values, self._free_shapes)))
        if not np.isfinite(z).all():
            raise ValueError("A value lies outside its prior's support.")
        return z

    def log_prior(self, points: Array) -> Array:
        return self._on_natural_scale(self._log_prior, points)

    def log_joint(self, points: Array) -> Array:
        return self._on_natural_scale(self._log_joint, points)

    def simulate(self, rng: np.random.Generator, points: Array) -> Any:
        if not (observed := self._pymc.observed_RVs):
            raise ValueError("The PyMC model observes nothing, so there are no data to simulate.")
        rows = zip(*(self.layout.take(points, name) for name in self._free_shapes))
        data = [np.array(draws) for draws in zip(*self._draw_data(rng, list(rows)))]
        return data[0] if len(data) == 1 else {rv.name: d for rv, d in zip(observed, data)}

    @cached_property
    def _top_terms(self) -> Any:
        free = set(self._pymc.free_RVs)
        top = [rv for rv in self._pymc.free_RVs if free.isdisjoint(ancestors(rv.owner.inputs))]
        # Joint laws, such as LKJ, are left out: they take seconds to compile.
        top = [rv for rv in top if getattr(rv.owner.op, "ndim_supp", 0) == 0]
        return self._log_density(top) if top else 0 * self._z.sum()

    @cached_property
    def _stable_top_prior(self) -> Batched:
        return Batched(density, self._z, self._top_terms)

    def _draw_tail(self, rng: np.random.Generator, z: Array, column: int, side: int) -> None:
        """Draw again near an edge. A density is a power of the distance, so z is exponential."""
        probes = np.tile(self._centre, (2, 1))
        probes[:, column] = side * ROUNDED * np.array([1, 2])
        if (decay := np.subtract(*self._stable_top_prior(probes)) / ROUNDED) > 0:
            far = side * z[:, column] > ROUNDED
            z[far, column] = side * (ROUNDED + rng.standard_exponential(far.sum()) / decay)

    def _in_z(self, outputs: list[Any]) -> list[Any]:
        """Rewrite graphs of PyMC's own variables in terms of one flat vector."""
        pieces = _pieces(self._z, self._free)
        swaps = {v: v.type.filter_variable(pieces[v.name]) for v in self._pymc.value_vars}
        return self._frozen(graph_replace(outputs, swaps, strict=False))

    def _frozen(self, outputs: Any) -> Any:
        """Put in the data as they were when the model was taken."""
        swaps = {v: v.type.filter_variable(value) for v, value in self._data.items()}
        return graph_replace(outputs, swaps, strict=False)

    def _log_density(self, terms: list[Any], jacobian: bool = True) -> Any:
        (total,) = self._in_z([self._pymc.logp(terms, jacobian=jacobian)])
        if any(isinstance(v, SharedVariable) for v in ancestors([total])):
            raise ValueError("The model's density is random, as with Minibatch. Use all the data.")
        return total

    def _target(self, terms: list[Any]) -> Target:
        total = self._log_density(terms)
        return Target(Batched(density, self._z, total), Batched(gradient, self._z, total))

    @cached_property
    def _natural(self) -> Batched:
        return Batched(transform, self._z, _flat(self._named))

    @cached_property
    def _log_prior(self) -> Batched:
        return Batched(density, self._z, self._log_density(self._pymc.free_RVs, jacobian=False))

    @cached_property
    def _log_joint(self) -> Batched:
        terms = self._pymc.free_RVs + self._data_terms
        return Batched(density, self._z, self._log_density(terms, jacobian=False))

    def _forward(self) -> Any:
        """The unconstrained coordinates, as a graph of the random variables."""
        transforms = [(rv, self._pymc.rvs_to_transforms[rv]) for rv in self._pymc.free_RVs]
        return _flat([rv if t is None else t.forward(rv, *rv.owner.inputs) for rv, t in transforms])

    @cached_property
    def _unconstrained(self) -> Batched:
        layout = Layout(self._free_shapes)
        x = pt.vector("x", shape=(layout.width,))
        pieces = _pieces(x, layout)
        swaps = {rv: rv.type.filter_variable(pieces[rv.name]) for rv in self._pymc.free_RVs}
        return Batched(transform, x, self._frozen(vectorize_graph(self._forward(), swaps)))

    def _on_natural_scale(self, log_density: Batched, points: Array) -> Array:
        width = Layout(self._free_shapes).width  # the deterministics come after
        z = self._unconstrained(points[:, :width])
        inside = np.asarray(np.isfinite(z).all(axis=1))
        return np.where(inside, log_density(np.where(inside[:, None], z, self._centre)), -np.inf)

    @cached_property
    def _draw_prior(self) -> Callable[..., Any]:
        for rv in self._pymc.free_RVs:
            if isinstance(rv.owner.op, (pymc.Flat.rv_type, pymc.HalfFlat.rv_type)):
                raise ValueError(
                    f"The prior of {rv.name!r} is improper, so it has no draws, and the model has "
                    "no evidence. Give it a proper prior, or use run_chains."
                )
        graph = FunctionGraph(outputs=self._frozen([self._forward()]), copy_inputs=False)
        dfs_rewriter(_inverse_of_gamma).rewrite(graph)
        draw = _random_function([], graph.outputs)
        # A transform such as `ordered` restricts the density, but PyMC's draws ignore it.
        with np.errstate(all="ignore"):
            trial = np.array(draw(np.random.default_rng(0), [()] * 200))
        if np.isnan(trial).any():
            name = next(k for k, v in self._free.split(trial[:, 0]).items() if np.isnan(v).any())
            raise ValueError(
                f"PyMC's draws of {name!r} ignore its transform or round onto an edge, so they are "
                "not from its prior. Build a constraint in, as with a sum of positive gaps; raise "
                "a tiny concentration; or use run_chains."
            )
        return draw

    @cached_property
    def _draw_data(self) -> Callable[..., Any]:
        free = len(self._pymc.free_RVs)
        variables = self._frozen(self._pymc.free_RVs + self._pymc.observed_RVs)
        return _random_function(variables[:free], variables[free:])

    def _parts_in_words(self) -> list[str]:
        return ["a likelihood"] * self.has_likelihood + ["exact gradients"]

    def __reduce__(self) -> tuple[Any, ...]:
        return PyMCModel, (self._pymc, self._data)


def _pieces(flat: Any, layout: Layout) -> dict[str, Any]:
    return {
        name: flat[layout.columns[name]].reshape(shape) for name, shape in layout.shapes.items()
    }


def _flat(values: list[Any]) -> Any:
    return pt.concatenate([value.ravel().astype("float64") for value in values])


@node_rewriter([InvGammaRV])
def _inverse_of_gamma(_graph: Any, node: Any) -> list[Any]:
    """PyTensor's own sampler raises when a vague gamma's draw underflows to 0."""
    rng, size, shape, scale = node.inputs
    next_rng, gamma = GammaRV().make_node(rng, size, shape, 1 / scale).outputs
    return [next_rng, 1 / gamma]


def _plain_function(inputs: list[Any], outputs: Any) -> Any:
    return pytensorf.compile(inputs, outputs, mode="FAST_COMPILE", on_unused_input="ignore")


def _random_function(inputs: list[Any], outputs: list[Any]) -> Callable[..., Any]:
    """Return ``draw(rng, rows)``, which evaluates random graphs once for each row of inputs."""
    function = _plain_function(inputs, outputs)
    sources = [s for s in function.get_shared() if isinstance(s.get_value(), np.random.Generator)]

    def draw(rng: np.random.Generator, rows: list[tuple[Any, ...]]) -> list[Any]:
        pytensorf.reseed_rngs(sources, int(rng.integers(2**63)))
        return [function(*row) for row in rows]

    return draw
