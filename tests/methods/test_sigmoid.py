import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares
from scipy.special import expit

from biasvar.methods import Shape, Solver, Splits
from biasvar.methods.sigmoid import Sigmoid

U = np.linspace(0, 1, 25)


def fit(x, y):
    x = np.reshape(x, (1, len(y), -1)).astype(float)
    solver = Sigmoid().solver(x, [0])
    return solver.fit(np.array(y, float)[None, None], x[:, :0]), solver.failures


def income(R):
    rng = np.random.default_rng(3)
    x = rng.uniform([10, 20], [22, 188], size=(R, 30, 2))
    return x, 111 * expit(-4.4 + x @ [0.244, 0.0075]) + 7 * rng.normal(size=(R, 30))


def columns(path, *names):
    with path.open() as file:
        return np.array([[float(row[name]) for name in names] for row in csv.DictReader(file)])


def test_estimates_and_errors_match_scipy():
    (x,), (y,) = income(1)
    z = np.column_stack([np.ones(30), x])

    def residuals(b):
        return b[3] / (1 + np.exp(-z @ b[:3])) - y

    tight = {"xtol": 1e-15, "ftol": None, "gtol": None, "x_scale": "jac"}
    best = least_squares(residuals, [-4, 0.2, 0.01, 100], jac="cs", **tight)
    found, _ = fit(x, y)
    assert_allclose(found.fitted.ravel(), y + best.fun, rtol=1e-8)
    assert_allclose(found.coefficients.estimate.ravel(), best.x, rtol=1e-7)
    variance = np.diag(np.linalg.inv(best.jac.T @ best.jac)) * 2 * best.cost / 26
    assert_allclose(found.coefficients.se.ravel(), np.sqrt(variance), rtol=1e-7)
    assert found.coefficients.terms == ("intercept", 0, 1, "c")
    assert (found.df, found.coefficients.dof) == (4, 26)


@pytest.mark.parametrize("names", [["Education"], ["Education", "Seniority"]])
def test_agrees_with_r(reference, names):
    expected = reference.values("sigmoid_nls")[f"income{len(names)}"]
    table = columns(reference.data(f"Income{len(names)}"), "Income", *names)
    found, _ = fit(table[:, 1:], table[:, 0])
    c, *betas = expected["coef"].values()
    assert_allclose(found.coefficients.estimate.ravel(), [*betas, c], rtol=1e-5)
    assert_allclose(((found.fitted - table[:, 0]) ** 2).sum(), expected["rss"], rtol=1e-9)


def test_agrees_with_nist_on_rat42(reference):
    expected = reference.values("nist_certified")["Rat42"]
    x, y = columns(reference.data("nist_Rat42"), "x", "y").T
    found, _ = fit(x, y)
    c, minus_intercept, slope = expected["coef"]
    assert_allclose(found.coefficients.estimate.ravel(), [-minus_intercept, slope, c], rtol=1e-8)
    assert_allclose(found.coefficients.se.ravel(), np.roll(expected["se"], -1), rtol=1e-8)
    assert_allclose(((found.fitted - y) ** 2).sum(), expected["rss"], rtol=1e-9)


@pytest.mark.parametrize("truth", [(-4, 8, 3), (4, -8, -3), (-70, 100, 1), (-7, 3, 500), (3, 2, 1)])
def test_a_curve_without_noise_is_recovered(truth):
    found, _ = fit(U, truth[2] * expit(truth[0] + truth[1] * U))
    assert_allclose(found.coefficients.estimate.ravel(), truth, rtol=1e-7)


@pytest.mark.parametrize("unit", [1e-9, -1, 1e12])
@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (-1e6, 0), (1, 1e9), ([1e-4, 1e6], 0)])
def test_units_and_origin_do_not_matter(scale, shift, unit):
    (x,), (y,) = income(1)
    moved, _ = fit(x * scale + shift, y * unit)
    assert_allclose(moved.fitted / unit, fit(x, y)[0].fitted, rtol=1e-8 + shift / 1e16)


