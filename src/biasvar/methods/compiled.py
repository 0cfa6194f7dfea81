"""Numba, as every kernel uses it. Importing this costs 0.3 s, so only solvers do."""

import hashlib
from collections.abc import Callable
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import numba
import numpy as np

# Sums may be reordered, which lets loops vectorise; NaN and infinity keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}

# For functions that only kernels call, and that allocate nothing: they count no references to their
# arrays. Numba has no public switch for that, and inlining instead leaves `logistic` 20% slower.
nested = numba.njit(**OPTIONS, _nrt=False)  # type: ignore[call-overload]
# The same, for functions that are called millions of times with many arrays.
inlined = numba.njit(**OPTIONS, _nrt=False, forceinline=True)  # type: ignore[call-overload]
# The same, for arithmetic that must be done in the order in which it is written.
strict = numba.njit(fastmath=False, _nrt=False)  # type: ignore[call-overload]

LOG2_E = 1.4426950408889634
# (2ʳ − 1)/r for |r| ≤ ½: its Chebyshev series to degree 9, in powers of r.
POWER_SERIES = (
    0.6931471805599461,
    0.24022650695910094,
    0.05550410866465165,
    0.009618129107606887,
    0.0013333558200798775,
    0.00015403530441738842,
    1.5252672922171316e-05,
    1.3215442586429442e-06,
    1.0205905949661048e-07,
    7.07258621456062e-09,
)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk if there is a place for it.

    Numba notices edits to a function's own file only, not to the kernels that it calls. Those are
    here or in its folder, so the cached code is named after the whole folder's text.
    """
    function.__qualname__ += "_" + _text_digest(Path(function.__code__.co_filename).parent)
    try:
        return numba.njit(cache=True, **OPTIONS)(function)
    except RuntimeError:  # Numba can write neither beside the source nor in the user's home
        return numba.njit(**OPTIONS)(function)


@cache
def _text_digest(folder: Path) -> str:
    files = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.blake2b(b"".join(f.read_bytes() for f in files), digest_size=4).hexdigest()


def aligned(*shape: int, dtype: type = float) -> Any:
    """An empty array that starts on a cache line, so that no SIMD register straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    space = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, space, -space.ctypes.data % 64)


@nested
def decay(u: float) -> float:
    """exp(−u) for u ≥ 0, to about 1e-15·(1 + u) of its value, and never below 2⁻⁴³²."""
    return power_of_two(u * -LOG2_E)


@nested
def power_of_two(t: float) -> float:
    """2ᵗ for t ≤ 0, or 2⁻⁴³² if that is more.

    Unlike a call to the C library, this lets the loop around it vectorise. It is 2ᵏ·2ʳ for a whole
    k and |r| ≤ ½. Adding 2⁵² moves k + 1023 to the lowest bits, and a shift makes it an exponent.
    """
    t = -432.0 if t < -432.0 else t
    k = np.rint(t)
    r, c = t - k, POWER_SERIES
    high = c[5] + r * (c[6] + r * (c[7] + r * (c[8] + r * c[9])))
    series = c[0] + r * (c[1] + r * (c[2] + r * (c[3] + r * (c[4] + r * high))))
    exponent = np.float64(k + (2.0**52 + 1023)).view(np.int64) << 52
    return (1 + r * series) * np.int64(exponent).view(np.float64)
