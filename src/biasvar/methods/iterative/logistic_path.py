"""One replicate's logistic fits along a path of penalties, and what follows from them."""

from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.basis.slopes import uncentred
from biasvar.methods.iterative.logistic_design import Design
from biasvar.methods.iterative.logistic_kernels import CONVERGED, FLAT, fit_path
from biasvar.methods.iterative.logistic_likelihood import predict, workspace

RESTARTS = 8
NONE = np.zeros(0, dtype=np.int64)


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
        penalty = self.coupling[:, None, :, None] * np.diag(design.ridge)[:, None]
        hessian = self.information + self.penalties[:, None, None] * penalty.reshape(
            contrasts * d, -1
        )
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
    coupling = np.eye(k - 1) - (len(y) > 2) / k
    betas, chances = np.zeros((C, k - 1, d)), np.ones((k, C, len(rows)))
    betas[0] = 0.0 if start is None else start
    information = np.zeros((0 if folds else C, (k - 1) * d, (k - 1) * d))
    status = np.full((C, max(len(bounds), 1)), CONVERGED)
    if k > 1:
        z, seen, ridges = (
            design.z,
            np.ascontiguousarray(y[present]),
            penalties[:, None] * design.ridge,
        )
        results = betas, information, chances, status, workspace(k, d, n)
        fit_path(z, seen, ridges, coupling, rows, bounds, wanted, *results)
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
