import tracemalloc

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline, make_smoothing_spline

from biasvar.methods import Shape, Solver, Splits
from biasvar.methods.smoothing_spline import SmoothingSpline


def spline(**path):
    ((parameter, values),) = path.items()
    return SmoothingSpline(parameter=parameter, values=tuple(values))


def solver(x, **path):
    return spline(**path).solver(np.array(x, float)[None, :, None], [0])


def fit(x, y, at=(), variance=1.0, **path):
    y, at = np.array(y, float)[None, None], np.array(at, float)[None, :, None]
    return solver(x, **path).fit(y, at, np.broadcast_to(variance, (1, len(x))))


def leave_one_out(x, y, **path):
    n = len(x)
    splits = Splits(np.arange(n)[None], np.arange(n + 1), n)
    return solver(x, **path).held_out(np.array(y, float)[None, None], splits)[0, 0]


def exact_matrix(x, at, penalty):
    """The smoother's weights (m, n), in 120 digits, from f = α + βt + Σ γⱼ|t − xⱼ|³/12."""
    with mpmath.workdps(120):
        x, at, n = [mpmath.mpf(v) for v in x], [mpmath.mpf(v) for v in at], len(x)

        def basis(t):
            return [*(abs(t - knot) ** 3 / 12 for knot in x), 1, t]

        system = mpmath.matrix([*map(basis, x), [1] * n + [0, 0], [*x, 0, 0]])
        system += mpmath.diag([penalty or mpmath.mpf("1e-70")] * n + [0, 0])
        weights = mpmath.matrix([basis(t) for t in at]) * system**-1
        return np.array(weights.tolist(), float)[:, :n]


def test_it_agrees_with_scipy_on_well_separated_x():
    rng = np.random.default_rng(0)
    x, y = np.arange(60) + rng.uniform(0, 0.5, 60), rng.normal(size=60)
    at, penalties = rng.uniform(1, 59, 50), np.geomspace(1e-3, 1e4, 70)
    expected = [make_smoothing_spline(x, y, lam=penalty)(at) for penalty in penalties]
    assert_allclose(fit(x, y, at, penalty=penalties).predicted[0, 0], expected, atol=1e-8)


CLOSE = {
    "pairs": [0, 1e-12, 0.2, 0.2 + 1e-9, 0.5, 0.5, 0.5 + 1e-14, 0.7, 0.9, 1 - 1e-11, 1],
    "outlier": [*np.linspace(0, 1e-8, 10), 1],
    "geometric": 10.0 ** -np.arange(11),
    "two clusters": [0, 1e-10, 3e-10, 4e-10, 1, 1, 1 + 1e-10, 1 + 3e-10],
}


@pytest.mark.parametrize("penalty", [1e6, 1e-2, 1e-9, 1e-20, 1e-32, 0])
@pytest.mark.parametrize("design", CLOSE)
def test_close_x_agree_with_a_high_precision_solve(design, penalty):
    rng = np.random.default_rng(1)
    x = rng.permutation(CLOSE[design])
    y, variance = rng.normal(size=len(x)), rng.uniform(1, 2, len(x))
    at = [-3, 5e-13, 2e-9, 0.2 + 1e-15, 0.35, 0.5, 0.95, 1 + 1e-13, 1.5]
    got = fit(x, y, at, variance, penalty=[penalty])
    S, beyond = np.split(exact_matrix(x, [*x, *at], penalty), [len(x)])
    assert_allclose(got.fitted[0, 0, 0], S @ y, atol=1e-9)
    assert_allclose(got.leverage[0, 0], S.diagonal(), rtol=1e-9)
    assert_allclose(got.fitted_variance[0, 0], S**2 @ variance, rtol=1e-9)
    assert_allclose(got.predicted[0, 0, 0], beyond @ y, rtol=1e-8, atol=1e-9)
    assert_allclose(got.predicted_variance[0, 0], beyond**2 @ variance, rtol=1e-8)


