"""Comparing one study with what is stored, and listing the difference as jobs. Writes nothing."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from biasvar.errors import StudyError
from biasvar.stages.fit.batches import WORKING_BYTES
from biasvar.study import Study
from biasvar.study.memory import needed_memory
from biasvar.workflow import costs
from biasvar.workflow.costs import JOB_BYTES, START_SECONDS, size_text
from biasvar.workflow.datasets import intact
from biasvar.workflow.keys import Keys
from biasvar.workflow.publish import Published, drawing_key
from biasvar.workflow.run import Job, slug
from biasvar.workflow.shards import Machine, Shard, deal
from biasvar.workflow.store import Store, gaps


@dataclass
class StudyPlan:
    """What one study needs, and how much of that is missing."""

    study: Study
    source: Path
    store: Store
    keys: Keys
    afresh: bool = False  # take nothing for stored
    jobs: list[Job] = field(default_factory=list)

    @cached_property
    def datasets(self) -> dict[int, str]:
        """The keys of those worth storing, by case."""
        study, kept = self.study, sorted(costs.kept_datasets(self.study))
        return {i: self.keys.dataset(study, study.cases[i]) for i in kept}

    @cached_property
    def scores(self) -> list[list[str]]:
        """The keys, by case and model."""
        study = self.study
        return [[self.keys.scores(study, case, m) for m in case.models] for case in study.cases]

    @cached_property
    def tables(self) -> str:
        return self.keys.tables(self.study, self.scores)

    @cached_property
    def missing_datasets(self) -> list[int]:
        cases = {key: i for i, key in self.datasets.items()}
        return [i for key, i in cases.items() if self.afresh or not intact(self.store.dataset(key))]

    @cached_property
    def missing(self) -> list[Shard]:
        """Each range that is yet to be fitted, with the models that lack it."""
        total, seen = self.study.replicates, set()
        models: dict[tuple[int, range], dict[int, float]] = defaultdict(dict)
        for i, case in enumerate(self.study.cases):
            for j, key in enumerate(self.scores[i]):
                if key not in seen:
                    seen.add(key)
                    pieces = [] if self.afresh else self.store.pieces(key, total)
                    for gap in gaps(pieces, total):
                        models[i, gap][j] = costs.fit_seconds(case, case.models[j])
        return [Shard(i, seconds, gap) for (i, gap), seconds in models.items()]

    @cached_property
    def published(self) -> Published:
        return Published(self.store.results / self.study.name)

    @cached_property
    def summarising(self) -> bool:
        return bool(self.missing or self.afresh) or not self.published.current(
            "tables", self.tables
        )

    @cached_property
    def table_bytes(self) -> float:
        return sum(
            self.study.replicates * costs.score_bytes(model) / 2 + costs.display_bytes(case, model)
            for case in self.study.cases
            for model in case.models
        )

    @cached_property
    def disk(self) -> float:
        """The bytes that a run will add."""
        cases = self.study.cases
        datasets = sum(costs.dataset_bytes(self.study, cases[i]) for i in self.missing_datasets)
        scores = sum(map(self._score_bytes, self.missing))
        return datasets + scores + self.summarising * (self.table_bytes + costs.DRAWING_BYTES)

    def require_disk(self, disk: float) -> None:
        if self.disk > disk:
            raise StudyError(
                f"{self.source}: it needs about {size_text(self.disk)} of disk space, and "
                f"{size_text(disk)} is left for {self.store.results}; use fewer replicates or "
                "scenarios, choose another results folder, or free space with `biasvar clean`"
            )

    def schedule(self, machine: Machine, length: float) -> None:
        name = self.study.name
        generating = [self._generate()] if self.missing_datasets else []
        dealt = deal(self.missing, machine, length)
        fitting = [self._fit(number, shards, generating) for number, shards in enumerate(dealt)]
        self.jobs = [*generating, *fitting]
        if self.summarising:
            seconds = START_SECONDS + self.table_bytes / 3e7 + 0.02 * sum(map(len, self.scores))
            needs = [job.id for job in fitting]
            self.jobs.append(Job("summarise", slug(name), name, needs, seconds, 2.5 * JOB_BYTES))
            self.jobs += drawing_jobs(name, costs.drawing_memory(self.study), self.tables)
        elif not self.published.current("drawing", drawing_key(self.keys.code)):
            self.jobs += drawing_jobs(name, costs.drawing_memory(self.study))

    def frozen(self) -> dict[str, Any]:
        """What its jobs resolve again, and the keys that they must arrive at."""
        return {
            "document": self.study.document,
            "folder": str(self.study.folder),
            "datasets": [self.datasets.get(i) for i in range(len(self.study.cases))],
            "scores": self.scores,
        }

    def index(self) -> dict[str, Any]:
        """Where its stored work is, for people and for `biasvar clean`."""
        scenarios = {
            case.label: {
                "dataset": self.datasets.get(i),
                "scores": dict(zip((m.name for m in case.models), self.scores[i], strict=True)),
            }
            for i, case in enumerate(self.study.cases)
        }
        source = str(self.source.resolve())
        return {"source": source, "replicates": self.study.replicates, "scenarios": scenarios}

    def _generate(self) -> Job:
        name, cases = self.study.name, self.missing_datasets
        size = sum(costs.dataset_bytes(self.study, self.study.cases[i]) for i in cases)
        seconds = START_SECONDS + size / 5e7
        return Job(
            "generate", slug(name), name, [], seconds, JOB_BYTES + 4 * size, {"cases": cases}
        )

    def _fit(self, number: int, shards: list[Shard], generating: list[Job]) -> Job:
        name, cases = self.study.name, self.study.cases
        waits = any(shard.case in self.datasets for shard in shards)
        working = (
            sum(needed_memory(self.study, cases[s.case], cases[s.case].models[j]) for j in s.models)
            + 2 * self._score_bytes(s)
            for s in shards
        )
        work = [
            [s.case, list(s.models), s.replicates.start, s.replicates.stop, s.seconds]
            for s in shards
        ]
        return Job(
            "fit",
            f"{slug(name)}-{number}",
            name,
            needs=[job.id for job in generating if waits],
            seconds=START_SECONDS + sum(shard.seconds for shard in shards),
            memory=JOB_BYTES + WORKING_BYTES + max(working),
            work={"shards": work},
        )

    def _score_bytes(self, shard: Shard) -> float:
        models = self.study.cases[shard.case].models
        return len(shard.replicates) * sum(costs.score_bytes(models[j]) for j in shard.models)


def drawing_jobs(study: str, memory: float = 0.0, tables: str | None = None) -> list[Job]:
    """Draw from the new tables that have this key, or else from the published ones."""
    name, work = slug(study), {"tables": tables}
    needs = [f"summarise/{name}"] if tables else []
    draw = Job("draw", name, study, needs, costs.DRAW_SECONDS, 3 * JOB_BYTES + memory, work)
    return [draw, Job("publish", name, study, [draw.id], 0.2, work=work)]
