"""From a file or a dict to a study: its top level, and the order in which its parts are read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from annotated_types import Interval
from pydantic import Field, field_validator, model_validator

from biasvar.errors import Fault, StudyError, at, brief, choose, known_keys, lowered
from biasvar.scenarios.sample import BLOCK
from biasvar.study import limits, scoring
from biasvar.study.cases import make_cases
from biasvar.study.checks import check
from biasvar.study.data import read_data
from biasvar.study.data.section import DataSection
from biasvar.study.document import StudyFile, plain, without_objects
from biasvar.study.forms import (
    NUMERIC,
    Choice,
    Either,
    Many,
    Named,
    Section,
    Text,
    as_list,
    construct,
    setting,
    settings_of,
)
from biasvar.study.kinds import read_scenarios
from biasvar.study.kinds.context import idle_params
from biasvar.study.models import ModelSection, Template, mark_real_ranges
from biasvar.study.resolved import Case, Study
from biasvar.study.scoring import CvSection, LossName, TuneSection

if TYPE_CHECKING:
    from biasvar.illustrations import Illustration


class StudySection(Section):
    """A biasvar study."""

    title: str = ""
    aims: str = ""
    seed: Annotated[int, Interval(ge=0), NUMERIC] = 0
    replicates: Annotated[int, Interval(ge=1, le=limits.REPLICATES), NUMERIC] | None = None
    """By default 200; for your own data, 10 reshuffles of the folds."""
    scenario: Either[dict[str, Any] | Many[Any]] | None = None
    """Simulated data: a mapping, or a list of them."""
    data: DataSection | None = None
    models: Named[Either[ModelSection | Text]] | None = None
    """Each model by a name of your own."""
    cv: CvSection = CvSection(kfold=10)
    losses: Either[LossName | Many[LossName]] | None = None
    """By default squared; zero_one for classes."""
    metrics: Either[Text | list[Text]] | None = None
    """Further metrics: by name, such as pve or variance_sources, or file.py:function."""
    tune: TuneSection = TuneSection()
    figures: Any = Field(default_factory=list)
    """Figures to draw beside those that the study's shape implies: kinds, or kinds with options."""
    default_figures: bool | None = None
    """With false, only those under figures are drawn."""
    figure_style: Either[Text | dict[str, Any]] | None = None
    """A Matplotlib style's name or file."""
    figure_formats: Either[Text | Many[Text]] | None = None
    """By default png, svg and pdf."""
    figure_size: Choice[Literal["paper", "slide"]] = "paper"
    tables: Any = None
    """Wide tables of tuned models to print, each with a name, metric, rows and columns."""
    illustration: Text | None = None
    """A figure that fits no models. Its settings stand at the top level."""

    @field_validator("models", mode="before")
    @classmethod
    def _named_methods(cls, models: Any) -> Any:
        if not isinstance(models, dict):
            raise Fault("must give each model a name, as in {line: linear, near: {method: knn}}")
        if empty := [name for name, model in models.items() if model is None]:
            raise Fault("needs a method, as in {method: knn}", empty[0])
        return models

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.illustration is None or self.given("scenario", "data", "models"):
            self.one_of("scenario", "data")
            if self.models is None:
                raise Fault("is required", "models")
        return self


def read_study(source: str | Path | Mapping[str, Any]) -> Study:
    """Raises one `StudyError`, with the file, the line and the cause, if the study is not valid."""
    file = StudyFile(Path(source)) if isinstance(source, str | Path) else None
    try:
        if file is None:
            study = resolve("study", plain(source), Path.cwd())
        else:
            study = resolve(file.path.stem, file.values(), file.path.parent)
        if mark_real_ranges(study):
            study = resolve(study.name, study.document, study.folder, study.data)
        check(study)
        _check_loader(study)
    except Fault as fault:
        raise (file.locate(fault) if file else StudyError(str(fault))) from fault.__cause__
    return replace(study, document=without_objects(study.document))


def _check_loader(study: Study) -> None:
    """Every job calls it again, and must get the same table."""
    if "load" in study.document.get("data", {}):
        again = resolve(study.name, study.document, study.folder)
        if again.cases[0].scenario.content != study.cases[0].scenario.content:
            advice = "seed it, or save the table and name it with file"
            raise Fault(f"gives another table each time; {advice}", "data", "load")


