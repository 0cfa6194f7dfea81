"""One symmetric system, solved at many shifts of its diagonal."""

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.basis.smoother import TRUSTED_GROWTH


def solve_shifted(G: Floats, right: Floats, shifts: Floats, scale: float) -> Floats:
    """(G + λI)⁻¹b for G (k, k) with k > 1, each row b of `right` (q, k), and each shift λ (C,).

    G = QTQᵀ with T tridiagonal, which takes a fraction of the time of finding eigenvectors, and
    then each shift costs O(k). Gives (q, C, k). G's rounding errors are relative to `scale`; a
    shift that would magnify them too much gets NaN.
    """
    from scipy.linalg.lapack import dormqr, dptsv, dsterf, dsytrd

    (q, k), C = right.shape, len(shifts)
    reflectors, diagonal, beside, tau, _ = dsytrd(G.T, lower=True, lwork=k if k < 128 else 32 * k)
    Q = np.asfortranarray(reflectors[1:, :-1])  # it leaves the first coordinate alone
    trusted = dsterf(diagonal, beside)[0][0] + shifts > scale / TRUSTED_GROWTH
    b = right.T.copy()
    b[1:] = dormqr("L", "T", Q, tau, b[1:], q)[0]
    # The C systems are laid end to end, as one with zeros at the joints.
    diagonals = diagonal + np.where(trusted, shifts, 1 + scale)[:, None]
    besides = np.zeros((C, k))
    besides[:, 1:] = beside
    chained = dptsv(diagonals.ravel(), besides.ravel()[1:], np.tile(b, (C, 1)))[2]
    solution = chained.T.reshape(q * C, k)
    solution[:, 1:] = dormqr("R", "T", Q, tau, solution[:, 1:], q * C)[0]
    return np.where(trusted[:, None], solution.reshape(q, C, k), np.nan)
