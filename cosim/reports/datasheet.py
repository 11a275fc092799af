"""A sweep in the terminal."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from cosim.design import Check, format_quantity
from cosim.design.sweep import YIELDS
from cosim.experiments.datasheet import Row
from cosim.experiments.points import Point
from cosim.experiments.sweep import SweepResult
from cosim.reports.points import counted, place, plain_subject, shown, shown_beside
from cosim.reports.report import table, unapplied_lines, verdict_text
from cosim.reports.series import Series, series_of

MOST_CONDITIONS = 16  # in the table of results by condition
MOST_COLUMNS = 3
MOST_VALUES = 8


@dataclass(frozen=True)
class Sheet:
    result: SweepResult

    @cached_property
    def moving(self) -> list[str]:
        """The targets that take several values."""
        columns = (
            (t, {row[t] for row in a.settings()}) for a in self.result.experiment.axes for t in a.targets
        )
        return [target for target, values in columns if len(values) > 1]

    @cached_property
    def series(self) -> list[Series]:
        return series_of(self.result)

    def where(self, point: Point, trial: bool = True) -> str:
        numbered = trial and self.result.experiment.trials > 1
        parts = place(point.condition, self.moving), f"trial {point.trial + 1}" * numbered
        return ", ".join(filter(None, parts))

    def worst_place(self, row: Row) -> str:
        return self.where(row.point, not row.check.statistic) if row.point else ""

    @property
    def size(self) -> str:
        conditions, trials = len(self.result.datasheet.grid), self.result.experiment.trials
        return f"{counted(conditions, 'condition')} x {counted(trials, 'trial')}"

    def parts(self) -> Iterator[RenderableType]:
        yield Text("\n".join(self._heading()))
        clauses = dict.fromkeys(_limit_and_clause(row.check)[1] for row in self.result.rows)
        marks = {clause: f"({at + 1})" for at, clause in enumerate(filter(None, clauses))}
        if self.result.rows:
            yield from ("", self._limits(marks))
            yield from (Text(f"{mark} {clause}") for clause, mark in marks.items())
        for each in self._by_condition(), self._ranges():
            if each.row_count:
                yield from ("", each)
        if notes := list(self._notes()):
            yield from ("", Text("\n".join(notes)))

    def _heading(self) -> Iterator[str]:
        sweep = self.result.experiment
        seconds = format_quantity(self.result.measures["sweep_seconds"], "s", 3)
        yield f"{', '.join(member.name for member in sweep.of)}: {self.size}, in {seconds}"
        for axis in sweep.axes:
            for target, values in zip(axis.targets, zip(*axis.rows, strict=True), strict=True):
                labels = [value.label for value in values]
                if len(labels) > MOST_VALUES:
                    labels = [*labels[:2], "...", f"{labels[-1]} ({len(labels):,} values)"]
                yield f"  {target} = {', '.join(labels)}" + " (held by --set)" * (target in sweep.pinned)

    def _limits(self, marks: Mapping[str, str]) -> Table:
        """With several members, each heads its own rows. The rows of the whole sweep come last."""
        members, shares = self.result.experiment.of, any(row.share is not None for row in self.result.rows)
        rows = table("Measure", "Limit", "Worst", "At", *["Yield"] * shares, "")
        rows.collapse_padding = True

        def column_of(row: Row) -> int:
            return row.column if row.point else len(members)

        for column, group in groupby(sorted(self.result.rows, key=column_of), column_of):
            if headed := 1 < len(members) > column:
                rows.add_row(Text(members[column].name, "bold"))
            for row in group:
                name = f"  {plain_subject(row.check)}" if headed else row.check.subject
                limit, clause = _limit_and_clause(row.check)
                at = self.worst_place(row)
                share = "" if row.share is None else format_quantity(row.share, "%")
                cells = name, f"{limit} {marks.get(clause, '')}".strip(), _worst(row), at, *[share] * shares
                rows.add_row(*map(Text, cells), verdict_text(row.passed))
        for each in rows.columns:  # The place wraps first.
            each.no_wrap = each is not rows.columns[3] and max(map(len, map(str, each.cells))) <= 24
        return rows

    def _by_condition(self) -> Table:
        grid, sheet = self.result.datasheet.grid, self.result.datasheet
        series, trials = [each for each in self.series if each.featured], self.result.experiment.trials
        if not (1 < len(grid) <= MOST_CONDITIONS and 0 < len(series) <= MOST_COLUMNS):
            return table()
        judged = trials > 1 and "yield" in self.result.measures
        rows = table("At", *(each.name for each in series), *["Passing"] * judged)
        for index, points in enumerate(grid):
            cells = [
                self.where(points[0], False),
                *(_spread(each.values[index], each.unit) for each in series),
            ]
            rows.add_row(*map(Text, cells + [f"{sum(map(sheet.passes, points))} of {trials}"] * judged))
        return rows

    def _ranges(self) -> Table:
        """The measures without a limit. A Monte Carlo run shows the spread of all."""
        random = self.result.experiment.trials > 1 and len(self.result.datasheet.grid) == 1
        rows = table("Measure", "Least", "Mean ± std" if random else "Median", "Most")
        for each in self.series:
            values = each.values[~np.isnan(each.values)]
            if values.size and not each.incidental and (random or not each.limits):
                middle = _spread(values, each.unit) if random else shown(float(np.median(values)), each.unit)
                rows.add_row(
                    each.name, shown(values.min(), each.unit), middle, shown(values.max(), each.unit)
                )
        return rows

    def _notes(self) -> Iterator[str]:
        sweep, measures = self.result.experiment, self.result.measures
        if sweep.trials > 1 and "yield" in measures:
            share, low, high = (format_quantity(measures[name], "%", 3) for name in YIELDS)
            passed = f"{round(measures['yield'] * sweep.trials):,} of {sweep.trials:,} trials pass"
            everywhere = " at every condition" * (len(self.result.datasheet.grid) > 1)
            yield f"Yield {share}: {passed}{everywhere}. 95 % interval: {low} to {high}."
        if any(row.passed and row.share is not None and row.share < 1 for row in self.result.rows):
            yield "A limit that some trials miss still passes, because the yield is what is checked."
        results = [each.values for each in self.series if not each.incidental]
        if sweep.trials > 1 and results and all((values == values[:, :1]).all() for values in results):
            yield "All trials gave the same numbers. Is a process's mismatch or a device's spread missing?"
        yield from unapplied_lines(sweep)
        if sweep.skipped:
            yield "A skipped check selects none of the points that --set leaves."
        if resumed := self.result.resumed:
            yield f"{resumed:,} of {counted(len(self.result.points), 'point')} resumed from an earlier run."
        if measures["audited_points"]:
            yield f"ngspice audited {counted(int(measures['audited_points']), 'run')}."
        if failed := measures["failed_points"]:
            yield f"{failed:,} of {counted(len(self.result.points), 'point')} gave no result."


def _limit_and_clause(check: Check) -> tuple[str, str]:
    limit, *clause = re.split(r" (?=at yield |where )", check.text.removeprefix(check.subject), maxsplit=1)
    return limit, "".join(clause)


def _worst(row: Row) -> str:
    if row.point and row.point.runs[row.column].error:
        return "no result"
    return "" if row.passed is None else shown_beside(row.value, row.check.limit, row.unit)


def _spread(values: np.ndarray, unit: str) -> str:
    mean = shown(float(values.mean()), unit)
    if values.size == 1 or not np.isfinite(values).all():
        return mean
    return f"{mean} ± {shown(float(values.std(ddof=1)), unit, 2)}"
