"""The `models` section: each method, with the path that a scenario supports."""

import math
from dataclasses import replace
from itertools import product
from pathlib import Path, PurePath
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from biasvar.errors import Fault, StudyError, at, choose
from biasvar.methods import METHODS, Method, Shape, built_in
from biasvar.methods.grid import grid
from biasvar.scenarios import Scenario
from biasvar.seeds import digest
from biasvar.study.document import without_objects
from biasvar.study.files import is_code, method_class, reference_to
from biasvar.study.forms import Choice, Either, Range, Section, Text, is_number, short_texts
from biasvar.study.resolved import Model, Study
from biasvar.study.scoring import TunedBySection
from biasvar.study.settings import Axis, Settings, limit_positions, plug_in_settings, typed_settings

Point = tuple[str, ...]  # each varied parameter's value, as it is written
Reasons = dict[str | None, str]  # why each setting was left out; None stands for the whole model


class ModelSection(Section):
    example: ClassVar[str] = "{method: knn}"
    advice: ClassVar[str] = "a method's parameters go under vary or params"

    method: Text
    """A built-in method, an import path, or file.py:Name."""
    vary: Either[dict[str, Any] | Text] | None = None
    """Parameters, each with a list or a range, or null for its default grid. Several multiply."""
    params: dict[str, Any] = Field(default_factory=dict)
    """The settings that stay fixed."""
    tuned_by: TunedBySection | None = None
    """Makes the choice of complexity part of the method, made again in every fit."""
    flexible: Choice[Literal["high", "low"]] | None = None
    """Which end of the first varied parameter is the flexible one. By default it is inferred."""

    @field_validator("vary", mode="before")
    @classmethod
    def _named(cls, vary: Any) -> Any:
        if not isinstance(vary, dict | str):
            raise Fault("must name the parameter, as in {k: [1, 3, 5]}")
        return vary


class Template:
    """A model before it meets a scenario, which may support only part of its path."""

    def __init__(self, name: str, section: ModelSection, folder: Path) -> None:
        self.name, self.section = name, section
        self.vary = {section.vary: None} if isinstance(section.vary, str) else section.vary or {}
        self.reference: str | None = None
        with at("method"):
            if is_code(section.method):
                self.reference = reference_to(section.method, folder)
                self.kind = method_class(self.reference)  # None for a plug-in
            else:
                section.method = choose(section.method, METHODS, "method")
                self.kind = built_in(section.method)
        self._may_have_formulas = bool(self.kind) and _has_text([self.vary, section.params])
        self._settings: dict[Any, Settings] = {}
        self._models: dict[Any, tuple[Model | None, Reasons]] = {}

    def settings(self, scenario: Scenario) -> Settings:
        variables = {"n": scenario.n, "p": scenario.p, **scenario.params}
        key = scenario.labels, repr(variables) if self._may_have_formulas else None
        if key not in self._settings:
            given = self.vary, self.section.params
            if self.kind:
                read = typed_settings(self.kind, *given, scenario.classes, variables)
            else:
                assert self.reference
                read = plug_in_settings(self.reference, *given, scenario.labels)
            if self.section.flexible and not read.varied:
                raise Fault("has no meaning where nothing varies; leave it out", "flexible")
            if self.section.tuned_by and read.size == 1 and all(read.varied.values()):
                raise Fault(
                    "has nothing to choose from; list several values under vary", "tuned_by"
                )
            self._settings[key] = read
        return self._settings[key]

    def model(self, scenario: Scenario, shape: Shape) -> tuple[Model | None, Reasons]:
        """The model for this scenario, if any of it is left, and why settings were left out."""
        settings = self.settings(scenario)
        key = id(settings), shape
        if key not in self._models:
            try:
                self._models[key] = self._model(settings, shape)
            except StudyError:
                raise
            except ValueError as error:  # the method's own check of one point of a grid
                raise Fault(str(error), "vary") from error
        return self._models[key]

    def _model(self, settings: Settings, shape: Shape) -> tuple[Model | None, Reasons]:
        listed = all(settings.varied.values())
        if not listed and (reasons := self._refusal(settings.method, shape)):
            return None, reasons
        axes = {
            name: axis or _default_grid(settings.method, name, shape)
            for name, axis in settings.varied.items()
        }
        limit_positions(math.prod(map(len, axes.values())))
        points = list(product(*axes.values()))
        if not points:
            return None, {None: f"there are too few rows for {self.section.method}"}
        method = _along(settings.method, axes, points)
        if reasons := self._refusal(method, shape):
            return None, reasons
        why = {
            point: method.unsupported(value, shape)
            for point, value in zip(points, method.values, strict=True)
        }
        kept = [point for point in points if not why[point]]
        if not kept:
            return None, {_in_words(point): reason for point, reason in why.items() if reason}
        model = self._finished(settings, axes, kept)
        return model, _left_out(settings, why)

    def _refusal(self, method: Method, shape: Shape) -> Reasons:
        """Asking a plug-in would import it, so that is left to `checks`."""
        reason = method.refusal(shape) if self.kind else None
        return {None: f"{self.section.method} cannot run here: {reason}"} if reason else {}

    def _finished(self, settings: Settings, axes: dict[str, Axis], points: list[Point]) -> Model:
        method = _along(settings.method, axes, points)
        code = PurePath(self.reference or self.section.method).name
        written = repr([sorted(settings.fixed.items()), method.values])
        model = Model(
            name=self.name,
            method=method,
            method_name=str(self.section.method),
            reference=self.reference,
            content=digest(
                code, list(axes), written, getattr(settings.method, "labels", ()), method.classes
            ),
            parameter=None,
            complexities=(math.nan,),
            settings=(None,),
            direction=0,
        )
        if not axes:
            return model
        first, *others = axes
        ordered = all(map(is_number, axes[first].values()))
        numbers = axes[first].values() if ordered else range(len(axes[first]))
        places = dict(zip(axes[first], map(float, numbers), strict=True))
        return replace(
            model,
            parameter=first,
            complexities=tuple(places[point[0]] for point in points),
            settings=tuple(point[0] for point in points),
            others={
                name: tuple(without_objects(axes[name][point[i]]) for point in points)
                for i, name in enumerate(others, 1)
            },
            ordered=ordered,
            direction=self._direction(first, ordered),
        )

    def _direction(self, name: str, ordered: bool) -> int:
        if self.section.flexible:
            return 1 if self.section.flexible == "high" else -1
        known = self.kind.parameters.get(name) if self.kind and ordered else None
        return known.direction if known else 0


