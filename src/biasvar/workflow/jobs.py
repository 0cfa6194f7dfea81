"""What each rule does. A job imports only what it needs, since imports are most of a short one."""

import json
import shutil
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any

import biasvar
from biasvar.environment import processor
from biasvar.errors import StudyError
from biasvar.workflow.keys import Code, Sources, case_content
from biasvar.workflow.orders import Job, Order, Status
from biasvar.workflow.publish import MANIFEST, Published, Report
from biasvar.workflow.store import gaps, no_room, whole

if TYPE_CHECKING:
    from biasvar.scenarios import Sample
    from biasvar.stages.fit import Task
    from biasvar.study import Case, Study


INTERRUPTED = "interrupted; the same command will go on from here"
PLANNING = ("rehearsal", "timing")  # jobs with no log, and no place in the store
SLICE_SECONDS = 20.0  # fits are stored this often, or after each block that takes longer
_inherited: list[Callable[[], Any]] = []  # the work of `in_forks`


def rehearsal(order: Order, job: Job, status: Status) -> None:
    """Also does `timing`. The planner starts these two itself, and reads what they find."""
    from biasvar.workflow.handover import study_of
    from biasvar.workflow.rehearsal import rehearse_cases, time_models

    study = study_of(order)
    found = (time_models if job.rule == "timing" else rehearse_cases)(study, job.work, status)
    order.file(job.id, "json").write_text(json.dumps(found))


def generate(order: Order, job: Job, status: Status) -> None:
    from biasvar.workflow.parquet import write_dataset

    study = resolved(order)
    for i in job.work:
        case = study.cases[i]
        status.place = case.label, [], 0, study.replicates
        with whole(order.store.dataset(order.frozen["datasets"][i]), order.staging) as file:
            write_dataset(case.scenario, study.replicates, file)
            verify_numbers(order, study, i, [], status)


def fit(order: Order, job: Job, status: Status) -> None:
    """Each shard is stored a slice at a time. A second attempt skips what the first one stored."""
    study = resolved(order)
    for i, planned, first, stop, seconds in job.work:
        keys, shard = order.frozen["scores"][i], range(first, stop)
        share = seconds / job.seconds / len(shard)  # of the job, for one replicate
        reached = {j: order.store.reach(keys[j], shard) for j in planned}
        while (start := min(reached.values())) < stop:
            # The tasks that are furthest behind go on, until they catch up with some others.
            behind = [j for j in planned if reached[j] == start]
            end = min((edge for edge in reached.values() if edge > start), default=stop)
            end = _fit_slice(order, study, i, behind, range(start, end), share, status)
            reached |= dict.fromkeys(behind, end)


def _fit_slice(
    order: Order,
    study: "Study",
    i: int,
    numbers: list[int],
    replicates: range,
    share: float,
    status: Status,
) -> int:
    """Fit some tasks of case `i` until time is up, and store them. Gives the replicate reached."""
    from biasvar.stages.fit import fit, tasks
    from biasvar.workflow.parquet import Draw

    case, store, dataset = study.cases[i], order.store, order.frozen["datasets"][i]
    listed = tasks(study, case)
    chosen = [listed[j] for j in numbers]
    models = list(dict.fromkeys(task.model.name for task in chosen))
    stored = Draw(case.scenario, store.dataset(dataset) if dataset else None)
    deadline = time.monotonic() + SLICE_SECONDS

    def draw(block: range) -> "Sample":
        status.place = case.label, models, block.start, block.stop
        return stored(block)

    def time_is_up(done: int) -> bool:
        status.share += done * share
        return time.monotonic() > deadline

    pieces = fit(study, case, chosen, replicates, draw, time_is_up)
    verify_numbers(order, study, i, chosen, status)
    replicates = replicates[: len(pieces[0].scores)]
    for j, piece in zip(numbers, pieces, strict=True):
        store.save(order.frozen["scores"][i][j], replicates, piece.arrays(), order.staging)
    return replicates.stop


