"""Each caution is given where it is due, and not on ordinary tables."""

import numpy as np
import pandas as pd
import pytest

from biasvar.study import read_study

N = 200
RNG = np.random.default_rng(0)
A, B, C, NOISE = RNG.normal(size=(4, N))
COUNTS = RNG.poisson(3, N)


def cautions(columns, **keys):
    data = {"table": pd.DataFrame(columns), "target": "y"} | keys
    return " ".join(read_study({"data": data, "models": {"line": "linear"}}).cautions)


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"y": A + 2 * B}, "a and b together give the target away"),
        ({"y": A + 2 * B, "c": np.where(NOISE > 1, np.nan, C)}, "a and b together give"),
        ({"y": np.exp(A + B), "a": np.exp(A), "b": np.exp(B)}, "a and b together give"),
        ({"y": np.exp(A)}, "a gives the target away"),
        ({"y": NOISE, "c": (1.1 * NOISE).round(1)}, "c gives the target away"),
        ({"y": A > 0.3}, "a gives"),
        ({"y": np.array(list("lmh"))[np.digitize(A, [-1, 1])]}, "a gives"),
        ({"y": NOISE > 0, "paid": np.where(NOISE > 0, C, np.nan)}, "paid gives"),
        ({"y": NOISE > 0, "why": np.where(NOISE > 0, np.where(C > 0, "a", "c"), "b")}, "why gives"),
    ],
)
def test_predictors_that_give_the_target_away(columns, said):
    assert cautions({"a": A, "b": B, "c": C} | columns).startswith(said)


@pytest.mark.parametrize(
    ("values", "code"),
    [(A, -200), (A, 999), (COUNTS, 99), (A + 50, 0), (np.exp(A), -1), (A, -99.9)],
)
def test_a_code_is_named_until_it_is_declared(values, code):
    columns = {"x": np.where(np.arange(N) % 50 == 7, code, values), "y": NOISE}
    assert f"The value {code} in x (4 rows)" in cautions(columns)
    assert cautions(columns, missing=[code]) == ""


@pytest.mark.parametrize("name", ["x", "y"])
def test_a_far_value_is_named(name):
    columns = {"x": A, "y": NOISE} | {name: np.where(np.arange(N) == 7, 5012.5, B)}
    assert cautions(columns).startswith(f"5012.5 in {name} lies so far from the rest")
    assert cautions(columns, missing=[5012.5]).count("so far") == 0


def test_a_test_file_that_is_not_new():
    rows = pd.DataFrame({"x": A, "y": NOISE, "date": pd.date_range("2020-01-01", periods=N)})
    assert "its error" not in cautions(rows[:150], test=rows[150:])
    assert "In 50 rows of the test table, date is before" in cautions(rows[50:], test=rows[:50])
    assert "10 of the 60 rows of the test table are also" in cautions(rows[:150], test=rows[140:])
    coarse = pd.DataFrame({"x": COUNTS, "z": A.round(), "y": NOISE.round()})
    assert cautions(coarse[:150], test=coarse[150:]) == ""


def test_neighbours_that_are_alike():
    walk = {"t": np.arange(N) + 50, "x": A, "y": A + NOISE.cumsum()}
    assert "Neighbouring rows are alike" in cautions(walk)
    assert "Neighbouring" not in cautions(walk, time="t")
    clusters = {"ward": np.arange(N) // 5, "x": A, "y": 2 * B[np.arange(N) // 5] + NOISE}
    assert "Neighbouring" in cautions(clusters, features="x")
    assert "Neighbouring" not in cautions(clusters, group="ward")


@pytest.mark.parametrize(
    "columns",
    [
        {"x": A, "y": A + 0.01 * NOISE},
        {"x": np.sort(A), "y": np.sin(3 * np.sort(A)) + 0.1 * NOISE},
        {"x": A, "y": np.sort(NOISE)},
        {"x": A, "y": np.repeat(list("baCd"), N // 4)},
        {"x": COUNTS - 1, "y": NOISE},
        {"x": np.maximum(A, 0), "z": np.minimum(COUNTS, 4) * 25, "y": NOISE},
        {"x": np.where(A > 0, 0, COUNTS + 4), "y": NOISE},
        {"x": np.exp(3 * A).round(), "y": A + NOISE > 0},
    ],
)
def test_no_false_alarm(columns):
    assert cautions(columns) == ""


def test_random_tables_raise_none():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        n, p = rng.choice([12, 40, 300]), rng.choice([1, 4, 30])
        x = rng.standard_t(3, (n, p)).round(rng.choice([1, 4]))
        y = x[:, 0] + rng.normal(size=n)
        assert (
            cautions({f"x{j}": x[:, j] for j in range(p)} | {"y": y > 0 if seed % 2 else y}) == ""
        )
