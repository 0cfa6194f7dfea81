"""Backpropagation and Adam for one hidden layer, in single precision.

Rows come in equal chunks that stay in cache: x is (chunks, p, L), y is (chunks, q, L), and `share`
(chunks, L) is 1/n for a real row and 0 for padding. Predictors come in pairs: p is even.

The weights are one flat vector: the first layer (width, p + 1), then the second (q, width + 1),
each with its biases last.
"""

import numpy as np
from numpy import float32 as single
from numpy.typing import NDArray

from biasvar.arrays import Ints
from biasvar.methods.compiled import compiled, decay, nested

Singles = NDArray[np.float32]

TANH, RELU, SIGMOID = 0, 1, 2
RATE, SLOWING = 0.05, 200.0  # epoch t has a step size of RATE / √(1 + t/SLOWING)
MOMENTUM, MEMORY = 0.9, 0.99
AVERAGING = 30  # Adam jitters about a minimum, so the net kept is a mean of the last 1/30 of a run
ZERO, HALF, ONE = single(0), single(0.5), single(1)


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
) -> None:
    """Update `weights` by Adam, keeping a snapshot after each of the ascending epochs in `stops`.

    The objective is the mean loss plus ½Σ decays·weights². Its last `gradient` is left behind.
    """
    (chunks, p, L), q, size = x.shape, y.shape[1], len(weights)
    split = width * (p + 1)
    first, second = weights[:split].reshape(width, p + 1), weights[split:].reshape(q, width + 1)
    to_first, to_second = gradient[:split].reshape(width, -1), gradient[split:].reshape(q, -1)
    hidden, errors = np.empty((width, L), single), np.empty((q + 2, L), single)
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
