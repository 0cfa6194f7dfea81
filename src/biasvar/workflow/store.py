"""Stored work, named by content, in `RESULTS/.store`.

    datasets/KEY.parquet        the training sets of one scenario
    scores/KEY/START-STOP.npz   a piece: one task's scores on one range of replicates
    studies/NAME.json           which of these each study used when it last ran
    chapters/KEY.json           each study's part of the report
    staging/ORDER/              what a run has not finished writing

A file gets its name only once it is whole, and no file is ever altered.
"""

import errno
import fcntl
import json
import os
import re
import shutil
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import numpy as np

from biasvar.errors import StudyError
from biasvar.scenarios.sample import BLOCK

KEY = re.compile(r"[0-9a-f]{32}")
PIECE = re.compile(r"(\d+)-(\d+)\.npz")
PACKED_BYTES = 50_000  # an array of this size is compressed


class Store:
    def __init__(self, results: Path) -> None:
        self.results = results
        self.folder = results / ".store"
        self.staging = self.folder / "staging"
        self.chapters = self.folder / "chapters"

    def dataset(self, key: str) -> Path:
        return self.folder / "datasets" / f"{key}.parquet"

    def scores(self, key: str) -> Path:
        return self.folder / "scores" / key

    def piece(self, key: str, replicates: range) -> Path:
        return self.scores(key) / f"{replicates.start}-{replicates.stop}.npz"

    def index(self, study: str) -> Path:
        return self.folder / "studies" / f"{study}.json"

    def has(self, key: str, replicates: range) -> bool:
        """A zip file ends with its table of contents, so one that was cut short is none."""
        return zipfile.is_zipfile(self.piece(key, replicates))

    def pieces(self, key: str, total: int) -> list[range]:
        """The whole pieces, in order, that cover most of `total` replicates without overlapping.

        A piece that ends inside a block cannot be continued, so it only serves as the last.
        """
        return best_cover([r for r in self._ending_by(key, total) if self.has(key, r)])

    def reach(self, key: str, replicates: range) -> int:
        """How far into these replicates whole pieces lead, without a gap."""
        edges = {replicates.start}
        for piece in sorted(self._ending_by(key, replicates.stop), key=lambda r: r.start):
            if piece.start in edges and self.has(key, piece):
                edges.add(piece.stop)
        return max(edges)

    def _ending_by(self, key: str, total: int) -> list[range]:
        """The stored ranges that end at `total`, or earlier at the end of a block."""
        matches = (PIECE.fullmatch(file.name) for file in self.scores(key).glob("*.npz"))
        stored = [range(int(found[1]), int(found[2])) for found in matches if found]
        return [r for r in stored if r.stop == total or (r.stop < total and not r.stop % BLOCK)]

    def save(self, key: str, replicates: range, scores: dict[str, Any], staging: Path) -> None:
        entries: Any = dict(_packed(name, array) for name, array in scores.items())
        with whole(self.piece(key, replicates), staging) as path, path.open("wb") as file:
            np.savez(file, allow_pickle=False, **entries)

    def load(self, key: str, replicates: range) -> dict[str, np.ndarray]:
        path = self.piece(key, replicates)
        content = BytesIO(path.read_bytes())
        with reading(path):
            return dict(_unpacked(name, entry) for name, entry in np.load(content).items())

    def claim(self) -> IO[str]:
        """Keep other runs out until the returned file is closed or this process ends."""
        try:
            return self._lock("running", fcntl.LOCK_NB)
        except BlockingIOError:
            raise StudyError(
                f"another run is using {self.results}; "
                "wait for it to end, or choose another results folder"
            ) from None
        except OSError as error:
            advice = f"cannot write to {self.results}: {error.strerror}; choose another folder"
            raise StudyError(no_room(error, self.results) or advice) from None

    def publishing(self) -> IO[str]:
        """Wait for the sole right to change published files: jobs can outlive their run."""
        return self._lock("publishing")

    def dismiss_jobs(self) -> None:
        """Make the jobs that a killed run left behind stop: they have nowhere left to write."""
        with self.publishing():
            shutil.rmtree(self.staging, ignore_errors=True)
            self.staging.mkdir(exist_ok=True)

    def clean(self, everything: bool = False, dry_run: bool = False) -> list[int]:
        """Free what the last run of each study did not use. Gives the size of each file freed.

        Only files with the store's own names are touched.
        """
        if not self.folder.is_dir():
            return []
        with self.claim():
            if everything:
                unused = [*self._stored(), *self.chapters.glob("*.json")]
            else:
                unused = sorted(set(self._stored()).difference(self._used()))
            unfinished = [f for f in self.staging.rglob("*") if f.is_file() and not f.is_symlink()]
            sizes = [file.stat().st_size for file in unused + unfinished]
            if not dry_run:
                self.dismiss_jobs()
                for file in unused:
                    file.unlink()
                    with suppress(OSError):
                        file.parent.rmdir()
        return sizes

    def _stored(self) -> Iterator[Path]:
        for file in self.folder.glob("datasets/*.parquet"):
            if KEY.fullmatch(file.stem):
                yield file
        for file in self.folder.glob("scores/*/*"):
            if KEY.fullmatch(file.parent.name) and PIECE.fullmatch(file.name):
                yield file

    def _used(self) -> Iterator[Path]:
        """A study is forgotten once both its file and its results are gone."""
        for file in self.folder.glob("studies/*.json"):
            index = read_json(file)
            if index and (Path(index["source"]).exists() or (self.results / file.stem).exists()):
                for scenario in index["scenarios"].values():
                    yield self.dataset(str(scenario["dataset"]))
                    for key in chain(*scenario["scores"].values()):
                        for replicates in self.pieces(key, index["replicates"]):
                            yield self.piece(key, replicates)

    def _lock(self, name: str, flags: int = 0) -> IO[str]:
        self.folder.mkdir(parents=True, exist_ok=True)
        file = (self.folder / f"{name}.lock").open("a")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | flags)
        except OSError:
            file.close()
            raise
        return file


