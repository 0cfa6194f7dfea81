"""A `truth` scenario: predictors from a distribution, a true function of them, and noise."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, Self

from annotated_types import Interval
from pydantic import WithJsonSchema, field_validator, model_validator

from biasvar.errors import Fault, at, lowered
from biasvar.scenarios.formula import read_formula
from biasvar.scenarios.function import Function
from biasvar.scenarios.inputs import Inputs, Rows
from biasvar.scenarios.noise import Exponential, Gaussian, Laplace, StudentT
from biasvar.scenarios.responses import HUGE, Additive, Bernoulli
from biasvar.scenarios.truths import FORMULAS, TRUTHS, Signal, own_function, read_truth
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
    as_list,
    is_number,
    short_texts,
    text,
)
from biasvar.study.kinds.base import Cell, ScenarioSection, case_of, simulation
from biasvar.study.kinds.context import Context
from biasvar.study.kinds.inputs import InputsSection, Positive, X, read_inputs
from biasvar.study.kinds.points import coordinates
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
        if min(as_list(self.t)) <= 2:
            raise Fault("must be above 2 degrees of freedom, or the variance is infinite", "t")
        return self


Noise = Family | StudentSection
NoiseLevel = Spread | Text


class NoisyScenario(ScenarioSection):
    """All but the truth itself, which a subclass gives."""

    x: Either[X | Many[Either[X]]] | None = None
    """normal, ball, file.py:function, or a mapping. By default uniform on [0, 1]."""
    noise: Either[Noise | Many[Either[Noise]]] | None = None
    """Under bernoulli, the truth is the probability of class 1."""
    noise_sd: Either[NoiseLevel | Many[Either[NoiseLevel]] | Range] | None = None
    """A number, or a formula in x. By default 1."""
    snr: Either[Positive | Many[Positive] | Range] | None = None
    """In place of noise_sd: the variance of the truth, over that of the noise."""

    @field_validator("noise", mode="before")
    @classmethod
    def _near_misses(cls, noise: Any) -> Any:
        for family in as_list(noise):
            if is_number(family) or lowered(family) == "none":
                raise Fault("names a family, such as normal; give its size as noise_sd")
            if re.fullmatch(r"(student.?)?t\W*[0-9]*\)?", str(lowered(family))):
                raise Fault("a t distribution is written with its degrees of freedom, as {t: 5}")
        return noise

    @model_validator(mode="after")
    def _fill(self) -> Self:
        self.x = self.x or InputsSection(uniform=[0, 1])
        self.noise = self.noise or "normal"
        sizes = self.given("noise_sd", "snr")
        if "bernoulli" in as_list(self.noise):
            if sizes:
                raise Fault("has no meaning under bernoulli noise; leave it out", sizes[0])
            if len(set(map(str, as_list(self.noise)))) > 1:
                raise Fault("cannot mix bernoulli with other noise; make two studies", "noise")
        elif sizes:
            self.one_of("noise_sd", "snr")
        else:
            self.noise_sd = 1.0
        return self

    @abstractmethod
    def truths(self) -> list[tuple[str, Any]]:
        """Each truth's label, and the truth as it is written."""

    @abstractmethod
    def function(self, cell: Cell, context: Context, least: dict[str, int]) -> tuple[Function, int]:
        """The cell's truth, and p. `least` gives the predictors that other keys need."""

    @abstractmethod
    def in_words(self, cell: Cell) -> str:
        """The cell's truth, as an equation."""

    def axes(self, context: Context) -> dict[str, list[Any]]:
        """A noise is a family, or a t's degrees of freedom."""
        noises = []
        for noise in as_list(self.noise):
            noises += as_list(noise.t) if isinstance(noise, StudentSection) else [noise]
        with at("x"):
            distributions = [each for x in as_list(self.x) for each in read_inputs(x, context)]
        return super().axes(context) | {
            "truth": self.truths(),
            "noise_sd": self.axis("noise_sd", Spread),
            "snr": self.axis("snr", Positive),
            "noise": noises,
            "x": distributions,
        }

    def case(self, cell: Cell, context: Context) -> Case:
        x, noise = cell["x"], cell["noise"]
        with at("noise_sd"):
            sd, least = read_function(read_formula, cell["noise_sd"] or 0, cell, context)
        f, p = self.function(cell, context, {"noise_sd": least})
        with at("x"):
            inputs = x.inputs(p)
        if cell["snr"]:
            sd = context.once((f, inputs), partial(Signal, f, inputs)).noise_sd(cell["snr"])
        if noise == "bernoulli":
            scenario, points = simulation(cell, context, inputs, Bernoulli(f))
        else:
            law: Any = NOISES.get(noise) or StudentT(noise)
            scenario, points = simulation(cell, context, inputs, Additive(f, sd, law))
        family = f"t({text(noise)})" if isinstance(noise, float) else noise
        axes = {"truth": cell["truth"][0], "noise_sd": cell["noise_sd"], "snr": cell["snr"]}
        axes |= {"noise_family": family, "x": x.label, **x.settings}
        words = {"Truth": self.in_words(cell), **_noise_words(cell, family), "Predictors": x.words}
        case = case_of(scenario, points, axes, words)
        return replace(case, notes=(*x.notes, *_notes(cell, inputs)))


