"""What can be learnt of a plug-in before a study's first fit: its faults, and what it can give."""

import inspect
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from biasvar.errors import StudyError
from biasvar.methods.adapter.answers import Answer, classify, classify_by_regression, regress
from biasvar.methods.adapter.builder import Builder, declared_kind, parts
from biasvar.methods.adapter.isolation import contained
from biasvar.usercode import is_machine_fault

UNUSED = re.compile(r"not used|unused|unknown param|ignor", re.IGNORECASE)
# Of scikit-learn, LightGBM and XGBoost: they say which predictors are categories.
CODE_KEYWORDS = ("categorical_features", "categorical_feature", "feature_types")


class Trial:
    """Estimators are built, position by position, only as far as a question needs.

    A fault that only some positions have is left to become their failure.
    """

    def __init__(self, builders: Sequence[Builder], classes: int) -> None:
        self.builders, self.classes = builders, classes
        self._built: dict[int, Any] = {}  # by position: an estimator, or a StudyError

    @classmethod
    def failed(cls, fault: StudyError) -> "Trial":
        """Of a plug-in that cannot even be loaded."""
        trial = cls([], 0)
        trial._built[0] = fault
        return trial

    @cached_property
    def first(self) -> Any:
        """The first estimator that can be built; if none can, the first fault."""
        for _, estimator in self._sound():
            return estimator
        return self._built[0]

    @cached_property
    def fault(self) -> str | None:
        if isinstance(self.first, StudyError):
            return str(self.first)
        builder, estimator = next(self._sound())
        return self._swallowed_keyword(builder, estimator)

    @cached_property
    def fitter(self) -> Callable[..., Answer]:
        """How a fit is made and read, which depends on the kind of response and of estimator."""
        if not self.classes:
            return regress
        return classify_by_regression if declared_kind(self.first) == "regressor" else classify

    @cached_property
    def gives_probabilities(self) -> bool:
        """An estimator that does not say what it is may give estimates through `predict`."""
        undeclared = []
        for builder, estimator in self._sound():
            kind = declared_kind(estimator)
            if kind != "regressor" and not hasattr(estimator, "predict_proba"):
                if kind == "classifier" or self.classes > 2:
                    return False
                undeclared.append(builder)
        answers = (self._small_fit(builder)[0] for builder in undeclared)
        return not undeclared or any(answer and not answer.labels_only for answer in answers)

    @cached_property
    def accepts_gaps(self) -> bool:
        """By its own word. A pipeline has none, but its steps raise if they cannot take a gap."""
        for builder, estimator in self._sound():
            if hasattr(estimator, "steps"):
                return self._small_fit(builder, gaps=True)[0] is not None
            with suppress(AttributeError):
                return bool(estimator.__sklearn_tags__().input_tags.allow_nan)
            return bool(getattr(estimator, "allow_nan", False))
        return False

    @cached_property
    def can_be_centred(self) -> bool:
        """Optimisers and kernels need x near 0. But only scikit-learn's kind of estimator says
        whether the origin means something to it, so no other is given a new one.
        """
        return all(
            declared_kind(estimator) and not any(map(_needs_the_origin, parts(estimator)))
            for _, estimator in self._sound()
        )

    @cached_property
    def reads_codes(self) -> bool:
        """Whether it takes some predictors for the numbers of categories, which scaling merges."""
        return any(_reads_codes(part) for _, built in self._sound() for part in parts(built))

    @cached_property
    def members(self) -> float:
        """The size of an ensemble; for other iterative fits, as many members as cost the same."""
        members = 1.0
        for settings in map(vars, parts(self.first)):
            if isinstance(count := settings.get("n_estimators"), int):
                members *= count
            elif "early_stopping" in settings and isinstance(settings.get("max_iter"), int):
                members *= min(settings["max_iter"], 200) / 4
        return max(members, 1.0)

    def _sound(self) -> Iterator[tuple[Builder, Any]]:
        for position, builder in enumerate(self.builders):
            if position not in self._built:
                self._built[position] = self._build(builder)
            if not isinstance(self._built[position], StudyError):
                yield builder, self._built[position]

    def _build(self, builder: Builder) -> Any:
        try:
            codes = {k: k for k in range(self.classes)}
            with contained(), builder.estimator(0, codes) as estimator:
                self._check(estimator)
                return estimator
        except StudyError as error:
            return error
        except (Exception, SystemExit) as error:
            if is_machine_fault(error):
                raise
            return StudyError(f"{type(error).__name__}: {error}")

    def _check(self, estimator: Any) -> None:
        predict = "predict"
        if self.classes and hasattr(estimator, "predict_proba"):
            predict = "predict_proba"
        for name in ("fit", predict):
            if not callable(getattr(estimator, name, None)):
                raise StudyError(
                    f"it gives a {type(estimator).__name__}, which has no {name} method"
                )
        if not self.classes and declared_kind(estimator) == "classifier":
            raise StudyError("it is a classifier, but the response is a number; use a regressor")
        if type(estimator).__module__.startswith("sklearn."):
            getattr(estimator, "_validate_params", lambda: None)()

    def _swallowed_keyword(self, builder: Builder, estimator: Any) -> str | None:
        """A call with `**keywords` takes a misspelt one too, and then nothing uses it.

        Such a keyword is refused if it is nearly a known one, or if a fit says that it is unused.
        """
        code = _source_text(builder.factory) + _source_text(type(estimator))
        unknown = [
            name
            for name in builder.direct
            if name not in builder.named and not re.search(rf"\b{re.escape(name)}\b", code)
        ]
        if not unknown:
            return None
        known = {*builder.named, *getattr(estimator, "get_params", dict)()} - {*unknown}
        complaints = " ".join(filter(UNUSED.search, self._small_fit(builder)[1].splitlines()))
        for name in unknown:
            unused = re.search(rf"\b{re.escape(name)}\b(?!=)", complaints)
            close = get_close_matches(name, sorted(known), 1, 0.6 if unused else 0.88)
            if close:
                return f"it has no keyword {name!r}; did you mean {close[0]!r}?"
            if unused:
                return f"it does not use the keyword {name!r}"
        return None

    def _small_fit(self, builder: Builder, gaps: bool = False) -> tuple[Answer | None, str]:
        """A fit to made-up rows, of the first width that it takes, and all that it said."""
        for p in (2, 1, 10):
            rng = np.random.default_rng(0)
            x, y = rng.random((60, p)), rng.random((1, 60))
            if self.classes:
                y = np.eye(self.classes)[np.arange(60) % self.classes].T
                y = y[1:] if self.classes == 2 else y
            if gaps:
                x[range(p), range(p)] = np.nan
            said = io.StringIO()
            try:
                with (
                    contained(),
                    redirect_stdout(said),
                    redirect_stderr(said),
                    warnings.catch_warnings(record=True, action="always") as warned,
                ):
                    answer = self.fitter(builder, 0, x, y, (x + x[::-1]) / 2)
            except (Exception, SystemExit) as error:
                if is_machine_fault(error):
                    raise
            else:
                return answer, "\n".join([said.getvalue(), *(str(w.message) for w in warned)])
        return None, ""


def _needs_the_origin(part: Any) -> bool:
    """It has no intercept, takes no negative x, or is a pipeline, which may take logarithms."""
    if hasattr(part, "steps") or not getattr(part, "fit_intercept", True):
        return True
    with suppress(AttributeError):
        return bool(part.__sklearn_tags__().input_tags.positive_only)
    return False


def _reads_codes(part: Any) -> bool:
    if any(isinstance(vars(part).get(name), list | tuple | np.ndarray) for name in CODE_KEYWORDS):
        return True
    with suppress(AttributeError):
        return hasattr(part, "predict") and bool(part.__sklearn_tags__().input_tags.categorical)
    return False


def _source_text(code: Any) -> str:
    """The text of the module in which a class or function is defined, if there is any."""
    with suppress(TypeError, OSError):
        return inspect.getsource(inspect.getmodule(code))  # type: ignore[arg-type]
    with suppress(TypeError, OSError):
        return inspect.getsource(code)
    return ""
