"""Every table against a plain loop over the `samples` table."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from studies import metric

import biasvar
from biasvar.metrics.monte_carlo import MOST_FOR_SKEW, SKEW_IGNORED

N, R = 18, 20
AT = np.array([[0.11, 2.3], [0.52, 7.1], [0.93, 4.9]])
CV = {"kfold": 4, "loo": True}
SCENARIO = {
    "truth": "sin(4*a) + 0.1*b",
    "x": {"uniform": {"a": [0, 1], "b": [0, 10]}},
    "n": N,
    "noise_sd": "0.2 + a",
    "test": {"at": AT.tolist()},
    "standardize": True,
}
MODELS = {
    "ridge": {"method": "ridge", "vary": {"penalty": [30, 0.1, 3]}},
    "median": {"method": "knn", "vary": {"k": [7, 3, 1]}, "params": {"average": "median"}},
}
RIGID_FIRST = {"ridge": [30, 3, 0.1], "median": [7, 3, 1]}
LOSSES = {"mse": np.square, "mae": np.abs}


def truth(x):
    return np.sin(4 * x[:, 0]) + 0.1 * x[:, 1], 0.2 + x[:, 0]


def ridge(penalty, x, y, at):
    centred = x - x.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + penalty * np.eye(2), centred.T @ y)
    return y.mean(axis=0) + (at - x.mean(axis=0)) @ slopes


def median(k, x, y, at):
    return np.median(y[np.argsort(((at[:, None] - x) ** 2).sum(axis=2))[:, :k]], axis=1)


def scaled(fit):
    """With the predictors scaled on the rows that it is fitted to."""
    return lambda value, x, y, at: fit(value, x / x.std(axis=0), y, at / x.std(axis=0))


FITS = {"ridge": scaled(ridge), "median": scaled(median)}


def widened_sem(values):
    """The standard error of a mean, widened for the skewness of few values."""
    values = np.asarray(values, float)
    centred = values - values.mean(axis=0)
    skewed = (centred**3).sum(axis=0) ** 2 / np.maximum((centred**2).sum(axis=0) ** 3, 1e-300)
    few = max(stats.t.ppf(0.975, len(values) - 1) / stats.t.ppf(0.975, 19), 1)
    return (
        stats.sem(values) * few * (1 + np.clip(2 * (skewed**0.5 - SKEW_IGNORED), 0, MOST_FOR_SKEW))
    )


def held_out(fit, value, x, y, folds):
    predicted = np.empty(y.shape)
    for fold in set(folds):
        held = folds == fold
        predicted[held] = fit(value, x[~held], y[~held], x[held])
    return predicted


def training_sets(results):
    for r, rows in results.samples.groupby("replicate"):
        yield r, rows[["x1", "x2"]].to_numpy(), rows.y.to_numpy(), rows.fold.to_numpy()


def same(actual, expected):
    np.testing.assert_allclose(np.asarray(actual, float), expected, rtol=1e-7, atol=1e-10)


@pytest.fixture(scope="module", params=["random", "fixed"])
def simulated(request):
    """The results, and the loop's rows: one for each model, complexity and replicate."""
    scenario = SCENARIO | {"design": request.param}
    study = {"scenario": scenario, "models": MODELS, "cv": CV | {"gcv": True}, "replicates": R}
    results = biasvar.run(study | {"losses": ["squared", "absolute"], "tune": {"rule": "one_se"}})
    (f, sd), rows = truth(AT), []
    for (r, x, y, folds), name in product(training_sets(results), MODELS):
        z, at, fit = x, AT, FITS[name]
        for value in RIGID_FIRST[name]:
            d = fit(value, z, y, at) - f
            row = {"model": name, "complexity": value, "replicate": r, "d": d, "v": 0 * d}
            row |= {"excess_mse": (d**2).mean(), "test_mse": (d**2 + sd**2).mean()}
            folded = sd * np.sqrt(2 / np.pi) * np.exp(-0.5 * (d / sd) ** 2)
            row["test_mae"] = (folded + d * (2 * stats.norm.cdf(d / sd) - 1)).mean()
            fits = {"train": fit(value, z, y, z), "kfold4": held_out(fit, value, z, y, folds)}
            fits["loo"] = held_out(fit, value, z, y, np.arange(N))
            for (place, predicted), (suffix, loss) in product(fits.items(), LOSSES.items()):
                row[f"{place}_{suffix}"] = loss(predicted - y).mean()
                row[f"se_{place}_{suffix}"] = loss(predicted - y).std(ddof=1) / N**0.5
            if name == "ridge":
                (mean, spread), eye = truth(x), np.eye(N)
                S, H = fit(value, z, eye, at), fit(value, z, eye, z)
                row |= {"d": S @ mean - f, "v": S**2 @ spread**2, "df": H.trace()}
                row["gcv_mse"] = row["train_mse"] / (1 - H.trace() / N) ** 2
                row["expected"] = (((eye - H) @ mean) ** 2 + (eye - H) ** 2 @ spread**2).mean()
            rows.append(row)
    return results, pd.DataFrame(rows)


