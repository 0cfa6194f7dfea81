# These rules fill the store, where work is named by content. One job may store thousands of
# pieces, so its output here is a receipt.


rule generate:
    """Training sets, as Parquet files."""
    input:
        partial(pipeline.needs, "generate"),
        order=ancient(ORDER / "order.json"),
    output:
        ORDER / "generate.done",
    log:
        ORDER / "generate.log",
    priority: 2
    conda:
        environment
    resources:
        mem_mb=partial(pipeline.mem_mb, "generate"),
        runtime=partial(pipeline.runtime, "generate"),
    params:
        worker=worker,
    shell:
        "{params.worker} {input.order} generate >&2 2> {log}"


rule fit:
    """Scores for some ranges of replicates."""
    input:
        partial(pipeline.needs, "fit"),
        order=ancient(ORDER / "order.json"),
    output:
        ORDER / "fit/{job}.done",
    log:
        ORDER / "fit/{job}.log",
    priority: 1
    conda:
        environment
    resources:
        mem_mb=partial(pipeline.mem_mb, "fit"),
        runtime=partial(pipeline.runtime, "fit"),
    params:
        worker=worker,
    shell:
        "{params.worker} {input.order} fit/{wildcards.job} >&2 2> {log}"


rule summarise:
    """A study's scores, merged into its Parquet tables."""
    input:
        partial(pipeline.needs, "summarise"),
        order=ancient(ORDER / "order.json"),
    output:
        ORDER / "summarise.done",
    log:
        ORDER / "summarise.log",
    conda:
        environment
    resources:
        mem_mb=partial(pipeline.mem_mb, "summarise"),
        runtime=partial(pipeline.runtime, "summarise"),
    params:
        worker=worker,
    shell:
        "{params.worker} {input.order} summarise >&2 2> {log}"


rule draw:
    """A study's figures, and its tables as CSV, Markdown and LaTeX."""
    input:
        partial(pipeline.needs, "draw"),
        order=ancient(ORDER / "order.json"),
    output:
        ORDER / "draw.done",
    log:
        ORDER / "draw.log",
    conda:
        environment
    threads: partial(pipeline.cores, "draw")
    resources:
        mem_mb=partial(pipeline.mem_mb, "draw"),
        runtime=partial(pipeline.runtime, "draw"),
    params:
        worker=worker,
    shell:
        "{params.worker} {input.order} draw >&2 2> {log}"
