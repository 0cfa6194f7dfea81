"""A study from a file or a dict, with every check that can be made before a job starts."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from biasvar.errors import StudyError
from biasvar.study.checks import check
from biasvar.study.document import plain
from biasvar.study.faults import Fault
from biasvar.study.forms import Range
from biasvar.study.resolution import resolve
from biasvar.study.resolved import Model, Study
from biasvar.study.study_file import StudyFile


def read_study(source: str | Path | Mapping[str, Any]) -> Study:
    """Raises one `StudyError`, with the file, the line and the cause, if the study is not valid."""
    file = StudyFile(Path(source)) if isinstance(source, str | Path) else None
    try:
        if file is None:
            study = resolve("study", plain(source), Path.cwd())
        else:
            study = resolve(file.path.stem, file.values(), file.path.parent)
        study = _with_real_ranges(study)
        check(study)
    except Fault as fault:
        raise (file.locate(fault) if file else StudyError(str(fault))) from fault.__cause__
    return study


def _with_real_ranges(study: Study) -> Study:
    """Write a range's ends as floats where it looks whole but the plug-in's default is a float.

    The document then says so by itself, and jobs need not import the plug-in to learn it.
    """
    changed = False
    for name, model in {m.name: m for c in study.cases for m in c.models if m.reference}.items():
        vary = study.document["models"][name].get("vary")
        given = vary.get(model.parameter) if isinstance(vary, dict) else None
        span = Range.model_validate(given) if isinstance(given, dict) else None
        if span and span.count and span.looks_whole and isinstance(_default(model), float):
            span.start, span.to, changed = float(span.start), float(span.to), True
            vary[model.parameter] = span.model_dump()
    return resolve(study.name, study.document, study.folder) if changed else study


def _default(model: Model) -> Any:
    """A plug-in's own value of the parameter that varies, if it has one."""
    from biasvar.methods.adapter.builder import Builder, contained
    from biasvar.methods.plugin import Plugin
    from biasvar.usercode import load

    if isinstance(model.method, Plugin):
        with suppress(Exception, SystemExit), contained():  # `check` reports what is wrong
            builder = Builder(load(model.method.reference), model.method.params)
            if model.parameter in builder.named:
                return builder.named[model.parameter]
            with builder.estimator(0) as estimator:
                return estimator.get_params()[model.parameter]
    return None
