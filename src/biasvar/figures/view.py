"""A study's shape, as figures see it, and the choice of what to show when all will not fit."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from biasvar.figures import style
from biasvar.figures.paths import Path
from biasvar.figures.words import plain, sentences
from biasvar.tables.manifest import ScenarioEntry, metric_name
from biasvar.tables.results import ResultTables
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import error_column, without_residue
from biasvar.tables.words import capital, listed

T = TypeVar("T")
MODELS = 12  # the most that one figure shows as panels or lines
PANELS = 6  # the most families along one axis
RANKINGS = 4  # the most scenarios whose models are ranked one under another


def distinguished(settings: Sequence[Mapping[str, Any]], complete: bool = True) -> list[str]:
    """A short name for each set of axis values, from those in which it differs from the others.

    Among all of a study's settings (`complete`), a value that follows from the truth is left out.
    """
    levels = {axis: len({values[axis] for values in settings}) for axis in settings[0]}
    axes = [axis for axis in levels if levels[axis] > 1]
    if complete and "truth" in axes:
        beside = {axis: len({(v["truth"], v[axis]) for v in settings}) for axis in axes}
        axes = [axis for axis in axes if axis == "truth" or beside[axis] > levels["truth"]]

    def word(axis: str, value: Any) -> str:
        text = f"{value:g}" if isinstance(value, float) else str(value)
        return {"truth": text, "design": f"{text} design"}.get(axis, f"{axis} = {text}")

    return [
        ", ".join(word(axis, values[axis]) for axis in axes if values[axis] is not None)
        for values in settings
    ]


def arranged(groups: list[list[T]]) -> tuple[list[T], int]:
    """Panels row by row, and the columns in which a group's first lies under the others' first."""
    cells = [cell for group in groups for cell in group]
    if len(groups) > 2 and all(len(group) == 2 for group in groups):
        return cells[::2] + cells[1::2], len(groups)
    return cells, 4 if len(cells) > 9 else 3


class View(ResultTables):
    """A study's results, under the options of one figure."""

    def __init__(self, results: ResultTables, asked: bool = False) -> None:
        manifest = results.manifest
        super().__init__(manifest, without_residue(results).tables)
        self.asked = asked  # for by the user, so drawn wherever the tables allow it
        self.listed = manifest["study"].get("figures") or []
        self.scenarios = manifest["scenarios"]
        self.source = "one training set" if self.gives("fresh rows") else "the data"
        self.models = {model["name"]: model for model in manifest["models"]}
        self._paths: dict[str, list[Path]] = {}

    def gives(self, what: str) -> bool:
        """Whether every scenario can give this: a `truth`, `fresh rows` and so on."""
        return all(what in scenario["gives"] for scenario in self.scenarios)

    @property
    def loss(self) -> str:
        return self.manifest["tune"]["loss"] or self.manifest["losses"][0]

    @cached_property
    def metrics(self) -> set[str]:
        return set(self.summary.dropna(subset="estimate")["metric"].unique())

    def metric(self, source: str | None, loss: str | None = None) -> str:
        return metric_name(self.manifest, source, loss or self.loss)

    def words(self, metric: str) -> str:
        """What a metric is called in the middle of a sentence."""
        return "noise floor" if metric == "noise" else self.manifest["metrics"][metric]["label"]

    def label(self, metric: str) -> str:
        return capital(self.words(metric))

    def selector_label(self, selector: str) -> str:
        return capital(self.manifest["selector_details"][selector]["label"])

    def measure(self, loss: str | None = None) -> str:
        """What errors under a loss are called in the middle of a sentence."""
        return self.manifest["loss_details"][loss or self.loss]["measure"]

    def target(self, loss: str | None = None) -> str:
        """The metric by which a fit is best. A held-out file is kept for the final score."""
        selector = self.manifest["tune"]["selector"]
        sources = (
            ["test"]
            if self.gives("fresh rows")
            else [selector, *self.manifest["selectors"], "test"]
        )
        found = (self.metric(source, loss) for source in sources)
        return next((m for m in found if m in self.metrics), self.metric("train", loss))

    def floor(self, loss: str | None = None) -> str:
        """The metric that no test error can go under; empty when it is not known."""
        return {"squared": "noise", "zero_one": "bayes_error"}.get(loss or self.loss, "")

    def errors(self) -> list[str]:
        """The metrics that tell the story of a path."""
        sources = ["train", self.manifest["tune"]["selector"], "test"]
        wanted = [*(self.metric(source) for source in sources), self.floor()]
        return [metric for metric in wanted if metric in self.metrics]

    @property
    def reach(self) -> int:
        """How many standard errors a band or bar spans on each side."""
        return 2 if self.gives("fresh rows") else 1

    @property
    def interval(self) -> str:
        if self.gives("fresh rows"):
            return "± 2 Monte Carlo standard errors of the mean, not the spread between replicates"
        return "± 1 standard error over rows"

    def look(self, model: str) -> style.Look:
        return style.series(list(self.models).index(model))

    @cached_property
    def rows(self) -> dict[Any, np.ndarray]:
        """The summary's rows, by scenario and model."""
        return self.summary.groupby(["scenario", "model"], observed=True, sort=False).indices

    def paths(self, scenario: ScenarioEntry) -> list[Path]:
        """The scenario's paths, but for those on which every fit failed."""
        label, target = scenario["label"], self.target()
        if label not in self._paths:
            se = error_column(self.manifest)
            paths = [
                Path(scenario, model, self.summary.iloc[self.rows[label, name]], target, se)
                for name, model in self.models.items()
                if (label, name) in self.rows
            ]
            self._paths[label] = [path for path in paths if path.curve(target).exists]
        return self._paths[label]

    def varied(self, scenario: ScenarioEntry) -> list[Path]:
        return [path for path in self.paths(scenario) if len(path) > 1]

    @cached_property
    def varying(self) -> list[ScenarioEntry]:
        """The scenarios in which some model has more than one complexity."""
        labels = set(self.summary.loc[self.summary["flexibility"] > 0, "scenario"].unique())
        return [scenario for scenario in self.scenarios if scenario["label"] in labels]

    def grid(self, panels: int = 6) -> tuple[list[Path], int]:
        """Varied paths for about this many panels, and the columns that keep like under like."""
        width = max((len(self.varied(s)) for s in evenly(self.varying, panels)), default=1)
        most = max(2 if width <= 3 else 1, panels // max(width, 1))
        if width == 2 and most == 3 and len(self.varying) == 4:
            most = 4  # two rows of four leave out nothing
        shown = [self.varied(scenario)[:MODELS] for scenario in evenly(self.varying, most)]
        return arranged(shown)

    def examples(self, p: int) -> list[ScenarioEntry]:
        """Scenarios whose fits are worth drawing over x: one for each of up to three truths."""
        if "p" in self.manifest["axes"] and not self.asked:
            return []
        candidates = [s for s in self.scenarios if len(s["predictors"]) == p]
        if not candidates or f"x{p}" not in self.surfaces:
            return []
        levels = self.surfaces.groupby("scenario", observed=True)[["x1", "x2"][:p]].nunique()
        stored = set(levels.index[(levels > 1).all(axis=1)])  # a constant predictor spans nothing
        truths: dict[Any, list[ScenarioEntry]] = {}
        for scenario in candidates:
            if scenario["label"] in stored and self.paths(scenario):
                truths.setdefault(scenario["axes"].get("truth"), []).append(scenario)
        return [alike[(len(alike) - 1) // 2] for alike in truths.values()][:3]

    def place(self, scenario: ScenarioEntry) -> str:
        """The scenario's label, where there are others to tell it from."""
        return self._places[scenario["label"]]

    @cached_property
    def _places(self) -> dict[str, str]:
        names = distinguished([scenario["axes"] for scenario in self.scenarios])
        return {s["label"]: name for s, name in zip(self.scenarios, names, strict=True)}

    def titled(self, title: str, scenario: ScenarioEntry) -> str:
        return ": ".join(filter(None, [title, plain(self.place(scenario), 80, 1)]))

    def heading(self, path: Path, among: Sequence[Path], index: int | None = None) -> list[str]:
        """What tells a path, or one of its complexities, from the others in a figure."""
        place = distinguished([other.scenario["axes"] for other in (path, *among)], False)[0]
        named = not place or len({other.model["name"] for other in among}) > 1
        setting = "" if index is None else path.setting(index)
        parts = path.model["name"] if named else "", setting, place
        return [part for part in parts if part]

    @cached_property
    def sections(self) -> list[dict[str, Any]]:
        """The study file's `data`, or each mapping under its `scenario`."""
        study = self.manifest["study"]
        written = study.get("data") or study["scenario"]
        return written if isinstance(written, list) else [written]

    def setting(self, scenario: ScenarioEntry, key: str) -> Any:
        """A scenario's value of a key: from its axes, or else the one that all scenarios share."""
        value = scenario["axes"].get(key, self.sections[0].get(key))
        return value[0] if isinstance(value, list) else value

    def sampled_test(self, scenario: ScenarioEntry) -> bool:
        """Whether its test points come from the distribution of x, so are given as a count."""
        return str(self.setting(scenario, "test")).isdigit()

    def scope(self, scenarios: Sequence[ScenarioEntry], models: Sequence[str] = ()) -> str:
        """A caption's sentences on the scenarios shown, and on these `models`, which are not."""
        labels = list(dict.fromkeys(scenario["label"] for scenario in scenarios))
        parts = []
        if len(labels) < (count := len(self.scenarios)):
            names = "; ".join(plain(label, 120, 1) for label in labels)
            which = f": {names}" if len(labels) < 4 else ""
            parts.append(f"Shows {len(labels):,} of the {count:,} scenarios{which}.")
        tested = [s for s in scenarios if not self.sampled_test(s)]
        if self.gives("fresh rows") and tested:
            points = dict.fromkeys(scenario["description"]["Test points"] for scenario in tested)
            partly = " in some scenarios" if len(tested) < len(scenarios) else ""
            parts.append(f"Test points{partly}: {listed(points, 3)}.")
        if models:
            parts.append(f"Not shown: {listed(plain(name, 60, 1) for name in models)}.")
        return " ".join(parts)

    def omissions(self, shown: Sequence[Path]) -> str:
        """A caption's sentences on all that these paths leave out."""
        drawn = {path.model["name"] for path in shown}
        others = [name for name in self.models if name not in drawn]
        lone = f"The model is {plain(min(drawn), 80, 1)}." if len(drawn) == 1 and others else ""
        return sentences(lone, self.scope([path.scenario for path in shown], others))
