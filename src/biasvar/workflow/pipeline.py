"""What the Snakefile asks: the inputs of each published file, and of each job on the way to it.

A study is planned when Snakemake first asks for one of its files. By then it is known whether
jobs will really run, and where.
"""

import atexit
import math
import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import IO, Any, ClassVar
from uuid import uuid4

from biasvar.errors import StudyError
from biasvar.seeds import digest
from biasvar.workflow import shipped
from biasvar.workflow.jobs import work
from biasvar.workflow.keys import Sources
from biasvar.workflow.orders import ORDERS, Job, Order, slug, stamp
from biasvar.workflow.publish import MANIFEST, RECORD, Published, Report, published_studies
from biasvar.workflow.settings import Settings, study_files, tables_named
from biasvar.workflow.store import Store, no_room
from biasvar.workflow.worker import COMMAND, Server

WORKER = shlex.join(COMMAND)
# Snakemake would read these as wildcards or path variables. Such a folder is named by a link.
AWKWARD = re.compile(r"[{}<>\n]")


class Pipeline:
    # `biasvar run` starts Snakemake in its own process, and leaves here the pipeline it watches.
    watched: ClassVar["Pipeline | None"] = None
    settings: Settings

    def __init__(
        self, studies: Path | None = None, results: Path | None = None, server: Server | None = None
    ) -> None:
        self.studies = (studies or shipped("config/studies")).expanduser()
        self.folder = (results or Path("results")).expanduser()  # as Snakemake names it
        self.store = Store(self.folder.resolve())
        self.own = ORDERS / digest(str(self.store.results))[:6]
        if AWKWARD.search(str(self.folder)):
            self.folder = self.own / "results"
        self.orders: dict[str, Order] = {}  # by study; the report's is under ""
        self.refusal: str | None = None  # of the whole run
        self.lock: IO[str] | None = None  # held once jobs really run
        self.started = False
        self.server = server
        self.made_data = cache(self._made_data)
        self._target: str | None = None
        self._sources = Sources()
        self._most_mb = math.inf

    @classmethod
    def of(cls, workflow: Any, config: Mapping[str, Any], rules: Any) -> "Pipeline":
        """The pipeline of a Snakefile, given three of its globals."""
        settings = Settings(workflow, config, rules)
        pipeline = cls.watched or cls(settings.path("studies"), settings.path("results"))
        pipeline.settings = settings
        if pipeline.folder.resolve() != pipeline.store.results:
            pipeline.folder = pipeline.own / "results"  # --directory has changed what it means
        return pipeline

    def result(self, *names: str) -> str:
        return str(self.folder.joinpath(*names))

    def goal(self, target: str) -> str:
        """The input of the rule `all` or `figures`."""
        with self._refusing():
            if self._target not in (None, target):
                raise StudyError("ask for either `all` or `figures`; `all` also draws what is due")
        self._target = target
        return self.result("report.html")

    def before_report(self) -> dict[str, Any]:
        """Every study's manifest, and the order for the report."""
        if not self.settings.planning:
            return {}
        if "" not in self.orders:
            with self._refusing():
                self._plan_all()
        inputs = []
        for name in self._names():
            order = self.orders.get(name)  # none yet, if it waits for another rule's table
            if order and _refused(order):
                inputs.append(str(order.file("refuse")))
            else:
                inputs.append(self.result(self._link(name), MANIFEST))
        return {"order": str(self.orders[""].path), "studies": inputs}

    def before_publishing(self, link: str) -> dict[str, Any]:
        """The order for a study, and the receipts that its new files wait for."""
        if not self.settings.planning:
            return {}
        if not (order := self._order(link)):  # the folder is none of ours
            return {"study": str(self.own / "studies" / f"{slug(link)}.yaml")}
        needs = ["refuse"] if _refused(order) else order.jobs["publish"].needs
        return {"order": str(order.path), "work": [str(order.file(job)) for job in needs]}

    def publishes(self, link: str, file: str) -> bool:
        """Whether a file in a study's folder is ours: not the user's, nor made by their rule."""
        if not self.settings.planning or self.settings.producers(self.result(link, file)) > 1:
            return False
        if not (order := self._order(link)):
            return False
        published = Published(self.store.results / order.study)
        return file in published.names() or not (published.folder / file).exists()

    def changes(self, link: str, file: str) -> bool:
        """Whether this run will make one of a study's files again."""
        order = self._order(link)
        rules = {"refuse", "summarise" if file.endswith(".parquet") else "draw"}
        return order is not None and any(job.rule in rules for job in order.due)

    def listed_files(self) -> Iterator[tuple[str, str]]:
        """Each published table and PNG figure, with its study, for Snakemake's own listings."""
        with self._refusing():
            names = self._names() if self.settings.listing else []
        for name in names:
            for file in Published(self.store.results / name).names():
                if file.endswith((".parquet", ".png")) and not AWKWARD.search(file):
                    yield AWKWARD.sub(" ", name), self.result(self._link(name), file)

    def needs(self, rule: str, wildcards: Any) -> list[str]:
        """The receipts that a job waits for."""
        needs = self._job(rule, wildcards).needs
        return [str(ORDERS / wildcards.order / f"{job}.done") for job in needs]

    def mem_mb(self, rule: str, wildcards: Any, attempt: int) -> int:
        """Twice the estimate, and twice as much on each further attempt."""
        asked = self._job(rule, wildcards).memory / 1e6 * 2**attempt
        return math.ceil(min(asked, self._most_mb))

    def runtime(self, rule: str, wildcards: Any, attempt: int) -> int:
        """Minutes: four times the estimate, and twice as many on each further attempt."""
        return math.ceil(5 + 4 * self._job(rule, wildcards).seconds / 60) * 2 ** (attempt - 1)

    def cores(self, rule: str, wildcards: Any) -> int:
        return self._job(rule, wildcards).cores

    def report_cores(self) -> int:
        return self.settings.machine.drawing_cores(studies=1)

    @property
    def reporting(self) -> bool:
        """Whether the job for the report has started, after which no study's results change."""
        report = self.orders.get("")
        return bool(self.started and report and report.file("report", "progress").exists())

    def start_server(self) -> None:
        if not self.server:
            self.server = Server()
            atexit.register(self.stop_server)

    def stop_server(self) -> None:
        if self.server:
            self.server.close()
            self.server = None

    def failed(self) -> None:
        """Give the studies that did finish their report, and end with the causes."""
        if (order := self.orders.get("")) and not order.causes():
            work(order, order.jobs["report"])
        for cause in self.causes():
            print(f"error: {cause}", file=sys.stderr)

    def causes(self) -> list[str]:
        if self.refusal:
            return [self.refusal]
        failures = (cause for order in self.orders.values() for cause in order.causes())
        return list(dict.fromkeys([*self.refusals(), *failures]))

    def refusals(self) -> list[str]:
        return [order.frozen["refusal"] for order in self.orders.values() if _refused(order)]

    @cached_property
    def _files(self) -> list[Path]:
        return study_files(self.studies)

    def _names(self) -> list[str]:
        if self._target == "figures":
            return [folder.name for folder in published_studies(self.store.results)]
        return list(dict.fromkeys(file.stem for file in self._files))

    def _link(self, study: str) -> str:
        """The name by which Snakemake knows a study's folder: its own, unless that is awkward."""
        return f".{slug(study)}" if AWKWARD.search(study) else study

    def _order(self, link: str) -> Order | None:
        """A study's order, which is planned now if it has not been. None for any other folder."""
        with self._refusing():
            name = next((name for name in self._names() if self._link(name) == link), None)
            if name and name not in self.orders:
                self._plan([name])
        return self.orders[name] if name else None

    def _plan_all(self) -> None:
        if not (names := self._names()):
            raise StudyError(f"{self.folder} holds no results to draw; run the studies first")
        unplanned = [name for name in names if name not in self.orders]
        self._plan([name for name in unplanned if not self.made_data(self._link(name))])
        due = any(order.due for order in self.orders.values())
        report = Report(self.store.results, self._sources)
        job = Job("report", due=due or not report.current(), seconds=0.5, cores=self.report_cores())
        self._place(Order(str(self.store.results), "", {"report": job}))

    def _plan(self, names: Sequence[str]) -> None:
        self.settings.check()
        if self.settings.executing and self.settings.local:
            self.start_server()
        else:
            self.stop_server()
        if self.store.folder.exists():
            self._claim()  # before anything stored is looked at
        if self._target == "figures":
            self._plan_redrawing(names)
        else:
            self._plan_running(names)

    def _plan_redrawing(self, names: Sequence[str]) -> None:
        from biasvar.workflow.plan import redrawing

        cores = self.settings.machine.drawing_cores(len(names))
        for name in names:
            self._place(redrawing(self.store.results / name, self._sources, cores))

    def _plan_running(self, names: Sequence[str]) -> None:
        from biasvar.workflow.handover import leave_data
        from biasvar.workflow.plan import plan_studies, schedule

        machine, afresh = self.settings.machine, self.settings.afresh
        folded = {name.casefold() for name in names}
        files = [file for file in self._files if file.stem.casefold() in folded]
        cores = 1 if machine.cluster else machine.slots
        plans, refusals = plan_studies(files, self.store, self._sources, cores, afresh)
        if refusals and len(refusals) == len(self._files):
            raise StudyError("\nerror: ".join(refusals.values()))
        for plan, order in zip(plans, schedule(plans, machine), strict=True):
            self._place(order)
            if self.lock:
                plan.record()
                if plan.summarising:
                    leave_data(plan.study, order)
        for file, refusal in refusals.items():
            print(f"error: {refusal}", file=sys.stderr)
            jobs, frozen = {"refuse": Job("refuse")}, {"refusal": refusal}
            self._place(Order(str(self.store.results), file.stem, jobs, frozen=frozen))

    def _place(self, order: Order) -> None:
        self._claim()
        names = (RECORD, MANIFEST) if order.study else ("report.html",)
        outputs = [self.store.results / order.study / name for name in names]
        order.place(outputs, self.settings.executing)
        if self.folder.parent == self.own:
            _link_to(self.store.results, self.folder)
        if self._link(order.study) != order.study and self.lock:
            _link_to(Path(order.study), self.store.results / self._link(order.study))
        self.orders[order.study] = order

    def _made_data(self, link: str) -> list[str]:
        """The data files of a study that some rule makes, and then a stamp.

        The checkpoint that waits for them runs if one is missing or is being remade.
        """
        if not self.settings.planning or self._target == "figures":
            return []
        with self._refusing():
            studies = [file for file in self._files if self._link(file.stem) == link]
        tables = [table for study in studies for table in tables_named(study)]
        spellings = [name for table in tables for name in (os.path.relpath(table), str(table))]
        made = [name for name in spellings if self.settings.producers(name)]
        if not made:
            return []
        receipt, due = self.own / f"{link}.data", not all(map(os.path.exists, made))
        self.own.mkdir(parents=True, exist_ok=True)
        receipt.touch()
        stamp(self.own / f"{link}.stamp", uuid4().hex, [receipt], due)
        return [*made, str(self.own / f"{link}.stamp")]

    def _job(self, rule: str, wildcards: Any) -> Job:
        placed = (order for order in self.orders.values() if order.name == wildcards.order)
        order = next(placed, None) or Order.read(ORDERS / wildcards.order / "order.json")
        return order.jobs[f"fit/{wildcards.job}" if rule == "fit" else rule]

    def _claim(self) -> None:
        """Keep other runs out. On one machine, start no more jobs at once than its memory holds."""
        from biasvar.study.memory import available_memory

        if self.settings.executing and not self.lock:
            self.lock = self.store.claim()
            self.store.dismiss_jobs()
            if self.settings.local:
                self.settings.lift_rate_limit()
                self._most_mb = self.settings.limit_memory(available_memory() // 10**6)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """End the run. Snakemake would bury an error in a traceback, or go on with old files."""
        try:
            yield
        except (StudyError, OSError) as error:
            self.refusal = no_room(error, self.store.results) or str(error)
            print(f"error: {self.refusal}", file=sys.stderr, flush=True)
            raise SystemExit(1) from None


def _refused(order: Order) -> bool:
    return "refuse" in order.jobs


def _link_to(target: Path, link: Path) -> None:
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
