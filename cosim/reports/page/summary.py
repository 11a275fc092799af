"""What a report prints in the terminal, as parts of a page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from cosim.reports.report import VERDICTS
from cosim.reports.rerun import Reruns
from cosim.reports.terminal import plain_text


@dataclass(frozen=True)
class Row:
    cells: list[str]
    state: str  # of its check, if it has one
    heads: bool  # the rows that follow
    meaning: str


@dataclass(frozen=True)
class Grid:
    kind = "table"

    header: list[str]
    rows: list[Row]
    judged: bool


@dataclass(frozen=True)
class Passage:
    kind: str  # text, or preformatted
    text: str


def summary_parts(
    summary: Iterable[RenderableType], meanings: Mapping[str, str]
) -> list[Grid | Passage | Reruns]:
    return [_part(each, meanings) for each in summary if isinstance(each, Reruns) or str(each).strip()]


def _part(part: RenderableType, meanings: Mapping[str, str]) -> Grid | Passage | Reruns:
    if isinstance(part, Reruns):
        return part
    if isinstance(part, Table):
        return _grid(part, meanings)
    if isinstance(part, str | Text):
        return Passage("text", str(part))
    return Passage("preformatted", plain_text([part]))


def _grid(table: Table, meanings: Mapping[str, str]) -> Grid:
    """A last column without a header holds verdicts, and a row with only a bold first cell is a heading."""
    header = [str(column.header) for column in table.columns]
    states = {word: word.lower() for word, _ in VERDICTS.values()} | {"": ""}
    judged = bool(header) and not header[-1] and all(str(cell) in states for cell in table.columns[-1].cells)
    rows = []
    for items in zip_longest(*(column.cells for column in table.columns), fillvalue=""):
        cells = [str(item).strip() for item in items]
        heads = getattr(items[0], "style", "") == "bold" and not any(cells[1:])
        state = states[cells.pop()] if judged else ""
        rows.append(Row(cells, state, heads, meanings.get(cells[0], "") if header[0] == "Measure" else ""))
    return Grid(header[: len(header) - judged], rows, judged)
