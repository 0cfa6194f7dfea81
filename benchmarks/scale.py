"""The suites that watch whole processes: growth in time and memory, and Snakemake's cost."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import psutil

from benchmarks.cells import KNN, SPLINE, Cell, chosen, span
from benchmarks.markdown import figure, header, row, times
from benchmarks.timing import FEWEST, run

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
PROGRAMS = Path(sys.executable).parent

# By df and on random x, as users ask for it.
SPLINE_BY_DF = replace(SPLINE, x="uniform", parameter="df", values=span(2, 50, 30))
SHORT, LONG = 1, 70  # in-process CPU seconds to aim for; the long study must pass a minute

TIMED_RUN = """
import json, sys, time, biasvar
warm_up, study = json.loads(sys.argv[1])
biasvar.run(warm_up)
start = time.process_time()
biasvar.run(study)
print(time.process_time() - start)
"""


class Usage(NamedTuple):
    wall: float
    cpu: float  # of the process and all its descendants
    megabytes: float  # the most that one watched process held
    output: str


def watch(command: list[object], folder: object, argument: str | None = None) -> Usage:
    """Run a command, and sample the memory of those of its processes that have this argument."""
    start, before, peak = time.perf_counter(), children_cpu(), 0
    with TemporaryFile("w+") as log:
        parent = psutil.Popen(list(map(str, command)), cwd=str(folder), stdout=log, stderr=log)
        while argument and parent.poll() is None:
            with suppress(psutil.Error):  # processes come and go
                for process in (parent, *parent.children(recursive=True)):
                    if argument in process.cmdline():
                        peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        status = parent.wait()
        log.seek(0)
        output = log.read()
    if status or (argument and not peak):
        raise subprocess.SubprocessError(f"{command[0]} failed or went unseen:\n{output}")
    return Usage(time.perf_counter() - start, children_cpu() - before, peak / 1e6, output)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def snakemake(cell: Cell, replicates: int, cores: int, argument: str | None = None) -> Usage:
    """From nothing to a study's tables, without drawing; to its fits, if memory is watched."""
    with TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(json.dumps(cell.study(replicates)))
        flags = ["-s", SNAKEFILE, "--cores", cores, "--until", "fit" if argument else "summarise"]
        config = ["--config", "studies=study.yaml", "results=results"]
        return watch([PROGRAMS / "snakemake", *flags, *config], folder, argument)


def replicates_for(cell: Cell, seconds: float) -> int:
    """About how many replicates take this long, in whole hundreds."""
    run(cell, FEWEST)
    return 100 * (1 + int(seconds / run(cell, 100)[0]))


def growth(only: str) -> Iterator[str]:
    yield header("Cell", "Ten times the", "From", "CPU s", "Ratio", "Peak MB")
    for cell in chosen([KNN, SPLINE_BY_DF], only):
        few = replicates_for(cell, SHORT)
        seconds = [run(cell, count)[0] for count in (few, 10 * few)]
        peaks = [snakemake(cell, count, 1, "--serve").megabytes for count in (few, 10 * few)]
        yield tenfold(cell, "replicates", few, seconds, peaks)
    for cell in chosen([replace(KNN, n=10_000), replace(SPLINE_BY_DF, n=10_000)], only):
        usages = [alone(replace(cell, n=n)) for n in (cell.n, 10 * cell.n)]
        seconds = [float(usage.output.split()[-1]) for usage in usages]
        yield tenfold(cell, "rows", cell.n, seconds, [usage.megabytes for usage in usages])
    yield (
        "\nTimes are of `biasvar.run`. Memory is sampled every 20 ms: for replicates, that of the"
        f" largest fitting job under Snakemake; for rows, of a run of {FEWEST} replicates."
    )


def alone(cell: Cell) -> Usage:
    """A run in a fresh process, which prints its CPU seconds."""
    studies = json.dumps([replace(cell, n=3000).study(FEWEST), cell.study(FEWEST)])
    return watch([sys.executable, "-c", TIMED_RUN, studies], SNAKEFILE.parent, "-c")


def tenfold(cell: Cell, what: str, start: int, seconds: list[float], peaks: list[float]) -> str:
    cpu, memory = (" → ".join(map(figure, pair)) for pair in (seconds, peaks))
    return row(cell.name, what, f"{start:,}", cpu, times(seconds[1] / seconds[0]), memory)


def workflow(only: str) -> Iterator[str]:
    yield header("Study", "Through", "CPU s", "Wall s", "Ratio")
    for cell in chosen([replace(KNN, n=2000, p=10)], only):
        replicates = replicates_for(cell, LONG)
        name, seconds = f"{cell.name}, {replicates:,} replicates", run(cell, replicates)[0]
        yield row(name, "`biasvar.run`", figure(seconds), "", "")
        one = snakemake(cell, replicates, 1)
        overhead = f"{times(one.cpu / seconds)} the CPU time"
        yield row(name, "Snakemake, 1 core", figure(one.cpu), figure(one.wall), overhead)
        two = snakemake(cell, replicates, 2)
        gain = f"{times(one.wall / two.wall)} as fast"
        yield row(name, "Snakemake, 2 cores", figure(two.cpu), figure(two.wall), gain)
    if only in "starter":
        starter()  # Numba compiles on an installation's first run
        usage = starter()
        yield row("starter", "`biasvar run`, 2 cores", figure(usage.cpu), figure(usage.wall), "")
    yield "\nSnakemake's runs stop before drawing. The starter runs from nothing to its report."


def starter() -> Usage:
    with TemporaryDirectory() as folder:
        watch([PROGRAMS / "biasvar", "init", "demo"], folder)
        return watch([PROGRAMS / "biasvar", "run", "demo", "--cores", 2], folder)
