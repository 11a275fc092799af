"""Worker processes on this machine. Threads would queue for the GIL while they write and read decks."""

import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Event

from cosim.errors import CosimError, SimulatorError
from cosim.experiments.jobs.runs import Run, Task
from cosim.experiments.jobs.worker import Table
from cosim.session import cancellable, stop_if_cancelled
from cosim.spice.child import Child, Idle
from cosim.spice.failures import Failure

ATTEMPTS = 3  # at a task whose worker dies
SETTINGS = ("COSIM_", "NGSPICE_", "NUMBA_", "CONDA_PREFIX", "HOME", "XDG_")  # variables that reach a run

type Tables = Callable[[Table], bytes | None]


class _Worker(Child):
    """A new interpreter, which never runs the user's script again, as one of `multiprocessing` would."""

    def __init__(self) -> None:
        self.surroundings = _surroundings()
        folder = Path(tempfile.mkdtemp(prefix="cosim-worker-"))
        path = list(map(str, sys.path))
        code = f"import sys; sys.path[:] = {path!a}; from cosim.experiments.jobs.worker import main; main()"
        super().__init__(["-c", code], folder, {"TMPDIR": str(folder)}, leader=True)


_idle = Idle[_Worker]()


def _surroundings() -> tuple[Path, dict[str, str]]:
    return Path.cwd(), {name: os.environ[name] for name in os.environ if name.startswith(SETTINGS)}


def in_worker(task: Task, tables: Tables | None = None) -> Run:
    """Carries out a task in an idle worker or a new one."""
    for _ in range(ATTEMPTS):
        stop_if_cancelled()
        try:
            worker = _idle.take(lambda each: each.surroundings == _surroundings()) or _Worker()
        except OSError as error:
            raise SimulatorError(f"A worker did not start: {error.strerror or error}.") from None
        with _idle.lend(worker):
            try:
                reply = worker.ask((task, tables is not None))
                while tables and isinstance(reply, Table):
                    reply = worker.ask(tables(reply))
            except Failure as failure:
                death = f"Its worker {failure} in each of {ATTEMPTS} attempts.{worker.complaints()}"
                continue
            if isinstance(reply, CosimError):
                raise reply
            return reply
    return Run(task.seed, error=SimulatorError(death))


def end_idle_workers() -> None:
    _idle.end_all()


class LocalPool:
    def __init__(self, jobs: int) -> None:
        self.width, self.backlog = jobs, 4 * jobs
        self._threads, self._closed = ThreadPoolExecutor(jobs), Event()

    def submit(self, task: Task) -> Future[Run]:
        return self._threads.submit(cancellable(in_worker, self._closed.is_set), task)

    def outcome(self, task: Task, future: Future[Run]) -> Run:
        return future.result()

    def obstacle(self) -> str | None:
        return None

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
