from functools import partial

import numpy as np
import pytest
from methods.local_cases import UNITS, assert_weights, fit, lattice
from scipy.spatial.distance import cdist
from scipy.stats import binned_statistic_dd

from biasvar.methods import Shape
from biasvar.methods.step import Step


def equal_bins(x, bins, training):
    low, span = training.min(axis=0), np.ptp(training, axis=0)
    return np.clip((x - low) * bins // np.maximum(span, 1), 0, bins - 1) * (span > 0)


def between_cuts(x, cuts):
    return (x[..., None] >= np.unique(cuts)).sum(axis=-1)


def weights(x, at, values, locate):
    d = np.array([cdist(locate(at, v), locate(x, v), "sqeuclidean") for v in values])
    nearest = d == d.min(axis=-1, keepdims=True)
    return nearest / nearest.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("parameter", ["bins", "cuts"])
def test_edges_and_empty_cells_in_any_units(parameter):
    for seed in range(42):
        (x, y, at), (scale, offset) = lattice(seed, 3 if seed % 5 else 40), UNITS[seed % len(UNITS)]
        if parameter == "bins":
            given = values = (4, 1, 2, 29, 100)
            locate = partial(equal_bins, training=x)
        else:
            values, locate = [(2,), (6, 0, 3, 6, 30), (), (1000,)], between_cuts
            given = tuple(tuple(cut * scale + offset for cut in cuts) for cuts in values)
        oracle = partial(weights, values=values, locate=locate)
        assert_weights(Step(parameter=parameter, values=given), oracle, x, y, at, scale, offset)


@pytest.mark.parametrize("p", [1, 2, 3])
def test_it_agrees_with_scipy(p):
    rng = np.random.default_rng(p)
    x, y = rng.normal(size=(200, p)), rng.normal(size=200)
    binned = binned_statistic_dd(x, y, bins=5, expand_binnumbers=True)
    result = fit(Step(parameter="bins", values=(5,)), x, y)
    cells = tuple(np.atleast_2d(binned.binnumber) - 1)
    np.testing.assert_allclose(result.fitted.ravel(), binned.statistic[cells])
    assert result.df.item() == pytest.approx(np.isfinite(binned.statistic).sum())


def test_an_empty_bin_borrows_from_the_nearest_occupied_ones():
    result = fit(Step(parameter="bins", values=(5,)), [0, 1, 10], [1, 3, 8], [-9, 3, 5, 7, 99])
    np.testing.assert_allclose(result.predicted.ravel(), [2, 2, 4, 8, 8])


def test_the_grid_and_size_follow_the_number_of_cells():
    shape, step = Shape(n=200, p=2, rows=180, distinct=200), Step(parameter="bins")
    assert step.grid(shape) == tuple(range(1, 10))
    assert step.size(3, shape) == Step(parameter="cuts").size((1.0, 2.0), shape) == 9
