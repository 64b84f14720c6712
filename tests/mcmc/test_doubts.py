"""Runs that would be wrong are right, or say why they may not be."""

import numpy as np
import pytest
from scipy import special, stats

import mclecture as mc
from mclecture.mcmc.doubts import abandoned_mode
from mclecture.mcmc.plan import MOST_CALLS
from mclecture.models import toys

NORMAL = toys.gaussian([1.0, 1.0]).target
X0 = np.zeros((8, 2))


def student(nu):
    return mc.Target(
        lambda x: -(nu + 1) / 2 * np.log1p(x**2 / nu).sum(axis=1),
        lambda x: -(nu + 1) * x / (nu + x**2),
    )


@pytest.mark.parametrize("kernel", [mc.RandomWalk(), mc.MALA(), mc.HMC()])
@pytest.mark.parametrize(("nu", "heavy"), [(3, True), (12, False)])
def test_small_steps_in_a_heavy_tail_are_flagged(kernel, nu, heavy):
    chains = mc.run_chains(student(nu), kernel, X0, rng=0)
    assert any("heavy tail" in reason for reason in chains.warnings) == heavy


def test_a_step_that_does_not_fit_the_ends_of_a_banana_is_flagged_or_refined():
    toy = toys.banana(0.5, 0.5)
    assert "edge" in mc.run_chains(toy.target, mc.MALA(1.0), X0, 4000, rng=0).warnings[0]
    tuned = mc.run_chains(toy.target, mc.MALA(), X0, rng=0)
    assert tuned.acceptance_rate > 0.7 and tuned.estimate().agrees_with(toy.mean)


def test_a_conditional_left_out_is_flagged():
    kernel = mc.Gibbs([lambda rng, x: rng.normal(size=len(x))])
    estimate = mc.run_chains(NORMAL, kernel, X0, rng=0).estimate(lambda x: x[:, 0] ** 2)
    assert "coordinate 1 never moved" in estimate.warnings[0]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda kernel: mc.Mixture(mc.RandomWalk(), kernel),
        lambda kernel: mc.Cycle(mc.RandomWalk(), mc.Block(kernel, [0])),
    ],
)
def test_a_caveat_passes_through_composites(wrap):
    chains = mc.run_chains(NORMAL, wrap(mc.UnadjustedLangevin(0.5)), X0, 50, 50, rng=0)
    assert any("biased" in reason for reason in chains.estimate().warnings)


def shifted_in_place(x):
    x -= 3
    return -(x**2).sum(axis=1) / 2


def slope_in_place(x):
    x -= 3
    return -x


def redraw_in_place(rng, x):
    x[:] = rng.normal(3, 1, x.shape)
    x[:, 1] = np.nan
    return x[:, 0]


@pytest.mark.parametrize(
    "kernel", [mc.RandomWalk(), mc.HMC(), mc.Slice(), mc.Gibbs([redraw_in_place] * 2)]
)
def test_functions_that_change_their_argument_do_no_harm(kernel):
    chains = mc.run_chains(mc.Target(shifted_in_place, slope_in_place), kernel, X0, 200, rng=0)
    assert chains.estimate().agrees_with(3)


@pytest.mark.parametrize("n_chains", [1, 2, 4])
def test_a_density_that_unpacks_one_point_is_explained(n_chains):
    def log_density(theta):
        a, b = theta
        return -(a**2 + b**2) / 2

    with pytest.raises(ValueError, match="all points at once"):
        mc.run_chains(mc.Target(log_density), mc.RandomWalk(), X0[:n_chains])


def test_plain_functions_in_a_tempered_target_are_explained():
    with pytest.raises(ValueError, match="prior must be a Target"):
        mc.TemperedTarget(NORMAL.log_density, NORMAL)


def test_the_slice_sampler_reports_a_nan_that_is_near_the_mass():
    target = mc.Target(lambda x: np.where(x[:, 0] > 1, np.nan, NORMAL.log_density(x)))
    with pytest.raises(ValueError, match="NaN at the point"):
        mc.run_chains(target, mc.Slice(), X0, rng=0)


