"""Formulas in the predictors, read as mathematics and never run as Python.

The text is cut into numbers, operators and known names; Python's parser supplies only the order of
operations. The result is a list of steps on a stack of floats, so no power can grow without bound
and a long sum needs no recursion.
"""

import ast
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import StudyError, brief, nearest, some
from biasvar.scenarios.function import Function

LONGEST = 10_000  # characters
DEEPEST = 50  # brackets inside brackets

UNARY = (
    "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh sinc "
    "exp expm1 log log2 log10 log1p sqrt cbrt square abs sign floor ceil round "
    "exp2 trunc reciprocal deg2rad rad2deg logical_not"
)
BINARY = "arctan2 hypot power mod heaviside logaddexp logical_and logical_or logical_xor"
# What each function does, and how many arguments it takes: None for two or more.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    **{name: (getattr(np, name), 1) for name in UNARY.split()},
    **{name: (getattr(np, name), 2) for name in BINARY.split()},
    "sigmoid": (lambda z: np.exp(-np.logaddexp(0, -z)), 1),
    "where": (np.where, 3),
    "clip": (np.clip, 3),
    "min": (lambda *values: reduce(np.minimum, values), None),
    "max": (lambda *values: reduce(np.maximum, values), None),
}
CONSTANTS = {"pi": np.pi, "e": np.e}
OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.power, ast.Mod: np.mod, ast.USub: np.negative, ast.UAdd: np.positive},
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    **{ast.Eq: np.equal, ast.NotEq: np.not_equal},
    **{ast.FloorDiv: np.floor_divide, ast.Invert: np.logical_not},
    **{ast.And: np.logical_and, ast.Or: np.logical_or, ast.Not: np.logical_not},
}
SYNONYMS = {
    **{"**": "^", "&": "and", "|": "or", "x": "x1", "ln": "log", "pow": "power"},
    **{"asin": "arcsin", "acos": "arccos", "atan": "arctan", "atan2": "arctan2"},
    **{"minimum": "min", "maximum": "max", "expit": "sigmoid", "ifelse": "where"},
    **{"absolute": "abs", "fabs": "abs", "rint": "round"},
}
TYPESET = str.maketrans("−–×·÷", "--**/")
TYPESET_WORDS = str.maketrans({"≤": "<=", "≥": ">=", "π": "pi", "²": "^2", "³": "^3"})
TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?:(?:np|numpy|math)\.)?(?P<name>[^\W\d]\w*)(?P<called>(?=\s*\())?"
    r"|(?P<sign>\*\*|//|[<>=!]=|[-+*/^%<>(),&|~])"
    r"|\S"
)
PREDICTOR = re.compile(r"x([1-9][0-9]{0,8})")
WORDS = ("and", "or", "not")
ADVICE = {
    "[": "the predictors are x1, x2, …",
    "x0": "predictors are numbered from x1",
    "if": "write where(test, a, b)",
    ":": "name your own function as file.py:function",
}

# A step is an operation and how many values it takes from the stack; with none, it takes x.
Step = tuple[Callable[..., Any], int]


@dataclass(frozen=True)
class Formula:
    steps: tuple[Step, ...]

    def __call__(self, x: Floats) -> Floats:
        stack: list[Floats] = []
        for operation, count in self.steps:
            arguments = [stack.pop() for _ in range(count)][::-1] or [x]
            stack.append(np.asarray(operation(*arguments), dtype=float))
        return stack[0]

    @property
    def linear(self) -> bool:
        """Whether it is written as a constant plus multiples of the predictors."""
        degrees: list[float] = []
        for operation, count in self.steps:
            operands = [degrees.pop() for _ in range(count)][::-1]
            degrees.append(_degree(operation, operands))
        return degrees[0] <= 1

    def slopes(self, p: int) -> Floats:
        """Of a linear formula: how far it moves from the origin to each unit vector."""
        used = sorted({step.args[0] for step, _ in self.steps if isinstance(step, partial)})
        x = np.zeros((1 + len(used), p))
        x[np.arange(1, len(x)), used] = 1
        values, slopes = np.broadcast_to(self(x), len(x)), np.zeros(p)
        slopes[used] = values[1:] - values[0]
        return slopes


