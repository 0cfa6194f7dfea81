"""Orders: the jobs that bring one study's results up to date, written down before any starts.

A job on a cluster parses the Snakefile again, perhaps hours later. It reads its order and plans
nothing, so editing the study file changes nothing for it. Each order has a folder under
`.snakemake/biasvar`, whose name is plain, so that no name of the user's reaches a shell:

    order.json, and until it is published data.pickle, the study's own data
    JOB.log, JOB.progress, and in the end the receipt JOB.done, or else JOB.cause
"""

import json
import mmap
import os
import re
import shutil
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from biasvar.seeds import digest
from biasvar.workflow.store import Store

ORDERS = Path(".snakemake", "biasvar")


@dataclass(frozen=True)
class Job:
    id: str  # its rule; but a study has many fit jobs, each called fit/NAME
    needs: list[str] = field(default_factory=list)  # the jobs that come first
    due: bool = True  # if not, its work is stored already, and it only completes the graph
    seconds: float = 1.0
    memory: float = 0.0  # bytes
    cores: int = 1
    work: list = field(default_factory=list)  # the cases to generate, or the shards to fit

    @property
    def rule(self) -> str:
        return self.id.partition("/")[0]


@dataclass
class Order:
    results: str  # the folder
    study: str  # empty in the order for the report
    jobs: dict[str, Job]  # by id, each after those that it needs
    keys: dict[str, str] = field(default_factory=dict)  # of the parts to publish
    frozen: dict[str, Any] = field(default_factory=dict)  # what the jobs must know of the study
    name: str = ""  # of its folder, once it is placed

    @classmethod
    def read(cls, file: str | Path) -> "Order":
        written = json.loads(Path(file).read_bytes())
        jobs = {name: Job(**job) for name, job in written.pop("jobs").items()}
        return cls(jobs=jobs, **written)

    @property
    def store(self) -> Store:
        return Store(Path(self.results))

    @property
    def staging(self) -> Path:
        return self.store.staging / self.name

    @property
    def path(self) -> Path:
        return self.file("order", "json")

    @property
    def data(self) -> Path:
        return self.file("data", "pickle")

    @property
    def due(self) -> list[Job]:
        return [job for job in self.jobs.values() if job.due]

    def file(self, job: str, suffix: str = "done") -> Path:
        return ORDERS / self.name / f"{job}.{suffix}"

    def place(self, outputs: Sequence[Path], executing: bool) -> None:
        """Write it down, so that Snakemake remakes `outputs` exactly if some job is due.

        Snakemake reruns a job whose list of inputs has changed. So with nothing to do, the order
        takes over the name and the jobs of the one that made these results.
        """
        self._choose_name(executing)
        last_job = list(self.jobs)[-1]
        for receipt in ORDERS.glob(f"{self.name}*/{last_job}.done"):  # found only if nothing is due
            done = Order.read(receipt.with_name("order.json"))
            self.name = done.name
            self.file("report", "progress").unlink(missing_ok=True)
            self.jobs = {name: Job(name, job.needs, due=False) for name, job in done.jobs.items()}
        stamp(self.path, json.dumps(asdict(self)), outputs, bool(self.due))
        for job in self.jobs.values():
            if not job.due:
                self.file(job.id).parent.mkdir(exist_ok=True)
                self.file(job.id).touch()
                shutil.copystat(self.path, self.file(job.id))
        if executing:
            self.staging.mkdir(parents=True, exist_ok=True)

    def _choose_name(self, executing: bool) -> None:
        """An order with work to do starts in an empty folder, and a real one ends the earlier."""
        stem = f"{digest(self.results)[:6]}-{slug(self.study)}"
        self.name = f"{stem}-{digest(self.keys)[:8]}"
        if self.due and not executing:
            self.name = f"{stem}-preview"
            shutil.rmtree(ORDERS / self.name, ignore_errors=True)
        elif self.due:
            for earlier in ORDERS.glob(f"{stem}-*"):
                shutil.rmtree(earlier, ignore_errors=True)
            self.name += uuid4().hex[:6]  # a job that has outlived its run cannot pass for ours

    def share_done(self, job: Job) -> float:
        if self.file(job.id).exists():
            return 1.0
        with suppress(OSError, ValueError):
            return float(self.file(job.id, "progress").read_text())
        return 0.0

    def named(self, job: Job, cause: str) -> str:
        return cause if job.rule in ("report", "refuse") else f"{self.study}: {cause}"

    def fail(self, job: Job, cause: str) -> None:
        with suppress(OSError):
            self.file(job.id, "cause").write_text(cause, encoding="utf-8")

    def cause(self, job: Job) -> str | None:
        file = self.file(job.id, "cause")
        return file.read_text(encoding="utf-8") if file.exists() else None

    def causes(self) -> list[str]:
        """Why jobs failed, each cause once. A job that was killed could not say."""
        failed = [job for job in self.jobs.values() if not self.file(job.id).exists()]
        if told := list(filter(None, map(self.cause, failed))):
            return list(dict.fromkeys(told))
        for job in failed:
            if (log := self.file(job.id, "log")).exists():
                return [
                    f"{self.study}: its {job.rule} job ended without a message, as when it is "
                    f"killed or runs out of memory, time or disk; its log is {log}"
                ]
        return []


class Status:
    """How far a job has come, in memory that it shares with its supervisor."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, 2**20)

    @property
    def share(self) -> float:
        """Of its estimated time."""
        return struct.unpack_from("d", self._memory)[0]

    @share.setter
    def share(self, share: float) -> None:
        struct.pack_into("d", self._memory, 0, share)

    @property
    def place(self) -> Any:
        """What is in hand: a scenario's label, some models, and a start and stop of replicates."""
        return json.loads(self._memory[8 : self._memory.find(b"\0", 8)] or b"null")

    @place.setter
    def place(self, place: Any) -> None:
        text = json.dumps(place).encode() + b"\0"
        self._memory[8 : 8 + len(text)] = text


def stamp(file: Path, text: str, outputs: Sequence[Path], due: bool) -> None:
    """Write an input of the job that makes `outputs`: newer than they are only if it is due."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    now = file.stat().st_mtime_ns
    made = {output: output.stat().st_mtime_ns for output in outputs if output.exists()}
    if made and not due:
        os.utime(file, ns=(now, min(made.values())))
    elif made and min(made.values()) >= now:  # a clock was ahead, or counts whole seconds
        os.utime(next(iter(made)), ns=(now, now - 2 * 10**9))


def slug(study: str) -> str:
    """A study's name in plain letters."""
    plain = re.sub(r"\W+", "_", study, flags=re.ASCII)[:40]
    return plain if plain == study else f"{plain}_{digest(study)[:6]}"
