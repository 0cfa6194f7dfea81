"""Backpropagation and Adam for one hidden layer, in single precision.

Rows come in equal chunks that stay in cache: x is (chunks, p, L), y is (chunks, q, L), and `share`
(chunks, L) is 1/n for a real row and 0 for padding. Predictors come in pairs: p is even.

The weights are one flat vector: the first layer (width, p + 1), then the second (q, width + 1),
each with its biases last.

Training amplifies rounding until it shows in the predictions. So every sum runs over rows in one
canonical order, and a fold is trained by the very code that trains the full fit.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import ceil

import numpy as np
from numpy import float32 as single
from numpy.typing import NDArray

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Solver, take_responses, take_rows
from biasvar.methods.compiled import aligned, compiled, decay, nested
from biasvar.scenarios.sample import column_count
from biasvar.seeds import stream

Singles = NDArray[np.float32]

TANH, RELU, SIGMOID = 0, 1, 2
RATE, SLOWING = 0.05, 200.0  # epoch t has a step size of RATE / √(1 + t/SLOWING)
MOMENTUM, MEMORY = 0.9, 0.99
AVERAGING = 30  # Adam jitters about a minimum, so the net kept is a mean of the last 1/30 of a run
ZERO, HALF, ONE = single(0), single(0.5), single(1)
ACTIVATIONS: dict[str, tuple[int, Callable[[Floats], Floats]]] = {
    "tanh": (TANH, np.tanh),
    "relu": (RELU, lambda u: np.maximum(u, 0)),
    "sigmoid": (SIGMOID, lambda u: 0.5 + 0.5 * np.tanh(u / 2)),
}
CHUNK, LANES = 256, 32


@nested
def tanh(u: single) -> single:
    """Lambert's continued fraction, cut off where it reaches 1: right to 7e-6, and vectorises."""
    u = single(6.297) if u > single(6.297) else u
    u = single(-6.297) if u < single(-6.297) else u
    v = u * u
    above = single(34459425) + v * (single(4729725) + v * (single(135135) + v * (single(990) + v)))
    below = single(945945) + v * (single(13860) + v * single(45))
    return u * above / (single(34459425) + v * (single(16216200) + v * below))


@nested
def compare(out: Singles, y: Singles, share: Singles, classes: int) -> None:
    """Turn outputs into errors, the loss's derivatives: for every link, the prediction minus y.

    `out` has two more rows, for scratch.
    """
    q, L = y.shape
    if classes == 2:
        for i in range(L):
            out[0, i] = HALF + HALF * tanh(HALF * out[0, i])
    elif classes:
        top, total = out[q], out[q + 1]
        for i in range(L):
            top[i], total[i] = out[0, i], ZERO
        for k in range(q):
            for i in range(L):
                top[i] = out[k, i] if out[k, i] > top[i] else top[i]
        for k in range(q):
            for i in range(L):
                out[k, i] = decay(np.float64(top[i] - out[k, i])) + 1e-12  # never subnormal
                total[i] += out[k, i]
        for k in range(q):
            for i in range(L):
                out[k, i] /= total[i]
    for k in range(q):
        for i in range(L):
            out[k, i] = (out[k, i] - y[k, i]) * share[i]


@nested
def forward(
    x: Singles, first: Singles, second: Singles, activation: int, hidden: Singles, out: Singles
) -> None:
    """Fill in the hidden units (width, L) and the outputs (q, L) of one chunk."""
    (p, L), width = x.shape, len(hidden)
    for j in range(width):
        bias, v, w = first[j, p], first[j, 0], first[j, 1]
        for i in range(L):
            hidden[j, i] = bias + v * x[0, i] + w * x[1, i]
        for a in range(2, p, 2):
            v, w = first[j, a], first[j, a + 1]
            for i in range(L):
                hidden[j, i] += v * x[a, i] + w * x[a + 1, i]
    units = hidden.reshape(width * L)
    if activation == RELU:
        for i in range(width * L):
            units[i] = units[i] if units[i] > ZERO else ZERO
    else:
        lift, gain = (ZERO, ONE) if activation == TANH else (HALF, HALF)
        for i in range(width * L):
            units[i] = lift + gain * tanh(gain * units[i])
    for k in range(len(out)):
        bias = second[k, width]
        for i in range(L):
            out[k, i] = bias
        for j in range(0, width, 2):
            after = min(j + 1, width - 1)
            v, w = second[k, j], second[k, after] if after > j else ZERO
            for i in range(L):
                out[k, i] += v * hidden[j, i] + w * hidden[after, i]


