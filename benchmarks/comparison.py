"""A row of the table of peers."""

from collections.abc import Callable
from dataclasses import dataclass
from timeit import repeat

import numpy as np

from cosim.design import format_quantity

HEADING = ("Work", "Against", "Theirs", "cosim", "Ratio", "Goal", "Agreement")
READ_TOLERANCE = 1e-3


class Failure(Exception):
    """A run failed or two answers differ, so their times say nothing."""


@dataclass(frozen=True)
class Outcome:
    theirs: float  # seconds
    ours: float
    agreement: str


@dataclass(frozen=True)
class Comparison:
    work: str
    against: str
    goal: float
    run: Callable[[], Outcome]

    @property
    def name(self) -> tuple[str, str]:
        return self.work, self.against

    def measure(self) -> list[str]:
        outcome = self.run()
        ratio = outcome.theirs / outcome.ours
        times = (format_quantity(seconds, "s", 3) for seconds in (outcome.theirs, outcome.ours))
        goal = f"{self.goal:,g}" + ("" if ratio >= self.goal else ", **missed**")
        return [*times, f"{float(f'{ratio:.3g}'):,g}", goal, outcome.agreement]


def least_seconds(work: Callable[[], object], repeats: int = 10) -> float:
    """Of wall time, like ngspice's. The least leaves out compilation, and most of any other load."""
    return min(repeat(work, number=1, repeat=repeats))


def agreed(holds: bool, finding: str) -> str:
    if not holds:
        raise Failure(finding)
    return finding


def agreed_currents(ours: np.ndarray, theirs: np.ndarray) -> str:
    """By the worst error of a read among currents[vector, column]."""
    error = (np.abs(ours - theirs).max(axis=1) / np.abs(theirs).max(axis=1)).max()
    return agreed(error <= READ_TOLERANCE, f"{100 * error:.4f} %")
