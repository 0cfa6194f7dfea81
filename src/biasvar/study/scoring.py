"""The `cv`, `metrics`, `losses` and `tune` sections: how fits are scored, and how one is chosen."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import MISSING, fields, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, get_args, get_type_hints

from pydantic import BeforeValidator, Field, create_model

from biasvar.errors import Fault, at, choose, lowered
from biasvar.methods import Method
from biasvar.metrics.base import DECOMPOSITION, Measurement
from biasvar.metrics.losses import LOSSES, ZERO_ONE, Loss
from biasvar.metrics.named import METRICS
from biasvar.metrics.named.relative import tested_at_one_point
from biasvar.seeds import digest
from biasvar.study.files import is_code, reference_to
from biasvar.study.forms import NUMERIC, Choice, Either, Many, Section, Text, as_list
from biasvar.study.resolved import Case, Model
from biasvar.validation import ESTIMATORS, ErrorEstimator, KFold
from biasvar.validation.selection import Tune
from biasvar.validation.tuned import Tuned

LossName: Any = Choice[Literal[tuple(LOSSES)]]  # type: ignore[misc]
UNTUNED = "is not tuned, so it is not compared and makes no predictions"


class CvOptions(Section):
    example: ClassVar[str] = "{kfold: 10, loo: true}, or {} for none"

    stratify: bool | None = None
    """Whether splits keep the classes' shares. By default only on your own data."""


def _number(hint: Any) -> Any:
    """A setting's type in a study file. One that is typed `number | str` may be a formula."""
    if str not in get_args(hint):
        return Annotated[hint, NUMERIC]
    number = get_args(hint)[0]
    return Either[Annotated[number, NUMERIC] | Text]  # type: ignore[misc, valid-type]


def _key(kind: type[ErrorEstimator]) -> tuple[Any, Any]:
    """An estimator's type and default under `cv`.

    With no settings it is true or false; with one that it needs, that number; else a mapping.
    """
    hints = get_type_hints(kind, include_extras=True)
    own = [field for field in fields(kind) if not field.kw_only]
    settings: Any = {f.name: (_number(hints[f.name]), f.default) for f in own}
    about = str(kind.__doc__).partition("\n")[0]
    if not own:
        return bool, Field(False, description=about)
    if own[0].default is MISSING:
        number = settings[own[0].name][0]
        hint = Either[number | Many[number]] if kind.several else number  # type: ignore[misc, valid-type]
        return hint | None, Field(None, description=about)
    section = create_model(f"{kind.__name__}Section", __base__=Section, **settings)
    return Either[bool | section], Field(False, description=about)  # type: ignore[misc, valid-type]


_KEYS: Any = {kind.key: _key(kind) for kind in ESTIMATORS}
CvSection: Any = create_model(
    "CvSection", __base__=CvOptions, __doc__="Error estimators; {} for none.", **_KEYS
)


class TuneSection(Section):
    """What "tuned" means."""

    example: ClassVar[str] = "{selector: kfold10, rule: one_se}"

    selector: Annotated[Text, BeforeValidator(lowered)] | None = None
    """Such as kfold10, loo or gcv. By default the first that the study runs."""
    rule: Choice[Literal["min", "one_se"]] = "min"
    loss: LossName | None = None
    """By default the first of the losses."""


class TunedBySection(CvSection):
    """One error estimator, as under `cv`, and how to choose by it."""

    example: ClassVar[str] = "{kfold: 5, rule: min}"

    selector: Annotated[Text, BeforeValidator(lowered)] | None = None
    """Where the estimator gives several scores, as the bootstrap does. By default the first."""
    rule: Choice[Literal["min", "one_se"]] = "min"
    loss: LossName | None = None
    """By default the one that the study is tuned by."""
    stratify: bool | None = None
    """Whether its splits keep the classes' shares. By default as under `cv`."""


def read_estimators(cv: CvOptions, cases: Sequence[Case]) -> tuple[ErrorEstimator, ...]:
    """Splits keep the classes' shares on own data, but in a simulation only if asked to.

    There they would tie each fold to the rest, and bias the estimate of the risk.
    """
    scenario, found = cases[0].scenario, []
    stratify = "fresh rows" not in scenario.gives if cv.stratify is None else cv.stratify
    if cv.stratify and not scenario.classes:
        raise Fault("needs classes, and the response is a number", "stratify")
    options = {
        "stratify": stratify and bool(scenario.classes),
        "forward": scenario.times is not None,
    }
    kind: Any
    for kind in ESTIMATORS:
        given = getattr(cv, kind.key)
        if given is True:
            found.append(kind(**options))
        elif isinstance(given, Section):
            found.append(kind(**given.model_dump(), **options))
        elif given:
            found += [kind(number, **options) for number in sorted(set(as_list(given)))]
    for estimator, case in product(found, cases):
        if reason := estimator.unsuited(case.scenario):
            raise Fault(reason, estimator.key)
    return tuple(found)


