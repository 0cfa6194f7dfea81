"""The `cv`, `losses` and `tune` sections: how fits are scored, and how one is chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import MISSING, fields
from typing import Annotated, Any, ClassVar, Literal, get_type_hints

from pydantic import BeforeValidator, Field, create_model

from biasvar.errors import Fault, lowered
from biasvar.metrics.losses import LOSSES, Loss
from biasvar.study.forms import NUMERIC, Choice, Either, Many, Section, Text, listed
from biasvar.study.resolved import Case, Tune
from biasvar.validation import ESTIMATORS, ErrorEstimator, KFold

LossName: Any = Choice[Literal[tuple(LOSSES)]]  # type: ignore[misc]


class CvOptions(Section):
    example: ClassVar[str] = "{kfold: 10, loo: true}, or {} for none"


def _key(kind: type[ErrorEstimator]) -> tuple[Any, Any]:
    """An estimator's type and default under `cv`.

    With no settings it is true or false; with one that it needs, that number; else a mapping.
    """
    hints = get_type_hints(kind, include_extras=True)
    own = [field for field in fields(kind) if not field.kw_only]
    settings: Any = {f.name: (Annotated[hints[f.name], NUMERIC], f.default) for f in own}
    about = str(kind.__doc__).partition("\n")[0]
    if not own:
        return bool, Field(False, description=about)
    if own[0].default is MISSING:
        number = settings[own[0].name][0]
        hint = Either[number | Many[number]] if kind.several else number  # type: ignore[misc]
        return hint | None, Field(None, description=about)
    section = create_model(f"{kind.__name__}Section", __base__=Section, **settings)
    return Either[bool | section], Field(False, description=about)  # type: ignore[misc]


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


def read_estimators(cv: CvOptions) -> tuple[ErrorEstimator, ...]:
    found = []
    for kind in ESTIMATORS:
        given = getattr(cv, kind.key)
        if given is True:
            found.append(kind())
        elif isinstance(given, Section):
            found.append(kind(**given.model_dump()))
        elif given:
            found += map(kind, sorted(set(listed(given))))
    return tuple(found)


def read_losses(given: Any, classes: int, estimators: Sequence[ErrorEstimator]) -> list[Loss]:
    """Asking for an estimator of just one loss, as GCV is, adds that loss."""
    names = listed(given or ("zero_one" if classes else "squared"))
    names = [*names, *(each.only_loss for each in estimators if each.only_loss)]
    suited = [
        k for k, loss in LOSSES.items() if (loss.for_classes if classes else loss.for_numbers)
    ]
    for name in names:
        if name not in suited:
            advice = f"use {' or '.join(suited)}"
            if classes:
                advice += ", or for a table of numbers set task: regression"
            needs = "a numeric response" if classes else "classes"
            raise Fault(f"{name} needs {needs}; {advice}", "losses")
    return [LOSSES[name] for name in dict.fromkeys(names)]


def read_tune(
    section: TuneSection, estimators: Sequence[ErrorEstimator], losses: Sequence[Loss]
) -> Tune:
    folds = [each for each in estimators if isinstance(each, KFold)]
    owners = {name: each for each in (*folds[::-1], *estimators) for name in each.selectors}
    selector = section.selector
    if selector is None or (selector == "kfold" and folds):
        selector = next(iter(owners), None)
    elif selector not in owners:
        advice = f"add it there, or choose from {', '.join(owners)}" if owners else "add it there"
        raise Fault(f"{selector!r} is not an estimator under cv; {advice}", "tune", "selector")
    owner = owners[selector] if selector else ErrorEstimator
    loss = section.loss or owner.only_loss or losses[0].name
    if LOSSES[loss] not in losses:
        raise Fault(f"{loss} is not among the study's losses; add it there", "tune", "loss")
    if section.rule not in owner.rules or owner.only_loss not in (None, loss):
        only = f"rule {' or '.join(owner.rules)} and {owner.only_loss or loss} loss"
        raise Fault(f"{selector} tunes only by {only}; add another estimator under cv", "tune")
    return Tune(selector, section.rule, loss)


def notes(estimators: Sequence[ErrorEstimator], tune: Tune, cases: Sequence[Case]) -> Iterator[str]:
    """Where a name would mislead, or a model would silently lack its comparison or predictions."""
    fewest = min(case.scenario.n for case in cases)
    for each in estimators:
        if isinstance(each, KFold) and each.folds > fewest:
            yield f"With fewer than {each.folds} rows, {each.name} is leave-one-out."
    models = {model.name: model.method for case in cases for model in case.models}
    paths = [method for method in models.values() if len(method.values) > 1]
    wanted = len(models) > 1 or "fresh rows" not in cases[0].scenario.gives
    lacks = "is not tuned, so it is not compared and makes no predictions"
    if wanted and paths and tune.selector is None:
        yield f"With no cross-validation, a model with several complexities {lacks}."
    if wanted and tune.selector == "gcv" and not all(method.linear for method in paths):
        yield f"GCV needs degrees of freedom. A model without them {lacks}."
