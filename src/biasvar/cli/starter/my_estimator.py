"""An estimator of your own needs `fit` and `predict`, and nothing else.

The study passes what it varies (`bumps`), and anything under `params`, to `__init__`.
"""

import numpy as np


class BumpRegression:
    """Ridge regression on Gaussian bumps, spread evenly along the first predictor."""

    def __init__(self, bumps: int = 5, penalty: float = 0.01) -> None:
        self.bumps = bumps
        self.penalty = penalty

    def fit(self, x: np.ndarray, y: np.ndarray) -> "BumpRegression":
        """x has a row for each observation and a column for each predictor."""
        self.centres = np.linspace(x[:, 0].min(), x[:, 0].max(), self.bumps)
        self.width = np.ptp(x[:, 0]) / self.bumps
        self.level = y.mean()
        basis = self.basis(x)
        gram = basis.T @ basis + self.penalty * np.eye(self.bumps)
        self.heights = np.linalg.solve(gram, basis.T @ (y - self.level))
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.level + self.basis(x) @ self.heights

    def basis(self, x: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * ((x[:, :1] - self.centres) / self.width) ** 2)
