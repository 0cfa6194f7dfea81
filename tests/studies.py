"""Short ways to write a study in a test, and to read its answer."""

import numpy as np
import pandas as pd

import biasvar


def simulate(scenario, model, replicates=20, cv=None, **rest):
    """One model, named m, and no cross-validation unless asked for."""
    study = {"scenario": scenario, "models": {"m": model}, "replicates": replicates}
    return biasvar.run({**study, "cv": cv or {}, **rest})


def metric(results, name, column="estimate", model=None):
    rows = results.summary[results.summary.metric == name]
    return (rows if model is None else rows[rows.model == model])[column].to_numpy()


def assert_within_error(results, name, expected, model=None):
    """Within four Monte Carlo errors, which are themselves small enough to tell."""
    estimate, mcse = (metric(results, name, column, model) for column in ("estimate", "mcse"))
    assert len(estimate)
    assert (np.abs(estimate - expected) <= 4 * mcse).all(), (estimate, mcse, expected)
    assert (mcse <= 0.1 * np.abs(expected)).all()


def analyse(folder, x, y, model, at=None, cv=None, **data):
    """One model on a table of unscaled predictors, with predictions at `at`."""

    def write(name, rows, **more):
        rows = np.asarray(rows, dtype=float).reshape(len(rows), -1)
        columns = {f"x{j + 1}": column for j, column in enumerate(rows.T)}
        pd.DataFrame(columns | more).to_parquet(folder / name)
        return str(folder / name)

    data = {"file": write("train.parquet", x, y=y), "target": "y", "standardize": False, **data}
    if at is not None:
        data["predict"] = write("new.parquet", at)
    return biasvar.run({"data": data, "models": {"m": model}, "cv": cv or {}})


def predicted(results, column="prediction", rows="predict"):
    return results.predictions.query("set == @rows")[column].to_numpy()
