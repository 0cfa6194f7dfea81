"""The checks that are made once, when a study is read, and not again by every job."""

from dataclasses import replace

import numpy as np

from biasvar.scenarios import Simulation
from biasvar.scenarios.function import Function
from biasvar.scenarios.responses import Additive
from biasvar.study.faults import Fault, Place, at, choose
from biasvar.study.memory import needed_memory, require_memory
from biasvar.study.resolved import Study


def check(study: Study) -> None:
    _check_figures(study)
    if study.cases:
        _check_memory(study)
    probes = {
        _probed(s): (s, case.place)
        for case in study.cases
        if isinstance(s := case.scenario, Simulation)
    }
    for scenario, place in probes.values():
        _probe(scenario, place)
    own = {(m.name, m.content): (m, c) for c in study.cases for m in c.models if m.reference}
    for model, case in own.values():
        if reason := model.method.refusal(case.shape):
            raise Fault(reason, "models", model.name)


def _check_figures(study: Study) -> None:
    if study.figures:
        from biasvar.figures.kinds import KINDS

        with at("figures"):
            for kind in study.figures:
                choose(kind, list(KINDS), "kind of figure")


def _check_memory(study: Study) -> None:
    needs = [(needed_memory(study, c, m), c, m) for c in study.cases for m in c.models]
    needed, case, model = max(needs, key=lambda need: need[0])
    sizes = f"n = {case.shape.n:,} and p = {case.shape.p:,}"
    advice = "lower n, p, the number of test points or the number of complexities"
    with at("models", model.name):
        require_memory(needed, f"at {sizes}, it", advice)


def _probed(scenario: Simulation) -> tuple[object, ...]:
    """Scenarios that agree in this need only one probe."""
    points = scenario.test.tobytes() if isinstance(scenario.test, np.ndarray) else None
    rows = scenario.n if scenario.fixed else None
    return (
        scenario.inputs.content,
        str(scenario.response.content),
        scenario.references,
        rows,
        points,
    )


def _probe(scenario: Simulation, place: Place) -> None:
    """Evaluate the truth and the noise level at points such as a run will meet."""
    copy = replace(scenario, inputs=replace(scenario.inputs))  # what it caches is not kept
    with at(*place, "x"):
        sets = [copy.typical]
    if isinstance(scenario.test, np.ndarray):
        sets.append(scenario.test)
    response = scenario.response
    for x in sets:
        with at(*place, "truth"):
            if not isinstance(response, Additive):
                response.truth(x)
                continue
            replace(response, sd=Function.constant(0)).truth(x)
        with at(*place, "noise_sd"):
            response.truth(x)
