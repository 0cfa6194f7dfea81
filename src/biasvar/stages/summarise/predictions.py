"""What a tuned model says of the user's own rows: the `predictions` and `confusion` tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats
from biasvar.fitting.prediction import confusion_counts
from biasvar.scenarios import OwnData
from biasvar.scenarios.sample import class_probabilities, response_columns
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.stages.summarise.merged import Merged
from biasvar.stages.summarise.pictures import likeliest
from biasvar.stages.summarise.tuning import judged_on


def predictions(merged: Merged, data: OwnData, c: int, tabulate: Tabulator) -> Iterator[pa.Table]:
    for name, rows in data.sets.items():
        path = _first_success(merged.whole.paths[name][:, :, c])
        observed = np.full(len(rows.x), np.nan) if rows.y is None else rows.y
        columns: dict[str, Any] = {"set": name, "row": rows.rows}
        if data.classes:
            decided = likeliest(_first_success(merged.whole.decisions[name][:, :, c]))
            codes = np.nan_to_num(observed, nan=data.classes).astype(int)
            columns["prediction"] = labelled(data.labels, decided)
            columns["observed"] = labelled([*data.labels, None], codes)
            by_class = zip(data.labels, class_probabilities(path, axis=0), strict=True)
            columns |= {f"probability_{label}": values for label, values in by_class}
        else:
            columns |= {"prediction": path[0], "observed": observed}
        yield tabulate(model_columns(merged.model, np.array([c])) | columns, np.isfinite(path[0]))


def confusion(merged: Merged, data: OwnData, c: int, tabulate: Tabulator) -> Iterator[pa.Table]:
    if data.test is not None:
        observed = response_columns(np.asarray(data.test.y), data.classes)
        decision = _first_success(merged.whole.decisions["test"][:, :, [c]])
        counts = confusion_counts(observed, decision)[0]
    elif (source := judged_on(merged)) in merged.whole.confusion:
        counts = _first_success(merged.whole.confusion[source][:, c])
    else:
        return
    i, j = places(counts.shape)
    pair = {"observed": labelled(data.labels, i), "predicted": labelled(data.labels, j)}
    yield tabulate({"model": merged.model.name, **pair, "count": counts}, np.isfinite(counts))


def _first_success(attempts: Floats) -> Floats:
    """A method with randomness of its own may fail in one replicate and not in the next."""
    return next((values for values in attempts if np.isfinite(values).all()), attempts[0])