@pytest.mark.parametrize("penalty", [1e-2, 1e-20, 0])
@pytest.mark.parametrize("design", CLOSE)
def test_leave_one_out_keeps_its_digits_where_leverage_is_one(design, penalty):
    x = np.array(CLOSE[design])
    y = np.random.default_rng(2).normal(size=len(x))
    expected = [
        exact_matrix(np.delete(x, i), [x[i]], penalty)[0] @ np.delete(y, i) for i in range(len(x))
    ]
    assert_allclose(leave_one_out(x, y, penalty=[penalty])[0], expected, rtol=1e-8, atol=1e-9)


def test_penalty_and_df_correspond():
    x, y = range(5), np.array([0, 1, 0, 1, 0])
    got = fit(x, y, penalty=[1, 0.460974])
    gcv = np.mean((y - got.fitted[0, 0, 0]) ** 2) / (1 - got.df[0, 0] / 5) ** 2
    assert_allclose([*got.df[0], gcv], [2.675192, 3, 0.881395], atol=1e-6)
    assert_allclose(fit(x, y, df=[3]).fitted[0, 0, 0], got.fitted[0, 0, 1], atol=1e-6)


def test_it_is_linear_beyond_the_data():
    far = fit(range(5), [0, 1, 0, 1, 0], [4, 10, 16, -6], penalty=[0.1]).predicted[0, 0, 0]
    assert_allclose(far[[1, 3]], -4.187671, atol=1e-6)
    assert_allclose(far[2] - far[1], far[1] - far[0], rtol=1e-12)


def test_every_tied_row_counts():
    got = fit([0, 1, 1, 2, 3, 4], [0, 0, 2, 2, 3, 4], [2.5], df=[2, 3.3, 5])
    assert_allclose(got.predicted, 2.5, rtol=1e-12)


def test_x_that_differ_by_rounding_are_tied():
    got = fit([0, 0.3, 0.1 + 0.2, 1], [0, 0, 0.6, 1], [0.6], penalty=[0])
    assert_allclose([got.predicted.item(), got.df.item()], [0.6, 3], rtol=1e-12)


def test_the_path_runs_from_the_line_to_interpolation():
    rng = np.random.default_rng(3)
    x, y = np.sort(rng.uniform(size=40)), rng.normal(size=40)
    at = rng.uniform(x[0], x[-1], 30)
    line, curve = np.polyval(np.polyfit(x, y, 1), at), CubicSpline(x, y, bc_type="natural")(at)
    by_df = fit(x, y, at, df=[2, 40, 99])
    assert_allclose(by_df.df[0], [2, 40, 40], rtol=1e-13)
    assert_allclose(by_df.predicted[0, 0], [line, curve, curve], atol=1e-9)
    by_penalty = fit(x, y, at, penalty=[1e300, 1e-320, 0])
    assert_allclose(by_penalty.predicted[0, 0], [line, curve, curve], atol=1e-9)


