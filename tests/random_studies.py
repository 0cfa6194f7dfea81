"""Seeded studies that mix every key at small sizes, and the user's code that they name."""

import numpy as np
import pandas as pd


class Jittered:
    """A shrunken mean with noise of its own. It fails where its rows' sum is above `limit`."""

    def __init__(self, shrink=0.0, jitter=0.1, limit=np.inf, random_state=None):
        self.shrink, self.jitter, self.limit = shrink, jitter, limit
        self.random_state = random_state

    def fit(self, x, y):
        if np.sin(1000 * np.sum(y) + np.sum(x)) > self.limit:
            raise ValueError("unlucky rows")
        noise = np.random.default_rng(self.random_state).normal()
        self.level = (1 - self.shrink) * np.mean(y) + self.jitter * noise
        self.coef_ = np.zeros(x.shape[1])
        return self

    def predict(self, x):
        return np.full(len(x), self.level)


class PlainRidge:
    """The built-in `ridge`, with no shortcut."""

    def __init__(self, penalty=1.0):
        self.penalty = penalty

    def fit(self, x, y):
        centred = x - x.mean(axis=0)
        products = centred.T @ centred + self.penalty * np.eye(x.shape[1])
        self.coef_ = np.linalg.solve(products, centred.T @ (y - y.mean()))
        self.intercept_ = y.mean() - x.mean(axis=0) @ self.coef_
        return self

    def predict(self, x):
        return self.intercept_ + x @ self.coef_


class NearestMean:
    """Gives only labels."""

    def __init__(self, power=2):
        self.power = power

    def fit(self, x, y):
        self.classes_ = np.unique(y)
        self.means = np.array([x[y == k].mean(axis=0) for k in self.classes_])
        return self

    def predict(self, x):
        distances = (np.abs(x[:, None] - self.means) ** self.power).sum(axis=2)
        return self.classes_[distances.argmin(axis=1)]


class Cautious(NearestMean):
    """Gives probabilities, but decides by a rule of its own. It can fail as `Jittered` does."""

    def __init__(self, power=2, limit=np.inf):
        self.power, self.limit = power, limit

    def fit(self, x, y):
        if np.sin(1000 * np.sum(y) + np.sum(x)) > self.limit:
            raise ValueError("unlucky rows")
        self.shares = np.unique(y, return_counts=True)[1] / len(y)
        return super().fit(x, y)

    def predict_proba(self, x):
        return np.tile(self.shares, (len(x), 1))


def numbers(rng, n, p):
    x = rng.normal(size=(n, p))
    return x, x[:, 0] + rng.normal(size=n), x[:, 0]


def numbers_alone(rng, n, p):
    return numbers(rng, n, p)[:2]


def three_classes(rng, n, p):
    x = rng.normal(size=(n, p))
    odds = np.exp(x[:, :1] * [-1, 0, 1]) * [1, 1, 0.2]
    f = odds / odds.sum(axis=1, keepdims=True)
    return x, (rng.random((n, 1)) > f.cumsum(axis=1)[:, :2]).sum(axis=1), f


def labels_alone(rng, n, p):
    x = rng.normal(size=(n, p))
    return x, np.where(x[:, 0] > rng.normal(size=n), "yes", "no")


def largest_fit(fit):
    return np.abs(fit.fitted).max()


def level_at_test(fit):
    return None if fit.predicted is None else fit.predicted.mean() - fit.test_y.mean()


def sometimes_fails(fit):
    if np.sin(1000 * fit.fitted.sum() + fit.y.sum()) > 0.9:
        raise ValueError("unlucky fit")
    return 0 if fit.coefficients is None else np.abs(fit.coefficients).sum()


