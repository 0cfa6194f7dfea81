"""The words that a study's figures can show, which are the keys of `labels` and `colors`.

They are known before anything is fitted, so a wrong key is refused before any job starts. A key
that only another figure shows is let pass, so that figures can share one mapping.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from biasvar.figures.kinds import KINDS, illustration
from biasvar.figures.words import number

# What a study holds, as its file or its results tell it: the names of its `models` and `metrics`;
# by name, their `methods`, whether they are `parametric`, their `grids` of values by parameter, and
# the `metric_labels`; the values along its `axes`; its `selectors`, `losses`, `replicates` and
# `illustration`; and its `cases`, each with a label, axes, predictors, target, classes and models.
Facts = Mapping[str, Any]

SHADING = "Shading"  # the key of `colors` for a heat map, a surface or an image
# How an axis of the study, or a method's parameter, is named along a figure's axis.
AXES = {
    "n": "Training rows, n",
    "p": "Predictors, p",
    "noise_sd": "Noise sd",
    "snr": "Signal-to-noise ratio",
}
PARAMETERS = {"df": "Effective degrees of freedom", "features": "Features tried at a split"}
NEIGHBOURS = "Neighbours, k"


class Words(NamedTuple):
    """A kind's own words, each list divided by `|`."""

    entries: str = ""  # of the legend; these also take a colour
    headings: str = ""  # titles, the labels of axes, and what is written in a panel


DATA = "Data|Truth|True mean|True median"
BEST, RING = "Best complexity", "Median (heavy tail)"
DF = PARAMETERS["df"]
WORDS = {
    "images": Words(SHADING),
    "effects": Words("Data|Fit, with the other predictors at their means", "Slope"),
    "window": Words(f"{DATA}|Fit|Window|Averaged, by weight|Prediction"),
    "fits": Words(
        f"{DATA}|Rigid|Middling|Best|Flexible|Rigid fit|Middling fit|Best fit|Flexible fit",
        "One training set|The data",
    ),
    "fitted_models": Words(DATA),
    "surfaces": Words(f"Data|Truth|{SHADING}"),
    "boundaries": Words("", "Bayes classifier"),
    "overview": Words(SHADING, "÷ the row's least|÷ the least|Shortfall ÷ the row's least"),
    "error_curves": Words(BEST),
    "grid": Words(BEST),
    "decomposition": Words(BEST),
    "refits": Words("One refit|Truth|Mean fit", "Squared error"),
    "effective_df": Words("", f"{DF}|{DF}, n/k for kNN"),
    "losses": Words(BEST),
    "best_complexity": Words("", "Best k/n"),
    "convergence": Words("Spread between replicates|Mean estimate|Population value", "Coefficient"),
    "splits": Words("Held out|Not used|Fitted on|Fitted on more than once", "Row|Split"),
    "cross_validation": Words(f"one data set|Its choice|{BEST}", "Chosen, %"),
    "estimates": Words(BEST, "Percent above the truth"),
    "selection": Words(f"Minimum|One standard error|{BEST}"),
    "ranking": Words(
        f"Clearly worse than the best|Not told apart from the best|Baseline|{RING}",
        "Best|Paired difference from the best",
    ),
    "coefficients": Words(
        "Bias|Standard error|Coverage|Estimate",
        "In standard errors|Reported ÷ real|% of 95% intervals|Estimate, in standard errors",
    ),
    "coefficient_paths": Words(
        f"The others|{BEST}", "Mean coefficient|Coefficient × predictor's sd"
    ),
    "chosen": Words(f"{SHADING}|{BEST}", "Chosen, % of fits"),
    "roc": Words("Guessing", "False positive rate|True positive rate"),
    "confusion": Words(SHADING, "Observed|Predicted|wrong of"),
    "interpretability": Words(
        f"Parametric|Non-parametric|Form not known|Baseline|{RING}",
        f"Flexibility|Error|Accuracy|{DF}",
    ),
    "closed_form": Words(f"Closed form|p + 1 = n|{RING}", "Predictors used, p"),
    "curse": Words(
        "f = …|N = …|m = …",
        "Neighbourhoods are wide|Points lie near the edge|No sample is dense|Dimension, d"
        "|Edge of a cube holding a share f|Median distance to the nearest of N"
        "|Points needed for m along each axis",
    ),
    "share_inside": Words("Inside|Outside|Formula|Simulation", "d|d = …|Share inside|Dimension, d"),
    "minimisers": Words(
        "Formula|Simulation|Least expected loss|Density|Probability",
        "Squared loss is least at|Absolute loss is least at|0-1 loss is least at|the mean"
        "|the median|the likeliest class|Response|Class|Guess|Guessed class|Expected loss",
    ),
    "segmentation": Words("", "The image|K|K = …"),
    "within_cluster": Words(
        "Error", "K|K = …|as pictured|Clusters, K|Mean squared distance to the centre"
    ),
}
# What joins the parts of a text such as "Best: k = 7", "ridge, n = 50" or "MSE (median)".
JOINTS = re.compile(r"(, |: |\s\(|\)$)")


def squeezed(text: str) -> str:
    """As texts are compared: whatever their letter case, and wherever they were wrapped."""
    return "".join(text.lower().split())


