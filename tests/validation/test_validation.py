import numpy as np
import pytest

from biasvar.fitting.block import Block
from biasvar.scenarios.own_data import Observations, OwnData
from biasvar.validation.cross_validation import KFold, MonteCarlo
from biasvar.validation.selection import Flexibility, select

SORTED = np.repeat([0.0, 1, 2], [50, 30, 23])


def splits(estimator, y, labels):
    rows = Observations(np.zeros((len(y), 1)), y, np.arange(len(y)))
    data = OwnData(seed=0, train=rows, names=("x",), target="y", labels=labels)
    return estimator.split(Block(data, data.sample(range(10))).training)[0]


@pytest.mark.parametrize("estimator", [KFold(10, stratify=True), MonteCarlo(0.3, 5, stratify=True)])
def test_splits_are_stratified_whatever_the_classes_are_called(estimator):
    made = splits(estimator, SORTED, (0, 1, 2))
    np.testing.assert_array_equal(made.rows, splits(estimator, 2 - SORTED, (0, 1, 2)).rows)
    for _, held in made:
        for rows in held:
            assert len(set(rows)) == len(rows)
            share = 0.1 if isinstance(estimator, KFold) else 31 / 103
            counts = np.bincount(SORTED[rows].astype(int))
            assert np.abs(counts - share * np.array([50, 30, 23])).max() < 1


def test_folds_partition_shuffled_rows():
    made = splits(KFold(10), np.arange(103.0), ())
    assert (np.sort(made.rows) == np.arange(103)).all()
    assert np.diff(made.bounds).tolist() == [11] * 3 + [10] * 7
    assert len({tuple(sorted(rows[:11])) for rows in made.rows}) == 10


def test_rules_take_the_most_rigid_that_qualifies():
    score = np.array([[1.0, 1.0, 1.15, 1.3], [np.nan, 2, 1, np.nan], [np.nan] * 4])
    se, falling = np.full((3, 4), 0.2), np.array([3, 2, 1, 0])
    assert select(score, se, falling, "min").tolist() == [1, 2, -1]
    assert select(score, se, falling, "one_se").tolist() == [2, 2, -1]
    assert select(score, se, falling[::-1], "one_se").tolist() == [0, 2, -1]


def test_an_unknown_direction_is_read_from_the_variance():
    def order(direction, ordered, variance):
        return Flexibility((4.0, 1, 2), direction, ordered).order(np.array(variance)).tolist()

    assert order(0, True, [0.9, 0.1, 0.5]) == [1, 2, 0]
    assert order(0, True, [0.1, 0.9, 0.5]) == [0, 2, 1]
    assert order(0, False, [2, 3, 1.0]) == [2, 0, 1]
    assert order(-1, True, [0.9, 0.1, 0.5]) == [0, 2, 1]
