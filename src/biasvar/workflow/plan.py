"""The jobs of a whole run. A study that cannot run is refused, and the others go ahead."""

import json
import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from biasvar.errors import StudyError
from biasvar.study import Study, read_study
from biasvar.workflow import costs
from biasvar.workflow.keys import Keys
from biasvar.workflow.publish import published_studies
from biasvar.workflow.report import Report
from biasvar.workflow.run import Job, Run
from biasvar.workflow.shards import Machine
from biasvar.workflow.store import Store, whole
from biasvar.workflow.study_plan import StudyPlan, drawing_jobs


@dataclass
class Plan:
    store: Store
    studies: list[StudyPlan] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)  # each after those it needs; the report is last

    def freeze(self, run: Run) -> None:
        """Write down the jobs, and what each study now uses. The caller has claimed the store."""
        self.store.dismiss_jobs()
        self.store.staging.mkdir(exist_ok=True)
        for plan in self.studies:
            if plan.afresh:
                self._discard(plan)
            with whole(self.store.index(plan.study.name), self.store.staging) as path:
                path.write_text(json.dumps(plan.index(), indent=1))
        if self.jobs:
            studies = {plan.study.name: plan.frozen() for plan in self.studies if plan.jobs}
            run.freeze(self.store, studies, self.jobs)

    def wall_seconds(self, slots: int) -> float:
        """The work shared evenly, or the longest chain of jobs if that takes longer."""
        ends: dict[str, float] = {}
        for job in self.jobs:
            ends[job.id] = job.seconds + max((ends[need] for need in job.needs), default=0)
        return max([sum(job.seconds for job in self.jobs) / slots, *ends.values()])

    def _discard(self, plan: StudyPlan) -> None:
        for key in plan.datasets.values():
            self.store.dataset(key).unlink(missing_ok=True)
        for key in (key for keys in plan.scores for key in keys):
            shutil.rmtree(self.store.scores(key), ignore_errors=True)

    def end_with_report(self) -> None:
        """It fails if a study was refused, so that the run does, but only after all the rest."""
        if self.jobs or self.refusals or not Report(self.store.results).current():
            needs = [job.id for job in self.jobs if job.rule in ("generate", "publish")]
            work = {"refusals": self.refusals}
            self.jobs.append(Job("report", "all", "", needs, 2.0, work=work))


def study_files(path: Path) -> list[Path]:
    """One file, or those in a folder."""
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in (".yaml", ".yml"))
    if not files:
        raise StudyError(f"{path} holds no study file (*.yaml); `biasvar init` writes a first one")
    return files


def read_studies(path: Path) -> tuple[dict[Path, Study], list[str]]:
    """The valid studies, and what is wrong with the others."""
    files = study_files(path)
    names = Counter(file.stem.casefold() for file in files)
    studies, refusals = {}, []
    for file in files:
        try:
            study = read_study(file)
            if names[file.stem.casefold()] > 1:
                raise StudyError(f"{file}: another study file has the same name; rename one")
            if file.stem.startswith(".") or file.stem.casefold() in ("report.html", "readme.md"):
                raise StudyError(f"{file}: a study cannot be called {file.stem}; rename the file")
            studies[file] = study
        except StudyError as error:
            refusals.append(str(error))
    return studies, refusals


def plan_studies(
    studies: dict[Path, Study],
    refusals: list[str],
    store: Store,
    machine: Machine,
    afresh: bool = False,
) -> Plan:
    plan, keys = Plan(store, refusals=list(refusals)), Keys()
    disk: float = costs.free_disk(store.folder)
    for source, study in studies.items():
        part = StudyPlan(study, source, store, keys, afresh)
        try:
            part.require_disk(disk)
        except StudyError as error:
            plan.refusals.append(str(error))
        else:
            plan.studies.append(part)
            disk -= part.disk
    length = machine.job_length(sum(gap.seconds for p in plan.studies for gap in p.missing))
    for part in plan.studies:
        part.schedule(machine, length)
        plan.jobs += part.jobs
    plan.end_with_report()
    return plan


def plan_figures(store: Store) -> Plan:
    """Redraw every published study. No study file is read."""
    folders = published_studies(store.results)
    if not folders:
        raise StudyError(f"{store.results} holds no results to draw; run the studies first")
    plan = Plan(store, jobs=[job for folder in folders for job in drawing_jobs(folder.name)])
    plan.end_with_report()
    return plan
