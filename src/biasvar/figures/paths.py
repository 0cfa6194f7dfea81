"""One model's metrics in one scenario, from its most rigid fit to its most flexible."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biasvar.arrays import Floats, Ints
from biasvar.figures.options import matching
from biasvar.figures.words import number
from biasvar.tables.manifest import ModelEntry, ScenarioEntry
from biasvar.tables.rounding import ROUNDING
from biasvar.tables.verdicts import PULLED


class Curve(NamedTuple):
    """A metric at several places. NaN marks one where it is missing."""

    value: Floats  # the mean over replicates
    se: Floats  # NaN where a few wild fits plainly decide it
    median: Floats  # NaN for a metric that no single fit has
    heavy: np.ndarray  # where a few replicates may decide the mean

    def at(self, index: int | list[int]) -> "Curve":
        return Curve(*(np.atleast_1d(part[index]) for part in self))

    @property
    def exists(self) -> bool:
        return bool(np.isfinite(self.value).any())

    @property
    def wild(self) -> bool:
        """Whether a few fits anywhere take the mean far from the usual error."""
        return bool(np.any(self.heavy & (self.value > 2 * self.median)))

    def usual(self) -> "Curve":
        """The medians in place of the means, if it has them."""
        if not np.isfinite(self.median).any():
            return self
        return self._replace(value=self.median, se=np.full_like(self.se, np.nan))


def curve_of(rows: pd.DataFrame, estimate: str, se: str) -> Curve:
    """From a table's rows, in their order."""
    columns = rows.reindex(columns=[estimate, se, "median", "heavy_tail"])
    return flagged(*(floats(columns[name]) for name in columns))


def flagged(value: Floats, se: Floats, median: Floats, heavy_tail: Floats) -> Curve:
    """The tables flag any bar that may not hold. It is left out only where that plainly shows."""
    plain = np.where(np.isnan(median), se > np.abs(value) / 2, value > PULLED * median)
    return Curve(value, np.where((heavy_tail == 1) & plain, np.nan, se), median, heavy_tail == 1)


def joined(curves: list[Curve]) -> Curve:
    return Curve(*map(np.concatenate, zip(*curves, strict=True)))


