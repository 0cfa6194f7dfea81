import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import RBFInterpolator
from smoother_checks import assert_close, assert_consistent, assert_folds_match, awkward_batch
from smoothers import UNITS, along, change_in_other_units, fit, loo_mse, predict

from biasvar.methods import Shape
from biasvar.methods.linear import Linear
from biasvar.methods.thin_plate import ThinPlate

penalties = along(ThinPlate, "penalty")
dfs = along(ThinPlate, "df")


def sample(n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 5, size=(n, p))
    return x, np.sin(x.sum(axis=1)) + rng.normal(size=n), rng.uniform(-1, 6, size=(9, p))


def scipy(path):
    def oracle(x, y, at):
        kernel = "linear" if x.shape[1] == 3 else "thin_plate_spline"
        return np.array(
            [RBFInterpolator(x, y, smoothing=s, kernel=kernel, degree=1)(at) for s in path]
        )

    return oracle


@pytest.mark.parametrize("p", [2, 3])
def test_matches_scipy_in_every_fold_down_to_interpolation(p):
    x, y, at = sample(60, p)
    path = (0.3, 0, 1e-7, 1e-2, 50, 1e7)
    assert_close(predict(penalties(*path), x, y, at), scipy(path)(x, y, at))
    assert_folds_match(penalties(*path), x, y, scipy(path))


def test_matches_scipy_on_many_rows_and_points():
    x, y, _ = sample(400, 2)
    at = np.vstack([x[:5], sample(1500, 2, seed=1)[0]])
    assert_close(predict(penalties(1e-3, 1), x, y, at), scipy([1e-3, 1])(x, y, at))


@pytest.mark.parametrize("p", [2, 3])
def test_df_runs_from_the_plane_to_interpolation(p):
    x, y, at = sample(30, p)
    found = fit(dfs(p + 1, 9.5, 30), x, y, at)
    assert_close(found.df[0], [p + 1, 9.5, 30], 1e-11)
    assert_close(found.predicted[0, 0, :1], predict(Linear(), x, y, at))
    assert_close(found.fitted[0, 0, 2], y)
    assert_close(loo_mse(dfs(p + 1), x, y), loo_mse(Linear(), x, y))


@pytest.mark.parametrize("gap", [0, 1e-13])
def test_every_repeated_row_counts(gap):
    def through_means(x, y, at):
        means = pd.DataFrame(x.round(9)).assign(y=y).groupby([0, 1], as_index=False).y.mean()
        return scipy([0])(means[[0, 1]].to_numpy(), means.y.to_numpy(), at)

    x, y, at = sample(30, 2)
    x = x.round(3)
    x[20:] = x[[0, 0, 0, 1, 2, 3, 4, 5, 6, 6]] + gap
    assert_close(predict(penalties(0.01, 2), x, y, at), scipy([0.01, 2])(x, y, at))
    assert_folds_match(penalties(0.01, 2), x, y, scipy([0.01, 2]))
    assert fit(dfs(30), x, y).df == 20
    assert_folds_match(penalties(0), x, y, through_means)


def test_nearly_repeated_rows_are_smoothed_as_usual():
    x, y, at = sample(30, 2)
    x[20:] = x[:10] + np.logspace(-11, -2, 10)[:, None]
    assert_close(predict(penalties(0.01, 2), x, y, at), scipy([0.01, 2])(x, y, at))
    assert_folds_match(penalties(0.01, 2), x, y, scipy([0.01, 2]))


def test_collinear_rows_give_the_curve_along_their_line_and_no_tilt_across_it():
    t, y, s = sample(20, 1)
    along, across, method = np.array([0.6, 0.8]), np.array([-0.8, 0.6]), penalties(0.01, 1)
    x, at = t * along + 3, s * along + 3
    assert_close(predict(method, x, y, at), scipy([0.01, 1])(t, y, s))
    assert_close(predict(method, x, y, at + across), predict(method, x, y, at - across))


@pytest.mark.parametrize(("scale", "shift", "tolerance"), UNITS)
@pytest.mark.parametrize("p", [2, 3])
def test_units_and_origin_do_not_matter_at_the_same_df(scale, shift, tolerance, p):
    assert change_in_other_units(dfs(5, 12, 30), *sample(30, p), scale, shift) < tolerance


@pytest.mark.parametrize("seed", range(21))
def test_awkward_designs(seed):
    assert_consistent(dfs(3, 4, 6.5, 99), *awkward_batch(seed, p=2 + seed % 2))


@pytest.mark.parametrize(("n", "p"), [(30, 2), (300, 2), (100, 3)])
def test_the_default_penalties_span_the_path(n, p):
    x, y, _ = sample(n, p)
    shape = Shape(n=n, p=p, rows=n, distinct=n, spread=100 * x.std())
    df = fit(penalties(*penalties().grid(shape)), 100 * x, y).df[0]
    assert df[0] > 0.85 * n
    assert df[-1] < p + 1.3


def test_limits_say_what_to_change():
    assert "smoothing_spline" in dfs().refusal(Shape(n=30, p=1, rows=27, distinct=30))
    assert "10,000" in dfs().refusal(Shape(n=20_000, p=2, rows=27, distinct=30))
    shape = Shape(n=30, p=2, rows=27, distinct=30)
    assert [df for df in (2.9, 3, 30, 31) if dfs().unsupported(df, shape)] == [2.9, 31]


def test_matches_r_on_income(reference):
    table = pd.read_csv(reference.data("Income2"))
    x, y = table[["Education", "Seniority"]].to_numpy(), table.Income.to_numpy()
    for expected in reference.values("tps_income2")["fits"]:
        method = dfs(expected["df_asked"])
        found = fit(method, x, y, np.array(expected["x_new"], dtype=float))
        assert_close(found.fitted[0, 0, 0], expected["fitted"], 1e-4)
        assert_close(found.predicted[0, 0, 0], expected["pred_new"], 1e-4)
        smoothed = method.solver(x[None], [0]).fit(y[None, None], x[None], np.ones((1, len(y))))
        assert_close(smoothed.leverage[0, 0], expected["leverage"], 1e-4)
        if expected["df_asked"] < len(y):
            assert_close(loo_mse(method, x, y), expected["loocv"], 1e-4)
