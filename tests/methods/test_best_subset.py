import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from sparse_designs import DESIGNS, drawn
from studies import simulate

from biasvar.errors import StudyError
from biasvar.methods import Shape, Splits, best_subset, built_in
from biasvar.methods.best_subset import BestSubset


def subsets(sizes, **settings):
    return BestSubset(parameter="size", values=tuple(sizes), **settings)


def least_rss(x, y, size):
    """By trying every subset. y is (q, n)."""
    x, y = x - x.mean(axis=0), (y - y.mean(axis=1, keepdims=True)).T
    designs = np.array([x[:, list(chosen)] for chosen in combinations(range(x.shape[1]), size)])
    fitted = designs @ (np.linalg.pinv(designs, rtol=1e-9) @ y)
    return ((y - fitted) ** 2).sum(axis=(1, 2)).min()


def assert_exact(x, y, sizes, classes=0):
    fit = subsets(sizes, classes=classes).solver(x[None], [0]).fit(y[None], x[None, :1])
    rss = ((y[:, None] - fit.fitted[0]) ** 2).sum(axis=(0, 2))
    np.testing.assert_allclose(rss, [least_rss(x, y, size) for size in sizes], atol=1e-8)
    assert (fit.coefficients.estimate[0, :, :, 1:].any(axis=0).sum(axis=1) <= sizes).all()


@pytest.mark.parametrize("design", [design for design in DESIGNS if design != "near copies"])
def test_it_equals_enumeration(design):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        x, y = drawn(design, rng, rng.integers(2, 30), rng.integers(1, 11))
        assert_exact(x, y[None], range(rng.integers(x.shape[1] + 1), -1, -1))


@pytest.mark.parametrize(("n", "p", "sizes"), [(40, 14, range(15)), (12, 40, [1, 2, 3])])
def test_it_equals_enumeration_where_forward_selection_goes_wrong(n, p, sizes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, p)) + 3 * rng.normal(size=(n, 2)) @ rng.normal(size=(2, p))
    y = rng.normal(size=(1, n))
    assert_exact(x, y, sizes)
    greedy = built_in("forward_selection")(parameter="size", values=(3,))
    fitted = greedy.solver(x[None], [0]).fit(y[None], x[None]).fitted
    assert ((y - fitted) ** 2).sum() > 1.001 * least_rss(x, y, 3)


def test_classes_share_one_subset():
    x, y = drawn("correlated", np.random.default_rng(3), 45, 9)
    assert_exact(x, np.eye(3)[y.argsort().argsort() // 15].T, range(10), classes=3)


def test_a_size_that_cannot_be_finished_is_refused_at_once():
    scenario = {"truth": "x1", "x": "normal", "n": 200, "p": 100}
    with pytest.raises(StudyError, match="20 of 100 predictors would not finish; keep size at 6"):
        simulate(scenario, {"method": "best_subset", "vary": {"size": [1, 20]}})


@pytest.mark.parametrize(("n", "p", "largest"), [(80, 20, 20), (9, 20, 8), (200, 100, 4)])
def test_the_default_grid_goes_as_far_as_is_quick(n, p, largest):
    assert subsets([None]).grid(Shape(n=n, p=p, rows=n, distinct=n)) == tuple(range(largest + 1))


def test_a_search_that_outruns_its_budget_fails_rather_than_guess(monkeypatch):
    monkeypatch.setattr(best_subset, "STEPS", 100.0)
    x, y = drawn("correlated", np.random.default_rng(0), 40, 12)
    solver = subsets([6]).solver(x[None], [0])
    assert np.isnan(solver.fit(y[None, None], x[None]).predicted).all()
    assert "lower size" in solver.failures[0, 0]


@pytest.mark.parametrize("name", ["lasso", "best_subset", "forward_selection"])
def test_memory_at_100_000_rows_is_as_declared(name):
    n, p, kind = 100_000, 10, built_in(name)
    shape = Shape(n=n, p=p, rows=n - n // 10, distinct=n)
    default = kind(parameter=kind.default_parameter)
    method = kind(parameter=kind.default_parameter, values=default.grid(shape))
    x, y = drawn("correlated", np.random.default_rng(0), n, p)
    method.solver(x[None, :20], [0]).fit(y[None, None, :20], x[None, :1])  # compiles
    tracemalloc.start()
    solver = method.solver(x[None], [0])
    solver.fit(y[None, None], x[None, :1000])
    solver.held_out(y[None, None], Splits(np.arange(n)[None], np.arange(11) * n // 10, n))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < method.memory(shape) + 2 * 8 * n * len(method.values)
