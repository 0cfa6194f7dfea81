# snakemake --cores N [FILE…] [--config studies=PATH results=DIR]        (see docs/workflow.md)
#
# study file → generate → fit → summarise → draw → publish → DIR/STUDY/… → DIR/report.html

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"


rule all:
    """Run the studies, or whatever part of them is not stored yet."""
    input:
        lambda wildcards: pipeline.goal("all"),
        tables_and_figures,


rule figures:
    """Redraw figures, printed tables and the report from the published Parquet tables."""
    input:
        lambda wildcards: pipeline.goal("figures"),


include: "workflow/rules/compute.smk"
include: "workflow/rules/publish.smk"


onstart:
    pipeline.started = True


onerror:
    pipeline.failed()
