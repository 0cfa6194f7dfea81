"""Any estimator with `fit` and `predict`, from scikit-learn or from the user's own file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import log2
from typing import Any, NamedTuple

from biasvar.arrays import Floats
from biasvar.errors import StudyError
from biasvar.methods.adapter.builder import Builder, contained, declared_kind, parts
from biasvar.methods.adapter.solver import PluginSolver
from biasvar.methods.base import Method, Shape, Solver
from biasvar.usercode import load


class Trial(NamedTuple):
    """What building the estimator, without fitting it, has shown."""

    source: Any
    fault: str | None
    members: float = 1.0  # of an ensemble; for other iterative fits, as many as cost the same


_trials: dict[str, Trial] = {}


@dataclass(frozen=True, kw_only=True)
class Plugin(Method):
    """`reference` is called with `params`, and with each value under the name `parameter`."""

    stochastic = True

    reference: str
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        source = load(self.reference)
        return PluginSolver(x, seeds, [self._builder(source, v) for v in self.values], self.classes)

    @property
    def tie_metric(self) -> None:
        return None

    def refusal(self, shape: Shape) -> str | None:
        return self._trial().fault

    def seconds(self, shape: Shape) -> float:
        """As for a decision tree, times the members of an ensemble."""
        members = [self._trial().members] * len(self.values)
        if str(self.parameter).endswith("n_estimators"):
            members = [v if isinstance(v, int) else 100 for v in self.values]
        fits = 1 + shape.splits + shape.leave_one_out * shape.n
        fit = 4e-4 + 1e-8 * shape.n * shape.p * log2(shape.n + 1)
        return sum(members) * (fits * fit + 2e-7 * shape.points)

    def _builder(self, source: Any, value: Any) -> Builder:
        return Builder(
            source, {**self.params, **({self.parameter: value} if self.parameter else {})}
        )

    def _trial(self) -> Trial:
        """A fault that only some values have is left to become their failure."""
        try:
            source = load(self.reference)
        except StudyError as error:
            return Trial(None, str(error))
        key = repr(self)
        if key not in _trials or _trials[key].source is not source:
            trials = (self._try(source, value) for value in self.values)
            first = next(trials)
            sound = (trial for trial in trials if not trial.fault)
            _trials[key] = next(sound, first) if first.fault else first
        return _trials[key]

    def _try(self, source: Any, value: Any) -> Trial:
        try:
            with contained(), self._builder(source, value).estimator(0) as estimator:
                self._check(estimator)
                return Trial(source, None, _members(estimator))
        except StudyError as error:
            return Trial(source, f"{self.reference}: {error}")
        except (Exception, SystemExit) as error:
            return Trial(source, f"{self.reference}: {type(error).__name__}: {error}")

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


def _members(estimator: Any) -> float:
    members = 1.0
    for settings in map(vars, parts(estimator)):
        if isinstance(count := settings.get("n_estimators"), int):
            members *= count
        elif "early_stopping" in settings and isinstance(settings.get("max_iter"), int):
            members *= min(settings["max_iter"], 200) / 4
    return max(members, 1.0)
