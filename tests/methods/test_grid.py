from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pytest
from sklearn.svm import SVR

from biasvar.methods import Coefficients, Method, Shape, Solver, Splits
from biasvar.methods.grid import grid
from biasvar.methods.knn import Knn
from biasvar.methods.logistic import Logistic
from biasvar.methods.neural_net import NeuralNet
from biasvar.methods.plugin import Plugin
from biasvar.methods.ridge import Ridge

RNG = np.random.default_rng(0)
X, Y, AT = RNG.random((2, 20, 3)), RNG.random((2, 1, 20)), RNG.random((2, 4, 3))
SHAPE = Shape(n=20, p=3, rows=10, distinct=20)
SPLITS = Splits(np.tile(np.arange(20), (2, 1)), np.array([0, 7, 20]), 20)
KNN = Knn(parameter="k", values=(3,))
METRICS = ["manhattan", "euclidean"]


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
        fit, ones = super().fit(y, at), np.ones((len(y), 1, 1, 1))
        return replace(
            fit,
            coefficients=Coefficients((self.level,), ones, ones, 5),
            events={"low": np.ones((len(y), 1), bool)} if self.level < 0 else {},
            out_of_bag=fit.fitted if "out_of_bag" in self.wanted else None,
        )


def one_by_one(method, names, points, own):
    for point in points:
        settings = dict(zip(names, point, strict=True))
        yield replace(method, parameter=own, values=(settings.pop(own),), **settings)


@pytest.mark.parametrize(
    ("method", "vary", "own", "solvers"),
    [
        (Knn(), {"k": [1, 5, 2], "metric": METRICS}, "k", 2),
        (Knn(), {"metric": METRICS, "k": [1, 5, 2]}, "k", 2),
        (Logistic(classes=2), {"penalty": [1.0, 0.1], "degree": [2, 1]}, "degree", 1),
        (
            NeuralNet(),
            {"epochs": [9, 3], "activation": ["relu", "tanh"], "width": [2, 3]},
            "width",
            2,
        ),
    ],
)
def test_the_grid_is_its_points_fitted_singly(method, vary, own, solvers):
    names, points = tuple(vary), list(product(*vary.values()))
    whole, y = grid(method, names, points), Y.round() if method.classes else Y
    assert len(whole.parts) == solvers
    assert whole.each(names[1]) == tuple(point[1] for point in points)
    solver, variance = whole.solver(X, [0, 1]), X[..., 0] if whole.linear else None
    path, held = solver.fit(y, AT, variance), solver.held_out(y, SPLITS)
    for c, one in enumerate(one_by_one(method, names, points, own)):
        single = one.solver(X, [0, 1])
        fit = single.fit(y, AT, variance)
        np.testing.assert_allclose(held[:, :, [c]], single.held_out(y, SPLITS), atol=1e-8)
        for name in ("fitted", "predicted"):
            np.testing.assert_allclose(
                getattr(path, name)[:, :, [c]], getattr(fit, name), atol=1e-8
            )
        for name in ("df", "leverage", "fitted_variance", "predicted_variance"):
            if getattr(fit, name) is not None:
                np.testing.assert_allclose(getattr(path, name)[:, [c]], getattr(fit, name))
        assert whole.size(points[c], SHAPE) == one.size(one.values[0], SHAPE)


def test_a_plug_in_gets_every_keyword():
    points = list(product([0.5, 4.0], [0.1, 2.0]))
    method = grid(
        Plugin(reference="sklearn.svm.SVR", params={"epsilon": 0.2}), ("C", "gamma"), points
    )
    expected = [SVR(C=C, gamma=g, epsilon=0.2).fit(X[0], Y[0, 0]).predict(AT[0]) for C, g in points]
    np.testing.assert_allclose(method.solver(X, [0, 1]).fit(Y, AT).predicted[0, 0], expected)


def test_one_nonlinear_value_makes_the_path_nonlinear():
    method = grid(KNN, ["average"], [("median",), ("mean",)])
    assert not method.linear
    np.testing.assert_allclose(method.solver(X, [0, 1]).fit(Y, AT).df, [[np.nan, 20 / 3]] * 2)
    assert replace(method, values=(("mean",),)).linear


def test_a_refused_point_is_left_out_alone():
    method = replace(grid(Knn(), ["average", "k"], product(["median", "mean"], [3, 11])), classes=2)
    assert not method.refusal(SHAPE)
    assert [point for point in method.values if not method.unsupported(point, SHAPE)] == [
        ("mean", 3)
    ]
    assert replace(method, values=(("median", 3),)).refusal(SHAPE)


def test_traits_failures_events_and_coefficients_carry_over():
    method = grid(Level(), ["level"], [(2,), (-1,)])
    assert (method.stochastic, method.original_units) == (True, True)
    solver = method.solver(X, [0, 1])
    solver.wanted = {"out_of_bag"}
    fit = solver.fit(Y, AT)
    assert solver.failures == {(1, 1): "negative"}
    assert fit.events["low"].tolist() == [[False, True]] * 2
    assert fit.out_of_bag[0, 0, :, 0].tolist() == [2, -1]
    assert fit.coefficients.terms == (2, -1)
    np.testing.assert_array_equal(fit.coefficients.estimate[0, 0], [[1, np.nan], [np.nan, 1]])
    np.testing.assert_array_equal(fit.coefficients.dof, np.full((2, 2), 5))


def test_the_estimand_is_each_points_own():
    method = grid(Logistic(classes=2), ("penalty", "degree"), product([1.0, 0.1], [1, 2]))
    fits = (m.solver(X, [0, 1]).fit(Y, AT) for m in (method.estimand(), Logistic(classes=2)))
    np.testing.assert_array_equal(*(fit.coefficients.estimate for fit in fits))


def test_rival_parameters_cannot_both_vary():
    with pytest.raises(ValueError, match="penalty and df"):
        grid(Ridge(), ["penalty", "df"], [(1.0, 2.0)])