def read_metrics(given: Any, folder: Path, cases: Sequence[Case]) -> tuple[Measurement, ...]:
    found: dict[str, Measurement] = {}
    for i, entry in enumerate(as_list(given or [])):
        with at(i):
            if is_code(entry):
                from biasvar.metrics.named.own import OwnMetric

                reference = reference_to(entry, folder)
                measurement: Measurement = OwnMetric(
                    reference=reference, name=re.split(r"[:.]", reference)[-1]
                )
            else:
                _require_further(lowered(entry))
                measurement = METRICS[choose(entry, METRICS, "metric")]()
            if measurement.name in found and is_code(entry):
                raise Fault(f"two metrics are called {measurement.name}; rename one")
            found[measurement.name] = measurement
            for case in cases:
                if reason := measurement.unsuited(case.scenario):
                    raise Fault(f"{measurement.name} has no meaning here: {reason}")
    return tuple(found.values())


def _require_further(name: str) -> None:
    """Many of the tables' metrics are asked for elsewhere, or need no asking."""
    if name in LOSSES:
        raise Fault(f"{name} is a loss; list it under losses")
    for loss in LOSSES.values():
        if name in (loss.metric("train"), loss.metric("test")):
            raise Fault(f"{name} comes with losses: [{loss.name}]; leave it out here")
    if name in (metric.name for metric in DECOMPOSITION):
        raise Fault(f"{name} is always reported where it has a meaning; leave it out")


def read_losses(given: Any, classes: int, needed: Iterable[str | None]) -> list[Loss]:
    """Those that are `needed`, as squared loss is by GCV, are added."""
    names = [*as_list(given or ("zero_one" if classes else "squared")), *filter(None, needed)]
    if classes:
        suited = [name for name, loss in LOSSES.items() if loss.for_classes]
    else:
        suited = [name for name, loss in LOSSES.items() if loss.for_numbers]
    for name in names:
        if name not in suited:
            advice = f"use {' or '.join(suited)}"
            if classes:
                advice += ", or for a table of numbers set task: regression"
            needs = "a numeric response" if classes else "classes"
            raise Fault(f"{name} needs {needs}; {advice}")
    return [LOSSES[name] for name in dict.fromkeys(names)]


def read_tune(
    section: TuneSection | TunedBySection,
    estimators: Sequence[ErrorEstimator],
    losses: Sequence[Loss],
) -> Tune | None:
    folds = [each for each in estimators if isinstance(each, KFold)]
    preferred = [*reversed(folds), *estimators]  # the most folds come first
    owners = {name: each for each in preferred for name in each.selectors}
    selector = section.selector
    if selector is None or (selector == "kfold" and folds):
        selector = next(iter(owners), None)
    elif selector not in owners:
        advice = f"add it there, or choose from {', '.join(owners)}" if owners else "add it there"
        raise Fault(f"{selector!r} is not an estimator under cv; {advice}", "selector")
    if section.loss and LOSSES[section.loss] not in losses:
        raise Fault(f"{section.loss} is not among the study's losses; add it there", "loss")
    if selector is None:
        return None
    owner = owners[selector]
    loss = section.loss or owner.only_loss or losses[0].name
    if section.rule not in owner.rules or owner.only_loss not in (None, loss):
        only = f"rule {' or '.join(owner.rules)} and {owner.only_loss or loss} loss"
        raise Fault(f"{selector} tunes only by {only}; add another estimator under cv")
    return Tune(owner, selector, section.rule, LOSSES[loss])


class Scoring(NamedTuple):
    estimators: tuple[ErrorEstimator, ...]
    losses: tuple[Loss, ...]
    measurements: tuple[Measurement, ...]
    tune: Tune | None