def _column(j: int, x: Floats) -> Floats:
    return x[:, j]


def _squared_length(x: Floats) -> Floats:
    return np.einsum("ij,ij->i", x, x)


def _degree(operation: Callable[..., Any], operands: list[float]) -> float:
    """Its degree as a polynomial in the predictors, from its operands'; inf if it may be none."""
    if isinstance(operation, partial):
        return 1
    if operation in (np.add, np.subtract, np.negative, np.positive):
        return max(operands)
    if operation is np.multiply or (operation is np.divide and operands[1] == 0):
        return sum(operands)
    return math.inf if any(operands) or operation is _squared_length else 0


def read_formula(
    text: str, predictors: Sequence[str] = (), params: Mapping[str, Any] | None = None
) -> tuple[Function, int]:
    """The function that `text` describes, and the number of predictors it needs.

    The values of `params` take the place of their names, so s*x at s = 2 is the function 2*x.
    """
    tokens = _tokens(
        text, predictors, params or {}, hints=[*(predictors or ["x", "x1", "x2"]), "r2", "p"]
    )
    p = max((int(found[1]) for found in map(PREDICTOR.fullmatch, tokens) if found), default=0)
    return _function(tokens), p


def read_constant(text: str, params: Mapping[str, Any] | None = None) -> float:
    """The value of a formula that has no predictors, such as 2*pi."""
    return read_series(text, (), params or {})(np.zeros((1, 1))).item()


def rounded_down(number: float) -> int:
    """A formula's value where a whole number is wanted. In floats, 0.29 × 100 is just under 29."""
    return int(np.floor(number + 1e-9 * max(abs(number), 1)))


def read_series(text: str, index: Sequence[str], params: Mapping[str, Any]) -> Function:
    """A formula in `params`, and in an index such as j where it would have the predictors."""
    known = [*index, *params]
    for match in TOKEN.finditer(text):
        name = match["name"] or ""
        of_x = name.lower() in ("x", "r2", "p") or PREDICTOR.fullmatch(name.lower())
        if of_x and _spelling(name, known) is None:
            raise StudyError(f"{name} has no value here; use {some([*known, 'numbers'], 12)}")
    return _function(_tokens(text, index, params, hints=list(index)))


def _tokens(
    text: str, predictors: Sequence[str], params: Mapping[str, Any], hints: list[str]
) -> list[str]:
    if len(text) > LONGEST:
        raise StudyError(f"a formula has at most {LONGEST:,} characters; use file.py:function")
    if re.search(r"(?<![<>=!])=(?!=)", text):
        raise StudyError("write only the right-hand side of a formula, and == to compare")
    tokens = []
    for match in TOKEN.finditer(text.translate(TYPESET).translate(TYPESET_WORDS)):
        if not match["name"]:
            tokens.append(_number_or_sign(match))
            continue
        called = match["called"] is not None
        own = None if called else _spelling(match["name"], [*predictors, *params])
        if own in predictors:
            tokens.append(f"x{1 + predictors.index(own)}")
        elif own is not None:
            tokens += _value_of(own, params[own])
        else:
            tokens.append(_name(match["name"], called, [*hints, *params]))
    return tokens


def _function(tokens: list[str]) -> Function:
    formula = Formula(tuple(_steps(_parse(tokens)))[::-1])
    content = "".join(f" {token} " if token in WORDS else token for token in tokens).strip()
    return Function(content, formula, slopes=formula.slopes if formula.linear else None)


def _spelling(written: str, names: Sequence[str]) -> str | None:
    """The user's own name that is meant: as it is written, or else in any letter case."""
    alike = [name for name in names if name.lower() == written.lower()]
    return written if written in alike else next(iter(alike), None)


def _value_of(name: str, value: Any) -> list[str]:
    if not isinstance(value, int | float):
        raise StudyError(f"{name} is {brief(value)}, but a formula needs a number")
    size = repr(abs(float(value))).removesuffix(".0")
    return ["(", "-", size, ")"] if value < 0 else [size]


