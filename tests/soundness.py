"""What must hold of the results of any study."""

import re
from collections import defaultdict
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa

from biasvar.errors import StudyError
from biasvar.scenarios.sample import blocks
from biasvar.stages.fit import fit
from biasvar.stages.replay import replay
from biasvar.stages.scores import Piece
from biasvar.stages.summarise import summarise

PARTS = {
    "test_mse": ["bias2", "variance", "noise"],
    "variance": ["variance_seed", "variance_noise", "variance_x"],
    "test_error": ["bayes_error", "zero_one_bias", "zero_one_net_variance"],
}
PLACE = ["scenario", "model", "position"]


def assert_sound(results):
    assert not re.search(r"\b(nan|inf|None)\b", repr(results)), repr(results)
    summary = results.summary
    assert np.isfinite(summary.estimate).all()
    complete = summary[summary.replicates == results.manifest["replicates"]]
    assert np.isfinite(complete.mcse).all(), set(complete.metric[~np.isfinite(complete.mcse)])
    assert not (summary.mcse < 0).any()
    shares = summary.estimate[summary.metric.str.fullmatch(r"(?!relative|boot632).*_(error|auc)")]
    assert shares.between(-1e-9, 1 + 1e-9).all()
    wide = summary.pivot(index=PLACE, columns="metric", values="estimate")
    for whole, parts in PARTS.items():
        if wide.columns.isin(parts).sum() == len(parts):
            known = wide.dropna(subset=parts)
            np.testing.assert_allclose(
                known[parts].sum(axis=1), known[whole], rtol=1e-7, atol=1e-12, err_msg=whole
            )


def assert_replay_agrees(study, results, replicate):
    """Each model gives its rows of `replicates` again, or raises if it has a failure there."""
    case = study.cases[-1]
    for model in case.models:
        place = "scenario == @case.label and model == @model.name and replicate == @replicate"
        failed = len(results.failures) and len(results.failures.query(place))
        try:
            again = replay(study, case.label, model.name, replicate)
        except (StudyError, ValueError):
            if not failed:
                raise
            continue
        assert not failed
        stored = results.replicates.query(place).sort_values("position")
        for name in stored.columns.intersection(list(study.metrics)):
            replayed = again.get(name, np.nan)
            np.testing.assert_allclose(replayed, stored[name], 1e-9, 1e-12, err_msg=name)


def tables_in_pieces(study):
    """With each task done alone, a block at a time, on one replicate at once, and stored."""

    def pieces(case, task):
        for block in blocks(range(study.replicates)):
            [piece] = fit(study, case, [task], block)
            yield Piece.from_arrays(piece.arrays())

    chunks = defaultdict(list)
    with patch("biasvar.fitting.batch.WORKING_BYTES", 1):
        for name, table in summarise(study, pieces):
            chunks[name].append(table)
    return {name: pa.concat_tables(each).to_pandas() for name, each in chunks.items()}


def assert_same_tables(one, other):
    assert one.keys() == other.keys()
    for name in one:
        pd.testing.assert_frame_equal(
            _sorted(one[name]), _sorted(other[name]), rtol=1e-6, atol=1e-7, obj=name
        )


def _sorted(table):
    """Rows for single replicates come in the order in which they were taken in."""
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
    keys = [key for key in ("scenario", "model", "replicate") if key in table]
    return table.sort_values(keys, kind="stable").reset_index(drop=True)


def without_the_rest(study):
    """Only each scenario's last model, no further metric, and the estimator that tunes."""
    cases = tuple(replace(case, models=case.models[-1:]) for case in study.cases)
    estimators = (study.tune.estimator,) if study.tune else ()
    return replace(study, cases=cases, estimators=estimators, measurements=())


def assert_part_of(fewer, tables):
    for name, keys in {
        "summary": [*PLACE, "metric"],
        "tuned": ["scenario", "model", "loss"],
    }.items():
        if name in fewer:
            part, whole = (_sorted(each[name]).set_index(keys) for each in (fewer, tables))
            columns = part.select_dtypes("number").columns.intersection(whole.columns)
            pd.testing.assert_frame_equal(
                part[columns], whole.loc[part.index, columns], check_exact=True, obj=name
            )


def assert_twins_agree(results):
    """Models called "built…" score as those called "plain…" do."""
    for name, columns in {"replicates": "_mse|_mae|level", "tuned": "^(error|se)$"}.items():
        table = getattr(results, name)
        if len(table):
            built, plain = (
                table[table.model.str.startswith(start)].filter(regex=columns)
                for start in ("built", "plain")
            )
            np.testing.assert_allclose(built, plain, 1e-6, 1e-9, err_msg=name)
