"""Comparing studies with what is stored, and listing the difference as jobs."""

import json
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from biasvar.environment import processor
from biasvar.errors import StudyError
from biasvar.stages.describe import describe
from biasvar.stages.fit import tasks
from biasvar.study import Model, Study, read_study
from biasvar.study.memory import available_memory
from biasvar.workflow import costs
from biasvar.workflow.costs import JOB_BYTES, size_text
from biasvar.workflow.handover import frozen_study
from biasvar.workflow.keys import DRAWING, SUMMARISING, Keys, Sources, case_content
from biasvar.workflow.orders import Job, Order, slug
from biasvar.workflow.parquet import intact
from biasvar.workflow.publish import MANIFEST, Published, drawing_key
from biasvar.workflow.rehearsal import Findings, rehearse, start_jobs
from biasvar.workflow.shards import Machine, Shard, deal
from biasvar.workflow.store import Store, gaps, read_json, whole

BRIEF = 3.0  # seconds of fitting
TIMED = 0.3  # seconds for which each model is timed, unless its study is brief


@dataclass
class StudyPlan:
    """What one study needs, and how much of that is missing. Only `record` writes anything."""

    study: Study
    source: Path
    store: Store
    sources: Sources
    tried: dict[int, Findings]  # by case, for those that call user's code
    afresh: bool = False  # take nothing for stored

    def __post_init__(self) -> None:
        study = self.study
        self.keys = keys = Keys(study, self.sources)
        self.found = found = [self.tried.get(i, Findings()) for i in range(len(study.cases))]
        kept = costs.kept_datasets(study, [each.sample_seconds for each in found])
        self.datasets = {i: keys.dataset(study.cases[i], found[i]) for i in kept}
        self.tasks = [tasks(study, case) for case in study.cases]
        self.scores = [
            [keys.scores(case, task, found[i]) for task in self.tasks[i]]
            for i, case in enumerate(study.cases)
        ]
        self.manifest = describe(study)
        self.tables_key = keys.tables(self.manifest, self.scores)
        self.published = Published(self.store.results / study.name)

    @cached_property
    def missing_datasets(self) -> list[int]:
        cases = {key: i for i, key in self.datasets.items()}
        return [i for key, i in cases.items() if self.afresh or not intact(self.store.dataset(key))]

    @cached_property
    def missing(self) -> list[Shard]:
        """Each range that is yet to be fitted, with the tasks that lack it."""
        total, seen, shards = self.study.replicates, set(), []
        for i, case in enumerate(self.study.cases):
            lacking: dict[range, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
            for j, key in enumerate(self.scores[i]):
                if key not in seen:
                    seen.add(key)
                    for gap in gaps([] if self.afresh else self.store.pieces(key, total), total):
                        lacking[gap][self.tasks[i][j].model.name].append(j)
            drawing = 0.0 if i in self.datasets else self.found[i].sample_seconds
            positions = max(len(model.complexities) for model in case.models)
            for gap, models in lacking.items():
                each = tuple(self._seconds(i, some) for some in models.values())
                shards.append(Shard(i, each, gap, drawing, positions))
        return shards

    @cached_property
    def summarising(self) -> bool:
        if self.missing or self.afresh:
            return True
        return not self.published.current("tables", self.tables_key)

    @cached_property
    def dataset_bytes(self) -> float:
        cases = self.study.cases
        return sum(costs.dataset_bytes(self.study, cases[i]) for i in self.missing_datasets)

    @cached_property
    def disk(self) -> float:
        """The bytes that a run will add."""
        results = costs.table_bytes(self.study) + costs.DRAWING_BYTES if self.summarising else 0
        kept = sum(
            costs.kept_bytes(self.study, self.study.cases[shard.case], model)
            for shard in self.missing
            for model in self.models(shard)
            if shard.replicates.start == 0
        )
        return self.dataset_bytes + sum(map(self._score_bytes, self.missing)) + kept + results

    def excess(self, disk: float) -> str | None:
        """Why it cannot run with so much disk space. Reading it has checked the memory of fits."""
        if self.disk > disk:
            return (
                f"it needs about {size_text(self.disk)} of disk space, and {size_text(disk)} is "
                f"left for {self.store.results}; use fewer replicates or scenarios, choose "
                "another results folder, or free space with `biasvar clean`"
            )
        memory = max(costs.summary_memory(self.study), costs.drawing_memory(self.study))
        if self.summarising and memory > available_memory():
            return (
                f"its tables and figures need about {size_text(memory)} of memory, and "
                f"{size_text(available_memory())} is available; use fewer replicates, scenarios "
                "or complexities"
            )
        return None

    def order(self, machine: Machine, length: float, cores: int) -> Order:
        """Its jobs, with the fits cut into jobs of about `length` seconds, and `cores` to draw."""
        study, drawing = self.study, self.sources.code(DRAWING)
        manifest = json.dumps(self.manifest, indent=1, ensure_ascii=False)
        keys = {
            "tables": self.tables_key,
            "drawing": drawing_key(self.tables_key, manifest, drawing),
            "source": self.keys.source(),
        }
        jobs = self._jobs(keys, machine, length, cores)
        code = {"fit": self.keys.used, "summarise": self.sources.code(SUMMARISING), "draw": drawing}
        frozen = frozen_study(study, self.source) | {
            "processor": processor(),
            "witnesses": [each.witnesses for each in self.found],
            "manifest": manifest,
            "contents": [case_content(case) for case in study.cases],
            "datasets": [self.datasets.get(i) for i in range(len(study.cases))],
            "scores": self.scores,
            "code": {rule: asdict(used) for rule, used in code.items()},
        }
        return Order(str(self.store.results), study.name, {j.id: j for j in jobs}, keys, frozen)

    def _jobs(self, keys: dict[str, str], machine: Machine, length: float, cores: int) -> list[Job]:
        study, start = self.study, costs.start_seconds(self.study)
        generate = Job(
            "generate",
            due=bool(self.missing_datasets),
            seconds=start + self.dataset_bytes / costs.WRITTEN_BYTES,
            memory=JOB_BYTES + 4 * self.dataset_bytes,
            work=self.missing_datasets,
        )
        length = machine.job_seconds or max(length, 5 * start)
        fits = [self._fit(*job) for job in enumerate(deal(self.missing, machine, length))]
        if not fits:  # one stands in, so that Snakemake's graph has every step
            fits = [Job(f"fit/{slug(study.name)}", [] if generate.due else ["generate"], due=False)]
        summarise = Job(
            "summarise",
            needs=[job.id for job in fits],
            due=self.summarising,
            seconds=start + costs.summary_seconds(study),
            memory=costs.summary_memory(study),
        )
        drawn = all(self.published.current(part, keys[part]) for part in ("drawing", "source"))
        draw = Job(
            "draw",
            needs=["summarise"],
            due=summarise.due or not drawn,
            seconds=costs.drawing_seconds(study),
            memory=costs.drawing_memory(study),
            cores=cores,
        )
        publish = Job("publish", ["generate", "draw"], due=draw.due or generate.due, seconds=0.1)
        return [generate, *fits, summarise, draw, publish]

    def record(self) -> None:
        """Say where its stored work is, for people and for `biasvar clean`."""
        if self.afresh:
            for key in self.datasets.values():
                self.store.dataset(key).unlink(missing_ok=True)
            for key in (key for keys in self.scores for key in keys):
                shutil.rmtree(self.store.scores(key), ignore_errors=True)
        scenarios = {}
        for i, case in enumerate(self.study.cases):
            scores = defaultdict(list)
            for task, key in zip(self.tasks[i], self.scores[i], strict=True):
                scores[task.model.name].append(key)
            scenarios[case.label] = {"dataset": self.datasets.get(i), "scores": scores}
        source = self.source.resolve()
        index = {
            "source": str(source),
            "source_from_results": os.path.relpath(source, self.store.results),
            "replicates": self.study.replicates,
        }
        with whole(self.store.index(self.study.name), self.store.staging) as path:
            path.write_text(json.dumps(index | {"scenarios": scenarios}, indent=1))

    def _seconds(self, i: int, some: list[int]) -> dict[int, float]:
        seconds = self.found[i].seconds([self.tasks[i][j] for j in some], self.study.cases[i])
        return dict(zip(some, seconds, strict=True))

    def models(self, shard: Shard) -> list[Model]:
        return [self.tasks[shard.case][min(some)].model for some in shard.models]

    def _fit(self, number: int, shards: list[Shard]) -> Job:
        study, working = self.study, 0.0
        for shard in shards:
            case = study.cases[shard.case]
            fitting = costs.fitting_memory(study, case, self.models(shard))
            fitting = max(fitting, self.found[shard.case].memory - JOB_BYTES)
            working = max(working, fitting + 2 * self._score_bytes(shard))
        return Job(
            f"fit/{slug(study.name)}-{number}",
            needs=["generate"] if any(shard.case in self.datasets for shard in shards) else [],
            seconds=costs.start_seconds(study) + sum(shard.seconds for shard in shards),
            memory=JOB_BYTES + working,
            work=[
                [s.case, s.tasks, s.replicates.start, s.replicates.stop, s.seconds] for s in shards
            ],
        )

    def _score_bytes(self, shard: Shard) -> float:
        models = (self.tasks[shard.case][j].model for j in shard.tasks)
        return len(shard.replicates) * sum(map(costs.score_bytes, models))


def plan_studies(
    files: Sequence[Path], store: Store, sources: Sources, cores: int = 1, afresh: bool = False
) -> tuple[list[StudyPlan], dict[Path, str]]:
    """The plans of the studies that can run, and why each of the others is refused."""
    studies, plans, refusals = {}, [], {}
    names = Counter(file.stem.casefold() for file in files)
    for file in files:
        try:
            if names[file.stem.casefold()] > 1:
                raise StudyError(f"{file}: another study file has the same name; rename one")
            _require_own_folder(file, store)
            studies[file] = read_study(file)
        except StudyError as error:
            refusals[file] = str(error)
    disk: float = costs.free_disk(store.folder)
    for file, tried in rehearse(studies, cores).items():
        if isinstance(tried, str):
            refusals[file] = tried
            continue
        plan = StudyPlan(studies[file], file, store, sources, tried, afresh)
        if excess := plan.excess(disk):
            refusals[file] = f"{file}: {excess}"
        else:
            plans.append(plan)
            disk -= plan.disk
    return plans, refusals


def _require_own_folder(file: Path, store: Store) -> None:
    """A study's results are named after its file, and must not replace anything else's.

    The file that made them is known by two paths, since a project may be moved or copied whole.
    """
    if file.stem.startswith(".") or file.stem.casefold() in ("report.html", "readme.md"):
        raise StudyError(f"{file}: a study cannot be called {file.stem}; rename the file")
    folder, index = store.results / file.stem, read_json(store.index(file.stem))
    paths = [
        store.results / index[key] for key in ("source", "source_from_results") if key in index
    ]
    makers = [path.resolve() for path in paths if path.is_file()]
    if makers and file.resolve() not in makers and (folder / MANIFEST).exists():
        raise StudyError(
            f"{file} would replace the results of {makers[0]}, in {folder}; "
            "rename one of the two files, or choose another results folder"
        )


def measure(plans: Sequence[StudyPlan], cores: int) -> None:
    """Correct the estimates of built-in methods by timing them.

    A model is timed in the scenario in which it has most to do, and that stands for its others.
    This also compiles a method that has never been used, so the run will not have to.
    """
    shares, timed = [], [plan for plan in plans if plan.missing]
    for plan in timed:
        heaviest: dict[str, Shard] = {}
        for shard in sorted(plan.missing, key=lambda shard: shard.seconds):
            heaviest |= {model.name: shard for model in plan.models(shard) if not model.reference}
        brief = sum(shard.seconds for shard in plan.missing) < BRIEF
        work = [(name, shard.case, 0 if brief else TIMED) for name, shard in heaviest.items()]
        shares.append((plan.source, plan.study, work))
    for plan, timings in zip(timed, start_jobs("timing", shares, cores), strict=True):
        if isinstance(timings, str):  # the run will meet the fault, and report it
            continue
        for found, listed in zip(plan.found, plan.tasks, strict=True):
            for task in listed:
                if not task.references and task.model.name in timings:
                    found.ratios[task.content], memory = timings[task.model.name]
                    found.memory = max(found.memory, memory)
        del plan.missing


def schedule(plans: Sequence[StudyPlan], machine: Machine) -> list[Order]:
    """An order for each plan. Their fit jobs are of one length, and together fill the machine."""
    length = machine.job_length(sum(gap.seconds for plan in plans for gap in plan.missing))
    cores = machine.drawing_cores(sum(plan.summarising for plan in plans))
    return [plan.order(machine, length, cores) for plan in plans]


def redrawing(folder: Path, sources: Sources, cores: int) -> Order:
    """The order to draw a published study again. No study file is read."""
    manifest, code = (folder / MANIFEST).read_text(encoding="utf-8"), sources.code(DRAWING)
    draw = Job("draw", seconds=costs.DRAW_SECONDS, memory=2 * JOB_BYTES, cores=cores)
    jobs = {"draw": draw, "publish": Job("publish", ["draw"])}
    keys = {"drawing": drawing_key(Published(folder).key("tables"), manifest, code)}
    frozen = {"manifest": manifest, "code": {"draw": asdict(code)}}
    return Order(str(folder.parent), folder.name, jobs, keys, frozen)


def wall_seconds(orders: Sequence[Order], slots: int) -> float:
    """The work shared evenly, or the longest chain of jobs if that takes longer."""
    total = longest = 0.0
    for order in orders:
        ends: dict[str, float] = defaultdict(float)
        for job in order.due:
            start = max((ends[need] for need in job.needs), default=0)
            ends[job.id] = start + job.seconds / job.cores
            total += job.seconds
            longest = max(longest, ends[job.id])
    report = costs.CHAPTER_SECONDS * sum(bool(order.due) for order in orders)
    return costs.RUN_SECONDS + max(total / slots, longest) + report / min(slots, 4)
