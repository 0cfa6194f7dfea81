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
__version__ = "0.2.0"


def run(
    study: str | Path | Mapping[str, Any], cores: int = 1, progress: bool | None = None
) -> "Results":
    """Run a study and return its results. Nothing is written, and nothing is drawn until asked.

    Parameters
    ----------
    study
        The path of a study file, or the same keys as a dict. In a dict, a function may stand
        wherever `file.py:function` does, an estimator wherever a `method` does, and a DataFrame
        under `data` as `table`, `test` or `predict`; its paths start from the working directory.
    cores
        How many processes share the fits, or -1 for all cores. The numbers do not depend on it.
    progress
        Whether to show a progress bar. By default there is one in a notebook or a terminal.

    Returns
    -------
    Results
        Its tables are DataFrames, such as `summary` and `tuned`, and `figure` draws.

    Raises
    ------
    StudyError
        With the cause and its place in the study. An invalid study is refused before any fit.

    Examples
    --------
    >>> results = biasvar.run({
    ...     "scenario": {"truth": "sin(2*pi*x)", "n": 50},
    ...     "models": {"line": "linear", "near": "knn"},
    ... })
    >>> results.tuned[["model", "complexity", "error", "se"]]
    """
    from biasvar.results import Results
    from biasvar.stages.describe import describe
    from biasvar.stages.run import tables
    from biasvar.study import read_study

    resolved = read_study(study)
    return Results(describe(resolved), tables(resolved, cores, progress))


def load(folder: str | Path) -> "Results":
    """Open what the workflow stored for one study, such as `results/overfitting`.

    Returns the same `Results` as `run`. A folder without readable results raises `StudyError`.

    >>> biasvar.load("results/overfitting").figure("decomposition").savefig("bias.pdf")
    """
    from biasvar.results import Results

    return Results.open(folder)
