"""A study's result tables, in memory or opened from their folder."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from biasvar.errors import StudyError, nearest
from biasvar.tables.formats import manifest_from_1, table_from_1
from biasvar.tables.manifest import FORMAT, Manifest

LARGE = 2**25  # bytes; a larger file is held open rather than in memory
# The tables that any study has, with the columns that they keep where they do not apply.
TABLES = {
    "summary": "model position complexity setting metric parameter flexibility df size"
    " estimate mcse se gap_se median heavy_tail replicates",
    "pointwise": "model position complexity setting point true_value mean_fit mean_fit_mcse"
    " bias2 bias2_mcse variance variance_mcse on_grid",
    "selection_summary": "model loss selector rule position median_complexity cv_error"
    " cv_error_mcse test_error test_error_mcse regret regret_mcse optimism optimism_mcse hit_rate"
    " hit_rate_mcse coverage coverage_mcse replicates",
    "tuned": "loss model position complexity setting df size error se basis median heavy_tail"
    " failure_share",
    "tuned_metrics": "model metric estimate mcse se",
    "comparison": "loss model other difference se half_width heavy_tail win_share",
    "coefficients": "model position complexity setting term estimate se",
    "replicates": "model position complexity setting replicate",
    "selection": "model loss selector rule replicate position complexity cv_error"
    " cv_se test_error regret",
    "failures": "model position complexity setting replicate reason",
    "samples": "replicate row y fold",
    "fits": "model position complexity setting replicate point prediction",
    "surfaces": "model position complexity setting prediction true_value",
    "predictions": "model set row prediction observed",
    "roc": "model position false_positive_rate true_positive_rate",
    "confusion": "model observed predicted count",
}


class ResultTables:
    """A study's tables and their manifest: all that findings, figures and the report read."""

    def __init__(self, manifest: Manifest, tables: Mapping[str, pd.DataFrame]) -> None:
        self.manifest = manifest
        self.tables = tables

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder).expanduser()
        manifest = read_manifest(folder)
        tables = StoredTables(sorted(folder.glob("[!.]*.parquet")), manifest["format"])
        if manifest["models"] and "summary" not in tables:
            raise damaged(folder / "summary.parquet", "it is missing")
        return cls(manifest, tables)

    def __getattr__(self, name: str) -> pd.DataFrame:
        """The table of this name. One that does not apply to the study is empty."""
        tables = self.__dict__.get("tables", {})
        if name in tables and len(tables[name].columns):
            return tables[name]
        if name in TABLES:
            scenarios = self.manifest["scenarios"]
            axes = scenarios[0]["axes"] if scenarios else ["truth", "n", "p", "noise_sd"]
            return pd.DataFrame(columns=["scenario", *axes, *TABLES[name].split()])
        if hasattr(type(self), name):  # a property failed: show its own error
            return object.__getattribute__(self, name)
        raise AttributeError(f"no table is named {name!r}: {nearest(name, [*TABLES, *tables])}")

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *TABLES, *self.tables}


class StoredTables(Mapping[str, pd.DataFrame]):
    """Parquet files, each decoded when first used.

    All are taken hold of at once, so a later run into the same folder cannot mix in its own.
    """

    def __init__(self, paths: Iterable[Path], stored_format: int) -> None:
        self._format = stored_format
        self._files = {path.stem: (path, hold(path)) for path in paths}
        self._frames: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._frames:
            path, file = self._files[name]
            try:
                self._frames[name] = file.read().to_pandas()
            except (OSError, pa.ArrowException) as error:
                raise damaged(path, error) from error
            if self._format == 1 and "summary" in self:
                self._frames[name] = table_from_1(self._frames[name], self["summary"])
        return self._frames[name]

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __reduce__(self) -> tuple[type, tuple[dict[str, pd.DataFrame]]]:
        return dict, (dict(self),)


def hold(path: Path) -> pq.ParquetFile:
    try:
        large = path.stat().st_size > LARGE
        source = pa.OSFile(str(path)) if large else pa.BufferReader(path.read_bytes())
        return pq.ParquetFile(source, page_checksum_verification=True)
    except (OSError, pa.ArrowException) as error:
        raise damaged(path, error) from error


def read_manifest(folder: Path) -> Manifest:
    path = folder / "study.json"
    if not path.is_file():
        raise StudyError(f"{folder} holds no study's results; {nearby_studies(folder)}")
    try:
        manifest = json.loads(path.read_bytes())
        newer = manifest["format"] > FORMAT
        if manifest["format"] == 1:
            manifest = manifest_from_1(manifest)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from error
    if newer:
        raise StudyError(
            f"{folder} is in results format {manifest['format']}, and this biasvar reads up to"
            f" {FORMAT}; upgrade biasvar to open it"
        )
    if missing := Manifest.__required_keys__ - manifest.keys():
        raise damaged(path, f"it lacks {', '.join(sorted(missing))}")
    return manifest


def nearby_studies(folder: Path) -> str:
    """Where to look instead: at the studies inside this folder, or else beside it."""
    for place in (folder, folder.parent):
        if found := sorted(str(path.parent) for path in place.glob("[!.]*/study.json")):
            return nearest(folder, found) if place != folder else f"open {' or '.join(found)}"
    return "expected a folder such as results/overfitting, with a study.json in it"


def damaged(path: Path, cause: object) -> StudyError:
    return StudyError(f"cannot read {path} ({cause}); run the study again to rebuild it")