def test_realistic_data_fails_only_where_every_higher_ceiling_fits_better():
    x, y = income(500)
    solver = Sigmoid().solver(x, [0] * 500)
    rss = ((solver.fit(y[:, None], x).fitted[:, 0, 0] - y) ** 2).sum(axis=1)
    assert not (rss > ((111 * expit(-4.4 + x @ [0.244, 0.0075]) - y) ** 2).sum(axis=1)).any()
    [(r, _)] = solver.failures
    z = np.column_stack([np.ones(30), x[r]])
    profile = [
        least_squares(lambda b, c=c: c * expit(z @ b) - y[r], [np.log(50 / c), 0, 0]).cost
        for c in np.geomspace(60, 1e5, 12)
    ]
    assert (np.diff(profile) < 0).all()


@pytest.mark.parametrize(
    ("y", "limit"),
    [(np.exp(2 * U), "exponential"), (-np.exp(3 * U**2), "exponential"), (U > 0.4, "step")],
)
def test_no_finite_minimiser_is_a_failure(y, limit):
    found, failures = fit(U, y)
    assert limit in failures[0, 0]
    assert np.isnan(found.fitted).all()
    assert np.isnan(found.coefficients.estimate).all()


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (U, 0 * U, 0),
        (U, 0 * U - 2, -2),
        (0 * U, U, 0.5),
        ([0, 0, 1, 1], [1, 2, 4, 6], [1.5, 1.5, 5, 5]),
    ],
)
def test_a_fit_that_many_curves_give_has_predictions_but_no_estimates(x, y, expected):
    found, failures = fit(x, y)
    assert not failures
    assert_allclose(found.fitted.ravel(), expected, atol=1e-8)
    assert np.isnan(found.coefficients.estimate).all()


def test_repeated_and_constant_columns_change_nothing():
    (x,), (y,) = income(1)
    padded, _ = fit(np.column_stack([x, np.full(30, 0.1), 2 * x[:, 0]]), y)
    assert_allclose(padded.fitted, fit(x, y)[0].fitted, rtol=1e-8)
    assert np.isnan(padded.coefficients.se.ravel()[1:]).tolist() == [True, False, True, True, False]


@pytest.mark.parametrize("seed", range(20))
def test_odd_data_gives_a_fit_no_worse_than_the_mean_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.choice([3, 5, 30]), rng.choice([1, 2, 6])
    x = rng.normal(size=(10, n, p)).round(rng.choice([0, 8]))
    y = rng.normal(rng.choice([0, 3, 1e6]), size=(10, 1, n)).round(rng.choice([0, 8]))
    solver = Sigmoid().solver(x, [0] * 10)
    mse = ((solver.fit(y, x).fitted[:, 0] - y) ** 2).mean(axis=(1, 2))
    assert {(r, 0) for r in np.flatnonzero(np.isnan(mse))} == set(solver.failures)
    assert not (mse > y.var(axis=(1, 2)) + 1e-8).any()


def test_limits():
    shape = Shape(n=5, p=2, rows=4, distinct=5)
    assert Sigmoid(classes=2).refusal(shape) is None
    assert "two classes" in Sigmoid(classes=3).refusal(shape)
    assert "raise n" in Sigmoid().refusal(Shape(n=5, p=3, rows=4, distinct=5))


@pytest.mark.parametrize(("n", "p"), [(20, 1), (50, 3), (200, 2)])
def test_folds_that_start_from_the_full_fit_find_what_a_fresh_search_finds(n, p):
    """Noise and slope run from a plain curve to a near step, where minima have rivals."""
    rng, R = np.random.default_rng(0), 60
    x, slope, sd = (
        rng.normal(size=(R, n, p)),
        *rng.uniform([1, 0.02], [5, 0.4], (R, 2)).T[..., None],
    )
    y = (1 / (1 + np.exp(-slope * x[..., 0])) + sd * rng.normal(size=(R, n)))[:, None]
    solver = Sigmoid().solver(x, range(R))
    splits = Splits(np.tile(np.arange(n), (R, 1)), np.arange(11) * n // 10, n)
    assert 0.05 < np.isfinite(solver.held_out_rescaled(y, splits)).mean() < 1
    held, failed = solver.held_out(y, splits), set(solver.failures)
    np.testing.assert_allclose(held, Solver.held_out(solver, y, splits), atol=1e-7)
    assert failed == {(r, 0) for r in np.flatnonzero(np.isnan(held).any(axis=(1, 2, 3)))}
