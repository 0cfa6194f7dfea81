"""Parquet files: training sets, with the columns `replicate`, `row`, `x1`… and `y`; result tables.

Arrays pass to and from Arrow as buffers, since its usual converters import pandas.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from biasvar.arrays import Floats
from biasvar.scenarios import Sample, Scenario, Simulated
from biasvar.scenarios.sample import BLOCK, blocks
from biasvar.workflow.store import reading

GROUP_ROWS = 50_000  # a row group holds as many whole blocks as fit in this, and at least one
TABLE_ROWS = 2**16  # in each row group of a result table


def intact(path: Path) -> bool:
    """A Parquet file ends with its table of contents, so one that was cut short has none."""
    with suppress(OSError, ValueError):
        return pq.read_metadata(path).num_rows > 0
    return False


def write_dataset(scenario: Scenario, replicates: int, path: Path) -> None:
    tables = _row_groups(scenario, replicates)
    first = next(tables)
    options = {"use_dictionary": ["replicate", "row"], "write_page_checksum": True}
    with pq.ParquetWriter(path, first.schema, **options) as writer:
        writer.write_table(first, len(first))
        for table in tables:
            writer.write_table(table, len(table))


def _group_replicates(scenario: Scenario) -> int:
    return BLOCK * max(1, GROUP_ROWS // (BLOCK * scenario.n))


def _row_groups(scenario: Scenario, replicates: int) -> Iterator[pa.Table]:
    n, p, step = scenario.n, scenario.p, _group_replicates(scenario)
    for start in range(0, replicates, step):
        group = np.arange(start, min(start + step, replicates))
        samples = [scenario.sample(block) for block in blocks(range(start, start + len(group)))]
        x = np.concatenate([np.broadcast_to(s.x, (len(s.y), n, p)) for s in samples])
        columns = {
            "replicate": np.repeat(group, n),
            "row": np.tile(np.arange(n), len(group)),
            **{f"x{j + 1}": x[..., j].flatten() for j in range(p)},
            "y": np.concatenate([s.y for s in samples]).ravel(),
        }
        arrays = [
            pa.Array.from_buffers(pa.from_numpy_dtype(c.dtype), len(c), [None, pa.py_buffer(c)])
            for c in columns.values()
        ]
        yield pa.Table.from_arrays(arrays, list(columns))


class Draw:
    """A scenario's blocks: read from `path` if they are stored, and else generated."""

    def __init__(self, scenario: Scenario, path: Path | None) -> None:
        self.scenario = scenario
        self.path = path if path and intact(path) else None
        self._held: tuple[int, Floats] | None = None

    def __call__(self, block: range) -> Sample:
        """Either way the arrays are laid out alike, since that can change the order of a sum."""
        if self.path and isinstance(self.scenario, Simulated):
            number, start = divmod(block.start, _group_replicates(self.scenario))
            values = self._row_group(self.path, number)[start : start + len(block)]
            x, y = values[: 1 if self.scenario.shared else None, :, :-1], values[..., -1]
        else:
            sample = self.scenario.sample(block)
            x, y = sample.x, sample.y
        return Sample(block, np.ascontiguousarray(x), np.ascontiguousarray(y))

    def _row_group(self, path: Path, number: int) -> Floats:
        """(replicates, n, p + 1)."""
        if self._held is None or self._held[0] != number:
            with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
                table = file.read_row_group(number, use_threads=False)
            columns = [np.from_dlpack(column.combine_chunks()) for column in table.columns[2:]]
            self._held = number, np.column_stack(columns).reshape(-1, self.scenario.n, len(columns))
        return self._held[1]


def write_tables(chunks: Iterable[tuple[str, pa.Table]], folder: Path) -> None:
    """Write `NAME.parquet` for each name. Its bytes do not depend on how its rows came."""
    with ExitStack() as stack:
        writers: dict[str, pq.ParquetWriter] = {}
        waiting: dict[str, list[pa.Table]] = defaultdict(list)
        rows: Counter[str] = Counter()
        for name, chunk in chunks:
            if name not in writers:
                writer = _writer(folder / f"{name}.parquet", chunk.schema)
                writers[name] = stack.enter_context(writer)
            waiting[name].append(chunk)
            rows[name] += len(chunk)
            while rows[name] >= TABLE_ROWS:
                table = pa.concat_tables(waiting[name])
                writers[name].write_table(table[:TABLE_ROWS].combine_chunks())
                waiting[name], rows[name] = [table[TABLE_ROWS:]], rows[name] - TABLE_ROWS
        for name, writer in writers.items():
            if rows[name]:
                writer.write_table(pa.concat_tables(waiting[name]).combine_chunks())


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """Floats seldom repeat, so a dictionary of them would cost both time and space."""
    repeating = [column.name for column in schema if not pa.types.is_floating(column.type)]
    return pq.ParquetWriter(
        path, schema, compression="zstd", use_dictionary=repeating, write_page_checksum=True
    )