def read_scoring(section: Any, folder: Path, cases: Sequence[Case]) -> Scoring:
    """From the study's `cv`, `metrics`, `losses` and `tune`."""
    with at("cv"):
        estimators = read_estimators(section.cv, cases) if cases else ()
    with at("metrics"):
        measurements = read_metrics(section.metrics, folder, cases)
    needed = [each.only_loss for each in estimators]
    if cases and "fresh rows" not in cases[0].scenario.gives:  # a simulation has its MSE anyway
        needed += [metric.loss for each in measurements for metric in each.metrics]
    with at("losses"):
        losses = read_losses(section.losses, cases[0].scenario.classes if cases else 0, needed)
        for loss, case in product(losses, cases):
            if not loss.by_row and tested_at_one_point(case.scenario):
                raise Fault(f"{loss.name} compares test points, and test gives only one")
    with at("tune"):
        tune = read_tune(section.tune, estimators, losses)
    with at("cv"):
        for case in cases:
            _require_pairs(tune, case)
    return Scoring(estimators, tuple(losses), measurements, tune)


def _require_pairs(tune: Tune | None, case: Case) -> None:
    if tune and not tune.loss.by_row and tune.estimator.scored_rows(case.scenario) < 2:
        cause = f"holds out one row, and {tune.loss.name} compares rows; hold out more"
        raise Fault(cause, tune.estimator.key)


def with_some_score(scoring: Scoring, cases: Sequence[Case]) -> Scoring:
    """Adds 0-1 loss where all models give only labels, since no other loss would score any."""
    if ZERO_ONE in scoring.losses or not cases[0].scenario.classes:
        return scoring
    if all(model.method.lacks_probabilities for case in cases for model in case.models):
        return scoring._replace(losses=(*scoring.losses, ZERO_ONE))
    return scoring


def tuned_by(model: Model, section: TunedBySection, case: Case, scoring: Scoring) -> Model:
    """The model with its choice of position made part of its method, and so a path of one."""
    estimators = read_estimators(section, [case])
    if len(estimators) != 1:
        raise Fault(f"needs exactly one error estimator, as in {section.example}")
    usual = scoring.tune.loss if scoring.tune else scoring.losses[0]
    losses = read_losses([usual.name], case.scenario.classes, [section.loss])
    tune = read_tune(section, estimators, losses)
    assert tune
    if lacking := tune.estimator.lacks(model.method):
        raise Fault(f"needs {lacking}, which this model lacks", tune.estimator.key)
    _require_pairs(tune, case)
    fits = tune.estimator.fits(case.scenario)
    method = Tuned(method=model.method, tune=tune, flexibility=model.flexibility, inner_fits=fits)
    return replace(
        model,
        method=method,
        content=digest(model.content, repr(tune), repr(model.flexibility)),
        parameter=None,
        complexities=(math.nan,),
        settings=(None,),
        direction=0,
        others={},
    )


def notes(scoring: Scoring, cases: Sequence[Case]) -> Iterator[str]:
    """Where a name would mislead, or a model would silently lack some of its results."""
    fewest = min(case.scenario.n for case in cases)
    models = {model.name: model.method for case in cases for model in case.models}
    for each in scoring.estimators:
        if isinstance(each, KFold) and each.folds > fewest:
            yield f"With fewer than {each.folds} rows, {each.name} is leave-one-out."
        lacking = [each.lacks(method) for method in models.values()]
        if all(lacking) and not each.optional:
            raise Fault(f"needs {lacking[0]}, and no model has any", "cv", each.key)
    for measurement in scoring.measurements:
        counts_slopes = "slopes" in measurement.wanted and not measurement.references
        if counts_slopes and not any(method.has_slopes for method in models.values()):
            raise Fault(f"{measurement.name} needs slopes, and no model has any", "metrics")
    paths = {name: method for name, method in models.items() if len(method.values) > 1}
    if len(models) > 1 or "fresh rows" not in cases[0].scenario.gives:
        yield from _untuned(scoring.tune, paths)
    on_values = [loss.name for loss in scoring.losses if not loss.on_decisions]
    if on_values and cases[0].scenario.classes:
        for name, method in models.items():
            if reason := method.lacks_probabilities:
                yield f"{name} is left out of {' and '.join(on_values)} loss: {reason}."
                if name in paths and scoring.tune and not scoring.tune.loss.on_decisions:
                    yield f"Unless tune.loss is zero_one, {name} {UNTUNED}."


def _untuned(tune: Tune | None, paths: dict[str, Method]) -> Iterator[str]:
    if tune is None:
        if paths:
            yield f"With no cross-validation, a model with several complexities {UNTUNED}."
        return
    for needed in {tune.estimator.lacks(method) for method in paths.values()} - {None}:
        label = tune.estimator.selectors[tune.selector]
        yield f"{label[0].upper()}{label[1:]} needs {needed}. A model without them {UNTUNED}."
