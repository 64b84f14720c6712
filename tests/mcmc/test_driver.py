import itertools
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mclecture as mc
from mclecture.models import toys

NORMAL = toys.gaussian([1.0, 1.0]).target
X0 = np.linspace(-1, 1, 12).reshape(6, 2)


def run(target=NORMAL, kernel=None, x0=X0, **options):
    options = {"n_steps": 60, "warmup": 40, "rng": 0} | options
    return mc.run_chains(target, kernel or mc.HMC(), x0, **options)


def test_workers_and_executors_change_nothing():
    alone = run(x0=np.zeros((6, 2)), group_size=2)
    with ThreadPoolExecutor(3) as pool:
        threads = run(x0=np.zeros((6, 2)), group_size=2, executor=pool)
    processes = run(x0=np.zeros((6, 2)), group_size=2, workers=2)
    np.testing.assert_array_equal(alone.draws, threads.draws)
    np.testing.assert_array_equal(alone.draws, processes.draws)
    np.testing.assert_array_equal(alone.state.x, alone.draws[:, -1])
    assert len(set(alone.draws[:, -1, 0])) == 6


def test_workers_agree_on_whether_the_short_warm_up_was_enough():
    options = {"x0": np.zeros((64, 2)), "group_size": 32, "warmup": None}
    np.testing.assert_array_equal(run(**options).draws, run(workers=2, **options).draws)


def test_idle_workers_are_pointed_out():
    with ThreadPoolExecutor(2) as pool, pytest.warns(UserWarning, match="group_size"):
        run(executor=pool)


def test_each_group_gets_its_own_temperatures():
    target = mc.TemperedTarget(NORMAL, NORMAL, np.array([0.0, 0, 0, 99, 99, 99]))
    chains = run(target, n_steps=500, warmup=200, group_size=3)
    np.testing.assert_allclose(chains.draws.std(axis=(1, 2)), [1, 1, 1, 0.1, 0.1, 0.1], rtol=0.3)


def interrupted_at(call):
    calls = itertools.count()

    def log_density(x):
        if next(calls) == call:
            raise KeyboardInterrupt
        return NORMAL.log_density(x)

    return mc.Target(log_density)


@pytest.mark.parametrize("group_size", [6, 3])
def test_an_interrupt_returns_the_draws_so_far(group_size):
    options = {"kernel": mc.RandomWalk(), "n_steps": 1000, "group_size": group_size}
    partial, whole = run(interrupted_at(600), **options), run(**options)
    kept = partial.draws.shape[1]
    assert 150 < kept < 600
    assert partial.interrupted and "interrupted" in repr(partial) and not whole.interrupted
    np.testing.assert_array_equal(partial.draws, whole.draws[:, :kept])


def test_an_interrupt_before_any_draw_is_passed_on():
    with pytest.raises(KeyboardInterrupt):
        run(interrupted_at(10), mc.RandomWalk())


def test_record_keeps_a_summary_in_place_of_the_points():
    np.testing.assert_array_equal(run(record=lambda x: x[:, 1]).draws, run().draws[..., 1:])


def test_a_divergent_trajectory_is_rejected_and_counted():
    def quartic(x):
        assert np.isfinite(x).all()
        return x**4

    target = mc.Target(
        lambda x: -quartic(x).sum(axis=1), lambda x: -4 * np.sign(x) * quartic(x) ** 0.75
    )
    chains = run(target, mc.HMC(0.7, n_leapfrog=20))
    assert 0 < chains.divergences < chains.divergent.size
    assert not np.diff(chains.draws, axis=1)[chains.divergent[:, 1:]].any()
    assert "diverged" in chains.warnings[-1]


def nan_beyond_two(x):
    return np.where(x[:, 0] > 2, np.nan, NORMAL.log_density(x))


def test_nan_at_the_end_of_a_trajectory_is_a_divergence():
    chains = run(mc.Target(nan_beyond_two, NORMAL.gradient), n_steps=300)
    assert chains.divergences > 0
    assert chains.draws[..., 0].max() <= 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"target": toys.gamma(2).target, "x0": [[1.0], [-3.0]]},
            r"chain 1 starts at \[-3\.\].*zero",
        ),
        ({"x0": [[0, 0], [0, np.nan]]}, "chain 1 .* not finite"),
        ({"x0": [0.0, 1.0]}, r"shape \(chains, d\)"),
        ({"target": mc.Target(nan_beyond_two), "kernel": mc.RandomWalk(3)}, r"NaN at the point \["),
        ({"target": mc.Target(lambda x: -np.sum(x**2))}, r"shape \(\).*axis=1"),
        ({"target": mc.Target(lambda x: x[:, :1] * x[:, 0])}, "broadcast"),
        ({"target": mc.Target(NORMAL.log_density)}, "needs a gradient"),
        ({"target": mc.Target(NORMAL.log_density, lambda x: x)}, "finite differences"),
        ({"target": mc.Target(NORMAL.log_density, lambda x: x[:, 0])}, "gradient returned shape"),
        ({"target": NORMAL.log_density}, "must be a Target"),
        ({"kernel": mc.HMC}, "brackets"),
        ({"kernel": mc.RandomWalk(np.ones(2))}, "one for each chain"),
        ({"kernel": mc.RandomWalk(1, mc.Metric(np.ones(3)))}, "metric"),
        ({"kernel": mc.Gibbs([lambda rng, x: rng.normal()])}, "every chain"),
        ({"kernel": mc.Gibbs({2: lambda rng, x: x[:, 0]})}, "only 2"),
        ({"kernel": mc.Block(mc.MALA(), [5])}, "only 2"),
        ({"kernel": mc.MetropolisHastings(lambda rng, x: x[0], None)}, "propose must"),
        ({"n_steps": 0}, "n_steps"),
        ({"n_steps": 2.5}, "n_steps"),
        ({"n_steps": 1e12}, "GB"),
        ({"warmup": -1}, "warmup"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        run(**options)


@pytest.mark.parametrize(
    "settings",
    [
        {"step_size": 0},
        {"step_size": np.nan},
        {"metric": "full"},
        {"metric": np.eye(2)},
        {"n_leapfrog": 0},
        {"jitter": 1},
        {"acceptance": 80},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        mc.HMC(**settings)


def test_counts_may_be_floats():
    assert run(n_steps=1e2, warmup=1e1).draws.shape == (6, 100, 2)


def test_a_long_run_holds_its_draws_once():
    kernel, x0 = mc.RandomWalk(0.5), np.random.default_rng(0).normal(size=(256, 20))
    tracemalloc.start()
    chains = run(toys.gaussian([1.0] * 20).target, kernel, x0, n_steps=1000, warmup=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * chains.draws.nbytes
