import shutil

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from projects import LINE, RIDGE, SCENARIO

import biasvar
from biasvar.workflow import costs, parquet
from biasvar.workflow.shards import MOST_JOBS, MOST_REPLICATES, Machine, Shard, deal

gaps = st.tuples(st.integers(0, 50), st.integers(1, 20_000), st.floats(1e-4, 3), st.floats(1e-4, 1))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(gaps, min_size=1, max_size=4), st.sampled_from([1, 2, 7, 200]), st.booleans())
def test_every_replicate_of_every_model_is_dealt_once(wanted, slots, cluster):
    missing = [
        Shard(case, ({0: a, 1: a}, {2: b}), range(10 * block, 10 * block + count))
        for case, (block, count, a, b) in enumerate(wanted)
    ]
    machine = Machine(slots, cluster)
    jobs = deal(missing, machine, machine.job_length(sum(gap.seconds for gap in missing)))
    shards = [shard for job in jobs for shard in job]
    assert all(jobs)
    assert all(
        s.replicates.start % 10 == 0 and len(s.replicates) <= MOST_REPLICATES for s in shards
    )
    for gap in missing:
        for task in gap.tasks:
            mine = (s for s in shards if s.case == gap.case and task in s.tasks)
            assert sorted(r for s in mine for r in s.replicates) == list(gap.replicates)


@pytest.mark.parametrize(
    ("seconds", "machine", "count"),
    [
        (0.8, Machine(64), 1),
        (60, Machine(2), 4),
        (100, Machine(200, cluster=True), 2),
        (1e5, Machine(200, cluster=True), 400),
        (1e8, Machine(200, cluster=True), MOST_JOBS),
        (100, Machine(2, job_seconds=10), 10),
    ],
)
def test_jobs_are_sized_from_the_cost_and_are_of_equal_length(seconds, machine, count):
    gap = Shard(0, ({0: seconds / 100_000},), range(100_000))
    jobs = deal([gap], machine, machine.job_length(seconds))
    lengths = [sum(shard.seconds for shard in job) for job in jobs]
    assert len(jobs) == count
    assert max(lengths) <= 1.3 * min(lengths)


def test_tables_are_the_same_bytes_however_the_work_is_cut_or_drawn(project, monkeypatch):
    monkeypatch.setattr(parquet, "TABLE_ROWS", 100)
    designs = [SCENARIO, SCENARIO | {"design": "fixed"}, SCENARIO | {"test": "training"}]
    study = project.study(replicates=70, scenario=designs, models={"line": LINE, "ridge": RIDGE})
    project.run()
    whole = project.tables()
    assert len(project.pieces()) == 12

    shutil.rmtree(project.results)
    project.run(slots=3, job_seconds=0.03)
    assert len(project.pieces()) > 20
    assert project.tables() == whole

    shutil.rmtree(project.results)
    monkeypatch.setattr(costs, "KEPT_BYTES", 0)
    assert "generate" not in project.run()
    assert project.tables() == whole

    stored, direct = biasvar.load(project.results / "a"), biasvar.run(study)
    assert set(stored.tables) == set(direct.tables)
    for name, table in direct.tables.items():
        pd.testing.assert_frame_equal(stored.tables[name], table, rtol=1e-10, atol=1e-10)


def test_the_first_100_replicates_of_300_equal_a_run_of_100(project):
    project.study("few", replicates=100)
    project.run()
    shutil.rmtree(project.store.folder)
    project.run(path=project.study("many", replicates=300), job_seconds=0.1)
    few, many = (biasvar.load(project.results / name).replicates for name in ("few", "many"))
    pd.testing.assert_frame_equal(many[many.replicate < 100], few, check_exact=True)