PATHS = [
    {"method": "linear"},
    {"method": "linear", "vary": {"predictors": [0, 1]}},
    {"method": "polynomial", "vary": {"degree": [0, 1, 2]}},
    {"method": "ridge", "vary": {"penalty": [0.1, 10]}},
    {"method": "ridge", "vary": {"df": [1, 1.5]}},
    {"method": "knn", "vary": {"k": [1, 2, "n/2"]}},
    {"method": "knn", "vary": {"k": [1, 3], "metric": ["euclidean", "manhattan"]}},
    {"method": "knn", "vary": {"metric": ["euclidean", "chebyshev"]}, "params": {"k": 1}},
    {"method": "kernel", "vary": {"bandwidth": [0.3, 3]}},
    {"method": "step", "vary": {"bins": [1, 2]}},
    {"method": "smoothing_spline", "vary": {"df": [2, 3]}},
    {"method": "lasso", "vary": {"penalty": [0.01, 1], "relax": [0, 1]}},
    {"method": "best_subset"},
    {"method": "forward_selection"},
    {"method": "tree", "vary": {"depth": [0, 1, 3]}},
    {"method": "forest", "vary": {"min_leaf": [1, 2]}, "params": {"trees": 4, "features": 1}},
    {"method": "forest", "params": {"trees": 1, "features": 1}},
    {
        "method": "boosting",
        "vary": {"trees": [0, 3], "depth": [1, 2]},
        "params": {"subsample": 0.7},
    },
]
WITH_DF = ("linear", "polynomial", "ridge", "knn", "kernel", "step", "smoothing_spline")
FOR_NUMBERS = [
    {"method": Jittered},
    {"method": Jittered, "vary": {"shrink": [0, 0.5]}},
    {"method": Jittered, "vary": {"shrink": [0, 0.5], "limit": [0.95, 0]}},
    {"method": Jittered, "vary": {"shrink": [0, 0.5]}, "params": {"limit": 0.9}, "flexible": "low"},
    {"method": "knn", "vary": {"k": [1, 2], "average": ["mean", "median"]}},
]
FOR_CLASSES = [
    {"method": "logistic"},
    {"method": "logistic", "vary": {"penalty": [0.1, 10], "degree": [1, 2]}},
    {"method": NearestMean},
    {"method": NearestMean, "vary": {"power": [1, 2]}},
    {"method": Cautious, "vary": {"power": [1, 2]}},
    {"method": Cautious, "vary": {"limit": [0.95, 0]}},
]


class Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, share):
        return self.rng.random() < share

    def some(self, choices, share):
        return [choice for choice in choices if self.chance(share)]


def random_study(seed):
    """Most are valid; now and then a key is given where it has no meaning."""
    dice = Dice(seed)
    classes, kind = dice.chance(0.45), dice.pick("formula", "formula", "generate", "table", "table")
    source = {"formula": formula, "generate": generated, "table": table}[kind](dice, classes)
    data = source.get("data", {})
    estimators = {"kfold": dice.pick(2, 3, [2, 5]), "loo": True}
    estimators["monte_carlo"] = {"holdout": dice.pick(0.1, 0.5, 0.9), "splits": dice.pick(1, 3)}
    if not data.get("time") or dice.chance(0.05):
        estimators["bootstrap"] = dice.pick(1, 4)
        if not data.get("group"):
            estimators |= {"gcv": True, "cp": True, "bic": True}
    if kind != "table" or dice.chance(0.05):
        estimators["validation"] = dice.pick(1, 10, "n/2")
    losses = ["zero_one", "squared", "log", "auc"] if classes else ["squared", "absolute"]
    losses = dice.some(dice.rng.permutation(losses).tolist(), 0.5) or losses[:1]
    models = {
        name: model(dice, classes, estimators, losses) for name in "abc"[: dice.pick(1, 2, 3)]
    }
    if any(each["method"] == "forest" for each in models.values()):
        estimators["oob"] = True
    if not any(each["method"] in WITH_DF and "tuned_by" not in each for each in models.values()):
        estimators = {key: each for key, each in estimators.items() if key not in ("cp", "bic")}
    cv = {key: estimators[key] for key in dice.some(estimators, dice.pick(0.15, 0.4))}
    if classes and dice.chance(0.4):
        cv["stratify"] = dice.chance(0.5)
    metrics = ["pve", "nonzeros", largest_fit, level_at_test, sometimes_fails]
    if kind == "formula" or dice.chance(0.05):
        metrics += ["relative_test_error", "df_covariance", "variance_sources", "variance_sources"]
    if "beta" in source.get("scenario", {}):
        metrics.append("f_score")
    return source | {
        "seed": seed,
        "replicates": dice.pick(2, 3, 12) if kind == "table" else 20,
        "models": models,
        "cv": cv,
        "losses": losses,
        "metrics": dice.some(metrics, 0.25),
        "tune": {"rule": "one_se" if "kfold" in cv and dice.chance(0.3) else "min"},
    }


