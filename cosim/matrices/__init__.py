"""A user's matrix, from `.npy` or from text as spreadsheets, NumPy, pandas and people write it."""

import csv
import io
import json
from pathlib import Path

import numpy as np

from cosim.errors import InputError
from cosim.matrices.layout import LONGEST_LINE, Refusal
from cosim.matrices.text import read_text

LARGEST_FILE = 4 << 30


def read_matrix(path: Path | str, unit: str = "") -> np.ndarray:
    """The finite float64 matrix in a file. A one-dimensional array is one row.

    `unit` is the SI unit of the values, such as "S". A prefixed form of it in cells or column headers is
    applied, and any other unit is refused.
    """
    try:
        with Path(path).open("rb") as file:
            head = file.peek(8)
            if Path(path).stat().st_size > LARGEST_FILE:
                raise Refusal(f"it is larger than the limit of {LARGEST_FILE >> 30} GiB.")
            if head.startswith(np.lib.format.MAGIC_PREFIX) or Path(path).suffix.lower() == ".npy":
                return _read_npy(path)
            text = io.TextIOWrapper(file, json.detect_encoding(head), errors="replace")
            return read_text(iter(lambda: text.readline(LONGEST_LINE), ""), unit)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (Refusal, csv.Error) as refusal:
        raise InputError(f"{path}: {refusal}") from None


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