def resolve(
    name: str, document: dict[str, Any], folder: str | Path, data: Case | None = None
) -> Study:
    """The study that `document` describes, its paths being relative to `folder`.

    Jobs repeat this, so it stays quick. The order of the document's keys matters: it is the order
    of models and of named predictors. `data` is the study's own data, if that has been read.
    """
    folder = Path(folder).resolve()
    if not isinstance(document, dict):
        raise Fault(
            f"a study is a mapping with keys such as scenario and models, but is {brief(document)}"
        )
    if any(lowered(key) == "cv" and value is None for key, value in document.items()):
        raise Fault("is empty; write {} for no cross-validation", "cv")
    document, illustration, settings = _split_illustration(document)
    section = StudySection.read(document)
    scenarios = [data] if data else _scenarios(section, folder)
    _classes(scenarios)
    scored = scoring.read_scoring(section, folder, scenarios)
    _settle_presentation(section, folder)
    replicates, notes = _replicates(section)
    cases: tuple[Case, ...] = ()
    if scenarios:
        templates = _templates(section, folder)
        cases, left_out = make_cases(scenarios, templates, scored)
        scored = scoring.with_some_score(scored, cases)
        notes += [note for case in scenarios for note in case.notes]
        notes += scoring.notes(scored, cases)
        notes += [*left_out, *idle_params(document, cases)]
    section.losses = [loss.name for loss in scored.losses]
    return Study(
        name=name,
        document=section.model_dump(exclude_none=True) | plain(settings),
        folder=folder,
        title=section.title.strip() or name,
        aims=section.aims.strip(),
        seed=section.seed,
        replicates=replicates,
        cases=cases,
        **scored._asdict(),
        figures=tuple(entry for entry in section.figures if isinstance(entry, str)),
        illustration=illustration,
        notes=tuple(dict.fromkeys(notes)),
        cautions=tuple(caution for case in cases for caution in case.cautions),
    )


def _settle_presentation(section: StudySection, folder: Path) -> None:
    """These keys only pass through to the results, where figures and tables read them."""
    entries, section.figures = as_list(section.figures), []
    for entry in map(lowered, entries):
        if not isinstance(entry, str) or entry not in section.figures:
            section.figures.append(entry)
    if section.tables is not None:
        section.tables = as_list(section.tables)
    if section.figure_style is not None:
        from biasvar.figures.options import read_style

        section.figure_style = read_style(section.figure_style, folder)


def _scenarios(section: StudySection, folder: Path) -> list[Case]:
    if section.data is not None:
        with at("data"):
            return [read_data(section.data, folder, section.seed)]
    if section.scenario is None:
        return []
    models = list(section.models or ())
    section.scenario, cases = read_scenarios(section.scenario, models, folder, section.seed)
    return cases


def _templates(section: StudySection, folder: Path) -> dict[str, Template]:
    """Also writes each model out in full, for the document."""
    templates, models = {}, section.models or {}
    for name, given in models.items():
        model = models[name] = ModelSection(method=given) if isinstance(given, str) else given
        if model.tuned_by and model.tuned_by.stratify is None:
            model.tuned_by.stratify = section.cv.stratify
        with at("models", name):
            templates[name] = Template(name, model, folder)
    return templates


def _classes(cases: Sequence[Case]) -> int:
    for case in cases:
        if bool(case.scenario.classes) != bool(cases[0].scenario.classes):
            raise Fault("a study cannot mix regression with classes; make two", *case.place)
    return cases[0].scenario.classes if cases else 0


def _replicates(section: StudySection) -> tuple[int, list[str]]:
    asked = section.replicates = section.replicates or (10 if section.data else 200)
    if section.data is not None:
        used, why = max(asked, 2), "an error bar needs two reshuffles"
    else:
        used = max(-(-asked // BLOCK), 2) * BLOCK
        why = f"error bars need at least two whole blocks of {BLOCK}"
    if used == asked or section.models is None:
        return used, []
    return used, [f"Replicates were rounded up from {asked:,} to {used:,}: {why}."]


def _split_illustration(
    document: dict[str, Any],
) -> tuple[dict[str, Any], "Illustration | None", dict[str, Any]]:
    """The rest of the study, its illustration, and the settings that only the latter has."""
    name = next((value for key, value in document.items() if lowered(key) == "illustration"), None)
    if name is None:
        return document, None, {}
    from biasvar.illustrations import ILLUSTRATIONS, illustration

    with at("illustration"):
        name = choose(name, ILLUSTRATIONS, "illustration")
    kind, common = illustration(name), StudySection.spellings()
    hints = settings_of(kind)
    given = known_keys(document, [*common, *hints]) | {"illustration": name}
    settings = {}
    for key, hint in hints.items():
        if given.get(key) is not None:
            with at(key):
                settings[key] = setting(given[key], hint)
    with at("illustration"):
        made = construct(kind, **settings)
    own = {key: getattr(made, key) for key in hints if key not in common}
    return {key: value for key, value in given.items() if key in common}, made, own
