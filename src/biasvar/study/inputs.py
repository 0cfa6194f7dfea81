"""The `x` and `mixture` keys of a scenario, as distributions of the predictors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Any

from biasvar.errors import StudyError, some
from biasvar.scenarios.inputs import Ball, Generated, Grid, Inputs, Normal, Rows, Uniform
from biasvar.scenarios.mixture import Mixture
from biasvar.study.faults import Fault, at, choose
from biasvar.study.files import in_file, path_to, reference_to
from biasvar.study.forms import text
from biasvar.study.scenario_section import Correlation, InputsSection, MixtureSection
from biasvar.study.settings import axis_values


@dataclass(frozen=True)
class Distribution:
    """A distribution of x that may still be waiting for p."""

    label: str
    words: str
    inputs: Callable[[int], Inputs]
    names: tuple[str, ...] = ()  # which also fix p
    least: int = 1  # the p that it implies
    rho: float | None = None
    notes: tuple[str, ...] = ()


def read_inputs(x: str | InputsSection, folder: Path) -> Iterator[Distribution]:
    """One distribution, or one for each correlation."""
    if isinstance(x, str) and in_file(x):
        draw = partial(Generated, reference=reference_to(x, folder))
        yield Distribution(PurePath(x).name, f"drawn by {x}", cache(draw))
    elif isinstance(x, str) and "." in x:
        raise StudyError(f"a table of rows is written {{file: {x}}}")
    elif isinstance(x, str):
        yield _by_name(choose(x, ["uniform", "normal", "ball", "grid"], "distribution"))
    elif x.normal is not None:
        with at("normal", "rho"):
            yield from map(_normal, axis_values(x.normal.rho, Correlation))
    elif x.file is not None:
        with at("file"):
            yield _rows(x.file, folder)
    else:
        yield _box(Grid if x.grid else Uniform, x.grid or x.uniform)


def _by_name(name: str) -> Distribution:
    if name == "ball":
        return Distribution("ball", "uniform in the unit ball", cache(Ball))
    if name == "normal":
        return _normal(0.0)
    return _box(Grid if name == "grid" else Uniform, [0.0, 1.0])


def _box(kind: type[Uniform], bounds: Any) -> Distribution:
    label, words = ("grid", "equally spaced") if kind is Grid else ("uniform", "uniform")
    if isinstance(bounds, list):
        inputs = cache(lambda p: kind(p, *bounds))
        return Distribution(f"{label}{text(bounds)}", f"{words} on {text(bounds)}", inputs)
    low, high = zip(*bounds.values(), strict=True)
    each = [f"{name} on {text(pair)}" for name, pair in bounds.items()]
    return Distribution(
        f"{label}{text(list(bounds.values()))}",
        f"{words}, {some(each, 12)}",
        cache(lambda p: kind(p, low, high)),
        names=tuple(bounds),
    )


def _normal(rho: float) -> Distribution:
    def inputs(p: int) -> Inputs:
        if 1 + (p - 1) * rho <= 0:
            raise Fault(f"must be above {-1 / (p - 1):.4g} when p is {p}", "normal", "rho")
        return Normal(p, rho)

    words = f", with correlation {text(rho)} between any two" if rho else ""
    return Distribution("normal", f"standard normal{words}", cache(inputs), rho=rho)


def _rows(file: str, folder: Path) -> Distribution:
    from biasvar.study.data import read_design

    names, rows, notes = read_design(path_to(file, folder))
    inputs = Rows(len(names), rows)
    words = f"from the {len(rows):,} rows of {file}"
    return Distribution(file, words, lambda p: inputs, names=names, notes=notes)


def read_mixture(section: MixtureSection, folder: Path, seed: int) -> Distribution:
    variance, spread = section.variance, f"Gaussians of variance {text(section.variance)}"
    suffix = "" if variance == 0.2 else f" variance {text(variance)}"
    if (K := section.classes) and (centres := section.centres):
        return Distribution(
            f"{K} classes × {centres} centres{suffix}",
            f"{K} classes, each an equal mixture of {centres} {spread}",
            cache(lambda p: Mixture.around_means(seed, p, K, centres, variance)),
            least=2,
        )
    from biasvar.study.data import read_centres

    with at("file"):
        means, labels = read_centres(path_to(str(section.file), folder))

    def inputs(p: int) -> Inputs:
        if p < means.shape[1]:
            raise StudyError(f"the centres have {means.shape[1]} coordinates, but p is {p}")
        return Mixture(p, means, labels, variance)

    words = f"an equal mixture of {spread} at the {len(means)} centres in {section.file}"
    return Distribution(f"{section.file}{suffix}", words, cache(inputs), least=means.shape[1])
