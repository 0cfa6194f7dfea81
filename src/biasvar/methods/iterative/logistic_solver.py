"""Logistic fits of a batch of replicates, along a path of degrees or penalties."""

from collections.abc import Sequence

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Solver, Splits
from biasvar.methods.iterative.logistic_design import designs, expansion
from biasvar.methods.iterative.logistic_kernels import CONVERGED, FLAT, SEPARATED
from biasvar.methods.iterative.logistic_path import Folds, solve, solve_steep
from biasvar.scenarios.sample import class_probabilities

REASONS = {
    SEPARATED: "the classes are separated, so the likelihood has no maximum; add a penalty",
    FLAT: "the classes are separated to within rounding; add a penalty, or a larger one",
}


class Group:
    """The points of a path that share their terms, strongest penalty first."""

    def __init__(self, x: Floats, degree: int, penalties: dict[int, float]) -> None:
        self.degree = degree
        self.positions = np.array(sorted(penalties, key=lambda c: -penalties[c]))
        self.penalties = np.array([penalties[c] for c in self.positions], dtype=float)
        self.expand = expansion(x, degree, any(penalties.values()))
        self.terms = self.expand(x)
        self.designs = designs(self.terms)


class LogisticSolver(Solver):
    def __init__(self, x: Floats, path: Sequence[tuple[int, float]]) -> None:
        """`path` has the degree and penalty of each complexity."""
        super().__init__(x)
        kinds: dict[tuple[int, bool], dict[int, float]] = {}
        for c, (degree, penalty) in enumerate(path):
            kinds.setdefault((degree, penalty > 0), {})[c] = penalty
        self.C = len(path)
        self.groups = [Group(x, degree, penalties) for (degree, _), penalties in kinds.items()]

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        chances = np.empty((*y.shape[:2], self.C, at.shape[1]))
        for group in self.groups:
            points = group.expand(at)
            for r, classes in enumerate(class_probabilities(y, axis=1)):
                self.afresh(group, r, classes, rows[r], points[r], chances[r])
        return chances

    def afresh(self, group: Group, r: int, y: Floats, rows: Ints, at: Floats, out: Floats) -> None:
        """Fit one replicate on `rows` from nothing, and predict the terms `at` into `out`."""
        [design] = designs(group.terms[r % len(self.x), rows][None])
        path = solve_steep(design, y[:, rows], group.penalties)
        path.predict(path.design.at(at), group.positions, out)
        self.report(group, r, path.status[:, -1])

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        (R, q, n), (B, _, p) = y.shape, self.x.shape
        chances, df = np.empty((R, q, self.C, n + at.shape[1])), np.ones((R, self.C))
        estimate, se = np.full((2, R, max(q, 2), self.C, 1 + p), np.nan)
        for group in self.groups:
            points, where = np.concatenate([group.terms, group.expand(at)], axis=1), group.positions
            for r, classes in enumerate(class_probabilities(y, axis=1)):
                path = solve_steep(group.designs[r % B], classes, group.penalties)
                path.predict(path.design.at(points[r % B]), where, chances[r])
                self.report(group, r, path.status[:, -1])
                if path.betas.size:
                    df[r, where], *found = path.infer()
                    if group.degree == 1 and path.present[0]:
                        cells = r, np.flatnonzero(path.present)[1:], where[:, None]
                        estimate[cells], se[cells] = found
                failed = where[path.failed]
                df[r, failed] = estimate[r, :, failed] = se[r, :, failed] = np.nan
        coefficients = None
        if any(group.degree == 1 for group in self.groups):
            coefficients = Coefficients(("intercept", *range(p)), estimate[:, -q:], se[:, -q:])
        return Fit(chances[..., :n], chances[..., n:], df, coefficients)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        chances = np.empty((*y.shape[:2], self.C, splits.rows.shape[1]))
        bounds = np.array(splits.bounds, dtype=np.int64)
        for r, classes in enumerate(class_probabilities(y, axis=1)):
            rows, seen = np.array(splits.rows[r], dtype=np.int64), classes[classes.any(axis=1)] > 0
            lost = np.add.reduceat(seen[:, rows], bounds[:-1], axis=1, dtype=int)
            keeps_every_class = (lost < seen.sum(axis=1, keepdims=True)).all(axis=0)
            folds = Folds(rows, bounds, np.flatnonzero(keeps_every_class))
            for group in self.groups:
                self.cross_validate(group, r, classes, folds, chances[r])
        return chances

    def cross_validate(self, group: Group, r: int, y: Floats, folds: Folds, out: Floats) -> None:
        """Folds start from the full fit, but for those that lose a class or a dimension."""
        b, (rows, bounds, wanted) = r % len(self.x), folds
        path = solve(group.designs[b], y, group.penalties, folds)
        status = np.full_like(path.status[:, :-1], FLAT)
        status[:, wanted] = path.status[:, wanted]
        failed = np.repeat(status != CONVERGED, np.diff(bounds), axis=1)
        out[:, group.positions] = np.where(failed, np.nan, path.held[-len(out) :])
        self.report(group, r, SEPARATED * (status == SEPARATED).any(axis=1))
        for s in np.flatnonzero((status == FLAT).any(axis=0)):
            span = slice(bounds[s], bounds[s + 1])
            kept, part = np.delete(np.arange(y.shape[1]), rows[span]), out[..., span].copy()
            self.afresh(group, r, y, kept, group.terms[b, rows[span]], part)
            out[..., span] = part

    def report(self, group: Group, r: int, status: Ints) -> None:
        for c in np.flatnonzero(status):
            self.failures.setdefault((r, int(group.positions[c])), REASONS[status[c]])
