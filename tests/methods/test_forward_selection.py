import numpy as np
from sklearn.linear_model import LinearRegression
from studies import metric, simulate

from biasvar.methods.forward_selection import ForwardSelection


def literal_path(x, y, at, steps):
    def fit(columns):
        return LinearRegression().fit(x[:, columns], y)

    chosen, path = [], [np.full(len(at), y.mean())]
    for _ in range(steps):
        tried = [[*chosen, j] for j in range(x.shape[1]) if j not in chosen]
        chosen = max(tried, key=lambda columns: fit(columns).score(x[:, columns], y))
        path.append(fit(chosen).predict(at[:, chosen]))
    return path


def test_it_equals_literal_greedy_refitting():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 26, 9)) @ rng.normal(size=(9, 9)) * np.logspace(-1, 1, 9) + 50
    y, (x, at) = rng.normal(size=(2, 1, 20)) + x[:, None, :20, 3], np.split(x, [20], axis=1)
    fit = ForwardSelection(parameter="size", values=tuple(range(8))).solver(x, []).fit(y, at)
    for r in range(2):
        np.testing.assert_allclose(
            fit.predicted[r, 0], literal_path(x[r], y[r, 0], at[r], 7), atol=1e-8
        )


def test_repeated_and_constant_columns_add_nothing():
    column, y = np.random.default_rng(1).normal(size=(2, 15))
    x = np.column_stack([np.full(15, 0.1), column + 1e9, column + 1e9])[None]
    fit = ForwardSelection(parameter="size", values=(1, 3)).solver(x, []).fit(y[None, None], x)
    line = np.polyval(np.polyfit(column, y, 1), column)
    np.testing.assert_allclose(fit.predicted[0, 0], [line, line], atol=1e-6)


def test_on_pure_noise_cross_validation_is_no_better_than_chance():
    scenario = {"truth": "0", "x": "normal", "p": 500, "n": 50, "test": 50}
    model = {"method": "forward_selection", "vary": {"size": [1, 5, 10]}}
    results = simulate(scenario, model, 60, {"kfold": 5})
    assert metric(results, "train_mse")[-1] < 0.2
    assert (metric(results, "kfold5_mse") > 1).all()
