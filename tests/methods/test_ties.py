import numpy as np
import pytest
from methods.local_cases import UNITS, lattice, schemes
from scipy.spatial.distance import cdist

from biasvar.methods.ties import class_distances, held_out_class_distances

METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "chebyshev": "chebyshev"}


def exact(x, labels, at, metric):
    d = cdist(at, x, METRICS[metric])
    return np.array([d[:, labels == k].min(axis=1, initial=np.inf) for k in range(4)])


def assert_same_with_ties(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-5)
    np.testing.assert_array_equal(got[:, None] == got, expected[:, None] == expected)


@pytest.mark.parametrize("metric", METRICS)
def test_equal_distances_come_back_equal_and_absent_classes_infinite(metric):
    for seed in range(36):
        (x, y, at), (scale, offset) = lattice(seed, 3 if seed % 5 else 20), UNITS[seed % len(UNITS)]
        labels, moved = y.astype(int) % 3, x * scale + offset
        got = class_distances(moved, labels, 4, at * scale + offset, metric)
        assert_same_with_ties(got, scale * exact(x, labels, at, metric))
        for splits in schemes(len(x)):
            got = held_out_class_distances(moved, labels, 4, splits.rows[0], splits.bounds, metric)
            folds = [exact(x[t[0]], labels[t[0]], x[v[0]], metric) for t, v in splits]
            assert_same_with_ties(got, scale * np.hstack(folds))


def test_large_samples_agree_with_plain_arithmetic():
    rng = np.random.default_rng(0)
    x, labels = rng.normal(size=(12_000, 2)), rng.integers(2, size=12_000)
    expected = exact(x[50:], labels[50:], x[:50], "euclidean")
    np.testing.assert_allclose(
        class_distances(x[50:], labels[50:], 4, x[:50], "euclidean"), expected
    )
    got = held_out_class_distances(x, labels, 4, np.arange(50), np.array([0, 50]), "euclidean")
    np.testing.assert_allclose(got, expected)
