import csv
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import expit, softmax
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

from biasvar.methods import Shape, Solver, Splits
from biasvar.methods.logistic import Logistic


def indicators(labels, K):
    return np.eye(K)[labels].T[None, (K == 2) :]


def fit(x, labels, K=2, at=None, **settings):
    x = np.reshape(x, (1, len(labels), -1)).astype(float)
    solver = Logistic(classes=K, **settings).solver(x, [0])
    at = x[:, :0] if at is None else at[None]
    return solver.fit(indicators(labels, K), at), solver.failures


def draw(n, p, K, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p))
    return x, (x @ rng.normal(size=(p, K)) / p**0.5 + rng.gumbel(size=(n, K))).argmax(axis=1)


def scikit(x, labels, penalty):
    C = 1 / penalty if penalty else np.inf
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-13).fit(x, labels)


def folds(n, count):
    return Splits(np.arange(n)[None], np.linspace(0, n, count + 1).astype(int), n)


@pytest.mark.parametrize(("n", "p", "K"), [(120, 4, 2), (150, 3, 3), (200, 3, 5), (20, 30, 3)])
def test_a_path_and_its_folds_match_scikit_learn(n, p, K):
    x, labels = draw(n, p, K)
    x = x * np.geomspace(0.1, 30, p) + 5
    penalties = (0.01, 1e5, 1.0, 1e3, 30.0) + (0.0,) * (n > p)
    solver = Logistic(parameter="penalty", values=penalties, classes=K).solver(x[None], [0])
    y = indicators(labels, K)
    full, held = solver.fit(y, x[None] + 1), solver.held_out(y, folds(n, 5))
    for c, penalty in enumerate(penalties):
        model, v = scikit(x, labels, penalty), n // 5
        assert_allclose(
            full.predicted[0, :, c], model.predict_proba(x + 1).T[(K == 2) :], atol=1e-8
        )
        fold = scikit(x[v:], labels[v:], penalty).predict_proba(x[:v])
        assert_allclose(held[0, :, c, :v], fold.T[(K == 2) :], atol=1e-8)
        weights = np.column_stack([model.intercept_, model.coef_])
        contrasts = (
            weights if K == 2 else np.vstack([weights[:1] * np.nan, weights[1:] - weights[0]])
        )
        assert_allclose(full.coefficients.estimate[0, :, c], contrasts, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("penalty", [0.0, 2.0])
def test_degrees_match_scikit_learn_on_products_of_centred_predictors(penalty):
    x, labels = draw(200, 2, 2)
    path, _ = fit(x + 3, labels, parameter="degree", values=(3, 1, 2), penalty=penalty)
    for c, degree in enumerate((3, 1, 2)):
        terms = PolynomialFeatures(degree, include_bias=False).fit_transform(x - x.mean(axis=0))
        expected = scikit(terms, labels, penalty).predict_proba(terms)[:, 1]
        assert_allclose(path.fitted[0, 0, c], expected, atol=1e-8)
    assert np.isfinite(path.coefficients.se[0, 0]).all(axis=1).tolist() == [False, True, False]
    if not penalty:
        assert_allclose(path.df, [[10, 3, 6]])


def test_digits_match_scikit_learn():
    x, labels = load_digits(return_X_y=True)
    x, labels = x[:400], labels[:400]
    solver = Logistic(parameter="penalty", values=(1e3, 1.0), classes=10).solver(x[None], [0])
    held = solver.held_out(indicators(labels, 10), folds(400, 4))
    expected = scikit(x[100:], labels[100:], 1.0).predict_proba(x[:100])
    assert_allclose(held[0, :, 1, :100], expected.T, atol=1e-8)


@pytest.mark.parametrize("penalty", [0.0, 5.0])
def test_multinomial_errors_and_df_follow_from_the_information(penalty):
    x, labels = draw(150, 2, 3)
    found, _ = fit(x, labels, 3, penalty=penalty)
    z, chances = np.column_stack([np.ones(150), x]), found.fitted[0, 1:, 0].T
    information = sum(
        np.kron(np.diag(pi) - np.outer(pi, pi), np.outer(row, row))
        for pi, row in zip(chances, z, strict=True)
    )
    inverse = np.linalg.inv(information + penalty * np.kron(np.eye(2) - 1 / 3, np.diag([0, 1, 1])))
    se = np.sqrt(np.diag(inverse @ information @ inverse)).reshape(2, 3)
    assert_allclose(found.coefficients.se[0, 1:, 0], se, rtol=1e-8)
    assert_allclose(found.df, np.trace(inverse @ information) / 2, rtol=1e-8)
    assert found.coefficients.terms == ("intercept", 0, 1)


@pytest.mark.parametrize("name", ["saheart_esl_table4_2", "saheart_all", "mixture"])
def test_agrees_with_r(reference, name):
    table, target = ("mixture_train", "y") if name == "mixture" else ("SAheart", "chd")
    expected = reference.values("logistic")[name]
    with reference.data(table).open() as file:
        rows = [r | {"famhistPresent": r.get("famhist") == "Present"} for r in csv.DictReader(file)]
    x = [[float(row[term]) for term in list(expected["coef"])[1:]] for row in rows]
    labels = np.array([int(row[target]) for row in rows])
    found, _ = fit(x, labels)
    assert_allclose(found.coefficients.estimate.ravel(), [*expected["coef"].values()], rtol=1e-6)
    assert_allclose(found.coefficients.se.ravel(), [*expected["se"].values()], rtol=1e-6)
    chances = found.fitted.ravel()
    assert_allclose(-2 * np.log(np.abs(1 - labels - chances)).sum(), expected["deviance"])
    assert_allclose(((chances > 0.5) != labels).mean(), expected["train_error"])


@pytest.mark.parametrize(
    ("x", "labels"),
    [
        ([-2, -1, 1, 2], [0, 0, 1, 1]),
        ([-1, 0, 0, 1], [0, 0, 1, 1]),
        ([-3, -1, 0.3, 0.3, 0.3, 0.4, 7], [0, 0, 0, 1, 1, 1, 1]),
        ([[0, 0], [1, 0], [2, 0], [3, 0], [4, 0], [1, 1]], [0, 1, 0, 1, 1, 1]),
        ([0, 1, 2, 3, 8, 9], [0, 1, 0, 1, 2, 2]),
    ],
)
def test_separated_classes_predict_as_under_a_tiny_penalty_and_have_no_coefficients(x, labels):
    found, failures = fit(x, labels, max(labels) + 1, parameter="penalty", values=(0.0, 1e-8))
    assert not failures
    assert found.events["separated"].tolist() == [[True, False]]
    assert_allclose(found.fitted[:, :, 0], found.fitted[:, :, 1], atol=1e-4)
    for values in (found.coefficients.estimate, found.coefficients.se):
        assert np.isnan(values[:, :, 0]).all()
        assert np.isfinite(values[:, -1, 1]).all()


@pytest.mark.parametrize("overlap", [1e-1, 1e-4, 1e-7])
def test_a_steep_fit_is_not_called_separated(overlap):
    x = np.array([-2, -1, -overlap, overlap, 1, 2])
    labels = np.array([0, 0, 1, 0, 1, 1])
    found, _ = fit(x, labels)
    slope = brentq(lambda b: 2 * expit(-2 * b) + expit(-b) - overlap * expit(b * overlap), 0, 99)
    assert not found.events["separated"].any()
    assert_allclose(found.coefficients.estimate.ravel(), [0, slope], rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(("n", "slope", "levels"), [(15, 6, 0), (200, 40, 0), (25, 8, 8)])
def test_separation_is_reported_just_when_a_polynomial_can_follow_the_labels(n, slope, levels):
    """A separating polynomial has a root at each mixed x, and between runs of the two classes."""
    rng, degrees = np.random.default_rng(1), (1,) if levels else (1, 2, 4, 6)
    x = rng.integers(levels, size=(60, n)) / (levels - 1) if levels else rng.uniform(size=(60, n))
    y = 1.0 * (rng.uniform(size=x.shape) < expit(slope * (x - 0.5)))
    solver = Logistic(parameter="degree", values=degrees, classes=2).solver(x[..., None], [0] * 60)
    found = solver.fit(y[:, None], x[:, :0, None])
    changes = np.abs(np.diff(np.take_along_axis(y, np.lexsort([y, x]), axis=1))).sum(axis=1)
    expected = {(r, c) for r in range(60) for c, d in enumerate(degrees) if changes[r] <= d}
    assert expected
    assert set(map(tuple, np.argwhere(found.events["separated"]))) == expected
    assert np.isfinite(found.fitted).all()


def test_no_maximum_is_claimed_for_separated_classes_at_the_limit_of_precision():
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(size=(200, 200)))
    y = 1.0 * (rng.uniform(size=x.shape) < expit(40 * (x - 0.5)))
    separated = np.abs(np.diff(y)).sum(axis=1) <= 10
    x, y = x[separated, :, None], y[separated, None]
    solver = Logistic(degree=10, classes=2).solver(x, [0] * len(x))
    found = solver.fit(y, x)
    assert found.events["separated"].sum() == len(x) > 50
    assert (found.fitted[:, :, 0].round() == y).mean() > ((x.mT > 0.5) == y).mean()


def test_a_separated_fold_cuts_midway_between_its_classes():
    x, labels = np.array([0, 1, 2, 2.5, 4, 5, 6, 7]), [0, 0, 0, 1, 0, 1, 1, 1]
    solver = Logistic(classes=2).solver(x[None, :, None], [0])
    held = solver.held_out(indicators(labels, 2), folds(8, 8)).ravel()
    assert_allclose(held[[3, 4]], [0, 1], atol=1e-9)
    assert not solver.failures


@pytest.mark.parametrize(("n", "p"), [(30, 2), (20, 40)])
def test_a_separated_fit_tends_to_the_widest_margin(n, p):
    x, at = np.split(
        np.random.default_rng(0).normal(size=(n + 2000, p)) * np.linspace(1, 3, p), [n]
    )
    labels = (x[:, 0] + x[:, 1] > 0).astype(int)
    widest = SVC(kernel="linear", C=1e9).fit(x, labels).predict(at)
    assert (fit(x, labels, at=at)[0].predicted.ravel().round() == widest).mean() > 0.97


def test_repeated_and_constant_columns_change_nothing():
    x, labels = draw(80, 2, 2)
    plain, _ = fit(x, labels)
    padded, _ = fit(np.column_stack([x, np.full(80, 0.1), 3 * x[:, 0] + 1]), labels)
    assert_allclose(padded.fitted, plain.fitted, atol=1e-8)
    assert_allclose(padded.df, 3)
    se = padded.coefficients.se.ravel()
    assert_allclose(se[2], plain.coefficients.se.ravel()[2])
    assert np.isnan(se[[1, 3, 4]]).all()


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e6, 0), (1, 1e9), ([1e-4, 1e6], 0)])
def test_units_and_origin_do_not_matter(scale, shift, degree):
    x, labels = draw(150, 2, 3)
    moved, _ = fit(x * scale + shift, labels, 3, degree=degree)
    assert_allclose(
        moved.fitted, fit(x, labels, 3, degree=degree)[0].fitted, atol=1e-8 + shift / 1e14
    )


