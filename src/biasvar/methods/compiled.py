"""Numba, as every kernel uses it. Importing this costs 0.3 s, so only solvers do."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

# Sums may be reordered, which lets loops vectorise; NaN and infinity keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}

# For functions that only kernels call, and that allocate nothing. Without the runtime that counts
# references to arrays, a call costs nanoseconds.
nested = numba.njit(**OPTIONS | {"_nrt": False})


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk.

    Numba notices edits to a function's own file only, not to the kernels that it calls. Those are
    all in its folder, so the cached code is named after the whole folder's text.
    """
    function.__qualname__ += "_" + _text_digest(Path(function.__code__.co_filename).parent)
    return numba.njit(cache=True, **OPTIONS)(function)


@cache
def _text_digest(folder: Path) -> str:
    files = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.blake2b(b"".join(f.read_bytes() for f in files), digest_size=4).hexdigest()
