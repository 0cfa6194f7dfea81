"""Logistic fits of a batch: which classes are present, and what to make of the kernel's results."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.base import Coefficients, Fit, Solver, Splits
from biasvar.methods.logistic_design import Design, Terms
from biasvar.methods.logistic_kernels import CONVERGED, FLAT, SEPARATED, fit_path
from biasvar.methods.logistic_likelihood import workspace
from biasvar.methods.whitening import determined

REASONS = {
    SEPARATED: "the classes are separated, so the likelihood has no maximum; add a penalty",
    FLAT: "the classes are separated to within rounding; add a penalty, or a larger one",
}
NONE = np.zeros(0, dtype=np.int64)


class Group(NamedTuple):
    """The points of the path that share their terms, strongest penalty first."""

    terms: Terms
    degree: int
    positions: Ints
    penalties: Floats


class Path(NamedTuple):
    """A group's fits to one replicate. The classes `present` number k, and D = (k − 1)·d."""

    present: Bools  # (K,)
    coupling: Floats  # (k − 1, k − 1)
    betas: Floats  # (C, k − 1, d)
    information: Floats  # (C, D, D), or empty if there were splits
    held: Floats  # (K, C, T)
    status: Ints  # (C, splits + 1), the full fit's last

    def chances(self, z: Floats) -> Floats:
        """Class probabilities (K, C, m) at the columns of z (d, m)."""
        scores = np.zeros((self.present.sum(), len(self.betas), z.shape[1]))
        np.matmul(self.betas.transpose(1, 0, 2), z, out=scores[1:])
        scores -= scores.max(axis=0)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=0)
        chances = np.zeros((len(self.present), *scores.shape[1:]))
        chances[self.present] = scores
        chances[:, self.status[:, -1] != CONVERGED] = np.nan
        return chances


def solve(
    design: Design,
    y: Floats,
    penalties: Floats,
    rows: Ints = NONE,
    bounds: Ints = NONE,
    wanted: Ints = NONE,
) -> Path:
    """Fit y (K, n), and then without rows[bounds[s]:bounds[s + 1]] for each s in `wanted`.

    An absent class is left out, which is the limit that its intercept tends to. The least Σ‖wₖ‖²
    over k classes with given contrasts βₖ = wₖ − w₀ is βᵀ(I − 11ᵀ/k)β: that is the coupling.
    """
    present = y.any(axis=1)
    k, C, (d, n) = int(present.sum()), len(penalties), design.z.shape
    coupling = np.eye(k - 1) - (len(y) > 2) / k
    betas, held = np.zeros((C, k - 1, d)), np.ones((k, C, len(rows)))
    information = np.zeros((0 if len(rows) else C, (k - 1) * d, (k - 1) * d))
    status = np.full((C, max(len(bounds), 1)), CONVERGED)
    if k > 1:
        problem = design.z, np.ascontiguousarray(y[present]), penalties[:, None] * design.ridge
        results = betas, information, held, status
        fit_path(*problem, coupling, rows, bounds, wanted, *results, workspace(k, d, n))
    everyone = np.zeros((len(y), *held.shape[1:]))
    everyone[present] = held
    return Path(present, coupling, betas, information, everyone, status)


def uncertainty(path: Path, ridges: Floats) -> tuple[Floats, Floats]:
    """With information I and Hessian H = I + P: tr H⁻¹I per contrast, and covariance H⁻¹IH⁻¹."""
    C, contrasts, d = path.betas.shape
    penalty = np.einsum("kl,cj,ij->ckilj", path.coupling, ridges, np.eye(d))
    hessian = path.information + penalty.reshape(path.information.shape)
    hessian[path.status[:, -1] != CONVERGED] = np.eye(contrasts * d)
    np.einsum("cii->ci", hessian)[:] *= 1 + 1e-15 * contrasts * d  # so never exactly singular
    inverse = np.linalg.inv(hessian)
    shrinkage = inverse @ path.information
    covariance = (shrinkage @ inverse).reshape(C, contrasts, d, contrasts, d)
    return np.einsum("cii->c", shrinkage) / contrasts, np.einsum("ckikj->ckij", covariance)


