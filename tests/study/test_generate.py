"""Scenarios whose rows the user's own function draws."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from studies import assert_within_error, metric, simulate


def line(rng, n, p=2, slope=1.0):
    x = rng.normal(size=(n, p))
    f = slope * x[:, 0]
    return x, f + 0.5 * rng.normal(size=n), f


def blind(rng, n):
    return line(rng, n)[:2]


def two_gaussians(rng, n):
    y = rng.integers(2, size=n)
    x = rng.normal(size=n) + 2 * y - 1
    return x, np.array(["ill", "well"])[y], 1 / (1 + np.exp(-2 * x))


def responding(y, f=None):
    """A generator with this y and f, each a function of the rng and one uniform predictor."""

    def generate(rng, n):
        x = rng.random(n)
        return (x, y(rng, x)) if f is None else (x, y(rng, x), f(x))

    return generate


@pytest.fixture
def generated(study):
    return lambda generate, **keys: study({"truth": None, "generate": generate} | keys)


def test_it_gets_p_and_the_params_that_it_names(generated):
    cases = generated(line, p=[1, 3], params={"slope": 4, "spare": 0}).cases
    assert [case.scenario.p for case in cases] == [1, 3]
    rows = cases[1].scenario.draw(np.random.default_rng(0), 5)
    assert np.array_equal(rows.truth.mean[0], 4 * rows.x[:, 0])
    assert cases[0].scenario.references == ("test_generate.py:line",)


def test_a_data_frame_names_the_predictors(generated):
    def framed(rng, n):
        x, y = blind(rng, n)
        return pd.DataFrame(x, columns=["age", "dose"]), pd.Series(y)

    assert generated(framed).cases[0].scenario.names == ("age", "dose")


THIRDS = lambda x: np.full((len(x), 3), 1 / 3)  # noqa: E731


@pytest.mark.parametrize(
    ("y", "f", "task", "labels"),
    [
        (lambda rng, x: rng.random(len(x)) < x, None, None, (False, True)),
        (lambda rng, x: 1.0 * (rng.random(len(x)) < x), lambda x: x, None, (0, 1)),
        (lambda rng, x: rng.binomial(1, 1e-5 * x), lambda x: 1e-5 * x, None, (0, 1)),
        (lambda rng, x: rng.binomial(1, x), lambda x: np.c_[1 - x, x], None, (0, 1)),
        (lambda rng, x: rng.choice([-1, 1], len(x)), None, None, (-1, 1)),
        (lambda rng, x: rng.integers(3, size=len(x)), None, None, (0, 1, 2)),
        (lambda rng, x: rng.integers(1, 4, len(x)), THIRDS, None, (1, 2, 3)),
        (lambda rng, x: pd.Series(rng.choice([*"cab"], len(x))), THIRDS, None, ("a", "b", "c")),
        (lambda rng, x: rng.choice([2, 4, 8], len(x)), None, "classification", (2, 4, 8)),
        (lambda rng, x: rng.poisson(2 * x), None, None, ()),
        (lambda rng, x: rng.binomial(3, x), lambda x: 3 * x, None, ()),
        (lambda rng, x: rng.binomial(1, x), None, "regression", ()),
        (lambda rng, x: x + rng.lognormal(0, 2, len(x)), lambda x: x + np.e**2, None, ()),
        (lambda rng, x: x.astype("float32"), lambda x: x, None, ()),
    ],
)
def test_whether_y_is_a_class(generated, y, f, task, labels):
    assert generated(responding(y, f), task=task).cases[0].scenario.labels == labels


def test_with_f_the_decomposition_has_its_closed_form():
    n, p = 30, 2
    results = simulate({"generate": line, "n": n, "test": 500}, "linear", replicates=400)
    variance = 0.25 * (1 / n + (p / n + p) / (n - p - 2))
    assert_within_error(results, "noise", 0.25)
    assert_within_error(results, "variance", variance)
    assert_within_error(results, "test_mse", 0.25 + variance)
    assert abs(metric(results, "bias2")) < 4 * metric(results, "bias2", "mcse")


def test_without_f_there_is_error_and_variance_but_no_bias():
    n, p = 30, 2
    results = simulate({"generate": blind, "n": n, "test": 500}, "linear", replicates=400)
    variance = 0.25 * (1 / n + (p / n + p) / (n - p - 2))
    assert_within_error(results, "variance", variance)
    assert_within_error(results, "test_mse", 0.25 + variance)
    assert not {"bias2", "noise"} & set(results.summary.metric)


def test_classes_reach_the_bayes_error():
    results = simulate({"generate": two_gaussians, "n": 2000}, "linear", replicates=40)
    assert_within_error(results, "test_error", norm.cdf(-1))


def random_slopes(rng, n):
    x = rng.normal(size=(n, 5))
    return x, x @ rng.normal(size=5) + rng.normal(size=n)


@pytest.mark.parametrize(
    ("generate", "keys", "message"),
    [
        ("x1 + x2", {}, "generate: must name a function"),
        (line, {"n": None}, "n: is required"),
        (line, {"x": "normal"}, "x: cannot be given together with generate"),
        (line, {"snr": 1}, "snr: cannot be given together with generate"),
        (line, {"design": "fixed"}, "design: cannot be fixed"),
        (line, {"test": "training"}, "test: must be a count"),
        (line, {"test": {"x": "normal"}}, "test: must be a count"),
        (blind, {"p": 3}, "gave 2 predictors, but p is 3"),
        (lambda rng, n: rng.random(n), {}, "must return (x, y, f) or (x, y)"),
        (lambda rng, n: blind(rng, n // 2 * 2), {"n": 51}, "must give n = 51 rows of x"),
        (lambda rng, n: line(rng, n, 1 + n // 100), {}, "the same columns each time"),
        (lambda rng, n: (np.full(n, np.nan), np.ones(n)), {}, "x that are not finite"),
        (lambda rng, n: 1 / 0, {}, "raised ZeroDivisionError"),
        (lambda rng, n: blind(np.random.default_rng(), n), {}, "different rows from the same seed"),
        (lambda rng, n: blind(np.random.default_rng(1), n), {}, "same rows from different seeds"),
        (random_slopes, {}, "must give independent rows"),
        (lambda rng, n: [line(rng, n)[i] for i in (0, 1, 2)], {}, "f that is not the mean of y"),
        (responding(lambda rng, x: rng.binomial(1, x), lambda x: 1 - x), {}, "not the mean of y"),
        (responding(lambda rng, x: rng.binomial(1, x), np.log), {}, "f must be probabilities"),
    ],
)
def test_what_has_no_meaning_is_refused(generated, refusal, generate, keys, message):
    assert message in refusal(generated, generate, **keys)