def refit_singly(order: Order, place: list, status: Status) -> None:
    """After a crash in some block: each of its fits in turn, as `biasvar replay` would make it."""
    from biasvar.stages.replay import replay

    study, (scenario, models, start, stop) = resolved(order), place
    for replicate in range(start, stop):
        for model in models:
            status.place = scenario, [model], replicate, replicate + 1
            with suppress(Exception):
                replay(study, scenario, model, replicate)


def summarise(order: Order, job: Job, status: Status) -> None:
    from biasvar.stages.fit import tasks
    from biasvar.stages.scores import Piece
    from biasvar.stages.summarise import summarise
    from biasvar.workflow.parquet import write_tables

    study, store = resolved(order), order.store
    keys = {
        (case.label, task.content): key
        for case, keys in zip(study.cases, order.frozen["scores"], strict=True)
        for task, key in zip(tasks(study, case), keys, strict=True)
    }

    def pieces(case: "Case", task: "Task") -> Iterator[Piece]:
        key = keys[case.label, task.content]
        ranges = store.pieces(key, study.replicates)
        if gaps(ranges, study.replicates):
            raise StudyError(f"scores are missing from {store.scores(key)}; run it again")
        return (Piece.from_arrays(store.load(key, replicates)) for replicates in ranges)

    with staged(order, "tables") as folder:
        write_tables(summarise(study, pieces), folder)
        verify(order, "summarise")


def draw(order: Order, job: Job, status: Status) -> None:
    """From the tables that have just been summarised, or else from the published ones."""
    from biasvar.figures.draw import write_figures
    from biasvar.tables.export import write_tables
    from biasvar.tables.source import write_source

    source = order.staging / "tables"
    if not source.exists():
        source = order.store.results / order.study
    with staged(order, "results") as view:
        (view / MANIFEST).write_text(order.frozen["manifest"], encoding="utf-8")
        for table in source.glob("[!.]*.parquet"):
            (view / table.name).symlink_to(table)
    results = biasvar.load(order.staging / "results")

    def with_tables(folder: Path, write: Callable[[str], Any], names: list[str]) -> list[Any]:
        """Printing the tables shares the cores with the figures."""
        work = [partial(write, name) for name in names]
        work.append(partial(write_tables, results, folder / "tables"))
        return in_forks(work, job.cores)[:-1]

    with staged(order, "drawing") as folder:
        shutil.copy(order.staging / "results" / MANIFEST, folder)
        try:
            write_figures(results, folder / "figures", partial(with_tables, folder))
        except Exception as error:
            error.add_note(f"its tables are in {order.staging / 'results'}")
            raise
        verify(order, "draw")
    if "source" in order.keys:
        home, files = Path(order.frozen["folder"]), map(Path, order.frozen["files"])
        with staged(order, "source") as folder:
            write_source(order.study, order.frozen["document"], home, files, folder)


def publish(order: Order, job: Job, status: Status) -> None:
    with order.store.publishing():
        published = Published(order.store.results / order.study)
        new = {part: key for part, key in order.keys.items() if (order.staging / part).exists()}
        if any(published.key(part) != order.keys[part] for part in order.keys.keys() - new):
            raise StudyError("publishing was cut short; run it again")
        if new:
            published.replace(new, order.staging)
        shutil.rmtree(order.staging, ignore_errors=True)
    order.data.unlink(missing_ok=True)


def report(order: Order, job: Job, status: Status) -> None:
    def spread(make: Callable[[str], Any], folders: Iterable[str]) -> list[Any]:
        return in_forks([partial(make, folder) for folder in folders], job.cores)

    order.file(job.id, "progress").write_text("0")
    with order.store.publishing():
        if not (page := Report(order.store.results, Sources())).current():
            page.write(spread)
    shutil.rmtree(order.staging, ignore_errors=True)


