"""What each rule does. Snakemake starts a job as `python -m biasvar.workflow.jobs ORDER JOB`.

Standard error is the job's log, and gets all that the work prints. Standard output gets only
the cause of a failure. A job imports only what it needs, since imports are most of a short one.
"""

import os
import shutil
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import biasvar
from biasvar.errors import StudyError
from biasvar.workflow.keys import Code, Sources, case_content
from biasvar.workflow.orders import Job, Order
from biasvar.workflow.publish import MANIFEST, Published, Report
from biasvar.workflow.store import gaps, no_room, whole

if TYPE_CHECKING:
    from biasvar.study import Case, Study


def generate(order: Order, job: Job) -> None:
    from biasvar.workflow.parquet import write_dataset

    study = resolved(order)
    for case in job.work:
        with whole(order.store.dataset(order.frozen["datasets"][case]), order.staging) as partial:
            write_dataset(study.cases[case].scenario, study.replicates, partial)
            verify(order, "fit")


def fit(order: Order, job: Job) -> None:
    """A second attempt skips the shards that the first one stored."""
    from biasvar.stages.fit import fit, tasks
    from biasvar.workflow.parquet import Draw

    study, store, progress = resolved(order), order.store, Progress(order, job)
    for i, planned, start, stop, seconds in job.work:
        case, keys, replicates = study.cases[i], order.frozen["scores"][i], range(start, stop)
        left = [j for j in planned if not store.has(keys[j], replicates)]
        if not left:
            continue
        dataset = order.frozen["datasets"][i]
        draw = Draw(case.scenario, store.dataset(dataset) if dataset else None)
        tick = progress.ticker(seconds / len(replicates))
        listed = tasks(study, case)
        pieces = fit(study, case, [listed[j] for j in left], replicates, draw, tick)
        verify(order, "fit")
        for j, piece in zip(left, pieces, strict=True):
            store.save(keys[j], replicates, piece.arrays(), order.staging)


def summarise(order: Order, job: Job) -> None:
    from biasvar.stages.fit import Task, tasks
    from biasvar.stages.scores import Piece
    from biasvar.stages.summarise import summarise
    from biasvar.workflow.parquet import write_tables

    study, store = resolved(order), order.store
    keys = {
        (case.label, task.content): key
        for case, keys in zip(study.cases, order.frozen["scores"], strict=True)
        for task, key in zip(tasks(study, case), keys, strict=True)
    }

    def pieces(case: "Case", task: Task) -> Iterator[Piece]:
        key = keys[case.label, task.content]
        ranges = store.pieces(key, study.replicates)
        if gaps(ranges, study.replicates):
            raise StudyError(f"scores are missing from {store.scores(key)}; run it again")
        return (Piece.from_arrays(store.load(key, replicates)) for replicates in ranges)

    with staged(order, "tables") as folder:
        write_tables(summarise(study, pieces), folder)
        verify(order, "summarise")


def draw(order: Order, job: Job) -> None:
    """From the tables that have just been summarised, or else from the published ones."""
    from biasvar.figures.draw import write_figures
    from biasvar.tables.export import write_tables

    source = order.staging / "tables"
    if not source.exists():
        source = order.store.results / order.study
    with staged(order, "results") as view:
        (view / MANIFEST).write_text(order.frozen["manifest"], encoding="utf-8")
        for table in source.glob("[!.]*.parquet"):
            (view / table.name).symlink_to(table)
    results = biasvar.load(order.staging / "results")
    with staged(order, "drawing") as folder:
        shutil.copy(order.staging / "results" / MANIFEST, folder)
        try:
            write_tables(results, folder / "tables")
            write_figures(results, folder / "figures")
        except Exception as error:
            error.add_note(f"its tables are in {order.staging / 'results'}")
            raise
        verify(order, "draw")


