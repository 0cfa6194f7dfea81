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
from biasvar.metrics.monte_carlo import Groups, few_groups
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
    panel = np.arange(len(votes))
    halves = [panel % 2 == 0, panel % 2 == 1, 2 * panel < len(panel), 2 * panel >= len(panel)]
    electorates = np.vstack([panel >= 0, halves, panel != panel[:, None]]).astype(float)
    tally, count = np.tensordot(electorates, votes, 1), electorates @ voters
    main = decide(tally / np.maximum(count, 1)[:, None, :, None])
    bias = zero_one(main, pi[None]) - bayes_loss(pi)
    by_set = bias.reshape(*bias.shape[:2], sets, -1).mean(axis=-1)
    means, voted = by_set.mean(axis=-1), (voters > 0).astype(int)
    whole, of_halves, without_each = means[0], means[1:5], means[5:]
    # The jackknife: G − 1 times the standard error of the mean of the G estimates.
    jackknife = (voted.sum(axis=0) - 1) * Groups(without_each, voted).estimate()[1]
    between_sets = by_set[0].var(axis=-1) / max(sets - 1, 1) * few_groups(max(sets - 1, 1)) ** 2
    # A vote errs by chance too, about twice as much with half the voters. So this is its error.
    by_chance = of_halves.mean(axis=0) - whole
    estimate = np.where(voted.any(axis=0), whole, np.nan)
    return estimate, np.sqrt(jackknife**2 + between_sets + by_chance**2)