@pytest.mark.parametrize("absent", [0, 2, 3])
@pytest.mark.parametrize("penalty", [0.0, 1.0])
def test_a_class_absent_from_a_fold_has_no_chance_there(absent, penalty):
    x, labels = draw(90, 2, 3)
    labels += labels >= absent
    labels[:3] = absent
    solver = Logistic(classes=4, penalty=penalty).solver(x[None], [0])
    held = solver.held_out(indicators(labels, 4), folds(90, 3))[0, :, 0, :30]
    expected = scikit(x[30:], labels[30:], penalty).predict_proba(x[:30]).T
    assert_allclose(held, np.insert(expected, absent, 0, axis=0), atol=1e-8)


@pytest.mark.parametrize("label", [0, 1])
def test_a_sole_class_is_certain(label):
    found, failures = fit([1, 2, 3], [label] * 3)
    assert not failures
    assert (found.fitted == label).all()
    assert found.events["separated"].all()
    assert np.isnan(found.coefficients.estimate).all()


def test_a_column_that_a_fold_never_sees_gets_no_weight_there():
    x, labels = draw(60, 2, 2)
    rare = np.column_stack([x, np.arange(60) < 5])
    labels[:5] = [1, 1, 1, 1, 0]
    solver, y = Logistic(classes=2).solver(rare[None], [0]), indicators(labels, 2)
    expected = scikit(x[10:], labels[10:], 0).predict_proba(x[:10])[:, 1]
    assert_allclose(solver.held_out(y, folds(60, 6)).ravel()[:10], expected, atol=1e-8)


