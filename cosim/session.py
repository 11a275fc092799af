"""How work is carried out: on how many cores, and who is told of its progress."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from threading import Event, Semaphore
from typing import TYPE_CHECKING, Protocol, Self

from cosim.errors import InputError

if TYPE_CHECKING:
    from cosim.experiments.jobs.dispatcher import Dispatcher

MOST_JOBS = 1024
GLANCE_SECONDS = 0.1  # how often a waiting thread looks whether it should stop

type Progress = Callable[[str, int, int], None]  # the stage, the work done and the work in all


class Cluster(Protocol):
    """One of Dask's, such as a SLURMCluster. Unlike an address, it brings its own TLS keys."""

    scheduler_address: str


def address_of(scheduler: object) -> object:
    return getattr(scheduler, "scheduler_address", scheduler)


def available_cores() -> int:
    return os.process_cpu_count() or 1


def silent(stage: str, done: int, total: int) -> None:
    """Shows no progress."""


_cancellers: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("cancellers", default=())


def cancellable[Item, Outcome](
    work: Callable[[Item], Outcome], cancelled: Callable[[], bool]
) -> Callable[[Item], Outcome]:
    """The work, for any thread. Its waits end once `cancelled()` holds, or the caller is cancelled."""
    cancellers = (*_cancellers.get(), cancelled)

    def watched(item: Item) -> Outcome:
        token = _cancellers.set(cancellers)
        try:
            return work(item)
        finally:
            _cancellers.reset(token)

    return watched


def stop_if_cancelled() -> None:
    if any(cancelled() for cancelled in _cancellers.get()):
        raise CancelledError


@dataclass(frozen=True)
class Session:
    jobs: int = field(default_factory=available_cores)
    progress: Progress = silent
    audit: bool = True  # off only for the points of a sweep that are not among its audited ones
    out: Path | None = None  # the folder of results, under which finished points are kept
    scheduler: str | Cluster | None = None  # the address of a Dask scheduler, or its cluster
    dispatcher: Dispatcher | None = None  # of the sweep or search that is under way

    @classmethod
    def of(
        cls,
        jobs: int | None,
        progress: Progress,
        out: Path | str | None = None,
        scheduler: str | Cluster | None = None,
    ) -> Self:
        """With the user's number of jobs, or all cores."""
        if jobs is not None and not (isinstance(jobs, Integral) and 1 <= jobs <= MOST_JOBS):
            raise InputError(
                f"The number of jobs must be a whole number from 1 to {MOST_JOBS}, not {jobs!r}."
            )
        address = address_of(scheduler)
        if scheduler is not None and not (isinstance(address, str) and address.strip()):
            raise InputError(f"The scheduler must be an address such as tcp://HOST:8786, not {scheduler!r}.")
        return cls(
            jobs or available_cores(), progress, out=None if out is None else Path(out), scheduler=scheduler
        )

    def map[Item, Outcome](
        self, stage: str, work: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> list[Outcome]:
        """Works on threads, which is enough: ngspice has its own processes and kernels free the GIL."""
        self.progress(stage, 0, len(items))
        pool, ended = ThreadPoolExecutor(self.jobs), Event()
        work = cancellable(work, ended.is_set)
        try:
            outcomes = []
            for outcome in (pool.map if self.jobs > 1 and len(items) > 1 else map)(work, items):
                outcomes.append(outcome)
                self.progress(stage, len(outcomes), len(items))
            return outcomes
        finally:
            ended.set()
            pool.shutdown(wait=False, cancel_futures=True)


class Backlog[Outcome]:
    """Work that starts on all of a session's cores but the caller's, which joins in at `finish`."""

    def __init__(self, session: Session) -> None:
        self._session, self._ended, self._cores = session, Event(), Semaphore(session.jobs - 1)
        self._pool = ThreadPoolExecutor(session.jobs)
        self._futures: list[Future[Outcome]] = []

    def add(self, work: Callable[[], Outcome]) -> None:
        self._futures.append(self._pool.submit(cancellable(self._on_a_core, self._ended.is_set), work))

    def finish(self, stage: str) -> list[Outcome]:
        self._cores.release()
        return replace(self._session, jobs=1).map(stage, Future.result, self._futures)

    def close(self) -> None:
        """Stops whatever is left."""
        self._ended.set()
        self._cores.release()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _on_a_core(self, work: Callable[[], Outcome]) -> Outcome:
        with self._cores:
            stop_if_cancelled()
            return work()
