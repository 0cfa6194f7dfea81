# snakemake --cores N [--config studies=PATH results=DIR]        (see docs/workflow.md)

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"


rule all:
    """Run the studies, or whatever part of them is not stored yet."""
    input:
        lambda wildcards: pipeline.goal("all"),
        figures_for_report,


rule figures:
    """Redraw figures, tables and the report from the published results."""
    input:
        lambda wildcards: pipeline.goal("figures"),


include: "workflow/rules/compute.smk"
include: "workflow/rules/present.smk"


onerror:
    pipeline.failed()
