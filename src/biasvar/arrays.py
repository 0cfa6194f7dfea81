"""Array types, and the letters in which every shape is written.

R  replicates in a batch       n  training rows     C  complexities on a path
B  designs: R, or 1 if shared  p  predictors        q  response columns
T  held-out rows, all splits   m  query points      K  classes

A regression has one response column. Two classes also have one, the indicator of the second;
more classes have one indicator each.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def for_each(R: int, values: NDArray[Any]) -> NDArray[Any]:
    """A view with a row for each of R replicates, where one row may have stood for all."""
    return np.broadcast_to(values, (R, *values.shape[1:]))
