"""How a job starts: `python -m biasvar.workflow.worker ORDER JOB`.

Importing the libraries takes longer than most jobs do. So a run on one machine keeps a `Server`,
which imports them once and forks for each job; the command then only hands its job over and waits.
On a cluster there is no server, and the command does the job itself.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
from contextlib import chdir, suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, NoReturn

COMMAND = [sys.executable, "-P", "-m", "biasvar.workflow.worker"]
ADDRESS = "BIASVAR_SERVER"  # the variable that names the private folder with the server's socket
# Imported while no job waits, in the order in which jobs need them. No user's code is among them.
# After a colon comes a function to call.
PRELOADED = (
    "biasvar.workflow.supervision",
    "biasvar.workflow.handover",
    "biasvar.workflow.worker:start_reading",
    "biasvar.workflow.parquet",
    "biasvar.stages.fit",
    "scipy.linalg",
    "scipy.special",
    "biasvar.workflow.worker:start_numba",
    "biasvar.stages.summarise",
    "pandas",
    "pyarrow.pandas_compat",
    "biasvar.results",
    "biasvar.figures.draw",
    "biasvar.figures.draw:prepare",
    "biasvar.tables.export",
    "biasvar.report.chapter",
    "biasvar.report.page:templates",
    "PIL.Image:init",
)
# Not worth their time in a run of few jobs, unless it has plug-ins.
ALSO = ("scipy.stats", "sklearn.base")
FEW_JOBS = 10
DONE, FAILED, DECLINED = b"0", b"1", b"?"  # the server's answers to a command


class Request(NamedTuple):
    """A command's arguments, and the surroundings in which it was started."""

    order: str
    job: str
    folder: str
    variables: dict[str, str]


class Server:
    """The run's handle on its server, which ends when the run does, however that ends."""

    def __init__(self) -> None:
        import subprocess
        import tempfile

        self._folder = tempfile.TemporaryDirectory(prefix="biasvar-", ignore_cleanup_errors=True)
        folder = self._folder.name
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        with socket.socket(socket.AF_UNIX) as listener:
            with chdir(folder):  # a socket's path may have only about 100 letters
                listener.bind("socket")
            listener.listen(socket.SOMAXCONN)
            self._process = subprocess.Popen(
                [*COMMAND, "--serve", folder, str(listener.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                env=os.environ | one_thread,
            )
        os.environ[ADDRESS] = folder

    def close(self) -> None:
        if os.environ.get(ADDRESS) == self._folder.name:
            del os.environ[ADDRESS]
        self._process.terminate()
        self._process.communicate()
        self._folder.cleanup()  # it may have been ended before it could


def serve(folder: Path, listener: socket.socket) -> NoReturn:
    """Until standard input closes, as it does when the run is killed."""
    import shutil

    def end(*_: object) -> NoReturn:
        shutil.rmtree(folder, ignore_errors=True)
        _reap()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, end)
    source, waiting, served = _source_state(), list(PRELOADED), 0
    gc.disable()
    while True:
        ready, _, _ = select.select([sys.stdin, listener], [], [], 0 if waiting else None)
        if sys.stdin in ready:
            end()
        elif ready:
            with listener.accept()[0] as connection:
                request = _fork(connection, listener, source)
            if served == FEW_JOBS or (request and request.job == "rehearsal"):
                waiting = [*ALSO, *waiting]
            served += 1
        else:
            module, _, function = waiting.pop(0).partition(":")
            with suppress(Exception):  # the job that needs it will say what is wrong
                imported = import_module(module)
                if function:
                    getattr(imported, function)()


def start_reading() -> None:
    """Pydantic builds each validator when it is first used."""
    from biasvar.study import resolve

    scenario = {"truth": "x", "n": 20, "noise_sd": 0.5}
    models = {"a": {"method": "polynomial"}, "b": {"method": "knn", "vary": {"k": [1, 2]}}}
    resolve("study", {"scenario": scenario, "models": models}, ".")


def start_numba() -> None:
    """Its first compilation, or first use of its cache, sets up all its types."""
    import numba

    numba.njit(lambda: 0)()


def _fork(connection: socket.socket, listener: socket.socket, source: object) -> Request | None:
    """Start the job that a command asks for. Gives the request, unless the command has gone."""
    _reap()
    _, streams, _, _ = socket.recv_fds(connection, 1, 2)
    with connection.makefile("rb") as lines:
        line = lines.readline()
    request = Request(*json.loads(line)) if line.endswith(b"\n") else None
    gc.freeze()  # so that the job's collections neither visit nor copy what is imported
    if request and os.fork() == 0:
        listener.close()
        _take_over(connection, streams, request, source)
    for stream in streams:
        os.close(stream)
    return request


def _take_over(
    connection: socket.socket, streams: list[int], request: Request, source: object
) -> NoReturn:
    """Become the process that the command would have been: its files, folder and variables."""
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        gc.enable()
        for number, stream in enumerate([os.open(os.devnull, os.O_RDONLY), *streams]):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(request.folder)
        os.environ.clear()
        os.environ.update(request.variables)
        if _source_state() == source:  # or else what is imported here is out of date
            from biasvar.workflow.supervision import supervise

            failed = supervise(request.order, request.job, connection)
            connection.sendall(FAILED if failed else DONE)
        else:
            connection.sendall(DECLINED)
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(0)


def _source_state() -> object:
    return [(file, file.stat().st_ctime_ns) for file in Path(__file__).parents[1].rglob("*.py")]


def _reap() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def hand_over(address: str, order: str, job: str) -> bytes:
    """Gives DONE, FAILED or DECLINED; or nothing, if the job's process was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the job gets it too, and then says how it ended
    with socket.socket(socket.AF_UNIX) as connection:
        with chdir(address):
            connection.connect("socket")
        socket.send_fds(connection, [b"."], [1, 2])
        request = Request(order, job, str(Path.cwd()), dict(os.environ))
        connection.sendall(json.dumps(request).encode() + b"\n")
        return connection.recv(1)


def main(arguments: list[str]) -> int:
    address = os.environ.pop(ADDRESS, None)
    if arguments[0] == "--serve":
        serve(Path(arguments[1]), socket.socket(fileno=int(arguments[2])))
    order, job = arguments
    if address and (answer := hand_over(address, order, job)) != DECLINED:
        return 0 if answer == DONE else 1
    from biasvar.workflow.supervision import supervise

    signal.signal(signal.SIGINT, signal.default_int_handler)
    return supervise(order, job)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
