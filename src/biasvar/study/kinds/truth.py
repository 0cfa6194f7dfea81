"""A `truth` scenario: predictors from a distribution, a true function of them, and noise."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from annotated_types import Interval
from pydantic import WithJsonSchema, field_validator, model_validator

from biasvar.errors import Fault, at, lowered
from biasvar.scenarios.formula import read_formula
from biasvar.scenarios.function import Function
from biasvar.scenarios.inputs import Inputs, Rows
from biasvar.scenarios.noise import Exponential, Gaussian, Laplace, StudentT
from biasvar.scenarios.responses import HUGE, Additive, Bernoulli, Response
from biasvar.scenarios.truths import FORMULAS, TRUTHS, own_function, read_truth
from biasvar.study import limits
from biasvar.study.files import in_file, reference_to
from biasvar.study.forms import (
    NUMERIC,
    Choice,
    Either,
    Many,
    Named,
    Number,
    Range,
    Section,
    Text,
    is_number,
    listed,
    short_texts,
    text,
)
from biasvar.study.kinds.base import (
    Cell,
    InputsSection,
    ScenarioSection,
    X,
    coordinates,
    read_inputs,
    simulated,
)
from biasvar.study.resolved import Case

NOISES = {"normal": Gaussian(), "laplace": Laplace(), "exponential": Exponential()}

Spread = Annotated[float, Interval(ge=0, le=HUGE), NUMERIC]
Truth = Annotated[Text, WithJsonSchema({"type": ["string", "number"]})]
Family = Choice[Literal["normal", "laplace", "exponential", "bernoulli"]]


class StudentSection(Section):
    t: Either[Number | Many[Number]]
    """Degrees of freedom, above 2."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if min(listed(self.t)) <= 2:
            raise Fault("must be above 2 degrees of freedom, or the variance is infinite", "t")
        return self


Noise = Family | StudentSection
NoiseLevel = Spread | Text


class TruthScenario(ScenarioSection):
    """Simulated data. A list of values makes an axis of a full factorial grid."""

    truth: Either[Truth | Many[Truth] | Named[Truth]]
    """A formula in x1…xp, a built-in name or file.py:function; or labels for several."""
    x: Either[X | Many[Either[X]]] | None = None
    """normal, ball, file.py:function, or a mapping. By default uniform on [0, 1]."""
    noise: Either[Noise | Many[Either[Noise]]] | None = None
    """Under bernoulli, the truth is the probability of class 1."""
    noise_sd: Either[NoiseLevel | Many[Either[NoiseLevel]] | Range] | None = None
    """A number, or a formula in x. By default 1."""

    @field_validator("noise", mode="before")
    @classmethod
    def _near_misses(cls, noise: Any) -> Any:
        for family in listed(noise):
            if is_number(family) or lowered(family) == "none":
                raise Fault("names a family, such as normal; give its size as noise_sd")
            if re.fullmatch(r"(student.?)?t\W*[0-9]*\)?", str(lowered(family))):
                raise Fault("a t distribution is written with its degrees of freedom, as {t: 5}")
        return noise

    @model_validator(mode="after")
    def _fill(self) -> Self:
        self.x = self.x or InputsSection(uniform=[0, 1])
        self.noise = self.noise or "normal"
        if "bernoulli" not in listed(self.noise):
            self.noise_sd = 1.0 if self.noise_sd is None else self.noise_sd
        elif self.noise_sd is not None:
            raise Fault("has no meaning under bernoulli noise; leave it out", "noise_sd")
        return self

    def axes(self, folder: Path, seed: int) -> dict[str, list[Any]]:
        """A truth is its label and its text; a noise is a family, or a t's degrees of freedom."""
        if isinstance(self.truth, dict):
            truths = list(self.truth.items())
        else:
            truths = [(lowered(t) if lowered(t) in TRUTHS else t, t) for t in listed(self.truth)]
        noises = []
        for noise in listed(self.noise):
            noises += listed(noise.t) if isinstance(noise, StudentSection) else [noise]
        with at("x"):
            distributions = [each for x in listed(self.x) for each in read_inputs(x, folder)]
        own = {"truth": truths, "noise": noises, "x": distributions}
        return super().axes(folder, seed) | own | {"noise_sd": self.axis("noise_sd", Spread)}

    def case(self, cell: Cell, folder: Path, seed: int) -> Case:
        (label, truth), x, noise = cell["truth"], cell["x"], cell["noise"]
        functions, needs = {}, {}
        for key, given in (("truth", truth), ("noise_sd", cell["noise_sd"])):
            place = (key, label) if isinstance(getattr(self, key), dict) else (key,)
            if given is not None:
                with at(*place):
                    functions[key], needs[key] = _function(key, given, x.names, folder)
        p = _predictors(cell, needs)
        with at("x"):
            inputs = x.inputs(p)
        family = f"t({text(noise)})" if isinstance(noise, float) else noise
        axes = {"truth": label, "noise_sd": cell["noise_sd"], "noise_family": family}
        axes |= {"x": x.label, "rho": x.rho}
        words = _words(truth, family, cell["noise_sd"]) | {"Predictors": x.words}
        case = simulated(cell, seed, inputs, _response(noise, functions), axes, words)
        return replace(case, notes=(*x.notes, *_notes(cell, inputs)))


@lru_cache(maxsize=1024)
def _function(key: str, given: Any, names: tuple[str, ...], folder: Path) -> tuple[Function, int]:
    """A truth or a noise level, and the number of predictors it needs."""
    if not isinstance(given, str):
        return Function.constant(given), 0
    if in_file(given):
        return own_function(reference_to(given, folder)), 0
    return read_truth(given, names) if key == "truth" else read_formula(given, names)


def _predictors(cell: Cell, needs: dict[str, int]) -> int:
    named = len(cell["x"].names)
    p = cell["p"] or named or max([coordinates(cell["test"]), *needs.values()])
    if named and p != named:
        raise Fault(f"is {p}, but x has {named} predictors; leave p out", "p")
    for key, need in needs.items():
        if need > min(p, limits.PREDICTORS):
            has = f"p is {p}" if need > p else f"the limit is {limits.PREDICTORS:,}"
            raise Fault(f"uses x{need}, but {has}", key)
    return p


def _response(noise: Any, functions: dict[str, Function]) -> Response:
    if noise == "bernoulli":
        return Bernoulli(functions["truth"])
    if "noise_sd" not in functions:
        raise Fault("cannot mix bernoulli with other noise; make two studies", "noise")
    family: Any = NOISES.get(noise) or StudentT(noise)
    return Additive(functions["truth"], functions["noise_sd"], family)


def _words(truth: str, family: str, noise_sd: Any) -> dict[str, str]:
    formula = FORMULAS.get(truth.lower(), truth)
    if family == "bernoulli":
        return {"Truth": f"P(Y = 1 | x) = {formula}"}
    noise = f"{family}, with standard deviation {short_texts([noise_sd])[0]}"
    return {"Truth": f"f(x) = {formula}", "Noise": noise if noise_sd else "none"}


def _notes(cell: Cell, inputs: Inputs) -> Iterator[str]:
    if isinstance(cell["noise"], float) and cell["noise"] <= 4:
        yield (
            f"t noise with {text(cell['noise'])} degrees of freedom is heavy-tailed: squared "
            "errors have no finite variance, so their Monte Carlo errors are unreliable."
        )
    rows = len(inputs.rows) if isinstance(inputs, Rows) else 0
    if cell["design"] == "fixed" and cell["n"] and cell["n"] < rows:
        yield f"A fixed design smaller than {cell['x'].label} takes its first n rows."
