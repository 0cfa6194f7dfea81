"""The `cv`, `losses` and `tune` sections: how fits are scored, and how one is chosen."""

from collections.abc import Iterator, Sequence
from typing import Any

from biasvar.errors import nearest
from biasvar.study.faults import Fault
from biasvar.study.forms import listed
from biasvar.study.resolved import Case, Tune
from biasvar.study.sections import CvSection, MonteCarloSection, TuneSection
from biasvar.validation.schemes import Gcv, KFold, LeaveOneOut, MonteCarlo, Scheme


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


def read_losses(given: Any, classes: int) -> list[Any]:
    losses = list(dict.fromkeys(listed(given or ("zero_one" if classes else "squared"))))
    if not classes and "zero_one" in losses:
        raise Fault("zero_one needs classes; use squared or absolute", "losses")
    if classes and "absolute" in losses:
        raise Fault("absolute needs a numeric response; use zero_one or squared", "losses")
    return losses


def read_tune(section: TuneSection, schemes: Sequence[Scheme], losses: list[str]) -> Tune:
    loss = section.loss or losses[0]
    if loss not in losses:
        raise Fault(f"{loss} is not among the study's losses; add it there", "tune", "loss")
    folds = [scheme.name for scheme in schemes if isinstance(scheme, KFold)]
    names = [*folds[::-1], *(scheme.name for scheme in schemes if scheme.name not in folds)]
    selector = names[0] if names else None
    if section.selector:
        if section.selector not in names:
            hint = nearest(section.selector, names) if names else "add one there"
            raise Fault(
                f"{section.selector!r} is not a scheme under cv; {hint}", "tune", "selector"
            )
        selector = section.selector
    if "gcv" in names and "squared" not in losses:
        raise Fault("estimates squared error; add squared to losses", "cv", "gcv")
    if selector == "gcv" and (section.rule, loss) != ("min", "squared"):
        raise Fault("gcv tunes only by rule min and squared loss; add a scheme under cv", "tune")
    return Tune(selector, section.rule, loss)


def scheme_notes(schemes: Sequence[Scheme], cases: Sequence[Case]) -> Iterator[str]:
    fewest = min(case.scenario.n for case in cases)
    for scheme in schemes:
        if isinstance(scheme, KFold) and scheme.folds > fewest:
            yield f"With fewer than {scheme.folds} rows, {scheme.name} is leave-one-out."
