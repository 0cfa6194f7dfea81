"""The kinds of figure.

A kind is one line of `KINDS` and one module of the same name in this package, whose
`plots(view)` yields a `Plot` for each figure that the study's shape calls for, or nothing. A
`View` is the study's `Results`, with ways of reading that shape.
Reading a study file imports this module, so it imports no drawing library.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In the order in which a report shows them.
KINDS = (
    "fits",
    "surfaces",
    "boundaries",
    "overview",
    "trends",
    "error_curves",
    "decomposition",
    "shares",
    "refits",
    "variance_maps",
    "effective_df",
    "losses",
    "best_complexity",
    "convergence",
    "splits",
    "cross_validation",
    "selection",
    "ranking",
    "coefficients",
    "confusion",
    "predictions",
    "interpretability",
    "closed_form",
)

# No shape implies these: a study asks for them under `figures:`.
ON_REQUEST = ("interpretability", "closed_form")


@dataclass(frozen=True)
class Plot:
    """A figure that is yet to be drawn."""

    name: str  # the stem of its files; never made from users' text
    title: str
    tables: tuple[str, ...]  # those that it reads
    paint: Callable[["Figure"], str]  # fills an empty figure, in the theme, and gives its caption


def numbered(name: str, index: int) -> str:
    """The name of one of several figures of a kind: `fits`, `fits_2`, `fits_3`."""
    return f"{name}_{index + 1}" if index else name
