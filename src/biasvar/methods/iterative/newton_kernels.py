"""What the compiled Newton iterations share: dense linear algebra.

At the sizes of one fit these loops beat BLAS, and they compile far sooner than NumPy expressions.
"""

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.compiled import nested

PIVOT = 1e-14  # a pivot below this share of its diagonal entry is rounding error


@nested
def combine(weights: Floats, rows: Floats, out: Floats) -> None:
    """out = weights @ rows, four rows to a pass."""
    last = len(rows) - 1
    for i in range(len(out)):
        out[i] = 0.0
    for a in range(0, len(rows), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        s, t = weights[a], weights[b] if b > a else 0.0  # a row past the last has no weight
        u, v = weights[c] if c > b else 0.0, weights[d] if d > c else 0.0
        for i in range(len(out)):
            out[i] += s * rows[a, i] + t * rows[b, i] + u * rows[c, i] + v * rows[d, i]


@nested
def project(rows: Floats, vector: Floats, out: Floats) -> None:
    """out = rows @ vector, four rows to a pass. Longer rows are cut to the vector's length."""
    last = len(rows) - 1
    for a in range(0, len(rows), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        s = t = u = v = 0.0
        for i in range(len(vector)):
            s += vector[i] * rows[a, i]
            t += vector[i] * rows[b, i]
            u += vector[i] * rows[c, i]
            v += vector[i] * rows[d, i]
        out[a], out[b], out[c], out[d] = s, t, u, v


@nested
def gram(rows: Floats, weights: Floats, scratch: Floats, out: Floats) -> None:
    """out = rows·diag(weights)·rowsᵀ, with longer rows cut as in `project`."""
    for a in range(len(rows)):
        for i in range(len(weights)):
            scratch[i] = weights[i] * rows[a, i]
        project(rows[: a + 1], scratch[: len(weights)], out[a])
        for b in range(a):
            out[b, a] = out[a, b]


@nested
def factorise(matrix: Floats) -> bool:
    """Overwrite the lower triangle with its Cholesky factor; say if it was positive definite.

    The diagonal holds reciprocals, and 0 for a failed pivot, whose unknown `substitute` sets to 0.
    The upper triangle is scratch.
    """
    definite = True
    for j in range(len(matrix)):
        diagonal, explained = matrix[j, j], matrix[j, j:]
        project(matrix[j:], matrix[j, :j], explained)
        rest = diagonal - explained[0]
        sound = rest > PIVOT * abs(diagonal)
        matrix[j, j], definite = 1 / np.sqrt(rest) if sound else 0.0, definite and sound
        for i in range(j + 1, len(matrix)):
            matrix[i, j] = (matrix[i, j] - matrix[j, i]) * matrix[j, j]
    return definite


@nested
def substitute(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with its solution for the matrix that `factorise` turned into `factor`."""
    for i in range(len(vector)):
        total = 0.0
        for k in range(i):
            total += factor[i, k] * vector[k]
        vector[i] = (vector[i] - total) * factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        value = vector[i] * factor[i, i]
        vector[i] = value
        for k in range(i):
            vector[k] -= factor[i, k] * value


@nested
def inner(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@nested
def add(target: Floats, multiple: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] += multiple * source[j]


@nested
def assign(target: Floats, multiple: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] = multiple * source[j]


@nested
def largest(a: Floats) -> float:
    most = 0.0
    for j in range(len(a)):
        most = max(most, abs(a[j]))
    return most
