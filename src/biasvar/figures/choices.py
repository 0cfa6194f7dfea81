"""The scenario that a figure takes for itself, and the rows of tables that its options choose."""

from collections.abc import Iterator, Mapping

import pandas as pd

from biasvar.tables.manifest import ScenarioEntry


def plainest(scenarios: list[ScenarioEntry]) -> ScenarioEntry:
    """Of scenarios with one truth, a middle one with x redrawn and points few enough to see."""
    redrawn = [s for s in scenarios if s["design"] != "fixed"] or scenarios
    fewest = min(scenario["axes"]["n"] for scenario in redrawn)
    few = [scenario for scenario in redrawn if scenario["axes"]["n"] <= max(fewest, 100)]
    return few[len(few) // 2]


class Narrowed(Mapping[str, pd.DataFrame]):
    """Tables with only some models' and scenarios' rows, each cut when it is first used."""

    def __init__(
        self, tables: Mapping[str, pd.DataFrame], models: list[str], scenarios: list[str]
    ) -> None:
        self.whole, self.cut = tables, dict[str, pd.DataFrame]()
        self.kept = {"model": models, "other": models, "scenario": scenarios}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self.cut:
            rows = self.whole[name]
            for column in self.kept.keys() & set(rows.columns):
                rows = rows[rows[column].isin(self.kept[column])]
            self.cut[name] = rows
        return self.cut[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.whole)

    def __len__(self) -> int:
        return len(self.whole)
