from functools import partial

import numpy as np
import pytest
from methods.local_cases import UNITS, assert_weights, fit, lattice
from scipy.spatial.distance import cdist
from scipy.special import softmax

from biasvar.methods import Shape
from biasvar.methods.kernel import Kernel
from biasvar.methods.local import space


def smoother(*bandwidths, kernel="gaussian"):
    return Kernel(parameter="bandwidth", values=bandwidths, kernel=kernel)


def weights(x, at, bandwidths, kernel):
    d2, h2 = cdist(at, x, "sqeuclidean"), np.square(bandwidths)[:, None, None]
    if kernel == "gaussian":
        return softmax(-d2 / (2 * h2), axis=-1)
    inside = d2 <= np.maximum(h2, d2.min(axis=1, keepdims=True))
    return inside / inside.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("kernel", ["gaussian", "box"])
@pytest.mark.parametrize("block", [1, space.BLOCK])
def test_edges_and_empty_neighbourhoods_in_any_units(kernel, block, monkeypatch):
    monkeypatch.setattr(space, "BLOCK", block)
    bandwidths = np.array([2, 1e-9, 1, 5, 10, 1e9])
    oracle = partial(weights, bandwidths=bandwidths, kernel=kernel)
    for seed in range(42):
        scale, offset = UNITS[seed % len(UNITS)]
        method = smoother(*(bandwidths * scale), kernel=kernel)
        assert_weights(method, oracle, *lattice(seed, 3 if seed % 5 else 20), scale, offset)


def test_gaussian_weights_are_accurate_over_their_whole_range():
    at = np.linspace(-250, 0.5, 2000)
    got = fit(smoother(1), [0, 1], [0, 1], at).predicted.ravel()
    np.testing.assert_allclose(got, 1 / (1 + np.exp(0.5 - at)), rtol=1e-10)


@pytest.mark.parametrize("kernel", ["gaussian", "box"])
def test_extreme_bandwidths_give_the_nearest_row_and_the_mean(kernel):
    result = fit(smoother(5e-324, 1e308, kernel=kernel), [0, 1, 5], [3, 6, 12], [-1e6, 0.5, 4])
    np.testing.assert_allclose(result.predicted[0, 0], [[3, 4.5, 12], [7, 7, 7]])
    np.testing.assert_allclose(result.df, [[3, 1]])


@pytest.mark.parametrize("kernel", ["gaussian", "box"])
@pytest.mark.parametrize("p", [1, 2, 10, 64])
def test_the_grid_runs_from_rough_to_flat(kernel, p):
    x = 7 * np.random.default_rng(p).normal(size=(100, p))
    grid = smoother(kernel=kernel).grid(Shape(n=100, p=p, rows=90, distinct=100, spread=7))
    df = fit(smoother(*grid, kernel=kernel), x, np.zeros(100)).df[0]
    assert df[0] > 40
    assert df[-1] < 1.5
    assert ((df > 1.5) & (df < 90)).sum() >= 8


def test_a_sample_that_would_take_hours_is_refused():
    assert "use knn" in smoother().refusal(Shape(n=10**6, p=1, rows=10**5, distinct=10**6))
    assert not smoother().refusal(Shape(n=10**6, p=1, rows=10**5, distinct=100))


def test_it_agrees_with_r(reference):
    x, y = np.loadtxt(reference.data("mcycle"), delimiter=",", skiprows=1).T
    for case in reference.values("kernel_knn")["nw"]:
        got = fit(smoother(case["sd"]), x, y, case["x"]).predicted.ravel()
        np.testing.assert_allclose(got, case["untruncated"], rtol=1e-9)
