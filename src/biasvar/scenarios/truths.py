"""Truths by name, by formula, or from the user's own function."""

import reprlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import StudyError, nearest
from biasvar.scenarios.formula import read_formula
from biasvar.scenarios.function import Function

# Friedman's circuit (1991): resistance and reactance, with each input's range mapped to [0, 1].
OMEGA = "(40*pi + 520*pi*x2)"
RESISTANCE, REACTANCE = "100*x1", f"({OMEGA}*x3 - 1/({OMEGA}*(1 + 10*x4)))"

# Each is meant for x on the unit cube.
FORMULAS = {
    "friedman1": "10*sin(pi*x1*x2) + 20*(x3 - 0.5)^2 + 10*x4 + 5*x5",
    "friedman2": f"hypot({RESISTANCE}, {REACTANCE})",
    "friedman3": f"arctan2({REACTANCE}, {RESISTANCE})",
    "doppler": "sqrt(x*(1 - x)) * sin(2.1*pi/(x + 0.05))",
    "runge": "1/(1 + 25*(2*x - 1)^2)",
    "franke": (
        "0.75*exp(-((9*x1 - 2)^2 + (9*x2 - 2)^2)/4) + 0.75*exp(-(9*x1 + 1)^2/49 - (9*x2 + 1)/10)"
        " + 0.5*exp(-((9*x1 - 7)^2 + (9*x2 - 3)^2)/4) - 0.2*exp(-(9*x1 - 4)^2 - (9*x2 - 7)^2)"
    ),
}
# Linear in any number of predictors: the direction of the slopes, which have length 1.
SLOPES = {
    "equal_slopes": lambda p: np.ones(p),
    "decaying_slopes": lambda p: 1 / np.arange(1, p + 1),
}
TRUTHS = (*FORMULAS, *SLOPES)


def read_truth(text: str, predictors: Sequence[str] = ()) -> tuple[Function, int]:
    """A built-in truth or a formula, and the number of predictors it needs."""
    name = "" if text in predictors else text.lower()
    if name in FORMULAS:
        function, p = read_formula(FORMULAS[name])
        return Function(name, function.call), p
    if name in SLOPES:
        return Function(name, lambda x: x @ _unit(SLOPES[name](x.shape[1]))), 1
    try:
        return read_formula(text, predictors)
    except StudyError as error:
        if name.isidentifier() and len(name) > 3:
            hint = nearest(name, [*TRUTHS, *predictors])
            raise StudyError(f"unknown truth {text!r}; {hint}") from error
        raise


def _unit(slopes: Floats) -> Floats:
    return slopes / np.linalg.norm(slopes)


def own_function(reference: str) -> Function:
    """The user's function of an (m, p) array, loaded when it is first called."""
    name = PurePath(reference).name

    def call(x: Floats) -> Floats:
        from biasvar import usercode

        returned = usercode.call(reference, x.copy(), given=f"x with p = {x.shape[1]}")
        with suppress(TypeError, ValueError):
            if returned is not None and not np.iscomplexobj(returned):
                return np.asarray(returned, dtype=float)
        shown = " ".join(reprlib.repr(returned).split())
        raise StudyError(f"{name} must return a real number for each row, but returned {shown}")

    return Function(name, call, reference)