def test_replicates(simulated):
    results, loop = simulated
    key = ["model", "complexity", "replicate"]
    found = results.replicates.sort_values(key).filter(regex="_(mse|mae)$")
    assert found.shape[1] == 10
    same(found, loop.sort_values(key)[found.columns])


def test_summary_and_pointwise(simulated):
    results, loop = simulated
    for (name, value), rows in loop.groupby(["model", "complexity"]):
        chosen = f"model == '{name}' and complexity == {value}"
        found = results.summary.query(chosen).set_index("metric")
        d, v = np.stack(rows.d), np.stack(rows.v)
        expected = rows.assign(excess_mse=(d**2 + v).mean(axis=1), noise=(truth(AT)[1] ** 2).mean())
        expected["test_mse"] = expected.excess_mse + expected.noise
        if name == "ridge":
            expected["train_mse"] = rows.expected
            same(found.df, rows.df.mean())
        names = found.index.difference(["bias2", "variance", "test_mse_observed"])
        same(found.estimate[names], expected[names].mean())
        same(found.mcse[names], widened_sem(expected[names]))
        same(found["median"][names], expected[names].median())
        blocks = d.reshape(-1, 10, 3)
        s2 = blocks.var(axis=1, ddof=1)
        bias2 = (blocks.mean(axis=1) ** 2 - s2 / 10).mean(axis=1)
        variance = s2 + v.reshape(-1, 10, 3).mean(axis=1)
        for part, values in {"bias2": bias2, "variance": variance.mean(axis=1)}.items():
            same(found.estimate[part], values.mean())
        without = np.array([np.delete(blocks, r, 1).var(axis=1, ddof=1) for r in range(10)])
        pseudo = (10 * s2 - 9 * without).swapaxes(0, 1).reshape(R, 3)  # the jackknife's
        same(found.mcse["variance"], widened_sem((pseudo + v).mean(axis=1)))
        same(found.mcse["bias2"], widened_sem((d**2 - pseudo).mean(axis=1)))
        normal = d.var(axis=0, ddof=1) * np.sqrt(2 / (R - 1))
        points = results.pointwise.query(f"{chosen} and not on_grid")
        same(points.mean_fit - points.true_value, d.mean(axis=0))
        same(points.mean_fit_mcse, d.std(axis=0, ddof=1) / R**0.5)
        same(points.bias2, d.mean(axis=0) ** 2 - d.var(axis=0, ddof=1) / R)
        same(points.variance, d.var(axis=0, ddof=1) + v.mean(axis=0))
        same(points.variance_mcse, np.maximum(stats.sem(pseudo + v), normal))
    path = loop.query("model == 'median'").pivot(index="replicate", columns="complexity").loo_mae
    gaps = path[[7, 3, 1]].sub(path[path.mean().idxmin()], axis=0).astype(float)
    same(metric(results, "loo_mae", "gap_se", "median"), widened_sem(gaps))


def choose(rows, score, rule):
    """From one replicate's rows, which run from the most rigid."""
    best = rows.loc[rows[score].idxmin()]
    reach = best[f"se_{score}"] if rule == "one_se" else 0
    return rows[rows[score] <= best[score] + reach].iloc[0]


