"""What the user asked of Snakemake, as far as planning needs to know it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from biasvar.errors import StudyError
from biasvar.workflow.shards import Machine

KEYS = ("studies", "results", "job_seconds")


@dataclass(frozen=True)
class Settings:
    workflow: Any  # Snakemake's
    config: Mapping[str, Any]

    def check(self) -> None:
        """Other keys may be another workflow's, but a near miss would run the wrong thing."""
        absent = [key for key in KEYS if key not in self.config]
        for key in self.config.keys() - KEYS:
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

    @property
    def executing(self) -> bool:
        """Whether jobs will really run."""
        workflow = self.workflow
        return bool(workflow.executor_plugin) and not workflow.dryrun and not workflow.touch

    @property
    def afresh(self) -> bool:
        dag = self.workflow.dag_settings
        return dag.forceall or not {"generate", "fit"}.isdisjoint(dag.forcerun)

    @property
    def machine(self) -> Machine:
        given = self.workflow.resource_settings
        return Machine(given.nodes or given.cores or 1, bool(given.nodes), self._job_seconds())

    def _job_seconds(self) -> float | None:
        if (seconds := self.config.get("job_seconds")) is None:
            return None
        with suppress(TypeError, ValueError):
            if float(seconds) > 0:
                return float(seconds)
        raise StudyError(f"job_seconds must be a number above 0, not {seconds!r}")
