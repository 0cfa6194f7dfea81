import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress
from sklearn.linear_model import LinearRegression
from smoother_checks import assert_close, assert_consistent, assert_folds_match, awkward_batch
from smoothers import UNITS, along, fit, linear_sample, loo_mse, predict, splits

from biasvar.methods import Shape
from biasvar.methods.linear import LeastSquares, Linear

LINE = Linear()
first = along(Linear, "predictors")


def pseudoinverse(widths):
    def oracle(x, y, at):
        centre = x.mean(axis=0)
        slopes = (np.linalg.pinv((x - centre)[:, :j], rtol=1e-11) @ (y - y.mean()) for j in widths)
        return np.array([y.mean() + (at - centre)[:, : len(b)] @ b for b in slopes])

    return oracle


@pytest.mark.parametrize("p", [1, 6, 29, 30, 90])
def test_matches_scikit_learn_on_either_side_of_interpolation(p):
    x, y, at = linear_sample(30, p)
    found, expected = fit(LINE, x, y, at), LinearRegression().fit(x, y)
    assert_close(found.predicted[0, 0, 0], expected.predict(at))
    assert_close(found.coefficients.estimate[0, 0, 0], [expected.intercept_, *expected.coef_])
    assert found.df == min(p + 1, 30)


def test_a_path_through_and_past_n_has_minimum_norm_in_every_fold():
    x, y, at = linear_sample(24, 70)
    widths = (70, 0, *range(13, 27), 5)
    assert_close(predict(first(*widths), x, y, at), pseudoinverse(widths)(x, y, at))
    assert_folds_match(first(*widths), x, y, pseudoinverse(widths))


@pytest.mark.parametrize("scheme", ["kfold", "loo", "monte_carlo"])
@pytest.mark.parametrize("distinct", [30, 22])
def test_wide_folds_are_not_refitted(scheme, distinct, monkeypatch):
    x, y, _ = linear_sample(30, 90)
    x = x[np.arange(30) % distinct]
    solver = first(10, 45, 90).solver(x[None], [0])
    monkeypatch.delattr(LeastSquares, "rebind")
    assert np.isfinite(solver.held_out(y[None, None], splits(scheme, 30))).all()


@pytest.mark.parametrize("p", [4, 40])
def test_rare_indicators_and_repeated_rows_in_folds(p):
    x, y, _ = linear_sample(20, p)
    x[:, 1] = np.arange(20) == 3
    x[5:8] = x[4]
    assert_folds_match(LINE, x, y, pseudoinverse([p]))


def test_a_wild_row_is_predicted_from_the_others():
    x, y, _ = linear_sample(20, 1)
    x[0] = 99_999_999
    assert_folds_match(LINE, x, y, pseudoinverse([1]), tolerance=1e-7)


def test_leave_one_out_is_not_gcv():
    x, y = np.array([[0.0], [1], [2], [5]]), np.array([0.0, 1, 1, 4])
    found = fit(LINE, x, y)
    assert loo_mse(LINE, x, y) == pytest.approx(0.605794, abs=1e-6)
    gcv = ((found.fitted - y) ** 2).mean() / (1 - found.df / 4) ** 2
    assert gcv == pytest.approx(0.357143, abs=1e-6)


@pytest.mark.parametrize(("scale", "shift", "tolerance"), [(1, 0, 1e-9), *UNITS])
@pytest.mark.parametrize("moved", [[0], [1], [3], [0, 1, 2, 3, 4, 5]])
def test_dependent_columns_change_nothing_in_any_units(scale, shift, tolerance, moved):
    def widened(x):
        wide = np.column_stack([x, x[:, 1], np.full(len(x), 0.1), x[:, 1] - 3 * x[:, 2]])
        wide[:, moved] = wide[:, moved] * scale + shift
        return wide

    x, y, at = linear_sample(30, 3)
    found = fit(LINE, widened(x), y, widened(at))
    assert found.df == 4
    assert_close(found.predicted[0, 0], predict(LINE, x, y, at), tolerance)
    assert_close(loo_mse(LINE, widened(x), y), loo_mse(LINE, x, y), tolerance)


def test_a_copy_in_large_units_does_not_borrow_from_a_column_in_small_ones():
    x, y, _ = linear_sample(30, 2)
    a, b, c = fit(LINE, x, y).coefficients.estimate[0, 0, 0]
    found = fit(LINE, x[:, [0, 1, 1]] * [1e-9, 1e9, 3e9], y).coefficients.estimate[0, 0, 0]
    np.testing.assert_allclose(found, [a, b * 1e9, c * 1e-10, c * 3e-10], rtol=1e-9)


