"""A Bayesian model, written once by name and on its natural scale, for every sampler."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mclecture.core.arrays import Array
from mclecture.core.boundary import refuse_shared_noise
from mclecture.core.layout import Layout
from mclecture.core.named_function import NamedFunction
from mclecture.core.priors import Prior, as_prior
from mclecture.core.target import Target, TemperedTarget


class Model:
    """Named priors, with a log likelihood, a simulator or both.

    Samplers move in unconstrained coordinates z. Each prior's support gives its transform and its
    Jacobian, so your functions and the results see only the natural scale.

    Parameters
    ----------
    priors : dict
        A continuous scipy.stats distribution for each name. Vector parameters, as in
        ``stats.norm(np.zeros(8), 10)``, make a vector of independent unknowns.
    log_likelihood : function, optional
        Takes the unknowns by name, each with a first axis for the batch, and returns ``(n,)``.
    simulate : function, optional
        ``simulate(rng, **names)`` returns one data set in each row. ABC and prediction need it.
    batched : bool
        Set this to False if your functions take one point at a time. That is much slower.

    Attributes
    ----------
    layout : Layout
        The names and shapes of the unknowns, in the order of a sample's columns.
    dimension : int
        The number of unconstrained coordinates.

    Examples
    --------
    >>> import mclecture as mc
    >>> from scipy import stats
    >>> model = mc.Model({"p": stats.beta(1, 1)}, lambda p: stats.binom.logpmf(7, 10, p))
    >>> model
    Model of p, with a likelihood
    >>> model.natural(np.zeros((1, 1)))
    array([[0.5]])
    """

    def __init__(
        self,
        priors: Mapping[str, Any],
        log_likelihood: Callable[..., Any] | None = None,
        *,
        simulate: Callable[..., Any] | None = None,
        batched: bool = True,
    ) -> None:
        if not isinstance(priors, Mapping) or not priors:
            raise ValueError(
                "priors must be a dict of distributions, such as {'mu': stats.norm(0, 10)}; "
                f"found {priors!r}."
            )
        self._priors = [as_prior(name, distribution) for name, distribution in priors.items()]
        self.layout = Layout({prior.name: prior.shape for prior in self._priors})
        self._free = Layout({prior.name: (prior.dimension,) for prior in self._priors})
        self.dimension = self._free.width
        self._likelihood = self._simulator = None
        if simulate is not None:
            self._simulator = NamedFunction(simulate, "simulate", self.layout, batched, random=True)
            if batched:
                refuse_shared_noise(self.simulate, lambda _, n: self._typical_points(n), "simulate")
        if log_likelihood is not None:
            self._likelihood = NamedFunction(log_likelihood, "log_likelihood", self.layout, batched)
            self._likelihood.rehearse(self._typical_points)

    @staticmethod
    def from_pymc(model: Any) -> Model:
        """Take a PyMC model, with its hierarchical priors, transforms and exact gradients.

        Parameters
        ----------
        model : pymc.Model
            Its unknowns must be continuous. Its data are read now, and later changes are ignored.

        Returns
        -------
        Model
            Its names are the free variables and the deterministics. It compiles on first use.
        """
        from mclecture.core.pymc_model import PyMCModel

        return PyMCModel(model)

    @property
    def has_likelihood(self) -> bool:
        """Whether there is a log likelihood, which every method but ABC needs."""
        return self._likelihood is not None

    @cached_property
    def prior(self) -> Target:
        """The normalised prior of the unconstrained coordinates, Jacobian included."""
        return Target(self._free_log_prior)

    @property
    def top_prior(self) -> Target:
        """The factors of `prior` that depend on no other unknown."""
        return self.prior

    @cached_property
    def tempered(self) -> TemperedTarget:
        """The prior and the likelihood of the unconstrained coordinates, kept apart."""
        self._required_likelihood()
        return TemperedTarget(self.prior, Target(self._free_log_likelihood))

    @cached_property
    def posterior(self) -> Target:
        """The unnormalised posterior of the unconstrained coordinates."""
        self._required_likelihood()
        return Target(self._free_log_posterior)

    def sample_prior(self, rng: np.random.Generator, n: int) -> Array:
        """Return `n` draws from the prior, made with `rng`, in unconstrained coordinates."""
        return np.hstack([prior.draw(rng, n) for prior in self._priors])

    def starts(self, rng: np.random.Generator, n: int) -> Array:
        """Return `n` candidates for the starts of chains, scattered by `rng`."""
        return self.sample_prior(rng, n)

    def natural(self, z: Array) -> Array:
        """Return the points, on the natural scale, that have the unconstrained coordinates `z`."""
        return np.hstack([prior.natural(part) for prior, part in self._parts(z)])

    def unconstrained(self, values: Mapping[str, ArrayLike]) -> Array:
        """Return the unconstrained coordinates of named `values`, which have a row a point."""
        parts = []
        for prior, x in zip(self._priors, self._rows(values, self.layout.shapes)):
            if not prior.transform.contains(x).all():
                raise ValueError(f"A value of {prior.name!r} lies outside its prior's support.")
            parts.append(prior.transform.unconstrained(x))
        return np.hstack(parts)

    def log_prior(self, points: Array) -> Array:
        """Return the log prior density of `points` on the natural scale."""
        columns = self.layout.columns
        with np.errstate(over="ignore", divide="ignore"):
            return np.sum([p.log_density(points[:, columns[p.name]]) for p in self._priors], axis=0)

    def log_joint(self, points: Array) -> Array:
        """Return the log of prior × likelihood at `points` on the natural scale."""
        return self._add_likelihood(self.log_prior(points), points)

    def simulate(self, rng: np.random.Generator, points: Array) -> Any:
        """Return a data set, drawn with `rng`, for each of `points` on the natural scale."""
        if self._simulator is None:
            raise ValueError(
                "This needs a simulator: Model(..., simulate=lambda rng, <names>: ...)."
            )
        return self._simulator.simulate(rng, points)

    def _rows(
        self, values: Mapping[str, ArrayLike], shapes: Mapping[str, tuple[int, ...]]
    ) -> list[Array]:
        """Check named values, and return each as ``(n, size)``. One value serves for every row."""
        if set(values) != set(shapes):
            raise ValueError(f"Give values for just {list(shapes)}; found {list(values)}.")
        arrays = {name: np.asarray(values[name], dtype=float) for name in shapes}
        n = max((len(a) for name, a in arrays.items() if a.ndim > len(shapes[name])), default=1)
        for name, array in arrays.items():
            if array.shape not in (shapes[name], (n, *shapes[name])):
                raise ValueError(
                    f"{name!r} must have shape {shapes[name]}, or {(n, *shapes[name])} for {n} "
                    f"points; found {array.shape}."
                )
        return [np.broadcast_to(a, (n, *shapes[k])).reshape(n, -1) for k, a in arrays.items()]

    def _parts(self, z: Array) -> list[tuple[Prior, Array]]:
        return [(prior, z[:, self._free.columns[prior.name]]) for prior in self._priors]

    # Methods, and not lambdas, so that a model which has been sampled can be pickled.
    def _free_log_prior(self, z: Array) -> Array:
        return self._prior_and_points(z)[0]

    def _free_log_likelihood(self, z: Array) -> Array:
        return self._required_likelihood().log_density(self.natural(z))

    def _free_log_posterior(self, z: Array) -> Array:
        return self._add_likelihood(*self._prior_and_points(z))

    def _prior_and_points(self, z: Array) -> tuple[Array, Array]:
        total, points = np.zeros(len(z)), np.empty((len(z), self.layout.width))
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            for prior, part in self._parts(z):
                log_density, points[:, self.layout.columns[prior.name]] = prior.at(part)
                total += log_density
        return np.fmax(total, -np.inf), points  # only an infinite z gives NaN

    def _add_likelihood(self, log_prior: Array, points: Array) -> Array:
        likelihood = self._required_likelihood()
        if (inside := log_prior > -np.inf).all():
            log_prior += likelihood.log_density(points)
        elif inside.any():
            log_prior[inside] += likelihood.log_density(points[inside])
        return log_prior

    def _required_likelihood(self) -> NamedFunction:
        if self._likelihood is None:
            raise ValueError(
                "This method needs a log_likelihood, and the model has none. With only simulate=, "
                "use rejection_abc or smc_abc."
            )
        return self._likelihood

    def _typical_points(self, n: int) -> Array:
        """Return n different points from the middle of the prior, where no formula overflows."""
        rng = np.random.default_rng(0)
        low, high = np.quantile(self.sample_prior(rng, 64), [0.35, 0.65], axis=0)
        return self.natural(rng.uniform(low, high, (n, self.dimension)))

    def _parts_in_words(self) -> list[str]:
        return ["a likelihood"] * self.has_likelihood + ["a simulator"] * bool(self._simulator)

    def __repr__(self) -> str:
        names = (
            name + (str(list(shape)) if shape else "") for name, shape in self.layout.shapes.items()
        )
        parts = " and ".join(self._parts_in_words())
        return f"Model of {', '.join(names)}" + (f", with {parts}" if parts else "")
