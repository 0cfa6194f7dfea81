"""A model before it meets a scenario, and what is left of it when it does."""

import math
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from biasvar.errors import StudyError
from biasvar.methods import Method, Shape
from biasvar.seeds import digest
from biasvar.study.forms import is_number, short_texts
from biasvar.study.resolved import Model


@dataclass(frozen=True, kw_only=True)
class Template:
    name: str
    method_name: str
    reference: str | None
    method: Method  # with its fixed settings
    params: dict[str, Any]
    parameter: str | None = None  # the one that varies
    path: dict[str, Any] = field(default_factory=dict)  # by how they are written; empty: a grid
    plug_in: bool = False

    def model(self, shape: Shape, classes: int) -> tuple[Model | None, dict[str | None, str]]:
        """The model for such a scenario, if any of it is left, and why values were left out."""
        values = tuple(self.path.values()) or self.method.values
        method = replace(self.method, values=values, classes=classes)
        # Asking a plug-in would import it, so that is left to `checks`.
        if not self.plug_in and (reason := method.refusal(shape)):
            return None, {None: f"{self.method_name} cannot run here: {reason}"}
        path = self._path(method, shape)
        left_out = {
            w: why for w, value in path.items() if (why := method.unsupported(value, shape))
        }
        kept = {written: value for written, value in path.items() if written not in left_out}
        if not kept:
            return None, left_out or {None: f"there are too few rows for {self.method_name}"}
        numbers = all(map(is_number, path.values()))
        places = {w: float(v if numbers else i) for i, (w, v) in enumerate(path.items())}
        method = replace(method, values=tuple(kept.values()))
        own = method.parameters.get(self.parameter or "")
        model = Model(
            name=self.name,
            method=method,
            method_name=self.method_name,
            reference=self.reference,
            content=self._content(method),
            parameter=self.parameter,
            complexities=tuple(places[w] if self.parameter else math.nan for w in kept),
            settings=tuple(kept),
            direction=own.direction if own and numbers else 0,
        )
        return model, left_out if self.path else {}

    def _path(self, method: Method, shape: Shape) -> dict[Any, Any]:
        if self.parameter is None:
            return {None: method.values[0]}
        if self.path:
            return self.path
        grid = method.grid(shape)
        if grid == (None,):
            raise StudyError(f"{self.parameter} has no default grid; list its values under vary")
        return dict(zip(short_texts(grid), grid, strict=True))

    def _content(self, method: Method) -> str:
        code = PurePath(self.reference or self.method_name).name
        settings = repr([sorted(self.params.items()), method.values])
        return digest(code, self.parameter, settings, method.classes)
