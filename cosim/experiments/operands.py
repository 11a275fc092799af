"""The user's own conductances and inputs, from arrays or files."""

from os import PathLike, fspath
from typing import Any

import numpy as np

from cosim.design import Crossbar
from cosim.errors import InputError
from cosim.matrices import read_matrix

MOST_CELLS = 40_000_000


def checked_conductances(values: Any) -> np.ndarray:
    matrix = _as_matrix("conductances", values, "S")
    if matrix.size > MOST_CELLS:
        raise InputError(f"{matrix.size:,} cells are more than the limit of {MOST_CELLS:,}.")
    _require("conductances", matrix, (matrix >= 0) & (matrix <= 1), "each must be in siemens, from 0 to 1")
    return matrix.astype(float)


def checked_inputs(crossbar: Crossbar, values: Any, rows: int) -> np.ndarray:
    matrix = _as_matrix("inputs", values, "")
    if matrix.shape[1] != rows:
        turned = "Inputs are one vector a line: transpose them." if len(matrix) == rows else None
        message = f"An input has {matrix.shape[1]} values, but the conductances have {rows} rows."
        raise InputError(message, hint=turned)
    if crossbar.drive == "gates":
        _require("inputs", matrix, (matrix == 0) | (matrix == 1), "with 'drive = gates' each must be 0 or 1")
    else:
        _require(
            "inputs", matrix, (matrix >= 0) & (matrix <= 1), "each must be a share of 'read', from 0 to 1"
        )
    return matrix


def _as_matrix(what: str, values: Any, unit: str) -> np.ndarray:
    if isinstance(values, str | PathLike):
        return read_matrix(fspath(values), unit)
    try:
        matrix = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of the {what} differ in length.") from None
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2) or not matrix.size:
        found = f"{matrix.dtype} of shape {matrix.shape}"
        raise InputError(f"The {what} must be a matrix of real numbers, not {found}.")
    return np.atleast_2d(matrix)


def _require(what: str, matrix: np.ndarray, valid: np.ndarray, rule: str) -> None:
    if not valid.all():
        row, column = np.unravel_index(np.argmin(valid), valid.shape)
        place = f"row {row + 1}, column {column + 1}"
        raise InputError(f"The {what} have {matrix[row, column]:.10g} in {place}: {rule}.")
