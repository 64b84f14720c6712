import numpy as np
import pytest

import mclecture as mc
from mclecture.models import toys

NORMAL = toys.gaussian([1.0]).target
POSITIVE = toys.gamma(3.0).target
ANY_WIDTH = mc.Target(lambda x: -0.5 * (x**2).sum(axis=1))


def test_a_state_stays_valid_when_the_temperature_changes():
    x, target = np.array([[1.0], [2.0], [3.0]]), mc.TemperedTarget(NORMAL, POSITIVE)
    swapped = target.evaluate(x, gradient=True).take([2, 0, 0])
    cooled, x = target.at(np.array([0.0, 0.5, 1.0])), x[[2, 0, 0]]
    expected = NORMAL.log_density(x) + cooled.beta * POSITIVE.log_density(x)
    np.testing.assert_allclose(cooled.log_density_of(swapped), expected)
    np.testing.assert_allclose(cooled.gradient_of(swapped), -x + cooled.beta[:, None] * (2 / x - 1))
    mc.check_gradient(cooled, x)


def test_zero_likelihood_drops_out_at_beta_zero():
    target = mc.TemperedTarget(NORMAL, POSITIVE, np.array([0.0, 0.5]))
    assert target.log_density(-np.ones((2, 1))).tolist() == [-0.5, -np.inf]


@pytest.mark.filterwarnings("error")
def test_the_likelihood_is_not_evaluated_outside_the_prior():
    target = mc.TemperedTarget(POSITIVE, mc.Target(lambda x: np.log(x[:, 0])))
    assert target.log_density(np.array([[-1.0], [1.0]])).tolist() == [-np.inf, -1.0]
    assert target.log_density(np.array([[-1.0]])).tolist() == [-np.inf]


def test_merging_with_a_state_without_gradients_drops_them():
    a, b = NORMAL.evaluate(np.ones((2, 1)), gradient=True), NORMAL.evaluate(np.zeros((2, 1)))
    merged = a.where(np.array([True, False]), b)
    assert merged.log_prior.tolist() == [-0.5, 0] and merged.prior_gradient is None


def test_a_sum_over_the_wrong_axis_is_caught_even_when_the_shape_fits():
    with pytest.raises(ValueError, match="one row a point"):
        mc.Target(lambda x: -(x**2).sum(axis=0)).start(np.ones((3, 3)))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kinds", [(float, float), (int, float), (np.float32, int), (bool, bool)])
@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (7, 1), (7, 3)])
def test_merging_takes_each_row_from_the_right_state(shape, kinds, order):
    rng = np.random.default_rng(0)
    a, b = (ANY_WIDTH.evaluate(rng.normal(size=shape).astype(k, order)) for k in kinds)
    for mask in (rng.random(shape[0]) < 0.5, np.ones(shape[0], bool), np.zeros(shape[0], bool)):
        merged = a.where(mask, b)
        np.testing.assert_array_equal(merged.x, np.where(mask[:, None], a.x, b.x), strict=True)
        np.testing.assert_array_equal(merged.log_prior, np.where(mask, a.log_prior, b.log_prior))
        assert not np.shares_memory(merged.x, b.x)
