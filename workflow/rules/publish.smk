rule publish:
    """A study's new files take the place of its old ones, all together."""
    input:
        unpack(work_of_study),
    output:
        update(pipeline.result("{study}", "study.json")),
        update(pipeline.result("{study}", "files.json")),
    log:
        pipeline.own / "{study}.log",
    wildcard_constraints:
        study="[^/]+",
    localrule: True
    conda:
        environment
    params:
        worker=worker,
    shell:
        "{params.worker} {input.order} publish >&2 2> {log:q}"


checkpoint published:
    """One of those files: summary.parquet, figures/fits.png, tables/tuned.tex…

    After a checkpoint Snakemake looks again, and skips a reader of a file that came out the same.
    """
    input:
        record_of_study,
    output:
        update(pipeline.result("{study}", "{file}")),
    log:
        pipeline.own / "{study}" / "{file}.log",
    wildcard_constraints:
        study="[^/]+",
        file=r"[^/]+\.parquet|(figures|tables)/[^/]+",
    localrule: True
    conda:
        environment
    shell:
        "test -e {output:q} || (echo 'error: the study gives no file' {output:q} >&2; exit 1)"


rule report:
    """One page for every study in the results folder."""
    input:
        unpack(lambda wildcards: pipeline.before_report()),
    output:
        update(pipeline.result("report.html")),
    log:
        pipeline.own / ".report.log",
    localrule: True
    conda:
        environment
    threads: lambda wildcards: pipeline.report_cores()
    params:
        worker=worker,
    shell:
        "{params.worker} {input.order} report >&2 2> {log}"


checkpoint data_ready:
    """A study that reads a table which another rule makes is planned once that is made."""
    input:
        lambda wildcards: pipeline.made_data(wildcards.study),
    output:
        touch(pipeline.own / "{study}.data"),
    localrule: True


rule refuse:
    """Fails in the place of a study that cannot run, so that the others still do."""
    input:
        order=ORDER / "order.json",
    output:
        ORDER / "refuse.done",
    log:
        ORDER / "refuse.log",
    retries: 0
    localrule: True
    conda:
        environment
    params:
        worker=worker,
    shell:
        "{params.worker} {input.order} refuse >&2 2> {log}"
