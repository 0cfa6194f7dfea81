rule draw:
    """A study's figures, and its tables as CSV, Markdown and LaTeX."""
    input:
        pipeline.needs("draw"),
    output:
        pipeline.file("draw", "done"),
    log:
        pipeline.file("draw", "log"),
    conda:
        environment
    resources:
        mem_mb=pipeline.mem_mb("draw"),
        runtime=pipeline.runtime("draw"),
    params:
        worker=worker,
        rule="draw",
    shell:
        WORK


rule publish:
    """A study's new files take the place of its old ones, all together."""
    input:
        pipeline.needs("publish"),
    output:
        pipeline.file("publish", "done"),
    log:
        pipeline.file("publish", "log"),
    localrule: True
    conda:
        environment
    params:
        worker=worker,
        rule="publish",
    shell:
        WORK


rule report:
    """One page for every study in the results folder."""
    input:
        pipeline.needs("report"),
    output:
        pipeline.file("report", "done"),
    log:
        pipeline.file("report", "log"),
    localrule: True
    conda:
        environment
    params:
        worker=worker,
        rule="report",
    shell:
        WORK
