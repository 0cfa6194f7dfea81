"""One replicate, refitted in the foreground."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from biasvar.errors import StudyError, nearest
from biasvar.stages.fit import reproducible_arithmetic, scorer
from biasvar.stages.fit.block import lay_out
from biasvar.stages.fit.scores import under
from biasvar.study.resolved import Study

if TYPE_CHECKING:
    import pandas as pd

Item = TypeVar("Item")


def replay(study: Study, scenario_label: str, model_name: str, replicate: int) -> "pd.DataFrame":
    """That replicate's metrics at each complexity. If a fit raised, it raises here."""
    import pandas as pd

    case = _find("scenario", scenario_label, {case.label: case for case in study.cases})
    model = _find("model", model_name, {model.name: model for model in case.models})
    if not 0 <= replicate < study.replicates:
        raise StudyError(f"replicate must be from 0 to {study.replicates - 1}, not {replicate}")
    with reproducible_arithmetic():
        sample = case.scenario.sample(range(replicate, replicate + 1))
        measured = scorer(study, case, model)(lay_out(case.scenario, sample, study.schemes))
    for c in np.flatnonzero(measured.reasons[0]):
        reason = measured.reasons[0, c]
        where = f" at {model.parameter} = {model.settings[c]}" if model.parameter else ""
        if isinstance(reason, str):
            raise StudyError(f"model {model.name!r} failed{where}: {reason}")
        reason.add_note(f"raised by model {model.name!r}{where}")
        raise reason
    metrics = {name: values[0] for name, values in under("realised", measured.scores).items()}
    return pd.DataFrame({model.parameter or "setting": model.settings, **metrics})


def _find(kind: str, name: str, items: Mapping[str, Item]) -> Item:
    if name not in items:
        raise StudyError(f"there is no {kind} {name!r}; {nearest(name, items)}")
    return items[name]
