"""Scoring fits against a known truth."""

from functools import cached_property

import numpy as np

from biasvar.arrays import Floats
from biasvar.metrics import decomposition, inference, votes
from biasvar.metrics.losses import expected_absolute, mean_square, zero_one
from biasvar.metrics.monte_carlo import Groups
from biasvar.metrics.pointwise import pointwise_sums
from biasvar.scenarios import Simulation
from biasvar.scenarios.points import display_points, surface_points
from biasvar.scenarios.responses import Additive, Truth
from biasvar.stages.fit.batches import Batch, share, usable
from biasvar.stages.fit.block import Points, SimulatedBlock
from biasvar.stages.fit.scorer import Scorer
from biasvar.stages.fit.scores import Measured, join, named

SHOWN = 20  # replicates whose fits are kept for figures
SINGLY = 40  # replicates whose coefficients are not grouped by block, lest groups be too few


class SimulationScorer(Scorer[SimulatedBlock]):
    scenario: Simulation

    def __call__(self, block: SimulatedBlock) -> Measured:
        measured = join(
            [(len(batch), self._measure(block, batch)) for batch in self.batches(block)]
        )
        self._test(block, measured)
        self._display(block, measured)
        if "zero_one" in self.losses:
            self._classify(block, measured)
        if "behaviour" in measured.paths:
            self._infer(block, measured)
        if block.first and len(surface := surface_points(self.scenario)):
            batch = self.batches.batch(block, slice(0, 1))
            measured.scores |= self.portrait(batch, Points({}, {"surface": surface}))[0]
        return measured

    def _measure(self, block: SimulatedBlock, batch: Batch) -> Measured:
        """Fit one batch. A linear smoother also smooths the truth, as further response columns."""
        q, points = batch.y.shape[1], block.points
        if self.method.linear:
            whole = block.train_truth
            truth = Truth(*(share(a, batch.replicates) for a in (whole.mean, whole.variance)))
            y = np.concatenate([batch.y, np.broadcast_to(truth.mean, batch.y.shape)], axis=1)
            runs = points.slices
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
        if "zero_one" in self.losses:
            path, at = fit.predicted[:, :q, :, : points.needed], points.joined[: points.needed]
            measured.paths["decision"] = batch.decide(path, at)
        if fit.coefficients is not None and self.scenario.p <= inference.MOST_PREDICTORS:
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

    def _infer(self, block: SimulatedBlock, measured: Measured) -> None:
        singly = block.sample.replicates.start < SINGLY and self.scenario.group(tested=False) == 1
        groups = Groups.of(measured.paths["behaviour"], 1 if singly else len(block))
        measured.scores |= {"behaviour/means": groups.means, "behaviour/counts": groups.counts}
        if block.first:
            measured.scores["first/target"] = np.array(self._target)

    def _test(self, block: SimulatedBlock, measured: Measured) -> None:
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
        for kind in ("realised", "expected") if self.method.linear else ("realised",):
            scores[f"{kind}/test_mse"] = scores[f"{kind}/excess_mse"] + floor
        scores["expected/noise"] = floor
        measured.scores |= {name: np.where(measured.valid, a, np.nan) for name, a in scores.items()}
        bias2, variance = decomposition.block_decomposition(error, v, measured.valid)
        measured.scores |= {"block/bias2": bias2[None], "block/variance": variance[None]}

    def _display(self, block: SimulatedBlock, measured: Measured) -> None:
        def shown(name: str) -> Floats:
            return block.points.part("display", measured.paths[name])

        d = shown("expected") - self._display_truth[:, None]
        v = shown("variance") if self.method.linear else None
        sums = pointwise_sums(d, v, measured.valid & usable(d), self.scenario.conditional)
        measured.sums |= named("pointwise", sums)
        if block.sample.replicates.start < SHOWN:
            valid = measured.valid[:, None, :, None]
            measured.scores["first/fits"] = np.where(valid, shown("realised"), np.nan)

    @cached_property
    def _display_truth(self) -> Floats:
        f = self.scenario.response.mean(display_points(self.scenario)[0])
        return np.where(np.isfinite(f), f, 0)

    def _classify(self, block: SimulatedBlock, measured: Measured) -> None:
        """0-1 test error from the true probabilities, and this block's votes."""
        pi, valid = block.test_truth.mean, measured.valid
        decision = block.points.part("test", measured.paths["decision"])
        error = zero_one(decision, pi[None]).mean(axis=-1)
        bayes = votes.bayes_loss(pi).mean()
        measured.scores["realised/test_error"] = np.where(valid, error, np.nan)
        measured.scores["expected/bayes_error"] = np.where(valid, bayes, np.nan)
        if self.scenario.conditional:
            return
        if "votes" in block.points.sets:
            decision = block.points.part("votes", measured.paths["decision"])
        panel = np.arange(votes.PANELS) == block.number % votes.PANELS
        tally = decomposition.without_failures(decision, valid).sum(axis=0)
        measured.sums["votes"] = np.multiply.outer(panel, tally)
        measured.sums["voters"] = np.outer(panel, valid.sum(axis=0)).astype(float)