def test_standard_errors_are_the_classical_ones_for_each_response():
    x, y, _ = linear_sample(25, 1)
    found = LINE.solver(x[None], [0]).fit(np.stack([y, y**2])[None], x[None, :0]).coefficients
    assert found.terms == ("intercept", 0)
    assert found.dof == 23
    for column, response in enumerate([y, y**2]):
        line = linregress(x[:, 0], response)
        assert_close(found.estimate[0, column, 0], [line.intercept, line.slope])
        assert_close(found.se[0, column, 0], [line.intercept_stderr, line.stderr])


def test_only_identified_coefficients_have_standard_errors():
    x, y, _ = linear_sample(30, 2)
    plain = fit(LINE, x, y).coefficients.se[0, 0, 0]
    repeated = fit(LINE, np.column_stack([x, x[:, 1], np.full(30, 7)]), y).coefficients
    np.testing.assert_allclose(repeated.se[0, 0, 0], [*plain[:2], np.nan, np.nan, np.nan])
    assert repeated.dof == 27
    every_level = np.column_stack([x[:, 0], np.eye(3)[np.arange(30) % 3]])
    se = fit(LINE, every_level, y).coefficients.se[0, 0, 0]
    assert np.isfinite(se).tolist() == [False, True, False, False, False]
    assert np.isnan(fit(LINE, x[:3], y[:3]).coefficients.se).all()


def test_columns_beyond_a_fit_have_no_coefficient():
    x, y, _ = linear_sample(20, 3)
    found = fit(first(2, 0), x, y).coefficients
    assert np.isnan(found.estimate[0, 0]).tolist() == [[0, 0, 0, 1], [0, 1, 1, 1]]
    assert_close(found.se[0, 0, 0, :3], fit(LINE, x[:, :2], y).coefficients.se[0, 0, 0])


@pytest.mark.parametrize("seed", range(21))
def test_awkward_designs(seed):
    x, y, at = awkward_batch(seed, p=14)
    widths = (0, 1, 2, 5, 10, 14)
    assert_consistent(first(*widths), x, y, at)
    found = first(*widths).solver(x, [0] * len(y)).fit(y, at)
    for b in range(len(x)):
        assert_close(found.predicted[b, 0], pseudoinverse(widths)(x[b], y[b, 0], at[b]))


def test_the_grid_includes_the_peak_and_stays_within_p():
    shape = Shape(n=100, p=400, rows=90, distinct=100)
    assert {1, 99, 400} < set(first().grid(shape))
    assert first().unsupported(400, shape) is None
    assert "400 predictors" in first().unsupported(401, shape)


@pytest.mark.parametrize(
    ("key", "data", "target"),
    [
        ("advertising_tv", "Advertising", "sales"),
        ("advertising", "Advertising", "sales"),
        ("income1", "Income1", "Income"),
        ("income2", "Income2", "Income"),
        ("prostate", "prostate", "lpsa"),
    ],
)
def test_matches_r(reference, key, data, target):
    expected, table = reference.values("lm")[key], pd.read_csv(reference.data(data))
    x, y = table[list(expected["coef"])[1:]], table[target]
    if data == "prostate":
        x, y = ((x - x.mean()) / x.std())[table.train], y[table.train]
    x, y = x.to_numpy(float), y.to_numpy()
    found = fit(LINE, x, y)
    assert_close(found.coefficients.estimate[0, 0, 0], list(expected["coef"].values()), 1e-10)
    assert_close(found.coefficients.se[0, 0, 0], list(expected["se"].values()), 1e-10)
    assert_close(((found.fitted - y) ** 2).mean(), expected["train_mse"], 1e-10)
    assert_close(loo_mse(LINE, x, y), expected["loocv"], 1e-10)


@pytest.mark.parametrize(
    ("name", "powers", "tolerance"),
    [("Longley", 1, 1e-10), ("Pontius", 2, 1e-10), ("Filip", 10, 1e-6)],
)
def test_matches_nist(reference, name, powers, tolerance):
    expected = reference.values("nist_certified")[name]
    table = np.loadtxt(reference.data(f"nist_{name}"), delimiter=",", skiprows=1)
    x, y = np.hstack([table[:, 1:] ** (d + 1) for d in range(powers)]), table[:, 0]
    found = fit(LINE, x, y)
    assert ((found.fitted - y) ** 2).sum() == pytest.approx(expected["rss"], rel=1e-7)
    np.testing.assert_allclose(found.coefficients.estimate[0, 0, 0], expected["coef"], tolerance)
    np.testing.assert_allclose(found.coefficients.se[0, 0, 0], expected["se"], tolerance)
