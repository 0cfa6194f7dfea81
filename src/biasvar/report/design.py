"""A study's design, in the ADEMP order of Morris, White and Crowther (2019).

That is aims, data-generating mechanism, estimands, methods and performance measures.
"""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from biasvar.errors import counted
from biasvar.tables import words
from biasvar.tables.manifest import Manifest, metric_name
from biasvar.tables.results import ResultTables
from biasvar.tables.sheet import Heading, Sheet
from biasvar.tables.wide import asked_metrics
from biasvar.tables.words import capital, listed, short_setting, source_name

LINES = 8  # under one heading; the rest are counted
VALUES = 15  # of one grid


def design(results: ResultTables) -> dict[str, Any]:
    manifest = results.manifest
    if not manifest["scenarios"]:
        return {}
    return {
        "mechanism": mechanism(manifest),
        "estimands": list(estimands(results)),
        "methods": methods(results),
        "measures": list(measures(results)),
    }


def reading(results: ResultTables) -> list[str]:
    """What ± is, and why one model can have two errors."""
    manifest = results.manifest
    if results.summary.empty:
        return []
    if manifest["simulated"]:
        meaning = "Monte Carlo standard error: how far the number would move under another seed"
    else:
        meaning = f"standard error over {words.unit_noun(manifest)}s"
        meaning += ": how far the number would move with other data like these"
    said = [
        f"± is one {meaning}. Twice that gives about a 95% interval. Where there is none, it is"
        " smaller than the last digit."
    ]
    if manifest["simulated"] and results.tuned.setting.notna().any():
        selector = source_name(manifest, str(manifest["tune"]["selector"]))
        said.append(
            f"A model can have two errors. After tuning, it is at the complexity that {selector}"
            " chose in each replicate, as in practice. Its least error is at the one complexity"
            " that is best on average, which needs hindsight. The tuned error is usually higher,"
            " with a wider ±, because the choice varies and sometimes misses."
        )
    return said


def mechanism(manifest: Manifest) -> dict[str, list[str]]:
    """The distinct descriptions under each heading."""
    found: dict[str, dict[str, None]] = {}
    for scenario in manifest["scenarios"]:
        for heading, text in scenario["description"].items():
            truth = str(scenario["axes"].get("truth"))
            named = heading == "Truth" and "truth" in manifest["axes"] and truth not in text
            found.setdefault(heading, {})[f"{truth}: {text}" if named else text] = None
    described = {heading: list(texts) for heading, texts in found.items()}
    for texts in described.values():
        if len(texts) > LINES:
            texts[2:-1] = [f"… {len(texts) - 3:,} others …"]
    if len(manifest["scenarios"]) > 1:
        differing = f", which differ in {listed(manifest['axes'], 9)}" if manifest["axes"] else ""
        return {"Scenarios": [f"{len(manifest['scenarios']):,}{differing}"], **described}
    return described


def estimands(results: ResultTables) -> Iterator[str]:
    manifest, first = results.manifest, results.manifest["scenarios"][0]
    scores = listed(manifest["loss_details"][loss]["measure"] for loss in manifest["losses"])
    if not manifest["simulated"]:
        units = f"{words.unit_noun(manifest)}s"
        yield f"Each model's {scores} in predicting {first['target']} for new {units} like these."
        yield "Bias and variance cannot be known without the truth, so none are reported."
        return
    known = ["truth" in scenario["gives"] for scenario in manifest["scenarios"]]
    if any(known):
        truth = "class probabilities" if first["classes"] else "function"
        yield f"Each fit estimates the true {truth}."
    yield (
        f"The study estimates each model's {scores} on new responses, averaged over test points and"
        " training sets."
    )
    if not all(known):
        yield "Where the generator gives no truth, bias² and noise cannot be told apart."
    if len(results.coefficients):
        yield "A coefficient's target is its value when the model is fitted to the population."


def methods(results: ResultTables) -> Sheet:
    manifest, rows = results.manifest, []
    grids = results.summary.dropna(subset="setting").drop_duplicates(
        ["scenario", "model", "position"]
    )
    for model in manifest["models"]:
        grid = grids[grids.model == model["name"]].sort_values("complexity", kind="stable")
        values = {model["parameter"]: grid.setting} if len(grid) else {}
        for name in words.further_parameters(manifest, model["name"]):
            values[name] = grid[f"param_{name}"].map(str)
        varied = "; ".join(f"{name} = {some(settings)}" for name, settings in values.items())
        written = manifest["study"]["models"][model["name"]]
        if written.get("tuned_by"):
            varied = grid_as_written(written.get("vary"))
            used = {key: value for key, value in written["tuned_by"].items() if value}
            varied += f", chosen within every fit by {as_written(used)}"
        rows.append((model["name"], model["method"], varied, as_written(model["params"])))
    keys = ["model", "method", "varied", "fixed"]
    columns = [Heading(key, key.capitalize()) for key in keys]
    return Sheet("methods", "Methods", "", pd.DataFrame(rows, columns=keys), columns)


def some(settings: pd.Series) -> str:
    values = [short_setting(setting) for setting in settings.unique()]
    if len(values) > VALUES:
        values = [*values[:3], "…", f"{values[-1]} ({len(values)} values)"]
    return ", ".join(values)


def grid_as_written(vary: str | dict[str, Any] | None) -> str:
    """A bare name, or one with no values, stands for that parameter's default grid."""
    if not vary:
        return "its default grid"
    grids = {vary: None} if isinstance(vary, str) else vary
    return ", ".join(
        f"the default grid of {name}" if values is None else as_written({name: values})
        for name, values in grids.items()
    )


def as_written(settings: dict[str, Any]) -> str:
    return ", ".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in settings.items())


def measures(results: ResultTables) -> Iterator[str]:
    manifest, metrics = results.manifest, set(results.summary.metric.unique())
    measured = listed(manifest["loss_details"][loss]["measure"] for loss in manifest["losses"])
    tested = metric_name(manifest, "test", manifest["losses"][0]) in metrics
    sources = ["train", "test"] if tested else ["train"]
    sources += manifest["selectors"]
    yield capital(f"{listed((source_name(manifest, s) for s in sources), most=12)} {measured}.")
    if asked := asked_metrics(results):
        yield f"Also {listed((manifest['metrics'][name]['label'] for name in asked), most=12)}."
    if "bias2" in metrics:
        classes = manifest["scenarios"][0]["classes"]
        yield (
            f"Bias² and variance{' of the estimated probabilities' if classes else ''}, estimated"
            " without bias, so that bias² can fall slightly below 0."
        )
    if "zero_one_bias" in metrics:
        yield "The error rate as Bayes rate, bias and net variance, by the vote of all replicates."
    tune = manifest["tune"]
    if tune["selector"] and any(model["parameter"] for model in manifest["models"]):
        yield f"Models are tuned on their {words.tuning(manifest)}."
    if manifest["simulated"]:
        yield (
            f"Each scenario has {counted(manifest['replicates'], 'replicate')}. Monte Carlo errors"
            " cover both training sets and test points."
        )
    else:
        yield (
            f"Standard errors are taken over {words.unit_noun(manifest)}s, not over the"
            f" {counted(manifest['replicates'], words.replicate_noun(manifest))}, which would make"
            " every difference look real."
        )
    if len(manifest["models"]) > 1:
        yield (
            "All models see the same data and folds. One is called better only if the 95% interval"
            " of the paired difference leaves out 0, which chance alone does once in twenty. Where"
            " a few wild fits decide a mean, models are compared by how often each wins."
        )
