"""Each job runs in a child of a process that runs no user's code, and so can always act.

That process passes on the child's progress, ends it if it outlives its run, and names a crash.
Standard error is the job's log, and gets all that the work prints. Standard output gets only the
cause of a failure.
"""

import faulthandler
import os
import select
import shlex
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import psutil

from biasvar.workflow import jobs
from biasvar.workflow.orders import Job, Order, Status

PAUSE = 0.5  # seconds between looks at the child


def supervise(order_file: str, job_id: str, caller: socket.socket | None = None) -> int:
    """Gives the job's exit status. `caller` closes if the command that handed it over has ended."""
    screen = os.fdopen(os.dup(1), "w", errors="backslashreplace")
    os.dup2(2, 1)
    order = Order.read(order_file)
    job = order.jobs[job_id]
    supervisor = Supervisor(order, job, caller)
    try:
        cause = supervisor.cause()
    except KeyboardInterrupt:
        cause = jobs.INTERRUPTED
    if cause:
        order.fail(job, cause)
        print(f"error: {cause}", file=screen, flush=True)
    return int(bool(cause))


class Supervisor:
    def __init__(self, order: Order, job: Job, caller: socket.socket | None) -> None:
        self.order, self.job, self.caller = order, job, caller
        self.status, self.parent = Status(), os.getppid()
        # A later run removes the staging folder, to dismiss this job. But the planner's jobs have
        # none, and the last job of an order removes its own.
        self.dismissable = job.rule not in (*jobs.PLANNING, "publish", "report")

    def cause(self) -> str | None:
        """Do the job. Gives the cause of its failure, if it fails."""
        order, job = self.order, self.job
        for suffix in ("done", "cause"):
            order.file(job.id, suffix).unlink(missing_ok=True)
        code = self._in_child(partial(jobs.work, order, job, self.status))
        if code is None:
            return order.named(job, "its run has ended, or a later one has taken over")
        if order.file(job.id).exists():
            return None
        return order.cause(job) or order.named(job, self._crash(code))

    def _crash(self, code: int) -> str:
        how = signal.Signals(-code).name if code < 0 else f"exit status {code}"
        killed, place = -code in (signal.SIGKILL, signal.SIGTERM), self.status.place
        if killed:
            how += ", as when it runs out of memory or time"
        elif place and self.job.rule == "fit":
            search = partial(jobs.refit_singly, self.order, place, self.status)
            if self._in_child(search) == code:
                place = self.status.place
        log = f"; see {self.order.file(self.job.id, 'log')}"
        if self.job.rule in jobs.PLANNING:
            log = ""
        if not place:
            return f"its {self.job.rule} job ended with {how}{log}"
        scenario, models, start, stop = place
        culprit = f"model {' or '.join(map(repr, models))}" if models else "generating data"
        when = f"replicate {start}" if stop == start + 1 else f"replicates {start} to {stop - 1}"
        command = ["biasvar", "replay", self.order.frozen["source"], f"--scenario={scenario}"]
        if models:
            command.append(f"--model={models[0]}")
        command.append(f"--replicate={start}")
        return f"{culprit} ended in {when} with {how}{log}. To try it: {shlex.join(command)}"

    def _in_child(self, work: Callable[[], object]) -> int | None:
        """Gives the child's exit code, or None if it had to be ended."""
        alive, held = os.pipe()
        if (pid := os.fork()) == 0:
            try:
                if self.caller:
                    self.caller.close()
                faulthandler.enable()
                work()
                sys.stdout.flush()
            finally:
                os._exit(0)
        os.close(held)
        child, code = psutil.Process(pid), None
        try:
            while code is None and not self._abandoned():
                # Its own children may hold the pipe open after it has gone.
                ended, _, _ = select.select([alive], [], [], PAUSE)
                found, state = os.waitpid(pid, 0 if ended else os.WNOHANG)
                if found:
                    code = os.waitstatus_to_exitcode(state)
                elif self.status.share:
                    with suppress(OSError):
                        self.order.file(self.job.id, "progress").write_text(str(self.status.share))
        finally:
            os.close(alive)
            if code is None:
                _kill_with_children(child)
        return code

    def _abandoned(self) -> bool:
        if self.caller and select.select([self.caller], [], [], 0)[0]:
            return True
        dismissed = self.dismissable and not self.order.staging.exists()
        return dismissed or os.getppid() != self.parent


def _kill_with_children(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()
