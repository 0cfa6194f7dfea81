"""The `scenario` section, expanded into its full factorial grid of simulations."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from biasvar.scenarios import Simulation
from biasvar.scenarios.formula import read_formula
from biasvar.scenarios.function import Function
from biasvar.scenarios.inputs import Rows
from biasvar.scenarios.mixture import Mixture
from biasvar.scenarios.noise import Exponential, Gaussian, Laplace, StudentT
from biasvar.scenarios.responses import Additive, Bernoulli, Response
from biasvar.scenarios.truths import FORMULAS, TRUTHS, own_function, read_truth
from biasvar.study import limits
from biasvar.study.drafts import Draft
from biasvar.study.faults import Fault, at, lowered
from biasvar.study.files import in_file, reference_to
from biasvar.study.forms import listed, short_texts, text
from biasvar.study.inputs import Distribution, read_inputs, read_mixture
from biasvar.study.points import coordinates, read_test
from biasvar.study.scenario_section import PredictorCount, RowCount, ScenarioSection, Spread
from biasvar.study.settings import axis_values

RANGED = {"n": RowCount, "p": PredictorCount, "noise_sd": Spread}
NOISES = {"normal": Gaussian(), "laplace": Laplace(), "exponential": Exponential()}


class Cell(NamedTuple):
    """One value from each axis."""

    truth: tuple[str, str] | tuple[None, None]  # its label, and what it is
    n: int | None
    p: int | None
    noise_sd: float | str | None
    noise: str | float | None  # a number is the degrees of freedom of a t
    design: str
    x: Distribution
    standardize: bool
    test: Any


class Simulations:
    def __init__(self, section: ScenarioSection, folder: Path, seed: int) -> None:
        self.section, self.folder, self.seed = section, folder, seed
        self.function = cache(self._function)
        self.axes = [self._axis(key) for key in Cell._fields]

    def __len__(self) -> int:
        return min(math.prod(map(len, self.axes)), 2**62)

    def __iter__(self) -> Iterator[Draft]:
        return (self._draft(Cell(*values)) for values in product(*self.axes))

    def _axis(self, key: str) -> list[Any]:
        given, mixtures = getattr(self.section, key), self.section.mixture
        with at("mixture" if key == "x" and mixtures else key):
            match key:
                case "truth" if isinstance(given, dict):
                    return list(given.items())
                case "truth":
                    return [(lowered(t) if lowered(t) in TRUTHS else t, t) for t in listed(given)]
                case "x" if mixtures:
                    return [read_mixture(m, self.folder, self.seed) for m in listed(mixtures)]
                case "x":
                    return [each for x in listed(given) for each in read_inputs(x, self.folder)]
                case "noise":
                    return [
                        v for noise in listed(given) for v in listed(getattr(noise, "t", noise))
                    ]
            return axis_values(given, RANGED[key]) if key in RANGED else listed(given)

    def _function(self, key: str, given: Any, names: tuple[str, ...]) -> tuple[Function, int]:
        """A truth or a noise level, and the number of predictors it needs."""
        if not isinstance(given, str):
            return Function.constant(given), 0
        if in_file(given):
            return own_function(reference_to(given, self.folder)), 0
        return (read_truth if key == "truth" else read_formula)(given, names)

    def _draft(self, cell: Cell) -> Draft:
        functions, needs = {}, {}
        for key, given in (("truth", cell.truth[1]), ("noise_sd", cell.noise_sd)):
            if given is not None:
                labelled = key == "truth" and isinstance(self.section.truth, dict)
                with at(key, *[str(cell.truth[0])] * labelled):
                    functions[key], needs[key] = self.function(key, given, cell.x.names)
        p = _predictors(cell, needs)
        with at("mixture" if self.section.mixture else "x"):
            inputs = cell.x.inputs(p)
        test, test_label, test_words = read_test(cell.test, p)
        scenario = Simulation(
            seed=self.seed,
            n=_rows(cell, len(inputs.rows) if isinstance(inputs, Rows) else None),
            inputs=inputs,
            response=inputs if isinstance(inputs, Mixture) else _response(cell.noise, functions),
            design="fixed" if cell.design == "fixed" else "random",
            test=test,
            standardize=cell.standardize,
            predictors=cell.x.names,
        )
        axes = _axes(cell, scenario) | {"test": test_label}
        description = _describe(cell, axes) | {"Test points": test_words}
        return Draft(scenario, axes, description, (*cell.x.notes, *_notes(cell, scenario)))


def _predictors(cell: Cell, needs: dict[str, int]) -> int:
    named = len(cell.x.names)
    p = cell.p or named or max([cell.x.least, coordinates(cell.test), *needs.values()])
    if named and p != named:
        raise Fault(f"is {p}, but x has {named} predictors; leave p out", "p")
    for key, need in needs.items():
        if need > min(p, limits.PREDICTORS):
            has = f"p is {p}" if need > p else f"the limit is {limits.PREDICTORS:,}"
            raise Fault(f"uses x{need}, but {has}", key)
    return p


def _rows(cell: Cell, in_file: int | None) -> int:
    fixed_file = in_file if cell.design == "fixed" else None
    if cell.n and fixed_file and cell.n > fixed_file:
        raise Fault(f"is {cell.n}, but the fixed design has only {fixed_file} rows", "n")
    if n := cell.n or fixed_file:
        return n
    raise Fault("is required" + ", unless design is fixed" * bool(in_file), "n")


def _response(noise: Any, functions: dict[str, Function]) -> Response:
    if noise == "bernoulli":
        return Bernoulli(functions["truth"])
    if "noise_sd" not in functions:
        raise Fault("cannot mix bernoulli with other noise; make two studies", "noise")
    family: Any = NOISES.get(noise) or StudentT(noise)
    return Additive(functions["truth"], functions["noise_sd"], family)


def _axes(cell: Cell, scenario: Simulation) -> dict[str, Any]:
    mixture = isinstance(scenario.inputs, Mixture)
    return {
        "truth": cell.truth[0],
        "n": scenario.n,
        "p": scenario.p,
        "noise_sd": cell.noise_sd,
        "noise_family": f"t({text(cell.noise)})" if isinstance(cell.noise, float) else cell.noise,
        "design": "fixed" if scenario.fixed else "random",
        "x": None if mixture else cell.x.label,
        "rho": cell.x.rho,
        "mixture": cell.x.label if mixture else None,
        "standardize": cell.standardize,
    }


def _describe(cell: Cell, axes: dict[str, Any]) -> dict[str, str]:
    truth = FORMULAS.get(str(cell.truth[1]).lower(), str(cell.truth[1]))
    predictors = f"p = {axes['p']}" + ", standardized for fitting" * cell.standardize
    if cell.noise is None:
        words = {"Classes": cell.x.words, "Predictors": predictors}
    elif cell.noise == "bernoulli":
        words = {"Truth": f"P(Y = 1 | x) = {truth}", "Predictors": f"{predictors}; {cell.x.words}"}
    else:
        noise = f"{axes['noise_family']}, with standard deviation {short_texts([cell.noise_sd])[0]}"
        words = {
            "Truth": f"f(x) = {truth}",
            "Noise": noise if cell.noise_sd else "none",
            "Predictors": f"{predictors}; {cell.x.words}",
        }
    drawn = "the same x in every replicate" if axes["design"] == "fixed" else "x is redrawn"
    return words | {"Training set": f"n = {axes['n']:,}; {drawn}"}


def _notes(cell: Cell, scenario: Simulation) -> Iterator[str]:
    if isinstance(cell.noise, float) and cell.noise <= 4:
        yield (
            f"t noise with {text(cell.noise)} degrees of freedom is heavy-tailed: squared errors "
            "have no finite variance, so their Monte Carlo errors are unreliable."
        )
    inputs = scenario.inputs
    if scenario.fixed and isinstance(inputs, Rows) and scenario.n < len(inputs.rows):
        yield f"A fixed design smaller than {cell.x.label} takes its first n rows."
