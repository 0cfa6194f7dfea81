"""Results of an earlier format, brought to the present one as they are opened.

The stored files are never changed. What is written here describes formats that no longer change.
"""

from typing import Any

import numpy as np
import pandas as pd

LOSSES_1 = {
    "squared": ("mse", "squared", "MSE"),
    "absolute": ("mae", "absolute", "MAE"),
    "zero_one": ("error", "0-1", "error rate"),
}
SOURCES_1 = {"loo": "leave-one-out", "monte_carlo": "Monte Carlo CV", "gcv": "GCV"}
PARTS_1 = {
    "excess_mse": ("excess MSE", "squared", "lower"),
    "test_mse_observed": ("observed test MSE", "squared", "lower"),
    "noise": ("noise", "squared", None),
    "bias2": ("bias²", "squared", "lower"),
    "variance": ("variance", "squared", "lower"),
    "bayes_error": ("Bayes rate", "zero_one", None),
    "zero_one_bias": ("bias (0-1)", "zero_one", "lower"),
    "zero_one_net_variance": ("net variance (0-1)", "zero_one", None),
}


def manifest_from_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 only named its selectors and losses, and left its metrics to be worked out."""
    selectors = {
        name: SOURCES_1.get(name) or f"{name.removeprefix('kfold')}-fold CV"
        for name in manifest["selectors"]
    }
    metrics = {
        f"{source}_{suffix}": (f"{words} {measure}", loss, "lower", source)
        for loss, (suffix, _, measure) in LOSSES_1.items()
        for source, words in {"train": "training", "test": "test", **selectors}.items()
    } | {name: (*part, None) for name, part in PARTS_1.items()}
    gives = ["fresh rows", "function", "noise", "truth"] if manifest["simulated"] else []
    return manifest | {
        "scenarios": [
            scenario
            | {"gives": gives, "timed": False, "units": 0 if gives else scenario["axes"]["n"]}
            for scenario in manifest["scenarios"]
        ],
        "models": [model | {"others": [], "ordered": True} for model in manifest["models"]],
        "selector_details": {
            name: {"label": label, "diagram": _diagram_1(name, manifest["study"]["cv"])}
            for name, label in selectors.items()
        },
        "loss_details": {
            loss: {"words": words, "measure": measure, "better": "lower"}
            for loss, (_, words, measure) in LOSSES_1.items()
        },
        "metrics": {
            name: dict(zip(("label", "loss", "better", "source"), entry, strict=True))
            for name, entry in metrics.items()
        },
        "cautions": [],
        "processor": "",
    }


def _diagram_1(selector: str, cv: dict[str, Any]) -> list[list[int]]:
    rows = np.arange(20)
    if selector == "gcv":
        return []
    if selector == "monte_carlo":
        settings: Any = {"holdout": 0.3, "splits": 50} if cv[selector] is True else cv[selector]
        first = rows < np.clip(round(20 * settings["holdout"]), 1, 19)
        splits = np.tile(first, (min(settings["splits"], 20), 1))
        held = np.random.default_rng(0).permuted(splits, axis=1)
    else:
        folds = 20 if selector == "loo" else min(int(selector.removeprefix("kfold")), 20)
        held = rows * folds // 20 == np.arange(folds)[:, None]
    return np.where(held, -1, 1).tolist()


def table_from_1(table: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """Format 1 had no `position`. Its `summary` lists each path in order."""
    if "complexity" not in table:
        return table
    keys = ["scenario", "model", "complexity"]
    paths = summary[keys].drop_duplicates()
    paths["position"] = paths.groupby(keys[:2]).cumcount()
    position = table[keys].merge(paths, on=keys, how="left")["position"]
    return table.assign(position=position.fillna(-1).astype(int))  # −1: it never had a fit
