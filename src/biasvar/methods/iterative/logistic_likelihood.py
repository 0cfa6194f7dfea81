"""The penalised likelihood of K classes, with its gradient and Hessian.

Class 0 has score 0 and class k has score βₖ₋₁·z, so β is (K − 1, d). The design z is (d, n), and y
is (K, n), all zero in a held-out row. The penalty is ½βᵀPβ with P = coupling ⊗ diag(ridge).
"""

from typing import NamedTuple

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled, decay, nested
from biasvar.methods.iterative.newton_kernels import assign, combine, gram, project


class Work(NamedTuple):
    """The responses of one problem, and what `evaluate` last made of them."""

    y: Floats  # (K, n)
    weight: Floats  # (n,): 1, or 0 if held out
    scores: Floats  # (K − 1, n)
    chances: Floats  # (K, n)
    residual: Floats  # (K − 1, n)
    rows: Floats  # (2, n) scratch
    packed: Floats  # (d, n) scratch
    block: Floats  # (d, d) scratch
    gradient: Floats  # (K − 1, d)
    kept: Ints  # (n,) scratch


def workspace(K: int, d: int, n: int) -> Work:
    shapes = [(K, n), (n,), (K - 1, n), (K, n), (K - 1, n), (2, n), (d, n), (d, d), (K - 1, d)]
    return Work._make([*map(np.empty, shapes), np.empty(n, np.uint64)])


@nested
def score(beta: Floats, z: Floats, scores: Floats) -> None:
    for k in range(len(beta)):
        combine(beta[k], z, scores[k])


@nested
def link(scores: Floats, y: Floats, chances: Floats, residual: Floats, rows: Floats) -> float:
    """Fill in the chances π and the residuals π − y. Gives −Σ y·log π less the normalisers.

    Those are left in rows[0]. A residual is summed as Σₗ πₖyₗ − πₗyₖ, which keeps its digits
    when π is within rounding of 1.
    """
    K, n = y.shape
    loss = 0.0
    if K == 2:
        for i in range(n):
            score = scores[0, i]
            small = decay(abs(score))
            large = 1 / (1 + small)
            rows[0, i] = 1 + small
            first, second = (small * large, large) if score > 0 else (large, small * large)
            chances[0, i], chances[1, i] = first, second
            residual[0, i] = second * y[0, i] - first * y[1, i]
            loss += y[0, i] * score if score > 0 else -y[1, i] * score
        return loss
    for i in range(n):
        rows[0, i] = rows[1, i] = 0.0
    for k in range(K - 1):
        for i in range(n):
            rows[1, i] = scores[k, i] if scores[k, i] > rows[1, i] else rows[1, i]
            residual[k, i] = 0.0
    for k in range(K):
        for i in range(n):
            gap = rows[1, i] - scores[k - 1, i] if k else rows[1, i]
            chances[k, i] = decay(gap)
            rows[0, i] += chances[k, i]
            loss += y[k, i] * gap
    for k in range(K):
        for i in range(n):
            chances[k, i] /= rows[0, i]
    for k in range(1, K):
        for other in range(K):
            if other != k:
                for i in range(n):
                    residual[k - 1, i] += chances[k, i] * y[other, i] - chances[other, i] * y[k, i]
    return loss


@nested
def evaluate(z: Floats, beta: Floats, ridge: Floats, coupling: Floats, work: Work) -> float:
    """The objective at β. Leaves its gradient, and the chances of all rows, in `work`."""
    score(beta, z, work.scores)
    loss = link(work.scores, work.y, work.chances, work.residual, work.rows)
    n = z.shape[1]
    for start in range(0, n, 128):  # one logarithm serves a product of many normalisers
        product = 1.0
        for i in range(np.uint64(start), np.uint64(min(start + 128, n))):
            product *= 1 + work.weight[i] * (work.rows[0, i] - 1)
        loss += np.log(product)
    for k in range(len(beta)):
        project(z, work.residual[k], work.gradient[k])
        for other in range(len(beta)):
            for j in range(len(ridge)):
                pull = coupling[k, other] * ridge[j] * beta[other, j]
                work.gradient[k, j] += pull
                loss += 0.5 * pull * beta[k, j]
    return loss


@nested
def inform(z: Floats, negligible: float, work: Work, out: Floats) -> None:
    """Write the information Σₖ>ₗ (eₖ − eₗ)(eₖ − eₗ)ᵀ ⊗ Σᵢ πₖπₗ·zᵢzᵢᵀ, e₀ = 0, into `out`.

    Rows whose πₖπₗ is `negligible`, and far below its mean, may be skipped: among many classes,
    that is most of them.
    """
    d, n = z.shape
    weights, kept, block, packed = work.rows[1], work.kept, work.block, work.packed
    out.fill(0.0)
    for k in range(1, len(work.y)):
        for other in range(k):
            count, total = 0, 0.0
            for i in range(n):
                weights[i] = work.chances[k, i] * work.chances[other, i] * work.weight[i]
                total += weights[i]
            cutoff = min(negligible, 0.05 * total / n)
            for i in range(n):
                count += weights[i] > cutoff
            if 2 * count > n:
                gram(z, weights, work.rows[0], block)
            else:
                count = 0
                for i in range(n):
                    weight = weights[i]
                    weights[count], kept[count] = weight, i
                    count += weight > cutoff
                for j in range(d):
                    for i in range(count):
                        packed[j, i] = z[j, kept[i]]
                gram(packed, weights[:count], work.rows[0], block)
            a, b = (k - 1) * d, (other - 1) * d
            for i in range(d):
                for j in range(d):
                    out[a + i, a + j] += block[i, j]
                    if other:
                        out[b + i, b + j] += block[i, j]
                        out[a + i, b + j] = out[b + i, a + j] = -block[i, j]


@nested
def penalise(hessian: Floats, ridge: Floats, coupling: Floats) -> None:
    d = len(ridge)
    for k in range(len(coupling)):
        for other in range(len(coupling)):
            for j in range(d):
                hessian[k * d + j, other * d + j] += coupling[k, other] * ridge[j]


@nested
def separates(scores: Floats, y: Floats) -> bool:
    """Whether these scores put no row's class behind another, and some row's clearly ahead.

    The likelihood then rises for ever along the coefficients that gave them.
    """
    K, n = y.shape
    least = most = 0.0
    for k in range(K):
        for other in range(K):
            for i in range(n):
                lead = (scores[k - 1, i] if k else 0.0) - (scores[other - 1, i] if other else 0.0)
                lead = lead if y[k, i] > 0 else 0.0
                least, most = min(least, lead), max(most, lead)
    return most > 0.5 and least > -1e-9 * min(most, 1e3)


@compiled
def predict(betas: Floats, z: Floats, columns: Ints, positions: Ints, out: Floats) -> None:
    """Write class k's chances under betas[c] into out[columns[k], positions[c]], if it has one."""
    K, m = len(columns), z.shape[1]
    scores, residual, rows = np.empty((K - 1, m)), np.empty((K - 1, m)), np.empty((2, m))
    y, chances = np.zeros((K, m)), np.empty((K, m))
    for c in range(len(betas)):
        score(betas[c], z, scores)
        link(scores, y, chances, residual, rows)
        for k in range(K):
            if columns[k] >= 0:
                assign(out[columns[k], positions[c]], 1.0, chances[k])
