"""The `models` section: each method with its fixed settings and the values that it varies."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any, ClassVar

from pydantic import Field, field_validator

from biasvar.errors import Fault, StudyError, at, choose, known_keys
from biasvar.methods import METHODS, Method, Shape, built_in
from biasvar.methods.sweep import sweep
from biasvar.seeds import digest
from biasvar.study import limits
from biasvar.study.files import is_code, method_class, reference_to
from biasvar.study.forms import (
    Either,
    Range,
    Section,
    Text,
    checked,
    conforms,
    construct,
    is_number,
    listed,
    setting,
    settings_of,
    short_texts,
    takes_integers,
    takes_list,
    text,
)
from biasvar.study.resolved import Model, Study


class ModelSection(Section):
    example: ClassVar[str] = "{method: knn}"
    advice: ClassVar[str] = "a method's parameters go under vary or params"

    method: Text
    """A built-in method, an import path, or file.py:Name."""
    vary: Either[dict[str, Any] | Text] | None = None
    """One parameter with its values: a list or a range. With none, its default grid."""
    params: dict[str, Any] = Field(default_factory=dict)
    """The settings that stay fixed."""

    @field_validator("vary", mode="before")
    @classmethod
    def _one_parameter(cls, vary: Any) -> Any:
        if not isinstance(vary, dict | str):
            raise Fault("must name the parameter, as in {k: [1, 3, 5]}")
        if isinstance(vary, dict) and len(vary) > 1:
            raise Fault("only one parameter can vary; fix the others under params")
        return vary


@dataclass(frozen=True, kw_only=True)
class Template:
    """A model before it meets a scenario, which may support only part of its path."""

    name: str
    method_name: str
    reference: str | None
    method: Method  # with its fixed settings
    params: dict[str, Any]
    parameter: str | None = None  # the one that varies
    path: dict[str, Any] = field(default_factory=dict)  # by how they are written; empty: a grid
    plug_in: bool = False

    def model(self, shape: Shape, classes: int) -> tuple[Model | None, dict[str | None, str]]:
        """The model for such a scenario, if any of it is left, and why values were left out."""
        values = tuple(self.path.values()) or self.method.values
        method = replace(self.method, values=values, classes=classes)
        # Asking a plug-in would import it, so that is left to `checks`.
        if not self.plug_in and (reason := method.refusal(shape)):
            return None, {None: f"{self.method_name} cannot run here: {reason}"}
        path = self._path(method, shape)
        left_out = {
            w: why for w, value in path.items() if (why := method.unsupported(value, shape))
        }
        kept = {written: value for written, value in path.items() if written not in left_out}
        if not kept:
            return None, left_out or {None: f"there are too few rows for {self.method_name}"}
        numbers = all(map(is_number, path.values()))
        places = {w: float(v if numbers else i) for i, (w, v) in enumerate(path.items())}
        method = replace(method, values=tuple(kept.values()))
        own = method.parameters.get(self.parameter or "")
        model = Model(
            name=self.name,
            method=method,
            method_name=self.method_name,
            reference=self.reference,
            content=self._content(method),
            parameter=self.parameter,
            complexities=tuple(places[w] if self.parameter else math.nan for w in kept),
            settings=tuple(kept),
            direction=own.direction if own and numbers else 0,
        )
        return model, left_out if self.path else {}

    def _path(self, method: Method, shape: Shape) -> dict[Any, Any]:
        if self.parameter is None:
            return {None: method.values[0]}
        if self.path:
            return self.path
        grid = method.grid(shape)
        if grid == (None,):
            raise StudyError(f"{self.parameter} has no default grid; list its values under vary")
        return dict(zip(short_texts(grid), grid, strict=True))

    def _content(self, method: Method) -> str:
        code = PurePath(self.reference or self.method_name).name
        settings = repr([sorted(self.params.items()), method.values])
        return digest(code, self.parameter, settings, method.classes)


def read_template(name: str, section: ModelSection, folder: Path, classes: int) -> Template:
    vary = {section.vary: None} if isinstance(section.vary, str) else section.vary or {}
    with at("method"):
        if is_code(section.method):
            method_name, reference = section.method, reference_to(section.method, folder)
            kind = method_class(reference)
        else:
            method_name, reference = choose(section.method, METHODS, "method"), None
            kind = built_in(method_name)
    if kind:
        parts = _typed(kind, vary, section.params, classes)
    else:
        parts = _plug_in(str(reference), vary, section.params, classes)
    if parts.get("parameter") in parts["params"]:
        raise Fault("cannot both vary and be fixed", "params", parts["parameter"])
    return Template(
        name=name, method_name=method_name, reference=reference, plug_in=not kind, **parts
    )


def parameters_of(kind: type[Method]) -> dict[str, Any]:
    """The type of all that a study may fix or vary."""
    own = {key: parameter.type for key, parameter in kind.parameters.items()}
    taken = {*own, *settings_of(Method)}
    return own | {key: hint for key, hint in settings_of(kind).items() if key not in taken}


def _typed(
    kind: type[Method], vary: dict[str, Any], given: dict[str, Any], classes: int
) -> dict[str, Any]:
    """A method with our interface, whose types say what it takes."""
    settings, hints = settings_of(kind), parameters_of(kind)
    with at("params"):
        params = known_keys(given, hints, "parameter")
    for key, value in params.items():
        with at("params", key):
            several = isinstance(value, list | dict) and not takes_list(hints[key])
            if several and key in kind.parameters:
                raise Fault("takes one value here; put several under vary")
            params[key] = setting(value, hints[key])
    with at("vary"):
        varied, values = next(iter(known_keys(vary, hints, "parameter").items()), (None, None))
    swept = varied is not None and varied not in kind.parameters
    own = _own_parameter(kind, settings, params, None if swept else varied)
    if swept and own is not None and own not in params:
        raise Fault(f"fix {own} under params, since only one parameter can vary", "vary")
    method = construct(
        kind,
        parameter=own,
        values=(params.get(own or ""),),
        classes=classes,
        **{key: value for key, value in params.items() if key in settings},
    )
    parts = {"method": method, "params": params}
    if varied is None:
        return parts | {"parameter": None if own in params else own}
    with at("vary", varied):
        path = {} if values is None and not swept else _read_path(values, hints[varied])
    if swept:
        parts["method"] = sweep(method, varied, path.values())
    return parts | {"parameter": varied, "path": path}


def _own_parameter(
    kind: type[Method], settings: dict[str, Any], params: dict[str, Any], varied: str | None
) -> str | None:
    """The parameter whose values the method's own path holds."""
    rivals = [key for key in params if key not in settings and key != varied]
    claims = [varied, *rivals] if varied else rivals
    if len(claims) > 1:
        raise Fault(
            f"cannot be given with {claims[0]}: each sets the complexity", "params", claims[1]
        )
    return claims[0] if claims else kind.default_parameter


