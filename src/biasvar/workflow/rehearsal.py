"""Rehearsing the user's code on one replicate, when a run is planned.

Its text does not show all that it depends on: a file that it opens, a variable, another program,
a library. Its numbers do. So a digest of them, its witness, is part of the key of all that the
code is used for. The same fits measure what it costs, and show code that does not repeat.
"""

import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from biasvar.errors import StudyError
from biasvar.scenarios.sample import BLOCK
from biasvar.seeds import digest
from biasvar.stages.fit import Task, fit, reproducible_arithmetic, tasks
from biasvar.stages.fit.parts import Estimated, Measured, OnAllRows
from biasvar.study import Case, Study
from biasvar.validation.cross_validation import MonteCarlo
from biasvar.workflow.handover import frozen_study, leave_data
from biasvar.workflow.orders import Job, Order, Status
from biasvar.workflow.worker import ADDRESS, COMMAND

# The first block has further fits, for figures. If every fit of a replicate fails, it shows
# nothing, and the next of these is tried.
TRIED = (BLOCK, 2 * BLOCK, 3 * BLOCK)
ONE_SPLIT = MonteCarlo(holdout=0.2, splits=1)
QUICK = 4.0  # seconds; a slower fit is repeated only by the job that uses it
CASES = 8  # at least so many for each process


@dataclass
class Findings:
    """What the rehearsal of one case showed, by a task's `content`, or under "scenario"."""

    witnesses: dict[str, str] = field(default_factory=dict)
    ratios: dict[str, float] = field(default_factory=dict)  # measured over estimated time
    sample_seconds: float = 0.0  # to draw one training set
    memory: float = 0.0  # the most bytes that the rehearsal held
    # For each of the user's metrics, and each model: why it failed on all fits, or else nothing.
    faults: dict[str, list[str]] = field(default_factory=dict)

    def seconds(self, together: Sequence[Task], case: Case) -> list[float]:
        """For one replicate of each of one model's tasks. Metrics share its fit on all rows."""
        each = [task.seconds(case) * self.ratios.get(task.content, 1.0) for task in together]
        shared = each[0] if isinstance(together[0].part, OnAllRows) else 0.0
        return [
            max(seconds - shared, seconds / 20) if isinstance(task.part, Measured) else seconds
            for task, seconds in zip(together, each, strict=True)
        ]


