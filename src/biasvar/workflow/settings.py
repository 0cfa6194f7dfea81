"""What the user asked for: Snakemake's options, and the study files that they name.

All that biasvar takes from Snakemake's `workflow` object is here.
"""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

from biasvar.errors import StudyError
from biasvar.workflow.shards import Machine

CONFIG = ("studies", "results", "job_seconds")
LARGEST_COMPARED = 2 * 10**9  # bytes


class Settings:
    """What the user asked of Snakemake, as far as planning needs to know it."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], rules: Any = None) -> None:
        self.workflow, self.config, self.rules = workflow, config, rules

    def check(self) -> None:
        """Other keys may be another workflow's, but a near miss would run the wrong thing."""
        absent = [key for key in CONFIG if key not in self.config]
        for key in self.config.keys() - CONFIG:
            if close := get_close_matches(str(key).lower(), absent, n=1, cutoff=0.65):
                raise StudyError(f"--config has no key {key!r}; did you mean {close[0]!r}?")

    def path(self, key: str) -> Path | None:
        """As it was typed: `--config` reads `007` as a number and `{a}` as a mapping."""
        from snakemake.cli import parse_config

        if self.config.get(key) is None:
            return None
        for typed in self.workflow.config_settings.config_args or ():
            if parse_config([typed]) == {key: self.config[key]}:
                return Path(typed.partition("=")[2])
        return Path(str(self.config[key]))

    def compare_large_files(self) -> None:
        """Snakemake spares the readers of a file that is remade the same, but only up to 1 MB.

        A profile could raise that limit, but a module has none. The user's own limit stands.
        """
        from snakemake.settings.types import DAGSettings

        workflow = self.workflow
        if workflow.dag_settings.max_checksum_file_size == DAGSettings.max_checksum_file_size:
            workflow.dag.max_checksum_file_size = LARGEST_COMPARED
            workflow.persistence.max_checksum_file_size = LARGEST_COMPARED

    def limit_memory(self, megabytes: int) -> float:
        """Have jobs share so much, unless the user has set a limit. Gives the most for one job."""
        if "mem_mb" in self.workflow.global_resources:
            return math.inf
        self.workflow.register_resource("mem_mb", megabytes)
        return megabytes

    def lift_rate_limit(self) -> None:
        """Snakemake's default of 100 jobs a second protects a cluster, and no option removes it.

        Under any limit, each job starts a timer that polls all waiting jobs once a second. That
        took a tenth of a core, and the last timer kept the run alive for up to a second.
        """
        given = self.workflow.scheduling_settings
        limit = given.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            given.max_jobs_per_timespan = None

    def producers(self, file: str) -> int:
        """How many rules could make this file."""
        return sum(rule.is_producer(file) for rule in self.workflow.rules)

    @property
    def planning(self) -> bool:
        """Not in a job that parses the Snakefile again."""
        return self.workflow.is_main_process

    @property
    def listing(self) -> bool:
        """As under --summary, --dag and --report."""
        return self.workflow.executor_plugin is None

    @property
    def executing(self) -> bool:
        return not (self.listing or self.workflow.dryrun or self.workflow.touch)

    @property
    def local(self) -> bool:
        return self.workflow.local_exec

    @property
    def afresh(self) -> bool:
        """Whether stored work is to be discarded, as under --forceall or -R fit."""
        dag = self.workflow.dag_settings
        fitting = {self.rules.generate.rule.name, self.rules.fit.rule.name}  # a module renames them
        return dag.forceall or not fitting.isdisjoint(dag.forcerun)

    @property
    def machine(self) -> Machine:
        given = self.workflow.resource_settings
        return Machine(given.nodes or given.cores or 1, bool(given.nodes), self._job_seconds())

    def _job_seconds(self) -> float | None:
        seconds = self.config.get("job_seconds")
        if seconds is None:
            return None
        with suppress(TypeError, ValueError):
            if float(seconds) > 0:
                return float(seconds)
        raise StudyError(f"job_seconds must be a number above 0, not {seconds!r}")


def study_files(path: Path) -> list[Path]:
    """One file, or those in a folder."""
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in (".yaml", ".yml"))
    if not files:
        raise StudyError(f"{path} holds no study file (*.yaml); `biasvar init` writes a first one")
    return files


def tables_named(study: Path) -> list[Path]:
    """The tables that a study names, which need not exist yet. Planning reports any fault."""
    from ruamel.yaml import YAML, YAMLError

    names = []
    entries: list[tuple[Any, Any]] = []
    with suppress(OSError, YAMLError, RecursionError):
        entries = [(None, YAML(typ="safe").load(study))]
    for key, value in islice(entries, 100_000):  # aliases can make a document endless
        if isinstance(value, dict):
            entries += value.items()
        elif isinstance(value, list):
            entries += [(key, item) for item in value]
        elif key in ("file", "test", "predict") and isinstance(value, str) and "." in value:
            names.append(value)
    return [Path(os.path.normpath(study.parent.absolute() / name)) for name in names]
