import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from mclecture.core.moments import Moments
from mclecture.core.tails import tail_shape


@given(st.integers(1, 5000), st.integers(1, 5000), st.floats(-1e9, 1e9))
def test_merging_equals_summarising_at_once(first, second, offset):
    values = offset + np.random.default_rng(first).exponential(size=(first + second, 2))
    merged = Moments.of(values[:first]).merge(Moments.of(values[first:]))
    assert merged.mean == pytest.approx(values.mean(axis=0))
    assert merged.stderr == pytest.approx(stats.sem(values - offset), rel=1e-4)
    assert np.array_equal(merged.highs.max(axis=0), values.max(axis=0))
    assert np.array_equal(merged.lows.min(axis=0), values.min(axis=0))


@pytest.mark.parametrize("shape", [-0.3, 0.0, 0.4, 0.9, 2.0])
def test_the_tail_shape_is_recovered(shape):
    values = stats.genpareto(shape).rvs(100_000, random_state=0)
    assert abs(tail_shape(values, size=5000) - shape) < 4.5 * (1 + shape) / np.sqrt(5000)


@pytest.mark.parametrize("values", [np.ones(100), np.arange(100) % 2.0, np.arange(3.0)])
def test_a_sample_without_a_tail_has_no_shape(values):
    assert tail_shape(values) == -np.inf


@pytest.mark.parametrize(("base", "p"), [(1.8, 0.5), (2, 0.5), (3, 0.7), (-2, 0.5)])
@pytest.mark.parametrize("n", [2000, 20_000])
def test_a_heavy_tail_on_a_lattice_is_flagged(base, p, n):
    values = float(base) ** np.random.default_rng(0).geometric(p, (100, n))
    assert np.mean([bool(Moments.of(run).tail_warnings()) for run in values]) > 0.9


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.geometric(0.5, n),
        lambda rng, n: rng.poisson(0.05, n),
        lambda rng, n: 1.1 ** rng.geometric(0.5, n),
        lambda rng, n: (rng.random(n) < 0.004) + rng.normal(0, 0.005, n),
    ],
)
def test_light_lattices_and_blurred_events_are_not_flagged(draw):
    rng = np.random.default_rng(0)
    assert not any(Moments.of(1.0 * draw(rng, 10_000)).tail_warnings() for _ in range(50))


def test_values_that_differ_only_by_rounding_are_all_equal():
    x = np.random.default_rng(0).normal(size=1000)
    one = np.sin(x) ** 2 + np.cos(x) ** 2
    assert np.ptp(one) > 0
    for moments in (Moments.of(one), Moments.of(one - 1, magnitude=1.0)):
        assert "same value" in moments.estimate().warnings[0]
        assert moments.estimate().stderr > 1e-3
    assert "fewer than 10" in Moments.of(one + (x == x.max())).estimate().warnings[0]


def test_a_thousand_draws_of_a_heavy_tail_are_seldom_wrong_and_unflagged():
    rng = np.random.default_rng(0)
    estimates = [Moments.of(rng.random(1000) ** -0.8).estimate() for _ in range(600)]
    silent = sum(each.reliable and abs(each.value - 5) > 4 * each.stderr for each in estimates)
    assert silent < 14  # a rate of 0.5% gives more, less than once in 100,000 times


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-200, 1e-145, 1.0, 1e150, 1e200])
@pytest.mark.parametrize("offset", [0.0, 30.0, 1e3, 1e9])
def test_a_whole_block_keeps_its_spread_at_any_offset_and_scale(offset, scale):
    values = offset + np.random.default_rng(0).standard_normal(4096)
    expected = scale * stats.sem(values - offset)
    rounding = 1e-11 + 1e-15 * offset
    assert Moments.of(scale * values).stderr == pytest.approx(expected, rel=rounding, abs=0)
