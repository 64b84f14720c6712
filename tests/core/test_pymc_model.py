import cloudpickle
import numpy as np
import pytest
from scipy import special, stats

import mclecture as mc

pm = pytest.importorskip("pymc")
pt = pytest.importorskip("pytensor.tensor")
Y = np.array([0.3, -1.0, 2.0])


@pytest.fixture(scope="module")
def model():
    with pm.Model() as hierarchy:
        tau = pm.HalfNormal("tau", 2)
        theta = pm.Normal("theta", 1, tau, shape=3)
        pm.Deterministic("total", theta.sum())
        pm.Normal("y", theta, pm.Data("noise", 0.5), observed=pm.Data("seen", Y))
        model = mc.Model.from_pymc(hierarchy)
        pm.set_data({"noise": 9.0, "seen": Y + 1})  # too late to count
    return model


def test_density_and_gradient(model):
    z = np.random.default_rng(0).normal(size=(5, 4))
    tau, theta = np.exp(z[:, 0]), z[:, 1:]
    joint = stats.halfnorm.logpdf(tau, 0, 2)
    joint += (stats.norm.logpdf(theta, 1, tau[:, None]) + stats.norm.logpdf(Y, theta, 0.5)).sum(1)
    assert model.posterior.log_density(z) == pytest.approx(joint + z[:, 0])
    slope = (1 - theta) / tau[:, None] ** 2 + 4 * (Y - theta)
    assert model.posterior.gradient(z)[:, 1:] == pytest.approx(slope)
    points = model.natural(z)
    assert points == pytest.approx(np.column_stack([tau, theta, theta.sum(axis=1)]))
    assert model.unconstrained({"tau": tau, "theta": theta}) == pytest.approx(z)
    points[0, 0], joint[0] = -1, -np.inf
    assert model.log_joint(points) == pytest.approx(joint)


def test_draws_follow_the_hierarchy_and_the_seed(model):
    z = model.sample_prior(np.random.default_rng(0), 2000)
    prior = mc.Sample(points=model.natural(z), model=model)
    assert prior.estimate(lambda theta: (theta - 1) ** 2).agrees_with(4)
    copy = cloudpickle.loads(cloudpickle.dumps(model))
    assert copy.sample_prior(np.random.default_rng(0), 5) == pytest.approx(z[:5])
    noise = model.simulate(np.random.default_rng(0), prior.points) - prior["theta"]
    assert mc.Sample(points=noise**2).estimate().agrees_with(0.25)


def test_vague_priors_keep_the_mass_that_floats_cannot_tell_from_an_edge():
    with pm.Model() as vague:
        pm.Poisson("y", 2 * pm.Gamma("rate", 0.001, 0.001), observed=[0, 0])
        pm.Binomial("wins", 20, pm.Beta("chance", 0.05, 0.05), observed=20)
        pm.InverseGamma("variance", 0.001, 0.001)
    model = mc.Model.from_pymc(vague)
    prior = mc.Sample(points=model.sample_prior(np.random.default_rng(0), 2000))
    log_rate = special.digamma(0.001) - np.log(0.001)
    assert prior.estimate().agrees_with([log_rate, 0, -log_rate])
    truth = 0.001 * np.log(0.001 / 4.001) + special.betaln(20.05, 0.05) - special.betaln(0.05, 0.05)
    assert mc.smc_sampler(model, rng=0).log_evidence.agrees_with(truth)


def test_a_discrete_unknown_is_refused():
    with pm.Model() as counts:
        pm.Poisson("k", 3)
    with pytest.raises(ValueError, match="'k'.* discrete"):
        mc.Model.from_pymc(counts)


def test_priors_without_draws_are_refused_only_where_draws_are_needed():
    with pm.Model() as flat:
        pm.Flat("mu")
    with pm.Model() as ordered:
        pm.Normal("mu", shape=2, transform=pm.distributions.transforms.ordered, initval=[-1, 1])
    for source, message in [(flat, "'mu' is improper"), (ordered, "ignore its transform")]:
        model, rng = mc.Model.from_pymc(source), np.random.default_rng(0)
        assert np.isfinite(model.starts(rng, 3)).all()
        with pytest.raises(ValueError, match=message):
            model.sample_prior(rng, 3)


def test_a_model_that_indexes_its_unknowns_is_right_row_by_row():
    group = np.array([0, 1, 1])
    with pm.Model() as grouped:
        pm.Normal("y", pm.Normal("effect", shape=2)[group], observed=Y)
    fit = mc.run_chains(mc.Model.from_pymc(grouped), rng=0)
    assert fit.reliable and fit.estimate("effect").agrees_with([Y[0] / 2, Y[1:].sum() / 3])


def test_a_scale_that_underflows_has_zero_density_in_an_indexed_model():
    with pm.Model() as grouped:
        effects = pm.Normal("effects", 0, pm.HalfNormal("tau"), shape=2)
        pm.Normal("y", effects[np.array([0, 1, 1])], observed=Y)
    posterior = mc.Model.from_pymc(grouped).posterior
    z = np.array([[0.0, 1, 1], [-800, 1, 1], [np.nan, 1, 1]])
    assert np.isfinite(posterior.log_density(z)).tolist() == [True, False, False]
    assert posterior.gradient(z)[0] == pytest.approx([0, -1.7, -2])


def test_a_bad_parameter_in_one_row_leaves_the_others_alone():
    with pm.Model() as source:
        pm.Normal("y", 0, 1 + pm.Normal("b"), observed=Y)
    z = np.array([[0.5], [-2.0]])
    expected = [stats.norm.logpdf(Y, 0, 1.5).sum() + stats.norm.logpdf(0.5), -np.inf]
    assert mc.Model.from_pymc(source).posterior.log_density(z) == pytest.approx(expected)


def test_the_gradient_of_a_log_gamma_function():
    with pm.Model() as source:
        pm.Potential("term", pm.math.sum(pt.gammaln(pm.Flat("x", shape=7))))
    x = np.array([[-7.3, -0.4, 1e-6, 0.3, 1.4, 12.0, 1e9]])
    slope = mc.Model.from_pymc(source).posterior.gradient(x)
    assert slope == pytest.approx(special.digamma(x), rel=1e-10, abs=1e-10)


def test_a_random_density_is_refused():
    with pm.Model() as source:
        pm.Normal("y", pm.Normal("mu"), observed=pm.Minibatch(Y, batch_size=2), total_size=3)
    with pytest.raises(ValueError, match="Minibatch"):
        mc.run_chains(mc.Model.from_pymc(source))


def test_a_worker_compiles_a_function_once_however_often_it_is_sent(model):
    first = cloudpickle.loads(cloudpickle.dumps(model.posterior))
    assert cloudpickle.loads(cloudpickle.dumps(first)).gradient is first.gradient
