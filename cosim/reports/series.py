"""Each measure of a sweep as an array, for tables and plots."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosim.design import Check, Tolerance
from cosim.design.experiment import from_audit
from cosim.design.tolerance import LIMITS
from cosim.experiments.sweep import SweepResult

# Measures of the run itself, and not of the design.
_INCIDENTAL = ("samples", "test_samples", "runs", "seconds", "found", "confidence", "limit_low", "limit_high")


@dataclass(frozen=True)
class Series:
    name: str
    unit: str
    values: np.ndarray  # [condition, trial], with NaN where it was not measured
    extent: np.ndarray  # [condition, any]: the values, and the ends of any interval that they have
    limits: Sequence[tuple[Check, np.ndarray]]  # each with its [condition], NaN where it does not apply
    incidental: bool
    member: str  # in a sweep of several
    featured: bool = False


def series_of(result: SweepResult) -> list[Series]:
    """Those with a limit are featured. So are the others that vary, in an experiment without any limit."""
    every: list[Series] = []
    for column in range(len(result.experiment.of)):
        own = list(_member_series(result, column))
        results = [each for each in own if not each.incidental]
        varying = [each for each in results if np.nanmin(each.values) < np.nanmax(each.values)]
        featured = [each for each in results if each.limits] or varying or results[:1]
        every += (replace(each, featured=any(each is one for one in featured)) for each in own)
    return every


def _member_series(result: SweepResult, column: int) -> Iterator[Series]:
    sweep, grid, member = result.experiment, result.datasheet.grid, result.experiment.of[column]

    def array(name: str) -> np.ndarray:
        return np.array(
            [[point.runs[column].measures.get(name, math.nan) for point in each] for each in grid], float
        )

    declared = {name: each for trials in grid for name, each in trials[0].members[column].measures().items()}
    for plain, measure in declared.items():
        if not np.isnan(values := array(plain)).all():
            bounded = isinstance(member, Tolerance) and plain == LIMITS[0]
            extent = np.hstack([array(name) for name in LIMITS]) if bounded else values
            incidental = from_audit(plain) or plain in _INCIDENTAL or plain.endswith("_seconds")
            limits = list(_limits(result, column, plain))
            name, owner = sweep.short_name(member.name, plain), member.name * (len(sweep.of) > 1)
            yield Series(name, measure.unit, values, extent, limits, incidental, owner)


def _limits(result: SweepResult, column: int, measure: str) -> Iterator[tuple[Check, np.ndarray]]:
    sweep, firsts = result.experiment, [trials[0] for trials in result.datasheet.grid]
    for index, check in enumerate(
        firsts[0].members[column].all_checks if sweep.member_checks == "apply" else ()
    ):
        if check.measure == measure:
            yield check, np.array([point.members[column].all_checks[index].limit for point in firsts], float)
    for check in sweep.checks:
        if check.measure not in sweep.MEASURES and sweep.locate(check.measure) == (
            sweep.of[column].name,
            measure,
        ):
            limit = math.nan if check.statistic == "std" else check.limit
            yield (
                check,
                np.array([limit if check.selects(point.condition) else math.nan for point in firsts], float),
            )
