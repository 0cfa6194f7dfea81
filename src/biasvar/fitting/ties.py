"""How far points are from each class, by which tied classes are settled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.fitting.block import Training
from biasvar.methods import Solver, Splits


@dataclass(frozen=True)
class TieBreaker:
    """A batch keeps its predictions, and they keep this until their classes are wanted.

    So it must not hold the batch: in such a cycle, large arrays would outlive their use.
    """

    metric: str | None  # as `Method.tie_metric`
    solver: Solver
    training: Training

    def distances(self, at: Floats | Splits, rows: Ints | None, r: int, wanted: Bools) -> Floats:
        """From the `wanted` points of replicate r to the nearest row of each class, (K, points).

        `at` is points (R or 1, m, p), or held-out rows. The fit was to `rows`, or to all.
        """
        K = self.training.scenario.classes
        if self.metric is None:  # the first class wins
            return np.broadcast_to(np.arange(K, dtype=float)[:, None], (K, wanted.sum()))
        if self.metric == "none":  # no row is nearer than another, so tied classes share
            return np.zeros((K, wanted.sum()))
        from biasvar.methods.ties import class_distances, held_out_class_distances

        x, y = _of_replicate(self._x, r), _of_replicate(self.training.y, r).astype(int)
        if isinstance(at, Splits):
            return held_out_class_distances(x, y, K, at.rows[r], at.bounds, self.metric)[:, wanted]
        points = _of_replicate(at, r)[: len(wanted)][wanted]
        seen = _of_replicate(self.solver.seen(points[None]), r)
        kept = slice(None) if rows is None else rows[r]
        return class_distances(x[kept], y[kept], K, seen, self.metric)

    @cached_property
    def _x(self) -> Floats:
        return self.solver.seen(self.solver.x)


def _of_replicate(values: Floats, r: int) -> Floats:
    """A first axis of length 1 stands for every replicate."""
    return values[r % len(values)]
