"""A `generate` scenario: the user's own function draws x and y together."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any, Literal

from biasvar.errors import Fault, at, some
from biasvar.scenarios.function import OwnCode
from biasvar.scenarios.joint import Generator, Joint
from biasvar.study import limits
from biasvar.study.files import in_file, reference_to
from biasvar.study.forms import Choice, Either, Many, Named, Text, as_list
from biasvar.study.kinds.base import Cell, ScenarioSection, case_of
from biasvar.study.kinds.context import Context
from biasvar.study.kinds.points import Points
from biasvar.study.resolved import Case


class GenerateScenario(ScenarioSection):
    """Simulated data from your own function. A list of values makes an axis."""

    generate: Either[Text | Many[Text] | Named[Text]]
    """file.py:function of (rng, n) that returns (x, y, f) or (x, y); or labels for several."""
    task: Choice[Literal["regression", "classification"]] | None = None
    """What y is, where its values do not show it."""

    def axes(self, context: Context) -> dict[str, list[Any]]:
        axes = super().axes(context)
        why = "generate draws x and y together"
        if "fixed" in axes["design"]:
            raise Fault(f"cannot be fixed: {why}, so y cannot be redrawn at the same x", "design")
        if not all(isinstance(test, int) for test in axes["test"]):
            raise Fault(f"must be a count: {why}, so y is not known at other points", "test")
        if None in axes["n"]:
            raise Fault("is required", "n")
        if isinstance(self.generate, dict):
            return axes | {"truth": list(self.generate.items())}
        return axes | {"truth": [(PurePath(each).name, each) for each in as_list(self.generate)]}

    def case(self, cell: Cell, context: Context) -> Case:
        label, given = cell["truth"]
        with at(*(["generate", label] if isinstance(self.generate, dict) else ["generate"])):
            scenario = Joint(
                seed=context.seed,
                n=cell["n"],
                generator=self._generator(given, cell["p"], context),
                test=cell["test"],
                standardize=cell["standardize"],
                target=cell["response"],
                params=context.params,
            )
            if scenario.p > limits.PREDICTORS:
                raise Fault(f"gave {scenario.p:,} predictors; the limit is {limits.PREDICTORS:,}")
            labels = scenario.labels
        kind = f"one of the classes {some(labels, 12)}" if labels else "a number"
        known = "with" if "truth" in scenario.gives else "without"
        words = {"Rows": f"drawn by {given}, {known} their true means; y is {kind}"}
        points = Points(cell["test"], {"test": str(cell["test"])}, f"{cell['test']:,} fresh rows")
        case = case_of(scenario, points, {"truth": label}, words)
        return replace(case, notes=self._notes(scenario, PurePath(given).name))

    def _generator(self, given: str, p: int | None, context: Context) -> Generator:
        if not in_file(given):
            raise Fault(f"must name a function, as file.py:function, but is {given!r}")
        offered = {**context.params, "p": p} if p else context.params
        code = OwnCode.offered(reference_to(given, context.folder), offered, after=2)
        key = code.reference, code.content, p, self.task
        return context.once(key, partial(Generator, code, p, self.task))

    def _notes(self, scenario: Joint, name: str) -> tuple[str, ...]:
        notes = []
        f = scenario.generator.pilot.f
        if f is None:
            notes.append(f"{name} returns no f, so there is no bias² or noise.")
        numbered = scenario.classes > 2 and not isinstance(scenario.labels[0], str)
        if numbered and f is None and self.task is None:
            advice = "if it is a number, set task: regression"
            notes.append(f"{name}'s y is taken for {scenario.classes} classes; {advice}.")
        return tuple(notes)
