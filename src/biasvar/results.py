"""Results as users meet them: the tables, with their figures and a readable summary."""

import os
from typing import TYPE_CHECKING

from biasvar.tables import results as stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(stored.Results):
    """The tables of one study, each a DataFrame attribute, and its figures."""

    @property
    def figures(self) -> list[str]:
        """The names of the figures that this study's shape gives."""
        from biasvar.figures.draw import figure_names

        return list(figure_names(self))

    def figure(self, name: str) -> "Figure":
        """Draw one of `figures`."""
        from biasvar.figures.draw import draw

        return draw(self, name)


def load(folder: str | os.PathLike[str]) -> Results:
    """Open what the workflow stored for one study, such as `results/overfitting`."""
    return Results.open(folder)