def floats(column: pd.Series) -> Floats:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True, eq=False)
class Path:
    scenario: ScenarioEntry
    model: ModelEntry
    rows: pd.DataFrame  # of the summary
    target: str  # the metric by which a complexity is best
    se: str  # the column that error bars come from
    name: str  # the model's, as the figure has it
    maximised: Collection[str]  # the metrics of which more is better
    verdicts: Mapping[str, int]  # by metric, the position that the printed tables call best
    others: dict[str, Any] = field(default_factory=dict)  # a grid's further parameters, held here
    narrowed_from: "Path | None" = None  # if the options chose these complexities

    @property
    def whole(self) -> "Path":
        return self.narrowed_from or self

    @property
    def leads(self) -> bool:
        """Whether it holds its model's best setting."""
        return self.verdicts.get(self.target) in self.positions.tolist()

    def slices(self) -> list["Path"]:
        """A grid of several parameters, as a path along the first for each value of the others."""
        names: Any = self.model.get("others") or []
        if not names:
            return [self]
        groups = self.rows.groupby([f"param_{name}" for name in names], sort=False, dropna=False)
        return [
            replace(self, rows=rows, others=dict(zip(names, values, strict=True)))
            for values, rows in groups
        ]

    def narrowed(self, complexities: Collection[Any]) -> "Path":
        """Only these complexities of it, which may be none."""
        values = self.values
        kept = [value for wanted in complexities for value in matching(wanted, values)]
        positions = self.positions[[value in kept for value in values]]
        rows = self.rows[self.rows["position"].isin(positions)]
        return replace(self, rows=rows, narrowed_from=self)

    @cached_property
    def _ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """Each complexity's first row, and each row's place on the path."""
        rank = np.nan_to_num(floats(self.rows["flexibility"]))
        position = self.rows["position"].to_numpy()
        order = rank * (position.max(initial=0) + 1) + position
        return np.unique(order, return_index=True, return_inverse=True)[1:]

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        names = "estimate", "median", "heavy_tail", "df", self.se
        columns = {name: floats(self.rows[name]) for name in names}
        return columns | {"metric": self.rows["metric"].to_numpy(dtype=str)}

    def __len__(self) -> int:
        return len(self._ranks[0])

    @cached_property
    def complexity(self) -> Floats:
        return self.rows["complexity"].to_numpy(dtype=float, na_value=np.nan)[self._ranks[0]]

    @cached_property
    def positions(self) -> Ints:
        """Where each complexity is in the model's grid, by which other tables refer to it."""
        return self.rows["position"].to_numpy()[self._ranks[0]]

    @cached_property
    def numeric(self) -> bool:
        """Whether the complexities are values, not positions in a list."""
        if self.model.get("others"):
            return bool(self.model.get("ordered"))
        written = pd.to_numeric(self.rows["setting"].iloc[self._ranks[0]], errors="coerce")
        return bool(np.allclose(floats(written), self.complexity, rtol=1e-2, atol=0))

    @cached_property
    def settings(self) -> list[str]:
        if self.numeric:
            return [number(value) for value in self.complexity]
        return [str(setting) for setting in self.rows["setting"].iloc[self._ranks[0]]]

    @property
    def values(self) -> list[Any]:
        """The complexities, as the user would write them."""
        return self.complexity.tolist() if self.numeric else self.settings

    @property
    def df(self) -> Floats:
        """Effective degrees of freedom: the smoother's trace, or else by covariance."""
        trace = self._columns["df"][self._ranks[0]]
        return np.where(np.isnan(trace), self.column("df_covariance", "estimate"), trace)

    @property
    def held(self) -> str:
        """Such as "relax = 0.5"; empty unless this is a slice of a grid."""
        return ", ".join(
            f"{name} = {number(value) if isinstance(value, float) else value}"
            for name, value in self.others.items()
        )

    def setting(self, index: int, digits: int = 3) -> str:
        """Such as "k = 15"; empty when nothing varies."""
        if not (parameter := self.model["parameter"]) or np.isnan(self.complexity[index]):
            return ""
        value = number(self.complexity[index], digits) if self.numeric else self.settings[index]
        return ", ".join(filter(None, [f"{parameter} = {value}", self.held]))

    def is_best(self, index: int) -> bool:
        whole = self.whole
        return len(whole) > 1 and self.positions[index] == whole.positions[whole.best]

    def heading(self, index: int) -> tuple[str, str]:
        """The model's name, and this complexity, with a word if it is the best."""
        best = " (best)" if self.is_best(index) else ""
        return self.name, self.setting(index) + best

    @property
    def neighbours(self) -> bool:
        """Whether this is kNN along k. A plug-in's k may mean anything."""
        return (self.model["method"], self.model["parameter"]) == ("knn", "k")

    def column(self, metric: str, name: str) -> Floats:
        chosen = self._columns["metric"] == metric
        values = np.full(len(self), np.nan)
        values[self._ranks[1][chosen]] = self._columns[name][chosen]
        return values

    def curve(self, metric: str) -> Curve:
        names = "estimate", self.se, "median", "heavy_tail"
        return flagged(*(self.column(metric, name) for name in names))

    def cost(self, metric: str) -> Floats:
        """The metric's means, turned so that less is better. A missing one is the worst."""
        means = self.column(metric, "estimate")
        return np.nan_to_num(-means if metric in self.maximised else means, nan=np.inf)

    def best_by(self, metric: str) -> int:
        """As in the tables. Failing that, where the mean is best; of equals, the most rigid."""
        if (position := self.verdicts.get(metric)) in self.positions.tolist():
            return self.positions.tolist().index(position)
        cost = self.cost(metric)
        return int(np.argmax(cost <= cost.min() + ROUNDING * abs(cost.min())))

    @cached_property
    def best(self) -> int:
        return self.best_by(self.target)

    def select(self, table: pd.DataFrame, index: int | None = None) -> pd.DataFrame:
        """This path's rows of another table, or those of one complexity."""
        if table.empty:
            return table
        chosen = self.is_own(table)
        if index is not None:
            chosen &= table["position"].to_numpy() == self.positions[index]
        return table[chosen]

    def is_own(self, table: pd.DataFrame) -> np.ndarray:
        own = (table["model"] == self.model["name"]) & (table["scenario"] == self.scenario["label"])
        return own.to_numpy(bool, copy=True)

    def stored(self, table: pd.DataFrame) -> list[int]:
        """The places on the path at which a table holds predictions."""
        if table.empty:
            return []
        held = table["position"].to_numpy()[self.is_own(table) & table["prediction"].notna()]
        return np.flatnonzero(np.isin(self.positions, held)).tolist()

    def landmarks(self, among: Collection[int]) -> dict[int, str]:
        """Up to three places worth showing, or all that were chosen, each with its role."""
        places = sorted(among)
        if not places:
            return {}
        if self.narrowed_from:
            return {i: self.role(i) for i in places}
        roles = {places[0]: "Rigid", places[-1]: "Flexible"}
        if self.best in places:
            near = len(places) // 10  # an end this close to the best would only repeat it
            roles = {i: role for i, role in roles.items() if abs(i - self.best) > near}
            roles[self.best] = "Best"
        if len(roles) < 3:
            roles.setdefault(places[len(places) // 2], "Middling")
        return dict(sorted(roles.items()))

    def role(self, index: int) -> str:
        whole = self.whole
        place = whole.positions.tolist().index(self.positions[index])
        if place == whole.best:
            return "Best"
        return "Rigid" if place < whole.best else "Flexible"

    def repeats(self, index: int, fixed: "Path") -> bool:
        """Whether a model with one complexity is this point of the path."""
        model = self.model
        if len(self.whole) == 1 or len(fixed.whole) > 1:
            return False
        params = model["params"] | self.others | {str(model["parameter"]): self.values[index]}
        return (model["method"], params) == (fixed.model["method"], fixed.model["params"])


def best_slice(slices: list[Path]) -> Path:
    return min(slices, key=lambda path: (not path.leads, path.cost(path.target).min()))
