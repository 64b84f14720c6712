"""A SciPy distribution as a prior: one object gives the draws, the density and the transform."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.boundary import as_sampler
from mclecture.core.transforms import HalfLine, Identity, Interval, Simplex, Transform, for_support

_BASELINE = 4.0  # the stretch of z over which a tail's slope is measured


def as_prior(name: str, distribution: Any) -> "Prior":
    """Check a SciPy distribution, and return the kind of prior that its support calls for."""
    _check(name, distribution)
    shape = _draws(distribution, np.random.default_rng(0), 2).shape[1:]
    if _family(distribution) == "dirichlet":
        return _Dirichlet(name, distribution, shape, Simplex())
    support = distribution.support() if hasattr(distribution, "support") else (-np.inf, np.inf)
    low, high = (np.broadcast_to(end, shape).ravel() for end in support)
    transform = for_support(low, high, name)
    kind = Prior if isinstance(transform, Identity) else _Bounded
    return kind(name, distribution, shape, transform)


class Prior:
    """The prior of one named unknown. Its values x are rows, as are its unconstrained z."""

    def __init__(
        self, name: str, distribution: Any, shape: tuple[int, ...], transform: Transform
    ) -> None:
        self.name, self.distribution, self.shape = name, distribution, shape
        self.transform, self.dimension = (
            transform,
            math.prod(shape) - isinstance(transform, Simplex),
        )

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        """Return n draws of z."""
        return self.transform.unconstrained(_draws(self.distribution, rng, n).reshape(n, -1))

    def natural(self, z: Array) -> Array:
        """Return x."""
        return self.transform.natural(z)

    def at(self, z: Array) -> tuple[Array, Array]:
        """Return the log density of each row of z, and x."""
        return self.log_density(z), z

    def log_density(self, x: Array) -> Array:
        """Return the log density of each row, which is -inf outside the support."""
        inside = self.transform.contains(x)
        if inside.all():
            return self._terms(x).sum(axis=1)
        rows, values = inside.all(axis=1), np.full(len(x), -np.inf)
        if rows.any():
            values[rows] = self._terms(x[rows]).sum(axis=1)
        return values

    def _terms(self, x: Array) -> Array:
        return np.reshape(self._logpdf(x.reshape(len(x), *self.shape)), (len(x), -1))

    @cached_property
    def _logpdf(self) -> Callable[[Array], Array]:
        """SciPy's own formula, without the checks that make up nine tenths of each call."""
        from scipy import stats

        if not hasattr(self.distribution, "dist"):
            return self.distribution.logpdf
        family = self.distribution.dist
        is_scipys = type(getattr(stats, family.name, None)) is type(family)
        if not is_scipys or family.name == "levy_stable":
            return self.distribution.logpdf
        names = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = {"loc": 0, "scale": 1} | dict(zip(names, self.distribution.args))
        shapes = {
            k: np.asarray(v, dtype=float) for k, v in (given | self.distribution.kwds).items()
        }
        loc, scale = shapes.pop("loc"), shapes.pop("scale")
        standard = _unchecked(family.name)(**shapes, validation_policy="skip_all")
        log_scale = np.log(scale)
        return lambda x: standard.logpdf((x - loc) / scale) - log_scale

    def __reduce__(self) -> tuple[Any, ...]:
        return as_prior, (self.name, self.distribution)


class _Bounded(Prior):
    """A prior with an edge, which may hold mass nearer to it than floats can tell.

    Half of Gamma(0.001) lies below 1e-300. There a density is a power of the distance, so its log
    is a straight line in z. Beyond the transform's limits z follows that line, and x stays put.
    """

    transform: HalfLine | Interval

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        z = super().draw(rng, n)
        if (beyond := z != (held := self._held(z))).any():
            decays = np.where(z < held, -self._decays[0], self._decays[1])
            z[beyond] = held[beyond] + rng.standard_exponential(beyond.sum()) / decays[beyond]
        return z

    def natural(self, z: Array) -> Array:
        return self.transform.natural(self._held(z))

    def at(self, z: Array) -> tuple[Array, Array]:
        x = self.transform.natural(held := self._held(z))
        terms = self._terms(x) + self.transform.log_jacobian(held)
        if np.count_nonzero(beyond := z != held):
            terms[beyond] -= (np.where(z < held, *self._decays) * abs(z - held))[beyond]
        return terms.sum(axis=1), x

    def _held(self, z: Array) -> Array:
        return np.minimum(np.maximum(z, self._limits[0]), self._limits[1])

    @cached_property
    def _limits(self) -> Array:
        """The transform's limits, moved onto points whose x is not rounded."""
        return self._exact(np.array(self.transform.limits))

    @cached_property
    def _decays(self) -> Array:
        """How fast the log density of each element of z falls beyond each limit."""
        z = np.vstack([self._limits, self._exact(self._limits + [[_BASELINE], [-_BASELINE]])])
        with np.errstate(all="ignore"):
            terms = self._terms(self.transform.natural(z)) + self.transform.log_jacobian(z)
            decays = (terms[2:] - terms[:2]) / abs(z[2:] - z[:2])
        return np.where(decays > 0, decays, np.inf)

    def _exact(self, z: Array) -> Array:
        return self.transform.unconstrained(self.transform.natural(z))


