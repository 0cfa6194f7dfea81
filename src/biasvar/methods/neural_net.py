"""A network with one hidden layer, trained on all rows at once by Adam."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from biasvar.arrays import Floats
from biasvar.methods.base import Count, Method, NonNegative, Parameter, Shape, Solver
from biasvar.methods.costs import LANE
from biasvar.scenarios.sample import column_count

MOST_WEIGHTS = 1_000_000
MOST_EPOCHS = 1_000_000
GRIDS = {
    "width": (1, 2, 4, 8, 16, 32),
    "epochs": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000),
    "weight_decay": (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.001),
}


@dataclass(frozen=True, kw_only=True)
class NeuralNet(Method):
    """Takes `epochs` steps down Σᵢ lossᵢ + ½·weight_decay·‖weights‖², with free biases.

    The loss is half the squared error of the standardised response, or the cross-entropy.
    """

    parameters: ClassVar = {
        "width": Parameter(Count, 1),
        "epochs": Parameter(Count, 1),
        "weight_decay": Parameter(NonNegative, -1),
    }
    default_parameter: ClassVar = "width"
    parametric: ClassVar = True
    has_slopes = False
    stochastic: ClassVar = True
    shares: ClassVar = tuple(GRIDS)

    width: Count = 16
    epochs: Count = 500
    weight_decay: NonNegative = 0.2
    activation: Literal["tanh", "relu", "sigmoid"] = "tanh"

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        from biasvar.methods.iterative.neural_net_solver import NetSolver

        return NetSolver(x, seeds, self._path, self.activation, self.classes)

    @property
    def _path(self) -> list[tuple[int, int, float]]:
        """The width, epochs and weight decay at each position."""
        return list(zip(*map(self.each, GRIDS), strict=True))

    def grid(self, shape: Shape) -> tuple[Any, ...]:
        return GRIDS[self.parameter] if self.parameter else self.values

    def unsupported(self, value: Any, shape: Shape) -> str | None:
        if self.size(value, shape) > MOST_WEIGHTS:
            return f"a net has at most {MOST_WEIGHTS:,} weights; lower the width"
        if self.setting("epochs", value) > MOST_EPOCHS:
            return f"a net trains for at most {MOST_EPOCHS:,} epochs"
        return None

    def size(self, value: Any, shape: Shape) -> int:
        return self._weights(self.setting("width", value), shape)

    def _weights(self, width: int, shape: Shape) -> int:
        return width * (shape.p + 1) + column_count(self.classes) * (width + 1)

    def seconds(self, shape: Shape) -> float:
        longest = {(width, decay): epochs for width, epochs, decay in sorted(self._path)}
        work = sum(epochs * (self._weights(w, shape) + 25) for (w, _), epochs in longest.items())
        return shape.fits * work * (shape.n + 32) * LANE / 2  # single precision

    def memory(self, shape: Shape) -> float:
        width = max(self.each("width"))
        weights = sum(self._weights(each, shape) for each in self.each("width"))
        columns = 4 * width + 8 * (shape.p + 1) + 4 * (self.classes + 1) * len(self.values)
        return 8.0 * ((shape.n + shape.points) * columns + 8 * weights)
