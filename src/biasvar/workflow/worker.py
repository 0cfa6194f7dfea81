"""`python -m biasvar.workflow.worker RUN RULE JOB`: one job, as Snakemake starts it.

Standard error is the job's log, and gets all that the work prints. Standard output gets only
the cause of a failure.
"""

import os
import sys
import traceback
from contextlib import suppress

from biasvar.errors import StudyError
from biasvar.workflow.jobs import RULES
from biasvar.workflow.run import Job, Run
from biasvar.workflow.store import no_room


def work(run: Run, job: Job) -> str | None:
    """Do the job, and leave its receipt or its cause of failure. Gives that cause.

    Snakemake's own `touch` would also give a receipt to a cluster job that never got this far.
    """
    file = run.file(job.id, "cause")
    try:
        file.unlink(missing_ok=True)
        RULES[job.rule](run, job)
        run.file(job.id, "done").touch()
    except BaseException as error:
        cause = explain(error, run, job)
        with suppress(OSError):
            file.write_text(cause, encoding="utf-8")
        with suppress(OSError):
            traceback.print_exc()
        return cause
    return None


def explain(error: BaseException, run: Run, job: Job) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted; the same command will go on from here"
    if isinstance(error, StudyError):
        cause = str(error)
    elif full := no_room(error, run.store.results):
        cause = full
    elif isinstance(error, MemoryError):
        cause = f"its {job.rule} job ran out of memory; use fewer rows, predictors or test points"
    else:
        notes = [*getattr(error, "__notes__", []), f"see {run.file(job.id, 'log')}"]
        cause = f"{job.rule} failed with {type(error).__name__}: {error} ({'; '.join(notes)})"
    return f"{job.study}: {cause}" if job.study else cause


def main(run_name: str, rule: str, name: str) -> int:
    screen = os.fdopen(os.dup(1), "w", errors="backslashreplace")
    os.dup2(2, 1)
    run = Run(run_name)
    if cause := work(run, run.job(f"{rule}/{name}")):
        print(f"error: {cause}", file=screen, flush=True)
    return int(cause is not None)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
