"""A study as a job sees it: resolved again from what was planned, and checked against its keys.

Editing the study file changes nothing for jobs that are already queued. Code and data files are
not copied, so a job that finds one of them changed fails, and stores nothing under a wrong name.
"""

from collections.abc import Sequence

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
        self._keys = Keys()
        if len(self.study.cases) != len(self.scores):
            raise changed()

    def verify_dataset(self, case: int) -> None:
        self._verify(self._keys.dataset(self.study, self.study.cases[case]), self.datasets[case])

    def verify_scores(self, cases: Sequence[int]) -> None:
        study, found = self.study, [self.study.cases[i] for i in cases]
        keys = [[self._keys.scores(study, case, model) for model in case.models] for case in found]
        self._verify(keys, [self.scores[i] for i in cases])

    def _verify(self, found: object, planned: object) -> None:
        """Called both before and after the work, since code is imported as it is needed."""
        if found != planned:
            raise changed()
        if file := self._keys.code.edited():
            raise changed(str(file))


def changed(what: str = "code, a data file or a library that it uses") -> StudyError:
    return StudyError(f"{what} changed after this run was planned; run it again")
