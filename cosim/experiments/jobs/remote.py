"""What runs on a Dask worker. It fetches what a task reads, and hands the task to a local worker process."""

import os
import secrets
import tempfile
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

from cosim.datasets import FILES, SOURCES, file_contents
from cosim.errors import InputError, SimulatorError
from cosim.experiments.jobs.blocks import copied, full_datasets
from cosim.experiments.jobs.local import in_worker
from cosim.experiments.jobs.runs import Run, Task
from cosim.experiments.jobs.worker import Table
from cosim.files import write_atomically, write_new
from cosim.locations import cache_folder
from cosim.models.includes import COPY_SUFFIX, HOME
from cosim.session import GLANCE_SECONDS, cancellable, stop_if_cancelled

LATER = "later"  # the reply for a table that another worker is measuring
RETRY_SECONDS = 0.5
REPEAT_GLANCES = 300  # A request that has had no reply by then may have been lost.


@dataclass(frozen=True)
class Request:
    """`kind` is "bundle", "dataset" or "table" to get one, or "offer" to hand over a table."""

    kind: str
    name: str
    worker: str
    task: str
    ticket: str


_replies: dict[str, SimpleQueue[object]] = {}  # by ticket
_fetching = Lock()
_datasets: set[str] = set()  # that this machine is known to have


def sent_as(path: Path, bundle: str) -> Path:
    """How a file is named in a task that goes to a Dask worker."""
    return Path("/", bundle, *path.parts[1:])


def deliver(ticket: str, reply: object) -> None:
    if queue := _replies.get(ticket):
        queue.put(reply)


def cosim_point(task: Task, topic: str) -> tuple[Run, dict[str, str]]:
    """The run, and the files of a deck that failed. Dask shows tasks under this function's name."""
    from distributed import Reschedule

    errand = _Errand(topic)
    try:
        return cancellable(errand.carry_out, errand.abandoned)(task)
    except CancelledError:
        raise Reschedule from None  # If this worker is closing, another takes the task.


class _Errand:
    def __init__(self, topic: str) -> None:
        from distributed import get_worker

        self._topic, self._worker = topic, get_worker()
        self._key = str(self._worker.get_current_task())
        self._roots: list[str] = []

    def abandoned(self) -> bool:
        state = self._worker.state.tasks.get(self._key)
        return not state or state.state == "cancelled" or self._worker.status.name in ("closing", "closed")

    def carry_out(self, task: Task) -> tuple[Run, dict[str, str]]:
        with _fetching:
            for name in full_datasets(task.experiment) - _datasets:
                self._get_dataset(name)
            experiment = copied(task.experiment, self._copy_of)
        run = in_worker(replace(task, experiment=experiment), self._exchange)
        folder = run.deck.parent.glob("[!.]*") if run.deck else ()
        files = {path.name: path.read_text("utf-8") for path in folder}
        return replace(run, error=run.error and self._with_original_paths(run.error)), files

    def _copy_of(self, path: Path, _owner: object) -> Path:
        _, bundle, *parts = path.parts  # as `sent_as` made it
        root = Path(self._worker.local_directory).resolve() / f"{bundle}{COPY_SUFFIX}"
        if not root.exists():
            _unpack(root, *self._ask("bundle", bundle))
        self._roots.append(str(root))
        return root.joinpath(*parts)

    def _get_dataset(self, name: str) -> None:
        for file in FILES:
            try:
                file_contents(name, file, False)
            except InputError:
                data = self._ask("dataset", f"{name}/{file}")
                write_atomically(cache_folder() / "datasets" / SOURCES[name].folder / file, data)
        _datasets.add(name)

    def _exchange(self, table: Table) -> bytes | None:
        if table.data:
            return self._ask("offer", table.name)
        while (reply := self._ask("table", table.name)) == LATER:
            time.sleep(RETRY_SECONDS)
        return reply

    def _ask(self, kind: str, name: str) -> Any:
        """Asks the machine that runs the sweep."""
        request = Request(kind, name, self._worker.address, self._key, secrets.token_hex(8))
        queue = _replies[request.ticket] = SimpleQueue()
        try:
            for glance in count():
                stop_if_cancelled()
                if glance % REPEAT_GLANCES == 0:
                    self._worker.log_event(self._topic, asdict(request))
                with suppress(Empty):
                    if isinstance(reply := queue.get(timeout=GLANCE_SECONDS), Exception):
                        raise reply
                    return reply
        finally:
            del _replies[request.ticket]

    def _with_original_paths(self, error: InputError | SimulatorError) -> InputError | SimulatorError:
        def original(text: str) -> str:
            for root in self._roots:
                text = text.replace(root, "")
            return text

        if isinstance(error, SimulatorError):
            return SimulatorError(original(error.message), error.deck)
        location = error.location and replace(error.location, file=original(error.location.file))
        return InputError(original(error.message), location, error.hint and original(error.hint))


def _unpack(root: Path, home: str, files: dict[str, bytes]) -> None:
    """Each file goes to its own path under `root`, so that includes find each other as they did."""
    draft = Path(tempfile.mkdtemp(dir=root.parent))
    for name, data in files.items():
        path = draft / name.lstrip("/")
        if not Path(os.path.normpath(path)).is_relative_to(draft):
            raise InputError(f"{name} cannot be sent to a worker: its path leads above the root.")
        path.parent.mkdir(parents=True, exist_ok=True)  # also the folders that `..` leaves
        write_new(path, data)
    (draft / HOME).symlink_to(home.lstrip("/") or ".")
    draft.rename(root)
