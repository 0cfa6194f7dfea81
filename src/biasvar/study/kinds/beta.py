"""A `beta` scenario: the linear truth xᵀβ, or under bernoulli noise those log odds."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from biasvar.arrays import Floats
from biasvar.errors import Fault, at, brief
from biasvar.scenarios.formula import read_constant, read_series
from biasvar.scenarios.function import Function
from biasvar.scenarios.responses import HUGE
from biasvar.scenarios.truths import linear, probability_from
from biasvar.seeds import digest
from biasvar.study.forms import Either, Many, Named, is_number, text
from biasvar.study.kinds.base import Cell
from biasvar.study.kinds.context import Context
from biasvar.study.kinds.truth import NoisyScenario, predictor_count

INDEX = re.compile(r"\bj\b", re.IGNORECASE)


def _term(value: Any) -> Any:
    if not (is_number(value) or isinstance(value, str)):
        raise Fault(f"must be a finite number or a formula, but is {brief(value)}")
    return value


Term = Annotated[Any, BeforeValidator(_term, json_schema_input_type=float | str)]
Slopes = Either[Term | Many[Term]]


class BetaScenario(NoisyScenario):
    """Simulated data with a linear truth. A list of values makes an axis, except under beta."""

    beta: Either[Term | Many[Slopes] | Named[Slopes]]
    """A formula in j = 1…p, or a list of slopes, padded with zeros; or labels for several."""

    def truths(self) -> list[tuple[str, Any]]:
        """A list is one vector, unless it holds lists or formulas in j."""
        if isinstance(self.beta, dict):
            return list(self.beta.items())
        several = isinstance(self.beta, list) and any(
            isinstance(item, list) or INDEX.search(str(item)) for item in self.beta
        )
        return [(_label(given), given) for given in (self.beta if several else [self.beta])]

    def function(self, cell: Cell, context: Context, least: dict[str, int]) -> tuple[Function, int]:
        label, given = cell["truth"]
        if isinstance(given, str) and isinstance(context.params.get(given), list):
            given = context.params[given]
        listed = len(given) if isinstance(given, list) else 0
        if not (listed or cell["p"] or cell["x"].names):
            raise Fault("is required, since beta is a formula", "p")
        p = predictor_count(cell, {"beta": listed} | least)
        with at(*(["beta", label] if isinstance(self.beta, dict) else ["beta"])):
            content, beta = _slopes(given, p, {"n": cell["n"], "p": p, **context.params})
        f = linear(f"beta={content}", lambda p: beta)
        return probability_from(f) if cell["noise"] == "bernoulli" else f, p

    def in_words(self, cell: Cell) -> str:
        _, given = cell["truth"]
        left = "log odds" if cell["noise"] == "bernoulli" else "f(x)"
        if isinstance(given, list):
            return f"{left} = xᵀβ, where β is {text(given)}, then zeros"
        return f"{left} = xᵀβ, where βⱼ is {text(given)}"


def _label(given: Any) -> str:
    label = text(given)
    if isinstance(given, list) and len(label) > 40:
        return f"{len(given)} slopes #{digest(given)[:4]}"
    return label


def _slopes(given: Any, p: int, values: dict[str, Any]) -> tuple[str, Floats]:
    """What names β in seeds, and β."""
    if isinstance(given, list):
        slopes = [read_constant(v, values) if isinstance(v, str) else _term(v) for v in given]
        beta = np.pad(np.array(slopes, dtype=float), (0, p - len(slopes)))
        content = str(np.trim_zeros(beta, "b").tolist())
    else:
        formula = read_series(text(given), ["j"], values)
        content, beta = formula.content, np.array(formula(np.arange(1.0, p + 1)[:, None]))
    invalid = np.flatnonzero(~(np.abs(beta) <= HUGE))
    if invalid.size:
        raise Fault(f"is {beta[invalid[0]]:g} at j = {invalid[0] + 1}, but must be finite")
    beta.flags.writeable = False  # users' metrics are shown it
    return content, beta
