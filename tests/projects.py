"""A folder of studies, run as the workflow runs them: in this process, or by the real commands."""

import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

from biasvar import StudyError
from biasvar.workflow import jobs, shipped
from biasvar.workflow.orders import Order
from biasvar.workflow.pipeline import Pipeline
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

    def plan(self, path=None, afresh=False, target="all", **machine):
        """Plan as the Snakefile does, and write the orders. Gives the pipeline that holds them."""
        pipeline = Pipeline(path or self.studies, self.results)
        pipeline.settings = SimpleNamespace(
            local=False,
            check=lambda: None,
            producers=lambda file: 0,
            planning=True,
            executing=True,
            afresh=afresh,
            machine=Machine(**machine),
        )
        pipeline.stop_server = lambda: None  # the tests share one
        pipeline.goal(target)
        try:
            pipeline.before_report()
        except SystemExit:
            raise StudyError(pipeline.refusal) from None
        finally:
            if pipeline.lock:
                pipeline.lock.close()
        return pipeline

    def work(self, plan, rules=jobs.RULES):
        """Do each job of these rules whose needs are met, as Snakemake would. Gives the causes."""
        for order in plan.orders.values():
            for job in order.due:
                if job.rule in rules and all(order.file(need).exists() for need in job.needs):
                    order.file(job.id, "log").parent.mkdir(exist_ok=True)
                    order.file(job.id, "log").touch()
                    jobs.work(order, Order.read(order.path).jobs[job.id])
        return plan.causes()

    def attempt(self, **options):
        return self.work(self.plan(**options))

    def run(self, **options):
        """Gives the rules that ran."""
        plan = self.plan(**options)
        assert self.work(plan) == []
        return [job.rule for order in plan.orders.values() for job in order.due]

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
