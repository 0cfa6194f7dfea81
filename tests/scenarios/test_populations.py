import numpy as np
import pytest
from scipy import integrate, stats

from biasvar.errors import StudyError
from biasvar.scenarios import inputs, noise
from biasvar.scenarios.function import Function
from biasvar.scenarios.mixture import Mixture

FAMILIES = [
    (noise.Gaussian(), stats.norm()),
    (noise.Laplace(), stats.laplace(scale=0.5**0.5)),
    (noise.Exponential(), stats.expon(loc=-1)),
    (noise.StudentT(5), stats.t(5, scale=0.6**0.5)),
    (noise.StudentT(2.5), stats.t(2.5, scale=0.2**0.5)),
]


@pytest.mark.parametrize(("family", "oracle"), FAMILIES)
def test_noise_has_unit_variance_and_its_family_s_shape(family, oracle):
    assert (oracle.mean(), oracle.var()) == pytest.approx((0, 1))
    assert stats.kstest(family.draw(np.random.default_rng(0), 20_000), oracle.cdf).pvalue > 0.001


@pytest.mark.parametrize(("family", "oracle"), FAMILIES)
@pytest.mark.parametrize("z", [-3.0, -0.4, 0.0, 1.7])
def test_expected_distance_matches_integration(family, oracle, z):
    below = integrate.quad(oracle.cdf, oracle.support()[0], max(z, oracle.support()[0]))[0]
    assert family.distance(np.array([z]))[0] == pytest.approx(2 * below - z, abs=1e-7)


@pytest.mark.parametrize("way", ["draw", "cover"])
def test_predictors_have_their_distributions(way):
    def points(distribution):
        return getattr(distribution, way)(np.random.default_rng(1), 20_000)

    box = points(inputs.Uniform(2, (10, 20), (22, 188)))
    assert stats.kstest(box[:, 1], stats.uniform(20, 168).cdf).pvalue > 0.001
    for rho in (0.5, -0.3):
        expected = rho + (1 - rho) * np.eye(3)
        np.testing.assert_allclose(np.cov(points(inputs.Normal(3, rho)).T), expected, atol=0.03)
    ball = points(inputs.Ball(5))
    assert stats.kstest(np.linalg.norm(ball, axis=1) ** 5, "uniform").pvalue > 0.001
    np.testing.assert_allclose(np.cov(ball.T), np.eye(5) / 7, atol=0.005)


def test_a_grid_needs_a_whole_number_of_rows_per_side():
    assert inputs.Grid(2).design(None, 4).tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    with pytest.raises(StudyError, match="try n: 49"):
        inputs.Grid(2).design(None, 50)


def test_a_mixture_s_posterior_follows_bayes_rule():
    mixture = Mixture.around_means(seed=0, p=3, classes=3, centres=4)
    x = mixture.draw(np.random.default_rng(0), 50)
    density = np.array([stats.multivariate_normal(c, 0.2).pdf(x[:, :2]) for c in mixture.centres])
    by_class = density.reshape(3, 4, -1).sum(axis=1)
    np.testing.assert_allclose(mixture.mean(x), by_class / by_class.sum(axis=0), atol=1e-12)


def test_two_classes_are_centred_as_in_the_book():
    centres = Mixture.around_means(seed=0, p=2, classes=2, centres=5000).centres
    np.testing.assert_allclose(centres.reshape(2, -1, 2).mean(axis=1), np.eye(2), atol=0.05)


def test_an_invalid_value_is_refused_with_its_place():
    with pytest.raises(StudyError, match=r"log\(x\) is nan at x = \[-1\.\]"):
        Function("log(x)", np.log).within(np.array([[1.0], [-1.0]]), -9, 9, "finite")
