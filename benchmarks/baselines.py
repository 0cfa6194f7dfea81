"""The other sides: one library fit per complexity (the loop), and an expert's shortcuts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import RBFInterpolator, make_smoothing_spline
from scipy.optimize import curve_fit
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from scipy.special import expit, xlogy
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, PolynomialFeatures
from sklearn.svm import SVR

from benchmarks.loop import PathFunction
from biasvar.arrays import Floats

EPOCHS = 500


@dataclass(frozen=True)
class Baseline:
    path: PathFunction | None  # None runs smooth_spline.R
    tolerance: float = 1e-6  # of its errors against biasvar's
    separable: bool = False  # shares no work along the path, so a part of it may be timed


def each(predict: Callable[..., Floats], tolerance: float = 1e-6) -> Baseline:
    """One call of predict(x, y, at, value) for each complexity."""

    def path(x: Floats, y: Floats, at: Floats, values: tuple[Any, ...]) -> Floats:
        return np.array([predict(x, y, at, value) for value in values])

    return Baseline(path, tolerance, separable=True)


def estimator(make: Callable[[Any], Any], tolerance: float = 1e-6) -> Baseline:
    return each(lambda x, y, at, value: make(value).fit(x, y).predict(at), tolerance)


def spline(x: Floats, y: Floats, at: Floats, values: tuple[float, ...]) -> Floats:
    """SciPy needs distinct ascending x, and would go on as a cubic beyond them."""
    knots, knot, count = np.unique(x[:, 0], return_inverse=True, return_counts=True)
    mean, inside = np.bincount(knot, y) / count, at[:, 0].clip(knots[0], knots[-1])
    fits = (make_smoothing_spline(knots, mean, count, lam=penalty) for penalty in values)
    return np.array([f(inside) + (at[:, 0] - inside) * f(inside, nu=1) for f in fits])


def kernel(x: Floats, y: Floats, at: Floats, bandwidth: float) -> Floats:
    weights = rbf_kernel(at, x, gamma=0.5 / bandwidth**2)
    return weights @ y / weights.sum(axis=1)


def sigmoid(x: Floats, y: Floats, at: Floats, _: None) -> Floats:
    def curve(x: Floats, c: float, intercept: float, *slopes: float) -> Floats:
        return c * expit(intercept + x @ slopes)

    start = [y.max(), *np.zeros(1 + x.shape[1])]
    return curve(at, *curve_fit(curve, x, y, start, maxfev=100_000)[0])


def forward_selection(x: Floats, y: Floats, at: Floats, values: tuple[int, ...]) -> Floats:
    def rss(columns: list[int]) -> float:
        return ((LinearRegression().fit(x[:, columns], y).predict(x[:, columns]) - y) ** 2).sum()

    chosen: list[int] = []
    for _ in range(max(values)):
        chosen = min(([*chosen, j] for j in range(x.shape[1]) if j not in chosen), key=rss)
    fits = ((LinearRegression().fit(x[:, chosen[:k]], y), chosen[:k]) for k in values)
    return np.array([fit.predict(at[:, columns]) for fit, columns in fits])


def net(x: Floats, y: Floats, at: Floats, width: int) -> Floats:
    """The same budget as biasvar's net: full-batch steps, and no early stop."""
    kind = MLPRegressor if y.dtype == float else MLPClassifier
    steps = {"batch_size": len(x), "max_iter": EPOCHS, "n_iter_no_change": EPOCHS}
    model = kind(hidden_layer_sizes=(width,), activation="tanh", learning_rate_init=0.01, **steps)
    return model.set_params(random_state=0).fit(x, y).predict(at)


def expert_knn(x: Floats, y: Floats, at: Floats, values: tuple[int, ...]) -> Floats:
    k = np.array(values)
    _, neighbours = cKDTree(x).query(at, k.max())
    return (y[neighbours].cumsum(axis=1)[:, k - 1] / k).T


def expert_polynomial(x: Floats, y: Floats, at: Floats, values: tuple[int, ...]) -> Floats:
    basis, query = (np.polynomial.legendre.legvander(z[:, 0], max(values)) for z in (x, at))
    return np.array([query[:, : d + 1] @ np.linalg.lstsq(basis[:, : d + 1], y)[0] for d in values])


def expert_ridge(x: Floats, y: Floats, at: Floats, values: tuple[float, ...]) -> Floats:
    copies = np.tile(y[:, None], len(values))
    return Ridge(np.array(values), solver="svd").fit(x, copies).predict(at).T


def expert_thin_plate(x: Floats, y: Floats, at: Floats, values: tuple[float, ...]) -> Floats:
    def basis(z: Floats) -> Floats:
        squared = cdist(z, x, "sqeuclidean")
        return np.column_stack([xlogy(squared, squared) / 2, np.ones(len(z)), z])

    n, rows, plane = len(x), basis(x), np.zeros(1 + x.shape[1])
    system = np.block([[rows], [rows[:, n:].T, np.diag(plane)]])
    ridge, target = np.diag(np.append(np.ones(n), plane)), np.append(y, plane)
    return np.array([np.linalg.solve(system + v * ridge, target) for v in values]) @ basis(at).T


def expert_logistic(x: Floats, y: Floats, at: Floats, values: tuple[float, ...]) -> Floats:
    model = LogisticRegression(solver="newton-cholesky", warm_start=True)
    return np.array([model.set_params(C=1 / penalty).fit(x, y).predict(at) for penalty in values])


# Logistic fits stop at scikit-learn's default tolerance, which may move a row or two across 0.5.
LOOPS = {
    "linear": estimator(lambda _: LinearRegression()),
    # The default `tol` would cut off the highest powers.
    "polynomial": estimator(
        lambda degree: make_pipeline(PolynomialFeatures(degree), LinearRegression(tol=1e-14))
    ),
    "step": estimator(
        lambda bins: make_pipeline(
            KBinsDiscretizer(bins, encode="onehot-dense", strategy="uniform"), LinearRegression()
        )
    ),
    "ridge": estimator(Ridge),
    "smoothing_spline": Baseline(spline, 1e-4, separable=True),
    "thin_plate": each(lambda x, y, at, penalty: RBFInterpolator(x, y, smoothing=penalty)(at)),
    "knn": estimator(KNeighborsRegressor),
    "kernel": each(kernel),
    "logistic": estimator(lambda penalty: LogisticRegression(C=1 / penalty), 0.011),
    "sigmoid": each(sigmoid, 1e-4),
    "neural_net": each(net),
    "forward_selection": Baseline(forward_selection),
    "sklearn.neighbors.KNeighborsRegressor": estimator(KNeighborsRegressor, 1e-9),
    "sklearn.linear_model.Ridge": estimator(Ridge, 1e-9),
    "sklearn.svm.SVR": estimator(lambda C: SVR(C=C), 1e-9),
}
EXPERTS = {
    "knn": Baseline(expert_knn),
    "polynomial": Baseline(expert_polynomial),
    "ridge": Baseline(expert_ridge),
    "smoothing_spline": Baseline(None, 1e-3, separable=True),
    "thin_plate": Baseline(expert_thin_plate),
    "logistic": Baseline(expert_logistic, 0.011),
    "neural_net": LOOPS["neural_net"],
}
