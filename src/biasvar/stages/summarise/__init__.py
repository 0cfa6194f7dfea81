"""The summarise stage: scores in, result tables out, a chunk at a time."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence

import pyarrow as pa

from biasvar.errors import StudyError
from biasvar.scenarios import OwnData, Simulated
from biasvar.scenarios.sample import PICTURED, SHOWN
from biasvar.stages.fit import Task, fit, tasks
from biasvar.stages.fit.baseline import with_baseline
from biasvar.stages.scores import Piece
from biasvar.stages.summarise import averages, pictures, predictions, replicates
from biasvar.stages.summarise.columns import Tabulator
from biasvar.stages.summarise.contest import Contest, Tuned
from biasvar.stages.summarise.merged import Merged
from biasvar.stages.summarise.selection import Choices
from biasvar.stages.summarise.tuning import ByReplicate, ByRows, Tuning
from biasvar.study.resolved import Case, Study

MOST_CAUSES = 20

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
    outcomes = Outcomes()
    tabulators = Tabulator.for_each_case(study)
    for i, (case, tabulate) in enumerate(zip(study.cases, tabulators, strict=True)):
        for name, table in _scenario(study, case, pieces, tabulate, SHOWN if i < PICTURED else 1):
            if table.num_rows:
                outcomes.note(name, table)
                yield name, table
    outcomes.require_some_success(study)


class Outcomes:
    """Whether each model, and each metric that the study names, ever gave a result."""

    def __init__(self) -> None:
        self.models: set[str] = set()
        self.metrics: set[str] = set()
        self.causes: dict[str, set[str]] = defaultdict(set)  # a few for each model

    def note(self, name: str, table: pa.Table) -> None:
        if name == "replicates":
            self.models.add(table["model"][0].as_py())
        elif name == "summary":
            self.metrics.update(table["metric"].unique().to_pylist())
        elif name == "failures":
            causes = self.causes[table["model"][0].as_py()]
            causes.update(table["reason"].unique()[: max(MOST_CAUSES - len(causes), 0)].to_pylist())

    def require_some_success(self, study: Study) -> None:
        for model, causes in self.causes.items():
            if model not in self.models:
                raise StudyError(f"model {model!r} failed in every fit: {min(causes)}")
        for name in {each.name for each in study.measurements if each.references} - self.metrics:
            for cause in sorted(set().union(*self.causes.values())):
                if cause.startswith(prefix := f"in {name}: "):
                    raise StudyError(f"metric {name!r} failed on every fit: {cause[len(prefix) :]}")


def _scenario(study: Study, case: Case, pieces: Pieces, tabulate: Tabulator, shown: int) -> Chunks:
    yield "samples", replicates.samples(study, case.scenario, shown, tabulate)
    tuned, wanted = [], tasks(study, case)
    for model in case.models:
        merged = Merged(study, case, model)
        streams = [pieces(case, task) for task in wanted if task.model is model]
        tuning = yield from _replicates(merged, streams, tabulate)
        yield from _model(tuning, tabulate, shown)
        if tuning.position >= 0:
            tuned.append(tuning.finished())
    baseline = None if merged.simulated or not tuned else _baseline(study, case, tabulate)
    for loss in study.losses:
        contest = Contest(merged, tuned, loss)
        yield from (("tuned", table) for table in contest.tuned(baseline, tabulate))
        yield from (("comparison", table) for table in contest.comparison(tabulate))


def _replicates(
    merged: Merged, streams: Sequence[Iterable[Piece]], tabulate: Tabulator
) -> Generator[Chunk, None, Tuning]:
    """Take in a model's scores, and pass on the rows that they have for single replicates."""
    for first, scores in merged.take_in(streams):
        if not first:
            choices = Choices(merged, scores)
            tuning = (ByReplicate if merged.simulated else ByRows)(merged, choices)
        tuning.add(scores)
        yield "replicates", replicates.replicates(merged, scores, first, tabulate)
        if scores.reasons.any():
            yield "failures", replicates.failures(merged.model, scores, first, tabulate)
        if choices.ways:
            yield "selection", choices.add(scores, first, tabulate)
    return tuning


def _model(tuning: Tuning, tabulate: Tabulator, shown: int) -> Chunks:
    merged, scenario = tuning.merged, tuning.merged.case.scenario
    if not (statistics := averages.statistics(merged)):
        return
    yield "summary", averages.summary(merged, statistics, tabulate)
    yield from (("coefficients", table) for table in averages.coefficients(merged, tabulate))
    if tuning.choices.ways:
        yield "selection_summary", tuning.choices.summary(tabulate)
    if tuning.position >= 0:
        yield "tuned_metrics", tuning.metrics_table(statistics, tabulate)
    if shown > 1 and "surface" in merged.whole.paths:
        yield "surfaces", pictures.surfaces(merged, tabulate)
    tune = merged.study.tune
    source = "test" if "test" in merged.whole.roc or not tune else tune.selector
    yield from (("roc", table) for table in averages.roc(merged, source, tabulate))
    if isinstance(scenario, Simulated):
        yield "pointwise", pictures.pointwise(merged, scenario, tabulate)
        yield "fits", pictures.fits(merged, scenario, shown, tabulate)
    elif isinstance(scenario, OwnData) and isinstance(tuning, ByRows) and tuning.position >= 0:
        yield from (("predictions", t) for t in predictions.predictions(tuning, scenario, tabulate))
        yield from (("confusion", t) for t in predictions.confusion(tuning, scenario, tabulate))


def _baseline(study: Study, case: Case, tabulate: Tabulator) -> Tuned:
    """Own data: the constant prediction, judged as the models are. It is too cheap to store."""
    study, case = with_baseline(study, case)
    merged = Merged(study, case, case.models[0])
    done = fit(study, case, tasks(study, case), range(study.replicates))
    for _, scores in merged.take_in([[piece] for piece in done]):
        choices = Choices(merged, scores)
    return ByRows(merged, choices).finished()
