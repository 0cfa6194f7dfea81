"""Estimators that hold nothing out, but raise the training error by the degrees of freedom."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats
from biasvar.fitting.batch import Batch
from biasvar.methods import Method
from biasvar.metrics.losses import SQUARED, Loss
from biasvar.validation.base import ErrorEstimator, Estimate

RESIDUAL_SHARE = 0.1  # of the rows, which the fit that estimates σ² must leave as residual df


class Penalised(ErrorEstimator):
    label: ClassVar[str]
    rules = ("min",)
    only_loss = "squared"

    @property
    def selectors(self) -> dict[str, str]:
        return {self.key: self.label}

    @abstractmethod
    def raised(self, batch: Batch, losses: Floats, df: Floats) -> Floats:
        """The training rows' losses (R, C, n), with the penalty for df (R or 1, C, 1)."""

    def estimates(self, batch: Batch, losses: Sequence[Loss]) -> Iterator[Estimate]:
        df, fitted = batch.whole.fit.df, batch.whole.fitted
        if df is not None and SQUARED in losses:
            raised = self.raised(batch, SQUARED.rows(fitted, batch.y), df[..., None])
            yield Estimate(self.key, SQUARED, raised, fitted.reasons, batch.training.n)

    def lacks(self, method: Method) -> str | None:
        return None if method.has_df else "degrees of freedom"


@dataclass(frozen=True)
class Gcv(Penalised):
    """Training MSE over (1 − df/n)², where df is defined."""

    key, label = "gcv", "GCV"
    optional = True

    def raised(self, batch: Batch, losses: Floats, df: Floats) -> Floats:
        free = 1 - df / batch.training.n
        return losses / np.where(free > 1e-8, free, np.nan) ** 2


@dataclass(frozen=True)
class Cp(Penalised):
    """Training MSE + 2·df·σ̂²/n, where df is defined."""

    key, label = "cp", "Cp"

    def raised(self, batch: Batch, losses: Floats, df: Floats) -> Floats:
        return losses + 2 * df * noise_variance(batch, losses) / batch.training.n


@dataclass(frozen=True)
class Bic(Penalised):
    """Training MSE + log(n)·df·σ̂²/n, where df is defined."""

    key, label = "bic", "BIC"

    def raised(self, batch: Batch, losses: Floats, df: Floats) -> Floats:
        n = batch.training.n
        return losses + np.log(n) * df * noise_variance(batch, losses) / n


def noise_variance(batch: Batch, losses: Floats) -> Floats:
    """σ̂² (R, 1, 1), from the most flexible fit on the path that leaves enough residual df.

    It is that fit's residual sum of squares over its residual df, which for a linear smoother S
    is tr (I − S)(I − S)ᵀ, and otherwise n − df. So it is unbiased if that fit is.
    """
    fit, n = batch.whole.fit, batch.training.n
    assert fit.df is not None
    residual = n - fit.df
    if batch.method.linear:
        unit = batch.fit(batch.y, batch.training.x[0, :0], np.ones(batch.solver.x.shape[:2]))
        assert unit.fitted_variance is not None
        residual = n - 2 * fit.df + unit.fitted_variance.sum(axis=-1)
    rss = losses.sum(axis=-1)
    residual = np.where(np.isfinite(rss) & (residual > 1e-6), residual, np.nan)
    enough = np.fmin(RESIDUAL_SHARE * n, np.fmax.reduce(residual, axis=1, keepdims=True))
    least = np.where(residual >= enough, residual, np.inf).argmin(axis=1)
    return np.take_along_axis(rss / residual, least[:, None], axis=1)[..., None]
