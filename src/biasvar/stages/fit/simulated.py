"""Scoring fits against a known truth."""

from functools import cached_property

import numpy as np

from biasvar.arrays import Floats
from biasvar.metrics import decomposition, inference, votes
from biasvar.metrics.losses import expected_absolute, mean_square, zero_one
from biasvar.metrics.monte_carlo import Groups
from biasvar.scenarios import Simulation
from biasvar.scenarios.points import display_points, surface_points
from biasvar.scenarios.responses import Additive, Truth
from biasvar.stages.fit.batches import Batch, share
from biasvar.stages.fit.block import SimulatedBlock
from biasvar.stages.fit.scorer import Measured, Scorer, join
from biasvar.stages.fit.scores import BlockScores, named

SHOWN = 20  # replicates whose fits are kept for figures


class SimulationScorer(Scorer[SimulatedBlock]):
    scenario: Simulation

    def __call__(self, block: SimulatedBlock) -> BlockScores:
        measured = join(
            [(len(batch), self._measure(block, batch)) for batch in self.batches(block)]
        )
        result = BlockScores(measured.reasons, measured.scores)
        self._test(block, measured, result)
        self._display(block, measured, result)
        if self.method.classes:
            self._classify(block, measured, result)
        if "behaviour" in measured.paths:
            groups = Groups.of(measured.paths["behaviour"], len(block))
            result.stacked["block/behaviour/means"] = groups.means
            result.stacked["block/behaviour/counts"] = groups.counts
        if block.sample.replicates.start == 0:
            result.stacked |= self.portrait(block, {"surface": surface_points(self.scenario)})
            if "behaviour" in measured.paths:
                result.stacked["first/terms"] = self.terms
                result.stacked["first/target"] = np.array(self._target)
        return result

    def _measure(self, block: SimulatedBlock, batch: Batch) -> Measured:
        """Fit one batch. A linear smoother also smooths the truth, as further response columns."""
        q, points = batch.y.shape[1], block.points.joined
        if self.method.linear:
            whole = block.train_truth
            truth = Truth(*(share(a, batch.replicates) for a in (whole.mean, whole.variance)))
            y = np.concatenate([batch.y, np.broadcast_to(truth.mean, batch.y.shape)], axis=1)
            runs = block.points.slices
            batch.solver.averaged = [runs[name] for name in runs if name != "display"]
            fit = batch.fit(y, points, truth.variance)
        else:
            fit = batch.fit(batch.y, points)
        measured = self.start(batch, fit)
        measured.paths |= {"realised": fit.predicted[:, :q], "expected": fit.predicted[:, -q:]}
        if self.method.linear:
            assert fit.predicted_variance is not None
            measured.paths["variance"] = fit.predicted_variance
            training = decomposition.expected_training_mse(fit.fitted[:, q:], fit, truth)
            if "squared" in self.losses:
                measured.scores["expected/train_mse"] = np.where(measured.valid, training, np.nan)
        if self.method.classes:
            measured.paths["decision"] = batch.decide(fit.predicted[:, :q], points)
        if fit.coefficients is not None:
            behaviour = inference.behaviour(fit.coefficients, self._target[0], q)
            valid = measured.valid[:, None, None, :, None]
            measured.paths["behaviour"] = np.where(valid, behaviour, np.nan)
        self.train(batch, fit, measured)
        for scheme in block.splits:
            self.validate(batch, scheme, measured)
        return measured

    @cached_property
    def _target(self) -> tuple[Floats, Floats]:
        return inference.population_coefficients(self.method, self.scenario)

    def _test(self, block: SimulatedBlock, measured: Measured, result: BlockScores) -> None:
        """Test errors of each replicate, and the block's decomposition."""
        truth, f = block.test_truth, block.test_truth.mean[:, None]
        path = block.points.part("test", measured.paths["realised"])
        error = path - block.fresh_y[:, :, None]
        scores = {"realised/test_mse_observed": mean_square(error)}
        np.subtract(path, f, out=error)
        scores["realised/excess_mse"] = mean_square(error)
        if "absolute" in self.losses:
            assert isinstance(self.scenario.response, Additive)
            noise = self.scenario.response.noise
            scores["realised/test_mae"] = expected_absolute(error, truth, noise)
        v: Floats | float = 0.0
        if self.method.linear:
            np.subtract(block.points.part("test", measured.paths["expected"]), f, out=error)
            v = block.points.part("test", measured.paths["variance"]).mean(axis=-1)
            scores["expected/excess_mse"] = mean_square(error) + v
        floor = truth.variance.mean()
        for kind in ("realised", "expected")[: 1 + self.method.linear]:
            scores[f"{kind}/test_mse"] = scores[f"{kind}/excess_mse"] + floor
        result.stacked |= {name: np.where(measured.valid, a, np.nan) for name, a in scores.items()}
        bias2, variance = decomposition.block_decomposition(error, v, measured.valid)
        result.stacked["block/bias2"], result.stacked["block/variance"] = (
            bias2[None],
            variance[None],
        )
        result.stacked["block/noise"] = np.full((1, len(bias2)), floor)

    def _display(self, block: SimulatedBlock, measured: Measured, result: BlockScores) -> None:
        paths = {name: block.points.part("display", a) for name, a in measured.paths.items()}
        d = paths["expected"] - self._display_truth[:, None]
        sums = decomposition.pointwise_sums(d, paths.get("variance"), measured.valid)
        result.sums |= named("pointwise", sums)
        if block.sample.replicates.start < SHOWN:
            result.stacked["first/fits"] = paths["realised"].copy()

    @cached_property
    def _display_truth(self) -> Floats:
        f = self.scenario.response.mean(display_points(self.scenario)[0])
        return np.where(np.isfinite(f), f, 0)

    def _classify(self, block: SimulatedBlock, measured: Measured, result: BlockScores) -> None:
        """0-1 test error from the true probabilities, and this block's votes."""
        if "zero_one" not in self.losses:
            return
        pi, valid = block.test_truth.mean, measured.valid
        decision = block.points.part("test", measured.paths["decision"])
        error = zero_one(decision, pi[None]).mean(axis=-1)
        result.stacked["realised/test_error"] = np.where(valid, error, np.nan)
        result.stacked["block/bayes_error"] = np.full_like(error[:1], votes.bayes_loss(pi).mean())
        if "votes" in block.points.sets:
            decision = block.points.part("votes", measured.paths["decision"])
        panel = np.arange(votes.PANELS) == block.number % votes.PANELS
        tally = decomposition.without_failures(decision, valid).sum(axis=0)
        result.sums["votes"] = np.multiply.outer(panel, tally)
        result.sums["voters"] = np.outer(panel, valid.sum(axis=0)).astype(float)
