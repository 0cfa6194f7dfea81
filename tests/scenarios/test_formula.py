import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biasvar.errors import StudyError
from biasvar.scenarios.formula import FUNCTIONS, read_formula

X = np.random.default_rng(0).uniform(0.1, 0.9, (40, 3))
x1, x2, x3 = X.T


@pytest.mark.parametrize(
    ("text", "expected", "p"),
    [
        (
            "10*sin(pi*x1*x2) + 20*(x3 - 0.5)^2",
            10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2,
            3,
        ),
        ("-x^2 + 2^3^2", 512 - x1**2, 1),
        ("1 + x**-1", 1 + 1 / x1, 1),
        ("exp(-8*r2)", np.exp(-8 * (X**2).sum(axis=1)), 0),
        ("2", 2, 0),
        ("1e-3*x2 + .5 + 007", 0.001 * x2 + 7.5, 2),
        ("(x > 0.5) + (x2 > 0.5)", 1.0 * (x1 > 0.5) + (x2 > 0.5), 2),
        ("-(x > 0.5) - (x < 0.2)", -1.0 * (x1 > 0.5) - (x1 < 0.2), 1),
        ("0.3 < x <= 0.6", (x1 > 0.3) & (x1 <= 0.6), 1),
        ("x > 0.3 & x2 < 0.6", (x1 > 0.3) & (x2 < 0.6), 2),
        ("not x > 0.3 or x2 < 0.2", (x1 <= 0.3) | (x2 < 0.2), 2),
        ("where(x < 0.5, 0, sqrt(x - 0.5))", np.sqrt(np.maximum(x1 - 0.5, 0)), 1),
        ("max(x1, x2, x3) - minimum(x1, 0.5)", X.max(axis=1) - np.minimum(x1, 0.5), 3),
        ("sigmoid(4*x - 2)", 1 / (1 + np.exp(2 - 4 * x1)), 1),
        ("np.SIN(2×π×X) − x²", np.sin(2 * np.pi * x1) - x1**2, 1),
        ("x % 0.25\n + ln(e)", x1 % 0.25 + 1, 1),
    ],
)
def test_values_match_numpy(text, expected, p):
    function, needed = read_formula(text)
    np.testing.assert_allclose(function(X), np.broadcast_to(expected, 40), rtol=1e-13)
    assert needed == p


def test_content_is_the_same_however_it_is_typed():
    spellings = ["2*sin(x)^2", " 2.0 * np.Sin( X1 ) ** 2e0 ", "2*sin(age)²"]
    assert {read_formula(text, ["age"])[0].content for text in spellings} == {"2*sin(x1)^2"}


def test_a_predictors_name_wins_over_other_meanings():
    function, p = read_formula("x1 + 10*e + 100*exp * exp(0)", ["e", "x1", "exp"])
    np.testing.assert_allclose(function(X), x2 + 10 * x1 + 100 * x3)
    assert p == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("~(x > 0.5) * 2", 2.0 * (x1 <= 0.5)),
        ("x // 0.25", np.floor(4 * x1)),
        ("r2/p", (X**2).mean(axis=1)),
        ("np.logical_and(x ≥ 0.2, x2 ≤ 0.5)", (x1 >= 0.2) & (x2 <= 0.5)),
        ("1 – np.fabs(x)", 1 - abs(x1)),
    ],
)
def test_numpy_and_typeset_spellings(text, expected):
    np.testing.assert_allclose(read_formula(text)[0](X), expected)


def test_a_tower_of_powers_overflows_at_once():
    assert np.isinf(read_formula("9^9^9^9")[0](X)).all()


def test_a_sum_of_a_thousand_terms():
    function, p = read_formula("+".join(f"x{j}" for j in range(1, 1001)))
    assert (p, function(np.ones((1, 1000)))[0]) == (1000, 1000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os')", "unknown function"),
        ("x.__class__", "'.' has no meaning"),
        ("lambda: 1", "unknown name"),
        ("x[0]", "x1, x2"),
        ("y = x", "right-hand side"),
        ("1 if x > 0 else 2", "write where"),
        ("sine(x)", "did you mean 'sin"),
        ("sin", "is a function"),
        ("sin(x, 1)", "takes 1 argument, but was given 2"),
        ("max(x)", "two or more"),
        ("sin(*x)", "incomplete"),
        ("2x", "operator is missing"),
        ("x(2)", "operator is missing"),
        ("0,5*x", "write 0.5"),
        ("x +", "incomplete"),
        ("(x", "brackets"),
        ("x0", "numbered from x1"),
        ("1e999", "too large"),
        (" ", "empty"),
        pytest.param("(" * 51 + "x" + ")" * 51, "50 deep", id="nested"),
        pytest.param("-" * 9000 + "x", "too many operations", id="chained"),
        pytest.param("x+" * 5000 + "x", "10,000 characters", id="long"),
    ],
)
def test_anything_but_mathematics_is_refused(text, cause):
    with pytest.raises(StudyError, match=cause):
        read_formula(text)


def _pair(text, value):
    return st.just((text, np.broadcast_to(value, 40)))


def _combine(parts):
    signs = {"+": np.add, "-": np.subtract, "*": np.multiply, "<": np.less}
    binary = st.builds(
        lambda a, s, b: (f"({a[0]}){s}({b[0]})", signs[s](a[1], b[1]) * 1.0),
        parts,
        st.sampled_from(list(signs)),
        parts,
    )
    return binary | parts.map(lambda a: (f"tanh({a[0]})", np.tanh(a[1])))


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.recursive(_pair("x", x1) | _pair("x3", x3) | _pair("2.5", 2.5), _combine, max_leaves=12))
def test_random_formulas_and_their_canonical_text_give_the_right_values(case):
    text, expected = case
    function = read_formula(text)[0]
    np.testing.assert_allclose(function(X), expected, atol=1e-12)
    assert read_formula(function.content)[0].content == function.content


PIECES = ["x", "x2", "r2", "1", "0", "9e99", "pi", "(", "(", ")", ")", ",", " ", "not ", " and "]
PIECES += [*"+-*/^%<>=&|.[]'_@~:", "==", "**", "sin(", "where(", "max(", "if ", "None", "é", "\0"]


@settings(derandomize=True, deadline=None, database=None, max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=12))
def test_any_text_gives_numbers_or_one_line(text):
    try:
        function, p = read_formula(text)
    except StudyError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert function(np.ones((4, max(p, 1)))).shape == (4,)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_takes_constants_and_columns(name):
    count = FUNCTIONS[name][1] or 2
    column, constant = (read_formula(f"{name}({','.join([a] * count)})")[0] for a in ("x", "0.5"))
    half = np.full((3, 1), 0.5)
    np.testing.assert_allclose(column(half), constant(half))
