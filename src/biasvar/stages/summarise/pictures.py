"""The tables that show fits as functions of x: `pointwise`, `fits` and `surfaces`."""

from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats
from biasvar.metrics.losses import ABSOLUTE
from biasvar.metrics.pointwise import pointwise_decomposition
from biasvar.scenarios import Simulated
from biasvar.scenarios.noise import Exponential
from biasvar.scenarios.points import display_points, surface_points
from biasvar.scenarios.responses import Additive
from biasvar.scenarios.sample import class_probabilities
from biasvar.stages.summarise.columns import Tabulator, model_columns, places
from biasvar.stages.summarise.merged import Merged

# The most rows of `fits` for one model: at p = 1, where figures draw them, and beyond.
CURVE_ROWS, FIT_ROWS = 500_000, 50_000


def pointwise(merged: Merged, scenario: Simulated, tabulate: Tabulator) -> pa.Table:
    points, on_grid = display_points(scenario)
    f = scenario.mean(points)
    found = pointwise_decomposition(merged.whole.pointwise)
    known = np.where(np.isnan(f[0]), np.nan, 1)
    c, point = places(found["bias2"].shape)
    columns = {
        **model_columns(merged.model, c),
        "point": point,
        **tabulate.x(points),
        "true_value": _one_column(f[:, None], f),
        "mean_fit": _one_column(found["error"] + np.nan_to_num(f)[:, None], f),
        "bias2": known * found["bias2"],
        "variance": found["variance"],
        "mean_fit_mcse": _one_column(found["error_mcse"], f),
        "bias2_mcse": known * found["bias2_mcse"],
        "variance_mcse": found["variance_mcse"],
        "on_grid": on_grid,
    }
    return tabulate(columns, keep=~np.isnan(found["variance"]))


def fits(merged: Merged, scenario: Simulated, most: int, tabulate: Tabulator) -> pa.Table:
    f = scenario.mean(display_points(scenario)[0])
    prediction = _one_column(merged.whole.paths["display"][:most].swapaxes(0, 1), f)
    rows = CURVE_ROWS if scenario.p == 1 else FIT_ROWS
    prediction = prediction[: max(1, rows // prediction[0].size)]
    r, c, point = places(prediction.shape)
    columns = {"replicate": r, "point": point, "prediction": prediction}
    return tabulate(model_columns(merged.model, c) | columns, keep=np.isfinite(prediction))


def surfaces(merged: Merged, tabulate: Tabulator) -> pa.Table:
    scenario = merged.case.scenario
    points, path = surface_points(scenario), merged.whole.paths["surface"][0]
    f = scenario.mean(points) if isinstance(scenario, Simulated) else None
    prediction = path.max(axis=0) if f is None else _one_column(path, f)
    columns: dict[str, Any] = {
        **model_columns(merged.model, np.arange(len(prediction))[:, None]),
        **tabulate.x(points, most=2),
        "prediction": prediction,
        "true_value": np.nan if f is None else _one_column(f[:, None], f),
    }
    if isinstance(scenario, Simulated) and ABSOLUTE in merged.study.losses:
        columns["true_median"] = _true_median(scenario, points)
    if scenario.classes:
        columns["predicted_class"] = likeliest(merged.whole.decisions["surface"][0])
        columns["true_class"] = np.nan if f is None else likeliest(f) + 0 * f[0]
    return tabulate(columns, keep=np.isfinite(prediction))


def _true_median(scenario: Simulated, points: Floats) -> Floats:
    """The prediction of least absolute loss; NaN where it is not known."""
    response = getattr(scenario, "response", None)
    if not isinstance(response, Additive):
        return np.full(len(points), np.nan)
    middle = np.log(2) - 1 if isinstance(response.noise, Exponential) else 0  # others are symmetric
    return scenario.mean(points)[0] + response.sd(points) * middle


def likeliest(columns: Floats) -> Any:
    """The class that response columns (q, ...) favour."""
    return class_probabilities(columns, axis=0).argmax(axis=0)


def _one_column(values: Floats, f: Floats) -> Floats:
    """Of values (q, ..., m), at each point the column in which the truth f (q, m) is greatest."""
    if len(f) == 1:
        return values[0]
    best = f.argmax(axis=0).reshape(*[1] * (values.ndim - 1), -1)
    return np.take_along_axis(values, best, axis=0)[0]
