"""What the compiled Newton iterations share: an exponential, a Cholesky solve, vector sums.

Numba compiles these loops many times faster than it does their NumPy equivalents.
"""

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.compiled import compiled

PIVOT = 1e-14  # a pivot below this share of its diagonal entry is rounding error


@compiled
def decay(u: float) -> float:
    """exp(−u) for u ≥ 0, to about 1e-15·(1 + u) of its value, and never below exp(−300).

    Unlike a call to the C library, this lets the loop around it vectorise. With −u = k·log 2 + r
    and |r| ≤ log(2)/2, it is a Taylor series in r times 2ᵏ, which is written into the exponent.
    """
    u = 300.0 if u > 300.0 else u
    k = np.rint(u * -1.4426950408889634)
    r = -u - k * 0.6931471805599453
    high = 1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r / 479001600)))
    middle = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    low = 1 + r * (1 + r * (1 / 2 + r * (1 / 6)))
    r4 = (r * r) * (r * r)
    power = np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)
    return (low + r4 * (middle + r4 * high)) * power


@compiled
def factorise(matrix: Floats) -> bool:
    """Overwrite the lower triangle with its Cholesky factor; say if it was positive definite.

    The diagonal holds reciprocals, and 0 for a failed pivot, whose unknown `substitute` sets to 0.
    """
    definite = True
    for j in range(len(matrix)):
        diagonal = matrix[j, j]
        for i in range(j, len(matrix)):
            total = 0.0
            for k in range(j):
                total += matrix[i, k] * matrix[j, k]
            rest = matrix[i, j] - total
            if i > j:
                matrix[i, j] = rest * matrix[j, j]
            elif rest > PIVOT * abs(diagonal):
                matrix[j, j] = 1 / np.sqrt(rest)
            else:
                matrix[j, j], definite = 0.0, False
    return definite


@compiled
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


@compiled
def inner(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@compiled
def add(target: Floats, multiple: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] += multiple * source[j]


@compiled
def assign(target: Floats, multiple: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] = multiple * source[j]


@compiled
def largest(a: Floats) -> float:
    most = 0.0
    for j in range(len(a)):
        most = max(most, abs(a[j]))
    return most
