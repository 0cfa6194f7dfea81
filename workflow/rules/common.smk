import sys
from functools import partial
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from biasvar.workflow.pipeline import ORDERS, WORKER, Pipeline

pipeline = Pipeline.of(workflow, config, rules)

# When a study's file is asked for, the study is compared with the store, and the missing work is
# written down as an order. Each job calls the function in `biasvar.workflow.jobs` that has its
# rule's name.
ORDER = ORDERS / "{order}"


def worker(wildcards, input):
    """It takes `input` so that Snakemake does not record it, and so spares importing pandas."""
    return WORKER


def environment(wildcards):
    """Jobs run where Snakemake does, since the versions installed there are part of every key."""
    wanted = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return sys.prefix if wanted and Path(sys.prefix, "conda-meta").is_dir() else None


def wait_for_data(study):
    if pipeline.made_data(study):
        checkpoints.data_ready.get(study=study)


def work_of_study(wildcards):
    wait_for_data(wildcards.study)
    return pipeline.before_publishing(wildcards.study)


def record_of_study(wildcards):
    """A file that will not change does not wait for publishing, so nothing that reads it reruns."""
    wait_for_data(wildcards.study)
    if not pipeline.publishes(wildcards.study, wildcards.file):
        return str(ORDERS / "not a result")  # no such file, so the rule does not apply
    pipeline.settings.compare_large_files()
    record = pipeline.result(wildcards.study, "files.json")
    return record if pipeline.changes(wildcards.study, wildcards.file) else ancient(record)


def tables_and_figures(wildcards):
    """For --summary, --dag and --report. A run needs no job for each: they come all together."""
    return [for_report(file, study) for study, file in pipeline.listed_files()]


def for_report(file, study):
    labels = {"figure": Path(file).stem}
    return report(file, category=study, labels=labels) if file.endswith(".png") else file
