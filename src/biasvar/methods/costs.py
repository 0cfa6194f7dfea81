"""What computing costs, in CPU seconds. A method's `seconds` counts its work in these units.

They were measured on one core of an AMD EPYC (Zen 5), as were the fitted costs that some solvers
use to choose between routes. Planning reads this file, so it loads nothing.
"""

from math import ceil, log2, sqrt

CALL = 1e-6  # a NumPy call on a small array
PASS = 1e-9  # one number in an elementwise NumPy operation, or one step of a scalar compiled loop
LANE = 1e-10  # one step of a compiled loop that vectorises
PRODUCT = 4e-11  # one multiplication and addition in a matrix product

LISTED = 2**23  # the most neighbours held at once, over all points
RESORTED = 64  # up to this k, sorting neighbours again beats a new search in each scaled fold
TREE_GROWTH = 1.55  # each predictor past the second multiplies a k-d tree's time by this


def eigen_seconds(k: int) -> float:
    """For the eigenvectors of a symmetric k × k matrix."""
    return 40 * CALL + k * k * (80 * PASS + k * LANE)


def list_width(k: int, held: float = 0.0) -> int:
    """Enough neighbours, nearly always, to hold k after a share of the rows is held out."""
    return ceil((k + 3.5 * sqrt(k * held)) / (1 - held)) + 3 + k // 100


def windows_pay(n: int, splits: int, queries: int, width: int) -> bool:
    """Whether, on one predictor, running sums for each split beat a list for each query."""
    return splits * (20 * CALL + 15 * PASS * n) < queries * 2 * PASS * width


def sorting_seconds(n: int, p: int, width: int) -> float:
    """For one point's neighbours, by measuring the distance to every row."""
    distance = LANE * (min(p, 11) + p / 10)  # past 11 predictors a matrix product takes over
    return n * (distance + 1.3 * PASS) + 5 * PASS * width


def tree_seconds(n: int, p: int, width: int) -> float:
    """For one point's neighbours, from a k-d tree."""
    return PASS * (100 * log2(n) + 90 * width) * TREE_GROWTH ** min(max(p - 2, 0), 30)
