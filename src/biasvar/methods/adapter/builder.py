"""How a plug-in's estimator is made from its keywords, and kept quiet and repeatable."""

import inspect
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from biasvar.errors import StudyError, nearest
from biasvar.usercode import reseed, seeded


class Builder:
    """A class, a factory or a ready estimator, with keywords.

    Keywords that the call does not take, such as a pipeline's `step__name`, go to `set_params`.
    """

    def __init__(self, source: Any, keywords: Mapping[str, Any]) -> None:
        ready = hasattr(source, "fit") and not isinstance(source, type)
        if not ready and not callable(source):
            raise StudyError("it is neither a class nor a function that gives an estimator")
        self.factory: Any = (lambda: deepcopy(source)) if ready else source
        self.named, takes_any = _signature(self.factory)
        self.direct = {
            name: value
            for name, value in keywords.items()
            if name in self.named or (takes_any and "__" not in name)
        }
        self.nested = {name: value for name, value in keywords.items() if name not in self.direct}
        # scikit-learn reads None as the global generator, which is seeded; a new one costs more.
        self.uses_global = isinstance(source, type) and source.__module__.startswith("sklearn.")
        self.seed_names = [
            name
            for name, default in self.named.items()
            if keywords.get(name) is None and self._is_open_seed(name, default)
        ]

    def _is_open_seed(self, name: str, default: Any) -> bool:
        if default is None:
            return name in ("random_state", "seed") and not self.uses_global
        return name == "random_state"

    @contextmanager
    def estimator(self, seed: int) -> Iterator[Any]:
        """A new estimator, with every `random_state` that was left open drawn from `seed`."""
        reseed(seed)
        seed = int(seed) % 2**31  # some libraries keep it in a signed integer
        try:
            made = self.factory(**deepcopy(self.direct) | dict.fromkeys(self.seed_names, seed))
        except TypeError:
            self._check_keywords(None)
            raise
        if self.nested:
            self._check_keywords(made)
            made.set_params(**deepcopy(self.nested))
        inside = parts(made)[1:] if self.uses_global else parts(made)
        unseeded = [part for part in inside if vars(part).get("random_state", 0) is None]
        for position, part in enumerate(unseeded, 1):
            vars(part)["random_state"] = (seed + 1_000_003 * position) % 2**31
        try:
            with warnings.catch_warnings(), np.errstate():  # one fit's settings end with it
                yield made
        finally:  # a factory may use the same part again
            for part in unseeded:
                vars(part)["random_state"] = None

    def _check_keywords(self, made: Any) -> None:
        """Name a keyword that nothing takes. Without an estimator, only plain ones are judged."""
        valid = [*self.named, *(made.get_params() if hasattr(made, "get_params") else ())]
        for name in self.nested:
            if name not in valid and (made is not None or "__" not in name):
                hint = nearest(name, valid) if valid else "it takes none"
                raise StudyError(f"it has no keyword {name!r}; {hint}")


def _signature(factory: Any) -> tuple[dict[str, Any], bool]:
    """The keywords that a call names, with their defaults, and whether it takes any others."""
    try:
        found = inspect.signature(factory).parameters.values()
    except ValueError:  # compiled code may have no signature
        return {}, True
    named = {
        p.name: p.default for p in found if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }
    return named, any(p.kind is p.VAR_KEYWORD for p in found)


def parts(estimator: Any) -> list[Any]:
    """The estimator and all those inside it, each once."""
    found, waiting, seen = [], [estimator], set()
    for item in waiting:
        if isinstance(item, type) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, list | tuple | dict):
            waiting += item.values() if isinstance(item, dict) else item
        elif hasattr(item, "fit") and hasattr(item, "__dict__"):
            found.append(item)
            waiting += vars(item).values()
    return found


def declared_kind(estimator: Any) -> str | None:
    """Whether it is a "regressor" or a "classifier", if it says so in scikit-learn's way."""
    try:
        return estimator.__sklearn_tags__().estimator_type
    except AttributeError:
        return getattr(estimator, "_estimator_type", None)


@contextmanager
def contained() -> Iterator[None]:
    """Run user code silently, in this thread, and undo what it does to global settings."""
    with ExitStack() as stack:
        nowhere = stack.enter_context(Path(os.devnull).open("w", encoding="utf-8"))
        stack.enter_context(redirect_stdout(nowhere))
        stack.enter_context(redirect_stderr(nowhere))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(seeded(0))
        if joblib := sys.modules.get("joblib"):  # a job has one core, and workers are not seeded
            stack.enter_context(joblib.parallel_config(backend="sequential"))
        if sklearn := sys.modules.get("sklearn"):
            stack.enter_context(sklearn.config_context())
        yield
