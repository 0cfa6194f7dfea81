"""The fit stage: some tasks of one scenario, on a range of replicates."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController

from biasvar.fitting.batch import Batcher, prepared
from biasvar.fitting.block import Block
from biasvar.fitting.prediction import release_frames
from biasvar.methods import Method
from biasvar.metrics.base import Measurement
from biasvar.scenarios import OwnData, Sample, Scenario, Simulated
from biasvar.scenarios.sample import blocks, column_count
from biasvar.seeds import digest
from biasvar.stages.fit.own_data import Nested, OwnDataFit
from biasvar.stages.fit.parts import Estimated, Measured, Part
from biasvar.stages.fit.simulated import SimulatedFit
from biasvar.stages.scores import Ledger, Piece, Scores, join
from biasvar.study.resolved import Case, Model, Study
from biasvar.usercode import many_calls
from biasvar.validation.cross_validation import CrossValidation
from biasvar.validation.selection import Tune

# Measured on one core: what scoring adds to a task, for each replicate and for each prediction.
SCORING_SECONDS, PREDICTION_SECONDS = 1e-4, 4e-9


@dataclass(frozen=True, eq=False)
class Task:
    """One part of one model's scores: the unit in which work is named, stored and reused."""

    model: Model
    part: Part

    @property
    def content(self) -> str:
        """All that its scores depend on, beside the scenario and the text of code."""
        return digest(self.model.content, self.part.content)

    @property
    def references(self) -> tuple[str, ...]:
        """The user's code that it calls."""
        return (*filter(None, [self.model.reference]), *self.part.references)

    @property
    def modules(self) -> tuple[str, ...]:
        """Its code is these modules, with all that they import."""
        methods = [self.model.method]
        while isinstance(inner := getattr(methods[-1], "method", None), Method):
            methods.append(inner)
        return __name__, *(type(each).__module__ for each in (*methods, self.part.source))

    def seconds(self, case: Case) -> float:
        """Rough CPU time for one replicate: the fits, then their scores."""
        shape, columns = case.shape, column_count(case.scenario.classes)
        predictions = columns * len(self.model.complexities) * (shape.n + shape.points)
        scoring = SCORING_SECONDS + PREDICTION_SECONDS * predictions
        return self.part.seconds(prepared(self.model.method, case.scenario), shape) + scoring


def tasks(study: Study, case: Case) -> list[Task]:
    """Those of each model in turn, starting with its fit on all rows."""
    scenario, losses, found = case.scenario, study.losses, []
    for model in case.models:
        parts: list[Part] = []
        if isinstance(scenario, Simulated):
            parts.append(SimulatedFit(scenario, losses, model.method))
        elif isinstance(scenario, OwnData):
            parts.append(OwnDataFit(scenario, losses, model))
        parts += [Estimated(scenario, losses, estimator) for estimator in study.estimators]
        if study.tune and _needs_nesting(study.tune, scenario, model):
            parts.append(Nested(scenario, losses, model, study.tune))
        for measurement in study.measurements:
            if type(measurement).measure is not Measurement.measure:
                parts.append(Measured(scenario, losses, measurement))
        found += [Task(model, part) for part in parts]
    return found


def _needs_nesting(tune: Tune, scenario: Scenario, model: Model) -> bool:
    """On own data with no test file: for a choice, or where the selector holds out no splits."""
    if not isinstance(scenario, OwnData) or scenario.test:
        return False
    estimator = tune.estimator
    if len(model.complexities) == 1:
        return not isinstance(estimator, CrossValidation)
    return not estimator.lacks(model.method)


def fit(
    study: Study,
    case: Case,
    tasks: Sequence[Task],
    replicates: range,
    draw: Callable[[range], Sample] | None = None,
    progress: Callable[[int], bool | None] | None = None,
) -> list[Piece]:
    """Do each task on the same training sets, splits and test points.

    `replicates` starts on a block boundary. `draw` gives a block's sample, if it is not to be
    generated here. `progress` is told how many replicates each block has finished, and may answer
    true to end the work there.
    """
    names = dict.fromkeys(task.model.name for task in tasks)
    scorers = [Scorer(case, [t for t in tasks if t.model.name == name]) for name in names]
    ledgers = {task: Ledger() for task in tasks}
    # Once it has freed a block this large, glibc's allocator keeps smaller ones for reuse. Until
    # then, every array of a few megabytes costs its page faults anew: a fifth of a quick method.
    np.empty(32_000_000, np.uint8)
    with reproducible_arithmetic(), many_calls():
        for part in blocks(replicates):
            found: dict[Task, list[Scores]] = {task: [] for task in tasks}
            for worked in case.scenario.blocks(part):
                block = Block(case.scenario, (draw or case.scenario.sample)(worked))
                for scorer in scorers:
                    for task, scores in scorer(block).items():
                        found[task].append(scores)
            for task, parts in found.items():
                scores = join(parts)
                ledgers[task].add(block.number, scores)
                release_frames(scores.reasons)
            if progress and progress(len(part)):
                break
    return [ledger.piece() for ledger in ledgers.values()]


class Scorer:
    """Does some tasks of one model, which share its fits, a block at a time."""

    def __init__(self, case: Case, tasks: Sequence[Task]) -> None:
        self.tasks, method = tasks, tasks[0].model.method
        wanted = {extra for task in tasks for extra in task.part.wanted}
        self.batches = Batcher(method, case.scenario, case.shape, wanted)
        self.same_fits = "fresh rows" not in case.scenario.gives and not method.stochastic

    def __call__(self, block: Block) -> dict[Task, Scores]:
        found: dict[Task, list[Scores]] = {task: [] for task in self.tasks}
        for batch in self.batches(block):
            count = len(batch.training.replicates)
            for task, earlier in found.items():
                if earlier and self.same_fits and not task.part.varies:
                    earlier.append(earlier[0][:1].repeated(count))
                else:
                    earlier.append(task.part.measure(block, batch).repeated(count))
            del batch  # before the next is made
        joined = {task: join(parts) for task, parts in found.items()}
        for task, scores in joined.items():
            task.part.finish(block, self.batches, scores)
        return joined


@contextmanager
def reproducible_arithmetic() -> Iterator[None]:
    """One thread, since threads reorder sums; and no warnings, since NaN is a recorded failure."""
    import scipy.linalg  # noqa: F401  it has a BLAS of its own, which must be loaded to be limited

    with _thread_pools(len(sys.modules)).limit(limits=1), np.errstate(all="ignore"):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done again only once more modules are loaded."""
    return ThreadpoolController()
