"""What the figures over two predictors share: which fits to show, and their grids."""

import pandas as pd

from biasvar.arrays import Floats
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.tables.manifest import ScenarioEntry

Exhibit = tuple[Path, int]
PRIORITY = ("Best", "Flexible", "Rigid", "Middling")


def exhibits(view: View, scenario: ScenarioEntry, most: int) -> list[Exhibit]:
    """Each model's best fit; then, while there is room, its most flexible and its most rigid."""
    paths, wishes = view.paths(scenario), []
    fixed = [path for path in paths if len(path) == 1]
    for order, path in enumerate(paths):
        for i, role in path.landmarks(path.stored(view.surfaces)).items():
            if len(path) == 1 or not any(repeats(path, i, other) for other in fixed):
                wishes.append((PRIORITY.index(role), order, i, path))
    chosen = sorted(wishes, key=lambda wish: wish[:3])[:most]
    return [(path, i) for _, _, i, path in sorted(chosen, key=lambda wish: wish[1:3])]


def repeats(path: Path, index: int, fixed: Path) -> bool:
    """Whether a model with one complexity is this point of the path."""
    model = path.model
    params = model["params"] | {str(model["parameter"]): path.complexity[index]}
    return (model["method"], params) == (fixed.model["method"], fixed.model["params"])


def gridded(rows: pd.DataFrame, column: str) -> tuple[Floats, Floats, Floats]:
    """The values of x1 (a,), those of x2 (b,), and the column over them (b, a)."""
    table = rows.drop_duplicates(["x1", "x2"]).pivot(index="x2", columns="x1", values=column)
    return table.columns.to_numpy(float), table.index.to_numpy(float), table.to_numpy(float)
