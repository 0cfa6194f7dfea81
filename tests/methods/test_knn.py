import tracemalloc
from functools import partial

import numpy as np
import pytest
from methods.local_cases import UNITS, assert_weights, fit, lattice, schemes
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor, NearestNeighbors

from biasvar.methods import Shape, Splits
from biasvar.methods.knn import Knn
from biasvar.methods.local import knn_solver, neighbours

METRICS = {"euclidean": "sqeuclidean", "manhattan": "cityblock", "chebyshev": "chebyshev"}


def knn(*ks, **settings):
    return Knn(parameter="k", values=ks, **settings)


def weights(x, at, ks, metric):
    d, result = cdist(at, x, METRICS[metric]), []
    for k in np.minimum(ks, len(x)):
        kth = np.sort(d)[:, [k - 1]]
        share = (k - (d < kth).sum(axis=1)) / (d == kth).sum(axis=1)
        result.append(((d < kth) + (d == kth) * share[:, None]) / k)
    return np.array(result)


def weighted_median(w, y):
    order = y.argsort()
    below = w[..., order].cumsum(axis=-1)
    return sum(y[order][(below > 0.5 + side).argmax(axis=-1)] for side in (-1e-9, 1e-9)) / 2


@pytest.fixture(params=["sorting", "tree", "long keys and short parts"])
def route(request, monkeypatch):
    monkeypatch.setattr(neighbours, "tree_seconds", lambda *_: float(request.param != "tree"))
    if request.param.startswith("long"):
        monkeypatch.setattr(neighbours, "FEW_SITES", 0)
        monkeypatch.setattr(neighbours, "LISTED", 100)


@pytest.mark.parametrize("metric", METRICS)
def test_ties_share_their_weight_in_any_units(route, metric):
    for seed in range(30):
        ks = (2, 1, 7) if seed % 5 else (40, 3, 4)
        oracle = partial(weights, ks=ks, metric=metric)
        data = lattice(seed, largest_p=3 if seed % 4 else 20)
        assert_weights(knn(*ks, metric=metric), oracle, *data, *UNITS[seed % len(UNITS)])


@pytest.mark.parametrize("largest", [70, 10**6])  # with many equal distances, and with few
def test_windows_on_a_line_give_the_same_weights(largest, monkeypatch):
    monkeypatch.setattr(knn_solver, "windows_pay", lambda *_: True)
    for seed in range(40):
        rng, n = np.random.default_rng(seed), [3, 4, 9, 70][seed % 4]
        x, y = rng.choice(largest, (n, 1), replace=False), rng.normal(size=n)
        at = rng.integers(-largest, 2 * largest, (70, 1))
        ks = tuple((1 + rng.choice(n, 3, replace=False)).tolist())
        oracle = partial(weights, ks=ks, metric="euclidean")
        assert_weights(knn(*ks), oracle, x, y, at, *UNITS[seed % len(UNITS)])


def test_a_long_line_needs_no_lists_and_loses_no_digits(monkeypatch):
    monkeypatch.delattr(neighbours.Search, "answer")
    rng = np.random.default_rng(0)
    x, y = rng.random((5000, 1)), 1e6 + rng.normal(size=5000)
    fitted = fit(knn(1, 300), x, y, x).fitted[0, 0]
    np.testing.assert_array_equal(fitted[0], y)
    expected = KNeighborsRegressor(300).fit(x, y - 1e6).predict(x)
    np.testing.assert_allclose(fitted[1] - 1e6, expected, rtol=0, atol=5e-10)


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("tied", [False, True])
def test_even_noise_gives_the_variance_of_the_weights_in_every_design(p, tied):
    rng, ks = np.random.default_rng(p), (5, 1, 12)
    x, at = rng.random((3, 12, p)), rng.random((3, 400, p))
    if tied:  # the rows of one design lie on a diagonal, and a point midway between two
        x[2], at[2, 7] = np.arange(12)[:, None], 3.5
    result = knn(*ks).solver(x, [0] * 3).fit(rng.random((3, 2, 12)), at, np.full((3, 12), 0.3))
    for got, points in [(result.fitted_variance, x), (result.predicted_variance, at)]:
        w = np.array([weights(*pair, ks, "euclidean") for pair in zip(x, points, strict=True)])
        np.testing.assert_allclose(got, 0.3 * (w**2).sum(axis=-1), rtol=1e-12)


def test_the_median_uses_the_same_weights(route):
    for seed in range(30):
        (x, y, at), (scale, offset), ks = lattice(seed), UNITS[seed % len(UNITS)], (2, 1, 9, 4, 5)
        method, oracle = knn(*ks, average="median"), partial(weights, ks=ks, metric="euclidean")
        got = fit(method, x * scale + offset, y, at * scale + offset).predicted[0, 0]
        np.testing.assert_array_equal(got, weighted_median(oracle(x, at), y))
        for splits in schemes(len(x)):
            got = method.solver(x[None] * scale + offset, [0]).held_out(y[None, None], splits)
            folds = [weighted_median(oracle(x[t[0]], x[v[0]]), y[t[0]]) for t, v in splits]
            np.testing.assert_array_equal(got[0, 0], np.hstack(folds))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("n", "p"), [(300, 1), (300, 3), (2500, 2), (400, 64)])
