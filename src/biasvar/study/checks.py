"""The checks that are made once, when a study is read, and not again by every job."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import Fault, Place, StudyError, at, choose
from biasvar.scenarios import Simulation
from biasvar.scenarios.function import Function
from biasvar.scenarios.inputs import Generated
from biasvar.scenarios.responses import Additive
from biasvar.seeds import stream
from biasvar.study.memory import needed_memory, require_memory
from biasvar.study.resolved import Case, Study


def check(study: Study) -> None:
    if study.figures:
        from biasvar.figures.kinds import KINDS

        with at("figures"):
            for kind in study.figures:
                choose(kind, list(KINDS), "kind of figure")
    if study.cases:
        _check_memory(study)
        _probe_scenarios(study.cases)
        _check_own_methods(study)


def _check_own_methods(study: Study) -> None:
    own = {(m.name, m.content): (m, c) for c in study.cases for m in c.models if m.reference}
    for model, case in own.values():
        if reason := model.method.refusal(case.shape):
            raise Fault(reason, "models", model.name)


def _check_memory(study: Study) -> None:
    needs = [(needed_memory(study, c, m), c, m) for c in study.cases for m in c.models]
    needed, case, model = max(needs, key=lambda need: need[0])
    sizes = f"n = {case.shape.n:,} and p = {case.shape.p:,}"
    advice = "lower n, p, or the number of test points, complexities or Monte Carlo splits"
    with at("models", model.name):
        require_memory(needed, f"at {sizes}, it", advice)


def _probe_scenarios(cases: Iterable[Case]) -> None:
    """Try truths, noise levels and generators at points such as a run will meet.

    Of scenarios that differ only in size, the narrowest and the widest stand for all.
    """
    alike: dict[tuple[Any, ...], list[Simulation]] = {}
    for case in cases:
        if isinstance(scenario := case.scenario, Simulation):
            sizes = {"p": None, "n": scenario.n if scenario.fixed else None}
            if isinstance(case.axes["noise_sd"], float):
                sizes["noise_sd"] = None
            alike.setdefault((case.place, *(case.axes | sizes).values()), []).append(scenario)
    for (place, *_), scenarios in alike.items():
        by_width = sorted(scenarios, key=lambda scenario: scenario.p)
        for scenario in dict.fromkeys([by_width[0], by_width[-1]]):
            _probe(scenario, place)


def _probe(scenario: Simulation, place: Place) -> None:
    copy = replace(scenario, inputs=replace(scenario.inputs))  # what it caches is not kept
    with at(*place, "x"):
        typical = copy.typical
        if isinstance(copy.inputs, Generated):
            _require_seeded(copy.inputs, len(typical))
    response = noiseless = scenario.response
    if isinstance(response, Additive):  # so that a fault is put under the key that has it
        noiseless = replace(response, sd=Function.constant(0))
    for x in [typical, scenario.test] if isinstance(scenario.test, np.ndarray) else [typical]:
        with at(*place, "truth"):
            noiseless.truth(x)
        with at(*place, "noise_sd"):
            response.truth(x)
    for key, function in zip(("truth", "noise_sd"), response.functions, strict=False):
        if function.reference:
            with at(*place, key):
                _require_row_by_row(function, typical)


def _require_seeded(inputs: Generated, n: int) -> None:
    first, second = (inputs.draw(stream(0, "probe"), n) for _ in range(2))
    if not np.array_equal(first, second):
        raise StudyError("the same seed gave different rows; draw from the rng that it is given")


def _require_row_by_row(function: Function, x: Floats) -> None:
    """Bias has no meaning if a point's true value is random, or depends on the other points.

    Rounding may tip a few rows over a threshold, so a few may differ.
    """
    together = function(x)
    lower = np.argsort(together)[: (len(x) + 1) // 2][::-1]
    moved = np.abs(function(x[lower]) - together[lower]) > 1e-4 * np.abs(together).max()
    if moved.mean() > 0.25:
        raise StudyError(
            f"{function.content} gave two values at the same point; it must depend on that row "
            "alone, with no noise of its own and no mean or scale taken over rows"
        )
