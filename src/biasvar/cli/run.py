"""`biasvar run`: the shipped Snakefile, with a progress bar in place of Snakemake's log."""

import gc
import os
import sys
import tempfile
import textwrap
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import biasvar
from biasvar.errors import StudyError
from biasvar.workflow import shipped
from biasvar.workflow.worker import Server

if TYPE_CHECKING:
    from biasvar.workflow.pipeline import Pipeline

FINDINGS = 8  # shown in all, but at least one for each study, and after all its cautions
LOG_LINES = 30  # shown when Snakemake fails for a reason of its own
BAR = "{percentage:3.0f}% |{bar}| {elapsed} so far, about {remaining} to go"


def run(
    studies: Path | None, cores: int | None, results: Path, verbose: bool, flags: list[str]
) -> int:
    if not os.access(".", os.W_OK) and not os.access(".snakemake", os.W_OK):
        raise StudyError(f"cannot write to {Path.cwd()}, where Snakemake keeps its logs")
    gc.set_threshold(100_000)  # starting is mostly importing, which leaves little to collect
    with writable_cache():
        server = Server()  # first, so that it imports its libraries while Snakemake starts
        from biasvar.workflow.pipeline import Pipeline

        return _run(Pipeline(studies, results, server), cores, results, verbose, flags)


def _run(
    pipeline: "Pipeline", cores: int | None, results: Path, verbose: bool, flags: list[str]
) -> int:
    with ThreadPoolExecutor(1) as beside, ExitStack() as stack:
        ended = threading.Event()
        summary = beside.submit(closing_summary, pipeline, results, ended)
        stack.callback(ended.set)
        if not verbose:
            log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            stack.enter_context(progress_bar(pipeline, stack.enter_context(diverted_stderr(log))))
        status = snakemake(pipeline, cores, flags)
        if not verbose:
            sys.stderr.flush()
            log.seek(0)
            lines = log.readlines()
    if pipeline.lock and (text := summary.result()):
        worked = pipeline.reporting or any(order.due for order in pipeline.orders.values())
        state = "" if worked else "Everything was up to date. "
        print(f"{text}\n\n{state}Open {results / 'report.html'} for the full results.", flush=True)
    if not verbose:
        causes = pipeline.causes() if status else []
        if not causes and (status or not pipeline.lock):
            sys.stderr.writelines(lines[-LOG_LINES:])
        sys.stderr.writelines(f"error: {cause}\n" for cause in causes)
    return status


def snakemake(pipeline: "Pipeline", cores: int | None, flags: list[str]) -> int:
    """In this process, so that killing the command ends the run and frees its lock."""
    from snakemake.cli import main

    words = ["--cores", str(cores or "all")] if cores or not _has_profile(flags) else []
    words += ["--workflow-profile", str(shipped("profiles/default/config.yaml"))]
    words += ["--snakefile", str(shipped("Snakefile")), *map(_shipped_profile, flags)]
    type(pipeline).watched = pipeline
    try:
        main(words)
    except SystemExit as end:
        return int(bool(end.code))
    finally:
        type(pipeline).watched = None
        pipeline.stop_server()
        if pipeline.lock:
            pipeline.lock.close()
    return 0


def _has_profile(flags: list[str]) -> bool:
    return any(flag.partition("=")[0] == "--profile" for flag in flags)


def _shipped_profile(flag: str) -> str:
    """`profiles/slurm` means ours, unless the working directory has one."""
    option, equals, value = flag.rpartition("=")
    if value.rstrip("/") == "profiles/slurm" and not Path(value).exists():
        return f"{option}{equals}{shipped(value)}"
    return flag


@contextmanager
def writable_cache() -> Iterator[None]:
    """Snakemake and Matplotlib write under the home folder. If it is read-only, lend another."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with ExitStack() as stack:
        if not os.access(next(filter(Path.exists, (cache, *cache.parents))), os.W_OK):
            spare = stack.enter_context(tempfile.TemporaryDirectory(prefix="biasvar-"))
            os.environ["XDG_CACHE_HOME"] = os.environ["MPLCONFIGDIR"] = spare
        yield


@contextmanager
def diverted_stderr(log: IO[str]) -> Iterator[IO[str]]:
    """Send this process's and its jobs' standard error to `log`. Gives the real one."""
    sys.stderr.flush()
    with os.fdopen(os.dup(2), "w", errors="backslashreplace") as screen:
        os.dup2(log.fileno(), 2)
        try:
            yield screen
        finally:
            sys.stderr.flush()
            os.dup2(screen.fileno(), 2)


@contextmanager
def progress_bar(pipeline: "Pipeline", screen: IO[str]) -> Iterator[None]:
    ended = threading.Event()
    watcher = threading.Thread(target=_watch, args=(pipeline, screen, ended))
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _watch(pipeline: "Pipeline", screen: IO[str], ended: threading.Event) -> None:
    """Jobs count by their estimated time. On a terminal the bar moves; a log gets a few lines."""
    while not pipeline.started:
        if ended.wait(0.1):
            return
    from tqdm import tqdm

    for refusal in pipeline.refusals():
        print(f"error: {refusal}", file=screen, flush=True)
    jobs = [(order, job) for order in pipeline.orders.values() for job in order.due]
    total, live = sum(job.seconds for _, job in jobs), screen.isatty()
    pause = max(0.3 if live else 10, len(jobs) / 200)
    options = {"bar_format": BAR, "ncols": 70, "leave": False, "smoothing": 0, "miniters": 0}
    with tqdm(total=total, file=screen, delay=1 if live else float("inf"), **options) as bar:
        while not ended.wait(pause):
            done = sum(job.seconds * order.share_done(job) for order, job in jobs)
            bar.update(max(min(done, total) - bar.n, 0))
            if not live:
                print(bar, file=screen, flush=True)
                pause = min(pause * 1.5, 600)


def closing_summary(pipeline: "Pipeline", results: Path, ended: threading.Event) -> str:
    """The findings of each study that has the results asked for, read while the report is made."""
    while not (pipeline.reporting or ended.is_set()):
        ended.wait(0.05)
    orders = pipeline.orders if pipeline.lock else {}
    lines, names = [], [name for name, order in orders.items() if order.file("publish").exists()]
    for name in names:
        from biasvar.tables.findings import findings

        stored = biasvar.load(results / name)
        lines.append(f"{stored.manifest['title']}  ({results / name}{os.sep})")
        for finding in findings(stored, max(FINDINGS // len(names), 1)):
            lines.append(
                textwrap.fill(finding, 100, initial_indent="  - ", subsequent_indent="    ")
            )
    return "\n".join(lines)
