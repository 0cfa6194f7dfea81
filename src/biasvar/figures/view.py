"""A study's shape, as figures see it, and the choice of what to show when all will not fit."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from biasvar.errors import at
from biasvar.figures import style
from biasvar.figures.choices import Narrowed, plainest
from biasvar.figures.options import (
    OF_SELECTION,
    Options,
    chosen_scenarios,
    one_of,
    read_entries,
    require_among,
)
from biasvar.figures.paths import Path, best_slice
from biasvar.figures.vocabulary import refers_to
from biasvar.figures.words import plain, sentences
from biasvar.tables.manifest import ScenarioEntry, metric_name
from biasvar.tables.paths import best_complexities
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING
from biasvar.tables.shown import Shown, without_residue
from biasvar.tables.thinning import evenly
from biasvar.tables.verdicts import error_column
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
    widths = {len(group) for group in groups}
    if len(widths) == 1 and 1 < min(widths) < len(groups):
        return [cell for row in zip(*groups, strict=True) for cell in row], len(groups)
    return cells, 4 if len(cells) > 9 else 3


class View(Shown):
    """A study's results, under the options of one figure."""

    def __init__(
        self, results: ResultTables, options: Options | None = None, asked: bool = False
    ) -> None:
        manifest = results.manifest.copy()
        manifest["metrics"] = OF_SELECTION | manifest["metrics"]
        self.options = options = options or Options()
        self.asked = asked  # for by the user, so drawn wherever the tables allow it
        self.listed = {entry.kind for entry in read_entries(manifest["study"].get("figures"))}
        self.every_model = {model["name"]: model for model in manifest["models"]}
        self.models = {name: self.every_model[name] for name in options.model or self.every_model}
        self.scenarios = chosen_scenarios(manifest["scenarios"], options)
        self.source = "one training set" if self.gives("fresh rows") else "the data"
        self._paths: dict[str, list[Path]] = {}
        tables = without_residue(results).tables
        if options.model or options.scenario:
            tables = Narrowed(tables, list(self.models), [s["label"] for s in self.scenarios])
        super().__init__(manifest, tables)
        self.check_choices()

    def check_choices(self) -> None:
        """What only the tables can tell of the options."""
        if not len(self.summary):
            return
        for option in ("curves", "y"):
            for metric in getattr(self.options, option):
                selecting = option == "y" and len(self.selection_summary)
                valid = [*sorted(self.metrics), *(OF_SELECTION if selecting else ())]
                with at(option):
                    one_of(metric, valid, "metric of these models and scenarios")
        if self.options.complexities:
            paths = (path for s in self.scenarios for path in self.whole_paths(s))
            values = [value for path in paths if path.model["parameter"] for value in path.values]
            for wanted in self.options.complexities:
                with at("complexities"):
                    require_among(wanted, values, "complexity")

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
        own = metric == self.words(metric) and metric not in ("variance", *OF_SELECTION)
        usual = metric if own else capital(self.words(metric))
        labels, selector = self.options.labels, self.manifest["metrics"][metric]["source"]
        if selector in labels and selector in self.manifest["selectors"]:
            usual = f"{labels[selector]} {self.measure(self.manifest['metrics'][metric]['loss'])}"
        return labels.get(metric, usual)

    def name(self, model: str) -> str:
        return self.options.labels.get(model, model)

    @cached_property
    def maximised(self) -> set[str]:
        return {name for name, m in self.manifest["metrics"].items() if m["better"] == "higher"}

    def extreme(self, metric: str) -> str:
        """The word for the best of this metric."""
        return "greatest" if metric in self.maximised else "least"

    def selector_label(self, selector: str) -> str:
        label = capital(self.manifest["selector_details"][selector]["label"])
        return self.options.labels.get(selector, label)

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
        return self.curves(wanted)

    def curves(self, usual: Sequence[str]) -> list[str]:
        """The metrics that the options list, or else those of the usual ones that exist."""
        return list(self.options.curves) or [metric for metric in usual if metric in self.metrics]

    def axis_label(self, metrics: Sequence[str]) -> str:
        """What they all are, such as "MSE"."""
        if len(metrics) == 1:
            return self.label(metrics[0])
        losses = {self.manifest["metrics"][metric]["loss"] for metric in metrics}
        if len(losses) > 1 or not losses <= self.manifest["loss_details"].keys():
            return "Value"
        return capital(self.measure(losses.pop()))

    @property
    def reach(self) -> int:
        """How many standard errors a band or bar spans on each side."""
        return 2 if self.gives("fresh rows") else 1

    @property
    def interval(self) -> str:
        if self.gives("fresh rows"):
            return "± 2 Monte Carlo standard errors of the mean, not the spread between replicates"
        return "± 1 standard error over rows"

    def lesson(self, text: str, metric: str = "") -> str:
        """A lesson on which fit is best, unless there is nothing to choose between them."""
        metric = metric or self.target()
        rows = self.summary[self.summary["metric"] == metric].groupby("scenario")["estimate"]
        spread = rows.max() - rows.min()
        if rows.count().max() > 1 and (spread <= ROUNDING * rows.max().abs()).all():
            return f"No fit is better than another here: all have the same {self.words(metric)}."
        return text

    def look(self, model: str) -> style.Look:
        return style.series(list(self.every_model).index(model))

    def colour(self, *names: str) -> Any:
        """What `colors` gives the first of these that it names; otherwise None."""
        colors = self.options.colors
        return next((colors[key] for name in names for key in colors if refers_to(key, name)), None)

    @cached_property
    def rows(self) -> dict[Any, np.ndarray]:
        """The summary's rows, by scenario and model."""
        return self.summary.groupby(["scenario", "model"], observed=True, sort=False).indices

    @cached_property
    def verdicts(self) -> dict[tuple[str, str], dict[str, int]]:
        """By scenario and model, the best position under each loss's metric."""
        found: dict[tuple[str, str], dict[str, int]] = {}
        columns = ["scenario", "model", "metric", "position"]
        for scenario, model, metric, position in best_complexities(self)[columns].to_numpy():
            found.setdefault((scenario, model), {})[metric] = position
        return found

    def slices(self, scenario: ScenarioEntry, model: str) -> list[Path]:
        """A model's one path, or each slice of its grid, but for those on which all fits failed."""
        if (scenario["label"], model) not in self.rows:
            return []
        rows, target = self.summary.iloc[self.rows[scenario["label"], model]], self.target()
        se, name = error_column(self.manifest), self.name(model)
        best = self.verdicts.get((scenario["label"], model), {})
        grid = Path(scenario, self.models[model], rows, target, se, name, self.maximised, best)
        return [path for path in grid.slices() if path.curve(target).exists]

    def whole_paths(self, scenario: ScenarioEntry) -> list[Path]:
        """One for each model: of a grid, the slice through its best setting."""
        grids = filter(None, (self.slices(scenario, model) for model in self.models))
        return [best_slice(slices) for slices in grids]

    def narrowed(self, paths: list[Path]) -> list[Path]:
        """At the complexities that the options list. A model that has only one keeps it."""
        if wanted := self.options.complexities:
            paths = [path.narrowed(wanted) if len(path) > 1 else path for path in paths]
        return [path for path in paths if len(path)]

    def paths(self, scenario: ScenarioEntry) -> list[Path]:
        if scenario["label"] not in self._paths:
            self._paths[scenario["label"]] = self.narrowed(self.whole_paths(scenario))
        return self._paths[scenario["label"]]

    def varied(self, scenario: ScenarioEntry) -> list[Path]:
        return [path for path in self.paths(scenario) if len(path.whole) > 1]

    @cached_property
    def varying(self) -> list[ScenarioEntry]:
        """The scenarios in which some model has more than one complexity."""
        labels = set(self.summary.loc[self.summary["flexibility"] > 0, "scenario"].unique())
        return [scenario for scenario in self.scenarios if scenario["label"] in labels]

    def typical(self, scenarios: list[ScenarioEntry]) -> ScenarioEntry:
        """The one nearest to the middle of every axis."""
        distances = np.zeros(len(scenarios))
        for axis in self.manifest["axes"]:
            places = pd.factorize(pd.Series([s["axes"][axis] for s in scenarios]))[0]
            distances += np.abs(places - places.max() // 2)
        return scenarios[distances.argmin()]

    def grid(self, panels: int = 6) -> tuple[list[Path], int]:
        """Varied paths for about this many panels, and the columns that keep like under like."""
        if self.options.scenario:
            panels = MODELS
        width = max((len(self.varied(s)) for s in evenly(self.varying, panels)), default=1)
        most = max(2 if width <= 3 else 1, panels // max(width, 1))
        if width <= 3 and panels >= 6 and len(self.varying) == 4:
            most = 4  # rows of four leave out nothing
        shown = [self.varied(scenario)[:MODELS] for scenario in evenly(self.varying, most)]
        return arranged(shown)

    @cached_property
    def varies_over_x(self) -> pd.DataFrame:
        """By scenario, whether its stored fits span x1, and x2. A constant predictor is no axis."""
        columns = [name for name in ("x1", "x2") if name in self.surfaces]
        groups = self.surfaces.groupby("scenario", observed=True)[columns]
        return groups.max() > groups.min()

    def examples(self, p: int) -> list[ScenarioEntry]:
        """Scenarios whose fits are worth drawing over x: one for each of up to three truths."""
        if "p" in self.manifest["axes"] and not self.asked:
            return []
        candidates = [s for s in self.scenarios if len(s["predictors"]) == p]
        if not candidates or f"x{p}" not in self.surfaces:
            return []
        varies = self.varies_over_x[["x1", "x2"][:p]].all(axis=1)
        stored = set(varies.index[varies])
        truths: dict[Any, list[ScenarioEntry]] = {}
        for scenario in candidates:
            if scenario["label"] in stored and self.paths(scenario):
                truths.setdefault(scenario["axes"].get("truth"), []).append(scenario)
        if self.options.scenario:
            return [scenario for alike in truths.values() for scenario in alike][:PANELS]
        return [plainest(alike) for alike in truths.values()][:3]

    def place(self, scenario: ScenarioEntry) -> str:
        """The scenario's label, where there are others to tell it from."""
        return self._places[scenario["label"]]

    @cached_property
    def _places(self) -> dict[str, str]:
        scenarios = self.manifest["scenarios"]
        names = distinguished([scenario["axes"] for scenario in scenarios])
        return {s["label"]: name for s, name in zip(scenarios, names, strict=True)}

    def titled(self, title: str, scenario: ScenarioEntry) -> str:
        return ": ".join(filter(None, [title, plain(self.place(scenario), 80, 1)]))

    def heading(self, path: Path, among: Sequence[Path], index: int | None = None) -> list[str]:
        """What tells a path, or one of its complexities, from the others in a figure."""
        place = distinguished([other.scenario["axes"] for other in (path, *among)], False)[0]
        if place:
            place = min(self.place(path.scenario), place, key=len)
        named = not place or len({other.model["name"] for other in among}) > 1
        setting = path.held if index is None else path.setting(index)
        parts = path.name if named else "", setting, place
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
        test = self.setting(scenario, "test")
        return test is None or str(test).isdigit()

    def scope(self, scenarios: Sequence[ScenarioEntry], models: Sequence[str] = ()) -> str:
        """A caption's sentences on the scenarios shown, and on these `models`, which are not."""
        labels = list(dict.fromkeys(scenario["label"] for scenario in scenarios))
        parts = []
        if len(labels) < (count := len(self.manifest["scenarios"])):
            names = "; ".join(plain(label, 120, 1) for label in labels)
            which = f": {names}" if len(labels) < 4 else ""
            parts.append(f"Shows {len(labels):,} of the {count:,} scenarios{which}.")
        tested = [s for s in scenarios if "Test points" in s["description"]]
        tested = [scenario for scenario in tested if not self.sampled_test(scenario)]
        if self.gives("fresh rows") and tested:
            points = dict.fromkeys(s["description"]["Test points"] for s in tested)
            partly = " in some scenarios" if len(tested) < len(scenarios) else ""
            parts.append(f"Test points{partly}: {listed(points, 3)}.")
        if models:
            parts.append(f"Not shown: {listed(plain(self.name(name), 60, 1) for name in models)}.")
        return " ".join(parts)

    def omissions(self, shown: Sequence[Path]) -> str:
        """A caption's sentences on all that these paths leave out."""
        drawn = {path.model["name"] for path in shown}
        others = [name for name in self.models if name not in drawn]
        parts = []
        if len(drawn) == 1 and len(self.every_model) > 1:
            parts.append(f"The model is {plain(shown[0].name, 80, 1)}.")
        if any(path.others for path in shown):
            parts.append("A grid's further parameters are held at their best values.")
        return sentences(*parts, self.scope([path.scenario for path in shown], others))
