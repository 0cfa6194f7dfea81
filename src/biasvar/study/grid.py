"""The `scenario` section, expanded into its full factorial grid of simulations."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from biasvar.arrays import Floats
from biasvar.scenarios import Simulation
from biasvar.scenarios.formula import read_formula
from biasvar.scenarios.function import Function
from biasvar.scenarios.inputs import Rows as FileRows
from biasvar.scenarios.mixture import Mixture
from biasvar.scenarios.noise import Exponential, Gaussian, Laplace, StudentT
from biasvar.scenarios.responses import Additive, Bernoulli, Response
from biasvar.scenarios.truths import FORMULAS, own_function, read_truth
from biasvar.seeds import digest
from biasvar.study import limits
from biasvar.study.code import in_file, reference_to
from biasvar.study.drafts import Draft
from biasvar.study.faults import Fault, at
from biasvar.study.inputs import Source, read_inputs, read_mixture
from biasvar.study.sections import PointsSection, Predictors, Rows, ScenarioSection, Spread
from biasvar.study.settings import axis_values
from biasvar.study.values import Range, listed, text

NOISES = {"normal": Gaussian(), "laplace": Laplace(), "exponential": Exponential()}


class Cell(NamedTuple):
    """One value from each axis."""

    truth: tuple[str, str] | tuple[None, None]  # its label, and what it is
    n: int | None
    p: int | None
    noise_sd: float | str | None
    noise: str | float | None  # a number is the degrees of freedom of a t
    design: str
    x: Source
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
        given = getattr(self.section, key)
        if key == "x" and self.section.mixture:
            with at("mixture"):
                return [
                    read_mixture(m, self.folder, self.seed) for m in listed(self.section.mixture)
                ]
        with at(key):
            if key == "truth":
                return (
                    list(given.items())
                    if isinstance(given, dict)
                    else [(t, t) for t in listed(given)]
                )
            if key == "x":
                return [source for x in listed(given) for source in read_inputs(x, self.folder)]
            if key == "noise":
                return [v for noise in listed(given) for v in listed(getattr(noise, "t", noise))]
            hint = {"n": Rows, "p": Predictors, "noise_sd": Spread}.get(key)
            return axis_values(given, hint) if hint else listed(given)

    def _function(self, key: str, given: Any, names: tuple[str, ...]) -> tuple[Function, int]:
        """A truth or a noise level, and the number of predictors it needs."""
        if not isinstance(given, str):
            return Function.constant(given), 0
        if in_file(given):
            return own_function(reference_to(given, self.folder)), 0
        return (read_truth if key == "truth" else read_formula)(given, names)

    def _draft(self, cell: Cell) -> Draft:
        source, functions, needs = cell.x, {}, {}
        for key, given in (("truth", cell.truth[1]), ("noise_sd", cell.noise_sd)):
            if given is not None:
                with at(key, *[str(cell.truth[0])] * (key == "truth" and cell.truth[0] != given)):
                    functions[key], needs[key] = self.function(key, given, source.names)
        p = _predictors(cell, needs)
        with at("mixture" if self.section.mixture else "x"):
            inputs = source.inputs(p)
        test, test_label, test_words = _test(cell.test, p)
        scenario = Simulation(
            seed=self.seed,
            n=_rows(cell, len(inputs.rows) if isinstance(inputs, FileRows) else None),
            inputs=inputs,
            response=inputs if isinstance(inputs, Mixture) else _response(cell.noise, functions),
            design="fixed" if cell.design == "fixed" else "random",
            test=test,
            standardize=cell.standardize,
            predictors=source.names,
        )
        axes = {
            "truth": cell.truth[0],
            "n": scenario.n,
            "p": p,
            "noise_sd": cell.noise_sd,
            "noise_family": f"t({text(cell.noise)})"
            if isinstance(cell.noise, float)
            else cell.noise,
            "design": "fixed" if scenario.fixed else "random",
            "x": None if self.section.mixture else source.label,
            "rho": source.rho,
            "mixture": source.label if self.section.mixture else None,
            "standardize": cell.standardize,
            "test": test_label,
        }
        description = _describe(cell, axes) | {"Test points": test_words}
        return Draft(scenario, axes, description, (*source.notes, *_notes(cell, scenario)))


def _predictors(cell: Cell, needs: dict[str, int]) -> int:
    named = len(cell.x.names)
    p = cell.p or named or max([cell.x.least, *needs.values()])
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


def _test(given: Any, p: int) -> tuple[Any, str, str]:
    """What a simulation takes as its test points, their label, and the same in words."""
    if isinstance(given, int):
        return given, str(given), f"{given:,} from the distribution of x"
    if given == "training":
        return given, given, "the training rows, with new responses"
    if given == "origin":
        return np.zeros((1, p)), given, "the origin"
    with at("test"):
        points = _points(given, p)
    count = f"{len(points):,} point{'s' * (len(points) > 1)}"
    if isinstance(given, Range):
        words = f"{count} from {text(given.start)} to {text(given.to)}"
        return points, words, words
    if points.size <= 6:
        return points, f"at {text(given.at)}", f"at {text(given.at)}"
    return points, f"{count} #{digest(given.at)[:4]}", f"{count}, as listed"


def _points(given: Range | PointsSection, p: int) -> Floats:
    if isinstance(given, Range):
        if p != 1:
            raise Fault(f"a range needs p = 1, but p is {p}; give a count, or {{at: [[…], …]}}")
        return np.array(given.values(most=limits.TEST_POINTS), dtype=float)[:, None]
    single = p > 1 and not any(isinstance(point, list) for point in given.at)
    points = [given.at] if single else [listed(point) for point in given.at]
    for i, point in enumerate(points):
        if len(point) != p:
            raise Fault(f"has {len(point)} coordinate(s), but p is {p}", "at", i)
    return np.array(points, dtype=float)


def _describe(cell: Cell, axes: dict[str, Any]) -> dict[str, str]:
    truth = FORMULAS.get(str(cell.truth[1]).lower(), str(cell.truth[1]))
    predictors = f"p = {axes['p']}" + ", standardized for fitting" * cell.standardize
    if cell.noise is None:
        words = {"Classes": cell.x.words, "Predictors": predictors}
    elif cell.noise == "bernoulli":
        words = {"Truth": f"P(Y = 1 | x) = {truth}", "Predictors": f"{predictors}; {cell.x.words}"}
    else:
        noise = f"{axes['noise_family']}, with standard deviation {text(cell.noise_sd, 6)}"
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
    if scenario.fixed and isinstance(inputs, FileRows) and scenario.n < len(inputs.rows):
        yield f"A fixed design smaller than {cell.x.label} takes its first n rows."