@pytest.mark.parametrize("K", [2, 3])
def test_the_estimand_recovers_the_coefficients_behind_true_probabilities(K):
    x = np.random.default_rng(0).normal(size=(1, 65536, 2))
    truth = np.array([[0, 0, 0], [0.5, 9, -1], [-1, 2, 3]])[:K]
    y = softmax(truth[:, :1] + truth[:, 1:] @ x.mT, axis=1)[:, (K == 2) :]
    method = Logistic(parameter="penalty", values=(1.0, 9.0), degree=2, classes=K).estimand()
    estimate = method.solver(x, [0]).fit(y, x[:, :0]).coefficients.estimate
    assert_allclose(estimate[0, 1 - K :, 0], truth[1:], atol=1e-8)


@pytest.mark.parametrize("seed", range(40))
def test_odd_data_gives_literal_refits(seed):
    rng = np.random.default_rng(seed)
    n, p, K = rng.choice([3, 6, 30]), rng.choice([1, 2, 8]), int(rng.choice([2, 4]))
    x = rng.normal(size=(1, n, p)).round(rng.choice([-1, 0, 8])) * rng.choice([1e-4, 1, 100])
    y = np.concatenate([indicators(rng.integers(K, size=n), K) for _ in range(2)])
    method = Logistic(parameter="penalty", values=(0.0, 0.1, 1e9), classes=K, degree=1 + seed % 2)
    solver, splits = method.solver(x, [0, 1]), replace(folds(n, 3), rows=np.tile(range(n), (2, 1)))
    full, held = solver.fit(y, x), solver.held_out(y, splits)
    failed = np.isnan(np.concatenate([full.predicted, held], axis=3)).any(axis=(1, 3))
    assert not solver.failures
    assert not failed.any()
    assert_allclose(held, Solver.held_out(solver, y, splits), atol=1e-8)


def test_limits():
    shape = Shape(n=50, p=3, rows=45, distinct=50)
    assert "needs classes" in Logistic().refusal(shape)
    assert "fewer predictors" in Logistic(classes=10).refusal(replace(shape, p=784))
    by_degree = Logistic(classes=2, parameter="degree")
    assert by_degree.unsupported(4, shape) is None
    assert "add a penalty" in by_degree.unsupported(5, shape)
    assert Logistic(classes=4, degree=2).size(None, shape) == 30
