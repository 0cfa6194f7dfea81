"""The fit stage: some models, one scenario, a range of replicates."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from biasvar.scenarios import Sample, Simulation
from biasvar.scenarios.sample import blocks
from biasvar.stages.fit.block import lay_out
from biasvar.stages.fit.observed import DatasetScorer
from biasvar.stages.fit.scorer import Scorer
from biasvar.stages.fit.scores import Ledger, Scores
from biasvar.stages.fit.simulated import SimulationScorer
from biasvar.study.resolved import Case, Model, Study

__all__ = ["Scores", "fit", "reproducible_arithmetic", "scorer"]


def fit(
    study: Study,
    case: Case,
    models: Sequence[Model],
    replicates: range,
    draw: Callable[[range], Sample] | None = None,
    progress: Callable[[int], None] | None = None,
) -> list[Scores]:
    """Score each model on the same training sets, folds and test points.

    `replicates` starts on a block boundary. `draw` gives a block's sample, if it is not to be
    generated here. `progress` is told how many replicates each block has finished.
    """
    scorers = [(scorer(study, case, model), Ledger()) for model in models]
    # Once it has freed a block this large, glibc's allocator keeps smaller ones for reuse. Until
    # then, every array of a few megabytes costs its page faults anew: a fifth of a quick method.
    np.empty(32_000_000, np.uint8)
    with reproducible_arithmetic():
        for part in blocks(replicates):
            block = lay_out(case.scenario, (draw or case.scenario.sample)(part), study.schemes)
            for score, ledger in scorers:
                ledger.add(block, score(block))
            if progress:
                progress(len(part))
    return [ledger.scores() for _, ledger in scorers]


def scorer(study: Study, case: Case, model: Model) -> Scorer:
    kind = SimulationScorer if isinstance(case.scenario, Simulation) else DatasetScorer
    return kind(case, model, study.losses)


@contextmanager
def reproducible_arithmetic() -> Iterator[None]:
    """One thread, since threads reorder sums; and no warnings, since NaN is a recorded failure."""
    import scipy.linalg  # noqa: F401  it has a BLAS of its own, which must be loaded to be limited

    with threadpool_limits(1), np.errstate(all="ignore"):
        yield
