"""What a study's tables are about: the contents of `study.json`, stored beside them."""

from typing import Any, TypedDict

FORMAT = 1


class ScenarioEntry(TypedDict):
    label: str
    axes: dict[str, Any]  # the leading columns of every table
    predictors: list[str]  # the names of x1, x2, …
    target: str
    classes: list[Any]  # their labels; empty for a regression
    design: str  # random or fixed
    description: dict[str, str]  # the data-generating mechanism in words, by heading


class ModelEntry(TypedDict):
    name: str
    method: str
    parameter: str | None  # None when nothing varies
    params: dict[str, Any]
    parametric: bool | None  # None where it is not known
    linear: bool  # a linear smoother, so the noise was integrated out


class Manifest(TypedDict):
    format: int
    name: str
    title: str
    aims: str
    seed: int
    replicates: int
    simulated: bool  # False for own data
    axes: list[str]  # the leading columns that differ between scenarios
    scenarios: list[ScenarioEntry]
    models: list[ModelEntry]
    selectors: list[str]
    losses: list[str]
    tune: dict[str, str | None]  # selector, rule, loss
    figures: list[str]  # kinds asked for beside the defaults
    illustration: str | None
    notes: list[str]
    study: dict[str, Any]  # the study file, checked and with its defaults filled in
    versions: dict[str, str]
