"""From a study's document to all that the stages need. Jobs repeat this, so it stays quick."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from biasvar.scenarios.sample import BLOCK
from biasvar.study import limits
from biasvar.study.cases import make_cases
from biasvar.study.document import plain
from biasvar.study.drafts import Draft, merge_repeats
from biasvar.study.faults import Fault, at, brief, choose, lowered
from biasvar.study.forms import listed
from biasvar.study.grid import Simulations
from biasvar.study.illustration import split_illustration
from biasvar.study.models import read_template
from biasvar.study.resolved import Case, Study
from biasvar.study.sections import ModelSection, StudySection
from biasvar.study.template import Template
from biasvar.study.tuning import read_losses, read_schemes, read_tune, scheme_notes, untuned_notes


def resolve(name: str, document: dict[str, Any], folder: str | Path) -> Study:
    """The study that `document` describes, its paths being relative to `folder`.

    The order of the document's keys matters: it is the order of models and of named predictors.
    """
    folder = Path(folder).resolve()
    if not isinstance(document, dict):
        raise Fault(
            f"a study is a mapping with keys such as scenario and models, not {brief(document)}"
        )
    if any(lowered(key) == "cv" and value is None for key, value in document.items()):
        raise Fault("is empty; write {} for no cross-validation", "cv")
    with at():
        document, illustration, settings = split_illustration(document)
        section = StudySection.model_validate(document)
    drafts = _drafts(section, folder)
    classes = _classes(drafts)
    schemes = read_schemes(section.cv) if drafts else ()
    losses = section.losses = read_losses(section.losses, classes, schemes)
    section.figures = list(dict.fromkeys(map(lowered, listed(section.figures))))
    tune = read_tune(section.tune, schemes, losses)
    replicates, notes = _replicates(section)
    cases: tuple[Case, ...] = ()
    if drafts:
        templates = _templates(section, folder, classes, len(drafts))
        cases, left_out = make_cases(drafts, templates, schemes)
        notes += [note for draft in drafts for note in draft.notes]
        notes += [*scheme_notes(schemes, cases), *untuned_notes(tune, cases), *left_out]
    return Study(
        name=name,
        document=section.model_dump(exclude_none=True) | plain(settings),
        folder=folder,
        title=section.title.strip() or name,
        aims=section.aims.strip(),
        seed=section.seed,
        replicates=replicates,
        cases=cases,
        schemes=schemes,
        losses=tuple(losses),
        tune=tune,
        figures=tuple(section.figures),
        illustration=illustration,
        notes=tuple(dict.fromkeys(notes)),
    )


def _drafts(section: StudySection, folder: Path) -> list[Draft]:
    if section.data is not None:
        from biasvar.study.data import read_data

        with at("data"):
            case = read_data(section.data, folder, section.seed)
        return [Draft(case.scenario, case.axes, case.description, case.notes, label=case.label)]
    return merge_repeats(_simulations(section, folder)) if section.scenario else []


def _simulations(section: StudySection, folder: Path) -> Iterator[Draft]:
    grids, total = [], 0
    for i, scenario in enumerate(listed(section.scenario)):
        place = ("scenario", i) if isinstance(section.scenario, list) else ("scenario",)
        with at(*place):
            grids.append((place, Simulations(scenario, folder, section.seed)))
            if (total := total + len(grids[-1][1])) > limits.SCENARIOS:
                advice = f"the limit is {limits.SCENARIOS:,}; shorten an axis, or split the study"
                raise Fault(f"the grid has {total:,} scenarios, and {advice}")
    for place, grid in grids:
        with at(*place, "models"):
            named = listed(grid.section.models or [])
            models = tuple(choose(name, section.models or (), "model") for name in named) or None
        with at(*place):
            drafts = [replace(draft, place=place, models=models) for draft in grid]
        yield from drafts


def _templates(
    section: StudySection, folder: Path, classes: int, scenarios: int
) -> dict[str, Template]:
    """Also writes each model out in full, for the document."""
    templates, total = {}, 0
    models = section.models or {}
    for name, given in models.items():
        model = models[name] = ModelSection(method=given) if isinstance(given, str) else given
        with at("models", name):
            templates[name] = read_template(name, model, folder, classes)
            total += scenarios * max(len(templates[name].path), 1)
            if total > limits.COMPLEXITIES:
                advice = f"the limit is {limits.COMPLEXITIES:,}; shorten a path or an axis"
                raise Fault(f"scenarios times complexities come to {total:,}, and {advice}")
        model.method = templates[name].method_name
    return templates


def _classes(drafts: Sequence[Draft]) -> int:
    for draft in drafts:
        if bool(draft.scenario.classes) != bool(drafts[0].scenario.classes):
            raise Fault("a study cannot mix regression with classes; make two", *draft.place)
    return drafts[0].scenario.classes if drafts else 0


def _replicates(section: StudySection) -> tuple[int, list[str]]:
    asked = section.replicates = section.replicates or (10 if section.data else 200)
    if section.data is not None:
        used, why = max(asked, 2), "an error bar needs two reshuffles"
    else:
        used = max(-(-asked // BLOCK), 2) * BLOCK
        why = f"error bars need at least two whole blocks of {BLOCK}"
    rounded = used != asked and section.models is not None
    return used, [f"Replicates were rounded up from {asked:,} to {used:,}: {why}."] * rounded
