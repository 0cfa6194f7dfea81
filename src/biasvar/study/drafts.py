"""Scenarios on their way to becoming cases: their axes, labels and shapes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods import Shape
from biasvar.scenarios import Dataset, Scenario
from biasvar.scenarios.inputs import Ball, Inputs, Normal, Rows, Uniform
from biasvar.study.faults import Fault, Place
from biasvar.study.forms import short_texts, text
from biasvar.validation.schemes import LeaveOneOut, Scheme

LEADING = ("truth", "n", "p", "noise_sd")  # in every table, whether or not they vary
DISPLAY_POINTS = 100


@dataclass(frozen=True)
class Draft:
    scenario: Scenario
    axes: dict[str, Any]  # all that could be an axis
    description: dict[str, str]
    notes: tuple[str, ...] = ()
    place: Place = ("data",)
    models: tuple[str, ...] | None = None  # None for all
    label: str = ""  # used when nothing varies


def merge_repeats(drafts: Iterable[Draft]) -> list[Draft]:
    """A scenario that is listed twice, as where two grids overlap, runs the models of both."""
    merged: dict[tuple[Any, ...], Draft] = {}
    for draft in drafts:
        same = draft.scenario.content, draft.scenario.references, *draft.axes.values()
        first = merged.setdefault(same, draft)
        models = (*first.models, *draft.models) if first.models and draft.models else None
        merged[same] = first if first is draft else replace(first, models=models)
    return list(merged.values())


def label_drafts(drafts: Sequence[Draft]) -> list[tuple[str, dict[str, Any]]]:
    """Each one's label, which names what varies, and its columns in the tables."""
    columns = {key: [draft.axes[key] for draft in drafts] for key in drafts[0].axes}
    if any(isinstance(sd, str) for sd in columns["noise_sd"]):
        columns["noise_sd"] = [sd if sd is None else text(sd) for sd in columns["noise_sd"]]
    levels = {key: list(dict.fromkeys(values)) for key, values in columns.items()}
    words = {k: dict(zip(v, short_texts(v), strict=True)) for k, v in levels.items() if len(v) > 1}
    kept = [key for key in columns if key in LEADING or key in words]
    labelled: dict[str, dict[str, Any]] = {}
    contents = set()
    for i, draft in enumerate(drafts):
        axes = {key: columns[key][i] for key in kept}
        named = [_named(key, words[key][axes[key]]) for key in words if axes[key] is not None]
        label = ", ".join(named) or draft.label or f"n={axes['n']}"
        if (content := (draft.scenario.content, draft.scenario.references)) in contents:
            raise Fault(
                f"the scenario {label!r} repeats an earlier one; list it once", *draft.place
            )
        if label in labelled:
            raise Fault(
                f"two scenarios are called {label!r}; label their truths apart", *draft.place
            )
        contents.add(content)
        labelled[label] = axes
    return list(labelled.items())


def _named(key: str, value: str) -> str:
    return value if key == "truth" else f"{key.removesuffix('_family')}={value}"


def shape_of(scenario: Scenario, schemes: Sequence[Scheme]) -> Shape:
    """With the spread of x in its original units."""
    n = scenario.n
    distinct: int | None
    if isinstance(scenario, Dataset):
        distinct, deviations = _distinct(scenario.train.x), _deviations(scenario.train.x)
        points = sum(len(rows.x) for name, rows in scenario.sets.items() if name != "train")
    else:
        distinct, deviations = _survey(scenario.inputs, n if scenario.fixed else None)
        test = n if isinstance(scenario.test, str) else scenario.test
        points = test if isinstance(test, int) else len(test)
    return Shape(
        n=n,
        p=scenario.p,
        rows=n - max((scheme.largest(n) for scheme in schemes), default=0),
        distinct=min(distinct or n, n),
        **_spreads(deviations),
        points=points + DISPLAY_POINTS,
        splits=sum(s.count(n) for s in schemes if not isinstance(s, LeaveOneOut)),
        leave_one_out=LeaveOneOut() in schemes,
    )


@lru_cache(maxsize=32)
def _survey(inputs: Inputs, first: int | None) -> tuple[int | None, Floats]:
    """The number of distinct rows, if it is bounded, and the predictors' standard deviations."""
    match inputs:
        case Rows():
            return _distinct(inputs.rows[:first]), _deviations(inputs.rows[:first])
        case Uniform():
            return None, np.ptp(inputs.box, axis=0) / np.sqrt(12)
        case Normal():
            return None, np.ones(1)
        case Ball():
            return None, np.array([inputs.p + 2]) ** -0.5
    return None, _deviations(inputs.typical)


def _distinct(x: Floats) -> int:
    rows = np.ascontiguousarray(x + 0.0)  # −0 and 0 are one value
    return len(np.unique(rows.view(f"V{rows.strides[0]}")))


def _deviations(x: Floats) -> Floats:
    return np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 0)


def _spreads(deviations: Floats) -> dict[str, Any]:
    """To two digits, so that rounding on another machine does not move a default grid."""
    varying = deviations[deviations > 0] if deviations.any() else np.ones(1)
    spread = np.sqrt(np.mean(varying**2))
    return {"spread": float(f"{spread:.2g}"), "narrowest": float(f"{varying.min() / spread:.2g}")}
