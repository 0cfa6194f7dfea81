"""The `models` section: each method with its fixed settings and the values that it varies."""

from pathlib import Path
from typing import Any

from biasvar.errors import StudyError
from biasvar.methods import METHODS, Method, built_in
from biasvar.methods.sweep import sweep
from biasvar.study import limits
from biasvar.study.faults import Fault, at, choose, known_keys
from biasvar.study.files import is_code, method_class, reference_to
from biasvar.study.forms import Range, listed, short_texts, text
from biasvar.study.sections import ModelSection
from biasvar.study.settings import (
    checked,
    conforms,
    construct,
    setting,
    settings_of,
    takes_integers,
    takes_list,
)
from biasvar.study.template import Template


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
            if (
                isinstance(value, list | dict)
                and key in kind.parameters
                and not takes_list(hints[key])
            ):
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
    if varied is None:
        return {"method": method, "params": params}
    with at("vary", varied):
        path = _read_path(values, Any)
    return {"method": method, "params": params, "parameter": varied, "path": path}


def _read_path(given: Any, hint: Any) -> dict[str, Any]:
    """A parameter's values, by how each is written. A plug-in's `hint` is Any."""
    if given is None or given == []:
        raise StudyError("needs a list or a range of values")
    if isinstance(given, dict):
        span = Range.model_validate(given)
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
