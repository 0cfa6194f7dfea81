import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from biasvar.workflow.pipeline import WORKER, Pipeline

pipeline = Pipeline.of(workflow, config)

# Each job is one call of the function in `biasvar.workflow.jobs` that has its rule's name. It
# fills the store; its output here is a receipt, because one job may store thousands of pieces.
WORK = "{params.worker} {wildcards.run} {params.rule} {wildcards.job} >&2 2> {log}"


# To the main process, the receipts of earlier runs are plain files, which no rule makes.
wildcard_constraints:
    run=pipeline.run.name if workflow.is_main_process else r"[\w-]+",


def worker(wildcards):
    return WORKER


def environment(wildcards):
    """Jobs run where Snakemake does, since the versions installed there are part of every key."""
    wanted = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return sys.prefix if wanted and Path(sys.prefix, "conda-meta").is_dir() else None


def figures_for_report(wildcards):
    """The published figures, for `snakemake --report`, which runs no job."""
    figures = pipeline.linked_figures() if workflow.executor_plugin is None else []
    return [for_report(link, study) for link, study in figures]


def for_report(link, study):
    category = study.replace("{", "(").replace("}", ")")  # Snakemake would read a wildcard
    return report(str(link), category=category, labels={"figure": link.stem})
