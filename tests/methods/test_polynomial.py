from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from smoother_checks import assert_close, assert_consistent, assert_folds_match, awkward_batch
from smoothers import UNITS, along, fit, loo_mse, predict

from biasvar.methods import Shape
from biasvar.methods.polynomial import Polynomial, PolynomialBasis, terms

degrees = along(Polynomial, "degree")


def sample(n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, size=(n, p))
    return x, np.sin(3 * x.sum(axis=1)) + rng.normal(size=n), rng.uniform(-1, 1, size=(9, p))


def precise(path):
    """Gram-Schmidt on raw powers with 120 digits, dropping those that add nothing."""

    def oracle(x, y, at):
        n = len(x)
        decimals = np.vectorize(Decimal, otypes=[object])
        points, y = decimals(np.vstack([x, at])), decimals(y)
        basis, total, fits = [], 0, {}
        with localcontext(prec=120):
            for powers in PolynomialFeatures((0, max(path))).fit(x).powers_:
                term = np.full(len(points), Decimal(1)) * points.repeat(powers, axis=1).prod(axis=1)
                for q in basis:
                    term = term - (term[:n] @ q[:n]) * q
                if (length := (term[:n] @ term[:n]).sqrt()) > 1e-60:
                    basis.append(term / length)
                    total = total + (y @ basis[-1][:n]) * basis[-1]
                fits[powers.sum()] = total[n:].astype(float)
        return np.array([fits[degree] for degree in path])

    return oracle


@pytest.mark.parametrize("p", [1, 2, 4])
def test_matches_scikit_learn(p):
    x, y, at = sample(90, p)
    models = [make_pipeline(PolynomialFeatures(d), LinearRegression()) for d in (3, 1, 2)]
    expected = [model.fit(x, y).predict(at) for model in models]
    assert_close(predict(degrees(3, 1, 2, 0), x, y, at), [*expected, np.full(9, y.mean())])


@pytest.mark.parametrize(("n", "p", "path"), [(50, 1, (15, 20, 25)), (200, 2, (8, 14))])
def test_high_degrees_keep_their_digits(n, p, path):
    x, y, at = sample(n, p)
    found, expected = fit(degrees(*path), x, y, at), precise(path)(x, y, np.vstack([x, at]))
    assert_close(found.fitted[0, 0], expected[:, :n])
    assert_close(found.predicted[0, 0], expected[:, n:])


def test_high_degrees_keep_their_digits_in_folds():
    x, y, _ = sample(32, 1)
    assert_folds_match(degrees(3, 10, 15, 19), x, y, precise((3, 10, 15, 19)))


def test_a_fold_that_loses_a_value_of_x_drops_the_last_term():
    x = np.array([0.0, 1, 1, 2, 2, 2, 3, 3, 3, 7, 1, 2])[:, None]
    assert_folds_match(degrees(2, 4, 6), x, sample(12, 1)[1], precise((2, 4, 6)))


def test_powers_of_an_indicator_are_dropped():
    x, y, at = sample(40, 2)
    x[:, 0], at[:, 0] = x[:, 0] > 0, at[:, 0] > 0
    found = fit(degrees(1, 2, 3), x, y, at)
    assert found.df.tolist() == [[3, 5, 7]]
    assert_close(found.predicted[0, 0], precise((1, 2, 3))(x, y, at))


@pytest.mark.parametrize(("scale", "shift", "tolerance"), [(1, 0, 1e-9), *UNITS])
def test_units_origin_and_dependent_columns_do_not_matter(scale, shift, tolerance):
    def widened(x):
        return np.column_stack([x, x[:, 0] - 2 * x[:, 1], np.full(len(x), 0.1)]) * scale + shift

    x, y, at = sample(80, 2)
    expected = predict(degrees(1, 4), x, y, at)
    moved = predict(degrees(1, 4), x * scale + shift, y, at * scale + shift)
    assert_close(moved, expected, tolerance)
    assert_close(predict(degrees(1, 4), widened(x), y, widened(at)), expected, tolerance)


