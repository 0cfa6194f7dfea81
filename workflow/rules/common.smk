import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from biasvar.workflow.pipeline import WORKER, Pipeline

pipeline = Pipeline.of(workflow, config)

# Each job is one call of the function in `biasvar.workflow.jobs` that has its rule's name. It
# fills the store; its output here is a receipt, because one job may store thousands of pieces.
WORK = "{params.worker} {wildcards.run} {params.rule} {wildcards.job} >&2 2> {log}"


wildcard_constraints:
    run=r"[0-9a-f]{6}-[0-9a-f]{6}",


def worker(wildcards):
    return WORKER


def environment(wildcards):
    """Jobs run where Snakemake does, since the versions installed there are part of every key."""
    wanted = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return sys.prefix if wanted and Path(sys.prefix, "conda-meta").is_dir() else None


def figures_for_report(wildcards):
    """The published figures, for `snakemake --report`, which runs no job."""
    if workflow.executor_plugin is not None:
        return []
    files = sorted(pipeline.store.results.glob("[!.]*/figures/*.png"))
    return [for_report(file) for file in files]


def for_report(file):
    return report(str(file), category=file.parents[1].name, labels={"figure": file.stem})
