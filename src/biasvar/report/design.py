"""A study's design, in the ADEMP order of Morris, White and Crowther (2019).

That is aims, data-generating mechanism, estimands, methods and performance measures.
"""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from biasvar.tables.manifest import Manifest, metric_name
from biasvar.tables.results import ResultTables
from biasvar.tables.sheet import Heading, Sheet
from biasvar.tables.words import (
    RULES,
    capital,
    counted,
    listed,
    loss_name,
    short_setting,
    source_name,
)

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


def mechanism(manifest: Manifest) -> dict[str, list[str]]:
    """The distinct descriptions under each heading."""
    found: dict[str, dict[str, None]] = {}
    for scenario in manifest["scenarios"]:
        for heading, text in scenario["description"].items():
            truth = str(scenario["axes"]["truth"])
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
    manifest = results.manifest
    losses = listed(loss_name(manifest, loss) for loss in manifest["losses"])
    if not manifest["simulated"]:
        target = manifest["scenarios"][0]["target"]
        yield f"Each model's expected {losses} loss in predicting {target} for new rows like these."
        yield "Bias and variance cannot be known without the truth, so none are reported."
        return
    truth = "class probabilities" if manifest["scenarios"][0]["classes"] else "function"
    yield (
        f"Each fit estimates the true {truth}. The study estimates each model's expected {losses}"
        " loss on a new response, averaged over test points and training sets."
    )
    if len(results.coefficients):
        yield "A coefficient's target is its value when the model is fitted to the population."


def methods(results: ResultTables) -> Sheet:
    grids = results.summary[["model", "complexity", "setting"]].dropna().drop_duplicates()
    rows = []
    for model in results.manifest["models"]:
        grid = grids[grids.model == model["name"]].sort_values("complexity").setting
        values = [short_setting(setting) for setting in grid.unique()]
        if len(values) > VALUES:
            values = [*values[:3], "…", f"{values[-1]} ({len(values)} values)"]
        fixed = (f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in model["params"].items())
        varied = f"{model['parameter']} = {', '.join(values)}" if values else ""
        rows.append((model["name"], model["method"], varied, ", ".join(fixed)))
    keys = ["model", "method", "varied", "fixed"]
    columns = [Heading(key, key.capitalize()) for key in keys]
    return Sheet("methods", "Methods", "", pd.DataFrame(rows, columns=keys), columns)


def measures(results: ResultTables) -> Iterator[str]:
    manifest, metrics = results.manifest, set(results.summary.metric.unique())
    measured = listed(manifest["loss_details"][loss]["measure"] for loss in manifest["losses"])
    tested = metric_name(manifest, "test", manifest["losses"][0]) in metrics
    sources = ["train", "test"] if tested else ["train"]
    sources += manifest["selectors"]
    yield capital(f"{listed((source_name(manifest, s) for s in sources), most=12)} {measured}.")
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
        selector, rule = source_name(manifest, tune["selector"]), RULES[str(tune["rule"])]
        loss = loss_name(manifest, str(tune["loss"]))
        yield f"Models are tuned by {selector} under {loss} loss, by the {rule} rule."
    if manifest["simulated"]:
        yield (
            f"Each scenario has {counted(manifest['replicates'], 'replicate')}. Monte Carlo errors"
            " cover both training sets and test points."
        )
    else:
        yield (
            f"The folds are reshuffled {manifest['replicates']:,} times. Errors are taken over"
            " rows, since reshuffling alone would make every difference look real."
        )
    if len(manifest["models"]) > 1:
        yield (
            "All models see the same data and folds. One is called better only if the 95% interval"
            " of the paired difference leaves out 0, which chance alone does once in twenty."
        )
