"""Scaling and filling in each split, against scikit-learn's pipelines."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.linear_model import Ridge as SkRidge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from biasvar.methods import Method, Solver, Splits
from biasvar.methods.grid import grid
from biasvar.methods.kernel import Kernel
from biasvar.methods.knn import Knn
from biasvar.methods.linear import Linear
from biasvar.methods.logistic import Logistic
from biasvar.methods.plugin import Plugin
from biasvar.methods.polynomial import Polynomial
from biasvar.methods.preprocessed import preprocessed
from biasvar.methods.ridge import Ridge

N = 24
ROWS = np.random.default_rng(1).permutation(N)[None]
SPLITS = {
    "kfold": Splits(ROWS, np.array([0, 5, 10, 17, N]), N),
    "loo": Splits(ROWS, np.arange(N + 1), N),
}
TWINS = {
    "linear": (Linear(), LinearRegression()),
    "ridge": (Ridge(parameter="penalty", values=(5.0,)), SkRidge(5.0)),
    "knn": (Knn(parameter="k", values=(3,)), KNeighborsRegressor(3)),
    "manhattan": (
        grid(Knn(), ("metric", "k"), [("manhattan", 4), ("chebyshev", 1)]),
        KNeighborsRegressor(4, p=1),
    ),
    "logistic": (
        Logistic(penalty=2.0, classes=2),
        LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12),
    ),
    "plug-in": (
        Plugin(reference="sklearn.svm.SVR", params={"gamma": 0.3, "tol": 1e-10}),
        SVR(gamma=0.3, tol=1e-10),
    ),
}


def table(kind):
    """Predictors in unlike units, with whatever makes a split's scale differ from the table's."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(N + 5, 30 if kind == "wide" else 4))
    y = x[:, 0] - x[:, 1] + rng.normal(size=N + 5)
    if kind == "awkward":
        x[3, 0], x[:, 2], x[:, 3] = 400, np.arange(N + 5) == 5, 0.1  # wild, rare and constant
    if kind == "gaps":
        x[rng.random(x.shape) < 0.15] = np.nan
        x[1:N, 3] = np.nan  # some splits see no value at all
    x[:, :2] = x[:, :2] * [1e3, 1e-2] + [50, 7]
    return x[:N], y[:N], x[N:]


def piped(twin, x, y, at):
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), twin).fit(x, y)
    return pipeline.predict_proba(at)[:, 1] if hasattr(twin, "classes_") else pipeline.predict(at)


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize("kind", ["plain", "awkward", "gaps", "wide"])
@pytest.mark.parametrize("name", TWINS)
def test_every_fit_equals_a_pipeline(name, kind):
    (method, twin), (x, y, at) = TWINS[name], table(kind)
    y = (y > 0).astype(float) if method.classes else y
    solver = preprocessed(method, standardize=True, gaps=kind == "gaps").solver(x[None], [0])
    columns, resample = y[None, None], np.random.default_rng(2).integers(N, size=N)
    pairs = [
        (solver.fit(columns, at[None]).predicted, piped(twin, x, y, at)),
        (
            solver.refit(columns, resample[None], at[None]),
            piped(twin, x[resample], y[resample], at),
        ),
    ]
    for splits in SPLITS.values():
        folds = [piped(twin, x[kept[0]], y[kept[0]], x[held[0]]) for kept, held in splits]
        pairs.append((solver.held_out(columns, splits), np.concatenate(folds)))
    for got, expected in pairs:
        np.testing.assert_allclose(got[0, 0, 0], expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("scheme", SPLITS)
@pytest.mark.parametrize(
    "method",
    [
        Knn(parameter="k", values=(1, 4, 9)),
        Knn(parameter="k", values=(2, 5), average="median"),
        Kernel(parameter="bandwidth", values=(0.2, 1.1)),
        Ridge(parameter="penalty", values=(0.0, 1.0)),
        Linear(),
    ],
)
def test_shortcuts_hold_on_tied_and_collinear_rows(method, scheme):
    rng = np.random.default_rng(3)
    x = rng.integers(3, size=(1, N, 2)) @ np.array([[1.0, 0, 5], [0, 30, 5]])
    y, splits = rng.normal(size=(1, 1, N)), SPLITS[scheme]
    solver = preprocessed(method, standardize=True, gaps=False).solver(x, [0])
    np.testing.assert_allclose(
        solver.held_out(y, splits), Solver.held_out(solver, y, splits), atol=1e-9
    )


def test_coefficients_are_in_the_original_units():
    x, y, at = table("plain")
    scaled, plain = (
        method.solver(x[None], [0]).fit(y[None, None], at[None]).coefficients
        for method in (preprocessed(Linear(), standardize=True, gaps=False), Linear())
    )
    np.testing.assert_allclose(scaled.estimate, plain.estimate)
    np.testing.assert_allclose(scaled.se, plain.se)


def test_a_linear_smoother_stays_one():
    x, y, at = table("gaps")
    method = preprocessed(TWINS["ridge"][0], standardize=True, gaps=True)
    solver = method.solver(x[None], [0])
    fit, matrix = (
        solver.fit(y[None, None], at[None], np.ones((1, N))),
        solver.predict(np.eye(N)[None], at[None]),
    )
    assert method.linear
    np.testing.assert_allclose(fit.predicted_variance, (matrix**2).sum(axis=1))


def test_a_scale_free_method_keeps_its_shortcut(monkeypatch):
    x, y, _ = table("plain")
    method = Polynomial(parameter="degree", values=(0, 1))
    solver = preprocessed(method, standardize=True, gaps=True).solver(x[None], [0])
    expected = method.solver(x[None], [0]).held_out(y[None, None], SPLITS["loo"])
    monkeypatch.setattr(type(solver), "_afresh", None)
    np.testing.assert_array_equal(solver.held_out(y[None, None], SPLITS["loo"]), expected)


@dataclass(frozen=True, kw_only=True)
class Echo(Method):
    """Predicts the first predictor as it is given it. Fails without the last row's response."""

    accepts_gaps = True

    def solver(self, x, seeds):
        return EchoSolver(x)


class EchoSolver(Solver):
    def refit(self, y, rows, at):
        self.failures = {(r, 0): "no last row" for r in np.flatnonzero(y.max(axis=(1, 2)) < N - 1)}
        return at[:, None, None, :, 0]


def test_a_method_that_accepts_gaps_gets_them_and_reports_its_failures():
    x, y = table("gaps")[0], np.arange(N) + np.array([N, 0.0])[:, None, None]
    splits = replace(SPLITS["kfold"], rows=np.tile(ROWS, (2, 1)))
    solver = preprocessed(Echo(), standardize=True, gaps=True).solver(x[None], [0, 1])
    expected = [x[held[0], 0] / np.nanstd(x[kept[0], 0]) for kept, held in splits]
    np.testing.assert_allclose(solver.held_out(y, splits)[1, 0, 0], np.concatenate(expected))
    assert np.isnan(np.concatenate(expected)).any()
    assert solver.failures == {(1, 0): "no last row"}
