import numpy as np
import pytest
from sklearn.linear_model import Lasso as Reference
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sparse_designs import DESIGNS, drawn
from studies import analyse, metric

from biasvar.methods import Splits
from biasvar.methods.lasso import Lasso
from biasvar.methods.preprocessed import preprocessed

PENALTIES = (0.02, 1.5, 0.3, 50.0, 0.1)


def lasso(penalties=PENALTIES, **settings):
    return Lasso(parameter="penalty", values=tuple(penalties), **settings)


def terms(method, x, y):
    fit = method.solver(x[None], [0]).fit(y[None, None], x[None, :1])
    return fit.coefficients.estimate[0, 0]


def reference(penalty):
    return Reference(penalty, tol=1e-14, max_iter=10**6)


@pytest.mark.parametrize(("n", "p"), [(60, 8), (25, 60), (20, 200), (20, 1600)])
def test_it_equals_scikit_learn_also_in_cross_validation(n, p):
    x, y = drawn("correlated", np.random.default_rng(p), n, p)
    penalties = PENALTIES[1:]
    fits = [reference(penalty).fit(x, y) for penalty in penalties]
    expected = np.array([[fit.intercept_, *fit.coef_] for fit in fits])
    got = terms(lasso(penalties), x, y)
    np.testing.assert_allclose(got, expected, atol=1e-9)
    np.testing.assert_array_equal(got == 0, expected == 0)
    splits = Splits(np.arange(n)[None], np.arange(0, n + 1, n // 5), n)
    folds = PredefinedSplit(np.arange(n) // (n // 5))
    solver = lasso([0.3]).solver(x[None], [0])
    expected = cross_val_predict(reference(0.3), x, y, cv=folds)
    np.testing.assert_allclose(solver.held_out(y[None, None], splits).ravel(), expected, atol=1e-8)
    solver = preprocessed(lasso([0.3]), standardize=True, gaps=False).solver(x[None], [0])
    expected = cross_val_predict(make_pipeline(StandardScaler(), reference(0.3)), x, y, cv=folds)
    np.testing.assert_allclose(solver.held_out(y[None, None], splits).ravel(), expected, atol=1e-8)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_optimality_conditions_hold(design):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x, y = drawn(design, rng, rng.integers(2, 40), rng.integers(1, 60) if seed % 6 else 200)
        penalties = np.array([*np.geomspace(1e-3, 3, 15), 0.25, 0.125])[:, None]
        found = terms(lasso(penalties.ravel()), x, y)
        slopes = found[:, 1:]
        residuals = y - found[:, :1] - slopes @ x.T
        gradient = residuals @ (x - x.mean(axis=0)) / len(x)
        assert np.abs(residuals.mean(axis=1)).max() < 1e-8
        assert (np.abs(gradient) <= penalties + 1e-8).all(), seed
        assert (np.abs(gradient - penalties * np.sign(slopes))[slopes != 0] < 1e-8).all(), seed


def test_without_a_penalty_it_is_least_squares_or_interpolates():
    x, y = drawn("correlated", np.random.default_rng(0), 30, 50)
    line = LinearRegression().fit(x[:, :9], y)
    np.testing.assert_allclose(terms(lasso([0]), x[:, :9], y)[0, 1:], line.coef_)
    [[intercept, *slopes]] = terms(lasso([0]), x, y)
    np.testing.assert_allclose(intercept + x @ slopes, y)
    assert np.count_nonzero(slopes) == 29


def test_relaxing_mixes_in_least_squares_on_the_chosen():
    x, y = drawn("correlated", np.random.default_rng(1), 40, 12)
    shares = (0.0, 0.3, 1.0)
    plain = reference(0.3).fit(x, y).coef_
    refit = np.zeros(12)
    refit[plain != 0] = LinearRegression().fit(x[:, plain != 0], y).coef_
    expected = [share * refit + (1 - share) * plain for share in shares]
    along = lasso([0.3] * 3, along={"relax": shares})
    for method in (along, Lasso(parameter="relax", values=shares, penalty=0.3)):
        np.testing.assert_allclose(terms(method, x, y)[:, 1:], expected, atol=1e-9)


def test_df_is_the_covariance_of_fit_and_response_and_only_given_where_it_is():
    rng = np.random.default_rng(2)
    x, noise = rng.normal(size=(1, 30, 10)), rng.normal(size=(4000, 1, 30))
    method = lasso([0.2, 0.2], along={"relax": (0.0, 1.0)})
    fit = method.solver(x, [0]).fit(x[..., 0] + noise, x[:, :1])
    gap = np.vecdot(fit.fitted[:, 0, 0] - x[..., 0], noise[:, 0]) - fit.df[:, 0]
    assert abs(gap.mean()) < 4 * gap.std() / np.sqrt(len(gap)) < 0.25
    assert np.isnan(fit.df[:, 1]).all()


def test_each_class_has_its_own_lasso():
    x, y = drawn("correlated", np.random.default_rng(3), 45, 6)
    indicators = np.eye(3)[y.argsort().argsort() // 15]
    fit = lasso([0.05], classes=3).solver(x[None], [0]).fit(indicators.T[None], x[None])
    expected = reference(0.05).fit(x, indicators).predict(x)
    np.testing.assert_allclose(fit.predicted[0, :, 0].T, expected, atol=1e-9)


def test_an_outlier_that_is_held_out_leaves_no_rounding_behind():
    x, y = drawn("correlated", np.random.default_rng(4), 30, 4)
    x[0, 1], y[1] = 1e9, 1e9
    splits = Splits(np.arange(3)[None], np.array([0, 3]), 30)
    got = lasso([0.1]).solver(x[None], [0]).held_out(y[None, None], splits)
    np.testing.assert_allclose(got.ravel(), reference(0.1).fit(x[3:], y[3:]).predict(x[:3]))


@pytest.mark.parametrize("units", [1e-4, 1, 1e6])
def test_the_default_grid_runs_from_least_squares_to_a_constant(tmp_path, units):
    z, noise = np.split(np.random.default_rng(0).normal(size=(200, 4)), [3], axis=1)
    x, y = z * [1e3, 1, 1e-2], units * (z[:, 0] + z[:, 2] + 0.5 * noise[:, 0])
    path = metric(analyse(tmp_path, x, y, "lasso"), "train_mse")
    [free] = metric(analyse(tmp_path, x, y, "linear"), "train_mse")
    assert path.min() <= 1.01 * free
    assert path.max() == pytest.approx(y.var())