def test_a_quintic_is_found_exactly_and_training_error_never_rises():
    x = np.arange(0.0, 101, 10)[:, None]
    y = ((x[:, 0] - 50) / 50) ** 5
    mse = ((fit(degrees(*range(11)), x, y).fitted[0, 0] - y) ** 2).mean(axis=1)
    assert mse[4] > 1e-3
    assert mse[5] < 1e-28
    assert (np.diff(mse) < 1e-15).all()


def test_tied_and_skewed_x_never_gives_more_terms_than_values():
    rng = np.random.default_rng(3)
    x = rng.lognormal(size=30)[np.arange(101) % 30, None]
    y = rng.normal(size=101)
    found = fit(degrees(29, 35), x, y)
    assert found.df.tolist() == [[30, 30]]
    assert_close(found.fitted[0, 0, 1], pd.Series(y).groupby(x[:, 0]).transform("mean"))


def test_variance_on_the_training_rows_is_terms_over_n():
    x, y, _ = sample(50, 1)
    found = fit(degrees(*range(50)), x, y, x, np.full(50, 4.0))
    assert_close(found.predicted_variance[0].mean(axis=1), 4 * np.arange(1, 51) / 50, 1e-10)


def test_a_degree_that_overflows_fails_alone():
    x, y, _ = sample(200, 1)
    x[0], at = 30, np.array([[0.0], [20]])
    solver = degrees(1, 170).solver(x[None], [0])
    found = solver.fit(y[None, None], at[None], np.ones((1, 200))).predicted[0, 0]
    assert_close(found[0], np.polyval(np.polyfit(x[:, 0], y, 1), at[:, 0]))
    assert np.isnan(found[1]).all()
    assert list(solver.failures) == [(0, 1)]


@pytest.mark.parametrize("seed", range(21))
def test_awkward_designs(seed):
    assert_consistent(degrees(0, 1, 2, 4), *awkward_batch(seed, p=1 + seed % 2))


@pytest.mark.parametrize("p", [1, 3])
def test_the_basis_is_orthonormal_and_the_same_at_its_own_rows(p):
    x = np.random.default_rng(1).normal(size=(2, 150, p))
    basis = PolynomialBasis(x, 6)
    assert_close(basis.train.mT @ basis.train, [np.eye(terms(6, p))] * 2, 1e-12)
    assert_close(basis.at(x), basis.train, 1e-10)


def test_a_degree_needs_enough_rows_and_distinct_values():
    method = degrees()
    assert method.unsupported(8, Shape(n=10, p=1, rows=9, distinct=10)) is None
    assert "9 training rows" in method.unsupported(9, Shape(n=10, p=1, rows=9, distinct=10))
    assert "4 distinct" in method.unsupported(4, Shape(n=50, p=1, rows=45, distinct=4))
    assert "limit" in method.unsupported(10**9, Shape(n=10**6, p=10**4, rows=10**6, distinct=9))
    assert method.grid(Shape(n=100, p=5, rows=90, distinct=100)) == (0, 1, 2)


def test_matches_r_on_auto(reference):
    expected = pd.DataFrame(reference.values("auto_poly")["fits"])
    table = pd.read_csv(reference.data("Auto"))
    x, y, method = (
        table[["horsepower"]].to_numpy(float),
        table.mpg.to_numpy(),
        degrees(*range(1, 11)),
    )
    assert_close(
        ((fit(method, x, y).fitted[0, 0] - y) ** 2).mean(axis=1), expected.train_mse, 1e-10
    )
    assert_close(loo_mse(method, x, y), expected.loocv, 1e-10)


@pytest.mark.parametrize("name", ["Filip", "Pontius", "Wampler1", "Wampler5"])
def test_matches_nist(reference, name):
    expected = reference.values("nist_certified")[name]
    y, x = np.loadtxt(reference.data(f"nist_{name}"), delimiter=",", skiprows=1).T
    rss = ((fit(degrees(len(expected["coef"]) - 1), x[:, None], y).fitted - y) ** 2).sum()
    assert rss == pytest.approx(expected["rss"], rel=1e-10, abs=1e-15)
