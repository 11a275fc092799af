"""The program of a process that carries out tasks, one at a time.

It is sent a task, and whether to exchange calibration tables. It answers with a run, or with the error
that should stop the whole sweep. Before that it may send a `Table`, and waits for the reply to each.
"""

import os
import shutil
import signal
import sys
import threading
import time
import traceback
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from cosim.calibration import cache
from cosim.design import Design
from cosim.errors import CosimError, CosimWarning, InputError, SimulatorError
from cosim.experiments.jobs.runs import Run, Task
from cosim.experiments.jobs.toolchain import require_toolchain
from cosim.experiments.run import run_experiment
from cosim.session import Session

IDLE_SECONDS = 60  # After a sweep, a worker waits this long for the next.


@dataclass(frozen=True)
class Table:
    """With `data`, a calibration table that was just measured. Without, one that is wanted."""

    name: str
    data: bytes | None = None


def carry_out(task: Task) -> Run:
    require_toolchain(task.toolchain)
    with warnings.catch_warnings(record=True, action="always", category=CosimWarning) as caught:
        run = _attempt(task)
    require_toolchain(task.toolchain)  # Netlists are read anew for each deck.
    texts = (str(each.message) for each in caught or () if each.category is CosimWarning)
    return replace(run, warnings=list(dict.fromkeys(texts)))


def _attempt(task: Task) -> Run:
    seeded: dict[str, Any] = {"seed": task.seed}
    try:
        block = replace(task.experiment, **seeded)
        design = Design(path=Path(block.name), blocks={block.name: block})
        return Run.of(task.seed, run_experiment(design, block, Session(task.cores, audit=task.audit)))
    except (InputError, SimulatorError) as error:
        return Run.failed(task.seed, error)
    except Exception as error:  # such as a full disk or memory, which must not end a night's work
        place = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {error}"
        return Run.failed(task.seed, SimulatorError(f"The run stopped with {message}"))


class _Parent:
    """As the cache's exchange."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._asking = connection, threading.Lock()

    def fetch(self, name: str) -> bytes | None:
        return self._ask(Table(name))

    def share(self, name: str, data: bytes) -> None:
        self._ask(Table(name, data))

    def _ask(self, table: Table) -> bytes | None:
        with self._asking:
            self._connection.send(table)
            return self._connection.recv()


def main() -> None:
    descriptor, parent_id, folder = sys.argv[-3:]
    connection = Connection(int(descriptor))

    def leave() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        os.killpg(os.getpid(), signal.SIGKILL)  # This process leads the group of its ngspice workers.

    def leave_with_parent() -> None:
        while os.getppid() == int(parent_id):
            time.sleep(0.2)
        leave()

    threading.Thread(target=leave_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while connection.poll(IDLE_SECONDS):
            task, exchanges = connection.recv()
            cache.exchange = _Parent(connection) if exchanges else None
            try:
                connection.send(carry_out(task))
            except CosimError as error:
                connection.send(error)
    leave()
