"""The search of forward selection."""

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.compiled import compiled, nested
from biasvar.methods.sparse.factor import ZERO, Factor, add, new_factor, start, write_slopes
from biasvar.methods.sparse.solver import Products

TIED = 1e-10  # falls that differ by less than this share are equal, and the first predictor wins


def greedy_slopes(sizes: Ints, products: Products) -> Floats:
    """Slopes (R, q, C, p) at each size. A size stays at the last fit if no predictor is left."""
    R, q, p = products.xy.shape
    factor = new_factor(min(sizes.max(), p, products.t - 1), q, p)
    slopes = np.zeros((R, q, len(sizes), p))
    _fill(slopes, sizes, products, factor, np.empty(p))
    return slopes


@compiled
def _fill(slopes: Floats, sizes: Ints, products: Products, factor: Factor, falls: Floats) -> None:
    for r in range(len(slopes)):
        start(factor, products.squares[r], products.xy[r])
        k = ZERO
        while k < len(factor.chosen):
            j = _best_next(factor, products.floor[r], falls)
            if j < 0:
                break
            add(factor, k, j, products.gram, r)
            k += 1
        for c, size in enumerate(sizes):
            write_slopes(factor, min(size, k), slopes[r, :, c])


@nested
def _best_next(factor: Factor, floor: Floats, falls: Floats) -> int:
    """The predictor that lowers the residual sum of squares most, or −1 if all are dependent."""
    for j in range(len(falls)):
        falls[j] = 0.0
    for y in range(len(factor.xr)):
        for j in range(len(falls)):
            falls[j] += factor.xr[y, j] ** 2
    largest = 0.0
    for j in range(len(falls)):
        falls[j] = falls[j] / factor.left[j] if factor.left[j] > floor[j] else -1.0
        largest = max(largest, falls[j])
    for j in range(len(falls)):
        if falls[j] >= largest * (1 - TIED):
            return j
    return -1
