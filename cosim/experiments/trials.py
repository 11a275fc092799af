"""Many runs of experiments at once, keeping little of each."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from cosim.design import Check, Tolerance
from cosim.errors import CosimWarning, InputError, SimulatorError
from cosim.experiments.jobs import local
from cosim.experiments.jobs.dispatcher import Dispatcher
from cosim.experiments.jobs.runs import Job, Run
from cosim.experiments.run import run_experiment
from cosim.session import Session, silent
from cosim.spice import pool

__all__ = ["Job", "Run", "dispatching", "margin", "run_jobs"]

MOST_RUNS_WITH_PANELS = 2000


def margin(check: Check, value: float) -> float:
    """How far a value is on the good side of the limit. The least is the worst."""
    if math.isnan(value):
        return -math.inf
    above = value - check.limit
    return {"<": -above, "<=": -above, "==": -abs(above), "!=": abs(above)}.get(check.operator, above)


@contextmanager
def dispatching(session: Session) -> Iterator[Session]:
    """The session with a dispatcher, which lasts as long as the outermost sweep or search."""
    if session.dispatcher:
        yield session
        return
    dispatcher = Dispatcher(session)
    try:
        try:
            yield replace(session, dispatcher=dispatcher)
        finally:
            dispatcher.pool.close()
    except KeyboardInterrupt:
        local.end_idle_workers()
        pool.end_idle_workers()
        raise KeyboardInterrupt(f"Interrupted. {dispatcher.how_to_resume()}") from None


def run_jobs(stage: str, jobs: Sequence[Job], session: Session) -> list[Run]:
    """A job that fails is recorded, and the rest go on."""
    runs: dict[int, Run] = {}
    searches = [at for at, job in enumerate(jobs) if isinstance(job.experiment, Tolerance)]
    others = [at for at, job in enumerate(jobs) if not isinstance(job.experiment, Tolerance)]

    def finished(at: int, run: Run) -> None:
        runs[others[at]] = run if len(jobs) <= MOST_RUNS_WITH_PANELS else replace(run, panels=())
        for text in run.warnings:
            warnings.warn(text, CosimWarning, stacklevel=1)
        session.progress(stage, len(runs), len(jobs))

    with dispatching(session) as session:
        assert session.dispatcher
        session.progress(stage, 0, len(jobs))
        session.dispatcher.run([jobs[at] for at in others], session.jobs, finished)
        if searches:
            inner = replace(session, jobs=max(1, session.jobs // len(searches)), progress=silent)
            # Each search has a thread here. Only its own runs go to the pool, and to the store.
            threads = Session(
                session.dispatcher.pool.width,
                lambda _, done, __: session.progress(stage, len(others) + done, len(jobs)),
            )
            runs |= zip(
                searches, threads.map(stage, lambda at: _search(jobs[at], inner), searches), strict=True
            )
    return [runs[at] for at in range(len(jobs))]


def _search(job: Job, session: Session) -> Run:
    seeded: dict[str, Any] = {"seed": job.seed}
    try:
        result: Any = run_experiment(
            job.design, replace(job.experiment, **seeded), replace(session, audit=job.audit)
        )
    except (InputError, SimulatorError) as error:
        if session.dispatcher and session.dispatcher.failure:
            raise session.dispatcher.failure from None
        return Run.failed(job.seed, error)
    return replace(Run.of(job.seed, result), resumed=result.resumed == result.measures["runs"])
