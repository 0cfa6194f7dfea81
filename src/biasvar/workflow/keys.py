"""The names of stored work. Each is a digest of all that the work depends on, and of no more."""

from collections.abc import Iterable, Sequence
from functools import cache

from biasvar import usercode
from biasvar.methods import METHODS
from biasvar.scenarios import Dataset
from biasvar.seeds import digest
from biasvar.stages.describe import describe
from biasvar.study import Case, Model, Study
from biasvar.workflow.code import Code

GENERATING = ("biasvar.scenarios.*", "biasvar.usercode")
FITTING = ("biasvar.stages.fit",)
SUMMARISING = (
    "biasvar.stages.summarise",
    "biasvar.illustrations.*",
    "biasvar.study.*",
    "biasvar.workflow.parquet",
)


class Keys:
    def __init__(self) -> None:
        self.code = Code()
        self._sources = cache(usercode.sources)

    def dataset(self, study: Study, case: Case) -> str:
        return digest(self._origin(case), study.replicates)

    def scores(self, study: Study, case: Case, model: Model) -> str:
        """Not of names, titles, other models or the number of replicates."""
        modules = [*FITTING, type(model.method).__module__]
        if model.method_name in METHODS:
            modules.append(f"biasvar.methods.{model.method_name}")
        code = self._numerical(modules, [model.reference] if model.reference else [])
        settings = repr(study.schemes), study.losses
        return digest(self._origin(case), case.scenario.content, model.content, settings, code)

    def tables(self, study: Study, scores: list[list[str]]) -> str:
        own = [case.scenario for case in study.cases if isinstance(case.scenario, Dataset)]
        rows = [part.rows.tolist() for scenario in own for part in scenario.sets.values()]
        manifest = repr(describe(study))  # its order matters, which a digest of JSON would lose
        return digest(manifest, scores, rows, self.code.digest(SUMMARISING))

    def _origin(self, case: Case) -> str:
        scenario = case.scenario
        return digest(scenario.origin, self._numerical(GENERATING, scenario.references))

    def _numerical(self, modules: Iterable[str], references: Sequence[str]) -> str:
        """Reading a study is left out: what it gives is in the key by value."""
        files = [file for reference in references for file in self._sources(reference)]
        paths = [name.replace(":", ".") for name in references if ".py:" not in name.lower()]
        return self.code.digest([*modules, *paths], files, leave_out="biasvar.study")
