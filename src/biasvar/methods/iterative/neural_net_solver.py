"""Training a batch of nets so that the same rows, in any order, give the same bits.

Training amplifies rounding until it shows in the predictions. So every sum runs over rows in one
canonical order, and a fold is trained by the very code that trains the full fit.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Solver, take_responses, take_rows
from biasvar.methods.iterative import neural_net_kernels as kernels
from biasvar.methods.iterative.neural_net_kernels import Singles
from biasvar.scenarios.sample import column_count
from biasvar.seeds import stream

ACTIVATIONS: dict[str, tuple[int, Callable[[Floats], Floats]]] = {
    "tanh": (kernels.TANH, np.tanh),
    "relu": (kernels.RELU, lambda u: np.maximum(u, 0)),
    "sigmoid": (kernels.SIGMOID, lambda u: 0.5 + 0.5 * np.tanh(u / 2)),
}
CHUNK, LANES = 256, 32


class NetSolver(Solver):
    def __init__(
        self,
        x: Floats,
        seeds: Sequence[int],
        path: Sequence[tuple[int, int, float]],
        activation: str,
        classes: int,
    ) -> None:
        """`path` has the width, epochs and weight decay of each complexity."""
        super().__init__(x)
        self.seeds, self.C, self.classes = seeds, len(path), classes
        self.code, self.activate = ACTIVATIONS[activation]
        ordered = np.ascontiguousarray(np.sort(x, axis=1))
        self.centre = ordered.mean(axis=1, keepdims=True)
        varies = np.ptp(x, axis=1, keepdims=True) > 1e-15 * np.abs(self.centre)
        self.spread = np.where(varies, ordered.std(axis=1, keepdims=True), np.inf)
        self.z = self.inputs(x).astype(np.float32).astype(float)  # sorted as it is trained on
        # One training run serves all the epochs of a width and decay, and their path positions.
        self.runs: dict[tuple[int, float], dict[int, int]] = defaultdict(dict)
        for c, (width, epochs, decay) in enumerate(path):
            self.runs[width, decay][c] = epochs
        q = column_count(classes)
        self.starts = {
            width: np.array([initial(seed, width, x.shape[2], q) for seed in seeds])
            for width, _ in self.runs
        }

    def inputs(self, points: Floats) -> Floats:
        """Scaled points, with a column of zeros if that makes an even number."""
        z = (points - self.centre) / self.spread
        return np.concatenate([z, np.zeros((*z.shape[:2], z.shape[2] % 2))], axis=2)

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        R, t = rows.shape
        table = np.concatenate([take_responses(y, rows), take_rows(self.z, rows).mT], axis=1)
        table = np.take_along_axis(table, np.lexsort(table.transpose(1, 0, 2))[:, None], axis=2)
        y, z = np.split(np.ascontiguousarray(table), [y.shape[1]], axis=1)
        if not self.classes:
            centre, unit = y.mean(axis=2, keepdims=True), y.std(axis=2, keepdims=True)
            y = (y - centre) / np.where(unit > 0, unit, 1.0)
        inputs, targets, q = chunked(z), chunked(y), y.shape[1]
        share = chunked(np.full((1, 1, t), 1 / t))[0, :, 0]
        points, outputs = self.inputs(at), np.empty((R, q, self.C, at.shape[1]))
        for (width, decay), epochs in self.runs.items():
            stops, which = np.unique(list(epochs.values()), return_inverse=True)
            weights = self.starts[width].copy()
            gradient = np.empty_like(weights[0])
            snapshots = np.empty((R, len(stops), len(gradient)), np.float32)
            decays = (min(decay / t, 1e12) * decayed(width, z.shape[1], q)).astype("f4")
            settings = self.code, self.classes, width, decays, stops
            for r in range(R):
                kernels.train(
                    inputs[r], targets[r], share, *settings, weights[r], gradient, snapshots[r]
                )
            for c, stop in zip(epochs, which, strict=True):
                outputs[:, :, c] = self.outputs(snapshots[:, stop].astype(float), width, points)
        return chances(outputs) if self.classes else centre[..., None] + unit[..., None] * outputs

    def outputs(self, weights: Floats, width: int, points: Floats) -> Floats:
        """The second layer's sums (R, q, m), in double precision."""
        R, _, p = points.shape
        first = weights[:, : width * (p + 1)].reshape(R, width, p + 1)
        second = weights[:, width * (p + 1) :].reshape(R, -1, width + 1)
        hidden = self.activate(first[..., :-1] @ points.mT + first[..., -1:])
        return second[..., :-1] @ hidden + second[..., -1:]


def initial(seed: int, width: int, p: int, q: int) -> Singles:
    """Units that bend at different places among the data, and start with little say."""
    rng = stream(int(seed), "neural_net", int(width))
    first = np.zeros((width, p + p % 2 + 1))
    first[:, :p] = rng.normal(size=(width, p)) * 1.5 / np.sqrt(p)
    first[:, -1] = np.linalg.norm(first, axis=1) * rng.uniform(-1.5, 1.5, size=width)
    second = np.zeros((q, width + 1))
    second[:, :-1] = rng.normal(size=(q, width)) * 0.1 / np.sqrt(width)
    return np.concatenate([first, second], axis=None, dtype=np.float32)


def decayed(width: int, p: int, q: int) -> Floats:
    """1 for each weight and 0 for each bias."""
    first, second = np.ones((width, p + 1)), np.ones((q, width + 1))
    first[:, -1] = second[:, -1] = 0
    return np.concatenate([first, second], axis=None)


def chunked(columns: Floats) -> Singles:
    """(R, k, t) as (R, chunks, k, L), padded with zeros to a whole number of vector lanes."""
    R, k, t = columns.shape
    chunks = -(-t // CHUNK)
    padded = np.zeros((R, k, chunks * LANES * -(-t // (chunks * LANES))), np.float32)
    padded[..., :t] = columns
    return np.ascontiguousarray(padded.reshape(R, k, chunks, -1).swapaxes(1, 2))


def chances(outputs: Floats) -> Floats:
    """The sigmoid of one output, or the softmax of several."""
    if outputs.shape[1] == 1:
        return 0.5 + 0.5 * np.tanh(outputs / 2)
    odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
