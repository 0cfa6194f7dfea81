"""How coefficient estimates and their intervals behave around the population's coefficients."""

from itertools import chain

import numpy as np

from biasvar.arrays import Floats
from biasvar.fitting.batch import prepared
from biasvar.methods import Coefficients, Method
from biasvar.metrics.monte_carlo import Groups, t_quantile
from biasvar.scenarios import Simulated

POPULATIONS = 8
MOST_PREDICTORS = 500  # a population has several rows for each, and its fit costs their cube


def population_coefficients(method: Method, scenario: Simulated) -> tuple[Floats, Floats] | None:
    """The estimand's fit to the truth itself, (q, C, terms), and that fit's standard error.

    A small population is enough for a model that contains the truth, which a large one must
    confirm: a few points miss a rare kink. Otherwise several large ones are fitted, and their
    spread goes into the error of the bias.
    """
    estimand, small = method.estimand(), 8 * (scenario.p + 1)
    if estimand is None or scenario.p > MOST_PREDICTORS:
        return None
    large = max(small, min(8192, 2 ** int(np.log2(2**23 / scenario.p**2 + 1))))
    C = len(method.values)  # a tuned method has one position, and its estimand several alike
    first = scenario.population(large, 0)
    x, f = first.x, first.target(scenario.classes)
    rows = slice(None if scenario.fixed else small)
    target, predicted = _fit_truth(estimand, scenario, x[rows], f[:, rows], x)
    if scenario.fixed or np.abs(predicted - f[:, None]).max() <= 1e-9 * np.ptp(f):
        return target[:, :C], np.zeros_like(target[:, :C])
    fits = [
        _fit_truth(estimand, scenario, rows.x, rows.target(scenario.classes), x[:0])[0]
        for rows in chain([first], (scenario.population(large, i) for i in range(1, POPULATIONS)))
    ]
    mean = Groups.of(np.array(fits)[:, :, :C]).mean()
    return mean.estimate, mean.se


def _fit_truth(
    method: Method, scenario: Simulated, x: Floats, f: Floats, at: Floats
) -> tuple[Floats, Floats]:
    """The coefficients of a fit to the truth f at x, and its predictions (q, C, m) at `at`."""
    fit = prepared(method, scenario).solver(x[None], [0]).fit(f[None], at[None])
    assert fit.coefficients is not None
    return fit.coefficients.estimate[0], fit.predicted[0]


def behaviour(coefficients: Coefficients, target: Floats, q: int) -> Floats:
    """Estimate, squared error, se, whether the interval covers and the term is chosen.

    Gives (R, 5, q, C, terms).
    """
    estimate, se = coefficients.estimate[:, :q], coefficients.se[:, :q]
    R, _, C, _ = estimate.shape
    reach = t_quantile(np.broadcast_to(coefficients.dof, (R, C)))[:, None, :, None] * se
    margin = reach + 1e-10 * np.abs(target) - np.abs(estimate - target)
    covered = np.where(np.isnan(margin), np.nan, margin >= 0)
    squared_error = (estimate - np.nan_to_num(target)) ** 2
    chosen = np.where(np.isnan(estimate), np.nan, estimate != 0)
    return np.stack([estimate, squared_error, se, covered, chosen], axis=1)


def summarise_behaviour(groups: Groups, target: Floats, target_se: Floats) -> dict[str, Floats]:
    """The columns of the `coefficients` table, from `behaviour` in groups."""
    estimate, square, se, coverage, chosen = (groups[:, i].mean() for i in range(5))
    R = np.where(estimate.count > 1, estimate.count, np.nan)
    offset = estimate.estimate - np.nan_to_num(target)
    spread = np.sqrt(np.maximum(square.estimate - offset**2, 0) * R / (R - 1))
    # The delta method: variance = E(error²) − E(error)², and its root halves the relative error.
    linearised = Groups(groups.means[:, 1] - 2 * offset * groups.means[:, 0], groups.counts[:, 0])
    spread_se = linearised.mean().se / (2 * np.where(spread > 0, spread, np.inf))
    return {
        "estimate": estimate.estimate,
        "se": se.estimate,
        "se_mcse": se.se,
        "target": target,
        "bias": estimate.estimate - target,
        "bias_mcse": np.hypot(estimate.se, target_se),
        "empirical_se": spread,
        # No less than it is for normal estimates, since few values show little of their kurtosis.
        "empirical_se_mcse": np.maximum(spread_se, spread / np.sqrt(2 * (R - 1))),
        "coverage": coverage.estimate,
        "coverage_mcse": coverage.share_se,
        "chosen": chosen.estimate,
        "chosen_mcse": chosen.share_se,
    }
