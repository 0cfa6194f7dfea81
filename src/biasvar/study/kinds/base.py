"""What every kind of simulated scenario has: sizes, a design, test points and own settings.

Editors show the docstrings of a section's keys, through the schema.
"""

from abc import abstractmethod
from typing import Annotated, Any, Literal

from annotated_types import Interval

from biasvar.errors import Fault
from biasvar.scenarios import Simulation
from biasvar.scenarios.base import Simulated
from biasvar.scenarios.inputs import Inputs, Rows
from biasvar.scenarios.responses import Response
from biasvar.study import limits
from biasvar.study.forms import (
    COUNTED,
    Choice,
    Either,
    Many,
    Range,
    RowCount,
    Section,
    Text,
    as_list,
)
from biasvar.study.kinds.context import Context
from biasvar.study.kinds.points import COUNT, Points, Test, read_test, test_axis
from biasvar.study.resolved import Case

Cell = dict[str, Any]  # one value from each axis
# A grid's axes, from the one that changes slowest. Any others come after them.
ORDER = ("truth", "n", "p", "noise_sd", "snr", "noise", "design", "x", "standardize", "test")
# The tables' columns come in this order, and any others after them.
COLUMNS = ("truth", "n", "p", "noise_sd", "snr", "noise_family", "design", "x", "rho", "mixture")

PredictorCount = Annotated[int, Interval(ge=1, le=limits.PREDICTORS), COUNTED]
Design = Choice[Literal["random", "fixed"]]


class ScenarioSection(Section):
    """A kind adds its own keys, their axes, and the case that one cell of the grid stands for."""

    params: dict[str, Any] | None = None
    """Your own settings, for formulas and functions. A list or a range makes an axis."""
    n: Either[RowCount | Many[RowCount] | Range] | None = None
    """Training rows."""
    p: Either[PredictorCount | Many[PredictorCount] | Range] | None = None
    """Predictors. By default, what x or the truth implies."""
    standardize: Either[bool | Many[bool]] = False
    design: Either[Design | Many[Design]] = "random"
    """Whether x is redrawn in each replicate."""
    test: Either[Test | Many[Either[Test]]] = COUNT
    """A count of points from x's distribution, training, origin, a range, {at} or {count, x}."""
    response: Text | None = None
    """The response's name in figures. By default y."""
    models: Either[Text | Many[Text]] | None = None
    """The models that run here. By default all."""

    def axes(self, context: Context) -> dict[str, list[Any]]:
        """The values along each axis of the grid."""
        return {
            "n": self.axis("n", RowCount),
            "p": self.axis("p", PredictorCount),
            "design": as_list(self.design),
            "standardize": as_list(self.standardize),
            "test": list(test_axis(self.test, context)),
            "response": [self.response or "y"],
        }

    @abstractmethod
    def case(self, cell: Cell, context: Context) -> Case:
        """One cell of the grid, finished by `case_of`."""


def simulation(
    cell: Cell, context: Context, inputs: Inputs, response: Response
) -> tuple[Simulation, Points]:
    """The scenario that draws x and then y, and its test points."""
    points = read_test(cell["test"], inputs.p, cell["x"].names)
    scenario = Simulation(
        seed=context.seed,
        n=_rows(cell, inputs),
        inputs=inputs,
        response=response,
        design=cell["design"],
        test=points.test,
        shifted=points.shifted,
        standardize=cell["standardize"],
        predictors=cell["x"].names,
        target=cell["response"],
        params=context.params,
    )
    return scenario, points


def case_of(scenario: Simulated, points: Points, axes: Cell, words: dict[str, str]) -> Case:
    """Given the axes and the words that are a kind's own."""
    shared = {
        "n": scenario.n,
        "p": scenario.p,
        "design": "fixed" if scenario.fixed else "random",
        "standardize": scenario.standardize,
    }
    scaled = ", standardized for fitting" if scenario.standardize else ""
    drawn = "the same x in every replicate" if scenario.fixed else "x is redrawn"
    about_x = f"; {words['Predictors']}" if "Predictors" in words else ""
    words = words | {
        "Predictors": f"p = {scenario.p}{scaled}{about_x}",
        "Training set": f"n = {scenario.n:,}; {drawn}",
        "Test points": points.words,
    }
    axes = dict.fromkeys(COLUMNS) | axes | shared | points.axes
    return Case(label=f"n={scenario.n}", axes=axes, scenario=scenario, description=words)


def _rows(cell: Cell, inputs: Inputs) -> int:
    n = cell["n"]
    if isinstance(inputs, Rows) and cell["design"] == "fixed":
        if n and n > len(inputs.rows):
            raise Fault(f"is {n}, but the fixed design has only {len(inputs.rows)} rows", "n")
        return n or len(inputs.rows)
    if n is None:
        unless = ", unless design is fixed" if isinstance(inputs, Rows) else ""
        raise Fault(f"is required{unless}", "n")
    return n
