"""What a search for neighbours costs. Planning reads this too, so it loads nothing."""

from math import ceil, log2, sqrt

LISTED = 2**23  # the most neighbours held at once, over all points


def list_width(k: int, held: float = 0.0) -> int:
    """Enough neighbours, nearly always, to hold k after a share of the rows is held out."""
    return ceil((k + 3.5 * sqrt(k * held)) / (1 - held)) + 3 + k // 100


def search_seconds(n: int, p: int, width: int) -> float:
    """For one point, by the quickest route."""
    return 3e-9 * width if p == 1 else min(sorting_seconds(n, p, width), tree_seconds(n, p, width))


def sorting_seconds(n: int, p: int, width: int) -> float:
    """For one point, by measuring the distance to every row."""
    return 1e-9 * (n * (1.3 + 0.1 * min(p, 11) + 0.01 * p) + 5 * width)


def tree_seconds(n: int, p: int, width: int) -> float:
    """For one point, from a k-d tree, whose advantage fades as p grows."""
    return 1e-9 * (100 * log2(n) + 90 * width) * 1.55 ** min(max(p - 2, 0), 30)
