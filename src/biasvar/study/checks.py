"""The checks that are made once, when a study is read, and not again by every job."""

from collections import defaultdict
from dataclasses import replace
from inspect import signature
from numbers import Real
from typing import Any

from biasvar import usercode
from biasvar.errors import Fault, at
from biasvar.study.memory import needed_memory, require_memory
from biasvar.study.probes import probe_choices, probe_scenarios
from biasvar.study.resolved import Case, Study


def check(study: Study) -> None:
    _check_presentation(study)
    if study.cases:
        _check_memory(study)
        probe_scenarios(study.cases)
        _check_own_methods(study)
        _check_own_metrics(study)
        probe_choices(study.cases)


def _check_presentation(study: Study) -> None:
    document = study.document
    if any(document.get(key) for key in ("figures", "figure_style", "figure_formats")):
        from biasvar.figures.checks import check_figures

        check_figures(document, _facts(study))
    if document.get("tables"):
        from biasvar.tables.options import check_tables

        check_tables(document["tables"], _facts(study))


def _facts(study: Study) -> dict[str, Any]:
    """What the results will hold, and so what a figure or a table may ask for."""
    axes: dict[str, dict[Any, None]] = defaultdict(dict)  # each dict is an ordered set
    grids: dict[str, dict[str, dict[Any, None]]] = {}
    models = {model.name: model for case in study.cases for model in case.models}
    for case in study.cases:
        for key, value in case.axes.items():
            axes[key][value] = None
        for model in case.models:
            if model.parameter:
                first = model.complexities if model.ordered else model.settings
                grid = grids.setdefault(model.name, defaultdict(dict))
                for name, values in {model.parameter: first, **model.others}.items():
                    grid[name] |= {v if isinstance(v, Real) else str(v): None for v in values}
    return {
        "folder": study.folder,
        "illustration": study.document.get("illustration"),
        "replicates": study.replicates,
        "models": list(models),
        "methods": {name: model.method_name for name, model in models.items()},
        "parametric": {name: model.method.parametric for name, model in models.items()},
        "grids": grids,
        "cases": [_case_facts(case) for case in study.cases],
        "axes": {key: list(each) for key, each in axes.items()},
        "metrics": list(study.metrics),
        "metric_labels": {name: metric.label for name, metric in study.metrics.items()},
        "selectors": {k: v for each in study.estimators for k, v in each.selectors.items()},
        "losses": {loss.name: (loss.words, loss.measure) for loss in study.losses},
    }


def _case_facts(case: Case) -> dict[str, Any]:
    return {
        "label": case.label,
        "axes": case.axes,
        "predictors": case.scenario.names,
        "target": case.scenario.target,
        "classes": case.scenario.labels,
        "gives": case.scenario.gives,
        "models": [model.name for model in case.models],
    }


def _check_own_methods(study: Study) -> None:
    own = {(m.name, m.content): (m, c) for c in study.cases for m in c.models if m.reference}
    for model, case in own.values():
        if reason := model.method.refusal(case.shape):
            raise Fault(reason, "models", model.name)


def _check_own_metrics(study: Study) -> None:
    """Its name becomes a metric, and a column beside these."""
    built_in = replace(study, measurements=tuple(m for m in study.measurements if not m.references))
    columns = "scenario model complexity setting position replicate".split()  # noqa: SIM905
    taken = {*built_in.metrics, *study.cases[0].axes, *columns, "response_variance", "excess_error"}
    with at("metrics"):
        for metric in (each for each in study.measurements if each.references):
            if metric.name in taken or metric.name.startswith(("param_", "nested_")):
                raise Fault(f"the tables already use the name {metric.name}; rename the function")
            function = usercode.load(metric.references[0])
            try:
                signature(function).bind(None)
            except (TypeError, ValueError):
                raise Fault(f"{metric.name} must be a function of one argument, the fit") from None


def _check_memory(study: Study) -> None:
    needs = [(needed_memory(study, c, m), c, m) for c in study.cases for m in c.models]
    needed, case, model = max(needs, key=lambda need: need[0])
    sizes = f"n = {case.shape.n:,} and p = {case.shape.p:,}"
    advice = "lower n, p, or the number of test points, complexities or Monte Carlo splits"
    with at("models", model.name):
        require_memory(needed, f"at {sizes}, it", advice)
