"""The `cv`, `losses` and `tune` sections: how fits are scored, and how one is chosen."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal

from annotated_types import Interval
from pydantic import BeforeValidator

from biasvar.errors import Fault, lowered
from biasvar.scenarios import Dataset
from biasvar.study import limits
from biasvar.study.forms import NUMERIC, Choice, Either, Many, RowCount, Section, Text, listed
from biasvar.study.resolved import Case, Tune
from biasvar.validation.schemes import Gcv, KFold, LeaveOneOut, MonteCarlo, Scheme

Loss = Choice[Literal["squared", "absolute", "zero_one"]]


class MonteCarloSection(Section):
    holdout: Annotated[float, Interval(gt=0, lt=1), NUMERIC] = 0.3
    """The share of rows that each split holds out."""
    splits: Annotated[int, Interval(ge=1, le=limits.SPLITS), NUMERIC] = 50


class CvSection(Section):
    """Cross-validation; {} for none."""

    example: ClassVar[str] = "{kfold: 10, loo: true}, or {} for none"

    kfold: Either[RowCount | Many[RowCount]] | None = None
    """Numbers of folds."""
    loo: bool = False
    monte_carlo: Either[bool | MonteCarloSection] = False
    gcv: bool = False


class TuneSection(Section):
    """What "tuned" means."""

    example: ClassVar[str] = "{selector: kfold10, rule: one_se}"

    selector: Annotated[Text, BeforeValidator(lowered)] | None = None
    """kfold10, loo, monte_carlo or gcv. By default the first that the study runs."""
    rule: Choice[Literal["min", "one_se"]] = "min"
    loss: Loss | None = None
    """By default the first of the losses."""


def read_schemes(cv: CvSection) -> tuple[Scheme, ...]:
    schemes: list[Scheme] = [KFold(folds) for folds in sorted(set(listed(cv.kfold or [])))]
    if cv.loo:
        schemes.append(LeaveOneOut())
    if cv.monte_carlo:
        chosen = MonteCarloSection() if cv.monte_carlo is True else cv.monte_carlo
        schemes.append(MonteCarlo(chosen.holdout, chosen.splits))
    if cv.gcv:
        schemes.append(Gcv())
    return tuple(schemes)


def read_losses(given: Any, classes: int, schemes: Sequence[Scheme]) -> list[Any]:
    """GCV estimates squared error, so asking for it adds that loss."""
    losses = list(dict.fromkeys(listed(given or ("zero_one" if classes else "squared"))))
    if not classes and "zero_one" in losses:
        raise Fault("zero_one needs classes; use squared or absolute", "losses")
    if classes and "absolute" in losses:
        advice = "use zero_one or squared, or for a table of numbers set task: regression"
        raise Fault(f"absolute needs a numeric response; {advice}", "losses")
    return [*losses, "squared"] if Gcv() in schemes and "squared" not in losses else losses


def read_tune(section: TuneSection, schemes: Sequence[Scheme], losses: list[str]) -> Tune:
    selector = _selector(section.selector, schemes)
    loss = section.loss or ("squared" if selector == "gcv" else losses[0])
    if loss not in losses:
        raise Fault(f"{loss} is not among the study's losses; add it there", "tune", "loss")
    if selector == "gcv" and (section.rule, loss) != ("min", "squared"):
        raise Fault("gcv tunes only by rule min and squared loss; add a scheme under cv", "tune")
    return Tune(selector, section.rule, loss)


def _selector(given: str | None, schemes: Sequence[Scheme]) -> str | None:
    folds = [scheme.name for scheme in schemes if isinstance(scheme, KFold)]
    names = [*folds[::-1], *(scheme.name for scheme in schemes if scheme.name not in folds)]
    if given is None or (given == "kfold" and folds):
        return next(iter(names), None)
    if given not in names:
        advice = f"add it there, or choose from {', '.join(names)}" if names else "add it there"
        raise Fault(f"{given!r} is not a scheme under cv; {advice}", "tune", "selector")
    return given


def scheme_notes(schemes: Sequence[Scheme], cases: Sequence[Case]) -> Iterator[str]:
    fewest = min(case.scenario.n for case in cases)
    for scheme in schemes:
        if isinstance(scheme, KFold) and scheme.folds > fewest:
            yield f"With fewer than {scheme.folds} rows, {scheme.name} is leave-one-out."


def untuned_notes(tune: Tune, cases: Sequence[Case]) -> Iterator[str]:
    """Where a model would silently lack its comparison, or its predictions."""
    models = {model.name: model.method for case in cases for model in case.models}
    paths = [method for method in models.values() if len(method.values) > 1]
    wanted = len(models) > 1 or isinstance(cases[0].scenario, Dataset)
    lacks = "is not tuned, so it is not compared and makes no predictions"
    if wanted and paths and tune.selector is None:
        yield f"With no cross-validation, a model with several complexities {lacks}."
    if wanted and tune.selector == "gcv" and not all(method.linear for method in paths):
        yield f"GCV needs degrees of freedom. A model without them {lacks}."
