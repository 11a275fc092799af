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
    is_value,
    layout_of,
    numbers_the_columns,
    rows_and_comments,
)
from cosim.matrices.units import header_scales, refuse_stated_units, unit_scale

LINES_AT_ONCE = 500
_QUANTITY = re.compile(rf"({NUMBER})\s*({UNIT}|[munµμ]?s)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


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
    return matrix_of(rows, layout, skip, scales, unit)


def uses_decimal_commas(rows: list[Row], layout: Layout) -> bool:
    marked = (row for row in rows if "," in row.text and (layout.separator != "," or '"' in row.text))
    grouped = None
    for row in marked:
        for cell in (cell for cell in layout.cells(row.text) if "," in cell and is_value(cell)):
            if layout.separator == ";" or not _THOUSANDS.fullmatch(cell):
                return True
            grouped = grouped or f"line {row.line} has '{cell}'"
    if grouped:
        raise Refusal(f"{grouped}, whose comma may mark decimals or thousands. Save it without such commas.")
    return False


def cell_quantity(cell: str, line: int, column: int, decimal_commas: bool) -> tuple[float, str]:
    """A cell's finite number, and its unit or ""."""
    match = _QUANTITY.fullmatch(cell.replace(",", ".").replace("\u2212", "-"))
    if decimal_commas and "." in cell:
        fault = f"'{cell[:40]}', but the file also has commas inside its cells"
    elif match and math.isfinite(value := float(match[1])):
        return value, match[2] or ""
    else:
        fault = f"{cell[:40]!r}, not a finite number" if cell else "empty"
    raise Refusal(f"line {line}, column {column} is {fault}.")


def matrix_of(rows: list[Row], layout: Layout, skip: int, scales: np.ndarray, unit: str) -> np.ndarray:
    decimal_commas = uses_decimal_commas(rows, layout)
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
    if layout.margin or (
        decimal_commas and (layout.separator == "," or any("." in row.text for row in rows))
    ):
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
        value, stated = cell_quantity(cell, row.line, column, decimal_commas)
        values.append(
            value * (unit_scale(stated, unit, f"line {row.line}, column {column}") if stated else scale)
        )
    if len(cells) != layout.width:
        column = layout.margin + min(len(cells), layout.width) + 1
        fault = "is missing" if len(cells) < layout.width else "is one too many"
        raise Refusal(f"line {row.line}, column {column} {fault}: other rows have {layout.width} cells.")
    return values
