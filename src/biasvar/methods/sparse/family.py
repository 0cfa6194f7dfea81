"""The settings, limits and costs that these methods share. It loads no kernel."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Ge

from biasvar.methods.base import Method, Parameter, Shape
from biasvar.methods.costs import CALL, PASS, PRODUCT


@dataclass(frozen=True, kw_only=True)
class SparseMethod(Method):
    """A linear fit that leaves some predictors out. The choice looks at y, so it is no smoother."""

    parametric: ClassVar = True
    selects: ClassVar = True

    def estimand(self) -> Method:
        """Least squares on all predictors, so that the bias of a slope includes leaving it out."""
        from biasvar.methods.ridge import Ridge

        return Ridge(parameter="penalty", values=(0.0,) * len(self.values), classes=self.classes)

    @property
    def columns(self) -> int:
        return self.classes if self.classes > 2 else 1

    @abstractmethod
    def most_chosen(self, n: int, p: int) -> int:
        """How many predictors a path may take in."""

    def room(self, n: int, p: int) -> int:
        """The columns of XᵀX to keep. Multiplying out all p is about 8 times quicker a column."""
        chosen = self.most_chosen(n, p)
        if p <= max(32, min(n, 8 * chosen)):
            return p
        return min(p - 1, 4 * chosen * self.columns)

    def seconds(self, shape: Shape) -> float:
        """Of the products and the predictions. Each method adds its search."""
        n, p, slopes = shape.n, shape.p, self.columns * len(self.values) * shape.p
        products = (n + shape.held) * p * (5 * PASS + PRODUCT * self.room(n, p))
        predicted = (n + shape.held + shape.points) * self.columns * len(self.values)
        predictions = predicted * (p * PRODUCT + 1.5 * PASS)
        return products + predictions + shape.fits * (10 * CALL + 2 * PASS * slopes)

    def memory(self, shape: Shape) -> float:
        n, p = shape.n, shape.p
        gram = self.room(n, p) * p * (3 if self.room(n, p) == p else 1)
        return 8.0 * (
            3 * n * p
            + gram
            + 2 * self.most_chosen(n, p) * p
            + 4 * self.columns * len(self.values) * p
        )


@dataclass(frozen=True, kw_only=True)
class SubsetMethod(SparseMethod):
    """Least squares on `size` predictors. For classes, the indicators share one choice of them."""

    parameters: ClassVar = {"size": Parameter(Annotated[int, Ge(0)], 1)}
    default_parameter: ClassVar = "size"
    scale_free: ClassVar = True

    def grid(self, shape: Shape) -> tuple[int, ...]:
        return tuple(range(min(most_predictors(shape), 30) + 1))

    def unsupported(self, value: int, shape: Shape) -> str | None:
        most = most_predictors(shape)
        return f"at most {most} predictors can be chosen here" if value > most else None

    def size(self, value: int, shape: Shape) -> int:
        return value + 1

    def most_chosen(self, n: int, p: int) -> int:
        return min(max(self.values), n, p)


def most_predictors(shape: Shape) -> int:
    return min(shape.p, shape.rows - 1)
