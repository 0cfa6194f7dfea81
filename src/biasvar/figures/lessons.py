"""The first sentence of a caption: what the figure shows of this study, worked out from it."""

from collections.abc import Sequence

import numpy as np

from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import plain
from biasvar.tables.words import listed

CLEAR = 0.05  # the share by which two errors must differ for a picture to show it


def described(view: View, path: Path, among: Sequence[Path], index: int | None = None) -> str:
    """A fit in the middle of a sentence, such as "tree (depth = 3)"."""
    first, *rest = view.heading(path, among, index)
    return plain(f"{first} ({', '.join(rest)})" if rest else first, 80, 1)


def clearly_worse(path: Path, metric: str, index: int) -> bool:
    """Whether this place on the whole path is visibly worse than the best."""
    cost = path.whole.cost(metric)
    least = cost[path.whole.best_by(metric)]
    return bool(cost[index] - least > CLEAR * abs(least))


def turns(path: Path, metric: str) -> bool:
    """Whether the metric is best between the ends of the path."""
    return 0 < path.whole.best_by(metric) < len(path.whole) - 1


def falls(path: Path, metric: str) -> bool:
    """Whether it is better at the flexible end than at the rigid one."""
    cost = path.whole.cost(metric)
    cost = cost[np.isfinite(cost)]
    return len(cost) > 1 and cost[-1] < cost[0]


def best_places(view: View, paths: Sequence[Path], metric: str) -> str:
    """Such as "at k = 15", or "at df = 3 (Nearly linear) and df = 9 (Wiggly)"."""
    settings = [plain(path.whole.setting(path.whole.best_by(metric), 2), 60, 1) for path in paths]
    if len(set(settings)) == 1:
        return f"at {settings[0]}"
    places = []
    for path, setting in zip(paths, settings, strict=True):
        where = ", ".join(part for part in view.heading(path, paths) if part != path.held)
        places.append(f"{setting} ({plain(where, 60, 1)})")
    if len(places) < 5 and len(listed(places)) < 120:
        return f"at {listed(places)}"
    return f"at {settings[0]} in the first panel"


def of_errors(view: View, paths: Sequence[Path]) -> str:
    target, train = view.target(), view.metric("train")
    best = f"{view.words(target)} is {view.extreme(target)} {best_places(view, paths, target)}"
    turning = sum(turns(path, target) for path in paths)
    if target != train and 2 * turning >= len(paths) and all(falls(p, train) for p in paths):
        return f"Past a point, a more flexible fit does better only on its own rows: {best}."
    if not turning:
        return f"The best fit is at an end of the grid: {best}."
    return f"The best fit is neither the most rigid nor the most flexible: {best}."


def of_parts(view: View, paths: Sequence[Path], total: str, bias: str, variance: str) -> str:
    best = f"{view.words(total)} is least {best_places(view, paths, total)}"
    if 2 * sum(falls(path, variance) for path in paths) >= len(paths):
        trade = (
            "Bias and variance together set the best complexity"
            if bias
            else "Variance need not grow with flexibility"
        )
    elif bias and any(np.any(p.curve(bias).value < p.curve(bias).value[0]) for p in paths):
        trade = "Flexibility trades bias for variance"
    else:
        trade = "Flexibility lowers no bias here" if bias else "Flexibility adds variance"
    return f"{trade}: {best}."


def leader(view: View, scores: dict[str, float], metric: str) -> str:
    """The name with the best score."""
    sign = -1 if metric in view.maximised else 1
    best = min(scores, key=lambda name: np.nan_to_num(sign * scores[name], nan=np.inf))
    return plain(best, 60, 1)
