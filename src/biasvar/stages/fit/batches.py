"""A model's solvers on one block, in batches that fit in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from biasvar.arrays import Bools, Floats
from biasvar.methods import Fit, Method, Shape, Solver, Splits
from biasvar.metrics.decisions import Distances, decide, lowest_first
from biasvar.metrics.inference import in_original_units
from biasvar.scenarios.sample import column_count, predictor_scale
from biasvar.stages.fit.block import Block, Points

WORKING_BYTES = 250e6  # for a batch, unless one replicate needs more
LARGEST = 1e140  # a score beyond this has no finite standard error

Reasons = NDArray[np.object_]  # (R, C): None, or why that fit failed


def share(values: NDArray, replicates: slice) -> NDArray:
    """Some replicates' part of an array, unless all replicates have the same."""
    return values if len(values) == 1 else values[replicates]


def usable(*paths: Floats) -> Bools:
    """Whether each fit (R, C) of the paths (R, q, C, m) can be scored."""
    return np.less(sum(np.vecdot(path, path).sum(axis=1) for path in paths), LARGEST)


def placed(reason: str | Exception, during: str) -> str | Exception:
    """The reason, saying in what it arose."""
    if isinstance(reason, str):
        return f"in {during}: {reason}"
    reason.__notes__ = [f"in {during}"]
    return reason


@dataclass(frozen=True)
class Batch:
    """A solver for some replicates of a block. It takes and gives x in original units."""

    block: Block
    method: Method
    replicates: slice
    solver: Solver
    scale: Floats  # (B, 1, p)

    def __len__(self) -> int:
        return self.replicates.stop - self.replicates.start

    @cached_property
    def y(self) -> Floats:
        """On own data this has one replicate, unless each seed gives another fit."""
        y = share(self.block.y, self.replicates)
        return np.broadcast_to(y, (len(self), *y.shape[1:])) if self.method.stochastic else y

    def fit(self, y: Floats, points: Points, variance: Floats | None = None) -> Fit:
        """A fit that raised may have done so on a figure's grid alone, and is tried without it."""
        fit = self._fit(y, points.joined, variance)
        raised = any(isinstance(why, Exception) for why in self.solver.failures.values())
        if raised and points.needed < len(points.joined):
            again = self._fit(y, points.joined[: points.needed], variance)
            grids = fit.predicted[..., points.needed :]
            predicted = np.concatenate([again.predicted, grids], axis=-1)
            fit = replace(again, predicted=predicted, predicted_variance=fit.predicted_variance)
        if fit.coefficients is None:
            return fit
        return replace(fit, coefficients=in_original_units(fit.coefficients, self.scale))

    def _fit(self, y: Floats, points: Floats, variance: Floats | None) -> Fit:
        scaled = points / self.scale if self.block.scenario.standardize else points
        at = np.broadcast_to(scaled, (len(self.solver.x), *points.shape))
        self.solver.failures.clear()
        return self.solver.fit(y, at, variance)

    def splits(self, scheme: str) -> Splits:
        splits = self.block.splits[scheme]
        rows = share(splits.rows, self.replicates)
        R = max(len(rows), len(self.y))
        return replace(splits, rows=np.broadcast_to(rows, (R, rows.shape[1])))

    def held_out(self, splits: Splits) -> Floats:
        self.solver.failures.clear()
        y = np.broadcast_to(self.y, (len(splits.rows), *self.y.shape[1:]))
        return self.solver.held_out(y, splits)

    def failures(self, *paths: Floats, during: str = "") -> Reasons:
        """Why the paths (R, q, C, m) of the last call are of no use, where they are not."""
        sound = usable(*paths)
        reasons = np.full(sound.shape, None)
        for r, c in np.argwhere(~sound).tolist():
            reason = self.solver.failures.get((r, c), "predictions are not finite, or too large")
            reasons[r, c] = placed(reason, during) if during else reason
        return reasons

    def decide(self, path: Floats, where: Floats | Splits | None) -> Floats:
        """The classes that a path predicts: at points, on held-out rows, or on training rows."""
        if self.method.tie_metric is None:
            return decide(path, lowest_first(self.method.classes))
        return decide(path, self._distances(where, self.method.tie_metric))

    def _distances(self, where: Floats | Splits | None, metric: str) -> Distances:
        from biasvar.methods.ties import class_distances, held_out_class_distances

        classes = share(self.block.sample.y, self.replicates).astype(int)

        def distances(r: int, wanted: Bools) -> Floats:
            x, labels, scale = (a[r % len(a)] for a in (self.solver.x, classes, self.scale))
            K = self.method.classes
            if isinstance(where, Splits):
                rows, bounds = where.rows[r], where.bounds
                return held_out_class_distances(x, labels, K, rows, bounds, metric)[:, wanted]
            at = x[wanted] if where is None else where[wanted] / scale
            return class_distances(x, labels, K, at, metric)

        return distances


class Batcher:
    """Makes a method's batches. On a fixed design, one solver serves them all."""

    def __init__(self, method: Method, shape: Shape) -> None:
        self.method = method
        columns = column_count(method.classes)
        paths = 64 * columns * len(method.values) * (shape.n + shape.points)
        self.size = max(1, int(WORKING_BYTES / (method.memory(shape) + paths)))
        self._reusable: Solver | None = None

    def __call__(self, block: Block) -> Iterator[Batch]:
        for start in range(0, len(block), self.size):
            yield self.batch(block, slice(start, min(start + self.size, len(block))))

    def batch(self, block: Block, replicates: slice) -> Batch:
        x, seeds = share(block.sample.x, replicates), block.seeds[replicates]
        standardize = block.scenario.standardize and not self.method.original_units
        scale = predictor_scale(x, standardize)
        if self._reusable is not None:
            return Batch(block, self.method, replicates, self._reusable, scale)
        x = x / scale if standardize else x
        if self.method.stochastic:
            x = np.broadcast_to(x, (len(seeds), *x.shape[1:]))
        solver = self.method.solver(x, seeds)
        if block.scenario.fixed and not self.method.stochastic:
            self._reusable = solver
        return Batch(block, self.method, replicates, solver, scale)
