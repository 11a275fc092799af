"""Lays out blocks from left to right, with an arrow from each block to those that use it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from textwrap import shorten

from cosim.design import Block, Experiment, Process, format_quantity, kinds
from cosim.design.block import Record
from cosim.design.device import ModelSource
from cosim.design.ensemble import Ensemble
from cosim.design.links import links
from cosim.design.transistor import Channel
from cosim.language.spelling import write_value

WIDTH, GAP, SPACING, MARGIN = 212, 48, 12, 8
HEAD, LINE = 28, 15
MOST_LINES, MOST_CHARACTERS = 7, 33
PASSES = 4


@dataclass(eq=False)
class Box:
    """One without a block keeps room for an arrow that crosses its column."""

    column: int
    block: Block | None = None
    lines: Sequence[str] = ()
    y: float = 0
    neighbours: list[Box] = field(default_factory=list, repr=False)

    @property
    def x(self) -> int:
        return MARGIN + self.column * (WIDTH + GAP)

    @property
    def height(self) -> int:
        return HEAD + LINE * len(self.lines) + 8 * bool(self.lines) if self.block else 0

    @property
    def middle(self) -> float:
        return self.y + self.height / 2

    @property
    def is_experiment(self) -> bool:
        return isinstance(self.block, Experiment)


@dataclass(frozen=True)
class Diagram:
    boxes: list[Box]
    arrows: list[str]  # SVG paths
    footer: str
    width: int
    height: float
    box_width = WIDTH
    head = HEAD
    line = LINE


def laid_out(blocks: Sequence[Block]) -> Diagram:
    """Each block comes after its parts. Sweeps are left out, and so is a process that all share."""
    processes = [block for block in blocks if isinstance(block, Process)]
    shared = processes if len(processes) == 1 else []
    boxes: dict[str, Box] = {}
    edges = []
    for block in blocks:
        if not isinstance(block, Ensemble) and block not in shared:
            names = dict.fromkeys(part.name for _, part in links(block) if isinstance(part, Block))
            parts = [boxes[name] for name in names if name in boxes]
            boxes[block.name] = Box(max((part.column + 1 for part in parts), default=0), block, _lines(block))
            edges += [(part, boxes[block.name]) for part in parts]
    for box in reversed(boxes.values()):  # A part stands as near as it can to what uses it.
        box.column = min((end.column - 1 for start, end in edges if start is box), default=box.column)
    routes = [[start, *map(Box, range(start.column + 1, end.column)), end] for start, end in edges]
    every = list(dict.fromkeys([*boxes.values(), *(box for route in routes for box in route)]))
    for route in routes:
        for left, right in pairwise(route):
            left.neighbours.append(right)
            right.neighbours.append(left)
    count = max((box.column for box in every), default=0) + 1
    _arrange([[box for box in every if box.column == column] for column in range(count)])
    footer = "".join(f"Process: {', '.join(_conditions(each))}" for each in shared)
    height = max((box.y + box.height for box in every), default=0) + MARGIN + 30 * bool(footer)
    width = 2 * MARGIN + max(count, 2) * (WIDTH + GAP) - GAP
    return Diagram(list(boxes.values()), [_path(route) for route in routes], footer, width, height)


def _arrange(columns: list[list[Box]]) -> None:
    """Sweeps back and forth, and puts each box level with its neighbours in the column before."""
    for column in columns:
        _stack(column, {box: float(at) for at, box in enumerate(column)})
    for order in (columns, columns[::-1]) * PASSES + (columns,):
        for before, column in pairwise(order):
            near = {box: [each for each in box.neighbours if each in before] or [box] for box in column}
            _stack(column, {box: fmean(each.middle for each in near[box]) for box in column})
    top = min((box.y for column in columns for box in column), default=0)
    for box in (box for column in columns for box in column):
        box.y = round(box.y - top + MARGIN, 1)


def _stack(column: list[Box], wanted: dict[Box, float]) -> None:
    """Without gaps, in the order of the wanted heights and about their mean."""
    y = 0.0
    for box in sorted(column, key=wanted.__getitem__):
        box.y, y = y, y + box.height + SPACING
    shift = fmean([wanted[box] - box.middle for box in column] or [0])
    for box in column:
        box.y += shift


def _path(route: Sequence[Box]) -> str:
    steps = [f"M{route[0].x + WIDTH} {route[0].middle:g}"]
    for left, right in pairwise(route):
        bend, start, end = right.x - GAP / 2, left.middle, right.middle
        steps.append(f"H{left.x + WIDTH} C{bend:g} {start:g} {bend:g} {end:g} {right.x - 8} {end:g}")
    return " ".join(steps) + " h7"


def _conditions(process: Process) -> list[str]:
    supply, temperature = format_quantity(process.supply, "V"), format_quantity(process.temperature, "degC")
    return [process.library.name if process.library else "generic", process.corner, supply, temperature]


def _lines(block: Block) -> list[str]:
    lines = [shorten(line, MOST_CHARACTERS, placeholder=" …") for line in _written(block)]
    return lines if len(lines) <= MOST_LINES else [*lines[: MOST_LINES - 1], "…"]


def _written(block: Block) -> Iterator[str]:
    """The keys that the design gives, without those that arrows show."""
    linked = {name for name, part in links(block) if isinstance(part, Block)}
    for name, key in block.declared().items():
        if name in block.locations and name not in linked and key.kind.assignable:
            yield f"{name} = {_brief(key.kind, getattr(block, name))}"


def _brief(kind: kinds.Kind, value: object) -> str:
    if isinstance(value, ModelSource):
        return value.path.stem
    if isinstance(value, Channel):
        return f"{value.keyword} {format_quantity(value.w, 'm')} / {format_quantity(value.l, 'm')}"
    if isinstance(value, Record):
        return value.keyword
    if isinstance(value, float) and isinstance(kind.inner, kinds.Number):
        return format_quantity(value, kind.inner.unit)
    return write_value(kind, value, lambda path: path.name)