def own_words(kind: str, legend: bool) -> list[str]:
    words = WORDS.get(kind, Words())
    return [word for each in (words[:1] if legend else words) for word in each.split("|") if word]


def study_words(facts: Facts, legend: bool) -> Iterator[str]:
    """Those that come from the study; with `legend`, only those that can have a colour."""
    yield from (*facts["models"], *facts["metrics"], *facts["metric_labels"].values())
    yield from (*facts["selectors"], *facts["selectors"].values(), "noise floor")
    for case in facts["cases"]:
        yield from (case["label"], "intercept", *case["predictors"], *map(str, case["classes"]))
        yield from (f"Class {name}" for name in case["classes"])
    for name, value in settings(facts):
        texts = [str(value)]
        if isinstance(value, int | float) and value == value:
            texts += [f"{value:g}", number(value), number(value, 2)]
        yield from (form for text in texts for form in (text, f"{name} = {text}"))
        yield f"{value} design" if name == "design" else str(value)
    if not legend:
        yield from study_headings(facts)


def settings(facts: Facts) -> Iterator[tuple[str, Any]]:
    """Each value of each of the study's axes, and of each parameter that a model varies."""
    for name, values in facts["axes"].items():
        yield from ((name, value) for value in dict.fromkeys(values) if value is not None)
    for grid in facts["grids"].values():
        for name, values in grid.items():
            yield from ((name, value) for value in values)
    yield from (("rule", "min"), ("rule", "one_se"))


def study_headings(facts: Facts) -> Iterator[str]:
    yield from ("x", "Value", "best", "median", "model", "scenario", "complexity", "selector")
    yield from ("metric", "rule", "Regret", "Optimism", "c", NEIGHBOURS)
    for name in {name for name, _ in settings(facts)}:
        yield from (name, AXES.get(name, name), PARAMETERS.get(name, name), f"Best {name}")
    for case in facts["cases"]:
        target = case["target"]
        yield from (target, f"Observed {target}", f"Predicted {target}")
        yield from (f"P({target} = {name})" for name in case["classes"])
    for words, measure in [*facts["losses"].values(), ("squared", "MSE")]:
        yield from (words, f"{words} loss")
        for source in ("", "Test ", "Cross-validated "):
            yield from (source + measure, f"{source}{measure} of the probabilities")


def vocabulary(facts: Facts, legend: bool) -> list[str]:
    """All that a key of `labels`, or with `legend` of `colors`, may name in this study."""
    own = (illustration(facts["illustration"]),)
    kinds = [name for name, kind in KINDS.items() if kind.takes or kind.needs == own]
    fixed = (word for kind in kinds for word in own_words(kind, legend))
    return list(dict.fromkeys([*study_words(facts, legend), *fixed]))


def can_show(key: str, words: list[str]) -> bool:
    """Whether the key is one of these words, or joins some of them."""
    known = set(map(squeezed, words))

    def is_known(part: str) -> bool:
        name, equals, _ = part.partition(" = ")
        return squeezed(part) in known or bool(equals and squeezed(f"{name} = …") in known)

    return is_known(key) or all(is_known(part) for part in JOINTS.split(key)[::2] if part)


def names_text(key: str, text: str) -> bool:
    """Whether a key is this text, which may have been wrapped, or cut in the middle."""
    key, text = squeezed(key), squeezed(text)
    start, cut, end = text.partition("…")
    if cut and len(key) >= len(text):
        return key.startswith(start) and key.endswith(end)
    return key == text


def short_name(part: str) -> str:
    """`n = 50` is also known as `50`, `Class 1` as `1`, and `Best fit` as `Best`."""
    value = part.rpartition(" = ")[2]
    return value.removeprefix("Class ").removesuffix(" fit").removesuffix(" design")


def refers_to(key: str, label: str) -> bool:
    """Whether a key of `colors` names a legend entry: all of it, or some parts of it in a row."""
    pieces = JOINTS.split(label)  # the parts are at even places, between their joints
    starts = range(0, len(pieces), 2)
    runs = ["".join(pieces[i:j]) for i in starts for j in range(i + 1, len(pieces) + 1)]
    return any(names_text(key, text) for text in (*runs, *map(short_name, pieces[::2])))


def reworded(text: str, labels: Mapping[str, str], kept: Collection[str]) -> str:
    """A text under `labels`: as a whole, or else line by line, or else part by part.

    What is `kept`, such as a model's name, is not taken apart.
    """

    def label_for(*texts: str) -> str | None:
        if texts[0] in kept:
            return texts[0]
        exact_first = sorted(labels, key=lambda key: key not in texts)
        return next((labels[k] for k in exact_first for t in texts if names_text(k, t)), None)

    def part(piece: str) -> str:
        if (whole := label_for(piece, short_name(piece))) is not None:
            return whole
        # The words beside a number, as in "k = 7", "Slope 0.2" or "24 wrong of 1,797".
        words = re.sub(r"^[\d,]+ | = .*| [−\d]\S*$", "", piece)
        label = label_for(words) if words else None
        return piece if label is None else piece.replace(words, label, 1)

    if not text:
        return text
    if (whole := label_for(text)) is not None:
        return whole
    if "\n" in text:
        return "\n".join(reworded(line, labels, kept) for line in text.split("\n"))
    pieces = JOINTS.split(text)
    pieces[::2] = map(part, pieces[::2])
    return "".join(pieces)