def publish(order: Order, job: Job) -> None:
    with order.store.publishing():
        published = Published(order.store.results / order.study)
        new = {part: key for part, key in order.keys.items() if (order.staging / part).exists()}
        if any(published.key(part) != order.keys[part] for part in order.keys.keys() - new):
            raise StudyError("publishing was cut short; run it again")
        if new:
            published.replace(new, order.staging)
        shutil.rmtree(order.staging, ignore_errors=True)


def report(order: Order, job: Job) -> None:
    with order.store.publishing():
        if not (page := Report(order.store.results, Sources())).current():
            page.write()
    shutil.rmtree(order.staging, ignore_errors=True)


def refuse(order: Order, job: Job) -> None:
    raise StudyError(order.frozen["refusal"])


RULES = {rule.__name__: rule for rule in (generate, fit, summarise, draw, publish, report, refuse)}


def resolved(order: Order) -> "Study":
    """The study as it was planned. Data files and code are not copied, so they are checked."""
    from biasvar.study import resolve

    verify(order, "fit")
    study = resolve(order.study, order.frozen["document"], order.frozen["folder"])
    if [case_content(case) for case in study.cases] != order.frozen["contents"]:
        raise StudyError("a file that it reads changed after this run was planned; run it again")
    return study


def verify(order: Order, rule: str) -> None:
    """Nothing may be stored under the key of other code than that which made it."""
    if changed := Code(**order.frozen["code"][rule]).changed():
        raise StudyError(f"{changed} changed after this run was planned; run it again")


@contextmanager
def staged(order: Order, part: str) -> Iterator[Path]:
    """A folder to fill, which gets the name `part` only if all goes well."""
    partial = order.staging / f"{part}.partial"
    for earlier in (partial, order.staging / part):
        shutil.rmtree(earlier, ignore_errors=True)
    partial.mkdir()
    yield partial
    partial.rename(order.staging / part)


class Progress:
    """Tells `biasvar run` how far a fit has come, and stops one that has outlived its run."""

    def __init__(self, order: Order, job: Job) -> None:
        self.order, self.job = order, job
        self.seconds, self.told = 0.0, time.monotonic()

    def ticker(self, seconds: float) -> Callable[[int], None]:
        """For replicates that are each estimated at `seconds`."""

        def tick(replicates: int) -> None:
            self.seconds += replicates * seconds
            if time.monotonic() - self.told > 0.5:
                self.told = time.monotonic()
                if not self.order.staging.exists():
                    raise StudyError("a later run has taken over")
                share = self.seconds / self.job.seconds
                self.order.file(self.job.id, "progress").write_text(str(share))

        return tick


def work(order: Order, job: Job) -> str | None:
    """Do the job, and leave its receipt or its cause of failure. Gives that cause.

    Snakemake's own `touch` would also give a receipt to a cluster job that never got this far.
    """
    file = order.file(job.id, "cause")
    try:
        file.unlink(missing_ok=True)
        RULES[job.rule](order, job)
        order.file(job.id).touch()
    except BaseException as error:
        cause = explain(error, order, job)
        with suppress(OSError):
            file.write_text(cause, encoding="utf-8")
        with suppress(OSError):
            traceback.print_exc()
        return cause
    return None


def explain(error: BaseException, order: Order, job: Job) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted; the same command will go on from here"
    if isinstance(error, StudyError):
        cause = str(error)
    elif full := no_room(error, order.store.results):
        cause = full
    elif isinstance(error, MemoryError):
        cause = f"its {job.rule} job ran out of memory; use fewer rows, predictors or test points"
    else:
        notes = [*getattr(error, "__notes__", []), f"see {order.file(job.id, 'log')}"]
        cause = f"{job.rule} failed with {type(error).__name__}: {error} ({'; '.join(notes)})"
    return cause if job.rule in ("report", "refuse") else f"{order.study}: {cause}"


def main(order_file: str, job: str) -> int:
    screen = os.fdopen(os.dup(1), "w", errors="backslashreplace")
    os.dup2(2, 1)
    order = Order.read(order_file)
    if cause := work(order, order.jobs[job]):
        print(f"error: {cause}", file=screen, flush=True)
    return int(cause is not None)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
