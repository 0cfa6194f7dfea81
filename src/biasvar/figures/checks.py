"""Refuse a study's wrong figures before anything is fitted, from what the study file says."""

from collections.abc import Mapping
from typing import Any

from biasvar.errors import Fault, StudyError, at
from biasvar.figures import kinds
from biasvar.figures.options import (
    OF_SELECTION,
    Options,
    chosen_scenarios,
    is_number,
    read_entries,
    read_formats,
    read_options,
    read_style,
    require_among,
    style_settings,
)
from biasvar.figures.vocabulary import Facts
from biasvar.scenarios.sample import PICTURED, stored_sets
from biasvar.tables.words import listed

Case = Mapping[str, Any]  # one of the `cases` in `Facts`


def check_figures(keys: Mapping[str, Any], facts: Facts) -> None:
    """Raise a `Fault` at the first wrong one of a study's keys that are about figures."""
    for i, entry in enumerate(read_entries(keys.get("figures"))):
        if entry.name or entry.written:  # a bare kind is drawn wherever the tables allow it
            with at("figures", i):
                check_entry(entry.kind, read_options(entry.kind, entry.written, facts), facts)
    with at("figure_formats"):
        read_formats(keys.get("figure_formats"))
    with at("figure_style"):
        style_settings(read_style(keys.get("figure_style"), facts["folder"]))


def check_entry(kind: str, options: Options, facts: Facts) -> None:
    cases = suitable_cases(kind, options, facts)
    check_complexities(options, facts)
    if options.replicate:
        counts = [stored_replicates(kind, case, facts) for case in cases]
        # Unless it is told which scenarios to show, a figure takes one with few rows.
        stored = min(counts) if options.scenario else max(counts)
        with at("replicate"):
            require_among(options.replicate, range(stored), "stored replicate")
    if kind == "lines":
        check_lines(options, facts, cases)


def suitable_cases(kind: str, options: Options, facts: Facts) -> list[Case]:
    """Of the chosen scenarios, those that have all that this kind needs, as far as is known."""
    needs = kinds.KINDS[kind].needs
    if not kinds.KINDS[kind].takes:
        if needs != (kinds.illustration(facts["illustration"]),):
            raise cannot_draw(kind, options, needs)
        return []
    cases = chosen_scenarios(facts["cases"], options)
    cases = [case for case in cases if models_of(case, options)]
    if not cases:
        raise cannot_draw(kind, options, ("a model, and a scenario that it runs in",))
    trends = trend_axes(cases)
    for need in needs:
        cases = [case for case in cases if traits(case, options, facts, trends).get(need, True)]
        if not cases:
            raise cannot_draw(kind, options, (need,))
    return cases


def cannot_draw(kind: str, options: Options, needs: tuple[str, ...]) -> StudyError:
    among = ", among what its options choose" if options.model or options.scenario else ""
    return StudyError(f"cannot draw {kind}, which needs {listed(needs)}{among}")


def models_of(case: Case, options: Options) -> list[str]:
    return [name for name in case["models"] if not options.model or name in options.model]


def trend_axes(cases: list[Case]) -> list[str]:
    """Those along which the scenarios have three numbers or more."""
    values = {axis: {case["axes"][axis] for case in cases} for axis in cases[0]["axes"]}
    return [axis for axis in values if sum(map(is_number, values[axis])) > 2]


def traits(case: Case, options: Options, facts: Facts, trends: list[str]) -> dict[str, bool]:
    """Which needs a scenario meets. Those that are not here are known only from the tables."""
    models = models_of(case, options)
    grids = [facts["grids"].get(name, {}) for name in models]
    predictors, classes = len(case["predictors"]), len(case["classes"])
    return {
        kinds.ONE_X: predictors == 1,
        kinds.TWO_X: predictors == 2,
        kinds.CLASSES: classes > 0,
        kinds.NUMBERS: classes == 0,
        kinds.FEW_CLASSES: classes <= 2,
        kinds.PIXELS: predictors >= 9 and predictors**0.5 % 1 == 0,
        kinds.SIMULATION: "fresh rows" in case["gives"],
        kinds.OWN_DATA: "fresh rows" not in case["gives"],
        kinds.TRUTH: "truth" in case["gives"],
        kinds.KEPT: case in facts["cases"][:PICTURED],
        kinds.VARIED: any(len(values) > 1 for grid in grids for values in grid.values()),
        kinds.GRID: any(len(grid) > 1 for grid in grids),
        kinds.LOCAL: any(facts["methods"][m] in ("knn", "kernel") for m in models),
        kinds.SLOPES: any(facts["parametric"][name] is not False for name in models),
        kinds.TREND: bool(trends),
        kinds.TREND_IN_N: "n" in trends,
        kinds.CV: bool(facts["selectors"]),
        kinds.LOSSES: len(facts["losses"]) > 1,
        kinds.AUC: "auc" in facts["losses"],
        kinds.SOURCES: "variance_seed" in facts["metrics"],
    }


def check_complexities(options: Options, facts: Facts) -> None:
    grids = [facts["grids"].get(name) for name in options.model or facts["models"]]
    values = [value for grid in grids if grid for value in next(iter(grid.values()))]
    with at("complexities"):
        for wanted in options.complexities:
            require_among(wanted, values, "complexity")


def stored_replicates(kind: str, case: Case, facts: Facts) -> int:
    """With more than two classes, only the first training set has its fits kept."""
    if "fresh rows" not in case["gives"] or case not in facts["cases"][:PICTURED]:
        return 1
    if len(case["classes"]) > 2 and kind != "images":
        return 1
    return stored_sets(facts["replicates"], case["axes"]["n"], len(case["predictors"]))


def check_lines(options: Options, facts: Facts, cases: list[Case]) -> None:
    """Each column has one role, and exists for what is drawn."""
    has = [traits(case, options, facts, []) for case in cases]
    selecting = [metric for metric in options.y if metric not in facts["metrics"]]
    needs = kinds.SIMULATION, kinds.CV, kinds.VARIED
    if selecting and not any(all(each[need] for need in needs) for each in has):
        raise Fault(f"{selecting[0]} needs {listed(needs)}", "y")
    if options.y and options.curves:
        raise Fault("`y` already says which metrics to draw", "curves")
    taken: dict[str, str] = {}
    for role in ("x", "hue", "row", "col"):
        column = getattr(options, role)
        if column in taken:
            raise Fault(f"{column} is already the {taken[column]}", role)
        if column in ("selector", "rule") and not selecting:
            raise Fault(f"only {listed(OF_SELECTION)} differ by {column}", role)
        if column == "complexity" and (selecting or not any(each[kinds.VARIED] for each in has)):
            raise Fault(f"no complexity varies in {listed(selecting or ['these models'])}", role)
        if column:
            taken[column] = role