class Rehearsal:
    """Of one case. Code is run twice unless it is in `repeated`, or that is None."""

    def __init__(self, study: Study, case: Case, status: Status, repeated: set | None) -> None:
        self.study, self.case, self.status, self.repeated = study, case, status, repeated

    def findings(self, wanted: Sequence[Task], timing: bool) -> Findings:
        found = Findings()
        if references := self.case.scenario.references:
            self.status.place = self.case.label, [], TRIED[0], TRIED[0] + 1
            found.witnesses["scenario"], _ = self._try(
                self._data, "the scenario's code", references
            )
            found.sample_seconds = _timed(lambda: self.case.scenario.sample(_only(TRIED[0])))[1]
        own = [task for task in wanted if task.references]
        if not own:
            return found
        with_one_split = tasks(replace(self.study, estimators=(ONE_SPLIT,), tune=None), self.case)
        for name in dict.fromkeys(task.model.name for task in own):
            listed = [task for task in with_one_split if task.model.name == name]
            whole = next(task for task in listed if isinstance(task.part, OnAllRows))
            split = next((task for task in listed if isinstance(task.part, Estimated)), whole)
            self._try_model([t for t in own if t.model.name == name], whole, split, timing, found)
        return found

    def _try_model(
        self, own: list[Task], whole: Task, split: Task, timing: bool, found: Findings
    ) -> None:
        """The fit on all rows stands for the model, and one split for every error estimator."""
        witness, ratio, split_ratio = "", 1.0, 1.0
        if whole.references:
            witness, ratio, _ = self._try_task(whole)
            # With no test rows, only a split shows how it predicts rows that it has not seen.
            telling = "fresh rows" not in self.case.scenario.gives
            if telling or (timing and self.study.estimators):
                held_out, split_ratio, _ = self._try_task(split)
                witness += held_out if telling else ""
        for task in own:
            seen, slower = "", ratio if isinstance(task.part, OnAllRows | Measured) else split_ratio
            if isinstance(task.part, Measured) and task.part.references:
                seen, slower, fault = self._try_task(task)
                found.faults.setdefault(task.part.measurement.name, []).append(fault)
            found.witnesses[task.content] = digest(witness, seen)
            found.ratios[task.content] = slower

    def _try_task(self, task: Task) -> tuple[str, float, str]:
        """Its witness, its measured time over its estimate, and a reason if every fit failed."""
        what = f"model {task.model.name!r}"
        if task.part.references:
            what = f"the metric {Path(task.part.references[0]).name}, of {what},"
        failed: dict[int, str] = {}

        def scores(replicate: int) -> Iterable[np.ndarray]:
            self.status.place = self.case.label, [task.model.name], replicate, replicate + 1
            (piece,) = fit(self.study, self.case, [task], _only(replicate))
            if piece.scores.reasons.astype(bool).all():
                failed[replicate] = str(piece.scores.reasons.flat[0])
            return piece.arrays().values()

        code = task.model.name, type(task.part).__name__, *task.references
        for replicate in TRIED:
            witness, seconds = self._try(partial(scores, replicate), what, code)
            if replicate not in failed:
                break
        # Laying out a block is shared by ten replicates and all models.
        _, layout = _timed(partial(fit, self.study, self.case, [], _only(replicate)))
        ratio = max(seconds - layout, seconds / 10) / task.seconds(self.case)
        return witness, ratio, failed.get(replicate, "")

    def _try(
        self, work: Callable[[], Iterable[np.ndarray]], what: str, code: tuple[str, ...]
    ) -> tuple[str, float]:
        """A witness and its seconds. A second go also times it without its imports."""
        modules = len(sys.modules)
        witness, seconds = _timed(lambda: _digest(work()))
        worth = seconds < QUICK or len(sys.modules) > modules
        if self.repeated is not None and code not in self.repeated and worth:
            self.repeated.add(code)
            again, later = _timed(lambda: _digest(work()))
            seconds = min(seconds, later)
            if again != witness:
                raise StudyError(
                    f"{what} gave other numbers when the same replicate was run again; draw "
                    "only from the seed or the rng that it is given, and keep nothing between calls"
                )
        return witness, seconds

    def _data(self) -> Iterable[np.ndarray]:
        with reproducible_arithmetic():
            sample = self.case.scenario.sample(_only(TRIED[0]))
            test = self.case.scenario.test_rows(sample)
        truth = (test.truth.mean, test.truth.variance) if test and test.truth else ()
        rows = (test.x, test.y) if test else ()
        return [array for array in (sample.x, sample.y, *rows, *truth) if array is not None]


def rehearse_cases(study: Study, cases: list[int], status: Status) -> dict[int, dict]:
    """The job `rehearsal`."""
    found, repeated = {}, set[tuple[str, ...]]()
    for i in cases:
        case = study.cases[i]
        findings = Rehearsal(study, case, status, repeated).findings(tasks(study, case), True)
        found[i] = asdict(replace(findings, memory=_peak_memory()))
    return found


def time_models(study: Study, wanted: list, status: Status) -> dict[str, tuple[float, float]]:
    """The job `timing`: by model, its measured time over its estimate, and the peak of memory."""
    found = {}
    for name, i, least_seconds in wanted:
        case = study.cases[i]
        own = [t for t in tasks(study, case) if t.model.name == name and not t.references]
        estimate = sum(Findings().seconds(own, case))
        # A block if that is quick, and `least_seconds` if that is more.
        count = max(min(BLOCK, int(QUICK / estimate)), int(least_seconds / estimate))
        if count := min(count, study.replicates):
            # Early blocks also do work for figures and error bars, so those in the middle are used.
            start = (study.replicates - count) // 2 // BLOCK * BLOCK
            work = partial(fit, study, case, own, range(start, start + count))
            seconds = min(_timed(work)[1] for _ in range(2))  # one compiles
            found[name] = seconds / count / estimate, _peak_memory()
    return found


