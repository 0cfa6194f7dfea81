"""Cutting missing work into shards, and dealing the shards into jobs of about equal length."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from biasvar.scenarios.sample import BLOCK

# These bound a shard, and so the memory of fitting and of summarising.
MOST_REPLICATES = 2000
MOST_FITS = 500_000  # replicates times positions
LONGEST_SHARD = 20.0  # seconds, unless one block takes longer
MOST_JOBS = 2000  # fitting one study; beyond this, jobs grow instead


@dataclass(frozen=True)
class Shard:
    case: int
    models: tuple[dict[int, float], ...]  # for each: some tasks, and their seconds for a replicate
    replicates: range
    drawing: float = 0.0  # seconds to draw one training set
    positions: int = 1  # on the longest path

    @property
    def tasks(self) -> list[int]:
        return [task for tasks in self.models for task in tasks]

    @property
    def pace(self) -> float:
        """Seconds for one replicate."""
        return self.drawing + sum(sum(tasks.values()) for tasks in self.models)

    @property
    def seconds(self) -> float:
        return self.pace * len(self.replicates)


@dataclass(frozen=True)
class Machine:
    """Where jobs will run."""

    slots: int = 1  # jobs at once
    cluster: bool = False
    job_seconds: float | None = None  # the user's choice

    def job_length(self, seconds: float) -> float:
        """Two jobs for each slot, but long enough to be worth starting, and short enough to end."""
        shortest, longest = (60, 1800) if self.cluster else (1, 600)
        return self.job_seconds or min(max(seconds / (2 * self.slots), shortest), longest)

    def drawing_cores(self, studies: int) -> int:
        """For each of so many studies: those that would otherwise stand idle, up to four."""
        return 1 if self.cluster else min(max(self.slots // max(studies, 1), 1), 4)

    def job_count(self, seconds: float, length: float) -> int:
        """A last round that left slots idle would take as long as a full one."""
        count = min(math.ceil(seconds / length - 1e-9), MOST_JOBS)
        if count > self.slots:
            return count // self.slots * self.slots
        return max(count, 1)


def deal(missing: list[Shard], machine: Machine, length: float) -> list[list[Shard]]:
    """Longest first, each to the job that has least.

    Equal parts of one range thus go to different jobs, which keeps the jobs equal in length even
    where the estimate for a scenario is wrong.
    """
    seconds = sum(gap.seconds for gap in missing)
    count = machine.job_count(seconds, length)
    longest = min(seconds / count / 4, LONGEST_SHARD) if count > 1 else LONGEST_SHARD
    shards = [shard for gap in missing for shard in cut(gap, longest, min(count, machine.slots))]
    jobs: list[list[Shard]] = [[] for _ in range(min(count, len(shards)))]
    loads = [(0.0, j) for j in range(len(jobs))]
    for shard in sorted(shards, key=lambda shard: -shard.seconds):
        load, j = loads[0]
        jobs[j].append(shard)
        heapq.heapreplace(loads, (load + shard.seconds, j))
    return [sorted(job, key=lambda shard: (shard.case, shard.replicates.start)) for job in jobs]


def cut(gap: Shard, longest: float, slots: int) -> Iterator[Shard]:
    """Equal parts on block boundaries, as many for each slot.

    Models stay together, to share their training sets, unless one block of them is too long.
    So do a model's tasks, to share its fits, unless there are also too few blocks for the slots.
    A last block that is not whole stands alone, since more replicates would redo it.
    """
    too_long = BLOCK * gap.pace > longest and gap.drawing < gap.pace / 2
    if too_long and len(gap.models) > 1:
        for tasks in gap.models:
            yield from cut(replace(gap, models=(tasks,)), longest, slots)
        return
    if too_long and len(gap.tasks) > 1 and len(gap.replicates) < BLOCK * slots:
        for task, seconds in gap.models[0].items():
            yield from cut(replace(gap, models=({task: seconds},)), longest, slots)
        return
    whole = len(gap.replicates) // BLOCK
    most = min(MOST_REPLICATES, MOST_FITS / gap.positions)
    parts = math.ceil(max(gap.seconds / longest, len(gap.replicates) / most))
    if parts > slots:
        parts = slots * math.ceil(parts / slots)
    parts = min(parts, whole)
    edges = [BLOCK * (whole * part // parts) for part in range(parts)]
    edges += [BLOCK * whole, len(gap.replicates)]
    for start, stop in pairwise(edges):
        if start < stop:
            yield replace(gap, replicates=gap.replicates[start:stop])
