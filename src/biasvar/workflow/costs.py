"""Rough time, memory and disk that work needs, and what the machine has."""

import os
import shutil
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from biasvar.fitting.batch import WORKING_BYTES
from biasvar.metrics.rows import MOST_UNITS
from biasvar.scenarios import Simulated
from biasvar.scenarios.points import DISPLAY_SIDE
from biasvar.scenarios.sample import BLOCK, PICTURED, SAMPLE_CELLS, SHOWN, column_count
from biasvar.stages.fit.simulated import SINGLY
from biasvar.study import Case, Model, Study
from biasvar.study.memory import needed_memory
from biasvar.workflow.shards import MOST_FITS, MOST_REPLICATES

# These were measured on the shipped studies, on one core of an AMD EPYC.
RUN_SECONDS = 1.5  # for Snakemake to start, and to plan
START_SECONDS = 0.05  # for a job to be forked, and to resolve its study
CELL_SECONDS = 2e-8  # for a job to load and survey one cell of own data
WRITTEN_BYTES = 5e7  # in a second, of datasets or of printed predictions
DRAW_SECONDS = 1.5
CHAPTER_SECONDS = 0.3
DRAWING_BYTES = 1.5e6  # a study's figures, and its chapter of the report
JOB_BYTES = 260e6  # Python and the libraries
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


def path_bytes(case: Case, model: Model) -> float:
    """One replicate's predictions at the points that are kept: a grid, or own data's rows."""
    scenario, shape = case.scenario, case.shape
    points = shape.n + shape.points
    if isinstance(scenario, Simulated):
        points = DISPLAY_SIDE[shape.p] ** shape.p if shape.p in DISPLAY_SIDE else 16
    return 8 * column_count(scenario.classes) * len(model.complexities) * points


def kept_bytes(study: Study, case: Case, model: Model) -> float:
    """What is stored of a model beside each replicate's scores: for figures and error bars."""
    C, classes = len(model.complexities), case.scenario.classes
    grid = {1: 201, 2: 121**2 if classes else 41**2}.get(case.shape.p, 0)
    surface = 8 * C * (column_count(classes) + classes) * grid
    if isinstance(case.scenario, Simulated):
        by_set = 8 * score_bytes(model) * min(study.replicates, 100)
        groups = min(study.replicates, SINGLY) + max(study.replicates - SINGLY, 0) / BLOCK
        terms = 0 if model.method.estimand() is None else column_count(classes) * (case.shape.p + 1)
        behaviour = 20 * groups * C * terms  # five figures for each coefficient, compressed
        return surface + 2 * SHOWN * path_bytes(case, model) + by_set + behaviour
    units = min(case.shape.n, MOST_UNITS)
    row_totals = 16 * C * units * len(study.losses) * (1 + len(study.estimators))
    held_out = 16 * column_count(classes) * case.shape.n
    return surface + path_bytes(case, model) + row_totals + held_out


def figure_bytes(study: Study) -> float:
    """The tables that figures show: samples, fits and predictions."""
    total = 0.0
    for number, case in enumerate(study.cases):
        shown, cells = SHOWN if number < PICTURED else 1, case.shape.n * (case.shape.p + 1)
        if isinstance(case.scenario, Simulated):
            total += 8 * max(min(shown * cells, SAMPLE_CELLS), cells)
            total += (shown + 7) * sum(path_bytes(case, model) for model in case.models)
        else:
            total += 8 * cells + 100 * len(case.models) * (case.shape.n + case.shape.points)
    return total


def table_bytes(study: Study) -> float:
    scores = sum(score_bytes(model) for case in study.cases for model in case.models)
    return study.replicates * scores + figure_bytes(study)


def summary_seconds(study: Study) -> float:
    return table_bytes(study) / 3e7 + 0.02 * sum(len(case.models) for case in study.cases)


def summary_memory(study: Study) -> float:
    """It holds one piece of each of a model's tasks, and the tables of one scenario."""
    paths = [(case, model) for case in study.cases for model in case.models]
    largest = max(
        (kept_bytes(study, *path) + _piece_bytes(study, path[1]) for path in paths), default=0
    )
    copies = 2.5 if study.data else 5  # own data's arrays come whole, and need no joining
    return JOB_BYTES + copies * (largest + figure_bytes(study) / max(len(study.cases), 1))


def _piece_bytes(study: Study, model: Model) -> float:
    replicates = min(study.replicates, MOST_REPLICATES, MOST_FITS / len(model.complexities))
    return replicates * score_bytes(model) * (1 + len(study.estimators))


def drawing_seconds(study: Study) -> float:
    """On own data, most of it can go to printing each row's predictions."""
    return DRAW_SECONDS + (figure_bytes(study) / WRITTEN_BYTES if study.data else 0)


def drawing_memory(study: Study) -> float:
    """Figures hold the displayed fits and every replicate's selections as DataFrames."""
    selections = 2 * study.replicates * len(study.estimators) * len(study.losses)
    paths = sum(len(case.models) for case in study.cases)
    copies = 4 if study.data else 10  # a simulation's fits are in long form, with their labels
    return JOB_BYTES + copies * figure_bytes(study) + 200 * selections * paths


def fitting_memory(study: Study, case: Case, models: Sequence[Model]) -> float:
    """Beside JOB_BYTES. Models take turns, each on as many replicates as WORKING_BYTES holds."""
    peaks = []
    for model in models:
        one = model.method.memory(case.shape)  # which `needed_memory` counts
        others = max(min(BLOCK * one, WORKING_BYTES) - one, 0)
        peaks.append(needed_memory(study, case, model) + others)
    return max(peaks) + sum(kept_bytes(study, case, model) for model in models)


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
            decimals = 1 if size < 10 * scale else 0
            return f"{size / scale:,.{decimals}f} {unit}"
    return f"{size / 1e3:.0f} kB"


def time_text(seconds: float) -> str:
    for unit, scale in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * scale:
            return f"{seconds / scale:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
