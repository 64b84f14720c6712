"""Gibbs sampling from full conditional distributions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from mclecture.core.arrays import Array
from mclecture.core.boundary import call
from mclecture.core.target import AnyTarget, State
from mclecture.mcmc.kernel import Info

Conditional = Callable[[np.random.Generator, Array], Array]


class Gibbs:
    """Redraw coordinates in turn, each from its distribution given all the others.

    Parameters
    ----------
    conditionals : list or dict of callables
        Each is `draw(rng, x)`, with `x` of shape (chains, d). In a list, entry i returns new
        values of coordinate i, (chains,). In a dict, each key is a coordinate or a tuple or
        range of k of them, and its function returns (chains,) or (chains, k).

    Examples
    --------
    >>> kernel = Gibbs([                      # a normal pair with correlation 0.6
    ...     lambda rng, x: rng.normal(0.6 * x[:, 1], 0.8),
    ...     lambda rng, x: rng.normal(0.6 * x[:, 0], 0.8),
    ... ])
    """

    uses_gradient = False

    def __init__(self, conditionals: Sequence[Conditional] | Mapping[Any, Conditional]) -> None:
        if isinstance(conditionals, Sequence):
            conditionals = dict(enumerate(conditionals))
        if not (isinstance(conditionals, Mapping) and conditionals):
            raise ValueError(
                f"conditionals must be a list or dict of functions (rng, x), found {conditionals!r}"
            )
        self.blocks = [
            (as_coordinates(key, "a key of conditionals"), draw)
            for key, draw in conditionals.items()
        ]
        self.coordinates = np.concatenate([coordinates for coordinates, _ in self.blocks])

    def step(self, target: AnyTarget, state: State, rng: np.random.Generator) -> tuple[State, Info]:
        x = state.x.copy("F")  # it is read and written a column at a time
        check_coordinates(x, self.coordinates)
        for coordinates, draw in self.blocks:
            x = set_coordinates(x, coordinates, call(partial(draw, rng), x, "a conditional"))
        return target.evaluate(x), Info.certain(x)


def set_coordinates(x: Array, coordinates: np.ndarray, values: Array) -> Array:
    """Write `values` into columns of `x`, or of a copy if they need a wider type, and return it."""
    shape = (len(x), len(coordinates))
    if values.shape != shape and (*values.shape, 1) != shape:
        raise ValueError(
            f"the conditional for coordinates {coordinates} returned shape {values.shape}: "
            f"it must draw for every chain, giving shape {shape}"
        )
    if values.dtype != x.dtype:
        x = x.astype(np.result_type(x, values), copy=False)
    x[:, coordinates[0] if values.ndim == 1 else coordinates] = values
    return x


def as_coordinates(value: Any, name: str) -> np.ndarray:
    coordinates = np.atleast_1d(value)
    if coordinates.dtype.kind not in "iu" or coordinates.ndim != 1:
        raise ValueError(f"{name} must be a column number or a list of them, found {value!r}")
    return coordinates


def check_coordinates(x: Array, coordinates: np.ndarray) -> None:
    if coordinates.max() >= x.shape[1]:
        raise ValueError(
            f"the kernel updates coordinate {coordinates.max()}, counting from 0, "
            f"but the chains have only {x.shape[1]} coordinates"
        )
