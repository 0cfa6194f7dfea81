"""Result tables, streamed to Parquet. The bytes of a file do not depend on how its rows came."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

GROUP_ROWS = 2**16


def write_parquet(chunks: Iterable[tuple[str, pa.Table]], folder: Path) -> None:
    """Write `NAME.parquet` for each name among the chunks, in row groups of one size."""
    with ExitStack() as stack:
        files: dict[str, TableFile] = {}
        for name, chunk in chunks:
            if name not in files:
                files[name] = TableFile(folder / f"{name}.parquet", chunk.schema)
                stack.enter_context(files[name].writer)
            files[name].add(chunk)
        for file in files.values():
            file.write(file.rows)


class TableFile:
    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self.writer = pq.ParquetWriter(path, schema, compression="zstd", write_page_checksum=True)
        self.waiting: list[pa.Table] = []
        self.rows = 0

    def add(self, chunk: pa.Table) -> None:
        self.waiting.append(chunk)
        self.rows += len(chunk)
        while self.rows >= GROUP_ROWS:
            self.write(GROUP_ROWS)

    def write(self, rows: int) -> None:
        if rows:
            table = pa.concat_tables(self.waiting)
            self.writer.write_table(table[:rows].combine_chunks())
            self.waiting, self.rows = [table[rows:]], self.rows - rows
