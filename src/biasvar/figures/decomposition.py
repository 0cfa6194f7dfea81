"""Test error and the parts that add up to it, against complexity."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from biasvar.figures import scales, style
from biasvar.figures.families import families
from biasvar.figures.kinds import Plot, numbered
from biasvar.figures.marks import Pen
from biasvar.figures.paths import Path
from biasvar.figures.view import View
from biasvar.figures.words import sentences


class Parts(NamedTuple):
    total: str
    bias: str
    variance: str
    floor: str
    measure: str
    identity: str  # as a sentence

    @property
    def metrics(self) -> list[str]:
        return [self.total, self.bias, self.variance, self.floor]


SQUARED = Parts(
    "test_mse", "bias2", "variance", "noise", "MSE", "Test MSE is bias² + variance + noise."
)
PROBABILITIES = SQUARED._replace(
    measure="MSE of the probabilities",
    identity="The test MSE of the estimated class probabilities is bias² + variance + noise.",
)
ZERO_ONE = Parts(
    "test_error",
    "zero_one_bias",
    "zero_one_net_variance",
    "bayes_error",
    "Error rate",
    "The test error rate is bias + net variance + the Bayes rate; net variance is negative where"
    " varying helps a biased classifier.",
)


def decompositions(view: View) -> list[Parts]:
    """Those that the study has, the one that matters most first."""
    classes = any(scenario["classes"] for scenario in view.scenarios)
    candidates = [ZERO_ONE, PROBABILITIES] if classes else [SQUARED]
    if view.loss == "squared":
        candidates.reverse()
    return [parts for parts in candidates if view.metrics.issuperset(parts.metrics)]


def plots(view: View) -> Iterator[Plot]:
    paths, columns = view.grid(3 if families(view) else 6)
    for i, parts in enumerate(decompositions(view) if paths else []):
        title = "Bias and variance" + " of the probabilities" * (parts is PROBABILITIES)
        painter = partial(paint, view, parts, paths, columns)
        yield Plot(numbered("decomposition", i), title, ("summary",), painter)


def paint(view: View, parts: Parts, paths: list[Path], columns: int, figure: Figure) -> str:
    pen = Pen(view)
    axes = style.panels(figure, len(paths), columns)
    for ax, path in zip(axes, paths, strict=True):
        pen.path(ax, path, parts.metrics, parts.total)
        scales.title(ax, *view.heading(path, paths))
    scales.align(axes, [path.scenario["label"] for path in paths])
    scales.label_rows(axes, parts.measure)
    style.legend(figure)
    return sentences(
        parts.identity,
        "Flexibility grows to the right, and the star marks the least total.",
        str(pen),
        view.omissions(paths),
    )
