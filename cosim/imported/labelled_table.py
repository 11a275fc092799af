"""Samples from a table, one a row, with a column of labels."""

from pathlib import Path

import numpy as np

from cosim.errors import InputError
from cosim.matrices import Table, read_table

LABEL_WORDS = frozenset({"y", "label", "labels", "class", "target", "targets", "category", "digit"})
_INDEX_WORDS = ("", "id", "index", "row", "unnamed: 0")


def split_table(
    path: Path, label_column: int | None, labelled: bool
) -> tuple[np.ndarray, np.ndarray | None, list[str]]:
    """Values[sample, column], the labels if it has them, and the header of each column of values."""
    table = read_table(path)
    columns = _columns(table)
    words = [column for column in _candidates(table, columns) if not table.holds_numbers(column)]
    matrix = None if words else table.matrix()
    label = _label_column(table, columns, label_column, words, matrix) if labelled else None
    columns = [column for column in columns if column != label]
    if not columns:
        raise InputError(f"{path} has no column of values beside its labels.")
    values = np.column_stack([table.numbers(at) for at in columns]) if matrix is None else matrix[:, columns]
    labels = None if label is None else _labels(table, label) if matrix is None else matrix[:, label]
    return values, labels, [table.names[column] for column in columns]


def label_column_of(path: Path) -> np.ndarray:
    """From a table of labels alone."""
    table = read_table(path)
    columns = _columns(table)
    return _labels(table, columns[0]) if len(columns) == 1 else table.matrix()[:, columns]


def _columns(table: Table) -> list[int]:
    """All but an index."""
    indexed = table.width > 1 and any(table.names) and table.names[0].lower() in _INDEX_WORDS
    return list(range(indexed, table.width))


def _named(table: Table, columns: list[int]) -> list[int]:
    named = [column for column in columns if table.names[column].lower() in LABEL_WORDS]
    coordinate = "x" in map(str.lower, table.names)
    return [column for column in named if not (coordinate and table.names[column].lower() == "y")]


def _candidates(table: Table, columns: list[int]) -> list[int]:
    """Where labels may be. Looking through each column of a wide table would be slow."""
    return columns if len(columns) <= 100 else sorted({columns[0], columns[-1], *_named(table, columns)})


def _labels(table: Table, column: int) -> np.ndarray:
    if table.holds_numbers(column):
        return table.numbers(column)
    if "" in (words := table.labels(column)):
        raise table.error(words.index(""), column, "has no label.")
    return np.array(words)


def _label_column(
    table: Table, columns: list[int], chosen: int | None, words: list[int], matrix: np.ndarray | None
) -> int:
    """The user's choice, or the only one with a label's name, with words, or at an end and fit for labels."""
    if chosen:
        if (column := chosen - table.number_of(0)) not in range(table.width):
            raise InputError(f"{table.path} has no column {chosen}, which 'label_column' names.")
        return column
    found = _named(table, columns) or words
    if not found and matrix is not None:
        ends = sorted({columns[0], columns[-1]})
        found = [at for at in ends if not (matrix[:, at] % 1).any() and np.ptp(matrix[:, at])]
    if len(found) != 1:
        options = " or ".join(f"column {table.number_of(column)}" for column in found[:10]) or "no column"
        hint = "Head their column 'label', or write files(..., label_column = NUMBER)."
        raise InputError(f"{table.path}: the labels could be in {options}.", hint=hint)
    return found[0]