def test_selection_and_its_summary(simulated):
    results, loop = simulated
    ways = ["model", "loss", "selector", "rule"]
    assert len(results.selection_summary) == 17
    for (name, loss, selector, rule), found in results.selection.groupby(ways):
        suffix = "mse" if loss == "squared" else "mae"
        score, test = f"{selector}_{suffix}", f"test_{suffix}"
        paths = loop[loop.model == name].groupby("replicate")
        chosen = pd.DataFrame([choose(rows, score, rule) for _, rows in paths])
        regret = chosen[test] - paths[test].min().to_numpy()
        means = {"cv_error": chosen[score], "test_error": chosen[test], "regret": regret}
        same(found[["complexity", *means]].T, [chosen.complexity, *means.values()])
        row = results.selection_summary.set_index(ways).loc[name, loss, selector, rule]
        means |= {"optimism": chosen[test] - chosen[score], "hit_rate": 1.0 * (regret == 0)}
        for column, values in means.items():
            same(row[column], values.mean())
            if column != "hit_rate":
                same(row[f"{column}_mcse"], widened_sem(values))
        assert row.median_complexity == sorted(chosen.complexity, reverse=True)[R // 2 - 1]


def test_tuned_models_are_chosen_once_and_scored_under_each_loss(simulated):
    results, loop = simulated
    paths = loop.groupby(["model", "replicate"])
    chosen = pd.DataFrame([choose(rows, "kfold4_mse", "one_se") for _, rows in paths])
    for loss, test in {"squared": "test_mse", "absolute": "test_mae"}.items():
        errors = chosen.pivot(index="replicate", columns="model", values=test)[list(MODELS)]
        tuned = results.tuned[results.tuned.loss == loss]
        same(tuned[["error", "se"]].T, [errors.mean(), widened_sem(errors)])
        gap = errors["ridge"] - errors["median"]
        pair = results.comparison[results.comparison.loss == loss].iloc[0]
        expected = [gap.mean(), widened_sem(gap), stats.t.ppf(0.975, R - 1) * widened_sem(gap)]
        same(pair[["difference", "se", "half_width"]], expected)


def least_squares(x, y):
    design = np.column_stack([np.ones(len(x)), x])
    estimate, (rss,), *_ = np.linalg.lstsq(design, y)
    return estimate, np.sqrt(rss / (len(x) - 3) * np.linalg.inv(design.T @ design).diagonal())


def test_coefficients():
    scenario = SCENARIO | {"truth": "1 + 3*a - 0.2*b"}
    models = {"line": {"method": "linear"}, "ridge": {"method": "ridge", "params": {"penalty": 5}}}
    results = biasvar.run({"scenario": scenario, "models": models, "cv": {}, "replicates": R})
    fits = [least_squares(x, y) for _, x, y, _ in training_sets(results)]
    estimate, se = np.swapaxes(fits, 0, 1)
    error = estimate - [1, 3, -0.2]
    found = results.coefficients.query("model == 'line'")
    assert found.term.tolist() == ["intercept", "a", "b"]
    covered = 1.0 * (np.abs(error) <= stats.t.ppf(0.975, N - 3) * se)
    for column, values in {"bias": error, "se": se, "coverage": covered}.items():
        same(found[column], values.mean(axis=0))
        if column != "coverage":
            same(found[f"{column}_mcse"], widened_sem(values))
    same(found.empirical_se, estimate.std(axis=0, ddof=1))
    slopes = [
        Ridge(5).fit(x / x.std(axis=0), y).coef_ / x.std(axis=0)
        for _, x, y, _ in training_sets(results)
    ]
    same(results.coefficients.query("model == 'ridge'").bias[1:], np.mean(slopes, 0) - [3, -0.2])


def local_average(bandwidth, x, y, at):
    weights = np.exp(-0.5 * ((at[:, None] - x) ** 2).sum(axis=2) / bandwidth**2)
    return weights @ y / weights.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("K", [2, 3])
def test_classes(K, tmp_path):
    centres, at = np.array([[0, 0], [0.6, 0.1], [0.2, 0.7]])[:K], AT / [1, 10]
    means = pd.DataFrame(centres, columns=["x1", "x2"]).assign(**{"class": range(K)})
    means.to_csv(tmp_path / "means.csv", index=False)
    scenario = {
        "mixture": {"file": str(tmp_path / "means.csv")},
        "n": N,
        "test": {"at": at.tolist()},
    }
    model = {"method": "kernel", "params": {"bandwidth": 0.4}}
    study = {"scenario": scenario, "models": {"m": model}, "cv": CV, "replicates": R}
    results = biasvar.run(study | {"losses": ["zero_one", "squared"]})

    def probabilities(x):
        return local_average(0.2**0.5, centres, np.eye(K), x)

    def brier(error):
        return (error**2).sum(axis=1).mean() / (2 if K == 2 else 1)

    pi, rows, votes, excess = probabilities(at), [], np.zeros((3, K)), []
    for _, x, y, folds in training_sets(results):
        Y = np.eye(K)[y]
        fits = {"train": local_average(0.4, x, Y, x)}
        fits["kfold4"] = held_out(local_average, 0.4, x, Y, folds)
        fits["loo"] = held_out(local_average, 0.4, x, Y, np.arange(N))
        row = {f"{place}_error": (fit.argmax(axis=1) != y).mean() for place, fit in fits.items()}
        row |= {f"{place}_mse": brier(fit - Y) for place, fit in fits.items()}
        S = local_average(0.4, x, np.eye(N), at)
        decided = range(3), (S @ Y).argmax(axis=1)
        rows.append(row | {"test_error": 1 - pi[decided].mean(), "excess_mse": brier(S @ Y - pi)})
        votes[decided] += 1
        p = probabilities(x)
        excess.append(brier(S @ p - pi) + brier(np.sqrt(S**2 @ (p * (1 - p)))))
    loop = pd.DataFrame(rows)
    same(results.replicates[loop.columns], loop)
    bayes, main = 1 - pi.max(axis=1).mean(), votes == votes.max(axis=1, keepdims=True)
    main_error = 1 - ((pi * main).sum(axis=1) / main.sum(axis=1)).mean()
    for name, expected in {
        "excess_mse": np.mean(excess),
        "noise": brier(np.sqrt(pi * (1 - pi))),
        "bayes_error": bayes,
        "zero_one_bias": main_error - bayes,
        "zero_one_net_variance": loop.test_error.mean() - main_error,
    }.items():
        same(metric(results, name), expected)


@pytest.mark.parametrize("tested", [False, True])
def test_own_data(tested, tmp_path):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.random((45, 2)) * [1, 10], columns=["a", "b"])
    table["y"] = truth(table.to_numpy())[0] + 0.3 * rng.normal(size=45)
    sets = {"file": table[:30], "predict": table[40:][["b", "a"]]}
    sets |= {"test": table[30:40]} if tested else {}
    for name, rows in sets.items():
        rows.to_parquet(tmp_path / f"{name}.parquet", index=False)
    data = {name: str(tmp_path / f"{name}.parquet") for name in sets} | {"target": "y"}
    ks = [10, 4, 1]
    plug_in = {"method": "sklearn.neighbors.KNeighborsRegressor", "vary": {"n_neighbors": ks}}
    models = {"knn": plug_in, "line": {"method": "linear"}}
    results = biasvar.run({"data": data, "models": models, "cv": {"kfold": 3}, "replicates": 3})

    @scaled
    def fit(k, x, y, at):
        return (KNeighborsRegressor(k) if k else LinearRegression()).fit(x, y).predict(at)

    def losses_of(k, rows, folds):
        return (held_out(fit, k, x[rows], y[rows], folds[rows]) - y[rows]) ** 2

    def nested(folds):
        losses = np.empty(30)
        for fold in set(folds):
            kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            k = min(ks, key=lambda k: losses_of(k, kept, folds).mean())
            losses[held] = (fit(k, x[kept], y[kept], x[held]) - y[held]) ** 2
        return losses

    x, y, rows = table[["a", "b"]].to_numpy(), table.y.to_numpy(), np.arange(30)
    folds = [fold for *_, fold in training_sets(results)]
    losses = np.array([[losses_of(k, rows, fold) for fold in folds] for k in [*ks, None]])
    by_row = losses.mean(axis=1)
    best = by_row[:3].mean(axis=1).argmin()
    same(metric(results, "kfold3_mse"), by_row.mean(axis=1))
    same(metric(results, "kfold3_mse", "mcse"), stats.sem(losses.mean(axis=2), axis=1))
    same(metric(results, "kfold3_mse", "se"), stats.sem(by_row, axis=1))
    gap_se = (by_row[:3] - by_row[best]).std(1) / 29**0.5
    same(metric(results, "kfold3_mse", "gap_se", "knn"), gap_se)
    refits = np.array([fit(k, x[:30], y[:30], x) for k in (ks[best], None)])
    if tested:
        errors, baseline = (refits - y)[:, 30:40] ** 2, (y[30:40] - y[:30].mean()) ** 2
    else:
        errors = np.array([np.mean([nested(fold) for fold in folds], axis=0), by_row[3]])
        means = [held_out(lambda _, x, y, at: y.mean(), 0, x[:30], y[:30], fold) for fold in folds]
        baseline = (np.array(means) - y[:30]) ** 2
    if tested:
        se, gap_se = stats.sem(errors, axis=1), stats.sem(errors[0] - errors[1])
    else:
        each = np.array([[nested(fold).mean() for fold in folds], losses[3].mean(axis=1)])
        se = np.hypot(widened_sem(errors.T), each.std(axis=1, ddof=1)) * (1 + 4 / 30)
        gap_se = np.hypot(widened_sem(errors[0] - errors[1]), (each[0] - each[1]).std(ddof=1))
    same(results.tuned[["error", "se"]].T, [errors.mean(axis=1), se])
    same(results.tuned.baseline, baseline.mean())
    assert results.tuned.basis.tolist() == (["test"] * 2 if tested else ["nested", "cv"])
    gap = errors[0] - errors[1]
    same(results.comparison.loc[0, ["difference", "se"]], [gap.mean(), gap_se])
    same(results.comparison.win_share[0], (gap < 0).mean())
    same(results.predictions.query("set == 'predict'").prediction, refits[:, 40:].ravel())
    same(results.coefficients[["estimate", "se"]].T, least_squares(x[:30], y[:30]))
    if not tested:
        held = results.predictions.query("set == 'held_out' and model == 'knn'")
        same((held.prediction - held.observed) ** 2, nested(folds[0]))
