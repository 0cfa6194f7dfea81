"""Numba, as every kernel uses it. Importing this costs 0.3 s, so only solvers do."""

import numba

# Sums may be reordered, which lets loops vectorise; NaN and infinity keep their meaning.
compiled = numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
