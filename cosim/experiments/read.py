"""Column currents for the user's own conductances and inputs."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from cosim.calibration.audit import READS_PER_MOMENT, Audit, audit, capture, moment_count
from cosim.calibration.crossbar import calibrate, needed_range
from cosim.calibration.fast_array import FastArray
from cosim.calibration.states import state_map
from cosim.design import Crossbar, Fidelity
from cosim.errors import InputError
from cosim.networks.arrays import Array, IdealArray, SpiceArray
from cosim.session import Session

MOST_CELLS = 40_000_000
CELL_READS_PER_JOB = 50_000_000


@dataclass(frozen=True)
class ReadResult:
    """`currents[vector, column]` is in amperes. NumPy takes the result itself as that array."""

    currents: np.ndarray
    solve_seconds: float
    audit: Audit | None = None

    @property
    def audit_error(self) -> float | None:
        return self.audit.error if self.audit else None

    @property
    def passed(self) -> bool:
        return not self.audit or self.audit.error <= self.audit.tolerance

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.currents, dtype, copy=copy)


def run_read(
    crossbar: Crossbar,
    conductances: np.ndarray,
    inputs: np.ndarray,
    fidelity: Fidelity,
    seed: int,
    session: Session,
) -> ReadResult:
    """The matrices have passed `checked_conductances` and `checked_inputs`."""
    if fidelity == "calibrated":
        return _read_calibrated(crossbar, conductances, inputs, seed, session)
    array: Array = IdealArray()
    if fidelity == "spice":
        states = state_map(crossbar.device, crossbar.process, *needed_range(crossbar, conductances))
        array = SpiceArray(crossbar, states, conductances.shape, session)
    started = perf_counter()
    array.write(conductances / crossbar.device.g_max)
    currents = array.read(inputs) * (crossbar.read * crossbar.device.g_max)
    return ReadResult(currents, perf_counter() - started)


def _read_calibrated(
    crossbar: Crossbar, conductances: np.ndarray, inputs: np.ndarray, seed: int, session: Session
) -> ReadResult:
    [calibration] = session.map("Calibrating in ngspice", lambda g: calibrate(crossbar, g), [conductances])
    session.map("Loading the kernels", FastArray.warm_up, [calibration])
    started = perf_counter()
    scaled = conductances / crossbar.device.g_max
    array = FastArray(calibration, conductances.shape)
    array.write(scaled)
    size = max(1, CELL_READS_PER_JOB // max(scaled.size, 1000))
    batches = [inputs[at : at + size] for at in range(0, len(inputs), size)]
    answers = session.map("Reading", lambda batch: array.twin().read(batch), batches)
    currents = np.concatenate(answers, dtype=float) * calibration.amperes
    seconds = perf_counter() - started
    moments = [
        capture(array, f"input {' and '.join(map(str, chosen + 1))}", scaled, inputs[chosen])
        for chosen in _audited_vectors(crossbar, currents, conductances.size, seed)
    ]
    return ReadResult(currents, seconds, audit(calibration, moments, seed, session))


def _audited_vectors(crossbar: Crossbar, currents: np.ndarray, cells: int, seed: int) -> list[np.ndarray]:
    """Groups of vectors from the start to the end of the batch, with the one that draws most among them."""
    count, random = moment_count(crossbar), np.random.default_rng([seed, 1])
    drawn = np.abs(currents).max(axis=1)
    live = np.flatnonzero(drawn) if drawn.any() else np.arange(len(drawn))
    stretches = np.array_split(live, min(count, -(-len(live) // READS_PER_MOMENT)))
    groups = []
    for stretch in stretches:
        heaviest = stretch[drawn[stretch].argmax()]
        others = random.permutation(stretch[stretch != heaviest])[: READS_PER_MOMENT - 1]
        groups.append(np.sort([heaviest, *others]))
    # With few vectors, the rest of the budget goes to other tiles or strips.
    in_one_deck = cells <= crossbar.audit_cells and not crossbar.tile
    return groups if in_one_deck else [groups[at % len(groups)] for at in range(count)]


def _as_matrix(what: str, values: Any) -> np.ndarray:
    try:
        matrix = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of the {what} differ in length.") from None
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2) or not matrix.size:
        raise InputError(
            f"The {what} must be a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}."
        )
    return np.atleast_2d(matrix)


def _require(what: str, matrix: np.ndarray, valid: np.ndarray, rule: str) -> None:
    if not valid.all():
        row, column = np.unravel_index(np.argmin(valid), valid.shape)
        raise InputError(
            f"The {what} have {matrix[row, column]:g} in row {row + 1}, column {column + 1}: {rule}."
        )


def checked_conductances(values: Any) -> np.ndarray:
    matrix = _as_matrix("conductances", values)
    if matrix.size > MOST_CELLS:
        raise InputError(f"{matrix.size:,} cells are more than the limit of {MOST_CELLS:,}.")
    _require("conductances", matrix, (matrix >= 0) & (matrix <= 1), "each must be in siemens, from 0 to 1")
    return matrix.astype(float)


def checked_inputs(crossbar: Crossbar, values: Any, rows: int) -> np.ndarray:
    matrix = _as_matrix("inputs", values)
    if matrix.shape[1] != rows:
        turned = "Inputs are one vector a line: transpose them." if len(matrix) == rows else None
        raise InputError(
            f"An input has {matrix.shape[1]} values, but the conductances have {rows} rows.", hint=turned
        )
    if crossbar.drive == "gates":
        _require("inputs", matrix, (matrix == 0) | (matrix == 1), "with 'drive = gates' each must be 0 or 1")
    else:
        _require(
            "inputs", matrix, (matrix >= 0) & (matrix <= 1), "each must be from 0 to 1, as a share of 'read'"
        )
    return matrix
