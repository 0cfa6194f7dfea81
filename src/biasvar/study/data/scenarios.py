"""Users' tables as own data, as the rows of a design, and as the centres of a mixture."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.errors import StudyError, at, some
from biasvar.scenarios.own_data import Observations, OwnData
from biasvar.study import limits
from biasvar.study.data.predictors import UNSEEN, Encoding, choose_features, duplicates
from biasvar.study.data.reading import load_table, read_table
from biasvar.study.data.section import DataSection
from biasvar.study.data.table import Column, Table, read_column, read_numbers
from biasvar.study.files import path_to, reference_to
from biasvar.study.forms import listed
from biasvar.study.memory import require_memory
from biasvar.study.resolved import Case


def read_data(section: DataSection, folder: Path, seed: int) -> Case:
    table = _training_table(section, folder)
    with at("target"):
        name = table.find(section.target)
        if section.task == "regression":
            response = Column(read_numbers(table, name))
        else:
            response = read_column(table, name, categories=section.task == "classification")
    with at("features"):
        features, notes = choose_features(table, name, listed(section.features or []))
    with at("file" if section.file else "load"):
        columns = {feature: read_column(table, feature) for feature in features}
        kept = _complete(table, {name: response, **columns}, least=2)
    with at("target"):
        target = _target(name, response, kept, section.task)
    with at("features"):
        predictors = _predictors(columns, kept)
    train, left_out = _observations(table, predictors, target, [*columns.values(), response])
    notes += [*left_out, *duplicates(table), *_remarks(predictors, target, train)]
    others, levels = {}, [str(level) for e in (*predictors, target) for level in e.levels]
    for key, file in (("test", section.test), ("predict", section.predict)):
        if file is not None:
            with at(key):
                other = read_table(path_to(file, folder), features, levels)
                others[key], left_out = _observations(
                    other, predictors, target if key == "test" else None
                )
            notes += left_out
    dataset = OwnData(
        seed=seed,
        train=train,
        names=tuple(term for predictor in predictors for term in predictor.terms),
        target=name,
        labels=_labels(target.levels),
        standardize=section.standardize,
        **others,
    )
    axes = {"truth": None, "n": dataset.n, "p": dataset.p, "noise_sd": None}
    label = PurePath(table.source.partition(":")[0]).stem
    return Case(
        label=label,
        axes=axes,
        scenario=dataset,
        description=_describe(dataset, table.source, section),
        notes=tuple(notes),
    )


def _training_table(section: DataSection, folder: Path) -> Table:
    if section.load is not None:
        with at("load"):
            return load_table(reference_to(section.load, folder), folder)
    with at("file"):
        expected = [section.target, *listed(section.features or [])]
        return read_table(path_to(str(section.file), folder), expected)


def _complete(table: Table, columns: dict[str, Column], least: int) -> Bools:
    """The rows with no missing cell in these columns."""
    missing = {name: np.isnan(column.values) for name, column in columns.items()}
    kept = ~np.any(list(missing.values()), axis=0)
    if not least <= kept.sum() <= limits.ROWS:
        worst = max(missing, key=lambda name: missing[name].sum())
        gaps = f"; {worst!r} is missing in {missing[worst].sum():,}" if missing[worst].any() else ""
        needed = f"from {least} to {limits.ROWS:,} are needed"
        raise StudyError(f"{table.source} has {kept.sum():,} complete rows, but {needed}{gaps}")
    return kept


def _target(name: str, column: Column, kept: Bools, task: str | None) -> Encoding:
    count = len(np.unique(column.values[kept]))
    if not (task == "classification" or column.levels or (task is None and count == 2)):
        return Encoding(name)
    if count == 1:
        raise StudyError(f"{name!r} has only one class")
    if count > limits.CLASSES or count == kept.sum() > 5:
        advice = f"each needs several rows, and the limit is {limits.CLASSES}"
        raise StudyError(f"{name!r} would have {count:,} classes in {kept.sum():,} rows; {advice}")
    return Encoding.of(name, column, kept, classes=True)


def _predictors(columns: dict[str, Column], kept: Bools) -> list[Encoding]:
    predictors = [Encoding.of(name, column, kept) for name, column in columns.items()]
    for predictor in predictors:
        predictor.refuse_identifier(int(kept.sum()))
    p = sum(len(predictor.terms) for predictor in predictors)
    if not 1 <= p <= limits.PREDICTORS:
        raise StudyError(f"they make {p:,} predictors; from 1 to {limits.PREDICTORS:,} are needed")
    return predictors


def _observations(
    table: Table,
    predictors: list[Encoding],
    target: Encoding | None,
    columns: Sequence[Column] = (),
) -> tuple[Observations, list[str]]:
    """The usable rows, and notes on the others. `columns` are those already read."""
    encodings = [*predictors, *filter(None, [target])]
    columns = columns or [encoding.read(table) for encoding in encodings]
    named = {encoding.name: column for encoding, column in zip(encodings, columns, strict=True)}
    kept = _complete(table, named, least=1)
    codes = {encoding.name: encoding.encode(named[encoding.name]) for encoding in encodings}
    gaps = [name for name, values in codes.items() if np.isnan(values).any()]
    notes = [*table.notes, *_left_out(table, ~kept, f"a missing {some(gaps, 6)}")]
    for encoding in (encoding for encoding in encodings if encoding.levels):
        unseen = kept & (codes[encoding.name] == UNSEEN)
        kept = kept & ~unseen
        if unseen.any() and (encoding is target or not kept.any()):
            row = int(unseen.argmax())
            cell = table[table.find(encoding.name)][row]
            raise table.error(row, f"{encoding.name} is '{cell}', which no training row has")
        notes += _left_out(table, unseen, f"a value of {encoding.name} that no training row has")
    cells = kept.sum() * sum(len(p.terms) for p in predictors)
    require_memory(16.0 * cells, table.source, "use fewer rows or features")
    x = np.hstack([p.indicators(codes[p.name][kept]) for p in predictors], dtype=float)
    y = codes[target.name][kept] if target else None
    return Observations(x, y, np.flatnonzero(kept)), notes


def _left_out(table: Table, rows: Bools, why: str) -> list[str]:
    if not rows.any():
        return []
    count, places = rows.sum(), some(map(table.where, np.flatnonzero(rows).tolist()), 6)
    were = "1 row" if count == 1 else f"{count:,} rows"
    return [f"{table.source}: {were} of {len(table):,} left out, for {why} ({places})."]


def _labels(levels: Sequence[Any]) -> tuple[str | int | float | bool, ...]:
    if [str(level).lower() for level in levels] == ["false", "true"]:
        return False, True
    whole = all(isinstance(v, float) and v.is_integer() and abs(v) < 2**53 for v in levels)
    return tuple(map(int, levels) if whole else levels)


def _remarks(predictors: list[Encoding], target: Encoding, train: Observations) -> Iterator[str]:
    if texts := [f"{p.name} ({p.levels[0]})" for p in predictors if p.levels]:
        yield f"Text predictors became indicators, against these baselines: {some(texts, 12)}."
    counts = np.unique(np.asarray(train.y), return_counts=True)[1]
    if target.levels and (counts == 1).any():
        lone = some(compress(_labels(target.levels), counts == 1))
        yield f"Cross-validation cannot predict a class that has a single row: {lone}."


def _describe(dataset: OwnData, source: str, section: DataSection) -> dict[str, str]:
    kind = f"{dataset.classes} classes: {some(dataset.labels, 12)}" if dataset.labels else "numeric"
    scaled = "; standardized for fitting" if dataset.standardize else ""
    words = {
        "Data": f"{dataset.n:,} rows of {source}",
        "Target": f"{dataset.target} ({kind})",
        "Predictors": f"p = {dataset.p}: {some(dataset.names, 12)}{scaled}",
    }
    if dataset.test:
        words["Test rows"] = f"{len(dataset.test.x):,} rows of {section.test}"
    if dataset.predict:
        words["New inputs"] = f"{len(dataset.predict.x):,} rows of {section.predict}"
    return words


def read_design(path: Path) -> tuple[tuple[str, ...], Floats, tuple[str, ...]]:
    """The predictors' names, the complete rows, and notes."""
    table = read_table(path)
    names, notes = choose_features(table, None, [])
    x = _coordinates(table, names)
    complete = ~np.isnan(x).any(axis=1)
    if complete.sum() < 2:
        raise StudyError(f"{table.source} needs at least 2 complete rows")
    if count := (~complete).sum():
        notes.append(f"{table.source}: {count:,} of {len(x):,} rows left out, for a missing value.")
    return tuple(names), x[complete], (*table.notes, *notes)


def read_centres(path: Path) -> tuple[Floats, Ints]:
    """The centres, and the class of each, numbered from 0 in the order of the labels."""
    table = read_table(path, ["class"])
    name = table.find("class")
    centres = _coordinates(table, choose_features(table, name, [])[0])
    labels = read_column(table, name, categories=True).values
    if (gaps := np.isnan(centres).any(axis=1) | np.isnan(labels)).any():
        raise table.error(int(gaps.argmax()), "a centre needs a class and every coordinate")
    classes, numbers = np.unique(labels, return_inverse=True)
    if not 2 <= len(classes) <= limits.CLASSES:
        raise StudyError(f"{table.source} needs from 2 to {limits.CLASSES} classes")
    return centres, numbers


def _coordinates(table: Table, names: list[str]) -> Floats:
    if len(names) > limits.PREDICTORS:
        raise StudyError(f"{table.source} has more than {limits.PREDICTORS:,} columns")
    return np.column_stack([read_numbers(table, name) for name in names])
