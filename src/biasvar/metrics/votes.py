"""The decomposition of 0-1 loss, after Domingos (2000).

The main prediction at a point is the class that most replicates choose. Then

    noise         the Bayes error
    bias          what the main prediction loses beyond the Bayes classifier
    net variance  what single replicates lose beyond the main prediction

add up to the test error. Net variance is negative where the main prediction is wrong, since
straying from it then helps. A vote of one block would show a bias that is not there, so the votes
of all replicates are pooled, at fixed points.
"""

import numpy as np

from biasvar.arrays import Bools, Floats
from biasvar.fitting.prediction import decide
from biasvar.metrics.decomposition import without_failures
from biasvar.metrics.losses import zero_one
from biasvar.metrics.monte_carlo import Groups
from biasvar.scenarios.sample import BLOCK, class_probabilities

PANELS = BLOCK  # replicates vote in turn on these, and leaving each out gives the jackknife


def bayes_loss(pi: Floats) -> Floats:
    """The least possible 0-1 loss at each point, from probabilities (q, m)."""
    return 1 - class_probabilities(pi, axis=0).max(axis=0)


def cast(decision: Floats, valid: Bools, first: int) -> dict[str, Floats]:
    """The decisions (R, q, C, m) of the replicates from `first` on, each on its own panel."""
    panels = slice(first % PANELS, first % PANELS + len(valid))
    votes, voters = np.zeros((PANELS, *decision.shape[1:])), np.zeros((PANELS, valid.shape[1]))
    votes[panels], voters[panels] = without_failures(decision, valid), valid
    return {"votes": votes, "voters": voters}


def vote_bias(votes: Floats, voters: Floats, pi: Floats, sets: int) -> tuple[Floats, Floats]:
    """The bias (C,) and its standard error, over both replicates and points.

    `votes` (panels, q, C, m) are summed decisions and `voters` (panels, C) their number. The
    points, with true probabilities `pi` (q, m), fall into equal and independent `sets`.
    """
    present = voters.any(axis=1)
    votes, voters = votes[present], voters[present]
    # The whole electorate first, then without each panel.
    tally = votes.sum(axis=0) - np.concatenate([np.zeros_like(votes[:1]), votes])
    count = voters.sum(axis=0) - np.concatenate([np.zeros_like(voters[:1]), voters])
    main = decide(tally / np.maximum(count, 1)[:, None, :, None])
    bias = zero_one(main, pi[None]) - bayes_loss(pi)
    by_set = bias.reshape(*bias.shape[:2], sets, -1).mean(axis=-1)
    voted = (voters > 0).astype(int)
    # The jackknife: G − 1 times the standard error of the mean of the G estimates.
    panels = (voted.sum(axis=0) - 1) * Groups(by_set[1:].mean(axis=-1), voted).estimate()[1]
    between_sets = by_set[0].var(axis=-1) / max(sets - 1, 1)
    estimate = np.where(voted.any(axis=0), by_set[0].mean(axis=-1), np.nan)
    return estimate, np.sqrt(panels**2 + between_sets)
