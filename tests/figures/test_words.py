import pytest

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
