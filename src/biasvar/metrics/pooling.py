"""Sums over blocks that come out the same, bit for bit, however the blocks were shared out."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from biasvar.arrays import Floats

Sums = dict[str, Floats]


class Span(NamedTuple):
    start: int  # a block's number
    length: int
    sums: Sums


class Pool:
    """Adds in one fixed binary tree over the block numbers, and holds its finished subtrees.

    Floating-point addition depends on its order, and this order depends on no job's range.
    """

    def __init__(self) -> None:
        self._spans: list[Span] = []

    def add(self, span: Span) -> None:
        """Spans must come in order, with no gaps."""
        while self._spans and self._spans[-1].length == span.length:
            if span.start // span.length % 2 == 0:
                break
            left = self._spans.pop()
            span = Span(left.start, 2 * left.length, _plus(left.sums, span.sums))
        self._spans.append(span)

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans)

    def total(self) -> Sums:
        return reduce(_plus, (span.sums for span in self._spans))


def _plus(left: Sums, right: Sums) -> Sums:
    return {name: left[name] + right[name] for name in left}
