"""The solvers of the tree methods. Positions on a path that one run can serve share that run."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Fit, Solver
from biasvar.methods.cart.ensembles import Grower, Round, Votes, bag, boost
from biasvar.methods.cart.family import UNLIMITED, Cart, limit, sorted_below
from biasvar.methods.cart.nodes import Grown, Rules, allocate
from biasvar.methods.cart.pruning import pruned
from biasvar.methods.cart.table import RankedDesign, Table

NO_ROWS = np.empty(0, np.int64)


class Training(NamedTuple):
    """One fit's rows, in their canonical order."""

    table: Table
    y: Floats  # (q, t)
    target: Floats  # (t,): the one column of y, or the labels of more than two classes
    rows: Ints  # (t,): of the design
    replicate: int
    seed: int


class Bagged(NamedTuple):
    """What `bag` leaves behind."""

    votes: Votes
    tree: Grown  # the last
    nodes: int


class CartSolver(Solver):
    def __init__(
        self, x: Floats, seeds: Sequence[int], method: Cart, runs: Mapping[tuple, list[int]]
    ) -> None:
        """`runs` has the settings that each need a run of their own, and their positions."""
        super().__init__(x)
        self.seeds, self.method, self.runs, self.C = seeds, method, runs, len(method.values)
        self.designs = [RankedDesign(design) for design in x]

    @abstractmethod
    def write_path(self, training: Training, points: Floats, path: Floats) -> None:
        """Fit one replicate, and write its `path` (q, C, m) at the points (m, p)."""

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        path = np.empty((len(y), y.shape[1], self.C, at.shape[1]))
        for r in range(len(y)):
            # Numba would compile anew for points that are read-only, or laid out otherwise.
            points = np.array(at[r], dtype=float, order="C")
            self.write_path(self.training(r, y[r], rows[r]), points, path[r])
        return path

    def training(self, r: int, y: Floats, rows: Ints) -> Training:
        design = self.designs[r % len(self.designs)]
        target = (y[0] if len(y) == 1 else y.argmax(axis=0)).astype(float)
        rows = rows[design.canonical_order(rows, target[rows])]
        seed = int(self.seeds[r % len(self.seeds)])
        return Training(design.table(rows), y[:, rows], target[rows], rows, r, seed)


def bagged(
    training: Training,
    rules: Rules,
    resample: bool,
    stops: Ints,
    depths: Ints,
    points: Floats,
    watched: Ints = NO_ROWS,
) -> Bagged:
    table, q, m = training.table, len(training.y), len(points)
    grower = Grower(table, rules, *allocate(table, q), training.seed)
    totals = np.zeros((len(stops), len(depths), q, m))
    unseen = np.zeros((len(stops), len(depths), q + 1, len(watched)))
    votes = Votes(stops, depths, totals, watched, unseen, np.empty(m, np.uint32))
    return Bagged(votes, grower.tree, bag(grower, training.target, resample, points, votes))


class TreeSolver(CartSolver):
    """A tree is a forest of one, grown on all rows and all columns."""

    def write_path(self, training: Training, points: Floats, path: Floats) -> None:
        one = np.array([1])
        for (min_leaf, _), positions in self.runs.items():
            depths = self.method.limits("depth", positions)
            rules = Rules(UNLIMITED, limit(min_leaf), int(depths.max()), sorted_below=0)
            if self.method.parameter != "leaves":
                run = bagged(training, rules, False, one, depths, points)
                path[:, positions] = run.votes.totals[0].swapaxes(0, 1)
            else:
                run = bagged(training, rules, False, one, depths[:0], points)
                sizes = self.method.limits("leaves", positions)
                path[:, positions] = pruned(run.tree, run.nodes, run.votes.leaves, sizes)


class ForestSolver(CartSolver):
    def write_path(self, training: Training, points: Floats, path: Floats) -> None:
        self._average(training, points, path, NO_ROWS, path[..., :0])

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        if "out_of_bag" not in self.wanted:
            return super().fit(y, at, variance)
        R, q, n = y.shape
        path, out_of_bag = np.empty((R, q, self.C, n + at.shape[1])), np.empty((R, q, self.C, n))
        for r in range(R):
            training = self.training(r, y[r], np.arange(n))
            points = np.vstack([self.x[r % len(self.x)], at[r % len(at)]], dtype=float)
            watched = training.rows.argsort()
            self._average(training, np.ascontiguousarray(points), path[r], watched, out_of_bag[r])
        return Fit(path[..., :n], path[..., n:], out_of_bag=out_of_bag)

    def _average(
        self, training: Training, points: Floats, path: Floats, watched: Ints, out_of_bag: Floats
    ) -> None:
        """A row that every tree drew has no out-of-bag prediction, and gets NaN."""
        for (features, min_leaf), positions in self.runs.items():
            stops, stop = np.unique(self.method.limits("trees", positions), return_inverse=True)
            depths, depth = np.unique(self.method.limits("depth", positions), return_inverse=True)
            small = sorted_below(len(training.table.x), features)
            rules = Rules(limit(features), limit(min_leaf), int(depths[-1]), small)
            run = bagged(training, rules, True, stops, depths, points, watched)
            totals = run.votes.totals.cumsum(axis=0)[stop, depth].swapaxes(0, 1)
            path[:, positions] = totals / stops[stop, None]
            unseen = run.votes.unseen.cumsum(axis=0)[stop, depth].swapaxes(0, 1)
            out_of_bag[:, positions] = unseen[:-1] / np.where(unseen[-1] > 0, unseen[-1], np.nan)


class BoostingSolver(CartSolver):
    def write_path(self, training: Training, points: Floats, path: Floats) -> None:
        y = training.y
        if not self.method.classes:
            # Centred, the residuals keep their digits however far y is from 0.
            mean = y.mean()
            path[:] = mean + self._scores(training, y - mean, np.zeros(1), points)
            return
        if len(y) == 1:
            y = np.vstack([1 - y, y])
        shares = y.mean(axis=1)
        present = np.flatnonzero(shares)
        start = np.log(shares[present])
        chances = np.zeros((len(y), self.C, len(points)))
        if len(present) == 1:
            chances[present] = 1
        elif len(present) == 2:
            [odds] = self._scores(training, y[present[1:]], np.diff(start), points)
            chances[present] = expit(-odds), expit(odds)
        else:
            chances[present] = softmax(self._scores(training, y[present], start, points), axis=0)
        path[:] = chances[-len(path) :]

    def _scores(self, training: Training, y: Floats, start: Floats, points: Floats) -> Floats:
        """The boosted scores (q, C, m) of the columns y (q, t), which begin at `start` (q,)."""
        table, (q, t) = training.table, y.shape
        design = self.designs[training.replicate % len(self.designs)]
        points = np.ascontiguousarray(np.vstack([design.x.T[training.rows], points]))
        result = np.empty((q, self.C, len(points) - t))
        for (depth, min_leaf, rate, subsample), positions in self.runs.items():
            stops, stop = np.unique(self.method.limits("trees", positions), return_inverse=True)
            scores = np.repeat(start[:, None], len(points), axis=1)
            rules = Rules(UNLIMITED, limit(min_leaf), limit(depth), sorted_below=0)
            grower = Grower(table, rules, *allocate(table, 1), training.seed)
            each = Round(max(1, int(subsample * t + 1e-9)), float(rate), self.method.classes > 0)
            path = boost(grower, np.ascontiguousarray(y), each, stops, points, scores)
            result[:, positions] = path[:, stop]
        return result
