"""How work is carried out: on how many cores, and who is told of its progress."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Self, TypeVar

from cosim.errors import InputError

MOST_JOBS = 1024

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[str, int, int], None]  # the stage, the work done and the work in all


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def silent(stage: str, done: int, total: int) -> None:
    """Shows no progress."""


@dataclass(frozen=True)
class Session:
    jobs: int = field(default_factory=available_cores)
    progress: Progress = silent
    audit: bool = True  # off only for the points of a sweep that are not among its audited ones
    out: Path | None = None  # the folder of results, under which finished points are kept
    scheduler: str | None = None  # the address of a Dask scheduler

    @classmethod
    def of(
        cls, jobs: int | None, progress: Progress, out: Path | str | None = None, scheduler: str | None = None
    ) -> Self:
        """With the user's number of jobs, or all cores."""
        if jobs is not None and not (isinstance(jobs, Integral) and 1 <= jobs <= MOST_JOBS):
            raise InputError(
                f"The number of jobs must be a whole number from 1 to {MOST_JOBS}, not {jobs!r}."
            )
        return cls(
            jobs or available_cores(), progress, out=None if out is None else Path(out), scheduler=scheduler
        )

    def map(self, stage: str, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Works on threads, which is enough: ngspice has its own processes and kernels free the GIL."""
        self.progress(stage, 0, len(items))
        pool = ThreadPoolExecutor(self.jobs)
        try:
            outcomes = []
            for outcome in (pool.map if self.jobs > 1 and len(items) > 1 else map)(work, items):
                outcomes.append(outcome)
                self.progress(stage, len(outcomes), len(items))
            return outcomes
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
