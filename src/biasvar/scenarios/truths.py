"""Truths by name, by formula, by their slopes or from the user's code, and their variance."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import StudyError, nearest
from biasvar.scenarios.formula import read_formula
from biasvar.scenarios.function import Function, OwnCode
from biasvar.scenarios.inputs import Inputs, Rows
from biasvar.scenarios.responses import HUGE
from biasvar.seeds import stream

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


def read_truth(
    text: str, predictors: Sequence[str] = (), params: Mapping[str, Any] | None = None
) -> tuple[Function, int]:
    """A built-in truth or a formula, and the number of predictors it needs."""
    name = "" if text in predictors else text.lower()
    if name in FORMULAS:
        function, p = read_formula(FORMULAS[name])
        return Function(name, function.call), p
    if name in SLOPES:
        return linear(name, lambda p: _unit(SLOPES[name](p))), 1
    try:
        return read_formula(text, predictors, params)
    except StudyError as error:
        if name.isidentifier() and len(name) > 3 and text not in (params or {}):
            hint = nearest(name, [*TRUTHS, *predictors])
            raise StudyError(f"unknown truth {text!r}; {hint}") from error
        raise


def _unit(slopes: Floats) -> Floats:
    return slopes / np.linalg.norm(slopes)


def linear(content: str, slopes: Callable[[int], Floats]) -> Function:
    """xᵀβ, where `slopes` gives β for any p."""
    return Function(content, lambda x: x @ slopes(x.shape[1]), slopes=slopes)


def probability_from(log_odds: Function) -> Function:
    """It keeps the slopes of the log odds, which are what a logistic fit estimates."""

    def call(x: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -log_odds(x)))

    return Function(f"sigmoid({log_odds.content})", call, slopes=log_odds.slopes)


def own_function(reference: str, params: Mapping[str, Any] | None = None) -> Function:
    """The user's function of an (m, p) array, and of those `params` that it names."""
    code = OwnCode.offered(reference, params or {}, after=1)
    name = code.content

    def call(x: Floats) -> Floats:
        returned = code(x.copy(), given=f"x with p = {x.shape[1]}")
        with suppress(TypeError, ValueError):
            if returned is not None and not np.iscomplexobj(returned):
                return np.asarray(returned, dtype=float)
        shown = " ".join(reprlib.repr(returned).split())
        raise StudyError(f"{name} must return a real number for each row, but returned {shown}")

    return Function(name, call, reference)


@dataclass(frozen=True, eq=False)
class Signal:
    """f(X), whose variance sets the noise level under `snr`. It is worked out on first use."""

    f: Function
    inputs: Inputs

    def noise_sd(self, snr: float) -> Function:
        return Function(f"snr={snr!r}", lambda x: np.sqrt(self.variance / snr))

    @cached_property
    def variance(self) -> float:
        """Exact for a linear truth on a built-in distribution, and for a file's rows."""
        variance = None
        if self.f.slopes:
            variance = self.inputs.variance_along(self.f.slopes(self.inputs.p))
        if variance is None:
            values = self._values()
            variance = float(values.var()) if np.ptp(values) else 0.0
        if not variance:
            raise StudyError("the truth does not vary, so there is no signal; give noise_sd")
        return variance

    def _values(self) -> Floats:
        """At 2¹⁷ evenly spread points. Wide ones are fewer, and come in sets, to bound the cost."""
        p = self.inputs.p
        size = min(2**17, 2**22 >> (p - 1).bit_length())
        sets = (
            self.inputs.cover(stream(self.inputs.content, number, "signal"), size)
            for number in range(max(1, 2**13 // size))
        )
        rows = [self.inputs.rows] if isinstance(self.inputs, Rows) else sets
        return np.concatenate([self.f.within(x, -HUGE, HUGE, "finite, as a truth") for x in rows])
