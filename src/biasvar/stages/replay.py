"""One replicate, refitted in the foreground."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from biasvar.errors import StudyError, nearest
from biasvar.fitting.block import Block
from biasvar.fitting.prediction import Placed, explain
from biasvar.stages.fit import Scorer, reproducible_arithmetic, tasks
from biasvar.stages.summarise.merged import combined
from biasvar.study.resolved import Model, Study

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
    scorer = Scorer(case, [task for task in tasks(study, case) if task.model is model])
    with reproducible_arithmetic():
        block = Block(case.scenario, case.scenario.sample(range(replicate, replicate + 1)))
        scores = combined(list(scorer(block).values()), study, case)
    if failed := np.flatnonzero(scores.reasons[0]).tolist():
        reason = scores.reasons[0, failed[0]]
        where = _position(model, failed[0])
        cause = reason.cause if isinstance(reason, Placed) else reason
        if isinstance(cause, str):
            raise StudyError(f"model {model.name!r} failed{where}: {explain(reason)}")
        if isinstance(reason, Placed):
            cause.add_note(f"in {reason.place}")
        cause.add_note(f"raised by model {model.name!r}{where}")
        raise cause
    others = {f"param_{name}": values for name, values in model.others.items()}
    metrics = {name: values[0] for name, values in scores.realised.items() if name in study.metrics}
    return pd.DataFrame({model.parameter or "setting": model.settings, **others, **metrics})


def _position(model: Model, c: int) -> str:
    if not model.parameter:
        return ""
    varied = {model.parameter: model.settings, **model.others}
    return " at " + ", ".join(f"{name} = {values[c]}" for name, values in varied.items())


def _find(kind: str, name: str, items: Mapping[str, Item]) -> Item:
    if name not in items:
        raise StudyError(f"there is no {kind} {name!r}; {nearest(name, items)}")
    return items[name]