@nested
def backward(
    x: Singles,
    second: Singles,
    activation: int,
    hidden: Singles,
    errors: Singles,
    to_first: Singles,
    to_second: Singles,
) -> None:
    """Add one chunk's gradient to both layers. The last two rows of `errors` are scratch."""
    (p, L), q, width = x.shape, len(second), len(hidden)
    # The slope of tanh is 1 − h², and of the sigmoid h − h².
    constant, linear = (ONE, ZERO) if activation == TANH else (ZERO, ONE)
    for k in range(q):
        total = ZERO
        for i in range(L):
            total += errors[k, i]
        to_second[k, width] += total
    for j in range(width):
        source, scale = 0, second[0, j]  # the unit's error is scale·errors[source]
        if q > 1:
            source, scale = q, ONE
            for i in range(L):
                errors[q, i] = ZERO
            for k in range(q):
                w, total = second[k, j], ZERO
                for i in range(L):
                    total += errors[k, i] * hidden[j, i]
                    errors[q, i] += w * errors[k, i]
                to_second[k, j] += total
        total = bias = s = t = ZERO
        for i in range(L):
            h, error = hidden[j, i], errors[source, i]
            slope = single(h > ZERO) if activation == RELU else constant + h * (linear - h)
            errors[q + 1, i] = delta = error * slope
            total += error * h
            bias += delta
            s += delta * x[0, i]
            t += delta * x[1, i]
        to_second[0, j] += total if q == 1 else ZERO
        to_first[j, p] += scale * bias
        for a in range(0, p, 2):
            if a:
                s = t = ZERO
                for i in range(L):
                    s += errors[q + 1, i] * x[a, i]
                    t += errors[q + 1, i] * x[a + 1, i]
            to_first[j, a] += scale * s
            to_first[j, a + 1] += scale * t


@compiled
def train(
    x: Singles,
    y: Singles,
    share: Singles,
    activation: int,
    classes: int,
    width: int,
    decays: Singles,
    stops: Ints,
    weights: Singles,
    gradient: Singles,
    snapshots: Singles,
    scratch: Singles,  # (width + q + 2, L)
) -> None:
    """Update `weights` by Adam, keeping a snapshot after each of the ascending epochs in `stops`.

    The objective is the mean loss plus ½Σ decays·weights². Its last `gradient` is left behind.
    """
    (chunks, p, _), q, size = x.shape, y.shape[1], len(weights)
    split = width * (p + 1)
    first, second = weights[:split].reshape(width, p + 1), weights[split:].reshape(q, width + 1)
    to_first, to_second = gradient[:split].reshape(width, -1), gradient[split:].reshape(q, -1)
    hidden, errors = scratch[:width], scratch[width:]
    out, moments = errors[:q], np.empty((3, size), single)
    moments.fill(0)
    faded_mean = faded_square = 1.0
    stop = 0
    for epoch in range(stops[-1]):
        for j in range(size):
            gradient[j] = decays[j] * weights[j] + single(1e-12)  # so nothing turns subnormal
        for c in range(chunks):
            forward(x[c], first, second, activation, hidden, out)
            compare(errors, y[c], share[c], classes)
            backward(x[c], second, activation, hidden, errors, to_first, to_second)
        faded_mean, faded_square = faded_mean * MOMENTUM, faded_square * MEMORY
        faded_mean, faded_square = max(faded_mean, 1e-20), max(faded_square, 1e-20)
        recent = single(min(1.0, AVERAGING / (epoch + 1)))
        rate = single(RATE * np.sqrt((1 - faded_square) / (1 + epoch / SLOWING)) / (1 - faded_mean))
        for j in range(size):
            moments[0, j] += single(1 - MOMENTUM) * (gradient[j] - moments[0, j])
            moments[1, j] += single(1 - MEMORY) * (gradient[j] * gradient[j] - moments[1, j])
            weights[j] -= rate * moments[0, j] / (np.sqrt(moments[1, j]) + single(1e-6))
            moments[2, j] += recent * (weights[j] - moments[2, j])
        if epoch + 1 == stops[stop]:
            for j in range(size):
                snapshots[stop, j] = moments[2, j]
            stop += 1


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
        for c, (width, epochs, penalty) in enumerate(path):
            self.runs[width, penalty][c] = epochs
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
        for (width, penalty), epochs in self.runs.items():
            stops, which = np.unique(list(epochs.values()), return_inverse=True)
            weights = self.starts[width].copy()
            gradient = np.empty_like(weights[0])
            snapshots = np.empty((R, len(stops), len(gradient)), np.float32)
            decays = (min(penalty / t, 1e12) * decayed(width, z.shape[1], q)).astype("f4")
            settings = self.code, self.classes, width, decays, stops
            scratch = aligned(width + q + 2, share.shape[1], dtype=single)
            for r in range(R):
                results = weights[r], gradient, snapshots[r]
                train(inputs[r], targets[r], share, *settings, *results, scratch)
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
    chunks = ceil(t / CHUNK)
    padded = np.zeros((R, k, chunks * LANES * ceil(t / (chunks * LANES))), np.float32)
    padded[..., :t] = columns
    laid_out = aligned(R, chunks, k, padded.shape[-1] // chunks, dtype=single)
    laid_out[:] = padded.reshape(R, k, chunks, -1).swapaxes(1, 2)
    return laid_out


def chances(outputs: Floats) -> Floats:
    """The sigmoid of one output, or the softmax of several."""
    if outputs.shape[1] == 1:
        return 0.5 + 0.5 * np.tanh(outputs / 2)
    odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