def refuse(order: Order, job: Job, status: Status) -> None:
    raise StudyError(order.frozen["refusal"])


RULES = {
    rule.__name__: rule
    for rule in (rehearsal, generate, fit, summarise, draw, publish, report, refuse)
}
RULES["timing"] = rehearsal


def resolved(order: Order) -> "Study":
    """The study as it was planned. Its files and code may have changed, so they are checked."""
    from biasvar.workflow.handover import study_of

    verify(order, "fit")
    study = study_of(order)
    if [case_content(case) for case in study.cases] != order.frozen["contents"]:
        raise StudyError("a file that it reads changed after this run was planned; run it again")
    return study


def verify(order: Order, rule: str) -> None:
    """Nothing may be stored under the key of other code than that which made it."""
    if changed := Code(**order.frozen["code"][rule]).changed():
        raise StudyError(f"{changed} changed after this run was planned; run it again")


def verify_numbers(
    order: Order, study: "Study", i: int, tasks: list["Task"], status: Status
) -> None:
    """The user's code must still do as in its rehearsal. Another processor may round otherwise."""
    verify(order, "fit")
    planned = order.frozen["witnesses"][i]
    if planned and order.frozen["processor"] == processor():
        from biasvar.workflow.rehearsal import Rehearsal

        rehearsal = Rehearsal(study, study.cases[i], status, repeated=None)
        found = rehearsal.findings(tasks, timing=False)
        if any(planned.get(name) != witness for name, witness in found.witnesses.items()):
            raise StudyError(
                "its code gives other numbers than when this run was planned. If something that "
                "it reads has changed, run it again; if not, seed what it draws"
            )


@contextmanager
def staged(order: Order, part: str) -> Iterator[Path]:
    """A folder to fill, which gets the name `part` only if all goes well."""
    unfinished = order.staging / f"{part}.partial"
    for earlier in (unfinished, order.staging / part):
        shutil.rmtree(earlier, ignore_errors=True)
    unfinished.mkdir()
    yield unfinished
    unfinished.rename(order.staging / part)


def in_forks(work: Sequence[Callable[[], Any]], cores: int) -> list[Any]:
    """What each function gives. The processes are forked, so the functions need not pickle."""
    if cores == 1 or len(work) < 2:
        return [function() for function in work]
    _inherited[:] = work
    with ProcessPoolExecutor(min(cores, len(work)), get_context("fork")) as pool:
        return list(pool.map(_call_inherited, range(len(work))))


def _call_inherited(number: int) -> Any:
    return _inherited[number]()


def work(order: Order, job: Job, status: Status | None = None) -> str | None:
    """Do the job, and leave its receipt or its cause of failure. Gives that cause.

    Snakemake's own `touch` would also give a receipt to a cluster job that never got this far.
    """
    try:
        order.file(job.id, "cause").unlink(missing_ok=True)
        RULES[job.rule](order, job, status or Status())
        order.file(job.id).touch()
    except BaseException as error:
        cause = explain(error, order, job)
        order.fail(job, cause)
        with suppress(OSError):
            traceback.print_exc()
            if not (log := order.file(job.id, "log")).exists():  # its rule's log is elsewhere
                log.write_text(traceback.format_exc(), encoding="utf-8")
        return cause
    return None


def explain(error: BaseException, order: Order, job: Job) -> str:
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(error, StudyError):
        cause = str(error)
    elif full := no_room(error, order.store.results):
        cause = full
    elif isinstance(error, MemoryError):
        cause = (
            f"its {job.rule} job ran out of memory; run it again with more, or with fewer rows, "
            "predictors or test points"
        )
    else:
        notes = [f"{job.rule} failed with {type(error).__name__}: {error}"]
        notes += getattr(error, "__notes__", [])
        if job.rule not in PLANNING:
            notes.append(f"see {order.file(job.id, 'log')}")
        cause = "; ".join(notes)
    return order.named(job, cause)
