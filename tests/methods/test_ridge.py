import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from smoother_checks import assert_close, assert_consistent, assert_folds_match, awkward_batch
from smoothers import UNITS, along, change_in_other_units, fit, linear_sample, predict, splits

from biasvar.methods import Shape, Solver, Splits
from biasvar.methods.linear import Linear
from biasvar.methods.ridge import Ridge

penalties = along(Ridge, "penalty")
dfs = along(Ridge, "df")


def stacked(path):
    """Least squares with √penalty · I stacked under the centred, equilibrated columns."""

    def oracle(x, y, at):
        centre, p = x.mean(axis=0), x.shape[1]
        fits = []
        for penalty in path:
            A = np.vstack([x - centre, np.sqrt(penalty) * np.eye(p)])
            size = np.linalg.norm(A, axis=0) if penalty else 1
            slopes = np.linalg.lstsq(A / size, np.r_[y - y.mean(), np.zeros(p)], 1e-12)[0] / size
            fits.append(y.mean() + (at - centre) @ slopes)
        return np.array(fits)

    return oracle


@pytest.mark.parametrize("p", [1, 8, 29, 100])
def test_matches_scikit_learn(p):
    x, y, at = linear_sample(30, p)
    found = fit(penalties(3, 0.01, 200), x, y, at)
    for c, penalty in enumerate([3, 0.01, 200]):
        model = linear_model.Ridge(penalty).fit(x, y)
        assert_close(found.predicted[0, 0, c], model.predict(at))
        assert_close(found.coefficients.estimate[0, 0, c], [model.intercept_, *model.coef_])


@pytest.mark.parametrize(("n", "p"), [(30, 5), (30, 26), (30, 29), (30, 80), (300, 2)])
def test_folds_match_separate_fits_down_to_no_penalty(n, p):
    x, y, _ = linear_sample(n, p)
    path = (0, 1e-9, 1e-3, 1, 1e6)
    assert_folds_match(penalties(*path), x, y, stacked(path))


@pytest.mark.parametrize("p", [1, 4, 150])
@pytest.mark.parametrize("designs", [[0], [0, 1, 2, 3]])
def test_large_splits_equal_refitting(p, designs):
    rng = np.random.default_rng(p)
    x, y = rng.normal(size=(4, 180, p)), rng.normal(size=(4, 2, 180))
    x[1], x[2, :, 0], x[3, 0] = 2.5, np.arange(180) == 7, 1e5
    halves = Splits(splits("kfold", 180, 4).rows, np.array([0, 90, 180]), 180)
    for method in dfs(1, 1.5, 2, 5, 99), penalties(0, *np.logspace(-4, 4, 30)):
        solver = method.solver(x[designs], [0] * 4)
        assert_close(solver.held_out(y, halves), Solver.held_out(solver, y, halves))


def test_columns_of_very_different_sizes_keep_their_digits():
    x, y, at = linear_sample(40, 40 - 8)
    units = np.random.default_rng(1).permutation(np.logspace(-8, 8, 32))
    path = (1e-20, 1e-12, 1e-3, 1e9)
    expected = stacked(path)(x * units, y, at * units)
    assert_close(predict(penalties(*path), x * units, y, at * units), expected)


def test_df_counts_the_intercept_and_fixes_the_penalty_for_every_fold():
    x, y, _ = linear_sample(30, 5)
    d = np.linalg.svd(x - x.mean(axis=0), compute_uv=False) ** 2
    path = (0.01, 7, 4000)
    wanted = [1 + (d / (d + penalty)).sum() for penalty in path]
    assert_close(fit(penalties(*path), x, y).df[0], wanted, 1e-12)
    assert_folds_match(dfs(*wanted), x, y, stacked(path))


def test_df_runs_from_the_mean_to_least_squares_and_is_clamped_at_the_rank():
    x, y, at = linear_sample(30, 3)
    x[:, 2] = x[:, 0]
    found = fit(dfs(1, 3, 4), x, y, at)
    assert found.df.tolist() == [[1, 3, 3]]
    assert_close(found.predicted[0, 0], [np.full(9, y.mean()), *stacked([0, 0])(x, y, at)])


@pytest.mark.parametrize(("scale", "shift", "tolerance"), UNITS)
@pytest.mark.parametrize("p", [4, 60])
def test_units_and_origin_do_not_matter_at_the_same_df(scale, shift, tolerance, p):
    assert change_in_other_units(dfs(1.5, 4, 30), *linear_sample(30, p), scale, shift) < tolerance


def test_standard_errors_are_the_sandwich():
    x, y, _ = linear_sample(30, 4)
    X = np.column_stack([np.ones(30), x])
    W = np.linalg.solve(X.T @ X + np.diag([0, 5, 5, 5, 5]), X.T)
    rest = np.eye(30) - X @ W
    dof = np.trace(rest @ rest)
    found = fit(penalties(5), x, y).coefficients
    assert_close(found.dof, dof)
    assert_close(found.se[0, 0, 0], np.sqrt(((rest @ y) ** 2).sum() / dof * np.diag(W @ W.T)))


def test_the_estimand_is_least_squares_even_with_collinear_columns():
    x, y, _ = linear_sample(30, 4)
    x[:, 3] = 2 * x[:, 1]
    found, expected = fit(dfs(2).estimand(), x, y).coefficients, fit(Linear(), x, y).coefficients
    assert_close(found.estimate, expected.estimate)
    np.testing.assert_allclose(found.se, expected.se, rtol=1e-9)


@pytest.mark.parametrize("seed", range(21))
def test_awkward_designs(seed):
    x, y, at = awkward_batch(seed, p=[1, 3, 6, 14][seed % 4])
    assert_consistent(dfs(1, 1.5, 2, 6.5, 99), x, y, at)
    found = penalties(0, 0.1).solver(x, [0] * len(y)).fit(y, at)
    for b in range(len(x)):
        assert_close(found.predicted[b, 0], stacked([0, 0.1])(x[b], y[b, 0], at[b]))


def test_the_default_grid_spans_the_path_in_any_units():
    x, y, _ = linear_sample(100, 10)
    shape = Shape(n=100, p=10, rows=90, distinct=100, spread=1e3)
    df = fit(penalties(*penalties().grid(shape)), 1e3 * x, y).df[0]
    assert df[0] > 10.9
    assert df[-1] < 1.2
    assert "1 to 11" in dfs().unsupported(12, shape)


def test_matches_r_on_prostate(reference):
    expected, table = reference.values("ridge_prostate"), pd.read_csv(reference.data("prostate"))
    x, y = table[expected["names"][1:]][table.train].to_numpy(), table.lpsa[table.train].to_numpy()
    found = fit(penalties(*expected["lambda"]), x / x.std(axis=0), y).coefficients
    assert_close(found.estimate[0, 0] / [1, *x.std(axis=0)], expected["coef"], 1e-10)


@pytest.mark.parametrize(("name", "powers"), [("Longley", 1), ("Pontius", 2)])
def test_no_penalty_matches_nist(reference, name, powers):
    table = np.loadtxt(reference.data(f"nist_{name}"), delimiter=",", skiprows=1)
    x = np.hstack([table[:, 1:] ** (d + 1) for d in range(powers)])
    found = fit(penalties(0), x, table[:, 0]).coefficients.estimate[0, 0, 0]
    np.testing.assert_allclose(found, reference.values("nist_certified")[name]["coef"], 1e-9)