def model(dice, classes, estimators, losses):
    special = FOR_CLASSES if classes else FOR_NUMBERS
    chosen = dict(dice.pick(*(special if dice.chance(0.35) else PATHS)))
    if "vary" in chosen and dice.chance(0.35):
        unsuited = () if chosen["method"] in WITH_DF else ("gcv", "cp", "bic")
        key = dice.pick(*(key for key in estimators if key not in unsuited))
        if chosen["method"] == "forest" and dice.chance(0.5):
            chosen["tuned_by"] = {"oob": True}
        else:
            chosen["tuned_by"] = {key: 3 if key == "kfold" else estimators[key]}
        if key not in ("gcv", "cp", "bic"):
            chosen["tuned_by"] |= {"rule": dice.pick("min", "one_se"), "loss": dice.pick(*losses)}
    return chosen


def twin_study(seed):
    """A random study of ridge regression, built in and as a plug-in, each also with `tuned_by`."""
    study = random_study(seed)
    cv = {
        key: value for key, value in study["cv"].items() if key not in ("gcv", "cp", "bic", "oob")
    }
    models = {}
    for name, method in {"built": "ridge", "plain": PlainRidge}.items():
        models[name] = {"method": method, "vary": {"penalty": [0.1, 10]}, "flexible": "low"}
        for key in sorted(cv.keys() - {"stratify"})[-1:]:
            tuned_by = {key: 3 if key == "kfold" else cv[key]}
            models[f"{name} tuned"] = models[name] | {"tuned_by": tuned_by}
    return study | {"models": models, "cv": cv, "metrics": [level_at_test, "nonzeros"]}


def sizes(dice):
    n, p = dice.pick(2, 3, 5, 12, 12, [4, 9]), dice.pick(1, 1, 2, 4)
    return {"n": n, "p": p, "standardize": dice.chance(0.4)}


def formula(dice, classes):
    scenario = sizes(dice) | {"design": dice.pick("random", "random", "fixed")}
    shifted = {"count": dice.pick(1, 9), "x": {"normal": {"mean": 1}}}
    scenario["test"] = dice.pick(1, 3, 20, "training", "training", "origin", shifted)
    if classes and dice.chance(0.3):
        mixture = {"classes": dice.pick(2, 3), "centres": 2}
        test = dice.pick(1, 20, "training")
        return {"scenario": scenario | {"mixture": mixture, "p": dice.pick(2, 3), "test": test}}
    scenario["x"] = dice.pick("normal", {"normal": {"ar1": 0.5, "sd": 3}}, {"uniform": [0, 1]})
    if scenario["p"] == 1 and dice.chance(0.15):
        scenario |= {"x": {"grid": [0, 1]}, "design": "fixed"}
    if dice.chance(0.5):
        scenario |= {"beta": "j <= s", "params": {"s": dice.pick(0, 1, 1, [1, 2])}}
    else:
        scenario["truth"] = dice.pick("0", "0.02", "sigmoid(3*x1)", "x1 > 0.3")
    if classes:
        return {"scenario": scenario | {"noise": "bernoulli"}}
    noise = dice.pick({"noise_sd": 0}, {"noise_sd": "abs(x1)"}, {"snr": 2}, {"noise": {"t": 3}}, {})
    return {"scenario": scenario | noise}


def generated(dice, classes):
    functions = (three_classes, labels_alone) if classes else (numbers, numbers_alone)
    scenario = {"generate": dice.pick(*functions), "test": dice.pick(1, 2, 20)}
    return {"scenario": scenario | sizes(dice)}


def table(dice, classes):
    rng, p = dice.rng, dice.pick(1, 2, 3)
    gaps, constant, labels = dice.chance(0.3), dice.chance(0.1), dice.pick("ab", "aab", "aaabbc")
    rows = dice.pick(3, 4, 7, 16, 30)

    def frame(n):
        x = rng.normal(size=(n, p)) * 10.0 ** np.arange(p)
        if gaps:
            x[rng.random(x.shape) < 0.15] = np.nan
        y = rng.choice(list(labels), n) if classes else rng.normal(size=n) * (not constant) + 0.5
        return pd.DataFrame(x).add_prefix("v").assign(y=y)

    data = {"table": frame(rows), "target": "y", "standardize": dice.chance(0.6)}
    for key in dice.some(["test", "predict"], 0.3):
        data[key] = frame(dice.pick(1, 6))
    for key, levels in (("group", max(rows // 2, 3)), ("time", 2 * rows)):
        if dice.chance(0.3):
            data[key] = f"by_{key}"
            for name in sorted(data.keys() & {"table", "test", "predict"}):
                size = len(data[name])
                data[name][data[key]] = rng.integers(levels, size=size) + 100 * (name != "table")
    return {"data": data}
