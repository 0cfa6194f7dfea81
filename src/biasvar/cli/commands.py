"""Every subcommand but `run`."""

import faulthandler
import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from biasvar.errors import StudyError, some
from biasvar.study import json_schema, read_study
from biasvar.workflow import shipped
from biasvar.workflow.costs import machine_cores, size_text, time_text
from biasvar.workflow.keys import Sources
from biasvar.workflow.orders import Job
from biasvar.workflow.plan import StudyPlan, measure, plan_studies, schedule, wall_seconds
from biasvar.workflow.settings import study_files
from biasvar.workflow.shards import Machine
from biasvar.workflow.store import Store
from biasvar.workflow.worker import Server

STARTER = Path(__file__).with_name("starter")
LISTED = 12  # scenarios


def init(folder: Path) -> None:
    names = ("first_study.yaml", "my_estimator.py")
    texts = {name: (STARTER / name).read_text(encoding="utf-8") for name in names}
    texts["study.schema.json"] = json.dumps(json_schema(), indent=1) + "\n"
    if taken := [str(folder / name) for name in texts if (folder / name).exists()]:
        raise StudyError(f"{taken[0]} exists already; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    print(f"Wrote {', '.join(texts)} in {folder}")
    print(f"Next: biasvar run {shlex.quote(str(folder))}")


def schema() -> None:
    print(json.dumps(json_schema(), indent=1))


def check(studies: Path | None, cores: int | None, results: Path) -> int:
    cores = cores or machine_cores()
    files = study_files(studies or shipped("config/studies"))
    if sys.stderr.isatty():
        print("Timing the models; the first use of a method also compiles it…", file=sys.stderr)
    with closing(Server()):  # for the jobs that rehearse and time the models
        plans, refusals = plan_studies(files, Store(results), Sources(), cores)
        measure(plans, cores)
    orders = schedule(plans, Machine(cores))
    for plan, order in zip(plans, orders, strict=True):
        print(f"{plan.source}: valid")
        for heading, text in _facts(plan, order.due):
            print(f"  {heading:<11}{text}")
    if any(order.due for order in orders):
        machine = "1 core" if cores == 1 else f"{cores:,} cores"
        print(f"In all, roughly {time_text(wall_seconds(orders, cores))} on {machine}.")
    for refusal in refusals.values():
        print(f"error: {refusal}", file=sys.stderr)
    return int(bool(refusals))


def _facts(plan: StudyPlan, jobs: list[Job]) -> Iterator[tuple[str, str]]:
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
            len(gap.replicates) * len(model.complexities)
            for gap in plan.missing
            for model in plan.models(gap)
        )
        yield "fits", f"{fits:,} before cross-validation, of which {left:,} to do"
    yield "jobs", f"{len(jobs):,}" if jobs else "none: its results are up to date"
    if jobs:
        yield "time", f"roughly {time_text(sum(job.seconds for job in jobs))} of CPU"
        yield "memory", f"up to {size_text(max(job.memory for job in jobs))} for a job"
        yield "disk", f"roughly {size_text(plan.disk)}"
    yield from (("note", note) for note in study.notes)


def replay(study: Path, scenario: str | None, model: str | None, replicate: int) -> None:
    from biasvar.stages.replay import replay as refit

    faulthandler.enable(2)  # a crash then shows the line that it came from
    file = _only([str(file) for file in study_files(study)], "name one study file")
    resolved = read_study(file)
    if not resolved.cases:
        raise StudyError(f"{file} is an illustration, so it has no replicate to refit")
    scenario = scenario or _only([case.label for case in resolved.cases], "give --scenario")
    models = [m.name for case in resolved.cases if case.label == scenario for m in case.models]
    model = model or (_only(models, "give --model") if models else "")
    print(refit(resolved, scenario, model, replicate).to_string(index=False))


def _only(choices: list[str], advice: str) -> str:
    if len(choices) > 1:
        raise StudyError(f"{advice}: {some(map(repr, choices), 20)}")
    return choices[0]


def clean(results: Path, everything: bool, dry_run: bool) -> None:
    if sizes := Store(results).clean(everything, dry_run):
        verb = "Would free" if dry_run else "Freed"
        print(f"{verb} {size_text(sum(sizes))} of stored work in {results}")
    else:
        print(f"Nothing to free in {results}")
