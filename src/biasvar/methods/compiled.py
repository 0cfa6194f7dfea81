"""Numba, as every kernel uses it. Importing this costs 0.3 s, so only solvers do."""

import hashlib
from collections.abc import Callable
from functools import cache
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


@nested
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
