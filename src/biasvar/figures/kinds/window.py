"""What a local average is: the window of points that make the prediction at one x."""

import numpy as np
from matplotlib.axes import Axes

from biasvar.arrays import Floats
from biasvar.figures import samples, scales, style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import sentences

POINTS = 2000


def plots(view: View) -> Plots:
    for scenario in samples.curve_examples(view)[:1] if view.asked else []:
        paths = [
            path
            for path in samples.fitted(view, view.paths(scenario))
            if path.model["method"] in ("knn", "kernel") and width(path, 0) is not None
        ]
        shown = [(p, i) for p in paths for i in (range(len(p)) if p.narrowed_from else [p.best])]
        if shown and scenario["axes"]["n"] <= POINTS:
            yield Plot("The window of a local average", ("samples", "surfaces"), paint, shown[:6])


def width(path: Path, index: int) -> float | None:
    """Its k, or its bandwidth."""
    params = path.model["params"] | path.others | {path.model["parameter"]: path.values[index]}
    value = params.get("k" if path.model["method"] == "knn" else "bandwidth")
    return value if isinstance(value, int | float) else None


def paint(view: View, canvas: Canvas, shown: list[samples.Exhibit]) -> str:
    axes, scenario = canvas.panels(len(shown)), shown[0][0].scenario
    points = samples.first_sample(view, scenario, POINTS).dropna(subset="x1")
    x, y = points["x1"].to_numpy(float), samples.heights(points, scenario)
    for ax, (path, i) in zip(axes, shown, strict=True):
        samples.training_set(ax, view, scenario)
        samples.fitted_curve(ax, view, path, i, label="Fit", **style.QUANTITIES["fit"])
        fit = samples.one_fit(view, path, i)
        centre, prediction = fit[["x1", "prediction"]].iloc[int(0.45 * len(fit))]
        weights = shade(ax, view, path, i, x, centre)
        inside: style.Look = {"color": style.ORANGE, "edgecolor": style.INK, "linewidth": 0.4}
        ax.scatter(x, y, 22 * weights, label="Averaged, by weight", zorder=4.6, **inside)
        mark: style.Look = {"color": style.RUST, "ms": 7, "mec": "white", "zorder": 5}
        ax.plot(centre, prediction, "D", label="Prediction", **mark)
        scales.title(ax, *path.heading(i))
    scales.label_rows(axes, samples.response(scenario))
    return sentences(
        "A local average predicts at one x from the points in a window around it, and the window's"
        " width sets its flexibility.",
        "Sliding the window along x traces the fit. Nearest neighbours hold the number of points"
        " fixed, and a kernel holds the width fixed.",
        view.omissions([path for path, _ in shown]),
    )


def shade(ax: Axes, view: View, path: Path, index: int, x: Floats, centre: float) -> Floats:
    """Draw the weight that a point at each x would get. Gives those of the points, at most 1."""
    radius = width(path, index) or 0
    if path.model["method"] == "knn":
        radius = np.sort(np.abs(x - centre))[min(int(radius), len(x)) - 1]
    elif view.setting(path.scenario, "standardize") or not view.gives("fresh rows"):
        radius *= x.std() if view.setting(path.scenario, "standardize") is not False else 1
    kernel = (path.model["params"] | path.others).get("kernel", "gaussian")
    smooth = path.model["method"] == "kernel" and kernel == "gaussian"

    def weight(at: Floats) -> np.ndarray:
        distance = np.abs(at - centre)
        return np.exp(-((distance / radius) ** 2) / 2) if smooth else 1.0 * (distance <= radius)

    grid = np.linspace(centre - 4 * radius, centre + 4 * radius, 401).clip(x.min(), x.max())
    fill: style.Look = {"color": style.ORANGE, "alpha": 0.22, "linewidth": 0, "label": "Window"}
    ax.fill_between(grid, 0, 0.97 * weight(grid), transform=ax.get_xaxis_transform(), **fill)
    return weight(x)
