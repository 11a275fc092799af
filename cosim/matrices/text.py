"""The values of a matrix in a text file."""

import math
import re
from collections.abc import Callable, Iterable

import numpy as np

from cosim.matrices.layout import (
    NUMBER,
    UNIT,
    Layout,
    Refusal,
    Row,
    has_index,
    is_title,
    layout_of,
    numbers_the_columns,
    rows_and_comments,
)
from cosim.matrices.units import header_scales, refuse_stated_units, unit_scale

LINES_AT_ONCE = 500
_QUANTITY = re.compile(rf"({NUMBER})\s*({UNIT})?")


def read_text(lines: Iterable[str], unit: str) -> np.ndarray:
    rows, remarks = rows_and_comments(lines)
    layout = layout_of(rows)
    start = next(
        (at for at, row in enumerate(rows) if not is_title(layout.cells(row.text), layout)), len(rows)
    )
    if numbers_the_columns(rows[start : start + 100], layout, unit):
        start += 1
    titles, rows = rows[:start], rows[start:]
    if not rows:
        raise Refusal("it holds no rows of numbers.")
    header = layout.cells(titles[-1].text) if titles else []
    if layout.separator and len(header) > layout.width > 1 and not any(" " in name for name in header):
        raise Refusal(f"line {rows[0].line}, column {layout.width + 1} is empty, but has a header.")
    header = header if len(header) == layout.width else []
    refuse_stated_units(remarks + (titles[:-1] if header else titles), unit)
    skip = int(has_index(rows, layout, header))
    scales = np.ones(layout.width - skip)
    if header:
        scales = header_scales(header, skip, unit, titles[-1].line)
    return _values(rows, layout, skip, scales, unit)


def _values(rows: list[Row], layout: Layout, skip: int, scales: np.ndarray, unit: str) -> np.ndarray:
    decimal_commas = layout.separator != "," and any("," in row.text for row in rows)
    if len(rows) * layout.width > 2 * sum(len(row.text) + 1 for row in rows):  # too few characters to fill it
        for row in rows:
            _row_values(row, layout, skip, scales, unit, decimal_commas)
    matrix = np.empty((len(rows), len(scales)))
    for at in range(0, len(rows), LINES_AT_ONCE):
        batch = rows[at : at + LINES_AT_ONCE]
        block = _plain_numbers(batch, layout, skip, decimal_commas)
        if block is not None:
            matrix[at : at + len(batch)] = block * scales
        else:
            matrix[at : at + len(batch)] = [
                _row_values(row, layout, skip, scales, unit, decimal_commas) for row in batch
            ]
    return matrix


def _plain_numbers(rows: list[Row], layout: Layout, skip: int, decimal_commas: bool) -> np.ndarray | None:
    """The quick way, or None where the rows need a closer look."""
    if layout.margin or (decimal_commas and any("." in row.text for row in rows)):
        return None
    texts = [row.text.replace(",", ".") if decimal_commas else row.text for row in rows]
    index: dict[int | str, Callable[[str], float]] = {0: lambda _: 0.0} if skip else {}
    try:
        block = np.loadtxt(
            texts, delimiter=layout.separator, comments=None, quotechar='"', converters=index, ndmin=2
        )
    except ValueError:
        return None
    return block[:, skip:] if block.shape == (len(rows), layout.width) and np.isfinite(block).all() else None


def _row_values(
    row: Row, layout: Layout, skip: int, scales: np.ndarray, unit: str, decimal_commas: bool
) -> list[float]:
    cells, values = layout.cells(row.text), []
    for column, (cell, scale) in enumerate(zip(cells[skip:], scales, strict=False), layout.margin + skip + 1):
        place = f"line {row.line}, column {column}"
        if decimal_commas and "." in cell:
            raise Refusal(f"{place} is '{cell[:40]}', but the file also has commas inside its cells.")
        match = _QUANTITY.fullmatch(cell.replace(",", ".").replace("\u2212", "-"))
        if not match or not math.isfinite(value := float(match[1])):
            raise Refusal(f"{place} is {f'{cell[:40]!r}, not a finite number' if cell else 'empty'}.")
        values.append(value * (unit_scale(match[2], unit, place) if match[2] else scale))
    if len(cells) != layout.width:
        column = layout.margin + min(len(cells), layout.width) + 1
        fault = "is missing" if len(cells) < layout.width else "is one too many"
        raise Refusal(f"line {row.line}, column {column} {fault}: other rows have {layout.width} cells.")
    return values
