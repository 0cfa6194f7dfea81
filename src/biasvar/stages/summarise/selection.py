"""Selection as an object of study: the `selection` and `selection_summary` tables."""

from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Ints
from biasvar.metrics.monte_carlo import Groups
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.stages.summarise.merged import Merged, Selector
from biasvar.validation.selection import TIED


def selection(merged: Merged, tabulate: Tabulator) -> pa.Table:
    choice, cv_error, test_error, regret = np.array(list(merged.choices.values())).transpose(
        2, 0, 1
    )
    s, r = places(choice.shape)
    chosen = model_columns(merged.model, np.maximum(choice, 0).astype(int))
    columns = {"cv_error": cv_error, "test_error": test_error, "regret": regret}
    return tabulate({**_selectors(merged, s), "replicate": r, **chosen, **columns}, choice >= 0)


def selection_summary(merged: Merged, tabulate: Tabulator) -> pa.Table:
    choice, cv_error, test_error, regret = np.array(list(merged.choices.values())).transpose(
        2, 1, 0
    )
    middle = np.array([merged.median_choice(positions) for positions in choice.T])
    columns = _selectors(merged, np.arange(len(middle)))
    columns["median_complexity"] = np.array(merged.model.complexities)[middle]
    for name, values in {
        "cv_error": cv_error,
        "test_error": test_error,
        "regret": regret,
        "optimism": test_error - cv_error,
        "hit_rate": np.where(np.isnan(regret), np.nan, regret <= TIED * test_error),
    }.items():
        columns[name], columns[f"{name}_mcse"] = Groups.of(values, merged.group).estimate()
    return tabulate(columns | {"replicates": (choice >= 0).sum(axis=0)}, keep=middle >= 0)


def _selectors(merged: Merged, codes: Ints) -> dict[str, Any]:
    fields = zip(Selector._fields, zip(*merged.choices, strict=True), strict=True)
    return {"model": merged.model.name} | {name: labelled(values, codes) for name, values in fields}
