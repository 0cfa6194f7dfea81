"""Numbers depend on what a study says, and on nothing else."""

import io
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LinearRegression
from studies import simulate

import biasvar
from biasvar.errors import StudyError
from biasvar.fitting import batch
from biasvar.stages.fit import fit
from biasvar.stages.replay import replay
from biasvar.stages.scores import Piece
from biasvar.stages.summarise import summarise
from biasvar.study import read_study

MODELS = {"knn": {"method": "knn", "vary": {"k": [2, 6]}}, "line": {"method": "linear"}}
CV = {"kfold": 3, "loo": True, "monte_carlo": {"holdout": 0.3, "splits": 3}}
SINE = {"truth": "sin(6*x)", "n": 25, "test": 50}


@pytest.fixture(params=["regression", "classes", "own data"])
def study(request, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(30), "b": rng.random(30), "y": list("uvw") * 10})
    table.to_csv(tmp_path / "table.csv", index=False)
    source = {
        "regression": {"scenario": SINE},
        "classes": {"scenario": {"mixture": {"classes": 3, "centres": 2}, "n": 25, "test": 50}},
        "own data": {"data": {"file": str(tmp_path / "table.csv"), "target": "y"}},
    }[request.param]
    return read_study({**source, "models": MODELS, "cv": CV, "replicates": 70})


def tables(study, cuts):
    def pieces(case, task):
        for start, stop in pairwise(cuts):
            stored = io.BytesIO()
            np.savez(stored, **fit(study, case, [task], range(start, stop))[0].arrays())
            yield Piece.from_arrays(np.load(io.BytesIO(stored.getvalue())))

    chunks = defaultdict(list)
    for name, table in summarise(study, pieces):
        chunks[name].append(table)
    return {name: pa.concat_tables(parts) for name, parts in chunks.items()}


def test_tables_do_not_depend_on_how_replicates_are_cut(study):
    whole = tables(study, [0, 70])
    assert {"summary", "replicates", "selection", "comparison", "samples"} <= set(whole)
    assert tables(study, [0, 10, 40, 50, 70]) == whole


def test_small_batches_give_what_whole_blocks_give(study, monkeypatch):
    whole = tables(study, [0, 70])
    monkeypatch.setattr(batch, "WORKING_BYTES", 1)
    for name, table in tables(study, [0, 70]).items():
        pd.testing.assert_frame_equal(table.to_pandas(), whole[name].to_pandas(), atol=1e-9)


def test_adding_to_a_study_changes_no_number():
    small = simulate(SINE, MODELS["knn"], 20, CV).replicates
    models = {"line": MODELS["line"], "m": MODELS["knn"]}
    large = biasvar.run(
        {"scenario": SINE | {"n": [40, 25]}, "models": models, "cv": CV, "replicates": 50}
    ).replicates.query("n == 25 and model == 'm' and replicate < 20")
    columns = list(small.columns[1:])
    pd.testing.assert_frame_equal(
        large[columns].reset_index(drop=True), small[columns], rtol=0, atol=0
    )
    assert not small.equals(simulate(SINE, MODELS["knn"], 20, CV, seed=1).replicates)


def test_a_fixed_design_stays_along_other_axes():
    scenario = SINE | {"design": "fixed", "noise_sd": [1, 2], "truth": {"a": "x", "b": "x^2"}}
    assert simulate(scenario, MODELS["line"]).samples.x1.nunique() == 25


def test_the_samples_table_is_enough_to_refit_a_replicate():
    results = simulate(SINE, MODELS["line"], cv={"kfold": 4})
    sample = results.samples.query("replicate == 13")
    errors = [
        LinearRegression()
        .fit(sample.drop(held.index)[["x1"]], sample.y.drop(held.index))
        .predict(held[["x1"]])
        - held.y
        for _, held in sample.groupby("fold")
    ]
    assert results.replicates.kfold4_mse[13] == pytest.approx((pd.concat(errors) ** 2).mean())
    line = LinearRegression().fit(sample[["x1"]], sample.y)
    shown = results.fits.query("replicate == 13").prediction
    np.testing.assert_allclose(shown, line.predict(results.pointwise[["x1"]]))


def test_replay_gives_the_stored_replicate(study):
    stored = tables(study, [0, 70])["replicates"].to_pandas()
    stored = stored.query("model == 'knn' and replicate == 37")
    again = replay(study, study.cases[0].label, "knn", 37)
    metrics = list(again.columns[1:])
    np.testing.assert_allclose(again[metrics], stored[metrics], atol=1e-12)
    with pytest.raises(StudyError, match="did you mean 'knn'"):
        replay(study, study.cases[0].label, "kn", 0)
