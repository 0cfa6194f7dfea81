"""A default grid reaches the complexities that a table needs, whatever its units."""

import numpy as np
import pytest
from studies import analyse, metric

import biasvar


@pytest.mark.parametrize(
    ("method", "unpenalised", "score"),
    [("ridge", "linear", "train_mse"), ("logistic", "logistic", "train_error")],
)
def test_penalties_reach_the_narrowest_predictor(tmp_path, method, unpenalised, score):
    z, noise = np.split(np.random.default_rng(0).normal(size=(200, 4)), [3], axis=1)
    x, y = z * [1e4, 1e4, 1e-2], z[:, 2] + 0.5 * noise[:, 0]
    y = y > 0 if method == "logistic" else y
    path = metric(analyse(tmp_path, x, y, {"method": method, "vary": "penalty"}), score)
    [free] = metric(analyse(tmp_path, x, y, {"method": unpenalised}), score)
    assert path.min() <= 1.01 * free < path.max() / 2


COIN = {"replicates": 200, "scenario": {"truth": "0.5", "noise": "bernoulli", "n": 50}}


def test_two_classes_get_only_odd_numbers_of_neighbours():
    results = biasvar.run(COIN | {"replicates": 20, "models": {"knn": "knn"}})
    ks = results.summary.complexity.unique()
    assert (ks.min(), ks.max()) == (1, 45)
    assert (ks % 2 == 1).all()


def test_no_predictors_guess_a_coin_half_the_time():
    results = biasvar.run(
        COIN | {"models": {"mean": {"method": "linear", "params": {"predictors": 0}}}}
    )
    assert metric(results, "test_error").tolist() == pytest.approx([0.5])
