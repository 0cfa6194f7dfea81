"""How a job gets its study: it resolves the planned document again.

Only own data are slow to read, so the planner leaves them beside the order as it read them. They
are used while the user's files are untouched.
"""

import pickle
from pathlib import Path

from biasvar.study import Study, resolve
from biasvar.workflow.orders import Order


def frozen_study(study: Study, source: Path) -> dict:
    """What an order must hold of it."""
    return {
        "source": str(source),
        "document": study.document,
        "folder": str(study.folder),
        "files": list(map(str, study.files)),
    }


def leave_data(study: Study, order: Order) -> None:
    if study.data:
        with order.data.open("wb") as file:
            pickle.dump(_marks(order), file)
            pickle.dump(study.data, file, pickle.HIGHEST_PROTOCOL)


def study_of(order: Order) -> Study:
    data = None
    if order.data.exists():
        with order.data.open("rb") as file:
            if pickle.load(file) == _marks(order):
                data = pickle.load(file)
    return resolve(order.study, order.frozen["document"], order.frozen["folder"], data)


def _marks(order: Order) -> list[tuple[int, int]]:
    """The size of each of the user's files, and when it last changed."""
    states = [file.stat() for file in map(Path, order.frozen["files"]) if file.exists()]
    return [(state.st_size, state.st_ctime_ns) for state in states]
