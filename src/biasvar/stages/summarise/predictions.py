"""What a tuned model says of the user's own rows: the `predictions` and `confusion` tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.fitting.prediction import confusion_counts
from biasvar.scenarios import OwnData
from biasvar.scenarios.sample import class_probabilities, response_columns
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.stages.summarise.pictures import likeliest
from biasvar.stages.summarise.tuning import ByRows


def predictions(tuning: ByRows, data: OwnData, tabulate: Tabulator) -> Iterator[pa.Table]:
    """Of the fit on all rows; then of the rows that the first reshuffle held out, once each."""
    whole = tuning.merged.whole

    def table(name: str, source: str, c: int, kept: Any, rows: Ints, y: Floats | None) -> pa.Table:
        path = _first_success(whole.paths[source][:, :, c])[:, kept]
        observed = np.full(len(rows), np.nan) if y is None else y
        columns = model_columns(tuning.merged.model, np.array([tuning.position]))
        columns |= {"set": name, "row": rows, "prediction": path[0], "observed": observed}
        if data.classes:
            decided = likeliest(_first_success(whole.decisions[source][:, :, c])[:, kept])
            codes = np.nan_to_num(observed, nan=data.classes).astype(int)
            columns["prediction"] = labelled(data.labels, decided)
            columns["observed"] = labelled([*data.labels, None], codes)
            shares = class_probabilities(path, axis=0)
            if tuning.merged.model.method.lacks_probabilities:
                shares = shares * np.nan
            columns |= {f"probability_{k}": s for k, s in zip(data.labels, shares, strict=True)}
        return tabulate(columns, np.isfinite(path[0]))

    for name, rows in data.sets.items():
        yield table(name, name, tuning.position, slice(None), rows.rows, rows.y)
    if (source := tuning.source) in whole.held_rows:
        held, first = np.unique(whole.held_rows[source][0], return_index=True)
        y = np.asarray(data.train.y)[held]
        yield table("held_out", source, tuning.judged_position, first, data.train.rows[held], y)


def confusion(tuning: ByRows, data: OwnData, tabulate: Tabulator) -> Iterator[pa.Table]:
    whole, source = tuning.merged.whole, tuning.source
    if source not in whole.decisions:
        return
    y = data.test.y if data.test else np.asarray(data.train.y)[whole.held_rows[source][0]]
    decision = _first_success(whole.decisions[source][:, :, [tuning.judged_position]])
    counts = confusion_counts(response_columns(np.asarray(y), data.classes), decision)[0]
    i, j = places(counts.shape)
    pair = {"observed": labelled(data.labels, i), "predicted": labelled(data.labels, j)}
    yield tabulate(
        {"model": tuning.merged.model.name, **pair, "count": counts}, np.isfinite(counts)
    )


def _first_success(attempts: Floats) -> Floats:
    """A method with randomness of its own may fail in one replicate and not in the next."""
    return next((values for values in attempts if np.isfinite(values).all()), attempts[0])
