"""A user's matrices and tables, as instruments, spreadsheets, NumPy, pandas and people write them."""

from pathlib import Path

import numpy as np

from cosim.matrices.layout import Refusal
from cosim.matrices.sources import lines_of, refusing, require_size
from cosim.matrices.table import Table, find_table
from cosim.matrices.text import read_text

__all__ = ["Table", "read_matrix", "read_table"]


def read_matrix(path: Path | str, unit: str = "") -> np.ndarray:
    """The finite float64 matrix in a file. A one-dimensional array is one row.

    `unit` is the SI unit of the values, such as "S". A prefixed form of it in cells or column headers is
    applied, and any other unit is refused.
    """
    with refusing(path):
        require_size(path)
        return _read_npy(path) if _is_npy(path) else read_text(lines_of(path), unit)


def read_table(path: Path | str, sheet: str | None = None) -> Table:
    """All the columns in a text file or a workbook, with their names."""
    with refusing(path):
        require_size(path)
        return find_table(str(path), lines_of(path, sheet))


def _is_npy(path: Path | str) -> bool:
    if Path(path).suffix.lower() == ".npy":
        return True
    if not Path(path).is_file():  # A pipe can be read only once.
        return False
    with Path(path).open("rb") as file:
        return file.read(8).startswith(np.lib.format.MAGIC_PREFIX)


def _read_npy(path: Path | str) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(path, mode="r")  # checks the size, and cannot unpickle
    except Exception as error:  # a damaged header raises whatever parsing it as Python does
        raise Refusal(f"it is not a whole .npy array of numbers ({error}).") from None
    if array.dtype.kind not in "biuf" or array.ndim > 2 or not array.size:
        raise Refusal(f"it holds {array.dtype} of shape {array.shape}, not a matrix of real numbers.")
    matrix = np.array(array, dtype=float, order="C", ndmin=2)
    if not (finite := np.isfinite(matrix)).all():
        row, column = np.unravel_index(finite.argmin(), matrix.shape)
        raise Refusal(f"row {row + 1}, column {column + 1} is {matrix[row, column]}, not a finite number.")
    return matrix
