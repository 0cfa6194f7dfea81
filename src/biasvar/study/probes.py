"""Truths, noise levels, generators and choices, tried on data such as a run will meet."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from biasvar.arrays import Floats
from biasvar.errors import Fault, Place, StudyError, at
from biasvar.fitting.batch import Batch
from biasvar.fitting.block import Training
from biasvar.scenarios import Scenario, Simulation
from biasvar.scenarios.base import Examples
from biasvar.scenarios.function import Function
from biasvar.scenarios.inputs import Generated, Inputs
from biasvar.scenarios.joint import Generator, Joint
from biasvar.scenarios.responses import Additive
from biasvar.scenarios.sample import BLOCK
from biasvar.seeds import stream
from biasvar.study.resolved import Case
from biasvar.validation.penalties import Penalised
from biasvar.validation.tuned import Tuned

REPEATS = 20  # a function that tosses a coin repeats itself this often once in 500,000 tries
DRAWS, ROWS = 8, 500  # of a generator
# Sound generators pass these with a chance of failing below 1e-12, as far as the normal law holds.
MOST_F, MOST_Z = 12, 8


def probe_scenarios(cases: Iterable[Case]) -> None:
    """Of scenarios that differ only in size, the narrowest and the widest stand for all."""
    alike: dict[tuple[Any, ...], list[Case]] = {}
    generators: dict[Generator, Case] = {}
    for case in cases:
        if isinstance(case.scenario, Joint):
            generators.setdefault(case.scenario.generator, case)
        elif isinstance(case.scenario, Simulation):
            sizes = {"p": None, "snr": None, "n": case.scenario.n if case.scenario.fixed else None}
            if isinstance(case.axes["noise_sd"], float):
                sizes["noise_sd"] = None
            alike.setdefault((case.place, *(case.axes | sizes).values()), []).append(case)
    for group in alike.values():
        group.sort(key=lambda case: case.scenario.p)
        narrowest_and_widest = [group[0], group[-1]] if len(group) > 1 else group
        for case in narrowest_and_widest:
            assert isinstance(case.scenario, Simulation)
            _probe(case.scenario, case.place, "snr" if case.axes.get("snr") else "noise_sd")
    for generator, case in generators.items():
        with at(*case.place, "generate"):
            _probe_generator(generator, case.scenario.n)


def _probe(scenario: Simulation, place: Place, noise_key: str) -> None:
    copy = replace(scenario, inputs=replace(scenario.inputs))  # what it caches is not kept
    with at(*place, "x"):
        points = [copy.typical]
        _require_seeded(copy.inputs)
    if scenario.shifted:
        with at(*place, "test", "x"):
            points.append(scenario.shifted.typical)
            _require_seeded(scenario.shifted)
    if isinstance(scenario.test, np.ndarray):
        points.append(scenario.test)
    response = noiseless = scenario.response
    if isinstance(response, Additive):  # so that a fault is put under the key that has it
        noiseless = replace(response, sd=Function.constant(0))
    for x in points:
        with at(*place, "truth"):
            noiseless.truth(x)
        with at(*place, noise_key):
            response.truth(x)
    for key, function in zip(("truth", "noise_sd"), response.functions, strict=False):
        if function.reference:
            with at(*place, key):
                _require_row_by_row(function, points[0])
                _require_repeatable(function, points[0])


def _require_seeded(inputs: Inputs) -> None:
    if isinstance(inputs, Generated):
        first, second = (inputs.draw(stream(0, "probe"), len(inputs.typical)) for _ in range(2))
        if not np.array_equal(first, second):
            raise StudyError(
                "the same seed gave different rows; draw from the rng that it is given"
            )


def _require_row_by_row(function: Function, x: Floats) -> None:
    """Bias has no meaning if a point's true value is random, or depends on the other points.

    Rounding may tip a few rows over a threshold, so a few may differ.
    """
    together = function(x)
    lower = np.argsort(together)[: (len(x) + 1) // 2][::-1]
    moved = np.abs(function(x[lower]) - together[lower]) > 1e-4 * np.abs(together).max()
    if moved.mean() > 0.25:
        raise StudyError(
            f"{function.content} gave two values at the same point; it must depend on that row "
            "alone, with no noise of its own and no mean or scale taken over rows"
        )


def _require_repeatable(function: Function, x: Floats) -> None:
    """However small or rare its draws are, they would give other numbers in every run."""
    for rows, repeats in ((x, 1), (x[:50], REPEATS)):
        first = function(rows)
        for _ in range(repeats):
            if np.abs(function(rows) - first).max() > 1e-13 * np.abs(first).max():
                raise StudyError(
                    f"{function.content} gave other values for the same x, so no run could be "
                    "repeated; it must not draw random numbers (to draw y yourself, use generate)"
                )


def _probe_generator(generator: Generator, n: int) -> None:
    name = generator.code.content
    generator.draw(stream(0, "probe"), n)
    draws = [generator.draw(stream(number, "probe"), ROWS) for number in range(DRAWS)]
    advice = "draw only from the rng that it is given"
    if not _same(draws[0], generator.draw(stream(0, "probe"), ROWS)):
        raise StudyError(f"{name} gave different rows from the same seed; {advice}")
    if _same(draws[0], draws[1]):
        raise StudyError(f"{name} gave the same rows from different seeds; {advice}")
    if _share_something(draws):
        raise StudyError(
            f"{name} must give independent rows, but those of one call are more alike than those "
            "of two, so test rows would not be like the training rows; take whatever they share, "
            "such as random slopes, from a generator with a fixed seed, or from params"
        )
    if draws[0].truth and _misses_the_mean(draws, len(generator.labels)):
        raise StudyError(
            f"{name} gave an f that is not the mean of y (for classes, the probabilities); "
            "return (x, y, f) in that order, or only (x, y)"
        )


def _same(one: Examples, other: Examples) -> bool:
    return np.array_equal(one.x, other.x) and np.array_equal(np.asarray(one.y), np.asarray(other.y))


def _share_something(draws: list[Examples]) -> bool:
    """An analysis of variance, between calls, of y, some predictors and their products with y."""
    x = _standardized(np.array([rows.x[:, :50] for rows in draws]))
    y = _standardized(np.array([rows.y for rows in draws])[..., None])
    values = np.concatenate([y, x, x * y], axis=2)
    between = ROWS * values.mean(axis=1).var(axis=0, ddof=1)
    within = values.var(axis=1, ddof=1).mean(axis=0)
    return bool((between > MOST_F * within + 1e-9).any())


def _misses_the_mean(draws: list[Examples], classes: int) -> bool:
    """If f is E[y | x], then y − f has mean 0 and is uncorrelated with f."""
    f = np.hstack([rows.target(classes) for rows in draws]).T
    y = np.hstack([replace(rows, truth=None).target(classes) for rows in draws]).T
    residuals = y - f
    if np.abs(residuals).max() <= 1e-6 * np.abs(y).max():  # there is no noise, only rounding
        return False
    values = np.hstack([residuals, residuals * _standardized(f)])
    # A class that is too rare to be drawn leaves residuals of one sign, but of known variance.
    floor = np.tile((f * (1 - f)).mean(axis=0), 2) if classes else 0
    errors = np.sqrt(np.maximum((values**2).mean(axis=0), floor) / len(values))
    return bool((np.abs(values.mean(axis=0)) > MOST_Z * errors).any())


def _standardized(values: Floats) -> Floats:
    """Each column, which is the last axis, with mean 0 and variance 1; a constant one is 0."""
    flat = values.reshape(-1, values.shape[-1])
    varies = np.ptp(flat, axis=0) > 0
    return varies * (values - flat.mean(axis=0)) / np.where(varies, flat.std(axis=0), 1)


def probe_choices(cases: Sequence[Case]) -> None:
    """GCV, Cp and BIC cannot choose among fits that all pass through every row.

    Each such `tuned_by` is tried where it has the fewest rows, and then the most predictors.
    """
    tightest: dict[str, tuple[Tuned, Case]] = {}
    for case in sorted(cases, key=lambda case: (case.shape.n, -case.shape.p)):
        for model in case.models:
            tuned = model.method
            if isinstance(tuned, Tuned) and isinstance(tuned.tune.estimator, Penalised):
                tightest.setdefault(model.name, (tuned, case))
    for name, (tuned, case) in tightest.items():
        if all(_interpolates(tuned, case.scenario, replicate) for replicate in range(BLOCK)):
            where = f" for {case.label}" if len(cases) > 1 else ""
            raise Fault(
                f"can score no fit{where}, since each passes through every training row; "
                "add a more rigid value under vary, or tune by kfold",
                *("models", name, "tuned_by", tuned.tune.estimator.key),
            )


def _interpolates(tuned: Tuned, scenario: Scenario, replicate: int) -> bool:
    """Whether its fits succeed, and yet none has a score."""
    training = Training.of(scenario, scenario.sample(range(replicate, replicate + 1)))
    with np.errstate(all="ignore"):
        estimate = tuned.tune.estimate(Batch(tuned.method, training))
        return bool(np.isnan(estimate.score).all() and not estimate.reasons.astype(bool).all())
