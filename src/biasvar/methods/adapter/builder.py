"""How a plug-in's estimator is made from its keywords: unfitted, seeded and on one core."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from biasvar.errors import StudyError, nearest
from biasvar.methods.adapter.keywords import in_codes, like_default, restored, signature
from biasvar.usercode import reseed

THREAD_KEYWORDS = ("num_threads", "nthread", "thread_count")  # of LightGBM, XGBoost and CatBoost


class Builder:
    """A class, a factory or a ready estimator, with keywords.

    Keywords that the call does not take, such as a pipeline's `step__name`, go to `set_params`.
    `labels` are the user's names for the classes, if there are classes.
    """

    def __init__(self, source: Any, keywords: Mapping[str, Any], labels: Sequence = ()) -> None:
        ready = hasattr(source, "fit") and not isinstance(source, type)
        if not ready and not callable(source):
            raise StudyError("it is neither a class nor a function that gives an estimator")
        self.factory: Any = partial(deepcopy, _unfitted(source)) if ready else source
        self.named, takes_any = ({}, False) if ready else signature(source)
        self.labels = labels
        self.direct: dict[str, Any] = {}
        self.nested: dict[str, Any] = {}
        for name, given in keywords.items():
            value = _unfitted(restored(given))
            if name in self.named or (takes_any and "__" not in name):
                meant = like_default(name, value, self.named.get(name))
                self.direct[name] = 1 if name in THREAD_KEYWORDS else meant
            else:
                self.nested[name] = value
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
    def estimator(self, seed: int, codes: Mapping[int, int] | None = None) -> Iterator[Any]:
        """A new estimator, with every `random_state` that was left open drawn from `seed`.

        A classifier is told the `codes` of the classes that it will be fitted to.
        """
        reseed(seed)
        seed = int(seed) % 2**31  # some libraries keep it in a signed integer
        made = self._make(seed)
        with ExitStack() as stack:
            for part in parts(made):
                settings, changes = vars(part), {}
                is_open = settings.get("random_state", 0) is None
                if is_open and not (self.uses_global and part is made):
                    seed = (seed + 1_000_003) % 2**31
                    changes["random_state"] = seed
                if settings.get("n_jobs") is not None:
                    changes["n_jobs"] = 1
                if codes and declared_kind(part) != "regressor":
                    changes |= in_codes(settings, codes, self.labels)
                # A factory may use the same part again.
                stack.callback(settings.update, {name: settings[name] for name in changes})
                settings.update(changes)
            with warnings.catch_warnings(), np.errstate():  # one fit's settings end with it
                yield made

    def _make(self, seed: int) -> Any:
        try:
            made = self.factory(**deepcopy(self.direct) | dict.fromkeys(self.seed_names, seed))
        except TypeError:
            self._check_keywords(self.named, [name for name in self.nested if "__" not in name])
            raise
        if self.nested:
            defaults = made.get_params() if hasattr(made, "get_params") else {}
            self._check_keywords({**self.named, **defaults}, list(self.nested))
            given = deepcopy(self.nested)
            made.set_params(**{k: like_default(k, v, defaults[k]) for k, v in given.items()})
        if not isinstance(self.factory, type) and _would_resume(made):
            return _unfitted(made)
        return made

    def _check_keywords(self, valid: Mapping[str, Any], names: list[str]) -> None:
        for name in names:
            if name not in valid:
                hint = nearest(name, valid) if valid else "it takes none"
                raise StudyError(f"it has no keyword {name!r}; {hint}")


def _unfitted(estimator: Any) -> Any:
    """The estimator as scikit-learn's `clone` gives it, if any part of it has been fitted."""
    if not hasattr(estimator, "fit") or not any(map(_has_learnt, parts(estimator))):
        return estimator
    from sklearn.base import clone

    with suppress(TypeError, RuntimeError):  # it has no `get_params`, or alters its keywords
        return clone(estimator)
    named, _ = signature(type(estimator))
    if not named.keys() <= vars(estimator).keys():
        return estimator
    settings = deepcopy({name: v for name, v in vars(estimator).items() if name[-1] != "_"})
    new = type(estimator)(**{name: deepcopy(vars(estimator)[name]) for name in named})
    vars(new).update(settings)
    return new


def _has_learnt(part: Any) -> bool:
    """By scikit-learn's convention, what a fit learns has a name like `coef_`."""
    learnt = {name for name in vars(part) if name.endswith("_") or name == "_Booster"}
    return bool(learnt) and not learnt <= signature(type(part))[0].keys()


def _would_resume(estimator: Any) -> bool:
    """Whether a factory has handed out an estimator whose next fit may go on from its last."""
    return any(
        (part is estimator or vars(part).get("warm_start")) and _has_learnt(part)
        for part in parts(estimator)
    )


def parts(estimator: Any) -> list[Any]:
    """The estimator and all those inside it, each once."""
    found, waiting, seen = [], [estimator], set()
    for item in waiting:
        if item is None or isinstance(item, str | int | float | type) or id(item) in seen:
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
