"""Run chains: check the inputs, warm up, and collect the draws."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mclecture.core.arrays import Array
from mclecture.core.boundary import evaluate
from mclecture.core.dependence import MarkovChains
from mclecture.core.gradient_check import check_gradient
from mclecture.core.model import Model
from mclecture.core.run import run
from mclecture.core.streams import Seed
from mclecture.core.target import AnyTarget, State, Target
from mclecture.mcmc.chains import Chains
from mclecture.mcmc.differences import with_differences
from mclecture.mcmc.ensemble import Ensemble
from mclecture.mcmc.kernel import Kernel, caveats, check_kernel
from mclecture.mcmc.plan import Plan, default_kernels, rounds, run_doubts
from mclecture.mcmc.starts import model_starts


def run_chains(
    target: Model | AnyTarget,
    kernel: Kernel | None = None,
    x0: ArrayLike | Mapping[str, ArrayLike] | None = None,
    n_steps: int | None = None,
    warmup: int | None = None,
    rng: Seed = None,
    *,
    ess: int | None = None,
    n_chains: int | None = None,
    record: Callable[[Array], Array] | None = None,
    workers: int = 1,
    executor: Executor | None = None,
    group_size: int = 1024,
    verify_gradient: bool = True,
) -> Chains:
    """Sample a model or a target with a batch of Markov chains.

    Parameters
    ----------
    target : Model, Target or TemperedTarget
        The distribution to sample.
    kernel : Kernel, optional
        Such as `HMC()`, `Slice()` or `Gibbs(...)`. The default is HMC, by finite differences if
        there is no gradient. If its run is in doubt, `Slice` takes over.
    x0 : array, (chains, d), or dict
        One start for each chain. Spread them out, so that R-hat can tell whether the chains meet.
        A model needs none. It takes values by name, for each chain or one for them all, or an
        array of unconstrained coordinates.
    n_steps : int, optional
        Exactly how many draws to keep from each chain. The default is to go on until `ess`.
    warmup : int, optional
        Exactly how many steps before them tune the kernel. The default is until the chains mix.
    rng : seed or Generator, optional
        It fixes the starts and the draws.
    ess : int, optional
        Draw until every coordinate has this bulk effective sample size, and in its tails half of
        that or 1,000. The default is 2,000 for a model. For a target it is 1,000, and at least
        1,000 draws from each chain.
    n_chains : int, optional
        For a model. The default, from 16 to 128, depends on its size and on `ess`.
    record : callable, optional
        Maps a target's points (chains, d) to (chains, k), which is kept in their place.
    workers : int
        Run groups in that many processes. The result does not depend on it.
    executor : concurrent.futures.Executor, optional
        Run groups there instead.
    group_size : int
        The most chains that move, and are tuned, together. One group is one worker's task.
    verify_gradient : bool
        Whether to compare a hand-written gradient with finite differences before using it.

    Returns
    -------
    Chains
        After an interrupt during sampling, it holds the draws made so far.

    Examples
    --------
    >>> import mclecture as mc
    >>> from scipy import stats
    >>> coin = mc.Model({"p": stats.beta(1, 1)}, lambda p: stats.binom.logpmf(7, 10, p))
    >>> mc.run_chains(coin, rng=0).estimate("p").agrees_with(8 / 12)
    True
    >>> target = mc.Target(lambda x: -0.5 * ((x - 3) ** 2).sum(axis=1), lambda x: 3 - x)
    >>> mc.run_chains(target, mc.HMC(), np.zeros((16, 2)), n_steps=200, rng=0).draws.shape
    (16, 200, 2)
    """
    model, rng = target if isinstance(target, Model) else None, np.random.default_rng(rng)
    density: Any = model.posterior if model else target
    _check_arguments(density, model, kernel, x0, n_chains, record)
    plan = Plan(model, n_steps, warmup, ess, density.has_gradient, own_starts=x0 is None)
    if model and (x0 is None or isinstance(x0, Mapping)):
        x0 = model_starts(model, x0, n_chains, plan.ess, rng)
    state = density.start(x0)
    if model and state.x.shape[1] != model.dimension:
        raise ValueError(f"x0 must have {model.dimension} columns; found {state.x.shape}.")
    plan.fit_in_memory(state.x if record is None else evaluate(record, state.x, "record"))
    uses_gradient = getattr(kernel, "uses_gradient", True)
    if verify_gradient and density.has_gradient and not model and uses_gradient:
        check_gradient(density, state.x)
    kernels = default_kernels(density, model, state.x) if kernel is None else [kernel]
    if (model or kernel is None) and isinstance(density, Target) and not density.has_gradient:
        density = with_differences(density)

    ensemble = Ensemble(density, state, rng, record, group_size, workers, executor)
    doubts: list[str] = []
    total = None if plan.n_steps is None or plan.warmup is None else plan.warmup + plan.n_steps
    outcome = run(rounds(ensemble, density, kernels, plan, doubts), "steps", total)
    trace, used = outcome.state.trace, outcome.state.kernel
    if outcome.interrupted:
        doubts = [*outcome.warnings, *run_doubts(density, used, trace, record is None)]
    draws = plan.natural(trace.draws)
    return Chains(
        points=draws.reshape(-1, draws.shape[2]),
        dependence=MarkovChains(len(draws)),
        warnings=(*doubts, *caveats(used)),
        model=model,
        interrupted=outcome.interrupted,
        log_density=trace.log_density,
        acceptance=trace.acceptance,
        divergent=trace.divergent,
        kernel=used,
        state=State.join(outcome.state.states),
    )


def _check_arguments(
    density: Any, model: Model | None, kernel: Any, x0: Any, n_chains: Any, record: Any
) -> None:
    if not hasattr(density, "start"):
        raise ValueError(
            f"target must be a Target or a Model; found {density!r}. Use mc.Target(log_density), "
            "or mc.Model.from_pymc(model)."
        )
    if kernel is not None:
        check_kernel(kernel)
    if x0 is None and not model:
        raise ValueError("A Target needs x0, the starts of the chains, of shape (chains, d).")
    if not (x0 is None or n_chains is None or isinstance(x0, Mapping)):
        raise ValueError("Give x0 or n_chains, not both: there is one chain for each start.")
    if model and record is not None:
        raise ValueError("record= needs a Target: pass model.posterior, or leave it out.")
