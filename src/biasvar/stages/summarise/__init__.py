"""The summarise stage: scores in, result tables out, a chunk at a time."""

from collections.abc import Callable, Generator, Iterable, Iterator

import pyarrow as pa

from biasvar.errors import StudyError
from biasvar.scenarios import OwnData, Simulated
from biasvar.stages.fit import Task, tasks
from biasvar.stages.fit.simulated import SHOWN
from biasvar.stages.scores import Piece
from biasvar.stages.summarise import averages, pictures, predictions, replicates, tuning
from biasvar.stages.summarise.columns import Tabulator
from biasvar.stages.summarise.merged import Merged
from biasvar.stages.summarise.selection import Choices
from biasvar.study.resolved import Case, Study

PICTURED = 12  # scenarios that keep many replicates for figures; the rest keep one

Chunk = tuple[str, pa.Table]
Chunks = Iterator[Chunk]
Pieces = Callable[[Case, Task], Iterable[Piece]]


def summarise(study: Study, pieces: Pieces) -> Chunks:
    """Chunks of named tables; those of one name have the same columns.

    `pieces` gives a task's scores in replicate order. How they were cut makes no difference.
    """
    if study.illustration:
        for name, columns in study.illustration.tables(study.seed).items():
            yield name, pa.table(columns)
    if not study.cases:
        return
    fitted: set[str] = set()
    causes: dict[str, str] = {}
    tabulators = Tabulator.for_each_case(study)
    for i, (case, tabulate) in enumerate(zip(study.cases, tabulators, strict=True)):
        for name, table in _scenario(study, case, pieces, tabulate, i < PICTURED):
            if not table.num_rows:
                continue
            if name == "replicates":
                fitted.add(table["model"][0].as_py())
            elif name == "failures":
                causes.setdefault(table["model"][0].as_py(), table["reason"][0].as_py())
            yield name, table
    for model, cause in causes.items():
        if model not in fitted:
            raise StudyError(f"model {model!r} failed in every fit: {cause}")


def _scenario(
    study: Study, case: Case, pieces: Pieces, tabulate: Tabulator, pictured: bool
) -> Chunks:
    shown = SHOWN if pictured else 1
    yield "samples", replicates.samples(study, case.scenario, shown, tabulate)
    tuned, wanted = [], tasks(study, case)
    for model in case.models:
        merged = Merged(study, case, model)
        streams = [pieces(case, task) for task in wanted if task.model is model]
        choices = yield from _replicates(merged, streams, tabulate)
        if best := tuning.tune(merged, choices):
            tuned.append(best)
        yield from _model(merged, choices, best, tabulate, shown)
    for loss in (loss.name for loss in study.losses):
        scored = [model for model in tuned if loss in model.errors]
        yield from (("tuned", table) for table in tuning.tuned(scored, loss, tabulate))
        if len(scored) > 1:
            yield "comparison", tuning.comparison(scored, loss, tabulate)


def _replicates(
    merged: Merged, streams: list[Iterable[Piece]], tabulate: Tabulator
) -> Generator[Chunk, None, Choices]:
    """Take in a model's scores, and pass on the rows that they have for single replicates."""
    for first, scores in merged.take_in(streams):
        if not first:
            choices = Choices(merged, scores)
        yield "replicates", replicates.replicates(merged, scores, first, tabulate)
        if scores.reasons.any():
            yield "failures", replicates.failures(merged.model, scores, first, tabulate)
        if (chosen := choices.add(scores, first, tabulate)) is not None:
            yield "selection", chosen
    return choices


def _model(
    merged: Merged, choices: Choices, best: tuning.Tuned | None, tabulate: Tabulator, shown: int
) -> Chunks:
    scenario = merged.case.scenario
    yield "summary", averages.summary(merged, tabulate)
    if merged.whole.coefficients.keys() & {"target", "estimate"}:
        yield "coefficients", averages.coefficients(merged, tabulate)
    if choices.ways:
        yield "selection_summary", choices.summary(tabulate)
    if shown > 1 and scenario.p <= 2:
        yield "surfaces", pictures.surfaces(merged, tabulate)
    if isinstance(scenario, Simulated):
        yield "pointwise", pictures.pointwise(merged, scenario, tabulate)
        yield "fits", pictures.fits(merged, scenario, shown, tabulate)
    elif best and isinstance(scenario, OwnData):
        for table in predictions.predictions(merged, scenario, best.position, tabulate):
            yield "predictions", table
        if scenario.classes:
            for table in predictions.confusion(merged, scenario, best.position, tabulate):
                yield "confusion", table