def rehearse(studies: Mapping[Path, Study], cores: int) -> dict[Path, dict[int, Findings] | str]:
    """By study, the findings of each case that calls user's code, or why the study cannot run."""
    found: dict[Path, Any] = {source: {} for source in studies}
    shares = []
    for source, study in studies.items():
        wanted = [i for i, case in enumerate(study.cases) if _calls_user_code(study, case)]
        count = min(cores, math.ceil(len(wanted) / CASES))
        shares += [(source, study, wanted[k::count]) for k in range(count)]
    for (source, *_), outcome in zip(shares, start_jobs("rehearsal", shares, cores), strict=True):
        if isinstance(outcome, str):
            found[source] = outcome
        elif isinstance(found[source], dict):
            found[source] |= {int(i): Findings(**each) for i, each in outcome.items()}
    for source, cases in found.items():
        if isinstance(cases, dict) and (fault := _broken_metric(cases.values())):
            found[source] = f"{source}: {fault}"
    return found


def _broken_metric(cases: Iterable[Findings]) -> str | None:
    """Why one of the user's metrics is refused: it failed for every model, in every scenario."""
    faults: dict[str, list[str]] = defaultdict(list)
    for findings in cases:
        for name, causes in findings.faults.items():
            faults[name] += causes
    for name, causes in faults.items():
        if all(causes):
            cause = causes[0].removeprefix(f"in {name}: ")
            return f"metric {name!r} failed on every fit that was tried: {cause}"
    return None


def start_jobs(rule: str, shares: Sequence[tuple[Path, Study, list]], cores: int) -> list[Any]:
    """What each job gives, or why it failed. A crash in its process costs only its study."""

    def start(share: tuple[Path, Study, list]) -> Any:
        source, study, work = share
        job = Job(rule, work=work)
        # A server removes its folder even if the run is killed.
        with tempfile.TemporaryDirectory(prefix="biasvar-", dir=os.environ.get(ADDRESS)) as folder:
            order = Order(
                "", study.name, {job.id: job}, frozen=frozen_study(study, source), name=folder
            )
            leave_data(study, order)
            order.path.write_text(json.dumps(asdict(order)))
            run = subprocess.run([*COMMAND, order.path, job.id], capture_output=True, check=False)
            if run.returncode:
                said = run.stderr.decode(errors="replace")[-500:]
                return order.cause(job) or order.named(job, f"its code could not be tried: {said}")
            return json.loads(order.file(job.id, "json").read_bytes())

    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(start, shares))


def _peak_memory() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


def _calls_user_code(study: Study, case: Case) -> bool:
    return bool(case.scenario.references) or any(task.references for task in tasks(study, case))


def _only(replicate: int) -> range:
    return range(replicate, replicate + 1)


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """CPU time, which other work on the machine does not swell; but the clock's, if it waited."""
    waits = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
    clock, cpu = time.perf_counter(), time.process_time()
    found = work()
    waited = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw > waits
    return found, time.perf_counter() - clock if waited else time.process_time() - cpu


def _digest(arrays: Iterable[np.ndarray]) -> str:
    """To about seven figures, and without what rounding leaves of a zero.

    Text is left out: the message of a failure may hold an address or a time.
    """
    numbers = [np.ravel(array) for array in map(np.asarray, arrays) if array.dtype.kind in "biuf"]
    values = np.concatenate(numbers).astype(float)
    fraction, exponent = np.frexp(np.where(np.abs(values) < 1e-25, 0.0, values))
    fraction = np.nan_to_num(fraction, nan=2.0, posinf=3.0, neginf=-3.0)
    with np.errstate(over="ignore"):
        rounded = np.ldexp(fraction.astype(np.float32).astype(float), exponent)
    return digest(rounded.tobytes().hex())
