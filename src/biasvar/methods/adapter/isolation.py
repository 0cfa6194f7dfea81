"""Running users' estimators silently, on one core, and without a trace in global settings."""

import os
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from functools import lru_cache
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from biasvar.usercode import seeded

# The first is what joblib, and through it LightGBM, takes for the number of cores. The others
# reach libraries that a fit is the first to load, and programs that it starts.
THREAD_VARIABLES = (
    "LOKY_MAX_CPU_COUNT",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


@contextmanager
def contained() -> Iterator[None]:
    """Run user code silently, in one thread, and undo what it does to global settings."""
    with ExitStack() as stack:
        nowhere = stack.enter_context(Path(os.devnull).open("w", encoding="utf-8"))
        stack.enter_context(redirect_stdout(nowhere))
        stack.enter_context(redirect_stderr(nowhere))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(seeded(0))
        stack.enter_context(_no_fresh_entropy())
        stack.enter_context(_one_thread())
        if sklearn := sys.modules.get("sklearn"):
            stack.enter_context(sklearn.config_context())
        yield


@contextmanager
def _no_fresh_entropy() -> Iterator[None]:
    """`default_rng()` takes its seed from Python's global generator, which every fit has seeded."""
    source = vars(np.random.bit_generator)
    usual, source["randbits"] = source.get("randbits"), random.getrandbits
    try:
        yield
    finally:
        source["randbits"] = usual


@contextmanager
def _one_thread() -> Iterator[None]:
    """A job has one core. More threads would also reorder sums, and workers are not seeded."""
    with ExitStack() as stack:
        for name in THREAD_VARIABLES:
            stack.callback(_set_variable, name, os.environ.get(name))
            _set_variable(name, "1")
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        if joblib := sys.modules.get("joblib"):
            stack.enter_context(joblib.parallel_config(backend="sequential"))
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules_imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value
