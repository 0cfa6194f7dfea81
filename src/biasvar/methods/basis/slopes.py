"""The coefficients of a fit that is linear in both x and y, with their standard errors."""

import numpy as np

from biasvar.arrays import Floats
from biasvar.methods.base import Coefficients


def uncentred(mix: Floats, centre: Floats) -> Floats:
    """Coefficients (…, k, 1 + p) on predictors less `centre` (…, p), on the predictors as given."""
    return np.concatenate([mix[..., :1] - mix[..., 1:] @ centre[..., None], mix[..., 1:]], axis=-1)


def coefficients(
    estimate: Floats, spread: Floats, residuals: Floats, shrinkage: Floats
) -> Coefficients:
    """Estimates (R, q, C, 1 + p) whose variance is σ² times `spread` (B, C, 1 + p).

    σ² is estimated by RSS over tr((I − S)²), which for least squares is n − rank.
    """
    _, _, k = shrinkage.shape
    dof = residuals.shape[-1] - k + ((1 - shrinkage) ** 2).sum(axis=-1)
    dof = np.where(dof > 1e-8, dof, np.nan)
    noise = np.vecdot(residuals, residuals) / dof[:, None]
    terms = ("intercept", *range(estimate.shape[-1] - 1))
    return Coefficients(terms, estimate, np.sqrt(noise[..., None] * spread[:, None]), dof)
