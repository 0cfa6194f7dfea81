"""A study from a file or a dict, with every check that can be made before a job starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biasvar.errors import StudyError
from biasvar.study.checks import check
from biasvar.study.faults import Fault
from biasvar.study.resolution import resolve
from biasvar.study.resolved import Study
from biasvar.study.source import StudyFile, plain


def read_study(source: str | Path | Mapping[str, Any]) -> Study:
    """Raises one `StudyError`, with the file, the line and the cause, if the study is not valid."""
    file = StudyFile(Path(source)) if isinstance(source, str | Path) else None
    try:
        if file is None:
            return check(resolve("study", plain(source), Path.cwd()))
        return check(resolve(file.path.stem, file.values(), file.path.parent))
    except Fault as fault:
        raise (file.locate(fault) if file else StudyError(str(fault))) from fault.__cause__
