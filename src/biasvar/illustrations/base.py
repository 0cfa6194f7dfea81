"""What an illustration is: frozen settings, and one pure call that gives its tables."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Illustration(ABC):
    """A subclass's typed fields are its settings, written at the top level of the study file."""

    @abstractmethod
    def tables(self, seed: int) -> dict[str, Columns]:
        """Its tables by name. A `simulated` column stands beside its `formula` and its `mcse`."""


def stack(parts: Iterable[dict[str, Any]]) -> Columns:
    """One table from parts with the same columns. A single value fills its column in its part."""
    filled = [
        dict(zip(part, np.broadcast_arrays(*map(np.atleast_1d, part.values())), strict=True))
        for part in parts
    ]
    return {name: np.concatenate([part[name] for part in filled]) for name in filled[0]}
