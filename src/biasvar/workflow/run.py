"""One run's jobs, frozen in files before the first starts.

A job on a cluster parses the Snakefile again, perhaps hours later; it reads its order here and
plans nothing. Each run has a folder of its own under `.snakemake/biasvar`:

    run.json           the results folder
    studies/SLUG.json  a study as it was planned
    RULE/JOB.json      an order; beside it come JOB.log, JOB.progress, and JOB.done or JOB.cause

Snakemake sees only these files. So its reruns never rest on file times or on its own records,
and no name that a user chose reaches a wildcard or a shell.
"""

import json
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from biasvar.seeds import digest
from biasvar.workflow.store import Store

RUNS = Path(".snakemake", "biasvar")
LAST = "report/all"  # the job that ends every run


@dataclass(frozen=True)
class Job:
    rule: str
    name: str
    study: str = ""
    needs: list[str] = field(default_factory=list)  # the ids of the jobs that come first
    seconds: float = 1.0
    memory: float = 0.0  # bytes
    work: dict[str, Any] = field(default_factory=dict)  # for the rule's function

    @property
    def id(self) -> str:
        return f"{self.rule}/{self.name}"


def slug(study: str) -> str:
    """A study's name in plain letters."""
    plain = re.sub(r"\W+", "_", study, flags=re.ASCII)[:40]
    return plain if plain == study else f"{plain}_{digest(study)[:6]}"


@dataclass(frozen=True)
class Run:
    name: str

    @classmethod
    def new(cls, store: Store) -> "Run":
        return cls(f"{digest(str(store.results))[:6]}-{uuid4().hex[:6]}")

    @cached_property
    def folder(self) -> Path:
        return RUNS / self.name

    @cached_property
    def store(self) -> Store:
        return Store(Path(self._read("run")["results"]))

    @property
    def staging(self) -> Path:
        return self.store.staging / self.name

    def file(self, job: str, suffix: str) -> Path:
        return self.folder / f"{job}.{suffix}"

    def job(self, job: str) -> Job:
        return Job(**self._read(job))

    def study(self, name: str) -> dict[str, Any]:
        return self._read(f"studies/{slug(name)}")

    def freeze(self, store: Store, studies: dict[str, dict[str, Any]], jobs: Iterable[Job]) -> None:
        """Take the place of earlier runs into the same results folder."""
        for earlier in RUNS.glob(f"{self._place}-*"):
            shutil.rmtree(earlier, ignore_errors=True)
        self._write("run", {"results": str(store.results)})
        for name, study in studies.items():
            self._write(f"studies/{slug(name)}", study)
        for job in jobs:
            self._write(job.id, asdict(job))
        self.staging.mkdir(parents=True)

    def earlier_receipt(self) -> Path:
        """The last file of the run that left nothing to do, or else a stand-in for it."""
        stand_in = Run(f"{self._place}-none").file(LAST, "done")
        receipt = next(RUNS.glob(f"{self._place}-*/{LAST}.done"), stand_in)
        if not receipt.exists():
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()
        return receipt

    def share_done(self, job: Job) -> float:
        if self.file(job.id, "done").exists():
            return 1.0
        with suppress(OSError, ValueError):
            return float(self.file(job.id, "progress").read_text())
        return 0.0

    def causes(self, jobs: Iterable[Job]) -> list[str]:
        """Why jobs failed, each cause once. A job that was killed could not say."""
        told: dict[str, list[str]] = {}
        untold: dict[str, str] = {}
        for job in jobs:
            log, cause = self.file(job.id, "log"), self.file(job.id, "cause")
            if self.file(job.id, "done").exists() or not log.exists():
                continue
            if cause.exists() and (text := cause.read_text(encoding="utf-8")):
                told.setdefault(job.study, []).append(text)
            else:
                untold[job.study] = (
                    f"{job.study or job.rule}: its {job.rule} job ended without a message, as when "
                    f"it is killed or runs out of memory, time or disk; its log is {log}"
                )
        lines = [text for texts in told.values() for text in texts]
        return [*dict.fromkeys(lines), *(untold[study] for study in untold if study not in told)]

    @property
    def _place(self) -> str:
        """The part of the name that stands for the results folder."""
        return self.name.partition("-")[0]

    def _read(self, name: str) -> dict[str, Any]:
        return json.loads(self.file(name, "json").read_bytes())

    def _write(self, name: str, content: dict[str, Any]) -> None:
        self.file(name, "json").parent.mkdir(parents=True, exist_ok=True)
        self.file(name, "json").write_text(json.dumps(content))
