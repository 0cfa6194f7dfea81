"""The fit on all rows of the user's own table: its error on a test file, and its predictions."""

import numpy as np

from biasvar.fitting.batch import Batch, Batcher
from biasvar.fitting.block import Block, Points
from biasvar.fitting.prediction import during, first_reasons
from biasvar.scenarios import OwnData
from biasvar.scenarios.points import surface_points
from biasvar.stages.fit.parts import OnAllRows, first_successes
from biasvar.stages.scores import Scores, join


class OwnDataFit(OnAllRows):
    scenario: OwnData

    def measure(self, block: Block, batch: Batch) -> Scores:
        scores, whole = super().measure(block, batch), batch.whole
        if block.test:
            y = block.test.target(batch.classes)[None]
            for loss in self.losses:
                self.record(scores, loss.metric("test"), loss.rows(whole.predicted, y))
        if scores.coefficients and (found := whole.fit.coefficients):
            scores.coefficients |= {"estimate": found.estimate, "se": found.se}
        return scores

    def finish(self, block: Block, batches: Batcher, scores: Scores) -> None:
        """Predict every set of rows, in each replicate that is some complexity's first success."""
        if not block.first:
            return
        sets = {name: rows.x for name, rows in self.scenario.sets.items()}
        points = Points(sets, {"surface": surface_points(self.scenario)})
        reasons, portraits = np.full(scores.reasons.shape, None), []
        for r in first_successes(~scores.reasons.astype(bool)):
            batch = batches.batch(block.training[r : r + 1], points)
            portraits.append(Scores(batch.whole.predicted.reasons))
            self.portray(batch, portraits[-1])
            reasons[r] = during("predictions", portraits[-1].reasons)
        scores.reasons = first_reasons(scores.reasons, reasons)
        scores.paths, scores.decisions = join(portraits).paths, join(portraits).decisions