def _packed(name: str, array: np.ndarray) -> tuple[str, np.ndarray]:
    """A large array becomes NAME.zst. Zip's own compression would take ten times as long."""
    import pyarrow as pa

    if array.nbytes < PACKED_BYTES:
        return name, array
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, "zstd") as stream:
        np.lib.format.write_array(stream, array, allow_pickle=False)
    return f"{name}.zst", np.frombuffer(sink.getvalue(), np.uint8)


def _unpacked(name: str, entry: np.ndarray) -> tuple[str, np.ndarray]:
    import pyarrow as pa

    if entry.dtype != np.uint8 or not name.endswith(".zst"):
        return name, entry
    with pa.CompressedInputStream(pa.BufferReader(entry), "zstd") as stream:
        return name.removesuffix(".zst"), np.lib.format.read_array(stream)


def best_cover(ranges: list[range]) -> list[range]:
    """Weighted interval scheduling: best[i] is the most that the first i to end can cover."""
    ranges = sorted(ranges, key=lambda r: (r.stop, r.start))
    stops = [r.stop for r in ranges]
    best = [0]
    for r in ranges:
        best.append(max(best[-1], best[bisect_right(stops, r.start)] + len(r)))
    chosen, i = [], len(ranges)
    while i:
        if best[i] == best[i - 1]:
            i -= 1
        else:
            chosen.append(ranges[i - 1])
            i = bisect_right(stops, chosen[-1].start)
    return chosen[::-1]


def gaps(pieces: list[range], total: int) -> list[range]:
    edges = [0, *(edge for piece in pieces for edge in (piece.start, piece.stop)), total]
    return [range(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


@contextmanager
def whole(path: Path, staging: Path) -> Iterator[Path]:
    """A file to write in `staging`, which becomes `path` if all goes well."""
    partial = staging / f".{uuid4().hex}"
    try:
        yield partial
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Damage that only reading reveals: drop the file, so that the next run rebuilds it.

    An error of the system has a number. It may pass, and says nothing against the file.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        path.unlink(missing_ok=True)
        raise StudyError(f"{path} was damaged ({error}); run again to rebuild it") from error


def no_room(error: BaseException, results: Path) -> str | None:
    """What to tell the user, if the error means that the disk is full."""
    number = getattr(error, "errno", None)
    if number not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return None
    return (
        f"cannot write to {results}: {os.strerror(number)}. Earlier results are whole; "
        "free some disk space (`biasvar clean` may help), then run again"
    )


def read_json(path: Path) -> dict[str, Any]:
    """A missing or damaged record counts as empty."""
    with suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}
