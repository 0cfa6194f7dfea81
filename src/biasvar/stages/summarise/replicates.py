"""The tables with rows for single replicates: `replicates`, `failures` and `samples`."""

import numpy as np
import pyarrow as pa

from biasvar.metrics.losses import metric_name
from biasvar.scenarios import Dataset, Scenario
from biasvar.scenarios.sample import blocks
from biasvar.stages.fit.scores import Scores, under
from biasvar.stages.summarise.columns import Tabulator, labelled, model_columns, places
from biasvar.study.resolved import Model, Study
from biasvar.validation.schemes import KFold

SAMPLE_CELLS = 200_000


def replicate_metrics(study: Study) -> list[str]:
    """The metric columns of a study's `replicates` table."""
    scenario = study.cases[0].scenario
    tested = not isinstance(scenario, Dataset) or scenario.test is not None
    sets = ["train", *["test"] * tested, *(scheme.name for scheme in study.schemes)]
    metrics = [
        metric_name(place, loss)
        for loss in study.losses
        for place in sets
        if place != "gcv" or loss == "squared"
    ]
    if not isinstance(scenario, Dataset):
        metrics += ["test_mse", "excess_mse", "test_mse_observed"]
    return list(dict.fromkeys(metrics))


def replicates(
    metrics: list[str], model: Model, piece: Scores, first: int, tabulate: Tabulator
) -> pa.Table:
    realised = under("realised", piece)
    train = realised[metrics[0]]
    r, c = places(train.shape)
    scores = {metric: realised.get(metric, np.nan) for metric in metrics}
    return tabulate({**model_columns(model, c), "replicate": first + r, **scores}, ~np.isnan(train))


def failures(model: Model, piece: Scores, tabulate: Tabulator) -> pa.Table:
    failed = under("failure", piece)
    reasons = labelled(failed["reason"].tolist(), np.arange(len(failed["reason"])))
    columns = model_columns(model, failed["position"])
    return tabulate({**columns, "replicate": failed["replicate"], "reason": reasons})


def samples(study: Study, scenario: Scenario, most: int, tabulate: Tabulator) -> pa.Table:
    """The first training sets, drawn again; as many as `most`, while they stay small."""
    count = min(most, study.replicates, max(1, SAMPLE_CELLS // (scenario.n * (scenario.p + 1))))
    kfolds = [scheme for scheme in study.schemes if isinstance(scheme, KFold)]
    rows = scenario.train.rows if isinstance(scenario, Dataset) else np.arange(scenario.n)
    parts = []
    for block in blocks(range(count)):
        sample = scenario.sample(block)
        y = labelled(scenario.labels, sample.y.astype(int)) if scenario.classes else sample.y
        fold = np.full((len(block), scenario.n), np.nan)
        if kfolds:
            splits = max(kfolds, key=lambda scheme: scheme.folds).splits(scenario, sample)
            fold = np.empty_like(splits.rows)
            number = np.repeat(np.arange(len(splits.bounds) - 1), np.diff(splits.bounds))
            np.put_along_axis(fold, splits.rows, number, axis=1)
        place = {"replicate": np.array(block)[:, None], "row": rows}
        parts.append(tabulate({**place, **tabulate.x(sample.x), "y": y, "fold": fold}))
    return pa.concat_tables(parts)
