"""Array types, and the letters in which every shape is written.

R  replicates in a batch       n  training rows     C  complexities on a path
B  designs: R, or 1 if shared  p  predictors        q  response columns
T  held-out rows, all splits   m  query points      K  classes

A regression has one response column. Two classes also have one, the indicator of the second;
more classes have one indicator each.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
