"""Takes each job from the store, or else has a pool carry it out and stores its run."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any, Protocol

from cosim.datasets import FILES, file_contents
from cosim.design import Experiment
from cosim.errors import CosimError
from cosim.experiments.jobs.blocks import copied, described, full_datasets, needs_ngspice
from cosim.experiments.jobs.inputs import Bundle, Inputs, Stamps, digest_of
from cosim.experiments.jobs.local import LocalPool
from cosim.experiments.jobs.runs import Job, Run, Task
from cosim.experiments.jobs.store import FORMAT, Store
from cosim.experiments.jobs.toolchain import toolchain
from cosim.session import Cluster, Session, stop_if_cancelled

PATIENCE_SECONDS = 0.5  # without a finished run, before the pool is asked what it waits for


class Pool(Protocol):
    width: int  # the most searches that are worth running at once

    @property
    def backlog(self) -> int:
        """The most tasks that one search or sweep has under way."""

    def submit(self, task: Task) -> Future[Any]: ...

    def outcome(self, task: Task, future: Future[Any]) -> Run:
        """Raises what should stop the whole sweep."""

    def obstacle(self) -> str | None:
        """Why no task can finish for now, if so."""

    def close(self) -> None:
        """Abandons the tasks that are left."""


@dataclass(frozen=True)
class _Subject:
    """What the trials of one experiment share."""

    experiment: Experiment
    bundles: Sequence[Bundle]
    toolchain: dict[str, str]
    digest: str

    def key(self, job: Job) -> str:
        return digest_of([FORMAT, self.digest, job.seed, job.audit])

    def stamps(self) -> list[Stamps]:
        return [bundle.verify() for bundle in self.bundles]


class Dispatcher:
    """Serves one sweep or search, and the searches inside it, which call from several threads."""

    def __init__(self, session: Session) -> None:
        self.store = Store(session.out) if session.out else None
        self.failure: CosimError | None = None  # one that no single point is to blame for
        self._kept: set[str] = set()
        self._datasets, self._finding = set[str](), Lock()
        self._inputs, self._toolchain, self._progress = Inputs(), cache(toolchain), session.progress
        self.pool: Pool = (
            self._cluster(session.scheduler) if session.scheduler is not None else LocalPool(session.jobs)
        )

    def _cluster(self, scheduler: str | Cluster) -> Pool:
        from cosim.experiments.jobs.cluster import ClusterPool

        return ClusterPool(scheduler, self._inputs)

    def how_to_resume(self) -> str:
        if not self.store:
            return "No folder of results was given (out=), so nothing was kept."
        return f"Run the same again to resume. Finished runs in {self.store.folder}: {len(self._kept):,}."

    def run(self, jobs: Sequence[Job], cores: int, finished: Callable[[int, Run], None]) -> None:
        """Calls `finished` with each job's place and its run, in any order."""
        try:
            # Audited runs take longest, so they go first.
            left = sorted(self._unfinished(jobs, finished), key=lambda entry: not entry[1].audit)
            self._carry_out(left, cores, finished)
        except CosimError as error:
            self.failure = self.failure or error
            raise

    def _unfinished(
        self, jobs: Sequence[Job], finished: Callable[[int, Run], None]
    ) -> Iterator[tuple[int, Job, _Subject]]:
        subject = None
        for at, job in enumerate(jobs):
            if not subject or subject.experiment is not job.experiment:
                subject = self._subject(job.experiment)
            if self.store and (run := self.store.get(key := subject.key(job))):
                self._kept.add(key)
                finished(at, run)
            else:
                self._require_datasets(job.experiment)
                yield at, job, subject

    def _require_datasets(self, experiment: Experiment) -> None:
        """Finds or downloads each once, rather than in every worker."""
        with self._finding:
            for name in full_datasets(experiment) - self._datasets:
                for file in FILES:
                    file_contents(name, file, True)
                self._datasets.add(name)

    def _subject(self, experiment: Experiment) -> _Subject:
        bundles = []

        def contents(path: Path, owner: object) -> str:
            bundles.append(self._inputs.bundle(path, owner))
            return bundles[-1].contents

        blocks = described(experiment, contents)
        tools = self._toolchain(needs_ngspice(experiment))
        return _Subject(experiment, list(dict.fromkeys(bundles)), tools, digest_of([blocks, tools]))

    def _carry_out(
        self, jobs: Sequence[tuple[int, Job, _Subject]], cores: int, finished: Callable[[int, Run], None]
    ) -> None:
        done: SimpleQueue[Future[Any]] = SimpleQueue()
        waiting, under_way, cores_each = iter(jobs), {}, max(1, cores // max(1, len(jobs)))

        def submit(at: int, job: Job, subject: _Subject) -> None:
            stamps = subject.stamps()
            task = Task(copied(job.experiment), job.seed, job.audit, subject.toolchain, cores_each)
            future = self.pool.submit(task)
            under_way[future] = at, job, subject, task, stamps
            future.add_done_callback(done.put)

        for entry in islice(waiting, self.pool.backlog):
            submit(*entry)
        while under_way:
            at, job, subject, task, stamps = under_way.pop(future := self._next(done))
            run = self.pool.outcome(task, future)
            if subject.stamps() != stamps:  # A file may have been changed, read, and changed back.
                submit(at, job, subject)
                continue
            if self.store and not run.error:  # A failure may pass, so it is tried again.
                self.store.put(key := subject.key(job), job.experiment.name, run)
                self._kept.add(key)
            finished(at, run)
            for entry in islice(waiting, 1):
                submit(*entry)

    def _next(self, done: SimpleQueue[Future[Any]]) -> Future[Any]:
        while True:
            stop_if_cancelled()
            with suppress(Empty):
                return done.get(timeout=PATIENCE_SECONDS)
            if obstacle := self.pool.obstacle():
                self._progress(obstacle, 0, 1)
