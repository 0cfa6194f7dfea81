"""Awkward designs in whole numbers, where plain arithmetic is an exact oracle for ties."""

import numpy as np

from biasvar.methods import Splits

# Scales and offsets that turn the whole numbers into inputs with rounding.
UNITS = [(1.0, 0.0), (0.1, 0.0), (0.1, -0.3), (0.1, 1e9), (1e-4 / 3, 0.0), (1e6 / 7, 0.0)]


def lattice(seed, largest_p=3):
    """x (n, p), y (n,) and points (m, p), with repeated rows and many equal distances."""
    rng = np.random.default_rng(seed)
    n, p, levels = (
        rng.choice([3, 8, 25, 60]),
        rng.integers(1, largest_p + 1),
        rng.choice([2, 5, 30]),
    )
    x = rng.integers(levels, size=(n, p)) * (rng.random(p) > 0.15)
    return 2 * x, rng.integers(9, size=n) * 1.0, rng.integers(-3, 2 * levels + 3, size=(12, p))


def schemes(n):
    """Three folds, leave-one-out in a shuffled order, and overlapping large hold-outs."""
    rng, v = np.random.default_rng(n), 2 * n // 3
    yield Splits(rng.permutation(n)[None], np.arange(4) * n // 3, n)
    yield Splits(rng.permutation(n)[None], np.arange(n + 1), n)
    yield Splits(np.hstack([rng.permutation(n)[:v] for _ in range(3)])[None], np.arange(4) * v, n)


def fit(method, x, y, at=None):
    """One replicate's fit with unit noise; x and the points may be flat when p is 1."""
    x = np.array(x, dtype=float).reshape(1, len(x), -1)
    at = np.array([] if at is None else at, dtype=float).reshape(1, -1, x.shape[2])
    y = np.array(y, dtype=float)[None, None]
    return method.solver(x, [0]).fit(y, at, np.ones(x.shape[:2]) if method.linear else None)


def assert_weights(method, weights, x, y, at, scale, offset):
    """Check a smoother against weights(rows of x, points), which gives (C, m, rows)."""
    moved = x * scale + offset
    tolerance = {"rtol": 1e-4, "atol": 1e-4} if offset > 1 else {"rtol": 1e-9, "atol": 1e-9}
    result, S = fit(method, moved, y, at * scale + offset), weights(x, x)
    for got, expected in [
        (result.fitted[0, 0], S @ y),
        (result.leverage[0], np.einsum("cii->ci", S)),
        (result.fitted_variance[0], (S**2).sum(axis=-1)),
        (result.predicted[0, 0], weights(x, at) @ y),
        (result.predicted_variance[0], (weights(x, at) ** 2).sum(axis=-1)),
    ]:
        np.testing.assert_allclose(got, expected, **tolerance)
    solver = method.solver(moved[None], [0])
    for splits in schemes(len(x)):
        expected = np.hstack(
            [weights(x[kept[0]], x[held[0]]) @ y[kept[0]] for kept, held in splits]
        )
        np.testing.assert_allclose(
            solver.held_out(y[None, None], splits)[0, 0], expected, **tolerance
        )
