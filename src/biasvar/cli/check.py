"""`biasvar check`: validate studies, and size up their run. Fits and writes nothing."""

import sys
from collections.abc import Iterator
from pathlib import Path

from biasvar.workflow import shipped
from biasvar.workflow.costs import machine_cores, size_text, time_text
from biasvar.workflow.plan import plan_studies, read_studies
from biasvar.workflow.shards import Machine
from biasvar.workflow.store import Store
from biasvar.workflow.study_plan import StudyPlan

LISTED = 12  # scenarios


def check(studies: Path | None, cores: int | None, results: Path) -> int:
    cores = cores or machine_cores()
    read = read_studies(studies or shipped("config/studies"))
    plan = plan_studies(*read, Store(results), Machine(cores))
    for part in plan.studies:
        print(f"{part.source}: valid")
        for heading, text in _facts(part):
            print(f"  {heading:<11}{text}")
    if plan.studies and plan.jobs:
        seconds = plan.wall_seconds(cores)
        print(f"In all, roughly {time_text(seconds)} on {counted(cores, 'core')}.")
    for refusal in plan.refusals:
        print(f"error: {refusal}", file=sys.stderr)
    return int(bool(plan.refusals))


def _facts(plan: StudyPlan) -> Iterator[tuple[str, str]]:
    study, cases = plan.study, plan.study.cases
    if cases:
        yield "scenarios", f"{len(cases):,}"
        yield from (("", f"  {case.label}") for case in cases[:LISTED])
        if len(cases) > LISTED:
            yield "", f"  and {len(cases) - LISTED:,} more"
        yield "models", ", ".join(dict.fromkeys(m.name for case in cases for m in case.models))
        yield "replicates", f"{study.replicates:,}"
        fits = study.replicates * sum(len(m.complexities) for case in cases for m in case.models)
        left = sum(
            len(gap.replicates) * len(cases[gap.case].models[j].complexities)
            for gap in plan.missing
            for j in gap.models
        )
        yield "fits", f"{fits:,} before cross-validation, of which {left:,} to do"
    yield "jobs", f"{len(plan.jobs):,}" if plan.jobs else "none: its results are up to date"
    if plan.jobs:
        yield "time", f"roughly {time_text(sum(job.seconds for job in plan.jobs))} of CPU"
        yield "memory", f"up to {size_text(max(job.memory for job in plan.jobs))} for a job"
        yield "disk", f"roughly {size_text(plan.disk)}"
    yield from (("note", note) for note in study.notes)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
