"""A study as a job sees it: resolved again from what was planned, and checked against its keys.

Editing the study file changes nothing for jobs that are already queued. Code and data files are
not copied, so a job that finds one of them changed fails, and stores nothing under a wrong name.
"""

from biasvar.errors import StudyError
from biasvar.study import resolve
from biasvar.workflow.keys import Keys
from biasvar.workflow.run import Run


class FrozenStudy:
    def __init__(self, run: Run, name: str) -> None:
        frozen = run.study(name)
        self.study = resolve(name, frozen["document"], frozen["folder"])
        self.datasets: list[str | None] = frozen["datasets"]
        self.scores: list[list[str]] = frozen["scores"]
        self._tables: str = frozen["tables"]
        self._keys = Keys()
        if [len(case.models) for case in self.study.cases] != list(map(len, self.scores)):
            raise changed()

    def verify_dataset(self, case: int) -> None:
        self._verify(self._keys.dataset(self.study, self.study.cases[case]), self.datasets[case])

    def verify_scores(self, case: int, models: list[int]) -> None:
        found = self.study.cases[case]
        keys = [self._keys.scores(self.study, found, found.models[j]) for j in models]
        self._verify(keys, [self.scores[case][j] for j in models])

    def verify_tables(self) -> None:
        study = self.study
        keys = [[self._keys.scores(study, case, m) for m in case.models] for case in study.cases]
        self._verify(self._keys.tables(study, keys), self._tables)

    def _verify(self, found: object, planned: object) -> None:
        """Called both before and after the work, since code is imported as it is needed."""
        if found != planned:
            raise changed()
        if file := self._keys.code.edited():
            raise changed(str(file))


def changed(what: str = "code, a data file or a library that it uses") -> StudyError:
    return StudyError(f"{what} changed after this run was planned; run it again")
