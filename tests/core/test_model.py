import cloudpickle
import numpy as np
import pytest
from scipy import stats

import mclecture as mc

PRIORS = {
    "normal": stats.norm([1.0, -2.0], 3),
    "positive": stats.gamma(2.5, loc=1, scale=2),
    "negative": stats.weibull_max(c=2),
    "bounded": stats.beta([2, 3], 4, -1, 5),
    "truncated": stats.truncnorm(-1, 2),
    "matrix": stats.halfnorm(scale=np.ones((2, 3))),
    "joint": stats.multivariate_normal([0, 1], [[1, 0.5], [0.5, 2]]),
    "shares": stats.dirichlet([2, 3, 4]),
    "new": stats.Normal(mu=1, sigma=2),
    "new_truncated": stats.truncate(stats.Normal(), 0, 2),
    "new_bounded": stats.Uniform(a=1, b=3),
}


@pytest.mark.parametrize("name", PRIORS)
def test_draws_density_and_jacobian_agree(name):
    model, rng = mc.Model({"x": PRIORS[name]}), np.random.default_rng(0)
    z = model.sample_prior(rng, 20_000)
    # If z has the normalised density p, the mean of q / p is 1 for any density q.
    narrow = stats.multivariate_normal(z.mean(axis=0), np.cov(z.T) / 2)
    ratios = np.exp(narrow.logpdf(z) - model.prior.log_density(z))
    assert mc.Sample(points=ratios).estimate().agrees_with(1)
    draws = mc.Sample(points=model.natural(z), model=model)
    mean = PRIORS[name].mean
    assert draws.estimate("x").agrees_with(mean() if callable(mean) else mean)
    assert model.unconstrained({"x": draws["x"]}) == pytest.approx(z, abs=1e-6)


@pytest.fixture(scope="module")
def regression():
    design = np.array([[1.0, 0], [1, 1], [1, 2]])
    return mc.Model(
        {"beta": stats.norm([0, 0], 2), "sigma": stats.halfnorm()},
        lambda sigma, beta: stats.norm.logpdf([0, 1, 3], beta @ design.T, sigma[:, None]).sum(1),
        simulate=lambda rng, beta, sigma: rng.normal(beta @ design.T, sigma[:, None]),
    )


def test_the_posterior_is_prior_times_likelihood_times_jacobian(regression):
    z = np.array([[0.5, 1.0, np.log(0.7)]])
    joint = stats.norm.logpdf([0.5, 1], 0, 2).sum() + stats.halfnorm.logpdf(0.7)
    joint += stats.norm.logpdf([0, 1, 3], [0.5, 1.5, 2.5], 0.7).sum()
    for model in (regression, cloudpickle.loads(cloudpickle.dumps(regression))):
        assert model.log_joint(model.natural(z)) == pytest.approx(joint)
        assert model.posterior.log_density(z) == pytest.approx(joint + np.log(0.7))
        assert model.tempered.log_density(z) == pytest.approx(joint + np.log(0.7))
    assert regression.log_joint(np.array([[0, 0, -1.0]])) == -np.inf
    far = np.array([[0, 0, 800], [0, 0, -800], [1e200, 0, 0.0]])
    assert (regression.posterior.log_density(far) < -1e300).all()


def test_results_go_by_name(regression):
    z = regression.sample_prior(np.random.default_rng(0), 4000)
    fit = mc.Sample(points=regression.natural(z), model=regression)
    assert fit["beta"].shape == (4000, 2) and fit.quantile("beta", [0.1, 0.5, 0.9]).shape == (3, 2)
    assert fit.estimate(lambda sigma: sigma**2).agrees_with(1)
    assert fit.estimate(lambda x: x[:, 2] ** 2).agrees_with(1)
    assert [line.split()[0] for line in repr(fit).splitlines()[2:]] == [
        "beta[0]",
        "beta[1]",
        "sigma",
    ]
    assert fit.to_xarray()["beta"].shape == (4, 1000, 2)
    assert fit.predict(rng=0, n=50).shape == (50, 3)
    assert [ax.get_xlabel() for ax in fit.plot().axes] == ["beta[0]", "beta[1]", "sigma"]
    assert len(fit.plot("pairs", ["beta[1]", "sigma"]).axes) == 3
    with pytest.raises(ValueError, match="Did you mean 'sigma'"):
        fit.estimate("sigam")


def test_one_point_at_a_time_and_in_place():
    def log_likelihood(beta):
        beta -= 3
        return -beta @ beta

    model = mc.Model({"beta": stats.norm([0, 0]), "b": stats.norm()}, log_likelihood, batched=False)
    z = np.ones((4, 3))
    assert model.tempered.likelihood.log_density(z) == pytest.approx([-8] * 4) and (z == 1).all()


def test_overflow_is_zero_density_but_a_wrong_formula_is_reported():
    counts = mc.Model({"a": stats.norm(0, 1000)}, lambda a: stats.poisson.logpmf(3, np.exp(a)))
    assert counts.posterior.log_density(np.array([[900.0]])) == -np.inf
    wrong = mc.Model({"s": stats.norm(1, 1)}, lambda s: stats.norm.logpdf(0, 0, s))
    with pytest.raises(ValueError, match="returned nan at {'s': -1.0}"):
        wrong.posterior.log_density(np.array([[1.0], [-1.0]]))


@pytest.mark.parametrize(
    ("log_likelihood", "message"),
    [
        (lambda mu: stats.norm.logpdf(np.zeros(7), mu).sum(), "batched=False"),
        (lambda mu: stats.norm.logpdf(np.zeros(7), mu), "batched=False"),
        (lambda mu: stats.norm.logpdf(np.zeros(3), mu[:, None]), "summed over the data"),
        (lambda mu: mu - (mu**2).sum(), "mixes their rows"),
        (lambda theta: theta, "'theta' has no prior"),
        (lambda mu: np.ma.masked_less(mu, 99), "masked"),
    ],
)
def test_a_faulty_likelihood_is_refused_at_once(log_likelihood, message):
    with pytest.raises(ValueError, match=message):
        mc.Model({"mu": stats.norm()}, log_likelihood)


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (stats.poisson(3), "discrete"),
        (stats.norm, "whole family"),
        (stats.norm(0, -1), "invalid parameters"),
        (stats.wishart(3, np.eye(2)), "from_pymc"),
        (lambda tau: stats.norm(0, tau), "from_pymc"),
    ],
)
def test_a_prior_that_cannot_serve_is_refused(prior, message):
    with pytest.raises(ValueError, match=message):
        mc.Model({"k": prior})
