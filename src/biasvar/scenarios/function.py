"""Functions of x, as truths and noise levels are given."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import StudyError


@dataclass(frozen=True)
class Function:
    """One value for each row of an (m, p) array."""

    content: str  # names it in seeds and messages, so it holds no folder and no stray spaces
    call: Callable[[Floats], object] = field(compare=False)
    reference: str | None = None  # the user's code behind it, as `biasvar.usercode` loads it

    @classmethod
    def constant(cls, value: float) -> "Function":
        return cls(repr(float(value)), lambda x: value)

    def __call__(self, x: Floats) -> Floats:
        """Evaluate at x (..., p). Gives (...)."""
        rows = x.reshape(-1, x.shape[-1])
        with np.errstate(all="ignore"):
            values = np.asarray(self.call(rows), dtype=float)
        if values.shape not in [(), (len(rows),), (len(rows), 1)]:
            raise StudyError(
                f"{self.content} must give one number per row, "
                f"but gave shape {values.shape} for {len(rows)} rows"
            )
        return np.broadcast_to(values.ravel(), len(rows)).reshape(x.shape[:-1])

    def within(self, x: Floats, low: float, high: float, must_be: str) -> Floats:
        """Evaluate, and refuse the first value outside [low, high]."""
        values = self(x)
        valid = (values >= low) & (values <= high)
        if not valid.all():
            point = np.array2string(x[~valid][0], precision=4, threshold=6, separator=", ")
            raise StudyError(
                f"{self.content} is {values[~valid][0]:g} at x = {point}, but must be {must_be}"
            )
        return values
