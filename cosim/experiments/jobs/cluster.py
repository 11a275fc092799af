"""The pool of a Dask cluster, as the machine that runs the sweep sees it."""

import secrets
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cosim.calibration.cache import keep_table, read_table
from cosim.datasets import file_contents
from cosim.errors import CosimError, InputError, SimulatorError
from cosim.experiments.jobs import remote
from cosim.experiments.jobs.blocks import copied
from cosim.experiments.jobs.inputs import Inputs
from cosim.experiments.jobs.runs import Run, Task
from cosim.session import Cluster, address_of
from cosim.spice.failures import with_saved_deck

CONNECT_SECONDS = 5
SEARCHES_AT_ONCE = 256
LEAST_BACKLOG = 200  # A cluster that grows with its load sees no more than the backlog.


class ClusterPool:
    width = SEARCHES_AT_ONCE

    def __init__(self, scheduler: str | Cluster, inputs: Inputs) -> None:
        self._address, self._inputs, self._client = address_of(scheduler), inputs, _connect(scheduler)
        self._tasks = self._client.get_executor(pure=False)
        self._topic = f"cosim-{secrets.token_hex(8)}"
        self._claims: dict[str, remote.Request] = {}  # for each table, who is measuring it
        self._supplier, self._open_tickets = ThreadPoolExecutor(1), set[str]()
        self._client.subscribe_topic(self._topic, self._receive)

    @property
    def backlog(self) -> int:
        return max(LEAST_BACKLOG, 2 * self._threads())

    def submit(self, task: Task) -> Future[Any]:
        experiment = copied(
            task.experiment, lambda path, owner: remote.sent_as(path, self._inputs.bundle(path, owner).name)
        )
        work = partial(remote.cosim_point, replace(task, experiment=experiment, cores=1), self._topic)
        try:
            return self._tasks.submit(work)
        except Exception as error:
            raise self._lost() from error

    def outcome(self, task: Task, future: Future[Any]) -> Run:
        from distributed import KilledWorker

        try:
            run, deck_files = future.result()
        except KilledWorker:
            return Run(task.seed, error=SimulatorError("Several Dask workers died while they ran it."))
        except CosimError:
            raise
        except CancelledError:
            raise self._lost() from None
        except Exception as error:
            raise SimulatorError(
                f"The cluster at {self._address} could not run a point: {type(error).__name__}: {error}\n"
                "Its scheduler and its workers need the same cosim as this machine."
            ) from None
        return (
            replace(run, error=with_saved_deck(run.error.message, run.deck.name, deck_files))
            if run.deck
            else run
        )

    def obstacle(self) -> str | None:
        return None if self._threads() else f"Waiting for workers to join {self._address}"

    def close(self) -> None:
        self._client.close()  # The scheduler cancels the tasks of a client that has left.
        self._supplier.shutdown(wait=False, cancel_futures=True)

    def _threads(self) -> int:
        if self._client.status != "running":
            raise self._lost()
        try:
            return sum(self._client.nthreads().values())
        except OSError:
            raise self._lost() from None

    def _lost(self) -> SimulatorError:
        return SimulatorError(f"The Dask scheduler at {self._address} has gone. Run again to resume.")

    def _receive(self, event: tuple[float, dict[str, str]]) -> None:
        """In Dask's event loop, which must not wait."""
        request = remote.Request(**event[1])
        if request.ticket not in self._open_tickets:
            self._open_tickets.add(request.ticket)
            self._supplier.submit(self._serve, request)

    def _serve(self, request: remote.Request) -> None:
        try:
            try:
                reply = self._reply(request)
            except CosimError as error:
                reply = error
            self._on(request.worker, remote.deliver, request.ticket, reply)
        finally:  # If that failed, the worker has gone or will ask again.
            self._open_tickets.remove(request.ticket)

    def _reply(self, request: remote.Request) -> object:
        name = request.name
        match request.kind:
            case "bundle":
                return str(Path.home()), self._inputs.named[name].read()
            case "dataset":
                dataset, file = name.split("/")
                return file_contents(dataset, file, True)
            case "offer":
                keep_table(name, self._on(request.worker, read_table, name))
                self._claims.pop(name, None)
                return None
        if data := read_table(name):
            return data
        claim = self._claims.get(name)
        if (
            claim
            and claim.task != request.task
            and claim.task in self._client.processing().get(claim.worker, ())
        ):
            return remote.LATER
        self._claims[name] = request
        return None

    def _on(self, worker: str, function: Any, *arguments: object) -> Any:
        return self._client.run(function, *arguments, workers=[worker])[worker]


def _connect(scheduler: Any) -> Any:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError(
            "A scheduler needs Dask, which is cosim's extra 'cluster'.", hint="Run: pip install distributed"
        ) from None
    try:
        if isinstance(scheduler, str):  # A client that a malformed address stops half-way hangs at the exit.
            get_address_host_port(scheduler)
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False, name="cosim")
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address_of(scheduler)}: {error}",
            hint="Give the address that `dask scheduler` prints, such as tcp://HOST:8786.",
        ) from None
