"""A table of named columns. Only those that are asked for must hold numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cosim.errors import InputError
from cosim.matrices.layout import (
    Layout,
    Refusal,
    Row,
    is_title,
    is_value,
    numbers_the_columns,
    rows_and_comments,
    separator_of,
)
from cosim.matrices.sources import refusing
from cosim.matrices.text import cell_quantity, matrix_of, uses_decimal_commas
from cosim.matrices.units import parse_unit

MOST_TITLES = 1000
SAMPLED_ROWS = 40


@dataclass(frozen=True)
class Table:
    """Columns are indexed from 0. `blocks` counts, for each row, the repeats of the header above it."""

    path: str
    names: list[str]
    rows: list[Row]
    blocks: np.ndarray
    layout: Layout
    remarks: list[Row]  # titles and comments

    @property
    def width(self) -> int:
        return self.layout.width

    @property
    def lines(self) -> list[int]:
        return [row.line for row in self.rows]

    def number_of(self, column: int) -> int:
        """As a user counts the file's columns."""
        return self.layout.margin + column + 1

    def error(self, row: int, column: int, problem: str, hint: str | None = None) -> InputError:
        place = f"line {self.rows[row].line}, column {self.number_of(column)}"
        return InputError(f"{self.path}: {place} {problem}", hint=hint)

    def matrix(self) -> np.ndarray:
        """[row, column], of plain finite numbers."""
        with refusing(self.path):
            return matrix_of(self.rows, self.layout, 0, np.ones(self.width), "")

    def labels(self, column: int) -> list[str]:
        """A column as text, with "" for an empty cell."""
        return [cells[column] if column < len(cells) else "" for cells in self._cells]

    def holds_numbers(self, column: int) -> bool:
        cells = [cell for cell in self.labels(column)[:100] if cell]
        return 2 * sum(map(is_value, cells)) > len(cells)

    def quantities(self, column: int, ragged: bool = False) -> tuple[np.ndarray, list[str]]:
        """A column's numbers, and the unit in each cell. With `ragged` it may end before the table does."""
        cells = self.labels(column)
        while ragged and len(cells) > 1 and not cells[-1]:
            cells.pop()
        with refusing(self.path):
            found = [
                cell_quantity(cell, row.line, self.number_of(column), self._decimal_commas)
                for cell, row in zip(cells, self.rows, strict=False)
            ]
        return np.array([value for value, _ in found]), [unit for _, unit in found]

    def numbers(self, column: int) -> np.ndarray:
        values, units = self.quantities(column)
        for row in (row for row, unit in enumerate(units) if unit):
            raise self.error(row, column, f"has the unit '{units[row]}', but must be a plain number.")
        return values

    @cached_property
    def _decimal_commas(self) -> bool:
        with refusing(self.path):
            return uses_decimal_commas(self.rows, self.layout)

    @cached_property
    def _cells(self) -> list[list[str]]:
        with refusing(self.path):
            table = [self.layout.cells(row.text) for row in self.rows]
        for row, cells in enumerate(table):
            if len(cells) > self.width:
                raise self.error(row, self.width, f"is one too many: the table has {self.width} columns.")
            if len(cells) < self.width and self.layout.separator is None:
                hint = "With only blanks between the cells, it is not known which one is empty."
                raise self.error(row, len(cells), "is missing.", hint)
        return table


def find_table(path: str, lines: Iterable[str]) -> Table:
    rows, comments = rows_and_comments(lines)
    layout = _ragged_layout(rows)
    start = _first_row(rows, layout)
    titles, rows = rows[:start], rows[start:]
    if not rows:
        raise Refusal("it holds no rows of numbers.")
    above = sorted(titles + [comment for comment in comments if comment.line < rows[0].line])
    names, header = _header(above, titles, layout)
    texts = {row.text for row in titles}
    repeats = np.array([row.text in texts for row in rows])
    rows, blocks = [rows[at] for at in np.flatnonzero(~repeats)], np.cumsum(repeats)[~repeats]
    layout = Layout(layout.separator, len(names), layout.margin)
    return Table(path, names, rows, blocks, layout, [row for row in titles + comments if row not in header])


def _ragged_layout(rows: list[Row]) -> Layout:
    """From rows all through the file, since its last ones may be short."""
    sample = rows[:: len(rows) // SAMPLED_ROWS + 1]
    separator, texts = separator_of(sample[len(sample) // 4 :][::-1])
    if separator is None and all(re.fullmatch(r"[^ ]+", text) for text in texts):
        separator = "\t" if any("\t" in row.text for row in rows) else None
    table = [Layout(separator).cells(row.text) for row in rows[:MOST_TITLES]]
    table = [cells for cells in table if 2 * sum(map(is_value, cells)) > sum(map(bool, cells))]
    table += [Layout(separator).cells(text) for text in texts]
    margin = min(next(at for at, cell in enumerate(cells) if cell) for cells in table)
    # The widest of the first rows or the commonest of all: one row that is too long is a slip.
    widths = [len(cells) for cells in table]
    return Layout(separator, max(widths[0], int(np.bincount(widths).argmax())) - margin, margin)


def _first_row(rows: list[Row], layout: Layout) -> int:
    """The row after the header. Settings such as `Temperature,25` may stand above that."""
    start, labelled = None, not is_value((layout.cells(rows[-1].text) or [""])[0] or "0")
    for at, row in enumerate(rows[:MOST_TITLES]):
        cells = layout.cells(row.text)
        # Where rows start with a label, one with a hole looks like a setting, and must not be passed over.
        if is_title(cells, layout) and not (labelled and any(map(is_value, cells[1:]))):
            if len(cells) >= layout.width and not any(map(is_value, cells)):
                start = None
        elif start is None:
            start = at
        if start is not None and (is_value(cells[0] if cells else "") or at > start + SAMPLED_ROWS):
            break
    if start is None:
        return len(rows)
    return start + (not start and layout.width > 2 and numbers_the_columns(rows[:100], layout, ""))


def _header(above: list[Row], titles: list[Row], layout: Layout) -> tuple[list[str], list[Row]]:
    """The names and their rows. A header may be a comment, and may have a row of units under it."""

    def names_in(row: Row) -> list[str]:
        names = layout.cells(row.text.strip(" "))
        if layout.separator is None:
            names = re.findall(r"\S+(?: +[(\[][^)\]]*[)\]])?", " ".join(names))
        return names

    candidates = [row for row in above if len(names_in(row)) >= layout.width and row in titles]
    candidates = candidates or [row for row in above if len(names_in(row)) == layout.width]
    if not candidates or (layout.separator is None and len(names_in(candidates[-1])) > layout.width):
        return [""] * layout.width, []
    last = above.index(candidates[-1])
    for upper, lower in ((last, last + 1), (last - 1, last)):
        if upper >= 0 and lower < len(above):
            names, units = names_in(above[upper]), [unit.strip("()[]-") for unit in names_in(above[lower])]
            if len(names) >= layout.width and 2 * sum(bool(parse_unit(u)) for u in units) >= sum(
                map(bool, units)
            ):
                units += [""] * len(names)
                named = [
                    f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=False)
                ]
                return named, above[upper : lower + 1]
    return names_in(above[last]), [above[last]]
