"""A bar for the work done so far, weighted by each job's estimated time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from tqdm import tqdm

from biasvar.workflow.pipeline import Pipeline

LOOK = "{percentage:3.0f}% |{bar}| {elapsed} so far, about {remaining} to go"


@contextmanager
def progress_bar(pipeline: Pipeline, screen: IO[str]) -> Iterator[None]:
    ended = threading.Event()
    watcher = threading.Thread(target=_watch, args=(pipeline, screen, ended))
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


def _watch(pipeline: Pipeline, screen: IO[str], ended: threading.Event) -> None:
    """On a terminal the bar moves; in a log it is a line now and then."""
    while not (pipeline.started and pipeline.plan):
        if ended.wait(0.1):
            return
    for refusal in pipeline.plan.refusals:
        print(f"error: {refusal}", file=screen, flush=True)
    jobs, live = pipeline.plan.jobs, screen.isatty()
    total = sum(job.seconds for job in jobs)
    pause = max(0.3 if live else 10, len(jobs) / 200)
    options = {"bar_format": LOOK, "ncols": 70, "leave": False, "smoothing": 0, "miniters": 0}
    with tqdm(total=total, file=screen, delay=1 if live else float("inf"), **options) as bar:
        done = 0.0
        while not ended.wait(pause):
            done = max(done, sum(job.seconds * pipeline.run.share_done(job) for job in jobs))
            bar.update(min(done, total) - bar.n)
            if not live:
                print(bar, file=screen, flush=True)
                pause = min(pause * 1.5, 600)
