"""One model's metrics in one scenario, from its most rigid fit to its most flexible."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from biasvar.arrays import Floats, Ints
from biasvar.figures.words import number
from biasvar.tables.manifest import ModelEntry, ScenarioEntry


class Curve(NamedTuple):
    """A metric at several places. NaN marks one where it is missing."""

    value: Floats  # the mean; where the tail is heavy, the median if there is one
    se: Floats  # NaN where the tail is heavy
    mean: Floats

    @property
    def heavy(self) -> np.ndarray:
        """Where a median stands in for the mean."""
        return np.isfinite(self.value) & (self.value != self.mean)

    def at(self, index: int | list[int]) -> "Curve":
        return Curve(*(np.atleast_1d(part[index]) for part in self))

    @property
    def exists(self) -> bool:
        return bool(np.isfinite(self.value).any())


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

    @cached_property
    def _ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """Each complexity's first row, and each row's place on the path."""
        rank = np.nan_to_num(floats(self.rows["flexibility"]))
        return np.unique(rank, return_index=True, return_inverse=True)[1:]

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
        written = pd.to_numeric(self.rows["setting"].iloc[self._ranks[0]], errors="coerce")
        return bool(np.allclose(floats(written), self.complexity, rtol=1e-2, atol=0))

    @cached_property
    def settings(self) -> list[str]:
        if self.numeric:
            return [number(value) for value in self.complexity]
        return [str(setting) for setting in self.rows["setting"].iloc[self._ranks[0]]]

    @property
    def df(self) -> Floats:
        return self._columns["df"][self._ranks[0]]

    def setting(self, index: int) -> str:
        """Such as "k = 15"; empty when nothing varies."""
        parameter = self.model["parameter"]
        return f"{parameter} = {self.settings[index]}" if parameter else ""

    def heading(self, index: int) -> tuple[str, str]:
        """The model's name, and this complexity, with a word if it is the best."""
        best = " (best)" if len(self) > 1 and index == self.best else ""
        return self.model["name"], self.setting(index) + best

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
        mean, median = self.column(metric, "estimate"), self.column(metric, "median")
        heavy = self.column(metric, "heavy_tail") == 1
        value = np.where(heavy & np.isfinite(median), median, mean)
        return Curve(value, np.where(heavy, np.nan, self.column(metric, self.se)), mean)

    def least(self, metric: str) -> int:
        """Where the metric's mean is least; of equals, the most rigid."""
        return int(np.nan_to_num(self.column(metric, "estimate"), nan=np.inf).argmin())

    @cached_property
    def best(self) -> int:
        return self.least(self.target)

    def select(self, table: pd.DataFrame, index: int | None = None) -> pd.DataFrame:
        """This path's rows of another table, or those of one complexity."""
        if table.empty:
            return table
        chosen = table["model"] == self.model["name"]
        chosen &= table["scenario"] == self.scenario["label"]
        if index is not None:
            chosen &= table["position"] == self.positions[index]
        return table[chosen]

    def stored(self, table: pd.DataFrame) -> list[int]:
        """The places on the path at which a table holds predictions."""
        if table.empty:
            return []
        held = self.select(table).dropna(subset="prediction")["position"].unique()
        return np.flatnonzero(np.isin(self.positions, held)).tolist()

    def landmarks(self, among: Collection[int]) -> dict[int, str]:
        """Up to three places worth showing, in order, each with its role."""
        places = sorted(among)
        if not places:
            return {}
        roles = {places[0]: "Rigid", places[-1]: "Flexible"}
        if self.best in places:
            near = len(places) // 10  # an end this close to the best would only repeat it
            roles = {i: role for i, role in roles.items() if abs(i - self.best) > near}
            roles[self.best] = "Best"
        if len(roles) < 3:
            roles.setdefault(places[len(places) // 2], "Middling")
        return dict(sorted(roles.items()))
