rule generate:
    """Training sets, as Parquet files in the store."""
    input:
        pipeline.needs("generate"),
    output:
        pipeline.file("generate", "done"),
    log:
        pipeline.file("generate", "log"),
    priority: 2
    conda:
        environment
    resources:
        mem_mb=pipeline.mem_mb("generate"),
        runtime=pipeline.runtime("generate"),
    params:
        worker=worker,
        rule="generate",
    shell:
        WORK


rule fit:
    """Scores for some ranges of replicates, in the store."""
    input:
        pipeline.needs("fit"),
    output:
        pipeline.file("fit", "done"),
    log:
        pipeline.file("fit", "log"),
    priority: 1
    conda:
        environment
    resources:
        mem_mb=pipeline.mem_mb("fit"),
        runtime=pipeline.runtime("fit"),
    params:
        worker=worker,
        rule="fit",
    shell:
        WORK


rule summarise:
    """A study's scores, merged into its tables."""
    input:
        pipeline.needs("summarise"),
    output:
        pipeline.file("summarise", "done"),
    log:
        pipeline.file("summarise", "log"),
    conda:
        environment
    resources:
        mem_mb=pipeline.mem_mb("summarise"),
        runtime=pipeline.runtime("summarise"),
    params:
        worker=worker,
        rule="summarise",
    shell:
        WORK
