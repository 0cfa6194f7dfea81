"""The summarise stage: scores in, result tables out, a chunk at a time."""

from collections.abc import Callable, Generator, Iterable, Iterator

import pyarrow as pa

from biasvar.errors import StudyError
from biasvar.scenarios import Simulation
from biasvar.stages.fit.scores import Scores
from biasvar.stages.fit.simulated import SHOWN
from biasvar.stages.summarise import averages, pictures, predictions, replicates, tuning
from biasvar.stages.summarise.columns import Tabulator
from biasvar.stages.summarise.merged import Merged
from biasvar.stages.summarise.selection import Choices
from biasvar.study.resolved import Case, Model, Study

PICTURED = 12  # scenarios that keep many replicates for figures; the rest keep one

Chunk = tuple[str, pa.Table]
Chunks = Iterator[Chunk]
Pieces = Callable[[Case, Model], Iterable[Scores]]


def summarise(study: Study, pieces: Pieces) -> Chunks:
    """Chunks of named tables; those of one name have the same columns.

    `pieces` gives a model's scores in replicate order. How they were cut makes no difference.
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
    tuned = []
    for model in case.models:
        merged = Merged(study, case, model)
        choices = yield from _pieces(merged, pieces(case, model), tabulate)
        best = tuning.tune(merged, choices)
        tuned += [best] if best else []
        yield from _model(merged, choices, best, tabulate, shown)
    for loss in study.losses:
        scored = [model for model in tuned if loss in model.errors]
        yield from (("tuned", table) for table in tuning.tuned(scored, loss, tabulate))
        if len(scored) > 1:
            yield "comparison", tuning.comparison(scored, loss, tabulate)


def _pieces(
    merged: Merged, pieces: Iterable[Scores], tabulate: Tabulator
) -> Generator[Chunk, None, Choices]:
    """Take in each piece, and pass on the rows that it has for single replicates."""
    metrics, model = replicates.replicate_metrics(merged.study), merged.model
    for piece in pieces:
        first = merged.replicates
        merged.add(piece)
        if not first:
            choices = Choices(merged, piece)
        yield "replicates", replicates.replicates(metrics, model, piece, first, tabulate)
        if len(piece["failure/reason"]):
            yield "failures", replicates.failures(model, piece, tabulate)
        if (chosen := choices.add(piece, first, tabulate)) is not None:
            yield "selection", chosen
    return choices


def _model(
    merged: Merged, choices: Choices, best: tuning.Tuned | None, tabulate: Tabulator, shown: int
) -> Chunks:
    scenario = merged.case.scenario
    yield "summary", averages.summary(merged, tabulate)
    if {"first/target", "first/estimate"} & merged.stacks.keys():
        yield "coefficients", averages.coefficients(merged, tabulate)
    if choices.ways:
        yield "selection_summary", choices.summary(tabulate)
    if shown > 1 and scenario.p <= 2:
        yield "surfaces", pictures.surfaces(merged, tabulate)
    if isinstance(scenario, Simulation):
        yield "pointwise", pictures.pointwise(merged, scenario, tabulate)
        yield "fits", pictures.fits(merged, scenario, shown, tabulate)
    elif best:
        for table in predictions.predictions(merged, scenario, best.position, tabulate):
            yield "predictions", table
        if scenario.classes:
            for table in predictions.confusion(merged, scenario, best.position, tabulate):
                yield "confusion", table
