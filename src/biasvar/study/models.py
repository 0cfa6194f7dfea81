"""A study's models: checked once, then cut to what each scenario supports."""

import json
import math
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from biasvar.errors import StudyError
from biasvar.methods import METHODS, Method, Shape, built_in
from biasvar.seeds import digest
from biasvar.study import limits
from biasvar.study.code import is_code, method_class, reference_to
from biasvar.study.faults import Fault, at, choose, known_keys
from biasvar.study.resolved import Model
from biasvar.study.sections import ModelSection
from biasvar.study.settings import (
    checked,
    construct,
    fits,
    setting,
    settings_of,
    takes_integers,
)
from biasvar.study.values import Range, listed, short_texts, text


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A model before it meets a scenario."""

    name: str
    method_name: str
    reference: str | None
    method: Method  # with its fixed settings
    params: dict[str, Any]
    parameter: str | None = None  # the one that varies
    path: dict[str, Any] = field(default_factory=dict)  # by how they are written; empty: a grid
    swept: bool = False  # the parameter is a setting that the method has no path for
    plug_in: bool = False

    def model(self, shape: Shape, classes: int) -> tuple[Model | None, dict[str | None, str]]:
        """The model for such a scenario, if any of it is left, and why values were left out."""
        if classes != self.method.classes:
            return replace(self, method=replace(self.method, classes=classes)).model(shape, classes)
        # Asking a plug-in would import it, so that is left to `checks`.
        if not self.plug_in and (reason := self.method.refusal(shape)):
            raise StudyError(f"{self.method_name} cannot run here: {reason}")
        path = self._path(shape)
        reasons = {written: self._unsupported(value, shape) for written, value in path.items()}
        left_out = {written: reason for written, reason in reasons.items() if reason}
        kept = {written: value for written, value in path.items() if written not in left_out}
        if not kept:
            return None, left_out or {None: "there are too few rows for it"}
        numbers = self.parameter is not None and all(map(_is_number, path.values()))
        places = {w: float(v if numbers else i) for i, (w, v) in enumerate(path.items())}
        method = self._along(tuple(kept.values()))
        own = self.method.parameters.get(self.parameter or "")
        code = PurePath(self.reference or self.method_name).name
        model = Model(
            name=self.name,
            method=method,
            method_name=self.method_name,
            reference=self.reference,
            content=digest(
                code,
                text(sorted(self.params.items()), 17),
                self.parameter,
                repr(method.values),
                method.classes,
            ),
            parameter=self.parameter,
            complexities=tuple(places[w] if self.parameter else math.nan for w in kept),
            settings=tuple(kept),
            direction=own.direction if own and numbers else 0,
        )
        return model, left_out if self.path else {}

    def _path(self, shape: Shape) -> dict[Any, Any]:
        if self.parameter is None:
            return {None: self.method.values[0]}
        if self.path:
            return self.path
        grid = self.method.grid(shape)
        if grid == (None,):
            raise StudyError(f"{self.parameter} has no default grid; list its values under vary")
        return dict(zip(short_texts(grid), grid, strict=True))

    def _unsupported(self, value: Any, shape: Shape) -> str | None:
        if not self.swept:
            return self.method.unsupported(value, shape)
        method = replace(self.method, **{str(self.parameter): value})
        return method.refusal(shape) or method.unsupported(method.values[0], shape)

    def _along(self, values: tuple[Any, ...]) -> Method:
        if not self.swept:
            return replace(self.method, values=values)
        from biasvar.methods.sweep import sweep

        return sweep(self.method, str(self.parameter), values)


def read_recipe(name: str, section: ModelSection, folder: Path, classes: int) -> Recipe:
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
    return Recipe(
        name=name, method_name=method_name, reference=reference, plug_in=not kind, **parts
    )


def _typed(
    kind: type[Method], vary: dict[str, Any], given: dict[str, Any], classes: int
) -> dict[str, Any]:
    """A method with our interface, whose types say what it takes."""
    settings = {k: v for k, v in settings_of(kind).items() if k not in settings_of(Method)}
    hints = settings | {key: parameter.type for key, parameter in kind.parameters.items()}
    with at("params"):
        params = known_keys(given, hints, "parameter")
    for key, value in params.items():
        with at("params", key):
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
    parts = {"method": method, "params": params, "swept": swept}
    if varied is None:
        return parts | {"parameter": None if own in params else own}
    with at("vary", varied):
        path = {} if values is None and not swept else _read_path(values, hints[varied])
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
    if varied is None:
        return {"method": method, "params": params}
    with at("vary", varied):
        path = _read_path(values, Any)
    return {"method": method, "params": params, "parameter": varied, "path": path}


def _read_path(given: Any, hint: Any) -> dict[str, Any]:
    """A parameter's values, by how each is written."""
    if given is None or given == []:
        raise StudyError("needs a list or a range of values")
    if isinstance(given, dict):
        span = Range.model_validate(given)
        values = span.values(_meant_whole(span) if hint is Any else takes_integers(hint))
        written = short_texts(values)
    else:
        flat = not any(fits(item, hint) or isinstance(item, list) for item in listed(given))
        values = [given] if flat and fits(given, hint) else listed(given)
        written = [text(value) for value in values]
    if len(values) > limits.PATH:
        raise StudyError(f"has {len(values):,} values, and the limit is {limits.PATH:,}")
    if hint is Any and len(set(written)) < len({json.dumps(value) for value in values}):
        written = [json.dumps(value) for value in values]  # 1 and 1.0 differ to scikit-learn
    valid = values if hint is Any else [checked(value, hint) for value in values]
    distinct = {repr(value): (w, value) for w, value in zip(written, valid, strict=True)}
    return dict(distinct.values())


def _meant_whole(span: Range) -> bool:
    """Whether both ends are written as integers, with room for that many between them."""
    ends = isinstance(span.start, int) and isinstance(span.to, int)
    return ends and (span.count or 0) <= abs(span.to - span.start) + 1


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
