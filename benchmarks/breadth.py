"""Every method at a tenth and at ten times its usual size, and through every other interface."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks import baselines, sparse, trees
from benchmarks.cells import BINARY, OFF_THE_TABLE, TABLE, Cell, chosen
from benchmarks.speed import QUICK, compare

USUAL = (*TABLE, *OFF_THE_TABLE, *sparse.BREADTH, trees.TREE, trees.FOREST, trees.BOOSTING)
LOOPS = baselines.LOOPS | sparse.LOOPS | trees.LOOPS
# With more rows or more splits, these loops would take minutes over their whole paths.
SHORT_PATHS = {"forest": (3,), "boosting": (10, 50)}


def breadth(only: str) -> Iterator[str]:
    return compare(chosen(variants(), only), {"loop": LOOPS}, QUICK)


def variants() -> Iterator[Cell]:
    yield from (cell for cell in USUAL if cell not in TABLE)
    for cell in USUAL:
        for other in (replace(cell, n=cell.n // 10), shortened(replace(cell, n=cell.n * 10))):
            if other not in TABLE:
                yield other
    for cell in {c.method: c for c in reversed(USUAL)}.values():
        if not cell.classes:
            yield replace(cell, variant="absolute loss", loss="absolute")
        if not cell.classes and cell.method != "sigmoid":
            yield replace(cell, variant="classes", **BINARY)
        # Leaving out each of a hundred rows would cost the net's loop minutes.
        n = 30 if cell.method in ("neural_net", "forest") else cell.n
        yield shortened(replace(cell, variant="leave-one-out", scheme="loo", n=n))
        yield replace(cell, variant="Monte Carlo CV", scheme="monte_carlo")
        yield replace(cell, variant="tied x", x="tied")
        yield replace(cell, variant="fixed design", design="fixed")
        yield replace(cell, variant="own data", own_data=True)


def shortened(cell: Cell) -> Cell:
    return replace(cell, values=SHORT_PATHS.get(cell.method, cell.values))