def _plug_in(
    reference: str, vary: dict[str, Any], params: dict[str, Any], classes: int
) -> dict[str, Any]:
    from biasvar.methods.plugin import Plugin

    varied, values = next(iter(vary.items()), (None, None))
    method = Plugin(reference=reference, params=params, parameter=varied, classes=classes)
    with at("vary", str(varied)):
        path = _read_path(values, Any) if vary else {}
    return {"method": method, "params": params, "parameter": varied, "path": path}


def _read_path(given: Any, hint: Any) -> dict[str, Any]:
    """A parameter's values, by how each is written. A plug-in's `hint` is Any."""
    if given is None or given == []:
        raise StudyError("needs a list or a range of values")
    if isinstance(given, dict):
        span = Range.read(given)
        values = span.values(span.looks_whole if hint is Any else takes_integers(hint))
        written = short_texts(values)
    else:
        values, written = listed(given), [text(value) for value in listed(given)]
    if len(values) > limits.PATH:
        raise StudyError(f"has {len(values):,} values, and the limit is {limits.PATH:,}")
    if not conforms(values[0], hint) and conforms(values, hint):  # such as one set of cuts
        values, written = [values], [f"[{', '.join(written)}]"]
    if len(set(written)) < len(set(map(repr, values))) and hint is Any:
        written = [repr(value) for value in values]  # 1 and 1.0 differ to scikit-learn
    valid = values if hint is Any else [checked(value, hint) for value in values]
    distinct = {repr(value): (w, value) for w, value in zip(written, valid, strict=True)}
    return dict(distinct.values())


def mark_real_ranges(study: Study) -> bool:
    """Write a range's ends as floats where it looks whole but the plug-in's default is a float.

    The document then says so by itself, and jobs need not import the plug-in to learn it.
    Returns whether the document changed.
    """
    changed = False
    own = {model.name: model for case in study.cases for model in case.models if model.reference}
    for name, model in own.items():
        vary = study.document["models"][name].get("vary")
        if not isinstance(vary, dict) or not isinstance(vary.get(model.parameter), dict):
            continue
        span = Range.read(vary[model.parameter])
        if span.count and span.looks_whole and isinstance(_default(model), float):
            span.start, span.to = float(span.start), float(span.to)
            vary[model.parameter] = span.model_dump()
            changed = True
    return changed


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
