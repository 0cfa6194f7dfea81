"""Freeing stored work that the last run of each study no longer used."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from biasvar.workflow.store import PIECE, Store, read_json

KEY = re.compile(r"[0-9a-f]{32}")


def clean_store(store: Store, everything: bool = False, dry_run: bool = False) -> list[int]:
    """Gives the size of each file freed. Only files with the store's own names are touched."""
    if not store.folder.is_dir():
        return []
    with store.claim():
        used = set() if everything else set(_used(store))
        unused = [file for file in _stored(store) if file not in used]
        unfinished = filter(Path.is_file, store.staging.rglob("*"))
        sizes = [file.stat().st_size for file in (*unused, *unfinished)]
        if not dry_run:
            store.dismiss_jobs()
            for file in unused:
                file.unlink()
                with suppress(OSError):
                    file.parent.rmdir()
    return sizes


def _stored(store: Store) -> Iterator[Path]:
    datasets, pieces = (store.folder.glob(f) for f in ("datasets/*.parquet", "scores/*/*.npz"))
    yield from (f for f in datasets if KEY.fullmatch(f.stem))
    yield from (f for f in pieces if KEY.fullmatch(f.parent.name) and PIECE.fullmatch(f.name))


def _used(store: Store) -> Iterator[Path]:
    """A study is forgotten once both its file and its results are gone."""
    for file in store.folder.glob("studies/*.json"):
        index = read_json(file)
        if not index or not (
            Path(index["source"]).exists() or (store.results / file.stem).exists()
        ):
            continue
        for scenario in index["scenarios"].values():
            if scenario["dataset"]:
                yield store.dataset(scenario["dataset"])
            for key in scenario["scores"].values():
                yield from (store.piece(key, r) for r in store.pieces(key, index["replicates"]))
