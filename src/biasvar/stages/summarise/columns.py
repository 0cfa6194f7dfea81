"""Arrays as long tables, each led by the columns that name its scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.scenarios import Scenario
from biasvar.study.forms import is_number, text
from biasvar.study.resolved import Model, Study

FURTHER = "param_*"  # stands for those columns, which only a `Tabulator` can name


@dataclass(frozen=True)
class Coded:
    """A column of labels, given as places in a list of them."""

    labels: pa.Array
    codes: Ints | int


def labelled(labels: Sequence[Any], codes: Ints | int) -> Coded:
    """Labels of any one type; None gives a null, and nothing but nulls is a column of text."""
    array = pa.array(labels)
    textual = pa.types.is_string(array.type) or pa.types.is_null(array.type)
    return Coded(array.cast(pa.large_string()) if textual else array, codes)


def class_labels(study: Study, scenario: Scenario) -> Sequence[Any]:
    """As text, where the study's scenarios have labels of different types."""
    types = {type(label) for case in study.cases for label in case.scenario.labels}
    return scenario.labels if len(types) < 2 else [text(label) for label in scenario.labels]


def places(shape: tuple[int, ...]) -> list[Ints]:
    """The index along each axis, shaped to broadcast."""
    return list(np.indices(shape, sparse=True))


def model_columns(model: Model, positions: Ints) -> dict[str, Any]:
    return {
        "model": model.name,
        "complexity": np.array(model.complexities)[positions],
        "setting": labelled(model.settings, positions),
        "position": positions,
        FURTHER: (model, positions),
    }


class Tabulator:
    """Makes one scenario's part of any table."""

    def __init__(self, leading: Mapping[str, Coded], width: int, further: dict[str, bool]) -> None:
        """`further` names the study's further parameters, and says which have only numbers."""
        self._leading, self._width, self._further = leading, width, further

    @classmethod
    def for_each_case(cls, study: Study) -> list["Tabulator"]:
        rows = [{"scenario": case.label, **case.axes} for case in study.cases]
        labels = {key: labelled([row[key] for row in rows], 0).labels for key in rows[0]}
        if labels["noise_sd"].null_count == len(rows):
            labels["noise_sd"] = labels["noise_sd"].cast(pa.float64())
        width = max(case.scenario.p for case in study.cases)
        further: dict[str, bool] = {}
        for model in (model for case in study.cases for model in case.models):
            for name, values in model.others.items():
                further[name] = further.get(name, True) and all(map(is_number, values))
        return [
            cls({key: Coded(values, i) for key, values in labels.items()}, width, further)
            for i in range(len(rows))
        ]

    def x(self, points: Floats, most: int | None = None) -> dict[str, Any]:
        """x1, x2, … from points (..., p), with nulls up to the width of the widest scenario."""
        p = points.shape[-1]
        return {
            f"x{j + 1}": points[..., j] if j < p else np.nan for j in range(most or self._width)
        }

    def _parameters(self, model: Model, positions: Ints) -> dict[str, Any]:
        """A column for each further parameter of the study: of numbers, or else as written."""
        columns: dict[str, Any] = {}
        for name, numeric in self._further.items():
            values = model.others.get(name)
            if values is None:
                columns[f"param_{name}"] = np.nan if numeric else labelled([None], 0)
            elif numeric:
                columns[f"param_{name}"] = np.array(values, float)[positions]
            else:
                columns[f"param_{name}"] = labelled(list(map(text, values)), positions)
        return columns

    def __call__(self, columns: Mapping[str, Any], keep: Any = True) -> pa.Table:
        """One row for each element of the columns' common shape at which `keep` holds."""
        parts: dict[str, Any] = dict(self._leading)
        for name, values in columns.items():
            parts |= self._parameters(*values) if name == FURTHER else {name: values}
        parts = {name: labelled([v], 0) if isinstance(v, str) else v for name, v in parts.items()}
        shapes = {np.shape(v.codes if isinstance(v, Coded) else v) for v in parts.values()}
        shape = np.broadcast_shapes(*shapes)
        kept = None if np.all(keep) else np.broadcast_to(keep, shape)
        rows = int(np.prod(shape) if kept is None else kept.sum())

        def spread(values: Any) -> pa.Array:
            if isinstance(values, Coded):
                if np.ndim(values.codes) == 0:
                    return pa.repeat(values.labels[int(values.codes)], rows)
                return values.labels.take(spread(values.codes))
            full = np.broadcast_to(values, shape)
            return pa.array(full.ravel() if kept is None else full[kept], from_pandas=True)

        return pa.table({name: spread(values) for name, values in parts.items()})
