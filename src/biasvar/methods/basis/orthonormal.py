"""Orthonormal bases that keep the order of their vectors and skip the dependent ones."""

from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats

EPSILON = float(np.finfo(float).eps)
# Working from a Gram matrix G costs ε·tr(G⁻¹) in accuracy; up to this trace, that is negligible.
HARMLESS_GROWTH = 1e4
# A shortcut that would magnify rounding errors by more than this gives way to refitting.
TRUSTED_GROWTH = 1e6


class Orthonormal(NamedTuple):
    """basis = mix @ vectors. Row i comes from the i-th independent vector; spare rows are zero."""

    basis: Floats  # (B, r, n), with r = min(k, n)
    mix: Floats  # (B, r, k)
    independent: Bools  # (B, k)

    def of(self, design: int) -> "Orthonormal":
        return Orthonormal(self.basis[design], self.mix[design], self.independent[design])


def lengths(vectors: Floats) -> Floats:
    """The Euclidean length along the last axis."""
    return np.sqrt(np.vecdot(vectors, vectors))


def with_constant(x: Floats, centre: Floats) -> Floats:
    """The constant, then each predictor of x (B, m, p) less its centre (B, p): (B, 1 + p, m)."""
    B, m, p = x.shape
    B = max(B, len(centre))
    # Many predictors keep their layout in memory, since transposing them is slow.
    vectors = np.empty((B, m, 1 + p)).mT if p > 16 else np.empty((B, 1 + p, m))
    vectors[:, 0] = 1
    np.subtract(x.mT, centre[..., None], out=vectors[:, 1:])
    return vectors


def uncentred(mix: Floats, centre: Floats) -> Floats:
    """Coefficients (…, k, 1 + p) on predictors less `centre` (…, p), on the predictors as given."""
    return np.concatenate([mix[..., :1] - mix[..., 1:] @ centre[..., None], mix[..., 1:]], axis=-1)


def rounding(centred: Floats, centre: Floats) -> Floats:
    """The length of the error that each centred predictor (B, p, n) may carry. Gives (B, p).

    A value is rounded in proportion to its size before centring, so neither a predictor's units
    nor its origin can make it look dependent, or hide that it is.
    """
    return 1e-12 * lengths(centred) + 8 * EPSILON * np.sqrt(centred.shape[-1]) * np.abs(centre)


def inverse_cholesky(gram: Floats) -> tuple[Floats, Floats]:
    """L⁻¹ for each G = LLᵀ in (…, k, k), and tr(Gⱼ⁻¹) for each leading j × j block Gⱼ.

    From the first block that is not positive definite, rows are zero and traces infinite.
    """
    from scipy.linalg.lapack import dpotrf, dtrtri

    k = gram.shape[-1]
    inverse = np.zeros(gram.shape)
    if k == 1:
        np.power(gram, -0.5, out=inverse, where=gram > 0)
    else:
        for G, out in zip(gram.reshape(-1, k, k), inverse.reshape(-1, k, k), strict=True):
            j = k
            upper, failed = dpotrf(G.T)
            while failed:  # LAPACK gives the size of the first block that is not definite
                j = failed - 1
                upper, failed = dpotrf(G[:j, :j])
            if j:
                out[:j, :j] = dtrtri(upper, overwrite_c=True)[0].T
    squares = np.vecdot(inverse, inverse)
    return inverse, np.where(squares > 0, squares, np.inf).cumsum(axis=-1)


def solve_definite(gram: Floats, right: Floats, most: Floats | float) -> Floats:
    """G⁻¹ @ right for each G in (…, k, k); NaN where tr(G⁻¹) is above `most`."""
    inverse, growth = inverse_cholesky(gram)
    inverse[growth[..., -1] > most] = np.nan
    return inverse.mT @ (inverse @ right)


def orthonormalise(vectors: Floats, noise: Floats) -> Orthonormal:
    """Gram-Schmidt's result for the rows of `vectors` (B, k, n), by the fastest accurate route.

    `noise` (B, k) is the length of each vector's rounding error. A vector is dependent if the
    unit vector made from it could be all error: if ‖its row of mix ∘ noise‖ ≥ 1.
    """
    B, k, n = vectors.shape
    r = min(k, n)
    leading = vectors[:, :r]
    gram = leading @ leading.mT
    scale = np.sqrt(np.diagonal(gram, axis1=1, axis2=2))
    scale = np.where(scale > 0, scale, 1)[:, None]
    inverse, growth = inverse_cholesky(gram / scale / scale.mT)
    inverse /= scale
    mix = np.zeros((B, r, k))
    mix[..., :r] = inverse
    result = Orthonormal(inverse @ leading, mix, np.tile(np.arange(k) < r, (B, 1)))
    doubtful = (growth[:, -1] > HARMLESS_GROWTH) | ~_clear(mix, noise[:, None]).all(axis=1)
    for b in np.flatnonzero(doubtful):
        result.basis[b], mix[b], result.independent[b] = _by_reflections(vectors[b], noise[b])
    return result


def _clear(mix: Floats, noise: Floats) -> Bools:
    return lengths(mix * noise) < 1


def _by_reflections(vectors: Floats, noise: Floats) -> Orthonormal:
    """One set of vectors (k, n), however ill-conditioned."""
    from scipy.linalg import qr
    from scipy.linalg.lapack import dtrtri

    Q, T = qr(vectors.T, mode="economic", check_finite=False)
    r, k = T.shape
    if (np.abs(np.diagonal(T)) > noise[:r]).all():
        mix = np.zeros((r, k))
        mix[:, :r] = dtrtri(T[:, :r])[0].T
        if _clear(mix, noise).all():
            return Orthonormal(Q.T, mix, np.arange(k) < r)
    basis, mix, independent = _one_by_one(T.T, noise)
    return Orthonormal(basis @ Q.T, mix, independent)


def _one_by_one(vectors: Floats, noise: Floats) -> Orthonormal:
    """Gram-Schmidt itself, for k ≥ r vectors of length r. Projecting twice keeps it accurate."""
    k, r = vectors.shape
    basis, mix, independent = np.zeros((r, r)), np.zeros((r, k)), np.zeros(k, dtype=bool)
    rank = 0
    for j, vector in enumerate(vectors):
        earlier = basis[:rank]
        shares = earlier @ vector
        rest = vector - shares @ earlier
        rest -= (earlier @ rest) @ earlier
        recipe = -shares @ mix[:rank, : j + 1]
        recipe[j] = 1
        if (length := lengths(rest)) > lengths(recipe * noise[: j + 1]):
            basis[rank], mix[rank, : j + 1], independent[j] = rest / length, recipe / length, True
            rank += 1
            if rank == r:
                break
    return Orthonormal(basis, mix, independent)
