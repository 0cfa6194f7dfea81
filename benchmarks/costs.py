"""Each method's estimates of its own time and memory, beside what its solver takes."""

import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from time import process_time

import numpy as np

from benchmarks.breadth import USUAL
from benchmarks.cells import BINARY, FOLDS, TEST_POINTS, Cell
from benchmarks.markdown import figure, header, row, times
from biasvar.methods import Method, Shape, Splits, built_in
from biasvar.methods.preprocessed import preprocessed
from biasvar.scenarios.sample import BLOCK

ONLY_FEW_PREDICTORS = {"polynomial", "smoothing_spline", "step", "thin_plate"}
# Less than these is lost beside the engine's own costs, so an error in it does not count.
SMALL_SECONDS, SMALL_BYTES = 3e-4, 4e6


def costs(only: str) -> Iterator[str]:
    yield header("Cell", "CPU ms", "Estimate", "Ratio", "Peak MB", "Estimate", "Ratio")
    ratios = []
    for cell in cells():
        if only not in cell.name:
            continue
        method, shape = planned(cell)
        seconds, peak = measure(cell, method, shape)
        expected, memory = method.seconds(shape), method.memory(shape)
        slow = (expected + SMALL_SECONDS) / (seconds + SMALL_SECONDS)
        large = (memory + SMALL_BYTES) / (peak + SMALL_BYTES)
        ratios.append((slow, large))
        time = figure(1e3 * seconds), figure(1e3 * expected), times(slow)
        yield row(cell.name, *time, figure(peak / 1e6), figure(memory / 1e6), times(large))
    within = (np.abs(np.log2(ratios)) <= 1).reshape(-1, 2).sum(axis=0)
    yield (
        f"\nOf {len(ratios)} cells, {within[0]} are within a factor of two on time and {within[1]}"
        " on memory. Both are for one replicate, and memory leaves out the predictions returned."
        f" Ratios add {1e3 * SMALL_SECONDS} ms or {SMALL_BYTES / 1e6:.0f} MB to each side."
    )


def cells() -> Iterator[Cell]:
    for cell in {c.method: c for c in reversed(USUAL)}.values():
        large = replace(cell, n=10 * cell.n)
        yield from (cell, large, replace(cell, variant="leave-one-out", scheme="loo"))
        yield replace(large, variant="standardized")
        if cell.method not in ONLY_FEW_PREDICTORS:
            yield replace(large, p=2 * cell.p + 10 if cell.method == "best_subset" else 40 + cell.p)
        if cell.method in ("linear", "ridge", "smoothing_spline", "polynomial", "step", "logistic"):
            yield replace(cell, n=100_000)
        if not cell.classes and cell.method != "sigmoid":
            yield replace(large, variant="classes", **BINARY)


def planned(cell: Cell) -> tuple[Method, Shape]:
    classes, one_out = 2 if cell.classes else 0, cell.scheme == "loo"
    method = built_in(cell.method)(parameter=cell.parameter, values=cell.values, classes=classes)
    splits, rows = (0, cell.n - 1) if one_out else (FOLDS, cell.n - cell.n // FOLDS)
    sizes = {"n": cell.n, "p": cell.p, "rows": rows, "distinct": cell.n, "points": TEST_POINTS}
    shape = Shape(**sizes, splits=splits, leave_one_out=one_out)
    return preprocessed(method, cell.variant == "standardized", gaps=False), shape


def measure(cell: Cell, method: Method, shape: Shape) -> tuple[float, float]:
    """CPU seconds for each replicate of a batch, and the working bytes of one alone."""
    rng, n = np.random.default_rng(0), cell.n
    x, y = map(np.array, zip(*(cell.draw(rng, n) for _ in range(BLOCK)), strict=True))
    y = y[:, None].astype(float)
    at, rows = cell.draw(rng, TEST_POINTS)[0], np.array([rng.permutation(n) for _ in x])
    bounds = np.arange(n + 1) if shape.leave_one_out else np.arange(FOLDS + 1) * n // FOLDS

    def run(R: int) -> tuple[float, int]:
        start, solver = process_time(), method.solver(x[:R], range(R))
        points, solver.averaged = np.broadcast_to(at, (R, *at.shape)), [slice(0, TEST_POINTS)]
        if method.linear:  # as in a simulation, it smooths the truth too
            variance = 1 + x[:R, :, 0] ** 2 if cell.classes else np.ones((R, n))
            fit = solver.fit(y[:R].repeat(2, axis=1), points, variance)
        else:
            fit = solver.fit(y[:R], points)
        held = solver.held_out(y[:R], Splits(rows[:R], bounds, n))
        arrays = [held, *(a for a in vars(fit).values() if isinstance(a, np.ndarray))]
        return (process_time() - start) / R, sum(array.nbytes for array in arrays)

    run(1)  # compiles
    seconds = run(1)[0]
    tracemalloc.start()
    returned = run(1)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if seconds < 0.05:
        seconds = min(run(BLOCK)[0] for _ in range(2))
    return seconds, max(peak - returned, 0)
