"""A folder of studies, run as the workflow runs them: in this process, or by the real commands."""

import json
import os
import subprocess
import sys
import time

from biasvar.workflow import shipped, worker
from biasvar.workflow.plan import plan_studies, read_studies
from biasvar.workflow.run import Run
from biasvar.workflow.shards import Machine
from biasvar.workflow.store import Store

SCENARIO = {"truth": "x1 + x2*x3", "n": 20, "test": 30}
LINE = {"method": "linear"}
RIDGE = {"method": "ridge", "vary": {"penalty": [0.1, 1]}}
SMALL = {"replicates": 20, "scenario": SCENARIO, "models": {"line": LINE}, "cv": {"kfold": 2}}
MEAN = """
import numpy as np

class Mean:
    def fit(self, x, y):
        self.level = y.mean()
    def predict(self, x):
        return np.full(len(x), self.level)
"""
BROKEN = MEAN.replace("self.level = y.mean()", "raise RuntimeError('no luck')")
BIASVAR = [sys.executable, "-m", "biasvar"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "-s", str(shipped("Snakefile"))]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.studies, self.results = folder / "studies", folder / "results"
        self.studies.mkdir(parents=True)
        self.store = Store(self.results)

    def study(self, name="a", **keys):
        document = {key: value for key, value in (SMALL | keys).items() if value is not None}
        return self.write(f"{name}.yaml", json.dumps(document))

    def write(self, name, text):
        (self.studies / name).write_text(text)
        return self.studies / name

    def plan(self, path=None, afresh=False, **machine):
        read = read_studies(path or self.studies)
        return plan_studies(*read, self.store, Machine(**machine), afresh)

    def queue(self, plan):
        run = Run.new(self.store)
        plan.freeze(run)
        return run

    def work(self, run, jobs):
        """Do each job whose needs are met, as Snakemake would. Gives the causes of failure."""
        for job in jobs:
            if all(run.file(need, "done").exists() for need in job.needs):
                run.file(job.id, "log").touch()
                worker.work(run, run.job(job.id))
        return run.causes(jobs)

    def attempt(self, **options):
        plan = self.plan(**options)
        return self.work(self.queue(plan), plan.jobs)

    def run(self, **options):
        """Gives the rules that ran."""
        plan = self.plan(**options)
        assert self.work(self.queue(plan), plan.jobs) == []
        return [job.rule for job in plan.jobs]

    def command(self, *words, **options):
        words = [str(word) for word in words]
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, **options)

    def snakemake(self, *flags, config=()):
        return self.command(*SNAKEMAKE, "-c2", *flags, "--config", "studies=studies", *config)

    def tables(self, name="a"):
        files = sorted((self.results / name).glob("*.parquet"))
        assert files
        return {file.name: file.read_bytes() for file in files}

    def pieces(self):
        """Each stored piece, with a number that changes if it is written again."""
        files = self.store.folder.glob("scores/*/*.npz")
        return {file: file.stat().st_mtime_ns for file in files}


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def cut_short(file):
    os.truncate(file, file.stat().st_size // 2)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found
