"""Logistic fits of a batch of replicates, along a path of degrees or penalties."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Solver, Splits
from biasvar.methods.basis.orthonormal import uncentred, with_constant
from biasvar.methods.basis.principal_axes import principal_axes
from biasvar.methods.iterative.logistic_kernels import (
    CONVERGED,
    FLAT,
    SEPARATED,
    fit_path,
    predict,
    workspace,
)
from biasvar.methods.polynomial import PolynomialBasis
from biasvar.scenarios.sample import class_probabilities

RESTARTS = 8
NONE = np.zeros(0, dtype=np.int64)
REASONS = {
    SEPARATED: "the classes are separated, so the likelihood has no maximum; add a penalty",
    FLAT: "the classes are separated to within rounding; add a penalty, or a larger one",
}


class Design(NamedTuple):
    """The constant and the principal components of t terms, at variance 1: d functions in all.

    A penalty on the terms' slopes is diagonal in these, and dependent terms add no function.
    """

    z: Floats  # (d, rows)
    ridge: Floats  # (d,): coefficients θ give slopes whose squared norm is Σ ridge·θ²
    mix: Floats  # (d, 1 + t): each function's intercept at the centre, and its slopes
    centre: Floats  # (t,)
    identified: Bools  # (1 + t,)

    def at(self, terms: Floats) -> Floats:
        """The functions (d, m) at other rows of terms (m, t)."""
        return self.mix @ with_constant(terms[None], self.centre[None])[0]

    def rewhitened(self, weights: Floats) -> tuple["Design", Floats] | None:
        """The same span, orthonormal under the rows' weights, and the map (d, d) from θ to it.

        None if the rows that count do not determine every function.
        """
        counts, (d, n) = weights > 1e-7, self.z.shape
        if counts.sum() < d:
            return None
        rows = self.z[:, counts] * np.sqrt(weights[counts] / n)
        axes, spread, _ = np.linalg.svd(rows, full_matrices=False)
        if spread[-1] < 1e-12 * spread[0]:
            return None
        turn = axes.T / spread[:, None]
        return self._replace(z=turn @ self.z, mix=turn @ self.mix), axes * spread


def designs(terms: Floats) -> list[Design]:
    """One for each table of terms (B, rows, t)."""
    n = terms.shape[1]
    found = []
    for basis, spectrum, mix, centre, identified in zip(*principal_axes(terms), strict=True):
        kept = spectrum > 0
        z, mix = basis[kept] * n**0.5, mix[kept] * n**0.5
        found.append(Design(z, n / spectrum[kept], mix, centre, identified))
    return found


def expansion(x: Floats, degree: int, penalised: bool) -> Callable[[Floats], Floats]:
    """The map from points to their terms, the constant aside, as fixed by x (B, n, p)."""
    if degree == 1:
        return lambda points: points
    if not penalised:  # any basis gives the same fit, so take the stable one
        basis = PolynomialBasis(x, degree)
        return lambda points: basis.at(points)[..., 1:]
    centre, columns = x.mean(axis=1, keepdims=True), range(x.shape[2])
    factors = [f for d in range(degree) for f in combinations_with_replacement(columns, d + 1)]

    def products(points: Floats) -> Floats:
        centred = points - centre
        return np.stack([centred[..., f].prod(axis=-1) for f in factors], axis=-1)

    return products


class Folds(NamedTuple):
    """Split s holds out rows[bounds[s]:bounds[s + 1]]; only the `wanted` splits are fitted."""

    rows: Ints
    bounds: Ints
    wanted: Ints


class Path(NamedTuple):
    """The classes `present` number k, and a fit has D = (k − 1)·d coefficients."""

    design: Design
    penalties: Floats  # (C,), strongest first
    present: Bools  # (K,)
    coupling: Floats  # (k − 1, k − 1)
    betas: Floats  # (C, k − 1, d)
    information: Floats  # (C, D, D), or empty if there were folds
    held: Floats  # (K, C, T): the chances of the held-out rows
    status: Ints  # (C, splits + 1), the full fit's last

    @property
    def failed(self) -> Bools:
        return self.status[:, -1] != CONVERGED

    def predict(self, z: Floats, positions: Ints, out: Floats) -> None:
        """Write the chances at z (d, m) into those `positions` of out (q, all complexities, m)."""
        columns = np.flatnonzero(self.present) - (len(self.present) - len(out))
        if not self.present.all():
            out[:, positions] = np.isin(np.arange(len(out)), columns)[:, None, None]
        if len(columns) > 1 and z.size:
            predict(self.betas, z, columns, positions, out)
        out[:, positions[self.failed]] = np.nan

    def infer(self) -> tuple[Floats, Floats, Floats]:
        """The df per contrast (C,), then estimates and standard errors (C, k − 1, 1 + t).

        With information I and Hessian H = I + P, df is tr H⁻¹I and the covariance is H⁻¹IH⁻¹.
        """
        (C, contrasts, d), design = self.betas.shape, self.design
        penalty = np.kron(self.coupling, np.diag(design.ridge))
        hessian = self.information + self.penalties[:, None, None] * penalty
        hessian[self.failed] = np.eye(contrasts * d)
        diagonal = np.einsum("cii->ci", hessian)
        diagonal *= 1 + 1e-15 * contrasts * d  # so that it is never exactly singular
        inverse = np.linalg.inv(hessian)
        shrinkage = inverse @ self.information
        blocks = shrinkage.reshape(C, contrasts, d, -1) @ inverse.reshape(C, contrasts, d, -1).mT
        mix = uncentred(design.mix, design.centre)
        se = np.sqrt(np.abs(((blocks @ mix) * mix).sum(axis=-2)))
        if not self.penalties.any():
            se[..., ~design.identified] = np.nan
        return np.einsum("cii->c", shrinkage) / contrasts, self.betas @ mix, se


def solve(
    design: Design,
    y: Floats,
    penalties: Floats,
    folds: Folds | None = None,
    start: Floats | None = None,
) -> Path:
    """Fit y (K, n) on all rows, and then in the folds.

    An absent class is left out, which is the limit that its intercept tends to. The least Σ‖wₖ‖²
    over k classes with given contrasts βₖ = wₖ − w₀ is βᵀ(I − 11ᵀ/k)β: that is the coupling.
    """
    present, (rows, bounds, wanted) = np.asarray(y.any(axis=1)), folds or (NONE, NONE, NONE)
    k, C, (d, n) = int(present.sum()), len(penalties), design.z.shape
    coupling = np.eye(k - 1) - 1 / k if len(y) > 2 else np.eye(k - 1)
    betas, chances = np.zeros((C, k - 1, d)), np.ones((k, C, len(rows)))
    betas[0] = 0.0 if start is None else start
    information = np.zeros((0 if folds else C, (k - 1) * d, (k - 1) * d))
    status = np.full((C, max(len(bounds), 1)), CONVERGED)
    if k > 1:
        seen, ridges = np.ascontiguousarray(y[present]), penalties[:, None] * design.ridge
        results = betas, information, chances, status, workspace(k, d, n)
        fit_path(design.z, seen, ridges, coupling, rows, bounds, wanted, *results)
    held = np.zeros((len(y), C, len(rows)))
    held[present] = chances
    return Path(design, penalties, present, coupling, betas, information, held, status)


def solve_steep(design: Design, y: Floats, penalties: Floats) -> Path:
    """`solve`, taken up again in better coordinates whenever the Hessian loses all its digits.

    That happens to separated classes, but also to a polynomial that has few rows in doubt. A
    maximum found this way counts only if those rows determine it.
    """
    path = solve(design, y, penalties)
    if penalties.any() or path.status[0, 0] != FLAT:
        return path
    for _ in range(RESTARTS):
        chances = np.empty((len(y), 1, y.shape[1]))
        unchecked = path._replace(status=np.full((1, 1), CONVERGED))
        unchecked.predict(path.design.z, np.arange(1), chances)
        better = path.design.rewhitened((chances * (1 - chances)).sum(axis=(0, 1)))
        if better is None:
            break
        if path.status[0, 0] != FLAT:
            return path
        path = solve(better[0], y, penalties, start=path.betas[0] @ better[1])
    return path._replace(status=np.full((1, 1), FLAT))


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
        self.report(group, r, np.where((status == SEPARATED).any(axis=1), SEPARATED, CONVERGED))
        for s in np.flatnonzero((status == FLAT).any(axis=0)):
            span = slice(bounds[s], bounds[s + 1])
            kept, part = np.delete(np.arange(y.shape[1]), rows[span]), out[..., span].copy()
            self.afresh(group, r, y, kept, group.terms[b, rows[span]], part)
            out[..., span] = part

    def report(self, group: Group, r: int, status: Ints) -> None:
        for c in np.flatnonzero(status):
            self.failures.setdefault((r, int(group.positions[c])), REASONS[status[c]])