def _number_or_sign(match: re.Match[str]) -> str:
    """Its one spelling."""
    if match["number"]:
        if not np.isfinite(value := float(match["number"])):
            raise StudyError(f"{match['number'][:20]} is too large a number")
        return repr(value).removesuffix(".0")
    if match["sign"]:
        return SYNONYMS.get(match["sign"], match["sign"])
    advice = ADVICE.get(match[0], "use numbers, predictors, + - * / ^ and functions")
    raise StudyError(f"{match[0]!r} has no meaning in a formula; {advice}")


def _name(written: str, called: bool, hints: list[str]) -> str:
    name = SYNONYMS.get(written.lower(), written.lower())
    if name in FUNCTIONS and not called:
        raise StudyError(f"{written} is a function; write {written}(…)")
    if name in (*FUNCTIONS, *CONSTANTS, *WORDS, "r2", "p") or PREDICTOR.fullmatch(name):
        return name
    if called:
        raise StudyError(f"unknown function {written!r}; {nearest(name, FUNCTIONS)}")
    known = [*hints, *CONSTANTS]
    raise StudyError(f"unknown name {written!r}; {ADVICE.get(name) or nearest(name, known)}")


def _parse(tokens: list[str]) -> ast.expr:
    depths = list(accumulate((token == "(") - (token == ")") for token in tokens))
    if not tokens:
        raise StudyError("the formula is empty")
    if depths[-1] or min(depths) < 0:
        raise StudyError("brackets do not match; inside [ ] or { }, quote a formula with commas")
    if max(depths) > DEEPEST:
        raise StudyError(f"brackets nest at most {DEEPEST} deep; use file.py:function")
    for left, right in pairwise(tokens):
        ends = left == ")" or (left[0].isalnum() and left not in (*FUNCTIONS, *WORDS))
        if ends and (right == "(" or (right[0].isalnum() and right not in WORDS)):
            raise StudyError(
                f"an operator is missing between {left} and {right}; write * for times"
            )
    try:
        return ast.parse(" ".join(tokens).replace("^", "**"), mode="eval").body
    except SyntaxError as error:
        raise StudyError("the formula is incomplete: an operator lacks a value") from error
    except (RecursionError, MemoryError) as error:
        raise StudyError("the formula chains too many operations; use file.py:function") from error


def _steps(tree: ast.expr) -> Iterator[Step]:
    """The steps, last first."""
    waiting = [tree]
    while waiting:
        operation, operands = _operation(waiting.pop())
        yield operation, len(operands)
        waiting += operands


def _operation(node: ast.expr) -> tuple[Callable[..., Any], list[ast.expr]]:
    match node:
        case ast.Constant(value=int() | float() as value):
            return lambda x: float(value), []
        case ast.Name(id="r2"):
            return _squared_length, []
        case ast.Name(id="p"):
            return lambda x: x.shape[1], []
        case ast.Name(id=name) if name in CONSTANTS:
            return lambda x: CONSTANTS[name], []
        case ast.Name(id=name):
            return partial(_column, int(name[1:]) - 1), []
        case ast.UnaryOp(op=sign, operand=operand):
            return OPERATORS[type(sign)], [operand]
        case ast.BinOp(left=left, op=operator, right=right):
            return OPERATORS[type(operator)], [left, right]
        case ast.BoolOp(op=word, values=values):
            return lambda *v: reduce(OPERATORS[type(word)], v), values
        case ast.Compare(left=left, ops=signs, comparators=others):
            return _chain([OPERATORS[type(sign)] for sign in signs]), [left, *others]
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            function, count = FUNCTIONS[name]
            if len(arguments) != (count or max(len(arguments), 2)):
                wanted = "1 argument" if count == 1 else f"{count or 'two or more'} arguments"
                raise StudyError(f"{name} takes {wanted}, but was given {len(arguments)}")
            return function, arguments
        case ast.Tuple(elts=[_, *_]):
            raise StudyError("a comma belongs between a function's arguments; write 0.5, not 0,5")
    raise StudyError("the formula is incomplete: a value is missing")


def _chain(tests: list[Callable[..., Any]]) -> Callable[..., Any]:
    """a < b < c holds where each link does."""
    return lambda *values: reduce(
        np.logical_and, (test(*pair) for test, pair in zip(tests, pairwise(values), strict=True))
    )
