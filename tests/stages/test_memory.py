"""A batch's arrays are freed as soon as it is done, and do not wait for the garbage collector."""

import gc

import pytest
from random_studies import Cautious

from biasvar.fitting.batch import Batch
from biasvar.stages.fit import fit, tasks
from biasvar.study import read_study

MODELS = {
    "ties": {"method": "knn", "vary": {"k": [1, 2]}},
    "tuned": {"method": "linear", "vary": {"predictors": [0, 1]}, "tuned_by": {"kfold": 2}},
    "failing": {"method": Cautious, "params": {"limit": 0.5}},
}


def batches():
    return sum(type(each) is Batch for each in gc.get_objects())


@pytest.mark.parametrize("name", MODELS)
def test_no_batch_outlives_its_use(name):
    scenario = {"truth": "x", "noise": "bernoulli", "n": 20, "test": 10}
    study = read_study({"scenario": scenario, "models": {name: MODELS[name]}, "cv": {"kfold": 2}})
    [case] = study.cases
    gc.collect()
    before = batches()
    gc.disable()
    try:
        fit(study, case, tasks(study, case), range(20))
        assert batches() == before
    finally:
        gc.enable()
