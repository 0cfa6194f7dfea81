"""What planning must know of the sparse solvers, without compiling them."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Ge

from biasvar.methods.base import Method, Parameter, Shape
from biasvar.methods.costs import CALL, PASS, PRODUCT

NARROW = 150  # up to this many predictors, every split gets its own XᵀX
SHARED_GRAM = 1500  # up to this many, splits take the columns that they need from that of all rows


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

    def seconds(self, shape: Shape) -> float:
        """Of the products and the predictions. Each method adds its search."""
        n, p, slopes = shape.n, shape.p, self.columns * len(self.values) * shape.p
        products = (n + shape.held) * p * (5 * PASS + PRODUCT * min(p, SHARED_GRAM))
        predictions = (n + shape.held + shape.points) * slopes * PRODUCT
        return products + predictions + shape.fits * (10 * CALL + 2 * PASS * slopes)

    def memory(self, shape: Shape) -> float:
        n, p = shape.n, shape.p
        gram = 3 * p * p if p <= SHARED_GRAM else 0
        return 8.0 * (
            3 * n * p + gram + 2 * min(n, p) * p + 4 * self.columns * len(self.values) * p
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


def most_predictors(shape: Shape) -> int:
    return min(shape.p, shape.rows - 1)
