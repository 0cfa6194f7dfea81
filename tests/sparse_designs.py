"""Designs that are hard for a method that chooses predictors."""

import numpy as np

DESIGNS = ["correlated", "binary", "copies", "near copies", "collinear", "repeated rows", "levels"]


def drawn(design, rng, n, p):
    """x and y. Whole numbers in both give exact ties between predictors."""
    x, half = rng.normal(size=(n, p)), p // 2
    match design:
        case "correlated":
            x = (x + rng.normal(size=(n, 1))) * rng.uniform(0.5, 2, p) + 3
        case "binary":
            x = (x > 0).astype(float)
        case "copies":
            x[:, half:] = x[:, rng.integers(0, half + 1, p - half)] * rng.choice([1, -1], p - half)
        case "near copies":
            x[:, p - half :] = x[:, :half] + 10 ** rng.uniform(-12, -3) * x[:, p - half :]
        case "collinear":
            x = x[:, : 1 + p // 3] @ rng.integers(-1, 2, (1 + p // 3, p))
        case "repeated rows":
            x = x[rng.integers(0, n, n)]
        case "levels":
            x = np.eye(p)[rng.integers(0, p, n)]
    y = x[:, :3].sum(axis=1) + rng.normal(size=n)
    return x, y.round() if design in ("binary", "levels") else y
