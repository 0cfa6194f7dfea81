"""Checks of a linear smoother's shortcuts, and awkward data to make them on."""

import numpy as np
from smoothers import splits

from biasvar.methods import Solver


def assert_close(got, expected, tolerance=1e-8):
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance)


def assert_folds_match(method, x, y, oracle, tolerance=1e-8):
    """Under every scheme, `oracle(x, y, at)` (C, m) on each split's own rows is what comes back."""
    solver = method.solver(x[None], [0])
    for scheme in ("kfold", "loo", "monte_carlo"):
        chosen = splits(scheme, len(y))
        expected = np.hstack([oracle(x[kept[0]], y[kept[0]], x[held[0]]) for kept, held in chosen])
        assert_close(solver.held_out(y[None, None], chosen)[0, 0], expected, tolerance)


def assert_consistent(method, x, y, at, tolerance=1e-7):
    """On a batch, every shortcut gives finite numbers, and those of literal refitting."""
    R, _, n = y.shape
    solver = method.solver(x, [0] * R)
    variance = np.linspace(0.5, 2, n) * np.ones((len(x), 1))
    found = solver.fit(y, at, variance)
    S = Solver.fit(solver, np.broadcast_to(np.eye(n), (R, n, n)), at)
    assert_close(found.fitted, np.einsum("rjcm,rqj->rqcm", S.fitted, y), tolerance)
    spread = np.einsum("rjcm,j->rcm", S.predicted**2, variance[0])
    assert_close(found.predicted_variance, spread[: len(x)], tolerance)
    for scheme in ("kfold", "loo", "monte_carlo"):
        chosen = splits(scheme, n, R)
        assert_close(solver.held_out(y, chosen), Solver.held_out(solver, y, chosen), tolerance)


def awkward_batch(seed, p):
    """x, y and query points from n = 3, where each design has a defect of its own, or none."""
    rng = np.random.default_rng(seed)
    n = rng.choice([3, 4, 7, 12, 25])
    x = rng.normal(size=(7, n, p))
    x[1] = 2.5
    x[2] = x[2].round()
    x[3] = x[3, rng.integers(n, size=n)]
    x[4, :, -1] = 2 * x[4, :, 0] + 1
    x[5, :, 0] = np.arange(n) == 1
    y = rng.normal(size=(7, 2, n))
    y[6] = 4
    if seed % 3 == 0:  # one design, shared by all replicates
        x = x[[seed // 3 % 7]]
    return x, y, rng.normal(size=(len(x), 4, p))
