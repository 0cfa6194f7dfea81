"""The tables with rows for single replicates: `replicates`, `failures` and `samples`."""

import numpy as np
import pyarrow as pa

from biasvar.arrays import Floats
from biasvar.fitting.block import Training
from biasvar.scenarios import OwnData, Scenario
from biasvar.scenarios.sample import stored_sets
from biasvar.stages.scores import Scores
from biasvar.stages.summarise.columns import (
    Coded,
    Tabulator,
    class_labels,
    labelled,
    model_columns,
    places,
)
from biasvar.stages.summarise.merged import Merged
from biasvar.study.resolved import Model, Study
from biasvar.validation import KFold
from biasvar.validation import splits as cut


def replicates(merged: Merged, scores: Scores, first: int, tabulate: Tabulator) -> pa.Table:
    metrics = merged.study.metrics.values()
    scenario = merged.case.scenario
    tested = not isinstance(scenario, OwnData) or scenario.test is not None
    names = [m.name for m in metrics if m.of_one_fit and (tested or m.source != "test")]
    train = scores.traits["fitted"]
    r, c = places(train.shape)
    columns = {**model_columns(merged.model, c), "replicate": first + r}
    columns |= {name: scores.realised.get(name, np.nan) for name in names}
    return tabulate(columns, keep=~np.isnan(train))


def failures(model: Model, scores: Scores, first: int, tabulate: Tabulator) -> pa.Table:
    r, c = scores.reasons.nonzero()
    reasons = labelled(scores.reasons[r, c].tolist(), np.arange(len(r)))
    return tabulate({**model_columns(model, c), "replicate": first + r, "reason": reasons})


def samples(study: Study, scenario: Scenario, most: int, tabulate: Tabulator) -> pa.Table:
    """The first training sets, drawn again; as many as `most`, while they stay small."""
    count = stored_sets(min(most, study.replicates), scenario.n, scenario.p)
    kfolds = [each for each in study.estimators if isinstance(each, KFold)]
    rows = scenario.train.rows if isinstance(scenario, OwnData) else np.arange(scenario.n)
    blocks = scenario.blocks(range(count))
    if scenario.groups is not None or scenario.times is not None:  # their splits differ in size
        blocks = [range(r, r + 1) for r in range(count)]
    parts = []
    for block in blocks:
        sample = scenario.sample(block)
        y: Coded | Floats = sample.y
        if scenario.classes:
            y = labelled(class_labels(study, scenario), sample.y.astype(int))
        fold = np.full((len(block), scenario.n), np.nan)
        if kfolds:
            splits = kfolds[-1].split(Training.of(scenario, sample))
            counts = cut.held_counts(splits)
            numbers = np.repeat(np.arange(len(counts)), counts)
            np.put_along_axis(fold, cut.held_rows(splits), numbers, axis=1)
        place = {"replicate": np.array(block)[:, None], "row": rows}
        parts.append(tabulate({**place, **tabulate.x(sample.x), "y": y, "fold": fold}))
    return pa.concat_tables(parts)
