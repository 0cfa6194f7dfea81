import pytest

from biasvar.figures.view import distinguished
from biasvar.figures.words import number, plain


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (-0.0, "0"), (5.5912, "5.59"), (-2, "−2"), (10000, "10,000"), (999.9, "1,000"),
     (1e-5, "10⁻⁵"), (2.5e7, "2.5×10⁷")],
)  # fmt: skip
def test_numbers_are_short(value, text):
    assert number(value) == text


def test_long_names_keep_both_ends_within_their_lines():
    lines = plain("first " + "and so on " * 50 + "last", 20).split("\n")
    assert len(lines) == 2
    assert max(map(len, lines)) <= 20
    assert lines[0].startswith("first")
    assert lines[1].endswith("last")


def test_control_characters_become_spaces():
    assert plain("a\x00b\tc") == "a b c"


def test_a_scenario_is_named_by_what_does_not_follow_from_its_truth():
    settings = [{"truth": t, "n": n, "p": p} for t, n in (("a", 10), ("b", 99)) for p in (1, 2)]
    assert distinguished(settings) == ["a, p = 1", "a, p = 2", "b, p = 1", "b, p = 2"]
