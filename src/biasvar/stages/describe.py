"""A study's manifest: what figures, reports and later readers need to know of it."""

import platform
from functools import cache
from importlib.metadata import version

from biasvar.environment import processor, user_libraries
from biasvar.metrics.enough_points import safe_count, too_few_points
from biasvar.metrics.rows import units_of
from biasvar.study.resolved import Case, Model, Study
from biasvar.tables.manifest import (
    FORMAT,
    LossEntry,
    Manifest,
    MetricEntry,
    ModelEntry,
    ScenarioEntry,
    SelectorEntry,
)

PACKAGES = ("biasvar", "numpy", "scipy", "numba", "scikit-learn", "pandas", "pyarrow", "snakemake")


def describe(study: Study) -> Manifest:
    models = {model.name: model for case in study.cases for model in case.models}
    written = study.document.get("models") or {}
    axes = study.cases[0].axes if study.cases else {}
    references = [reference for case in study.cases for reference in case.scenario.references]
    references += [reference for each in study.measurements for reference in each.references]
    references += [model.reference for model in models.values() if model.reference]
    return Manifest(
        format=FORMAT,
        name=study.name,
        title=study.title,
        aims=study.aims,
        seed=study.seed,
        replicates=study.replicates,
        simulated=all("fresh rows" in case.scenario.gives for case in study.cases),
        axes=[key for key in axes if len({case.axes[key] for case in study.cases}) > 1],
        scenarios=[_scenario(case, study.replicates) for case in study.cases],
        models=[_model(models[name], written[name]) for name in written if name in models],
        selectors=[name for estimator in study.estimators for name in estimator.selectors],
        selector_details={
            name: SelectorEntry(label=label, diagram=estimator.diagram(study.cases[0].scenario))
            for estimator in study.estimators
            for name, label in estimator.selectors.items()
        },
        losses=[loss.name for loss in study.losses],
        loss_details={
            loss.name: LossEntry(words=loss.words, measure=loss.measure, better=loss.better)
            for loss in study.losses
        },
        metrics={
            m.name: MetricEntry(label=m.label, source=m.source, loss=m.loss, better=m.better)
            for m in study.metrics.values()
        },
        tune=_tune(study),
        figures=list(study.figures),
        illustration=study.document.get("illustration"),
        notes=list(study.notes),
        cautions=list(study.cautions),
        study=study.document,
        versions=_versions() | user_libraries(references),
        processor=processor(),
    )


def _tune(study: Study) -> dict[str, str | None]:
    if tune := study.tune:
        return {"selector": tune.selector, "rule": tune.rule, "loss": tune.loss.name}
    written = study.document["tune"]
    return {
        "selector": None,
        "rule": written["rule"],
        "loss": written.get("loss", study.losses[0].name),
    }


def _scenario(case: Case, replicates: int) -> ScenarioEntry:
    scenario = case.scenario
    entry = ScenarioEntry(
        label=case.label,
        axes=case.axes,
        predictors=list(scenario.names),
        target=scenario.target,
        classes=list(scenario.labels),
        design="fixed" if scenario.fixed else "random",
        units=0 if "fresh rows" in scenario.gives else int(units_of(scenario).max()) + 1,
        timed=scenario.times is not None,
        gives=sorted(scenario.gives),
        description=case.description,
    )
    if too_few_points(scenario, replicates):
        entry["safe_test"] = safe_count(scenario, replicates)
    return entry


def _model(model: Model, written: dict) -> ModelEntry:
    return ModelEntry(
        name=model.name,
        method=model.method_name,
        parameter=model.parameter,
        others=list(model.others),
        ordered=model.ordered,
        params=written.get("params") or {},
        parametric=model.method.parametric,
        linear=model.method.linear,
    )


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in PACKAGES}}
