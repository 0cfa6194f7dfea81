"""Every stage of a study, one after another in this process."""

from collections import defaultdict

import pandas as pd
import pyarrow as pa

from biasvar.stages.fit import fit
from biasvar.stages.fit.scores import Scores
from biasvar.stages.summarise import summarise
from biasvar.study.resolved import Case, Model, Study


def tables(study: Study) -> dict[str, pd.DataFrame]:
    latest: dict[tuple[str, str], Scores] = {}

    def pieces(case: Case, model: Model) -> list[Scores]:
        """A scenario's models are fitted together, when the first of them is asked for."""
        if (case.label, model.name) not in latest:
            scores = fit(study, case, case.models, range(study.replicates))
            latest.update(
                {(case.label, m.name): s for m, s in zip(case.models, scores, strict=True)}
            )
        return [latest.pop((case.label, model.name))]

    chunks = defaultdict(list)
    for name, table in summarise(study, pieces):
        chunks[name].append(table)
    return {name: pa.concat_tables(parts).to_pandas() for name, parts in chunks.items()}
