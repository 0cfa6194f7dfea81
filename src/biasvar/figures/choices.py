"""The scenarios and the rows of tables that a figure's options choose."""

from collections.abc import Iterator, Mapping

import pandas as pd

from biasvar.errors import Fault, some
from biasvar.figures.options import Options, matching
from biasvar.tables.manifest import ScenarioEntry


def plainest(scenarios: list[ScenarioEntry]) -> ScenarioEntry:
    """Of scenarios with one truth, a middle one with x redrawn and points few enough to see."""
    redrawn = [s for s in scenarios if s["design"] != "fixed"] or scenarios
    fewest = min(scenario["axes"]["n"] for scenario in redrawn)
    few = [scenario for scenario in redrawn if scenario["axes"]["n"] <= max(fewest, 100)]
    return few[len(few) // 2]


def chosen_scenarios(scenarios: list[ScenarioEntry], options: Options) -> list[ScenarioEntry]:
    chosen = {}
    for choice in options.scenario:
        found = [s for s in scenarios if s["label"] == choice or isinstance(choice, dict)]
        for axis, wanted in choice.items() if isinstance(choice, dict) else ():
            values = [scenario["axes"][axis] for scenario in scenarios]
            kept = [value for each in wanted for value in matching(each, values)]
            found = [scenario for scenario in found if scenario["axes"][axis] in kept]
        if not found:
            labels = some((scenario["label"] for scenario in scenarios), 20)
            raise Fault(f"no scenario has all of these values; there are {labels}", "scenario")
        chosen.update({scenario["label"]: scenario for scenario in found})
    return list(chosen.values()) or scenarios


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
