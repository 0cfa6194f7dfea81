"""The `data` section: the user's table, with its held-out rows and new inputs, as a scenario."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats, Ints
from biasvar.errors import StudyError, at, counted, some
from biasvar.scenarios.own_data import Observations, OwnData
from biasvar.study import limits
from biasvar.study.data import leaks
from biasvar.study.data.cautions import alike_neighbours, give_aways, outlying_values
from biasvar.study.data.columns import Column, read_column, read_numbers
from biasvar.study.data.dates import read_dates
from biasvar.study.data.dependence import Dependence, find_copies, find_groups, find_times
from biasvar.study.data.predictors import UNSEEN, Encoding, default_features
from biasvar.study.data.section import DataSection
from biasvar.study.data.sources import from_frame, load_table, read_table
from biasvar.study.data.table import Table, Wanted
from biasvar.study.files import held, path_to, reference_to
from biasvar.study.forms import as_list
from biasvar.study.memory import require_memory
from biasvar.study.resolved import Case
from biasvar.tables.words import listed

FRAMES = {"table": "the table", "test": "the test table", "predict": "the table to predict"}


def own_data(section: DataSection, folder: Path, seed: int) -> Case:
    case = _read(section, folder, seed)
    pa.default_memory_pool().release_unused()  # the cells, which took more room than the numbers
    return case


def _read(section: DataSection, folder: Path, seed: int) -> Case:
    (key,) = section.given("file", "load", "table")
    named = [section.target, section.group, section.time, *as_list(section.features or [])]
    wanted = Wanted(
        names=[name for name in named if isinstance(name, str)],
        missing=[] if section.missing is None else as_list(section.missing),
        sheet=section.sheet,
    )
    with at(key):
        table = _open(section, key, folder, wanted)
    with at("target"):
        target, kept = _target(table, section)
    with at("features"):
        features = _listed_features(table, section, target.name)
    groups, times = _dependence(table, section, target.name, features, kept)
    notes: list[str] = []
    with at("features" if features else key):
        if not features:
            taken = [target.name, *times.columns, *groups.columns]
            features, notes = default_features(table, taken, kept)
        encoder = Encoder(_predictors(table, features, kept), target, notes)
        train = encoder.observations(table, with_target=True)
    if groups.numbers is None and section.group is not False:
        groups = find_copies(table, {target.name, *features}, kept)

    others, sources = {}, {"train": table.source}
    for key in section.given("test", "predict"):
        with at(key):
            other = _open(section, key, folder, encoder.wanted(wanted, key))
            others[key] = encoder.observations(other, with_target=key == "test")
        sources[key] = other.source
        if key == "test":
            encoder.cautions += leaks.copied_rows(train, others[key], other.source)
            if groups.columns:
                encoder.cautions += leaks.shared_groups(table, other, groups.columns[0])
            if times.columns:
                encoder.cautions += leaks.earlier_rows(table, other, times.columns[0])
    data = OwnData(
        seed=seed,
        train=train,
        names=tuple(term for predictor in encoder.predictors for term in predictor.terms),
        target=target.name,
        labels=_labels(target.levels),
        standardize=section.standardize,
        groups=groups.numbers,
        times=times.numbers,
        **others,
    )
    cautions = [times.caution, groups.caution, *encoder.cautions, *_dangers(data, encoder)]
    return Case(
        label=PurePath(section.file or table.source.partition(":")[0]).stem.removeprefix("the "),
        axes={"truth": None, "n": data.n, "p": data.p, "noise_sd": None},
        scenario=data,
        description=_describe(data, sources, groups, times),
        notes=(*encoder.notes, *_remarks(data, encoder.predictors)),
        cautions=tuple(filter(None, cautions)),
    )


def _open(section: DataSection, key: str, folder: Path, wanted: Wanted) -> Table:
    given = getattr(section, key)
    if key == "load":
        return load_table(reference_to(given, folder), folder, wanted)
    frame = held(given)
    if frame is not None and key not in FRAMES:
        raise StudyError("must name a file; a DataFrame goes under table")
    if frame is not None:
        return from_frame(FRAMES[key], frame, wanted)
    if key == "table":
        raise StudyError("must be a pandas DataFrame, in a dict; a file's name goes under file")
    return read_table(path_to(given, folder), wanted)


def _target(table: Table, section: DataSection) -> tuple[Encoding, Ints]:
    """Also the rows that have one."""
    name, task = table.find(section.target), section.task
    if task != "classification" and read_dates(table, name):
        raise StudyError(f"{name} holds dates; to predict them, give a number of days instead")
    if task == "regression":
        column = read_numbers(table, name)
    else:
        column = read_column(table, name, categories=task == "classification")
    kept = np.flatnonzero(~np.isnan(column.values))
    if not 2 <= len(kept) <= limits.ROWS:
        needed = f"from 2 to {limits.ROWS:,} are needed"
        raise StudyError(f"{table.source} has {counted(len(kept))} with a {name}, but {needed}")
    return _target_encoding(name, column, kept, task), kept


def _target_encoding(name: str, column: Column, kept: Ints, task: str | None) -> Encoding:
    count = len(np.unique(column.values[kept]))
    if not (task == "classification" or column.levels or (task is None and count == 2)):
        return Encoding.of_measurement(name, column)
    if count == 1:
        raise StudyError(f"{name!r} has only one class")
    if count > limits.CLASSES or count == len(kept) > 5:
        advice = f"each needs several rows, and the limit is {limits.CLASSES}"
        raise StudyError(f"{name!r} would have {count:,} classes in {len(kept):,} rows; {advice}")
    return Encoding.of_classes(name, column, kept)


def _listed_features(table: Table, section: DataSection, target: str) -> list[str]:
    features = list(dict.fromkeys(map(table.find, as_list(section.features or []))))
    if target in features:
        raise StudyError(f"{target!r} is the target, so it cannot be a feature")
    return features


def _dependence(
    table: Table, section: DataSection, target: str, features: list[str], kept: Ints
) -> tuple[Dependence, Dependence]:
    """The groups and the times. A column that is named as one is not guessed as the other."""
    named = {}
    for role in ("group", "time"):
        if isinstance(name := getattr(section, role), str):
            with at(role):
                named[role] = table.find(name)
                if named[role] == target:
                    raise StudyError(f"{target!r} is the target, so it cannot be the {role}")
    with at("group"):
        groups = find_groups(table, section.group, {target, *features, *named.values()}, kept)
    with at("time"):
        times = find_times(table, section.time, {target, *named.values()}, kept)
    return groups, times


def _predictors(table: Table, features: list[str], kept: Ints) -> list[Encoding]:
    predictors = [Encoding.of_predictor(table, name, kept) for name in features]
    p = sum(len(predictor.terms) for predictor in predictors)
    if not 1 <= p <= limits.PREDICTORS:
        raise StudyError(f"they make {p:,} predictors; from 1 to {limits.PREDICTORS:,} are needed")
    return predictors


@dataclass
class Encoder:
    """Turns each file into rows of x and y, and keeps what has to be said about them."""

    predictors: list[Encoding]
    target: Encoding
    notes: list[str]
    cautions: list[str] = field(default_factory=list)

    def wanted(self, training: Wanted, key: str) -> Wanted:
        """What is known of the `test` or `predict` file."""
        encodings = [*self.predictors, self.target]
        return replace(
            training,
            names=[encoding.name for encoding in encodings],
            levels=[str(level) for encoding in encodings for level in encoding.levels],
            sheet=None,
            empty_rows=key == "predict",
        )

    def observations(self, table: Table, with_target: bool) -> Observations:
        self.notes += table.notes
        y, kept = self._responses(table) if with_target else (None, np.arange(len(table)))
        p = sum(len(predictor.terms) for predictor in self.predictors)
        require_memory(16.0 * len(kept) * p, table.source, "use fewer rows or features")
        x, start, gaps = np.empty((len(kept), p)), 0, {}
        for predictor in self.predictors:
            codes = predictor.codes(table)[kept]
            part = predictor.columns(codes)
            x[:, start : start + part.shape[1]] = part
            start += part.shape[1]
            if (missing := np.isnan(codes)).any():
                gaps[predictor.name] = int(missing.sum())
            if predictor.levels and (codes == UNSEEN).any():
                self._say_unseen(table, predictor.name, kept[codes == UNSEEN])
        if gaps:
            self.notes.append(
                f"{table.source}: {counted(sum(gaps.values()), 'gap')} in {listed(gaps)}. "
                "Their rows are kept, and gaps are filled from the rows that each fit trains on."
            )
        return Observations(x, y, table.places[kept])

    def _responses(self, table: Table) -> tuple[Floats, Ints]:
        """The target where there is one, and those rows."""
        name, y = self.target.name, self.target.codes(table)
        if self.target.levels and (y == UNSEEN).any():
            row = int((y == UNSEEN).argmax())
            cell = table.cell(table.find(name), row)
            raise table.error(row, f"{name} is {cell!r}, which no training row has")
        absent = np.flatnonzero(np.isnan(y))
        if len(absent) == len(y):
            raise StudyError(
                f"{table.source} has no row with a {name}; new inputs go under predict"
            )
        if len(absent):
            were = "was" if len(absent) == 1 else "were"
            self.cautions.append(
                f"{len(absent):,} of the {len(y):,} rows of {table.source} {were} left out, "
                f"for having no {name} ({table.where(*absent)})."
            )
        kept = np.flatnonzero(~np.isnan(y))
        return y[kept], kept

    def _say_unseen(self, table: Table, name: str, rows: Ints) -> None:
        example = table.cell(table.find(name), int(rows[0]))
        self.cautions.append(
            f"In {counted(len(rows))} of {table.source}, {name} has a value that no training row "
            f"has, such as {example!r} ({table.where(*rows)}). It counts as an average {name}."
        )


def _dangers(data: OwnData, encoder: Encoder) -> Iterator[str]:
    x, y = data.train.x, np.asarray(data.train.y)
    yield from give_aways(encoder.predictors, x, y, encoder.target)
    measured = {p.name for p in encoder.predictors if not (p.levels or p.date_orders)}
    measurements = {name: x[:, j] for j, name in enumerate(data.names) if name in measured}
    yield from outlying_values(measurements if data.classes else measurements | {data.target: y})
    if data.times is None:
        yield from alike_neighbours(data.names, x, y, data.classes, data.groups)


def _labels(levels: Sequence[Any]) -> tuple[str | int | float | bool, ...]:
    if [str(level).lower() for level in levels] == ["false", "true"]:
        return False, True
    whole = all(isinstance(v, float) and v.is_integer() and abs(v) < 2**53 for v in levels)
    return tuple(map(int, levels) if whole else levels)


def _remarks(data: OwnData, predictors: list[Encoding]) -> Iterator[str]:
    if texts := [f"{p.name} ({p.levels[0]})" for p in predictors if p.levels]:
        yield f"Text predictors became indicators, against these baselines: {some(texts, 12)}."
    if gaps := [p.name for p in predictors if p.gap_level]:
        yield f"A gap in {listed(gaps)} is a level of its own."
    if dates := [p.name for p in predictors if p.date_orders]:
        yield f"Dates are predictors as days since 1970: {listed(dates)}."
    y = np.asarray(data.train.y)
    if not data.classes and (y % 1 == 0).all() and 2 < len(np.unique(y)) <= min(10, len(y) / 5):
        yield f"{data.target} is taken as a number. For classes, add task: classification."
    if data.classes and (lone := np.bincount(y.astype(int)) == 1).any():
        labels = some(compress(data.labels, lone))
        yield f"Cross-validation cannot predict a class that has a single row: {labels}."


def _describe(
    data: OwnData, sources: dict[str, str], groups: Dependence, times: Dependence
) -> dict[str, str]:
    kind = f"{data.classes} classes: {some(data.labels, 12)}" if data.labels else "numeric"
    scaled = "; standardized in each fit" if data.standardize else ""
    rows = {name: f"{counted(len(s.x))} of {sources[name]}" for name, s in data.sets.items()}
    words = {
        "Data": rows["train"],
        "Target": f"{data.target} ({kind})",
        "Predictors": f"p = {data.p}: {some(data.names, 12)}{scaled}",
        "Groups": groups.description,
        "Time": times.description,
        "Test rows": rows.get("test", ""),
        "New inputs": rows.get("predict", ""),
    }
    return {heading: said for heading, said in words.items() if said}
