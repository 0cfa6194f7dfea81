"""What a study's tables are about: the contents of `study.json`, stored beside them."""

from typing import Any, NotRequired, TypedDict

FORMAT = 2


class ScenarioEntry(TypedDict):
    label: str
    axes: dict[str, Any]  # the leading columns of every table
    predictors: list[str]  # the names of x1, x2, …
    target: str
    classes: list[Any]  # their labels; empty for a regression
    design: str  # random or fixed
    units: int  # own data: the independent rows, groups or stretches of time; else 0
    timed: bool  # own data: whether its splits follow the order of time
    safe_test: NotRequired[int]  # the least `test` at which bars hold, if the study's is less
    gives: list[str]  # as in `biasvar.scenarios.base`
    description: dict[str, str]  # the data-generating mechanism in words, by heading


class ModelEntry(TypedDict):
    name: str
    method: str
    parameter: str | None  # None when nothing varies
    others: list[str]  # the further parameters of its grid
    ordered: bool  # whether the values of `parameter` are numbers
    params: dict[str, Any]
    parametric: bool | None  # None where it is not known
    linear: bool  # a linear smoother, so the noise was integrated out


class MetricEntry(TypedDict):
    label: str  # for the middle of a sentence
    source: str | None  # `train`, `test` or a selector, if it is a loss measured there
    loss: str | None  # the loss that it is a mean, or a part, of
    better: str | None  # lower or higher


class LossEntry(TypedDict):
    words: str  # as in "under 0-1 loss"
    measure: str  # what its mean is called
    better: str


class SelectorEntry(TypedDict):
    label: str
    diagram: list[list[int]]  # how often each split trains on each of 20 rows; −1 holds it out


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
    selector_details: dict[str, SelectorEntry]
    losses: list[str]
    loss_details: dict[str, LossEntry]
    metrics: dict[str, MetricEntry]
    tune: dict[str, str | None]  # selector, rule, loss
    figures: list[str]  # kinds asked for beside the defaults
    illustration: str | None
    notes: list[str]
    cautions: list[str]  # what changes the meaning of the results
    study: dict[str, Any]  # the study file, checked and with its defaults filled in
    processor: str
    versions: dict[str, str]


def metric_name(manifest: Manifest, source: str | None, loss: str) -> str:
    """The metric for a loss on `train`, on `test` or under a selector; empty if there is none."""
    for name, metric in manifest["metrics"].items():
        if source and (metric["source"], metric["loss"]) == (source, loss):
            return name
    return ""