class TruthScenario(NoisyScenario):
    """Simulated data. A list of values makes an axis of a full factorial grid."""

    truth: Either[Truth | Many[Truth] | Named[Truth]]
    """A formula in x1…xp, a built-in name or file.py:function; or labels for several."""

    def truths(self) -> list[tuple[str, Any]]:
        if isinstance(self.truth, dict):
            return list(self.truth.items())
        return [(lowered(t) if lowered(t) in TRUTHS else str(t), t) for t in as_list(self.truth)]

    def function(self, cell: Cell, context: Context, least: dict[str, int]) -> tuple[Function, int]:
        label, given = cell["truth"]
        with at(*(["truth", label] if isinstance(self.truth, dict) else ["truth"])):
            f, need = read_function(read_truth, given, cell, context)
        if cell["noise"] == "bernoulli":  # slopes would be those of the log odds
            f = replace(f, slopes=None)
        return f, predictor_count(cell, {"truth": need} | least)

    def in_words(self, cell: Cell) -> str:
        _, given = cell["truth"]
        left = "P(Y = 1 | x)" if cell["noise"] == "bernoulli" else "f(x)"
        return f"{left} = {FORMULAS.get(given.lower(), given)}"


def read_function(read: Any, given: Any, cell: Cell, context: Context) -> tuple[Function, int]:
    """A number, the user's code or what `read` takes, and the number of predictors it needs."""
    if not isinstance(given, str):
        return Function.constant(given), 0
    if in_file(given):
        return own_function(reference_to(given, context.folder), context.params), 0
    names, params = cell["x"].names, context.params
    return context.once((read, given, names, repr(params)), partial(read, given, names, params))


def predictor_count(cell: Cell, needs: dict[str, int]) -> int:
    named = len(cell["x"].names)
    p = cell["p"] or named or max([coordinates(cell["test"]), *needs.values()])
    if named and p != named:
        raise Fault(f"is {p}, but x has {named} predictors; leave p out", "p")
    for key, need in needs.items():
        if need > min(p, limits.PREDICTORS):
            has = f"p is {p}" if need > p else f"the limit is {limits.PREDICTORS:,}"
            raise Fault(f"uses x{need}, but {has}", key)
    return p


def _noise_words(cell: Cell, family: str) -> dict[str, str]:
    sd, snr = short_texts([cell["noise_sd"], cell["snr"]])
    if cell["snr"]:
        return {"Noise": f"{family}, at a signal-to-noise ratio, Var f(X)/σ², of {snr}"}
    if family == "bernoulli":
        return {}
    return {"Noise": f"{family}, with standard deviation {sd}" if cell["noise_sd"] else "none"}


def _notes(cell: Cell, inputs: Inputs) -> Iterator[str]:
    if isinstance(cell["noise"], float) and cell["noise"] <= 4:
        yield (
            f"t noise with {text(cell['noise'])} degrees of freedom is heavy-tailed: squared "
            "errors have no finite variance, so their Monte Carlo errors are unreliable."
        )
    rows = len(inputs.rows) if isinstance(inputs, Rows) else 0
    if cell["design"] == "fixed" and cell["n"] and cell["n"] < rows:
        yield f"A fixed design smaller than {cell['x'].label} takes its first n rows."