@pytest.mark.parametrize(("height", "flagged"), [(-12, False), (0, True)])
def test_a_distant_shelf_is_flagged_only_if_it_holds_mass(height, flagged):
    def log_density(x):
        shelf = np.where(abs(x[:, 0] - 17) < 8, height, -np.inf)
        return np.logaddexp(-(x[:, 0] ** 2) / 2, shelf)

    chains = mc.run_chains(mc.Target(log_density), mc.RandomWalk(1.0), X0[:, :1], 2000, rng=0)
    assert any("beyond the draws" in reason for reason in chains.warnings) == flagged


def test_chains_in_separate_modes_give_up_early():
    calls = []

    def log_likelihood(mu):
        calls.append(len(mu))
        return np.logaddexp(*(-50 * ((mu - side) ** 2).sum(axis=1) for side in (-2, 2)))

    fit = mc.run_chains(mc.Model({"mu": stats.norm(np.zeros(8), 3)}, log_likelihood), rng=0)
    assert "smc_sampler" in fit.warnings[0] and len(calls) < MOST_CALLS / 10


@pytest.mark.parametrize("kernel", [mc.HMC(), mc.RandomWalk(), mc.Slice(), None])
def test_chains_that_start_in_two_modes_never_agree_silently_on_one(kernel):
    toy, x0 = toys.two_modes(9.0, 0.25), np.array([[-8.0], [5.0], [-2.0], [2.0]])
    for seed in range(8):
        estimate = mc.run_chains(toy.target, kernel, x0, n_steps=200, rng=seed).estimate()
        assert estimate.warnings or abs(estimate.value - toy.mean) < 2  # a lone mode is 2.25 off


@pytest.mark.parametrize(
    ("toy", "flagged"),
    [(toys.two_modes(12.0, 0.25), True), (toys.gaussian([1.0]), False)],
    ids=["two modes", "one"],
)
@pytest.mark.parametrize("start", [-2.0, -6.0, -12.0])
def test_a_start_near_an_unvisited_mode_is_noticed(toy, flagged, start):
    draws = toy.sample(np.random.default_rng(0), 4000)
    draws = draws[draws[:, 0] > 0][:400] if flagged else draws[:400]
    heights = toy.target.log_density(draws).reshape(4, 100)
    found = abandoned_mode(toy.target, np.array([[start]]), draws.reshape(4, 100, 1), heights)
    assert bool(found) == flagged


def test_the_climb_from_the_best_draw_to_its_own_peak_is_no_second_mode():
    toy = toys.gaussian(np.ones(100))
    draws = toy.sample(np.random.default_rng(0), 400)
    draws[:, 0] = abs(draws[:, 0]) + 0.1  # so that the peak lies outside them
    heights = toy.target.log_density(draws).reshape(4, 100)
    assert not abandoned_mode(toy.target, np.zeros((1, 100)), draws.reshape(4, 100, 100), heights)


def test_a_broad_mode_that_every_chain_left_in_warmup():
    """A series may break at 400 or, more likely, four points from its end."""
    y = np.random.default_rng(5).normal(size=1000) + np.repeat([0.31, 0, 3], [400, 596, 4])
    sums = np.r_[0, y.cumsum()]

    def log_likelihood(time, before, after):
        k = np.ceil(time).astype(int)
        early, late = sums[k], sums[-1] - sums[k]
        return before * (early - k * before / 2) + after * (late - (1000 - k) * after / 2)

    level = stats.norm(0, 10)
    priors = {"time": stats.uniform(0, 1000), "before": level, "after": level}
    k = np.arange(1, 1001)
    parts = [(sums[1:], k), (sums[-1] - sums[1:], 1000 - k)]
    chances = special.softmax(sum(s**2 / (n + 0.01) - np.log(1 + 100 * n) for s, n in parts) / 2)
    for seed in range(2):
        time = mc.run_chains(mc.Model(priors, log_likelihood), rng=seed).estimate("time")
        assert not time.reliable or time.agrees_with(chances @ (k - 0.5))
