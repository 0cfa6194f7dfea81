"""Every stage of a study, one after another in this process."""

from collections import defaultdict

import pandas as pd
import pyarrow as pa

from biasvar.stages.fit import Task, fit, tasks
from biasvar.stages.scores import Piece
from biasvar.stages.summarise import summarise
from biasvar.study.resolved import Case, Study


def tables(study: Study) -> dict[str, pd.DataFrame]:
    latest: dict[tuple[str, str], Piece] = {}

    def pieces(case: Case, task: Task) -> list[Piece]:
        """A scenario's tasks are done together, when the first of them is asked for."""
        if (case.label, task.content) not in latest:
            wanted = tasks(study, case)
            done = fit(study, case, wanted, range(study.replicates))
            latest.clear()
            latest.update({(case.label, t.content): p for t, p in zip(wanted, done, strict=True)})
        return [latest[case.label, task.content]]

    chunks = defaultdict(list)
    for name, table in summarise(study, pieces):
        chunks[name].append(table)
    return {name: pa.concat_tables(parts).to_pandas() for name, parts in chunks.items()}
