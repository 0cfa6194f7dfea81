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
    """Run a study file, or the same as a dict, in this process. Writes and draws nothing."""
    from biasvar.results import Results
    from biasvar.stages.describe import describe
    from biasvar.stages.run import tables
    from biasvar.study import read_study

    resolved = read_study(study)
    return Results(describe(resolved), tables(resolved))


def load(folder: str | Path) -> "Results":
    """Open what the workflow stored for one study, such as `results/overfitting`."""
    from biasvar.results import Results

    return Results.open(folder)