class _Dirichlet(Prior):
    """Worked in the logs of the shares, which for a small concentration underflow."""

    transform: Simplex

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        alpha = self.distribution.alpha
        shape = (n, len(alpha))  # a Gamma(α) variable is a Gamma(α + 1) times U^(1/α)
        logs = np.log(rng.gamma(alpha + 1, size=shape)) - rng.standard_exponential(shape) / alpha
        return logs[:, :-1] - logs[:, -1:]

    def at(self, z: Array) -> tuple[Array, Array]:
        logs = self.transform.log_shares(z)
        return logs @ self.distribution.alpha - self._log_beta, self.natural(z)

    def _terms(self, x: Array) -> Array:
        return np.log(x) @ (self.distribution.alpha[:, None] - 1) - self._log_beta

    @cached_property
    def _log_beta(self) -> float:
        alpha = self.distribution.alpha
        return sum(map(math.lgamma, alpha)) - math.lgamma(alpha.sum())


def _draws(distribution: Any, rng: np.random.Generator, n: int) -> Array:
    with np.errstate(divide="ignore", over="ignore"):  # a vague prior's draws may be out of range
        return np.asarray(as_sampler(distribution)(rng, n), dtype=float)


@cache
def _unchecked(family: str) -> Any:
    from scipy import stats

    return stats.make_distribution(getattr(stats, family))


def is_discrete(distribution: Any) -> bool:
    """Whether a SciPy distribution has a mass function, and no density."""
    if not hasattr(distribution, "logpmf"):
        return False
    # SciPy's newer classes have both methods, and a discrete one has an infinite "density".
    return not hasattr(distribution, "logpdf") or bool(
        np.all(distribution.logpdf(distribution.median()) == np.inf)
    )


def _family(distribution: Any) -> str:
    return type(distribution).__name__.removesuffix("_frozen")


def _check(name: str, distribution: Any) -> None:
    if not (isinstance(name, str) and name.isidentifier()):
        raise ValueError(
            f"priors are named like Python arguments, such as 'sigma'; found {name!r}."
        )
    start = f"The prior of {name!r}"
    if hasattr(distribution, "freeze") or _family(distribution).endswith("_gen"):
        raise ValueError(
            f"{start} is a whole family. Give its parameters, as in stats.norm(0, 10)."
        )
    if is_discrete(distribution):
        raise ValueError(
            f"{start} is discrete, and a Model's unknowns are continuous. Sum it out of the "
            "likelihood, or sample it with Gibbs on a Target."
        )
    joint = _family(distribution) in ("multivariate_normal", "multivariate_t", "dirichlet")
    if not joint and not (hasattr(distribution, "logpdf") and hasattr(distribution, "support")):
        raise ValueError(
            f"{start} must be a univariate scipy.stats distribution, such as stats.norm([0, 0],"
            " 10), or a multivariate_normal, multivariate_t or dirichlet; found "
            f"{type(distribution).__name__}. For a prior that depends on another unknown, scale a "
            "standard one inside the likelihood, or use Model.from_pymc."
        )
    if getattr(getattr(distribution, "dist", None), "name", "") == "vonmises":
        raise ValueError(f"{start} repeats along the whole line; use stats.vonmises_line.")
    if not joint and np.isnan(distribution.support()).any():
        raise ValueError(f"{start} has invalid parameters, such as a scale that is not positive.")
