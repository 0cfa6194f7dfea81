"""Rough time, memory and disk that work needs, and what the machine has."""

import os
import shutil
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from biasvar.scenarios import Simulated
from biasvar.study import Case, Model, Study

START_SECONDS = 0.2  # for a job to be forked, and to resolve its study
CELL_SECONDS = 1.5e-7  # to read one cell of own data, as every job does
DRAW_SECONDS = 4.0
REPORT_SECONDS = 2.0
DRAWING_BYTES = 1e6
JOB_BYTES = 400e6  # Python and those libraries
# One job writes a study's datasets before any fit starts, so it must stay short.
KEPT_BYTES = 50e6
KEPT_SETS = 20_000
KEPT_SECONDS = 10.0
METRICS = 6  # about as many as a task gives for each replicate


def start_seconds(study: Study) -> float:
    own = [case.shape for case in study.cases if not isinstance(case.scenario, Simulated)]
    return START_SECONDS + CELL_SECONDS * sum(shape.n * shape.p for shape in own)


def score_bytes(model: Model) -> float:
    """For one task in one replicate."""
    return 8 * METRICS * len(model.complexities)


def display_bytes(case: Case, model: Model) -> float:
    """The fits that figures show, however many replicates there are."""
    points = {1: 101, 2: 441}.get(case.shape.p, 16)
    return 80 * points * len(model.complexities)


def table_bytes(study: Study) -> float:
    paths = [(case, model) for case in study.cases for model in case.models]
    return sum(study.replicates * score_bytes(m) + display_bytes(case, m) for case, m in paths)


def summary_seconds(study: Study) -> float:
    return table_bytes(study) / 3e7 + 0.02 * sum(len(case.models) for case in study.cases)


def drawing_memory(study: Study) -> float:
    """Figures hold the displayed fits and every replicate's selections as DataFrames."""
    selections = 2 * study.replicates * len(study.estimators) * len(study.losses)
    paths = [(case, model) for case in study.cases for model in case.models]
    return 3 * JOB_BYTES + sum(10 * display_bytes(*path) + 200 * selections for path in paths)


def dataset_bytes(study: Study, case: Case) -> float:
    return study.replicates * 8 * case.shape.n * (case.shape.p + 1)


def kept_datasets(study: Study, seconds: Sequence[float]) -> list[int]:
    """The cases whose training sets are worth storing: the smallest, up to a budget.

    `seconds` is what one of each takes to draw, where that has been measured.
    """
    simulated = [i for i, case in enumerate(study.cases) if isinstance(case.scenario, Simulated)]
    share = KEPT_SECONDS / study.replicates / max(len(simulated), 1)
    simulated = [i for i in simulated if seconds[i] <= share]
    sizes = sorted((dataset_bytes(study, study.cases[i]), i) for i in simulated)
    sizes = sizes[: KEPT_SETS // study.replicates]
    totals = accumulate(size for size, _ in sizes)
    return sorted(i for (_, i), total in zip(sizes, totals, strict=True) if total <= KEPT_BYTES)


def machine_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def free_disk(folder: Path) -> int:
    """Of the file system on which `folder` is, or will be."""
    return shutil.disk_usage(next(f for f in (folder, *folder.parents) if f.exists())).free


def size_text(size: float) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:,.{int(size < 10 * scale)}f} {unit}"
    return f"{size / 1e3:.0f} kB"


def time_text(seconds: float) -> str:
    for unit, scale in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * scale:
            return f"{seconds / scale:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
