"""What the Snakefile asks: the files that end a run, and each job's inputs and resources.

Planning waits until Snakemake's main process expands a target. By then it is known whether jobs
will really run, and where.
"""

import math
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, ClassVar

from biasvar.errors import StudyError
from biasvar.workflow import shipped
from biasvar.workflow.run import LAST, RUNS, Job, Run, slug
from biasvar.workflow.settings import Settings
from biasvar.workflow.store import Store, no_room

if TYPE_CHECKING:
    from biasvar.workflow.plan import Plan

WORKER = f"{shlex.quote(sys.executable)} -P -m biasvar.workflow.worker"


class Pipeline:
    # `biasvar run` starts Snakemake in its own process, and leaves here the pipeline it watches.
    watched: ClassVar["Pipeline | None"] = None

    def __init__(self, studies: Path | None = None, results: Path | None = None) -> None:
        self.studies = (studies or shipped("config/studies")).expanduser()
        self.store = Store((results or Path("results")).expanduser().resolve())
        self.run = Run.new(self.store)
        self.plan: Plan | None = None
        self.jobs: dict[str, Job] = {}
        self.started = False  # whether jobs really run, as they do not in a dry run
        self.refusal: str | None = None  # of the whole run
        self.settings = Settings(None, {})
        self._target: str | None = None
        self._lock: IO[str] | None = None
        self._most_mb = math.inf

    @classmethod
    def of(cls, workflow: Any, config: Mapping[str, Any]) -> "Pipeline":
        settings = Settings(workflow, config)
        pipeline = cls.watched or cls(settings.path("studies"), settings.path("results"))
        pipeline.settings = settings
        return pipeline

    @staticmethod
    def file(rule: str, suffix: str) -> str:
        return str(RUNS / "{run}" / rule / f"{{job}}.{suffix}")

    def goal(self, target: str) -> list[str]:
        """The inputs of the rule `all` or `figures`."""
        if not self.settings.workflow.is_main_process:  # a job that follows this module's
            return [str(self.run.earlier_receipt())]
        if self._target is None:
            self._target = target
            try:
                self._begin()
            except (StudyError, OSError) as error:
                self._refuse(no_room(error, self.store.results) or str(error))
        elif target != self._target:
            self._refuse("ask for either `all` or `figures`; `all` also draws what is out of date")
        return [str(self.run.file(LAST, "done") if self.jobs else self.run.earlier_receipt())]

    def linked_figures(self) -> Iterator[tuple[Path, str]]:
        """Each published figure under a plain name, with its study. Braces would be wildcards."""
        for figure in sorted(self.store.results.glob("[!.]*/figures/*.png")):
            study = figure.parents[1].name
            link = self.run.folder / "figures" / slug(study) / f"{slug(figure.stem)}.png"
            if not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(figure)
            yield link, study

    def needs(self, rule: str) -> Callable[[Any], list[str]]:
        def inputs(wildcards: Any) -> list[str]:
            run = Run(wildcards.run)
            return [str(run.file(job, "done")) for job in self._job(rule, wildcards).needs]

        return inputs

    def mem_mb(self, rule: str) -> Callable[[Any, int], int]:
        """Twice as much on each further attempt."""

        def megabytes(wildcards: Any, attempt: int) -> int:
            asked = self._job(rule, wildcards).memory / 1e6 * 2 ** (attempt - 1)
            return math.ceil(min(asked, self._most_mb))

        return megabytes

    def runtime(self, rule: str) -> Callable[[Any, int], int]:
        """Estimates can be out by a factor of three. Twice as long on each further attempt."""

        def minutes(wildcards: Any, attempt: int) -> int:
            return math.ceil(5 + 4 * self._job(rule, wildcards).seconds / 60) * 2 ** (attempt - 1)

        return minutes

    def failed(self) -> None:
        """Give the studies that did finish their report, and end with the causes."""
        from biasvar.workflow.jobs import update_report

        if not self.run.file(LAST, "log").exists():
            with suppress(StudyError, OSError):
                update_report(self.run)
        for cause in self.causes():
            print(f"error: {cause}", file=sys.stderr)

    def causes(self) -> list[str]:
        if self.refusal or not self.plan:
            return [self.refusal] if self.refusal else []
        told = "\n".join(self.plan.refusals)
        return [*self.plan.refusals, *(c for c in self.run.causes(self.plan.jobs) if c != told)]

    def finished_studies(self) -> list[str]:
        """Those whose published results are now the ones asked for."""
        names = [part.study.name for part in self.plan.studies] if self.plan else []
        jobs = [job for job in self.jobs.values() if job.rule == "publish"]
        failed = {job.study for job in jobs if self.run.share_done(job) < 1}
        return [name for name in names or [job.study for job in jobs] if name not in failed]

    def release(self) -> None:
        if self._lock:
            self._lock.close()

    def _job(self, rule: str, wildcards: Any) -> Job:
        job = f"{rule}/{wildcards.job}"
        return self.jobs[job] if self.plan else Run(wildcards.run).job(job)

    def _begin(self) -> None:
        from biasvar.workflow.plan import plan_figures, plan_studies, read_studies

        settings = self.settings
        settings.check()
        if self._target == "figures":
            self._claim()
            plan = plan_figures(self.store)
        else:
            studies, refusals = read_studies(self.studies)
            if studies:
                self._claim()
            plan = plan_studies(studies, refusals, self.store, settings.machine, settings.afresh)
            if not plan.studies:
                raise StudyError("\nerror: ".join(plan.refusals))
        for refusal in plan.refusals:
            print(f"error: {refusal}", file=sys.stderr)
        if self._lock:
            plan.freeze(self.run)
            self._share_memory()
        self.jobs = {job.id: job for job in plan.jobs}
        self.plan, self.started = plan, self._lock is not None

    def _claim(self) -> None:
        if self.settings.executing:
            self._lock = self.store.claim()

    def _share_memory(self) -> None:
        """On one machine, start no more jobs at once than its memory holds."""
        from biasvar.study.memory import available_memory

        workflow = self.settings.workflow
        if workflow.local_exec and "mem_mb" not in workflow.global_resources:
            self._most_mb = available_memory() // 10**6
            workflow.register_resource("mem_mb", self._most_mb)

    def _refuse(self, cause: str) -> None:
        """Snakemake would bury any other exception under a traceback."""
        self.refusal = cause
        print(f"error: {cause}", file=sys.stderr, flush=True)
        raise SystemExit(1)
