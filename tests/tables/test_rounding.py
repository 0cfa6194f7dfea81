import math

import numpy as np
import pytest

from biasvar.tables.rounding import percents, rounded, spoken, with_error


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


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [
        (2.948873, 0.000024, "2.95"),
        (4.008, 0.019, "4.01 ± 0.02"),
        (0.1834, 0.0112, "0.183 ± 0.011"),
        (0.0121, 0.0024, "0.012 ± 0.002"),
        (999.96, 0.01, "1,000"),
        (123456.0, 2100, "123,000 ± 2,000"),
        (2.04e-9, 7e-10, "2.0e-9 ± 0.7e-9"),
        (-0.0004, 0.03, "0.00 ± 0.03"),
        (0.0, 0.02, "0.00 ± 0.02"),
        (0.0, 0.0, "0"),
        (0.09, 0.0, "0.09"),
        (100.0, 0.0, "100"),
    ],
)
def test_a_sentence_rounds_as_one_would_say_it(value, error, expected):
    assert with_error(value, error) == expected


def test_what_is_said_is_within_half_an_error_or_half_a_percent():
    rng = np.random.default_rng(1)
    for value in rng.normal(size=2000) * 10 ** rng.uniform(-30, 30, 2000):
        error = abs(value) * 10 ** rng.uniform(-8, 3)
        said = float(spoken(value, error).replace(",", ""))
        assert abs(said - value) <= max(error / 2, 0.005 * abs(value)) * 1.001


def test_only_all_is_a_hundred_percent():
    assert percents([0.031, 0.9996]) == "3.1% to 99.9%" and percents([1.0]) == "100%"


def test_a_value_is_not_lost_beside_a_larger_error():
    assert with_error(4.6e9, 5.9e10) == "0.5e10 ± 5.9e10"
    assert with_error(4.6e6, 5.9e10) == "0 ± 6e10"
