import numpy as np
import pytest
from sklearn import datasets

from biasvar.errors import StudyError
from biasvar.scenarios.truths import own_function, read_truth

LOW, HIGH = np.array([0, 40 * np.pi, 0, 1]), np.array([100, 560 * np.pi, 1, 11])


@pytest.mark.parametrize("number", [1, 2, 3])
def test_friedman_matches_scikit_learn(number):
    x, y = getattr(datasets, f"make_friedman{number}")(200, random_state=0)
    function, p = read_truth(f"Friedman{number}")
    np.testing.assert_allclose(function(x if number == 1 else (x - LOW) / (HIGH - LOW)), y, 1e-10)
    assert p == (5 if number == 1 else 4)


@pytest.mark.parametrize(
    ("name", "x", "value"),
    [
        ("runge", [1], 1 / 26),
        ("doppler", [0.55], -np.sqrt(0.55 * 0.45)),
        ("franke", [0, 0], 0.7664205913),
        ("equal_slopes", [1, 1, 1, 1], 2),
        ("decaying_slopes", [0, 1], 1 / np.sqrt(5)),
    ],
)
def test_known_values(name, x, value):
    assert read_truth(name)[0](np.array([x], float))[0] == pytest.approx(value)


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(StudyError, match="did you mean 'doppler'"):
        read_truth("dopler")


def test_own_function_cannot_alter_x(tmp_path):
    (tmp_path / "f.py").write_text("def f(x):\n    x *= 2\n    return x[:, 0]\n")
    function, x = own_function(f"{tmp_path}/f.py:f"), np.ones((2, 1))
    assert (function(x).tolist(), x.tolist(), function.content) == ([2, 2], [[1], [1]], "f.py:f")
