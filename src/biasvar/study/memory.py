"""Whether a replicate fits in the memory that this process may use."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from biasvar.errors import StudyError
from biasvar.fitting.batch import prepared
from biasvar.scenarios.sample import BLOCK, column_count
from biasvar.study.resolved import Case, Model, Study

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """The least of the machine's bytes, the container's and the process's own limit."""
    if sys.platform == "win32":
        import psutil

        return psutil.virtual_memory().total
    caps = [sys.maxsize]
    with suppress(ImportError):  # as in a browser, which has neither of these
        import resource

        caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
        caps.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for file in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            caps.append(int(Path(file).read_text()))
    return min(cap for cap in caps if cap > 0)


def require_memory(needed: float, what: str, advice: str) -> None:
    if needed > (available := available_memory()):
        raise StudyError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, "
            f"but {available / 1e9:,.1f} GB is available; {advice}"
        )


def needed_memory(study: Study, case: Case, model: Model) -> float:
    """Bytes for a block's data and predictions, and for the fits of one of its replicates."""
    scenario, shape = case.scenario, case.shape
    q = column_count(scenario.classes)
    C = len(model.method.values)
    designs = 1 if scenario.shared else BLOCK
    held_out = max((each.scored_rows(scenario) for each in study.estimators), default=0)
    data = 2 * (designs * shape.n + shape.points) * shape.p + 2 * BLOCK * (shape.n + held_out)
    # A simulation also integrates the noise out.
    fitted = 5 if "fresh rows" in scenario.gives else 2
    paths = q * C * (7 * BLOCK * shape.points + fitted * shape.n + 3 * max(held_out, shape.n))
    return 8.0 * (data + paths) + prepared(model.method, scenario).memory(shape)
