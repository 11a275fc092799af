"""The command that repeats one point of a sweep or a search."""

import math
import shlex
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from cosim.design import Design
from cosim.design.sweep import Condition
from cosim.experiments.datasheet import Row
from cosim.experiments.points import Point
from cosim.experiments.sweep import SweepResult
from cosim.experiments.trials import margin
from cosim.language.settings import covers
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


@dataclass(frozen=True)
class Rerun:
    label: str
    command: Command
    error: str = ""


@dataclass(frozen=True)
class Reruns:
    kind = "reruns"

    title: str
    points: Sequence[Rerun]
    notes: Sequence[str] = ()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield from ("", Text(self.title, "bold")) if self.points else ()
        for point in self.points:
            yield from (
                Comment(text, style) for text, style in ((point.label, "dim"), (point.error, "red")) if text
            )
            yield point.command
        yield from map(Text, self.notes)


def run_command(
    design: Design, names: Sequence[str], settings: Sequence[str], *more: Sequence[str]
) -> Command:
    path, here = design.path, Path.cwd()
    shown = str(path.relative_to(here) if path.is_relative_to(here) else path)
    file = f"./{shown}" if shown.startswith("-") else shown
    return Command([("cosim", "run"), (file,), names, *(("--set", text) for text in settings), *more])


def rerun_command(variants: Variants, condition: Condition, names: Sequence[str], seed: int) -> Command:
    """That of a design from Python is for its saved file, which has the user's settings in it."""
    settings = variants.arguments(condition)
    if not variants.design.has_file:
        settings = [
            text for text in settings if any(covers(key, text.partition("=")[0]) for key in condition)
        ]
    return run_command(variants.design, names, settings, ("--seed", str(seed)))


def point_command(result: SweepResult, point: Point, column: int) -> Command:
    return rerun_command(
        result.variants, point.condition, [point.members[column].name], point.runs[column].seed
    )


def listed_commands(result: SweepResult, where: Callable[[Point], str]) -> Reruns:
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
    reruns = []
    for point, column in listed.values():
        error = point.runs[column].error
        reasons = "no result" if error else _reasons(result, point, column)
        label = f"{where(point) or point.members[column].name}: {reasons}"
        reruns.append(Rerun(label, point_command(result, point, column), str(error or "")))
    notes = ["results.json has the command for every other worst point."] * bool(hidden)
    if more[MOST_LISTED:]:
        notes.append(
            f"points.csv has the commands of {counted(len(more) - MOST_LISTED, 'more failing run')}."
        )
    place = "" if result.variants.design.has_file else ", in the folder of its results"
    return Reruns(f"To rerun a point{place} (cosim netlist takes the same options):", reruns, notes)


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
