import math

import numpy as np
import pytest

from biasvar.tables.rounding import rounded, with_error


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [
        (1.23456, 0.0123, ("1.235", "0.012")),
        (1.23456, 0.047, ("1.23", "0.05")),
        (1.23456, 0.096, ("1.23", "0.10")),
        (12345.6, 432, ("12300", "400")),
        (-0.0004, 0.03, ("0.00", "0.03")),
        (3.3123e-9, 1.52e-9, ("3.3e-9", "1.5e-9")),
        (1.851e8, 4e6, ("1.85e8", "0.04e8")),
        (1.23456, 0, ("1.235", "0")),
        (1.23456, 2e-17, ("1.235", "0")),
        (1.23456, None, ("1.235", "")),
        (123456.0, None, ("123456", "")),
        (1.23456, math.nan, ("1.235", "?")),
        (math.nan, 1, ("", "")),
        (math.inf, math.nan, ("inf", "")),
    ],
)
def test_digits_follow_the_error(value, error, expected):
    assert rounded(value, error) == expected


def test_only_an_exact_value_stands_alone():
    assert [with_error(2.5, error) for error in (0, 0.5, math.nan)] == [
        "2.5",
        "2.5 ± 0.5",
        "2.50 ± ?",
    ]


def test_rounding_moves_nothing_by_more_than_a_sixth_of_the_error():
    rng = np.random.default_rng(0)
    for value in rng.normal(size=2000) * 10 ** rng.uniform(-30, 30, 2000):
        error = abs(value) * 10 ** rng.uniform(-8, 3)
        shown = np.array(rounded(value, error), float)
        assert np.abs(shown - [value, error]).max() <= error / 6 * 1.001