def _has_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str)


def _default_grid(method: Method, name: str, shape: Shape) -> Axis:
    values = replace(method, parameter=name, values=(None,)).grid(shape)
    if values == (None,):
        raise StudyError(f"{name} has no default grid; list its values under vary")
    return dict(zip(short_texts(values), values, strict=True))


def _along(method: Method, axes: dict[str, Axis], points: list[Point]) -> Method:
    """The method whose path runs through these points. With no axes, the one point is empty."""
    if not axes:
        return method
    values = [
        tuple(axis[written] for axis, written in zip(axes.values(), point, strict=True))
        for point in points
    ]
    if list(axes) == [method.parameter]:
        return replace(method, values=tuple(value for (value,) in values))
    return grid(method, list(axes), values)


def _left_out(settings: Settings, why: dict[Point, str | None]) -> Reasons:
    """Only values that the study lists are missed; a default grid just fits its scenario."""
    listed = [i for i, axis in enumerate(settings.varied.values()) if axis]
    as_listed = {point: tuple(point[i] for i in listed) for point in why}
    kept = {as_listed[point] for point, reason in why.items() if not reason}
    return {
        _in_words(point): reason
        for point, reason in why.items()
        if reason and as_listed[point] not in kept
    }


def _in_words(point: Point) -> str | None:
    return in_brackets(point) if point else None


def in_brackets(words: Any) -> str:
    """Several parameters, or their values, as one; a single one as it is."""
    joined = ", ".join(words)
    return f"({joined})" if len(words) > 1 else joined


def mark_real_ranges(study: Study) -> bool:
    """Write a range's ends as floats where it looks whole but the plug-in's default is a float.

    The document then says so by itself, and jobs need not import the plug-in to learn it.
    Returns whether the document changed.
    """
    changed = False
    own = {model.name: model for case in study.cases for model in case.models if model.reference}
    for name, model in own.items():
        plug_in: Any = model.method
        while hasattr(plug_in, "method"):  # inside a grid, or a choice
            plug_in = plug_in.method
        vary = study.document["models"][name].get("vary")
        if not hasattr(plug_in, "default") or not isinstance(vary, dict):
            continue
        for key, given in vary.items():
            span = Range.read(given) if isinstance(given, dict) else None
            if span and span.count and span.looks_whole and isinstance(plug_in.default(key), float):
                span.start, span.to = float(span.start), float(span.to)
                vary[key] = span.model_dump()
                changed = True
    return changed
