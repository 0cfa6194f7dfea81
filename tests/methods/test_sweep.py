from dataclasses import dataclass, replace

import numpy as np
import pytest

from biasvar.methods import Coefficients, Method, Shape, Solver, Splits
from biasvar.methods.knn import Knn
from biasvar.methods.sweep import sweep

RNG = np.random.default_rng(0)
X, Y, AT = RNG.random((2, 20, 3)), RNG.random((2, 1, 20)), RNG.random((2, 4, 3))
SHAPE = Shape(n=20, p=3, rows=10, distinct=20)
KNN = Knn(parameter="k", values=(3,))


@dataclass(frozen=True, kw_only=True)
class Level(Method):
    """Predicts `level`, which also names its one coefficient; fails when it is negative."""

    stochastic = original_units = True
    level: int = 0

    def solver(self, x, seeds):
        return LevelSolver(x, self.level)


class LevelSolver(Solver):
    def __init__(self, x, level):
        super().__init__(x)
        self.level = level

    def refit(self, y, rows, at):
        if self.level < 0:
            self.failures[1, 0] = "negative"
        return np.full((len(y), 1, 1, at.shape[1]), float(self.level))

    def fit(self, y, at, variance=None):
        ones = np.ones((len(y), 1, 1, 1))
        return replace(super().fit(y, at), coefficients=Coefficients((self.level,), ones, ones, 5))


def test_the_path_is_the_single_fits_side_by_side():
    metrics, splits = ["manhattan", "euclidean"], Splits(np.eye(2, dtype=int), np.arange(3), 20)
    method = sweep(KNN, "metric", metrics)
    assert (method.parameter, method.values, method.linear) == ("metric", tuple(metrics), True)
    solver = method.solver(X, [0, 1])
    path = solver.fit(Y, AT, X[..., 0])
    for c, metric in enumerate(metrics):
        single = replace(KNN, metric=metric).solver(X, [0, 1])
        fit = single.fit(Y, AT, X[..., 0])
        for name in ("fitted", "predicted"):
            np.testing.assert_array_equal(getattr(path, name)[:, :, [c]], getattr(fit, name))
        for name in ("df", "leverage", "fitted_variance", "predicted_variance"):
            np.testing.assert_array_equal(getattr(path, name)[:, [c]], getattr(fit, name))
        expected = single.held_out(Y, splits)
        np.testing.assert_array_equal(solver.held_out(Y, splits)[:, :, [c]], expected)


def test_one_nonlinear_value_makes_the_path_nonlinear():
    method = sweep(KNN, "average", ["median", "mean"])
    assert not method.linear
    np.testing.assert_allclose(method.solver(X, [0, 1]).fit(Y, AT).df, [[np.nan, 20 / 3]] * 2)
    assert replace(method, values=("mean",)).linear


def test_a_refused_value_is_left_out_alone():
    method = replace(sweep(KNN, "average", ["median", "mean"]), classes=2)
    assert not method.refusal(SHAPE)
    assert [bool(method.unsupported(value, SHAPE)) for value in method.values] == [True, False]
    assert replace(method, values=("median",)).refusal(SHAPE)


def test_traits_failures_and_coefficients_carry_over():
    method = sweep(Level(), "level", [2, -1])
    assert (method.stochastic, method.original_units) == (True, True)
    solver = method.solver(X, [0, 1])
    coefficients = solver.fit(Y, AT).coefficients
    assert solver.failures == {(1, 1): "negative"}
    assert coefficients.terms == (2, -1)
    np.testing.assert_array_equal(coefficients.estimate[0, 0], [[1, np.nan], [np.nan, 1]])
    np.testing.assert_array_equal(coefficients.dof, np.full((2, 2), 5))


def test_two_things_cannot_vary():
    with pytest.raises(ValueError, match="k and metric"):
        sweep(replace(KNN, values=(1, 2)), "metric", ["euclidean"])
