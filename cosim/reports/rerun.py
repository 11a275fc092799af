"""The command that repeats one point of a sweep or a search."""

import math
import shlex
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.text import Text

from cosim.design.sweep import Condition
from cosim.experiments.datasheet import Row
from cosim.experiments.points import Point
from cosim.experiments.sweep import SweepResult
from cosim.experiments.trials import margin
from cosim.language.variants import Variants
from cosim.reports.points import counted, plain_subject

MOST_LISTED = 10  # failing runs, beyond the worst of each check
MOST_PASSING = 4  # worst points that meet their limits


@dataclass(frozen=True)
class Comment:
    """Each of its lines starts with #, so that it can be pasted along with a command."""

    text: str
    style: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = max(20, options.max_width) - 2
        lines = (
            part
            for line in self.text.splitlines()
            for part in textwrap.wrap(line, width, break_on_hyphens=False)
        )
        yield Text("\n".join(f"# {line}" for line in lines), self.style)


@dataclass(frozen=True)
class Command:
    """For a POSIX shell. It wraps with backslashes, so that it can be pasted from any terminal."""

    groups: Sequence[Sequence[str]]  # words that stay on one line if they can

    def __str__(self) -> str:
        return shlex.join(word for group in self.groups for word in group)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text("\\\n".join(self._lines(max(20, options.max_width) - 2)), no_wrap=True)

    def _lines(self, width: int) -> Iterator[str]:
        line = ""
        for group in self.groups:
            if line and cell_len(f"{line} {shlex.join(group)}") > width:
                yield line + " "
                line = "   "
            for word in group:
                line += " " * bool(line)
                if cell_len(line + shlex.quote(word)) > width:  # A word may go on in the next line.
                    *pieces, word = chop_cells(word, max(1, width - 6 - 4 * word.count("'")))
                    yield from (line, *map(shlex.quote, pieces))
                    line = ""
                line += shlex.quote(word)
        yield line


def rerun_command(variants: Variants, condition: Condition, names: Sequence[str], seed: int) -> Command:
    path, here = variants.design.path, Path.cwd()
    shown = str(path.relative_to(here) if path.is_relative_to(here) else path)
    design = f"./{shown}" if shown.startswith("-") else shown
    settings = (("--set", text) for text in variants.arguments(condition))
    return Command([("cosim", "run"), (design,), names, *settings, ("--seed", str(seed))])


def point_command(result: SweepResult, point: Point, column: int) -> Command:
    return rerun_command(
        result.variants, point.condition, [point.members[column].name], point.runs[column].seed
    )


def listed_commands(result: SweepResult, where: Callable[[Point], str]) -> Iterator[RenderableType]:
    """For the points that fail, worst first, then the closest passes. Each run is shown once."""
    rows = sorted(result.rows, key=_room)
    worst = {id(row.point.runs[row.column]): (row.point, row.column) for row in rows if row.point}
    failing = {id(point.runs[column]): (point, column) for point, column in _failures(result)}
    missed = {id(row.point.runs[row.column]) for row in rows if row.point and not row.passed}
    hidden = [key for key in worst if key not in failing and key not in missed][MOST_PASSING:]
    listed = {key: run for key, run in worst.items() if key not in hidden}
    more = [key for key in failing if key not in listed]
    listed |= {key: failing[key] for key in more[:MOST_LISTED]}
    listed = {key: run for key, run in listed.items() if key in failing or key in missed} | listed
    if listed:
        yield from ("", Text("To rerun a point (cosim netlist takes the same options):", "bold"))
    for point, column in listed.values():
        error = point.runs[column].error
        reasons = "no result" if error else _reasons(result, point, column)
        yield Comment(f"{where(point) or point.members[column].name}: {reasons}", "dim")
        if error:
            yield Comment(str(error), "red")
        yield point_command(result, point, column)
    if hidden:
        yield Text("results.json has the command for every other worst point.")
    if more[MOST_LISTED:]:
        yield Text(f"points.csv has the commands of {counted(len(more) - MOST_LISTED, 'more failing run')}.")


def _room(row: Row) -> float:
    """How far the worst value is from failing, as a share of the limit. An exact count has none to give."""
    if row.value is None or (row.passed and (row.check.operator == "==" or not row.check.limit)):
        return math.inf
    return margin(row.check, row.value) / (abs(row.check.limit) or 1)


def _failures(result: SweepResult) -> Iterator[tuple[Point, int]]:
    for point in result.points:
        yield from ((point, column) for column, run in enumerate(point.runs) if run.error)
    for point in result.points:
        yield from ((point, column) for _, column in result.datasheet.missed(point))


def _reasons(result: SweepResult, point: Point, column: int) -> str:
    run = point.runs[column]
    worst = [
        plain_subject(row.check) for row in result.rows if row.point and row.point.runs[row.column] is run
    ]
    fails = [plain_subject(check) for check, at in result.datasheet.missed(point) if at == column]
    groups = {"worst": dict.fromkeys(worst), "fails": dict.fromkeys(fails)}
    return "; ".join(f"{word} {', '.join(names)}" for word, names in groups.items() if names)
