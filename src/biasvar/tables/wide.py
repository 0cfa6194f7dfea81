"""The tables that a study asks for: one metric of the tuned models, laid out as for a paper."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from biasvar.tables import words
from biasvar.tables.manifest import Manifest
from biasvar.tables.options import read_entry
from biasvar.tables.paths import beside, best_complexities
from biasvar.tables.results import ResultTables
from biasvar.tables.rounding import ROUNDING
from biasvar.tables.sheet import BEST, DOUBTFUL, WILD, Heading, Sheet, brackets
from biasvar.tables.verdicts import PATH, flag, standings, tuned_source

SOURCES = {
    "variance_noise": "the noise",
    "variance_x": "the draw of x",
    "variance_seed": "its own randomness",
}
VALUES = {"scenario": str, "model": str, "estimate": float, "se": float, "doubtful": bool}


def asked_metrics(results: ResultTables) -> list[str]:
    """The metrics that the study's `metrics` added, by the names that it gave."""
    manifest = results.manifest
    written = [
        str(entry).rpartition(":")[2].strip() for entry in manifest["study"].get("metrics") or ()
    ]
    if "variance_sources" in written:
        written += SOURCES
    return [name for name in dict.fromkeys(written) if name in manifest["metrics"]]


def tuned_values(
    results: ResultTables, metric: str, median: bool = False
) -> tuple[pd.DataFrame, str]:
    """A metric's `estimate` and `se` by scenario and model, and a sentence on where it was taken.

    `doubtful` marks a mean that a few fits could decide, or a value that leaves out too many failed
    ones. A `median` has no standard error.
    """
    manifest, tuned = results.manifest, standings(results)
    loss, source = (manifest["metrics"][metric][key] for key in ("loss", "source"))
    tuned = tuned[tuned.loss == (loss if loss in manifest["losses"] else manifest["tune"]["loss"])]
    each = results.tuned_metrics[results.tuned_metrics.metric == metric]
    if source == tuned_source(results) and loss in manifest["losses"]:
        # The same numbers as the verdicts rest on, which on own data are nested.
        each = tuned.assign(estimate=tuned.error)
    # A metric that no single replicate has, such as bias², is known only at fixed complexities.
    chosen, where = at_one_complexity(results, tuned)
    fixed = beside(chosen, results.summary[results.summary.metric == metric])
    fixed = fixed[~paths_in(fixed).isin(paths_in(each))]
    if fixed.setting.isna().all():
        where = ""
        if tuned.setting.notna().any():
            where = f"Each model is tuned on its {words.tuning(manifest)}."

    failing, found = paths_in(tuned[tuned.failing]), []
    for rows in filter(len, (each, fixed)):
        doubtful = paths_in(rows).isin(failing)
        if median:
            rows = rows.assign(estimate=rows.get("median", np.nan), se=0.0)
        else:
            doubtful |= flag(rows, "heavy_tail").to_numpy()
            if rows["se"].isna().all():
                rows = rows.assign(se=rows.get("mcse", np.nan))
        found.append(rows.assign(doubtful=doubtful)[list(VALUES)])
    values = pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=list(VALUES))
    values = values.astype(VALUES).dropna(subset="estimate")
    order = pd.Index([model["name"] for model in manifest["models"]])
    return values.iloc[order.get_indexer(values.model).argsort(kind="stable")], where


def paths_in(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[PATH])


