"""Each measure of a sweep as an array, for tables and plots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosim.design import Check
from cosim.experiments.sweep import SweepResult

# Measures of the run itself, and not of the design.
_INCIDENTAL = ("samples", "test_samples", "runs", "seconds", "found", "confidence", "limit_low", "limit_high")


@dataclass(frozen=True)
class Series:
    name: str
    unit: str
    values: np.ndarray  # [condition, trial], with NaN where it was not measured
    limits: Sequence[Check]
    incidental: bool
    featured: bool


def series_of(result: SweepResult) -> list[Series]:
    """Those with a limit are featured. So are the others that vary, in an experiment without any limit."""
    sweep, grid, every = result.experiment, result.datasheet.grid, []
    checks = [row.check for row in result.rows if row.point and row.check.statistic != "std"]
    for column, member in enumerate(sweep.of):
        declared = {
            name: each for trials in grid for name, each in trials[0].members[column].measures().items()
        }
        own = []
        for plain, measure in declared.items():
            rows = [[point.runs[column].measures.get(plain, math.nan) for point in trials] for trials in grid]
            name, values = sweep.short_name(member.name, plain), np.array(rows, float)
            limits = [check for check in checks if check.measure in (name, f"{member.name}.{plain}")]
            incidental = measure.calibrated_only or plain in _INCIDENTAL or plain.endswith("_seconds")
            if not np.isnan(values).all():
                own.append(
                    Series(name, measure.unit, values, limits, incidental, bool(limits) and not incidental)
                )
        if not any(each.featured for each in own):
            results = [each for each in own if not each.incidental]
            chosen = [each for each in results if np.nanmin(each.values) < np.nanmax(each.values)] or results[
                :1
            ]
            own = [replace(each, featured=any(each is one for one in chosen)) for each in own]
        every += own
    return every
