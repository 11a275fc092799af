"""Judges the points of a sweep: the worst case of each check, and the yield."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cosim.design import Check, Sweep
from cosim.design.sweep import YIELDS
from cosim.experiments.intervals import clopper_pearson
from cosim.experiments.points import Point
from cosim.experiments.result import Verdict
from cosim.experiments.trials import margin

STATISTICS: dict[str, Callable[[Sequence[float]], Any]] = {
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "std": lambda values: np.std(values, ddof=1) if len(values) > 1 else math.nan,
}


@dataclass(frozen=True)
class Row(Verdict):
    """A line of the datasheet. `value` is the worst, and `point` is where the member in `column` gave it."""

    unit: str = ""
    point: Point | None = None
    column: int = 0
    share: float | None = None  # of the trials that meet it, where a yield is what counts


@dataclass(frozen=True)
class _Reading:
    point: Point
    check: Check
    value: float

    @property
    def holds(self) -> bool:
        return self.check.holds(self.value)


class Datasheet:
    """`grid` is [condition][trial]."""

    def __init__(self, sweep: Sweep, grid: Sequence[Sequence[Point]]) -> None:
        self.sweep, self.grid = sweep, grid
        self.points = [point for trials in grid for point in trials]
        self._missed: dict[int, list[tuple[Check, int]]] = {}
        self._limits = [*self._member_limits(), *self._own_limits()]
        for _, column, readings in self._limits:
            for reading in readings:
                if not reading.holds:
                    self._missed.setdefault(id(reading.point), []).append((reading.check, column))

    def missed(self, point: Point) -> list[tuple[Check, int]]:
        """The limits and audits that a point misses, each with its member's place in `of`."""
        audits = [(v.check, at) for at, run in enumerate(point.runs) for v in run.audit if v.passed is False]
        return self._missed.get(id(point), []) + audits

    def passes(self, point: Point) -> bool:
        return not (point.failed or self.missed(point))

    def yields(self, check: Check | None = None) -> dict[str, float]:
        """A trial counts if it passes wherever the check selects. Without limits there is no yield."""
        if not self._limits:
            return {}
        chosen = (point for point in self.points if not check or check.selects(point.condition))
        passed = self.sweep.trials - len({point.trial for point in chosen if not self.passes(point)})
        shares = passed / self.sweep.trials, *clopper_pearson(passed, self.sweep.trials)
        return dict(zip(YIELDS, shares, strict=True))

    def rows(self, measures: Mapping[str, float]) -> list[Row]:
        """The limits on each trial, the statistics, the sweep's own `measures`, and the audits."""
        sweep, overall = self.sweep, []
        for check in sweep.checks:
            if check.measure in sweep.MEASURES:
                value = (self.yields(check) if check.measure in YIELDS else measures)[check.measure]
                overall.append(Row(check, value, check.holds(value), sweep.measure(check.measure).unit))
        stated = [row for row in overall if row.check.measure in YIELDS]
        return [
            *(self._limit_row(*limit, stated) for limit in self._limits),
            *(self._statistic_row(check) for check in sweep.checks if check.statistic),
            *overall,
            *(Row(check, None, None) for check in sweep.skipped),
            *self._audit_rows(),
        ]

    def _named(self, check: Check, column: int) -> Check:
        return self.sweep.renamed(self.sweep.of[column].name, check)

    def _column(self, check: Check) -> tuple[int, str]:
        member, measure = self.sweep.locate(check.measure)
        return [each.name for each in self.sweep.of].index(member), measure

    def _member_limits(self) -> Iterator[tuple[Check, int, list[_Reading]]]:
        for column, member in enumerate(
            self.grid[0][0].members if self.sweep.member_checks == "apply" else ()
        ):
            for index, nominal in enumerate(member.all_checks):
                readings = []
                for trials in self.grid:  # A limit may follow a varied param.
                    check = trials[0].members[column].all_checks[index]
                    readings += _read(trials, column, check.measure, self._named(check, column))
                yield self._named(nominal, column), column, readings

    def _own_limits(self) -> Iterator[tuple[Check, int, list[_Reading]]]:
        for check in self.sweep.checks:
            if check.measure not in self.sweep.MEASURES and not check.statistic:
                column, measure = self._column(check)
                chosen = [point for point in self.points if check.selects(point.condition)]
                yield check, column, _read(chosen, column, measure, check)

    def _limit_row(self, check: Check, column: int, readings: list[_Reading], stated: list[Row]) -> Row:
        row = self._worst(check, column, readings)
        misses = [reading.point for reading in readings if not reading.holds]
        trials = len({reading.point.trial for reading in readings})
        if not trials or (check.share is None and not stated):
            return row
        share = (trials - len({point.trial for point in misses})) / trials
        if check.share is not None:
            passed = share >= check.share
        else:  # A miss is allowed where a stated yield covers it and is met.
            covers = ([each.passed for each in stated if each.check.selects(p.condition)] for p in misses)
            passed = all(verdicts and all(verdicts) for verdicts in covers)
        return replace(row, passed=passed and not any(p.runs[column].error for p in misses), share=share)

    def _statistic_row(self, check: Check) -> Row:
        (column, measure), summaries = self._column(check), []
        for trials in self.grid:
            if check.selects(trials[0].condition) and (readings := _read(trials, column, measure, check)):
                with np.errstate(invalid="ignore"):
                    value = float(STATISTICS[str(check.statistic)]([each.value for each in readings]))
                summaries.append(replace(min(readings, key=_badness), value=value))
        return self._worst(check, column, summaries)

    def _audit_rows(self) -> Iterator[Row]:
        for column in range(len(self.sweep.of)):
            by_measure: dict[str, list[_Reading]] = {}
            for point in self.points:
                for verdict in point.runs[column].audit:
                    value = math.nan if verdict.value is None else verdict.value
                    reading = _Reading(point, self._named(verdict.check, column), value)
                    by_measure.setdefault(verdict.check.measure, []).append(reading)
            for readings in by_measure.values():
                yield self._worst(readings[0].check, column, readings)

    def _worst(self, check: Check, column: int, readings: list[_Reading]) -> Row:
        if not readings:
            return Row(check, None, None)
        worst = min(readings, key=_badness)
        declared = worst.point.members[column].measures().get(check.measure.rpartition(".")[2])
        unit = declared.unit if declared else "%"  # a search does not declare its audit's errors
        return Row(worst.check, worst.value, worst.holds, unit, worst.point, column)


def _read(points: Sequence[Point], column: int, measure: str, check: Check) -> list[_Reading]:
    values = ((point, point.runs[column].value(point.members[column], measure)) for point in points)
    return [_Reading(point, check, value) for point, value in values if value is not None]


def _badness(reading: _Reading) -> tuple[bool, float]:
    return reading.holds, margin(reading.check, reading.value)
