"""The checks that are made once, when a study is read, and not again by every job."""

import numpy as np

from biasvar.scenarios import Simulation
from biasvar.study.faults import Fault, at, choose
from biasvar.study.resolved import Study


def check(study: Study) -> Study:
    if study.figures:
        from biasvar.figures.kinds import KINDS

        with at("figures"):
            for kind in study.figures:
                choose(kind, list(KINDS), "kind of figure")
    for case in study.cases:
        if isinstance(scenario := case.scenario, Simulation):
            with at("scenario"):
                scenario.response.truth(scenario.typical)
                if isinstance(scenario.test, np.ndarray):
                    scenario.response.truth(scenario.test)
        for model in case.models:
            if model.reference and (reason := model.method.refusal(case.shape)):
                raise Fault(reason, "models", model.name)
    return study