def at_one_complexity(results: ResultTables, tuned: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows whose positions stand for the tuned models, and a sentence that says which."""
    manifest = results.manifest
    if results.summary.setting.isna().all():
        return results.summary, ""
    if manifest["tune"]["selector"]:
        return tuned, "Each model is at its usual tuned complexity."
    best = best_complexities(results)
    where = "Nothing is tuned, so each model is at its best complexity, with hindsight."
    return best[best.loss == manifest["tune"]["loss"]], where


def asked_sheets(results: ResultTables) -> Iterator[Sheet]:
    manifest = results.manifest
    for written in manifest["study"].get("tables") or ():
        axes = list(manifest["scenarios"][0]["axes"])
        yield wide(results, read_entry(written, axes, list(manifest["metrics"])))


def wide(results: ResultTables, entry: dict[str, Any]) -> Sheet:
    manifest, metric = results.manifest, results.manifest["metrics"][entry["metric"]]
    median = entry["statistic"] == "median"
    values, where = tuned_values(results, entry["metric"], median)
    # The best training error, or the best of the scores that chose the fits, is no merit.
    honest = metric["source"] in (None, "test", tuned_source(results))
    better = entry["best"] or (metric["better"] if honest else None)
    label = metric["label"]
    if median:
        label = f"median {label}"
    elif label == entry["metric"] and not metric["loss"]:  # a user's own name gets no capital
        label = f"mean {label}"
    if values.empty:
        note = f"No model has a value of {entry['metric']}."
        return Sheet(
            entry["name"],
            words.capital(label),
            "",
            pd.DataFrame({"note": [note]}),
            [Heading("note", "Note")],
        )
    values = values.assign(mark=marks(values, better)).set_index(PATH).to_dict("index")

    # Every scenario and model, in the study's order, with all that can head a row or a column.
    cases = [
        {**scenario["axes"], "scenario": scenario["label"], "model": model["name"]}
        for scenario in manifest["scenarios"]
        for model in manifest["models"]
        if (scenario["label"], model["name"]) in values
    ]
    across = entry["columns"]
    down = completed(manifest, cases, entry["rows"], across)
    table: dict[tuple, dict[str, Any]] = {
        key: dict(zip(down, key, strict=True)) for key in levels(cases, down)
    }
    columns = {key: column_for(key, across, down, label) for key in levels(cases, across)}
    for case in cases:
        heading, value = columns[key_of(case, across)], values[case["scenario"], case["model"]]
        cells = {heading.key: "estimate", heading.mark: "mark"}
        if not median:
            cells[heading.error] = "se"
        table[key_of(case, down)] |= {str(key): value[name] for key, name in cells.items()}

    shown = {value["mark"] for value in values.values()}
    notes = [where, "" if median else brackets(manifest)]
    if not honest and metric["source"] == manifest["tune"]["selector"] and where:
        notes.append("A tuned model's score here is its winning one, which the choice flatters.")
    if absent := [
        m["name"] for m in manifest["models"] if m["name"] not in {key[1] for key in values}
    ]:
        notes.append(f"There is no value for {words.listed(absent)}.")
    if BEST in shown:
        end = "lowest" if better == "lower" else "highest"
        notes.append(f"The {end} in each scenario is in bold, whether or not its lead is clear.")
    if DOUBTFUL in shown:
        notes.append(WILD)
    leading = [Heading(key, words.capital(key) if key in PATH else key) for key in down]
    title, note = words.capital(label), " ".join(filter(None, notes))
    rows = pd.DataFrame(list(table.values()))
    return Sheet(entry["name"], title, note, rows, [*leading, *columns.values()])


def marks(values: pd.DataFrame, better: str | None) -> np.ndarray:
    """In each scenario with several models, the best mean is marked, unless it is doubtful."""
    best = np.zeros(len(values), bool)
    if better:
        rivals = values.groupby("scenario").estimate
        top = rivals.transform("min" if better == "lower" else "max")
        best = ((values.estimate - top).abs() <= ROUNDING * top.abs()) & (rivals.transform(len) > 1)
    return np.select([values.doubtful.to_numpy(bool), np.asarray(best)], [DOUBTFUL, BEST], "")


def key_of(case: dict[str, Any], keys: list[str]) -> tuple:
    return tuple(case[key] for key in keys)


def completed(
    manifest: Manifest, cases: list[dict], rows: list[str], columns: list[str]
) -> list[str]:
    """`rows`, and whatever else it takes to give each value a cell: nothing is ever averaged."""

    def cells(keys: list[str]) -> int:
        return len({key_of(case, keys + columns) for case in cases})

    for key in [*manifest["axes"], "scenario", "model"]:
        if cells([*rows, key]) > cells(rows):
            rows = [*rows, key]
    return rows


def levels(cases: list[dict], keys: list[str]) -> list[tuple]:
    """The combinations that occur, the first key changing slowest, each in the study's order."""
    ranks = [
        {value: rank for rank, value in enumerate(dict.fromkeys(case[key] for case in cases))}
        for key in keys
    ]
    found = {key_of(case, keys) for case in cases}
    return sorted(found, key=lambda values: [r[v] for r, v in zip(ranks, values, strict=True)])


def column_for(values: tuple, across: list[str], down: list[str], label: str) -> Heading:
    parts = [
        str(value) if key in (*PATH, "truth") else f"{key} = {words.short_setting(str(value))}"
        for key, value in zip(across, values, strict=True)
    ]
    text = ", ".join(parts) or words.capital(label)
    key = f"{', '.join(across)} = {text}" if text in [*down, *PATH] else text
    return Heading(key, text, f"{key} (se)", f"{key} (mark)")
