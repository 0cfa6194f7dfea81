import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_softmax
from sklearn.neural_network import MLPRegressor

from biasvar.methods import Shape
from biasvar.methods.iterative.neural_net_solver import ACTIVATIONS, chunked, decayed, train
from biasvar.methods.neural_net import NeuralNet


def predict(x, y, at, seeds=None, **settings):
    solver = NeuralNet(**settings).solver(x, seeds or range(len(x)))
    return solver.fit(y.reshape(len(x), -1, x.shape[1]), at).predicted


def wave(x):
    return np.sin(2 * np.pi * x[..., 0]) + x[..., -1] ** 2


def draw(R, n, p, noise=0.3):
    rng = np.random.default_rng(4)
    x = rng.uniform(size=(R, n, p))
    return x, wave(x) + noise * rng.normal(size=(R, n)), rng.uniform(size=(R, 300, p))


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
@pytest.mark.parametrize(("classes", "n", "p"), [(0, 21, 2), (0, 300, 6), (2, 40, 4), (3, 300, 4)])
def test_gradients_match_finite_differences(activation, classes, n, p):
    rng, width, q, decay = np.random.default_rng(0), 5, classes if classes > 2 else 1, 0.05
    x, split = rng.normal(size=(p, n)), width * (p + 1)
    y = (
        np.eye(classes)[rng.integers(classes, size=n)].T[-q:]
        if classes
        else rng.normal(size=(1, n))
    )
    weights = rng.normal(size=split + q * (width + 1)).astype(np.float32)
    activate = {"tanh": np.tanh, "relu": lambda u: u * (u > 0), "sigmoid": expit}[activation]

    def objective(weights):
        first, second = weights[:split].reshape(width, -1), weights[split:].reshape(q, -1)
        out = second[:, :-1] @ activate(first[:, :-1] @ x + first[:, -1:]) + second[:, -1:]
        losses = {
            0: (out - y) ** 2 / 2,
            2: np.logaddexp(0, out) - y * out,
            3: -y * log_softmax(out, axis=0),
        }
        penalty = (first[:, :-1] ** 2).sum() + (second[:, :-1] ** 2).sum()
        return losses[classes].sum() / n + decay / 2 * penalty

    steps = 1e-6 * np.eye(len(weights))
    expected = [(objective(weights + h) - objective(weights - h)) / 2e-6 for h in steps]
    data = chunked(x[None])[0], chunked(y[None])[0], chunked(np.full((1, 1, n), 1 / n))[0, :, 0]
    decays = (decay * decayed(width, p, q)).astype(np.float32)
    settings = ACTIVATIONS[activation][0], classes, width, decays, np.array([1])
    gradient, snapshots = np.empty_like(weights), np.empty_like(weights)[None]
    scratch = np.empty((width + q + 2, data[0].shape[-1]), np.float32)
    train(*data, *settings, weights, gradient, snapshots, scratch)
    assert_allclose(gradient, expected, atol=1e-4)  # training is in single precision


@pytest.mark.parametrize("periods", [1, 2])
def test_the_defaults_learn_a_sine(periods):
    x, _, at = draw(5, 100, 1)
    predicted = predict(x, np.sin(2 * np.pi * periods * x), at).ravel()
    assert ((predicted - np.sin(2 * np.pi * periods * at).ravel()) ** 2).mean() < 0.015


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize("width", [2, 8, 32])
def test_no_worse_than_scikit_learn_at_the_same_width_and_epochs(width, activation):
    x, y, at = draw(3, 100, 2)
    ours = predict(x, y, at, width=width, activation=activation)[:, 0, 0]
    settings = {"hidden_layer_sizes": width, "activation": activation, "n_iter_no_change": 500}
    z, points = (x - 0.5) * 12**0.5, (at - 0.5) * 12**0.5
    theirs = [
        MLPRegressor(**settings, max_iter=500, random_state=r).fit(z[r], y[r]).predict(points[r])
        for r in range(3)
    ]
    assert ((ours - wave(at)) ** 2).mean() <= ((theirs - wave(at)) ** 2).mean()


@pytest.mark.parametrize("K", [2, 4])
def test_it_learns_classes_that_no_line_divides(K):
    x, _, at = draw(1, 400, 2)

    def quadrant(points):
        right, top = (points[0] > 0.5).T
        return 2 * right + top if K == 4 else 1 * (right ^ top)

    chances = predict(x, np.eye(K)[quadrant(x)].T[(K == 2) :], at, classes=K)[0, :, 0]
    chances = np.vstack([1 - chances, chances]) if K == 2 else chances
    assert_allclose(chances.sum(axis=0), 1)
    assert (chances.argmax(axis=0) == quadrant(at)).mean() > 0.9


def test_a_setting_gives_the_same_net_whether_fixed_or_varied():
    x, y, at = draw(2, 30, 3)
    settings = {"width": 3, "epochs": 40, "weight_decay": 1}
    expected = predict(x, y, at, **settings)
    for name, value in settings.items():
        path = predict(x, y, at, parameter=name, values=(2 * value, value), **settings)
        assert_array_equal(path[:, :, 1:], expected)
        assert not np.allclose(path[:, :, :1], expected)
    assert not np.allclose(predict(x, y, at, seeds=[7, 8], **settings), expected)


def test_tied_rows_in_any_order_give_the_same_bits():
    x, y, at = draw(2, 300, 2)
    x, order = x.round(1), np.random.default_rng(0).permutation(300)
    assert_array_equal(predict(x[:, order], y[:, order], at), predict(x, y, at))


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e6, 0), (1, 1e9)])
def test_units_and_origin_do_not_matter(scale, shift):
    x, y, at = draw(2, 60, 2)
    moved = predict(x * scale + shift, y * scale + shift, at * scale + shift)
    assert_allclose((moved - shift) / scale, predict(x, y, at), atol=1e-2 if shift else 1e-8)


def test_constant_data_and_overwhelming_decay_give_the_mean():
    x, y, at = draw(1, 3, 5)
    assert_allclose(predict(x, 0 * y + 0.1, at), 0.1)
    assert_allclose(predict(0 * x + 0.1, y, at), y.mean(), atol=0.01)
    assert_allclose(predict(x, y, at, weight_decay=1e300), y.mean(), atol=0.01)
    assert predict(x, y, at[:, :0]).shape == (1, 1, 1, 0)


def test_limits():
    shape = Shape(n=50, p=3, rows=45, distinct=50)
    assert NeuralNet(width=5, classes=3).size(None, shape) == 5 * 4 + 3 * 6
    assert "width" in NeuralNet(parameter="width").unsupported(10**6, shape)
    assert "epochs" in NeuralNet(parameter="epochs").unsupported(10**7, shape)
