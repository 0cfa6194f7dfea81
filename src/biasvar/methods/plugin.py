"""Any estimator with `fit` and `predict`: one whole fit for each replicate, position and split."""

import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import log2
from typing import Any

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.errors import StudyError
from biasvar.methods.adapter.answers import Answer, linear_terms
from biasvar.methods.adapter.builder import Builder
from biasvar.methods.adapter.isolation import contained
from biasvar.methods.adapter.trial import Trial
from biasvar.methods.base import Coefficients, Fit, Method, Shape, Solver
from biasvar.usercode import Held, is_machine_fault, load, ordinary

# By a plug-in's settings: the plug-in, the object that its reference named, and its trial.
_trials: dict[tuple[str, tuple[int, ...]], tuple["Plugin", Any, Trial]] = {}


@dataclass(frozen=True, kw_only=True)
class Plugin(Method):
    """`reference` is called with `params`, and with each value under the name `parameter`.

    It is fitted to the classes 0 to K − 1. `labels` are the user's own names for these, by which
    settings such as `class_weight` may call them.
    """

    stochastic = True

    reference: str
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)
    labels: tuple[Any, ...] = ()

    def solver(self, x: Floats, seeds: Sequence[int]) -> Solver:
        trial = self._trial()
        if not trial.builders:
            raise trial.first
        return PluginSolver(x, seeds, trial, self.reference)

    @property
    def decides(self) -> bool:
        return bool(self.classes)

    @property
    def lacks_probabilities(self) -> str | None:
        if self.classes and not self._trial().gives_probabilities:
            return "it gives only labels, and has no predict_proba"
        return None

    @property
    def accepts_gaps(self) -> bool:
        return self._trial().accepts_gaps

    @property
    def original_units(self) -> bool:  # type: ignore[override]
        return self._trial().reads_codes

    @property
    def centred(self) -> bool:
        return self._trial().can_be_centred

    @property
    def tie_metric(self) -> None:
        return None

    def estimand(self) -> None:
        return None

    def refusal(self, shape: Shape) -> str | None:
        fault = self._trial().fault
        if fault is None or fault.startswith(self.reference):
            return fault
        return f"{self.reference}: {fault}"

    def default(self, name: str) -> Any:
        """The estimator's own value of a keyword, if it has one and can be built."""
        trial = replace(self, parameter=None, values=(None,))._trial()
        if trial.builders and name in trial.builders[0].named:
            return trial.builders[0].named[name]
        return trial.first.get_params().get(name) if hasattr(trial.first, "get_params") else None

    def seconds(self, shape: Shape) -> float:
        """As for a decision tree, times the members of an ensemble."""
        members = [self._trial().members] * len(self.values)
        if str(self.parameter).endswith("n_estimators"):
            members = [v if isinstance(v, int) else 100 for v in self.values]
        fits = 1 + shape.splits + shape.leave_one_out * shape.n
        fit = 4e-4 + 1e-8 * shape.n * shape.p * log2(shape.n + 1)
        return sum(members) * (fits * fit + 2e-7 * shape.points)

    def _trial(self) -> Trial:
        """Made once for all scenarios, and again if the code is edited."""
        # Objects of one name may differ. The entry keeps them alive, so their ids stay their own.
        objects = tuple(map(id, _held([self.reference, self.params, self.values])))
        key = repr(self), objects
        try:
            source = load(self.reference)
            if key not in _trials or _trials[key][1] is not source:
                _trials[key] = self, source, Trial(self._builders(source), self.classes)
        except StudyError as error:
            return Trial.failed(error)
        return _trials[key][2]

    def _builders(self, source: Any) -> list[Builder]:
        labels = self.labels or tuple(range(self.classes))
        varied = [{self.parameter: value} if self.parameter else {} for value in self.values]
        return [Builder(source, {**self.params, **keyword}, labels) for keyword in varied]


def _held(value: Any) -> Iterator[Held]:
    if isinstance(value, Held):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _held(item)


class PluginSolver(Solver):
    def __init__(self, x: Floats, seeds: Sequence[int], trial: Trial, name: str) -> None:
        super().__init__(x)
        self.seeds, self.trial, self.name = seeds, trial, name
        self.proven: set[int] = set()  # positions on the path whose keywords have worked

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        return self._path(y, rows, at, keep=lambda r, c, answer: None)

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        (R, q, n), C, p = y.shape, len(self.trial.builders), self.x.shape[2]
        estimators = np.full((R, C), None) if "estimators" in self.wanted else None
        terms = np.full((R, q, C, 1 + p), np.nan) if "slopes" in self.wanted else None

        def keep(r: int, c: int, answer: Answer) -> None:
            fitted = [estimator for estimator, _ in answer.estimators]
            if estimators is not None and fitted:
                estimators[r, c] = fitted[0] if len(fitted) == 1 else fitted
            if terms is not None:
                _fill_terms(terms[r, :, c], answer, self.x[r % len(self.x)])

        points = np.concatenate([self.x, at], axis=1)
        points = np.broadcast_to(points, (R, *points.shape[1:]))
        path = self._path(y, np.broadcast_to(np.arange(n), (R, n)), points, keep)
        coefficients = None
        if terms is not None:
            names = ("intercept", *range(p))
            coefficients = Coefficients(names, terms, np.full(terms.shape, np.nan))
        return Fit(path[..., :n], path[..., n:], coefficients=coefficients, estimators=estimators)

    def _path(
        self, y: Floats, rows: Ints, at: Floats, keep: Callable[[int, int, Answer], None]
    ) -> Floats:
        """As `refit`, and `keep` is shown each fit that succeeds."""
        (R, q, _), builders, fitter = y.shape, self.trial.builders, self.trial.fitter
        columns = 2 * q if self.trial.classes else q
        path = np.full((R, columns, len(builders), at.shape[1]), np.nan)
        with contained():
            for r, kept in enumerate(rows):
                data = self.x[r % len(self.x), kept], y[r][:, kept], at[r]
                for c, builder in enumerate(builders):
                    if sklearn := sys.modules.get("sklearn"):
                        sklearn.set_config(skip_parameter_validation=c in self.proven)
                    try:
                        answer = fitter(builder, self.seeds[r], *data)
                        keep(r, c, answer)
                    except (Exception, SystemExit) as error:
                        self._fail(r, c, error)
                    else:
                        path[r, :, c] = answer.columns
                        if answer.estimators:
                            self.proven.add(c)
        return path

    def _fail(self, r: int, c: int, error: BaseException) -> None:
        if is_machine_fault(error):
            error.add_note(f"in a fit of {self.name}; it is not recorded, so run the study again")
            raise error
        traceback.clear_frames(error.__traceback__)
        self.failures.setdefault((r, c), ordinary(error))


def _fill_terms(terms: Floats, answer: Answer, x: Floats) -> None:
    """Put each estimator's intercept and slopes in its rows of `terms` (q, 1 + p)."""
    for estimator, columns in answer.estimators:
        found = linear_terms(estimator, x)
        if found is not None and len(found) == len(columns):
            terms[columns] = found
