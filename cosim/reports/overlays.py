"""The curves of a sweep's conditions on shared axes: learning curves, and the panels of a bench."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from cosim.experiments.points import Point
from cosim.experiments.trials import Run
from cosim.reports.datasheet import Sheet
from cosim.reports.plotting import label_axis
from cosim.reports.points import place

COLOURS = ("C0", "C1", "C2", "C4", "C5", "C6", "C7", "C8", "C9", "k")  # red is for limits
MOST_LINES = len(COLOURS)
MOST_SINGLE_TRIALS = 100
LIMIT_STYLE = {"color": "C3", "linestyle": "--", "linewidth": 1.2}

Lines = Sequence[tuple[str, Sequence[Run]]]  # each condition's label, and its trials that have curves


@dataclass(frozen=True)
class LearningCurves:
    title: str
    lines: Lines
    limits: set[float]  # on `held_accuracy`

    @property
    def shows_range(self) -> bool:
        """A condition that is alone shows each of its trials instead."""
        trials = max(len(runs) for _, runs in self.lines)
        return trials > (1 if len(self.lines) > 1 else MOST_SINGLE_TRIALS)

    def draw(self, plot: Any) -> None:
        for (label, runs), colour in zip(self.lines, COLOURS, strict=False):
            curves = [run.curve for run in runs if run.curve is not None]
            samples = curves[0][:, 0]
            accuracy = np.array([np.interp(samples, *curve.T) for curve in curves])
            style = {"marker": "o" * (len(samples) < 30), "markersize": 3.5, "linewidth": 1.2}
            if len(runs) > 1 and len(self.lines) == 1 and not self.shows_range:
                plot.plot(samples, accuracy.T, color=colour, alpha=0.4, **style)
            else:
                plot.plot(samples, accuracy.mean(0), color=colour, label=label, **style)
                low, high = accuracy.min(0), accuracy.max(0)
                plot.fill_between(samples, low, high, color=colour, alpha=0.15, linewidth=0)
        for limit in self.limits:
            plot.axhline(limit, label="limit", **LIMIT_STYLE)
        plot.set_title(self.title, fontsize="medium", parse_math=False)
        plot.set_xlim(0, None)
        plot.xaxis.set_major_formatter("{x:,.0f}")
        plot.locator_params("x", nbins=5, integer=True)
        label_axis(plot.xaxis, "Training samples")
        label_axis(plot.yaxis, "Test accuracy", "%")


@dataclass(frozen=True)
class BenchCurves:
    """One of a bench's panels, from the first trial of each condition."""

    title: str
    lines: Lines
    index: int
    shows_range = False

    def draw(self, plot: Any) -> None:
        panels = []
        for (label, runs), colour in zip(self.lines, COLOURS, strict=False):
            for panel in runs[0].panels[self.index : self.index + 1]:
                panels.append(panel)
                for trace in panel.traces:
                    plot.plot(trace.x, trace.y, color=colour, linewidth=1.2, label=label)
        plot.set_title(f"{self.title}\n{panels[0].title}", fontsize="medium", parse_math=False)
        for side, axes in (("x", [each.x for each in panels]), ("y", [each.y for each in panels])):
            if all(axis.log for axis in axes):
                plot.set(**{f"{side}scale": "log"})
            else:
                plot.locator_params(side, nbins=6)
            label_axis(getattr(plot, f"{side}axis"), axes[0].label, axes[0].unit)


def overlays(sheet: Sheet) -> Iterator[LearningCurves | BenchCurves]:
    sweep = sheet.result.experiment
    for column, member in enumerate(sweep.of):
        held = sweep.short_name(member.name, "held_accuracy")
        limits = {check.limit for each in sheet.series if each.name == held for check, _ in each.limits}
        for title, lines in _groups(sheet, column):
            if count := max(len(runs[0].panels) for _, runs in lines):
                yield from (BenchCurves(title, lines, index) for index in range(count))
            elif any(run.curve is not None and len(run.curve) > 1 for _, runs in lines for run in runs):
                yield LearningCurves(title, lines, limits)


def _groups(sheet: Sheet, column: int) -> Iterator[tuple[str, Lines]]:
    """Conditions that are too many for one plot get a plot for each value of all but the last `vary` line."""
    sweep, grid = sheet.result.experiment, sheet.result.datasheet.grid
    inner = sheet.moving
    if len(grid) > MOST_LINES:
        last = [axis for axis in sweep.axes if len(axis.rows) > 1][-1]
        inner = [target for target in inner if target in last.targets]
    outer = [target for target in sheet.moving if target not in inner]

    def drawn(trials: Sequence[Point]) -> list[Run]:
        runs = (point.runs[column] for point in trials)
        return [run for run in runs if run.panels or run.curve is not None]

    for title, group in groupby(filter(drawn, grid), lambda trials: place(trials[0].condition, outer)):
        lines = [(place(trials[0].condition, inner), drawn(trials)) for trials in group]
        for at in range(0, len(lines), MOST_LINES):
            yield title or sweep.of[column].name, lines[at : at + MOST_LINES]