def test_it_agrees_with_scikit_learn(n, p, metric):
    rng, ks = np.random.default_rng(n + p), (1, 6, 25)
    x, y, at = rng.normal(size=(n, p)), rng.normal(size=n), rng.normal(size=(70, p))
    mean = [KNeighborsRegressor(k, metric=metric).fit(x, y).predict(at) for k in ks]
    nearest = y[NearestNeighbors(metric=metric).fit(x).kneighbors(at, 25)[1]]
    median = [np.median(nearest[:, :k], axis=1) for k in ks]
    for average, expected in [("mean", mean), ("median", median)]:
        got = fit(knn(*ks, metric=metric, average=average), x, y, at).predicted[0, 0]
        np.testing.assert_allclose(got, expected, atol=1e-12)


@pytest.mark.parametrize("p", [2, 20])
@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_clusters_far_apart_keep_their_order(p, scale):
    rng, ks = np.random.default_rng(p), (1, 10, 220)
    x, y = rng.normal(size=(400, p)), rng.normal(size=400)
    x[200:, 0] += 1e6
    got = fit(knn(*ks), x * scale, y).fitted[0, 0]
    np.testing.assert_allclose(got, weights(x, x, ks, "euclidean") @ y, atol=1e-12)


def test_an_outlier_or_a_huge_constant_ties_nothing():
    x = np.column_stack([[0, 1e-3, 2e-3, 3e-3, 1e15], np.full(5, 1e18)])
    assert fit(knn(1), x, range(5), [1.1e-3, 1e18]).predicted.item() == 1


@pytest.mark.parametrize("average", ["mean", "median"])
def test_two_equally_near_rows_count_alike(average):
    assert fit(knn(1, average=average), [-1, 1], [0, 10], [0]).predicted.item() == 5
    assert fit(knn(1, average=average), [1, -1], [10, 0], [0]).predicted.item() == 5


def test_a_reused_solver_notices_new_points():
    rng = np.random.default_rng(0)
    x, y, at = rng.random((1, 30, 2)), rng.random((1, 1, 30)), rng.random((1, 5, 2))
    solver = knn(3).solver(x, [0])
    first = solver.fit(y, at).predicted
    at[:] = at[:, ::-1].copy()
    np.testing.assert_allclose(solver.fit(y, at).predicted, first[..., ::-1])


def test_earlier_calls_change_no_digit(route):
    rng = np.random.default_rng(0)
    x, y = rng.integers(30, size=(1, 200, 2)) / 10, rng.random((1, 1, 200))
    solver = knn(3, 20).solver(x, [0])
    first = solver.fit(y, x).fitted
    for splits in schemes(200):
        solver.held_out(y, splits)
    np.testing.assert_array_equal(solver.fit(y, x).fitted, first)


@pytest.mark.parametrize("levels", [3, 10**9])
def test_large_samples_stay_within_the_stated_memory(levels):
    rng, n, method = np.random.default_rng(0), 30_000, knn(1, 10)
    x, y = rng.integers(levels, size=(1, n, 2)) * 1.0, rng.normal(size=(1, 1, n))
    splits = Splits(np.arange(n)[None], np.arange(n + 1), n)
    method.solver(x[:, :9000], [0]).fit(y[..., :9000], x[:, :1])  # loads the libraries
    tracemalloc.start()
    solver = method.solver(x, [0])
    solver.fit(y, x[:, :1000])
    got = solver.held_out(y, splits)[0, 0, :, 0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < method.memory(Shape(n=n, p=2, rows=n - 1, distinct=n)) < 1e8
    expected = weights(x[0, 1:], x[0, :1], (1, 10), "euclidean")[:, 0] @ y[0, 0, 1:]
    np.testing.assert_allclose(got, expected)


def test_what_a_scenario_supports():
    shape = Shape(n=50, p=2, rows=45, distinct=50)
    grid = knn().grid(shape)
    assert (grid[:3], grid[-1]) == ((1, 2, 3), 45)
    assert not knn().unsupported(45, shape)
    assert "45 training rows" in knn().unsupported(46, shape)
    assert "average: mean" in knn(average="median", classes=2).refusal(shape)


def test_it_agrees_with_fnn(reference):
    table = np.loadtxt(reference.data("Income2"), delimiter=",", skiprows=1, usecols=(1, 2, 3))
    for case in reference.values("kernel_knn")["knn_reg"]:
        got = fit(knn(case["k"]), table[:, :2], table[:, 2], case["x_new"]).predicted.ravel()
        np.testing.assert_allclose(got, case["pred"], rtol=1e-9)


def test_it_has_the_textbook_errors_on_the_mixture(reference):
    train, grid = (
        np.loadtxt(reference.data(f"mixture_{name}"), delimiter=",", skiprows=1)
        for name in ("train", "lattice")
    )
    cases = [case for case in reference.values("mixture")["knn"] if case["k"] % 2]
    method, x, y = knn(*(case["k"] for case in cases), classes=2), train[:, :2], train[:, 2]
    result, (_, loo, _) = fit(method, x, y, grid[:, :2]), schemes(200)
    held_out = method.solver(x[None], [0]).held_out(y[None, None], loo)[0, 0]
    risk = np.where(result.predicted[0, 0] > 0.5, 1 - grid[:, 2], grid[:, 2]) @ grid[:, 3]
    for name, got in [
        ("train", ((result.fitted[0, 0] > 0.5) != y).mean(axis=1)),
        ("loocv", ((held_out > 0.5) != y[loo.rows[0]]).mean(axis=1)),
        ("lattice_test", risk),
    ]:
        np.testing.assert_allclose(got, [case[name] for case in cases], atol=1e-6)