class LogisticSolver(Solver):
    def __init__(self, x: Floats, path: Sequence[tuple[int, float]]) -> None:
        """`path` has the degree and penalty of each complexity."""
        super().__init__(x)
        self.C, self.groups = len(path), []
        degrees, penalties = (np.array(column) for column in zip(*path, strict=True))
        order = np.argsort(-penalties)
        for degree, penalised in sorted({(degree, penalty > 0) for degree, penalty in path}):
            members = order[((degrees == degree) & ((penalties > 0) == penalised))[order]]
            terms = Terms(x, degree, penalised)
            self.groups.append(Group(terms, degree, members, penalties[members].astype(float)))

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        chances = np.empty((len(y), max(y.shape[1], 2), self.C, at.shape[1]))
        for group in self.groups:
            points = group.terms.at(at)
            for r, classes in enumerate(all_classes(y)):
                chances[r][:, group.positions] = self.afresh(group, r, classes, rows[r], points[r])
        return chances[:, -y.shape[1] :]

    def afresh(self, group: Group, r: int, y: Floats, rows: Ints, points: Floats) -> Floats:
        """Fit one replicate from nothing on `rows`; gives (K, C, m) at the terms `points`."""
        design = group.terms.design(r % len(self.x), rows)
        path = solve(design, y[:, rows], group.penalties)
        self.report(group, r, path.status[:, -1])
        return path.chances((points @ design.frame).T)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        (R, q, n), K, p = y.shape, max(y.shape[1], 2), self.x.shape[2]
        chances, df = np.empty((R, K, self.C, n + at.shape[1])), np.ones((R, self.C))
        estimate, se = np.full((2, R, K, self.C, 1 + p), np.nan)
        for group in self.groups:
            points = np.concatenate([group.terms.train, group.terms.at(at)], axis=1)
            for r, classes in enumerate(all_classes(y)):
                b, where = r % len(self.x), group.positions
                design = group.terms.whole[b]
                path = solve(design, classes, group.penalties)
                self.report(group, r, path.status[:, -1])
                chances[r][:, where] = path.chances(design.frame.T @ points[b].T)
                if path.betas.size:
                    df[r, where], covariance = uncertainty(
                        path, group.penalties[:, None] * design.ridge
                    )
                if path.betas.size and group.degree == 1 and path.present[0]:
                    cells = r, np.flatnonzero(path.present)[1:], where[:, None]
                    estimate[cells], se[cells] = in_units(group.terms, b, path.betas, covariance)
                failed = where[path.status[:, -1] != CONVERGED]
                df[r, failed] = estimate[r, :, failed] = se[r, :, failed] = np.nan
        coefficients = Coefficients(("intercept", *range(p)), estimate[:, -q:], se[:, -q:])
        linear = any(group.degree == 1 for group in self.groups)
        return Fit(
            chances[:, -q:, :, :n], chances[:, -q:, :, n:], df, coefficients if linear else None
        )

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        """Folds start from the full fit, but for those that lose a class or a dimension."""
        bounds, n = np.array(splits.bounds, dtype=np.int64), splits.n
        chances = np.empty((len(y), max(y.shape[1], 2), self.C, bounds[-1]))
        for r, classes in enumerate(all_classes(y)):
            b, rows, seen = r % len(self.x), np.array(splits.rows[r], dtype=np.int64), classes > 0
            lost = np.add.reduceat(seen[:, rows], bounds[:-1], axis=1, dtype=int)
            whole = (lost < seen.sum(axis=1, keepdims=True))[seen.any(axis=1)].all(axis=0)
            for group in self.groups:
                design, wanted = group.terms.whole[b], np.flatnonzero(whole)
                path = solve(design, classes, group.penalties, rows, bounds, wanted)
                status = path.status[:, :-1]
                for s in np.flatnonzero(~whole | (status == FLAT).any(axis=0)):
                    span = slice(bounds[s], bounds[s + 1])
                    kept, points = (
                        np.delete(np.arange(n), rows[span]),
                        group.terms.train[b, rows[span]],
                    )
                    path.held[..., span] = self.afresh(group, r, classes, kept, points)
                    status[:, s] = CONVERGED
                self.report(group, r, status.max(axis=1))
                path.held[:, np.repeat(status != CONVERGED, np.diff(bounds), axis=1)] = np.nan
                chances[r][:, group.positions] = path.held
        return chances[:, -y.shape[1] :]

    def report(self, group: Group, r: int, status: Ints) -> None:
        for c in np.flatnonzero(status):
            self.failures.setdefault((r, int(group.positions[c])), REASONS[status[c]])


def all_classes(y: Floats) -> Floats:
    """Responses (R, K, n), with the first of two classes given its own column."""
    return np.concatenate([1 - y, y], axis=1) if y.shape[1] == 1 else y


def in_units(terms: Terms, b: int, betas: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Coefficients on x and their standard errors, which an aliased column does not have."""
    frame = terms.whole[b].frame
    matrix = terms.scaling.unscale()[b] @ frame
    se = np.sqrt(np.abs(((matrix @ covariance) * matrix).sum(axis=-1)))
    return betas @ matrix.T, se if terms.penalised else np.where(determined(frame), se, np.nan)