@pytest.mark.parametrize("path", [{"df": [2, 3]}, {"penalty": [0, 1]}])
def test_two_distinct_x_give_a_line_and_one_gives_the_mean(path):
    two = fit([1, 3, 1], [0, 5, 2], [0, 2, 4], **path)
    assert_allclose(two.predicted[0, 0], [[-1, 3, 7]] * 2)
    assert_allclose(two.df, 2)
    one = fit([7, 7, 7], [0, 4, 2], [0, 7, 9], **path)
    assert_allclose(one.predicted, 2)
    assert_allclose(one.predicted_variance, 1 / 3)
    assert_allclose(one.df, 1)
    assert_allclose(leave_one_out([1, 3, 1], [0, 5, 2], **path), [[2, 1, 0]] * 2, atol=1e-12)


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e6, 0), (1, 1e9), (1e-150, 0), (-1, 0)])
def test_units_and_origin_do_not_matter(scale, shift):
    rng = np.random.default_rng(4)
    x, at = rng.integers(1024, size=50) / 64, rng.integers(1024, size=9) / 64
    y, df = rng.normal(size=50), [2, 5, 30, 50]
    moved = fit(x * scale + shift, y, at * scale + shift, df=df)
    assert_allclose(moved.predicted, fit(x, y, at, df=df).predicted, atol=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_any_df_is_met_on_any_design(seed):
    rng = np.random.default_rng(seed)
    n = int(3 + 10 ** rng.uniform(0, 3))
    x = [
        rng.uniform(size=n),
        rng.standard_cauchy(n) ** 2,
        rng.integers(6, size=n) + 1e-9 * rng.normal(size=n),
        rng.normal(size=n).round(1),
    ][seed % 4]
    y = rng.normal(size=n)
    most = fit(x, y, penalty=[0]).df.item()
    df = np.sort([2 + 1e-9, 6, most - 1e-7, *np.geomspace(2, most, 12)]).clip(2, most)
    got = fit(x, y, df=df)
    assert_allclose(got.df[0], df, rtol=1e-13, atol=1e-10)
    assert (np.diff(np.mean((y - got.fitted[0, 0]) ** 2, axis=1)) < 1e-9).all()


def test_folds_equal_literal_refitting_with_ties_and_interpolation():
    rng = np.random.default_rng(5)
    y = rng.normal(size=(2, 3, 30))
    splits = Splits(np.array([rng.permutation(30), np.arange(30)]), np.array([0, 1, 12, 30]), 30)
    tied = solver(rng.integers(12, size=30), df=np.linspace(2, 12, 40))
    assert_allclose(tied.held_out(y, splits), Solver.held_out(tied, y, splits), atol=1e-9)


def test_a_hundred_thousand_rows_match_their_mirror_image_within_the_stated_memory():
    rng, n = np.random.default_rng(6), 100_000
    x = rng.uniform(size=n)
    y, df = np.sin(9 * x) + rng.normal(size=n), [2, 10, 1000]
    fit(x[:9], y[:9], df=df)
    tracemalloc.start()
    got = fit(x, y, df=df)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < spline(df=df).memory(Shape(n=n, p=1, rows=n, distinct=n)) < 5e8
    assert_allclose(got.df[0], df, rtol=1e-11)
    assert_allclose(got.fitted, fit(-x, y, df=df).fitted, atol=1e-9)


def test_the_default_grids_span_the_same_flexibility():
    shape = Shape(n=200, p=1, rows=180, distinct=200, spread=1 / 12**0.5)
    df, penalties = (SmoothingSpline(parameter=name).grid(shape) for name in ("df", "penalty"))
    assert (df[0], df[-1], len(df)) == (2, 50, 30)
    assert_allclose(fit(np.linspace(0, 1, 200), [0] * 200, penalty=penalties).df[0], df, rtol=0.1)


def test_what_a_scenario_cannot_support_is_named():
    method, tied = spline(df=[3]), Shape(n=20, p=1, rows=18, distinct=5)
    assert "thin_plate" in method.refusal(Shape(n=20, p=2, rows=18, distinct=20))
    assert "5 distinct" in method.unsupported(5.5, tied)
    assert method.unsupported(5, tied) is None


@pytest.mark.parametrize(
    ("name", "columns"), [("Income1", ["Education", "Income"]), ("mcycle", ["times", "accel"])]
)
def test_reference_values(reference, name, columns):
    x, y = pd.read_csv(reference.data(name))[columns].to_numpy().T
    for known in reference.values(f"spline_{name.lower()}_exact")["fits"]:
        for path in ({"df": [known["df"]]}, {"penalty": [known["lambda_raw_x"]]}):
            got, held = fit(x, y, **path), leave_one_out(x, y, **path)
            assert_allclose(got.fitted[0, 0, 0], known["fitted"], rtol=0, atol=1e-7)
            assert_allclose(got.leverage[0, 0], known["leverage"], rtol=1e-7)
            assert_allclose(np.mean((y - held) ** 2), known["loocv"], rtol=1e-7)
