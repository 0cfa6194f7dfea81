"""What each rule does. A job imports only what it needs, since imports are most of a short one."""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from biasvar.errors import StudyError
from biasvar.workflow.code import Code
from biasvar.workflow.publish import MANIFEST, Published, drawing_key
from biasvar.workflow.report import Report
from biasvar.workflow.run import Job, Run, slug
from biasvar.workflow.store import gaps, whole


def generate(run: Run, job: Job) -> None:
    from biasvar.workflow.datasets import write_dataset
    from biasvar.workflow.frozen import FrozenStudy

    frozen = FrozenStudy(run, job.study)
    for case in job.work["cases"]:
        frozen.verify_dataset(case)
        path = run.store.dataset(str(frozen.datasets[case]))
        with whole(path, run.staging) as partial:
            write_dataset(frozen.study.cases[case].scenario, frozen.study.replicates, partial)
            frozen.verify_dataset(case)


def fit(run: Run, job: Job) -> None:
    """A second attempt skips the shards that the first one stored."""
    from biasvar.stages.fit import fit
    from biasvar.workflow.datasets import Draw
    from biasvar.workflow.frozen import FrozenStudy

    frozen, store = FrozenStudy(run, job.study), run.store
    progress = Progress(run, job)
    for i, planned, start, stop, seconds in job.work["shards"]:
        case, keys, replicates = frozen.study.cases[i], frozen.scores[i], range(start, stop)
        models = [j for j in planned if not store.has(keys[j], replicates)]
        if not models:
            continue
        frozen.verify_scores([i])
        dataset = frozen.datasets[i]
        draw = Draw(case.scenario, store.dataset(dataset) if dataset else None)
        tick = progress.ticker(seconds / len(replicates))
        pieces = fit(frozen.study, case, [case.models[j] for j in models], replicates, draw, tick)
        frozen.verify_scores([i])
        for j, scores in zip(models, pieces, strict=True):
            store.save(keys[j], replicates, scores, run.staging)


def summarise(run: Run, job: Job) -> None:
    from biasvar.stages.describe import describe
    from biasvar.stages.summarise import summarise
    from biasvar.study import Case, Model
    from biasvar.workflow.frozen import FrozenStudy
    from biasvar.workflow.parquet import write_parquet

    frozen = FrozenStudy(run, job.study)
    study = frozen.study
    frozen.verify_scores(range(len(study.cases)))
    keys = {
        (case.label, model.name): key
        for case, keys in zip(study.cases, frozen.scores, strict=True)
        for model, key in zip(case.models, keys, strict=True)
    }

    def pieces(case: Case, model: Model) -> Iterator[dict]:
        key = keys[case.label, model.name]
        ranges = run.store.pieces(key, study.replicates)
        if gaps(ranges, study.replicates):
            raise StudyError(f"scores are missing from {run.store.scores(key)}; run it again")
        return (run.store.load(key, replicates) for replicates in ranges)

    folder = emptied(staged(run, job, "tables"))
    write_parquet(summarise(study, pieces), folder)
    manifest = json.dumps(describe(study), indent=1, ensure_ascii=False)
    (folder / MANIFEST).write_text(manifest, encoding="utf-8")


def draw(run: Run, job: Job) -> None:
    key = drawing_key(Code())

    from biasvar.figures.draw import write_figures
    from biasvar.tables.export import write_tables
    from biasvar.tables.results import Results

    source = staged(run, job, "tables") if job.work["tables"] else run.store.results / job.study
    results, folder = Results.open(source), emptied(staged(run, job, "drawing"))
    try:
        write_tables(results, folder / "tables")
        write_figures(results, folder / "figures")
    except Exception as error:
        error.add_note(f"its tables are in {source}")
        raise
    staged(run, job, "key").write_text(key)


def publish(run: Run, job: Job) -> None:
    with run.store.publishing():
        parts = {"drawing": (staged(run, job, "key").read_text(), staged(run, job, "drawing"))}
        if job.work["tables"]:
            parts["tables"] = job.work["tables"], staged(run, job, "tables")
        if not all(any(folder.iterdir()) for _, folder in parts.values()):
            raise StudyError("publishing was cut short; run it again")
        Published(run.store.results / job.study).replace(parts)


def report(run: Run, job: Job) -> None:
    update_report(run)
    if job.work["refusals"]:
        raise StudyError("\n".join(job.work["refusals"]))
    shutil.rmtree(run.staging, ignore_errors=True)


def update_report(run: Run) -> None:
    with run.store.publishing():
        if not (page := Report(run.store.results)).current():
            page.write()


RULES = {rule.__name__: rule for rule in (generate, fit, summarise, draw, publish, report)}


def staged(run: Run, job: Job, part: str) -> Path:
    return run.staging / f"{slug(job.study)}.{part}"


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


class Progress:
    """Tells `biasvar run` how far a fit has come, and stops one that has outlived its run."""

    def __init__(self, run: Run, job: Job) -> None:
        self.run, self.job = run, job
        self.seconds, self.told = 0.0, time.monotonic()

    def ticker(self, seconds: float) -> Callable[[int], None]:
        """For replicates that are each estimated at `seconds`."""

        def tick(replicates: int) -> None:
            self.seconds += replicates * seconds
            if time.monotonic() - self.told > 0.5:
                self.told = time.monotonic()
                if not self.run.staging.exists():
                    raise StudyError("a later run has taken over")
                share = self.seconds / self.job.seconds
                self.run.file(self.job.id, "progress").write_text(str(share))

        return tick
