"""Calling a method on one data set."""

import numpy as np

from biasvar.methods import Splits

# Changes of units and origin, each with the accuracy that rounding the input leaves.
UNITS = [(1e-4, 0, 1e-9), (1e6, 0, 1e-9), (1, 1e9, 1e-4)]


def along(kind, parameter):
    """A function from values of the parameter to the method with that path."""
    return lambda *values: kind(parameter=parameter, values=values)


def linear_sample(n, p, seed=0):
    """x, a response that follows its first column, and query points."""
    rng = np.random.default_rng(seed)
    x = rng.normal(1, 1, size=(n, p))
    return x, x[:, 0] + rng.normal(size=n), rng.normal(size=(9, p))


def fit(method, x, y, at=None, variance=None):
    """The fit to x (n, p) and y (n,)."""
    at = x[:0] if at is None else at
    variance = None if variance is None else variance[None]
    return method.solver(x[None], [0]).fit(y[None, None], at[None], variance)


def predict(method, x, y, at):
    return fit(method, x, y, at).predicted[0, 0]


def change_in_other_units(method, x, y, at, scale, shift):
    """The most that a prediction moves when x is rescaled and shifted."""
    moved = predict(method, x * scale + shift, y, at * scale + shift)
    return np.abs(moved - predict(method, x, y, at)).max()


def splits(scheme, n, replicates=1):
    rng = np.random.default_rng(n)
    orders = [np.array([rng.permutation(n) for _ in range(replicates)]) for _ in range(3)]
    if scheme == "monte_carlo":
        v = max(1, n // 3)
        return Splits(np.hstack([order[:, :v] for order in orders]), np.arange(4) * v, n)
    folds = n if scheme == "loo" else min(n, 5)
    return Splits(orders[0], np.arange(folds + 1) * n // folds, n)


def loo_mse(method, x, y):
    n = len(y)
    each = Splits(np.arange(n)[None], np.arange(n + 1), n)
    return ((method.solver(x[None], [0]).held_out(y[None, None], each)[0, 0] - y) ** 2).mean(axis=1)
