"""Nested cross-validation: the error of a tuned model, on rows that had no part in tuning it.

For each outer split the choice is made again from its training rows alone, and the held-out rows
are scored at that choice. Where the study tunes by K-fold, the inner folds of one outer fold are
the other K − 1 outer folds. The fit without folds j and k then serves both, which halves the work.
"""

from itertools import combinations

import numpy as np

from biasvar.arrays import Ints
from biasvar.fitting.batch import Batch
from biasvar.fitting.prediction import Prediction
from biasvar.methods.base import take_responses
from biasvar.scenarios import Scenario
from biasvar.validation import splits as cut
from biasvar.validation.cross_validation import CrossValidation, KFold, LeaveOneOut, split_losses
from biasvar.validation.selection import Tune

OUTER_FOLDS = 10


def outer_estimator(tune: Tune) -> CrossValidation:
    """The study's own splits, unless it has none, or as many as rows."""
    own = tune.estimator
    if isinstance(own, CrossValidation) and not isinstance(own, LeaveOneOut):
        return own
    return KFold(OUTER_FOLDS, stratify=own.stratify, forward=own.forward)


def nested_fits(tune: Tune, scenario: Scenario) -> int:
    """How many fits it adds to a replicate, not counting those that leave one row out."""
    outer = outer_estimator(tune).fits(scenario)
    if _shares_fits(tune, outer, scenario):
        return outer * (outer - 1) // 2
    inner = 0 if isinstance(tune.estimator, LeaveOneOut) else tune.estimator.fits(scenario)
    return outer * (1 + inner)


def _shares_fits(tune: Tune, folds: int, scenario: Scenario) -> bool:
    return isinstance(tune.estimator, KFold) and folds > 2 and scenario.times is None


def nested(batch: Batch, tune: Tune, order: Ints) -> Prediction:
    """The outer splits' held-out rows, each at its split's own choice, as a path of one."""
    outer = outer_estimator(tune)
    splits, path = list(cut.pairs(outer.split(batch.training))), outer.held_out(batch)
    if _shares_fits(tune, len(splits), batch.training.scenario):
        choices = _choices_from_pairs(batch, tune, order, [split.held for split in splits])
    else:
        inner = (cut.splittable(batch.training.take(split.training)) for split in splits)
        choices = np.column_stack([tune.choose(Batch(batch.method, t), order) for t in inner])
    # Training rows that are too few to choose from are given the most rigid fit that there is.
    rigid = order[path.valid[:, order].argmax(axis=1)]
    choices = np.where(choices < 0, rigid[:, None], choices)
    of_row = np.repeat(choices, [split.held.shape[1] for split in splits], axis=1)[:, None, None]
    values = np.take_along_axis(path.values, of_row, axis=2)
    failed = ~np.isfinite(values).all(axis=(1, 3))
    reasons = np.full((len(values), 1), None)
    reasons[failed] = "a chosen fit failed on the rows held out from its choice"
    return Prediction(values, reasons, lambda: np.take_along_axis(path.decision, of_row, axis=2))


def _choices_from_pairs(batch: Batch, tune: Tune, order: Ints, folds: list[Ints]) -> Ints:
    """The choice (R, K) for each outer fold, from the losses of all the other folds' rows."""
    training = batch.training
    shape = len(folds), len(folds[0]), len(order)
    total, squares = np.zeros(shape), np.zeros(shape)
    for j, k in combinations(range(len(folds)), 2):
        held, size = np.hstack([folds[j], folds[k]]), folds[j].shape[1]
        prediction = batch.held_out([cut.complements([held], training.n)])
        counts = np.array([size, folds[k].shape[1]])
        losses = split_losses(tune.loss, prediction, take_responses(batch.y, held), counts)
        losses[~prediction.valid] = np.nan
        if not tune.loss.by_row:  # rows with nothing to compare favour no position
            losses[np.isnan(losses) & prediction.valid[..., None]] = 0.5
        for outer, inner in ((k, losses[..., :size]), (j, losses[..., size:])):
            total[outer] += inner.sum(axis=-1)
            squares[outer] += np.vecdot(inner, inner)
    units, choices = cut.unit_count(training), []
    for j, fold in enumerate(folds):
        rows = training.n - fold.shape[1]
        score = total[j] / rows
        variance = np.maximum(squares[j] - rows * score**2, 0) / max(rows - 1, 1)
        choices.append(tune.select(score, np.sqrt(variance * training.n / (units * rows)), order))
    return np.column_stack(choices)
