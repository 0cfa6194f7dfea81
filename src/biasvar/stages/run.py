"""Every stage of a study, with no files: in this process, or with the fits spread over workers.

The work is cut into jobs in the order in which `summarise` takes it in, so only one scenario's
scores are held at a time. No cut changes a number.
"""

import pickle
import sys
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from biasvar import usercode
from biasvar.errors import StudyError
from biasvar.scenarios.sample import BLOCK
from biasvar.stages.fit import Task, fit, tasks
from biasvar.stages.scores import Piece
from biasvar.stages.summarise import summarise
from biasvar.study.memory import available_memory, needed_memory
from biasvar.study.resolved import Case, Study

if TYPE_CHECKING:
    import pandas as pd

PIECE_SCORES = 1_000_000  # replicates times positions, in what `summarise` takes in at once
JOBS_PER_CORE = 8  # so that no core waits long for the last job
JOB_SECONDS = 0.05, 2.0  # a shorter job is mostly overhead, and a longer one stalls the bar
AHEAD = 4  # jobs handed out for each worker

Advance = Callable[[int], object]


class Job(NamedTuple):
    case: int
    models: tuple[str, ...]
    replicates: range

    def tasks(self, study: Study) -> list[Task]:
        wanted = tasks(study, study.cases[self.case])
        return [task for task in wanted if task.model.name in self.models]

    def do(self, study: Study, advance: Advance = int) -> list[Piece]:
        def progress(replicates: int) -> None:
            advance(replicates * len(self.models))

        case = study.cases[self.case]
        return fit(study, case, self.tasks(study), self.replicates, progress=progress)


def tables(
    study: Study, cores: int = 1, progress: bool | None = False
) -> "dict[str, pd.DataFrame]":
    """The result tables. With `progress` None, a bar is shown in a notebook or a terminal."""
    workers = _workers(study, cores)
    jobs = list(_jobs(study, workers))
    chunks = defaultdict(list)
    with _bar(study, progress) as bar:
        if workers > 1 and len(jobs) > 1:
            done = _in_workers(study, jobs, min(workers, len(jobs)), bar.update)
        else:
            done = (job.do(study, bar.update) for job in jobs)
        with closing(done):
            for name, table in summarise(study, Scored(study, jobs, done)):
                chunks[name].append(table)
    joined = ((name, pa.concat_tables(chunks.pop(name))) for name in list(chunks))
    return {name: table.to_pandas(use_threads=False) for name, table in joined}


class Scored:
    """Gives `summarise` each task's pieces, and forgets them as they are taken."""

    def __init__(self, study: Study, jobs: Sequence[Job], done: Iterator[list[Piece]]) -> None:
        self.study, self.done = study, done
        self.jobs_by_case = groupby(jobs, lambda job: job.case)
        self.case: Case | None = None
        self.waiting: dict[tuple[str, str], deque[Piece]] = defaultdict(deque)

    def __call__(self, case: Case, task: Task) -> Iterator[Piece]:
        if case is not self.case:
            self.case = case
            for job in next(self.jobs_by_case)[1]:
                for each, piece in zip(job.tasks(self.study), next(self.done), strict=True):
                    self.waiting[each.model.name, each.content].append(piece)
        pieces = self.waiting.pop((task.model.name, task.content))
        return (pieces.popleft() for _ in range(len(pieces)))


def _workers(study: Study, cores: int) -> int:
    """As many as were asked for, if the memory holds them."""
    if isinstance(cores, bool) or not hasattr(cores, "__index__") or (cores < 1 and cores != -1):
        raise StudyError(f"cores must be a whole number from 1, or -1 for all, but is {cores!r}")
    if cores == 1 or not study.cases:
        return 1
    from joblib import cpu_count

    each = max(needed_memory(study, case, model) for case in study.cases for model in case.models)
    return max(min(cpu_count() if cores == -1 else int(cores), int(available_memory() / each)), 1)


def _jobs(study: Study, workers: int) -> Iterator[Job]:
    """A simulation's models share a job, and so their training sets, unless that is too long."""
    blocks = range(0, study.replicates, BLOCK)
    costs = [_block_seconds(study, case) if workers > 1 else {} for case in study.cases]
    total = len(blocks) * sum(sum(cost.values()) for cost in costs)
    shortest, longest = JOB_SECONDS
    seconds = min(max(total / (workers * JOBS_PER_CORE), shortest), longest)
    for i, (case, cost) in enumerate(zip(study.cases, costs, strict=True)):
        names = tuple(model.name for model in case.models)
        together = "fresh rows" in case.scenario.gives and sum(cost.values()) <= seconds
        positions = max(len(model.complexities) for model in case.models)
        for models in [names] if together else [(name,) for name in names]:
            count = PIECE_SCORES / (positions * BLOCK)
            if cost:
                count = min(count, seconds / sum(cost[name] for name in models))
            size = BLOCK * max(int(count), 1)
            for start in range(0, study.replicates, size):
                yield Job(i, models, range(start, min(start + size, study.replicates)))


def _block_seconds(study: Study, case: Case) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for task in tasks(study, case):
        seconds[task.model.name] += BLOCK * task.seconds(case)
    return seconds


def _bar(study: Study, progress: bool | None) -> Any:
    with warnings.catch_warnings(action="ignore"):  # that a notebook without widgets gets text
        from tqdm.auto import tqdm

    watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    return tqdm(
        total=study.replicates * sum(len(case.models) for case in study.cases),
        desc=study.title,
        bar_format="{l_bar}{bar}| {elapsed}, {remaining} to go",
        disable=not (watched if progress is None else progress),
        leave=bool(progress),
    )


def _in_workers(
    study: Study, jobs: Sequence[Job], workers: int, advance: Advance
) -> Generator[list[Piece], None, None]:
    """Each job's pieces, in order.

    The workers are new for each run. Those that `joblib.Parallel` keeps would still have the
    modules, the folder and the environment of an earlier one.
    """
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_receive, initargs=_packed(study))
    submitted = (pool.submit(_do, job) for job in jobs)
    try:
        ahead = deque(islice(submitted, AHEAD * workers))
        for job in jobs:
            pieces = ahead.popleft().result()
            ahead.extend(islice(submitted, 1))
            advance(len(job.replicates) * len(job.models))
            yield pieces
    except BrokenProcessPool as error:
        advice = "a plug-in may have crashed, or memory run out; try fewer cores"
        raise StudyError(f"a worker process died: {advice}") from error
    finally:
        pool.shutdown(kill_workers=True)


def _packed(study: Study) -> tuple[list[str], bytes]:
    """The user's files that define its classes, and the study with any objects that it holds."""
    import cloudpickle

    references = {model.reference for case in study.cases for model in case.models}
    files = [each for each in references if each and not isinstance(each, usercode.Held)]
    try:
        return files, cloudpickle.dumps(study)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise StudyError(f"the study cannot be sent to workers ({error}); use cores=1") from error


_received: list[Any] = []  # in a worker: what `_packed` gave, and then the study


def _receive(files: list[str], pickled: bytes) -> None:
    _received[:] = files, pickled


def _do(job: Job) -> list[Piece]:
    """The study is unpacked here, where an error reaches the caller as it is."""
    if not isinstance(_received[0], Study):
        files, pickled = _received
        for reference in files:
            usercode.load(reference)
        _received[:] = [pickle.loads(pickled)]
    return job.do(_received[0])
