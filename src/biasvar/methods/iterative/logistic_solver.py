"""Logistic fits of a batch of replicates, along a path of degrees or penalties."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Solver, Splits, take_responses, take_rows
from biasvar.methods.basis.orthonormal import uncentred, with_constant
from biasvar.methods.basis.principal_axes import principal_axes
from biasvar.methods.compiled import aligned
from biasvar.methods.iterative.logistic_kernels import CONVERGED, FLAT, fit_path, predict, workspace
from biasvar.methods.polynomial import PolynomialBasis
from biasvar.scenarios.sample import class_probabilities

RESTARTS = 8
NONE = np.zeros(0, dtype=np.int64)
TOO_WEAK = "the classes are separated, and the penalty is lost in rounding; raise it, or make it 0"
# Separated classes are fitted at these penalties in turn, on the predictors' widest axis scaled to
# variance 1. Narrower axes are penalised more, as their slopes are, up to this factor.
VANISHING = np.array([1e-1, 1e-3, 1e-5, 1e-7, 1e-9])
STIFFEST = 1e5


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
        z = np.multiply(basis[kept], n**0.5, out=aligned(kept.sum(), n))
        found.append(Design(z, n / spectrum[kept], mix[kept] * n**0.5, centre, identified))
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
    separated: bool = False  # there is no maximum, and the betas are those of a vanishing penalty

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


def solve_or_separate(design: Design, y: Floats, penalties: Floats) -> Path:
    """`solve` on all rows. Where an unpenalised likelihood has no maximum, the penalty vanishes.

    The fit then tends to the boundary with the widest margin. Rows that no boundary can part keep
    the probabilities that maximise their own likelihood.
    """
    if penalties.any():
        return solve(design, y, penalties)
    path = solve_steep(design, y, penalties)
    if not path.failed.any():
        return path._replace(separated=not path.betas.size)  # a sole class has no maximum either
    ridge = np.minimum(design.ridge / design.ridge[1:].min(), STIFFEST)
    limit = solve(design._replace(ridge=ridge), y, VANISHING)
    betas = limit.betas[[-1] * len(penalties)]
    status = np.full((len(penalties), 1), CONVERGED)
    return path._replace(design=design, betas=betas, status=status, separated=True)


def solve_steep(design: Design, y: Floats, penalties: Floats) -> Path:
    """`solve`, taken up again in better coordinates whenever the Hessian loses all its digits.

    That happens to separated classes, but also to a polynomial that has few rows in doubt. A
    maximum found this way counts only if those rows determine it.
    """
    path = solve(design, y, penalties)
    if path.status[0, 0] != FLAT:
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
            points, parts = group.expand(at), designs(take_rows(group.terms, rows))
            for r, classes in enumerate(class_probabilities(take_responses(y, rows), axis=1)):
                self.afresh(group, r, parts[r], classes, points[r], chances[r])
        return chances

    def predict(self, y: Floats, at: Floats) -> Floats:
        chances = np.empty((*y.shape[:2], self.C, at.shape[1]))
        for group in self.groups:
            points = group.expand(at)
            for r, classes in enumerate(class_probabilities(y, axis=1)):
                design = group.designs[r % len(self.x)]
                self.afresh(group, r, design, classes, points[r], chances[r])
        return chances

    def afresh(
        self, group: Group, r: int, design: Design, y: Floats, at: Floats, out: Floats
    ) -> Path:
        """Fit one replicate from nothing, and predict the terms `at` into `out`."""
        path = solve_or_separate(design, y, group.penalties)
        path.predict(path.design.at(at), group.positions, out)
        for c in group.positions[path.failed].tolist():
            self.failures[r, c] = TOO_WEAK
        return path

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        (R, q, n), (B, _, p) = y.shape, self.x.shape
        chances, df = np.empty((R, q, self.C, n + at.shape[1])), np.empty((R, self.C))
        estimate, se = np.full((2, R, max(q, 2), self.C, 1 + p), np.nan)
        separated = np.zeros((R, self.C), dtype=bool)
        for group in self.groups:
            points, where = np.concatenate([group.terms, group.expand(at)], axis=1), group.positions
            for r, classes in enumerate(class_probabilities(y, axis=1)):
                design = group.designs[r % B]
                path = self.afresh(group, r, design, classes, points[r % B], chances[r])
                separated[r, where] = path.separated
                if path.separated or not path.betas.size:
                    df[r, where] = len(design.z) if path.betas.size else 1
                    continue
                df[r, where], *found = path.infer()
                if group.degree == 1 and path.present[0]:
                    cells = r, np.flatnonzero(path.present)[1:], where[:, None]
                    estimate[cells], se[cells] = found
                failed = where[path.failed]
                df[r, failed] = estimate[r, :, failed] = se[r, :, failed] = np.nan
        coefficients = None
        if any(group.degree == 1 for group in self.groups):
            coefficients = Coefficients(("intercept", *range(p)), estimate[:, -q:], se[:, -q:])
        can_separate = not all(group.penalties.any() for group in self.groups)
        events = {"separated": separated} if can_separate else {}
        return Fit(chances[..., :n], chances[..., n:], df, coefficients, events=events)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        chances, bounds = self.from_full_fit(y, splits), splits.bounds
        for group in self.groups:
            missing = np.isnan(chances[:, 0, group.positions].sum(axis=1))
            for r, s in np.argwhere(missing[:, bounds[:-1]]).tolist():
                span, terms = slice(bounds[s], bounds[s + 1]), group.terms[r % len(self.x)]
                held, part = splits.rows[r, span], chances[r, ..., span].copy()
                [design] = designs(np.delete(terms, held, axis=0)[None])
                classes = class_probabilities(np.delete(y[r], held, axis=1), axis=0)
                self.afresh(group, r, design, classes, terms[held], part)
                chances[r, ..., span] = part
        return chances

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats | None:
        """Without a penalty, a fit that has one maximum does not depend on scale."""
        if any(group.penalties.any() for group in self.groups):
            return None
        return self.from_full_fit(y, splits)

    def from_full_fit(self, y: Floats, splits: Splits) -> Floats:
        """Start each split from the full fit. NaN if it loses a class, a dimension or a maximum."""
        chances = np.empty((*y.shape[:2], self.C, splits.rows.shape[1]))
        bounds = np.array(splits.bounds, dtype=np.int64)
        for r, classes in enumerate(class_probabilities(y, axis=1)):
            rows, seen = np.array(splits.rows[r], dtype=np.int64), classes[classes.any(axis=1)] > 0
            lost = np.add.reduceat(seen[:, rows], bounds[:-1], axis=1, dtype=int)
            keeps_every_class = np.min(seen.sum(axis=1, keepdims=True) - lost, axis=0) > 0
            folds = Folds(rows, bounds, np.flatnonzero(keeps_every_class))
            for group in self.groups:
                path = solve(group.designs[r % len(self.x)], classes, group.penalties, folds)
                sound = (path.status[:, :-1] == CONVERGED) & keeps_every_class
                sound = np.repeat(sound, np.diff(bounds), axis=1)
                chances[r][:, group.positions] = np.where(sound, path.held[-y.shape[1] :], np.nan)
        return chances
