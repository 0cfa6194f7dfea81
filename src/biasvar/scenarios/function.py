"""Functions of x, as truths and noise levels are given, and the user's code behind some."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import StudyError


@dataclass(frozen=True)
class Function:
    """One value for each row of an (m, p) array."""

    content: str  # names it in seeds and messages, so it holds no folder and no stray spaces
    call: Callable[[Floats], object] = field(compare=False)
    reference: str | None = None  # the user's code behind it, as `biasvar.usercode` loads it
    # Its slopes at a given p, if it is linear.
    slopes: Callable[[int], Floats] | None = field(default=None, compare=False)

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


@dataclass(frozen=True, eq=False)
class OwnCode:
    """One of the user's functions, with those of a scenario's settings that it names."""

    reference: str
    keywords: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def offered(cls, reference: str, settings: Mapping[str, Any], after: int) -> "OwnCode":
        """It takes `after` arguments first. With no settings to offer, it is not imported yet."""
        from biasvar import usercode

        named = usercode.keywords(reference, after) if settings else ()
        return cls(reference, {key: settings[key] for key in sorted(settings) if key in named})

    @property
    def content(self) -> str:
        """Its name in seeds and messages. A setting that it does not name changes no number."""
        name = PurePath(self.reference).name
        keywords = ", ".join(f"{key}={value!r}" for key, value in self.keywords.items())
        return f"{name}({keywords})" if keywords else name

    def __call__(self, *arguments: Any, seed: int = 0, given: str = "") -> Any:
        from biasvar import usercode

        def fresh(value: Any) -> Any:
            if isinstance(value, list):  # which the function may alter
                return [fresh(item) for item in value]
            return value.target if isinstance(value, usercode.Held) else value

        keywords = {key: fresh(value) for key, value in self.keywords.items()}
        return usercode.call(self.reference, *arguments, seed=seed, given=given, offered=keywords)
