"""Reproducible simulation studies of statistical learning methods.

Importing this is instant: every job does, and the libraries load when they are first needed.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biasvar.errors import StudyError

if TYPE_CHECKING:
    from biasvar.results import Results

__all__ = ["StudyError", "__version__", "load", "run"]
__version__ = "0.1.0"


def run(study: str | Path | Mapping[str, Any]) -> "Results":
    """Run a study file, or the same as a dict, in this process. Writes and draws nothing.

    Paths in a file start from its folder, and in a dict from the working directory. Returns the
    `Results`: tables as DataFrames, and figures. An invalid study raises `StudyError` at once.

    >>> study = {"scenario": {"truth": "sin(2*pi*x)", "n": 50}, "models": {"near": "knn"}}
    >>> biasvar.run(study).tuned[["model", "complexity", "error", "se"]]
    """
    from biasvar.results import Results
    from biasvar.stages.describe import describe
    from biasvar.stages.run import tables
    from biasvar.study import read_study

    resolved = read_study(study)
    return Results(describe(resolved), tables(resolved))


def load(folder: str | Path) -> "Results":
    """Open what the workflow stored for one study, such as `results/overfitting`.

    Returns the same `Results` as `run`. A folder without readable results raises `StudyError`.

    >>> biasvar.load("results/overfitting").figure("decomposition").savefig("bias.pdf")
    """
    from biasvar.results import Results

    return Results.open(folder)
