"""A batch on two threads against one."""

from functools import partial

import numpy as np

import cosim
from benchmarks.comparison import Comparison, Outcome, agreed
from benchmarks.reads import digits
from cosim.locations import studies

REPEATS = 7


def compare(drive: str, shape: tuple[int, int], vectors: int) -> Outcome:
    """By `solve_seconds`, which is wall time. The audit is no part of it, so it is kept small."""
    design = cosim.load(studies()["quickstart"], {"array.drive": drive, "array.audit_cells": 1})
    conductances = np.random.default_rng(0).uniform(1e-6, 2e-5, shape)
    read = partial(cosim.read_result, design, "array", conductances, digits(shape[0], drive, vectors))
    one, two = zip(*([read(jobs=jobs) for jobs in (1, 2)] for _ in range(REPEATS)), strict=True)
    same = np.array_equal(one[0].currents, two[0].currents)
    seconds = (min(result.solve_seconds for result in results) for results in (one, two))
    return Outcome(*seconds, agreed(same, "Identical" if same else "Not identical"))


ROWS = [
    Comparison(
        f"Two threads, {drive}, 256 x 256, 12,000 vectors",
        "One thread",
        1.8,
        partial(compare, drive, (256, 256), 12_000),
    )
    for drive in ("rows", "gates")
]
